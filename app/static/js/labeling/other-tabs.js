// Whether this pool's labeling page is open in another tab. All of a person's tabs hold the same rows.

import { pool } from "../lib/page.js";
import { placeOf, storageKey } from "./shelf.js";

const PREFIX = storageKey("tab", placeOf(pool), "");
const OWN_KEY = PREFIX + Math.random();

/** Leave a mark that counts for so long. A tab that crashes cannot remove its own. */
export function markThisTab(seconds) {
  localStorage.setItem(OWN_KEY, Date.now() + 1000 * seconds);
}

export function isOpenElsewhere() {
  const others = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX) && key !== OWN_KEY);
  const lapsed = others.filter((key) => Number(localStorage.getItem(key)) < Date.now());
  for (const key of lapsed) localStorage.removeItem(key);
  return others.length > lapsed.length;
}

addEventListener("pagehide", () => localStorage.removeItem(OWN_KEY));
