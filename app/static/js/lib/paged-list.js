// One of the API's lists of rows, a page at a time.

import { get } from "./api.js";
import { button, byId, fill, h } from "./dom.js";
import { refreshPool } from "./labels.js";
import { poolPath } from "./page.js";
import { handsOff, scrollToTop } from "./pointer.js";
import { rowView } from "./row.js";

const PAGE_SIZE = 25;

export class PagedList {
  #element = byId("list");
  #cursors = [""]; // the cursor of each page up to this one
  #parameters = {};
  #requests = 0;
  #sides = new Map(); // by row
  #wasEdited = false;

  /**
   * For each item, `side(item)` stands beside the row, and `lead(item)` before it.
   * `onPage` is called when a page is drawn, and `onTurn` with the cursors when the user turns one.
   */
  constructor(path, { side, lead = () => null, onPage = () => {}, onTurn = () => {} }) {
    Object.assign(this, { path, side, lead, onPage, onTurn });
  }

  open(parameters = {}, cursors = [""]) {
    this.#parameters = parameters;
    this.#cursors = cursors;
    return this.reload();
  }

  async reload() {
    const request = ++this.#requests;
    const page = await this.#fetch(PAGE_SIZE);
    await refreshPool(); // The pool is read second, so that it has every label that the page uses.
    await handsOff();
    if (request !== this.#requests) return;
    if (!page.items.length && this.#cursors.length > 1) return this.open(this.#parameters, this.#cursors.slice(0, -1));
    this.#sides.clear();
    this.#wasEdited = false;
    fill(
      this.#element,
      page.items.length
        ? h("ul.card.bare.entries", page.items.map((item) => this.#entry(item)))
        : h("div.card.empty", h("p", this.#element.dataset.empty)),
      this.#pager(page.next_cursor),
    );
    this.onPage(page, this.#parameters);
  }

  /** Redraw one item where it is, even if it no longer belongs in the list, so that no other moves. */
  update(item) {
    const side = this.#sides.get(item.row);
    if (!side) return;
    this.#wasEdited = true;
    side.style.minHeight = `${side.offsetHeight}px`;
    fill(side, this.side(item));
  }

  #fetch(limit) {
    return get(poolPath + this.path, { ...this.#parameters, limit, cursor: this.#cursors.at(-1) });
  }

  #entry(item) {
    const side = h("div.side", this.side(item));
    this.#sides.set(item.row, side);
    return h("li.entry", this.lead(item), rowView(item), side);
  }

  #pager(next) {
    const cursors = this.#cursors;
    if (next === null && cursors.length === 1) return null;
    return h(
      "nav.actions.pager",
      { "aria-label": "Pages" },
      button("", "Previous", () => this.#turn(cursors.slice(0, -1)), { disabled: cursors.length === 1 }),
      h("span.muted", `Page ${cursors.length}`),
      button("", "Next", async () => this.#turn(await this.#cursorsAfter(next)), { disabled: next === null }),
    );
  }

  /** Items that were edited may have left the list, and the next page then starts so much earlier. */
  async #cursorsAfter(next) {
    const cursors = this.#cursors;
    if (!this.#wasEdited) return [...cursors, next];
    const unseen = (await this.#fetch(PAGE_SIZE)).items.findIndex(({ row }) => !this.#sides.has(row));
    if (unseen === 0) return cursors;
    return [...cursors, (unseen > 0 && (await this.#fetch(unseen)).next_cursor) || next];
  }

  async #turn(cursors) {
    this.onTurn(cursors);
    await this.open(this.#parameters, cursors);
    scrollToTop();
  }
}
