// Answers, skips and undos that the server has yet to acknowledge, in the order they were made.
//
// They live in localStorage alone, so they outlast a reload, a closed tab and an expired login.
// Two tabs may both send one: each names the revision that it builds on, so that is harmless.

import { Shelf, placeOf } from "./shelf.js";

const EXCERPT = { fields: 6, characters: 200 };
const shelf = new Shelf("outbox");

/**
 * The waiting changes of one pool, or of all. Each is `{ query, row, revision, answer, label,
 * excerpt }` with its `place`, which names the pool. An undo has no answer.
 */
export function unsent(pool = null) {
  return shelf.items().filter(({ place }) => !pool || place === placeOf(pool));
}

/** Enough of a row for a person to know it again, should the server refuse their answer. */
function excerptOf({ fields, image_url }) {
  const cut = (text) => (text.length > EXCERPT.characters ? `${text.slice(0, EXCERPT.characters)}…` : text);
  return { image_url, fields: fields.slice(0, EXCERPT.fields).map(({ name, value }) => ({ name, value: cut(value) })) };
}

export function add(pool, query, answer, label) {
  const { id, row, revision } = query;
  shelf.add(placeOf(pool), { query: id, row, revision, answer, label, excerpt: excerptOf(query) });
}

/** False if another tab has dealt with the change already. */
export function acknowledge(change) {
  return shelf.remove((other) => other.key === change.key && other.query === change.query && other.revision === change.revision);
}

/** Drop a refused change and those that build on it. Gives the last of them, which is what was meant. */
export function abandon(change) {
  const isOfQuery = (other) => other.place === change.place && other.query === change.query;
  const meant = unsent().findLast(isOfQuery);
  if (!acknowledge(change)) return null;
  shelf.remove(isOfQuery);
  return meant;
}

/** Call `listener(change)` for each change that another tab of this browser makes. */
export const onChangeElsewhere = (listener) => shelf.onAddedElsewhere(listener);

/** What the changes come to. An answer that was undone before it was sent counts as nothing. */
export function netEffect(changes) {
  const ids = [...new Set(changes.map(({ query }) => query))];
  const ofQueries = ids.map((id) => changes.filter(({ query }) => query === id));
  return {
    answers: ofQueries.filter((own) => own.at(-1).answer).length,
    undos: ofQueries.filter((own) => !own.at(-1).answer && !own[0].answer).length,
  };
}
