// Answers, skips and undos that the server has yet to acknowledge, in the order they were made.
//
// They live in localStorage alone, so they outlast a reload, a closed tab and an expired login.
// Two tabs may both send one: each names the revision that it builds on, so that is harmless.

import { me, pool, root } from "../lib/page.js";

// Ids start again in a new database, and the time of the pool's creation does not.
const KEY = `fewlabel outbox ${root} ${me.id} ${pool.id} ${pool.created_at}`;

const isSame = (one, other) => one.query === other.query && one.revision === other.revision;

/** Each is `{ query, row, revision, answer }`, and an undo has no answer. */
export function unsent() {
  return JSON.parse(localStorage.getItem(KEY)) ?? [];
}

function store(changes) {
  if (changes.length) localStorage.setItem(KEY, JSON.stringify(changes));
  else localStorage.removeItem(KEY);
}

export function add(change) {
  store([...unsent(), change]);
}

export function acknowledge(change) {
  store(unsent().filter((other) => !isSame(other, change)));
}

/** Drop a refused change and those that build on it. False if another tab has dealt with it. */
export function abandon(change) {
  const changes = unsent();
  if (!changes.some((other) => isSame(other, change))) return false;
  store(changes.filter((other) => other.query !== change.query));
  return true;
}
