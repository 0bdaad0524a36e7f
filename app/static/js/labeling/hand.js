// The queries that the page holds, and those that it can go back to. All of it acts at once:
// what the server must hear goes into the outbox.

import * as outbox from "./outbox.js";

/** The query on the screen, and two ahead. */
export const HAND_SIZE = 3;
export const MOST_UNDOS = 20;

export class Hand {
  queries = [];
  /** Queries that were answered or skipped, oldest first. A skip's `label_id` is null. */
  trail = [];

  get current() {
    return this.queries[0];
  }

  answer(answer) {
    const query = this.queries[0];
    this.#record(query, answer);
    query.label_id = answer.label_id ?? null;
    this.trail = [...this.trail, this.queries.shift()].slice(-MOST_UNDOS);
  }

  undo() {
    this.#record(this.trail.at(-1));
    this.queries.unshift(this.trail.pop());
  }

  /** Take over the server's list of the queries that this person holds. */
  adopt(offered) {
    const changed = new Set(outbox.unsent().map((change) => change.query));
    const held = new Map(this.queries.map((query) => [query.id, query]));
    // The row on the screen stays there even if its lease is gone. Swapping it under a finger
    // would label a row unseen, and the server takes a late answer if it still can.
    const kept = this.queries.filter((query, at) => at === 0 || changed.has(query.id));
    const fresh = offered
      .filter((query) => !changed.has(query.id))
      .map((query) => Object.assign(held.get(query.id) ?? {}, query))
      .filter((query) => !kept.includes(query));
    this.queries = [...kept, ...fresh].slice(0, Math.max(HAND_SIZE, kept.length));
    this.trail = this.trail.filter((past) => !fresh.some((query) => query.id === past.id));
  }

  forget(id) {
    this.queries = this.queries.filter((query) => query.id !== id);
    this.trail = this.trail.filter((query) => query.id !== id);
  }

  #record(query, answer) {
    outbox.add({ query: query.id, row: query.row, revision: query.revision, answer });
    query.revision += 1;
  }
}
