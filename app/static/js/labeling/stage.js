// The part of the labeling page that shows the row, or else why there is none.

import { byId, fill, h, whenChanged } from "../lib/dom.js";
import { ALONE, rowView } from "../lib/row.js";

const RETRY_SECONDS = 2;
/** A key that comes so soon after a row was replaced unasked was meant for the old row. */
const REACTION_MILLISECONDS = 600;
/** The share of the stage's height by which each key scrolls a long row. */
const SCROLLS = { " ": 0.8, PageDown: 0.8, PageUp: -0.8, ArrowDown: 0.2, ArrowUp: -0.2 };

export class Stage {
  #element = byId("stage");
  #changed;
  #query = null;
  /** Since when the row has been there in full. */
  #since = Infinity;
  #reactionTimer = null;

  /** `changed()` is called when a row may have become ready for an answer. */
  constructor(changed) {
    this.#changed = changed;
  }

  /** The query whose row is on the screen, if any. */
  get query() {
    return this.#query;
  }

  get isComplete() {
    return this.#since < Infinity;
  }

  get hasBrokenPicture() {
    const picture = this.#query?.picture;
    return Boolean(picture?.complete && !picture.naturalWidth);
  }

  /** Whether the person had the row before their eyes when they pressed. */
  wasShownAt(event) {
    return this.#since <= event.timeStamp;
  }

  /** Make a query's row into nodes. Done when it arrives, that loads its picture ahead of time. */
  prepare(query) {
    if (query.view) return;
    query.view = rowView(query, ALONE);
    query.picture = query.view.querySelector("img");
    query.picture?.addEventListener("load", this.#changed);
    query.picture?.addEventListener("error", () => {
      query.picture.alt = "The picture did not load. Trying again…";
      this.#changed();
      const retry = setInterval(() => {
        if (query !== this.#query) return;
        clearInterval(retry);
        query.picture.src = query.image_url;
      }, 1000 * RETRY_SECONDS);
    });
  }

  /** Show a query's row, and say whether it is another one than before. */
  show(query, { isExpected }) {
    const isNew = query !== this.#query;
    if (isNew) {
      this.prepare(query);
      if (this.#query && !isExpected) this.#allowForReaction();
      [this.#query, this.#since] = [query, Infinity];
      const note = query.note && h("p.note.own-note", "Your note: ", h("q", { dir: "auto" }, query.note));
      whenChanged(this.#element, null, () => {}); // A message must be drawn anew after a row.
      fill(this.#element, note, query.view);
      this.#element.scrollTop = 0;
    }
    const isLoaded = !query.picture || query.picture.naturalWidth > 0;
    if (!this.isComplete && isLoaded && !this.#reactionTimer) this.#since = performance.now();
    query.view.classList.toggle("loading", !isLoaded && !query.picture.complete);
    return isNew;
  }

  /** Show `view()` in place of a row. It is drawn again only when `state` changes. */
  say(state, view) {
    [this.#query, this.#since] = [null, Infinity];
    whenChanged(this.#element, state, () => fill(this.#element, view()));
  }

  enlargePicture() {
    this.#query?.picture?.click();
  }

  /** Scroll a long row if the key is one for that, and say whether it is. */
  scrollBy({ key, shiftKey }) {
    if (!(key in SCROLLS)) return false;
    const share = key === " " && shiftKey ? -SCROLLS[key] : SCROLLS[key];
    this.#element.scrollBy(0, share * this.#element.clientHeight);
    return true;
  }

  #allowForReaction() {
    clearTimeout(this.#reactionTimer);
    this.#reactionTimer = setTimeout(() => {
      this.#reactionTimer = null;
      this.#changed();
    }, REACTION_MILLISECONDS);
  }
}
