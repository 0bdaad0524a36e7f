// What the browser keeps for the person who is logged in, for all its tabs to see.

import { me, root } from "../lib/page.js";

/** Names a pool. Ids start again in a new database, and the time of a pool's creation does not. */
export const placeOf = (pool) => `${pool.id} ${pool.created_at}`;

export const storageKey = (...parts) => ["fewlabel", parts[0], root, me.id, ...parts.slice(1)].join(" ");

/**
 * A list in localStorage. Each item is added under a key of its own, because two tabs that
 * rewrote one key at the same moment would lose an item. The value of a key is a list of items.
 */
export class Shelf {
  #name;
  #lastAddedAt = 0;

  constructor(name) {
    this.#name = name;
  }

  get #prefix() {
    return storageKey(this.#name, "");
  }

  /** The items, oldest first, each with its `key` and the `place` that it was added for. */
  items() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    return keys.sort().flatMap((key) => this.#itemsIn(key, localStorage.getItem(key)));
  }

  add(place, item) {
    // The keys sort in the order of adding, even if the clock is set back meanwhile.
    this.#lastAddedAt = Math.max(Date.now(), this.#lastAddedAt + 1);
    localStorage.setItem(`${this.#prefix}${place} ${this.#lastAddedAt}`, JSON.stringify([item]));
  }

  /** Remove the items that pass a test, and say whether there were any. */
  remove(test) {
    const items = this.items();
    const keys = new Set(items.filter(test).map(({ key }) => key));
    for (const key of keys) {
      const rest = items.filter((item) => item.key === key && !test(item));
      if (rest.length) localStorage.setItem(key, JSON.stringify(rest));
      else localStorage.removeItem(key);
    }
    return keys.size > 0;
  }

  onAddedElsewhere(listener) {
    addEventListener("storage", ({ key, oldValue, newValue }) => {
      if (key?.startsWith(this.#prefix) && !oldValue) this.#itemsIn(key, newValue).forEach(listener);
    });
  }

  #itemsIn(key, value) {
    const place = key.slice(this.#prefix.length).split(" ", 2).join(" ");
    return (JSON.parse(value) ?? []).map((item) => ({ ...item, key, place }));
  }
}
