// The queries that the page holds, and those that it can go back to. All of it acts at once:
// what the server must hear goes into the outbox.

import { isNew } from "../lib/new-labels.js";
import { isMulti, pool } from "../lib/page.js";
import * as outbox from "./outbox.js";
import { answerInWords } from "./wording.js";

/** The query on the screen, and two ahead. */
export const HAND_SIZE = 3;
export const MOST_UNDOS = 20;

const idsWithUnsentChanges = () => new Set(outbox.unsent(pool).map((change) => change.query));

/** A row that was given back returns under a new id. After an admin has removed rows, a number can be another row's. */
const identityOf = ({ row, fields, image_url }) => JSON.stringify([row, fields, image_url]);
const isSameRow = (one, other) => one.row === other.row && identityOf(one) === identityOf(other);

export class Hand {
  queries = [];
  /** Queries that were answered or skipped, oldest first. A skip's `label_ids` is null. */
  trail = [];
  /** The ids of queries that undone ones have pushed out of the hand. The person still holds them. */
  #setAside = new Set();

  get current() {
    return this.queries[0];
  }

  /** Give the current row these labels. `shown` is the pool as the page has it. A note stays with its row. */
  answer(labels, shown) {
    const label_ids = labels.map(({ id }) => id);
    // A label that was added since must not count as one that the person has left unticked.
    const newest_label_id = Math.max(0, ...shown.labels.map(({ id }) => id), ...Object.keys(shown.merged_labels));
    const [known, added] = [label_ids.filter((id) => !isNew(id)), label_ids.filter(isNew)];
    const said = isMulti ? { label_ids: known, newest_label_id } : { label_id: known[0] };
    if (added.length) said.new_label = added;
    this.#record(this.current, { ...said, note: this.current.note }, answerInWords(labels));
    this.#moveOn({ label_ids });
  }

  skip(note = this.current.note) {
    this.#record(this.current, { skip: true, note });
    this.#moveOn({ label_ids: null, note });
  }

  undo() {
    this.#record(this.trail.at(-1));
    this.queries.unshift(this.trail.pop());
  }

  /** Take over the server's list of the queries that this person holds. */
  adopt(offered) {
    const changed = idsWithUnsentChanges();
    // The list may have been made before a change that another tab has sent meanwhile.
    const isOutdated = (query) => this.trail.some((past) => past.id === query.id && past.revision > query.revision);
    // The row on the screen stays there even if its lease is gone. Swapping it under a finger
    // would label a row unseen, and the server takes a late answer if it still can.
    const kept = this.queries.filter((query, at) => at === 0 || changed.has(query.id));
    const busyRows = new Set(outbox.unsent(pool).map((change) => change.row));
    // An undo can bring back a row that is also held for a recheck. Those are two queries.
    const isGone = (own) => !changed.has(own.id) && !offered.some((query) => query.id === own.id);
    const held = (query) =>
      this.queries.find((own) => own.id === query.id) ?? this.queries.find((own) => isGone(own) && isSameRow(own, query));
    const fresh = offered
      .filter((query) => !busyRows.has(query.row) && !isOutdated(query))
      .map((query) => Object.assign(held(query) ?? {}, query))
      .filter((query) => !kept.includes(query));
    for (const { id } of this.queries) this.#setAside.add(id);
    this.queries = [...kept, ...fresh].slice(0, Math.max(HAND_SIZE, kept.length));
    for (const { id } of this.queries) this.#setAside.delete(id);
    this.trail = this.trail.filter((past) => !fresh.some((query) => query.id === past.id));
  }

  /** Take over the server's list of past answers, save for those that have changed since. */
  adoptTrail(past) {
    const changed = idsWithUnsentChanges();
    const own = this.trail.filter((query) => changed.has(query.id));
    const isAsKnown = ({ id }) => !changed.has(id) && !this.queries.some((query) => query.id === id);
    this.trail = [...past.filter(isAsKnown), ...own].slice(-MOST_UNDOS);
  }

  /** Empty the hand, and give the ids of all the queries that the person holds. */
  putDown() {
    const ids = [...this.queries.splice(0).map(({ id }) => id), ...this.#setAside];
    this.#setAside.clear();
    return ids;
  }

  forget(id) {
    this.#setAside.delete(id);
    this.queries = this.queries.filter((query) => query.id !== id);
    this.trail = this.trail.filter((query) => query.id !== id);
  }

  #moveOn(said) {
    this.trail = [...this.trail, Object.assign(this.queries.shift(), said)].slice(-MOST_UNDOS);
  }

  #record(query, answer, words) {
    outbox.add(pool, query, answer, words);
    query.revision += 1;
  }
}
