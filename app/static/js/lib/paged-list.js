// One of the API's lists of rows, a page at a time.

import { get } from "./api.js";
import { button, byId, fill, h } from "./dom.js";
import { refreshPool } from "./labels.js";
import { poolPath } from "./page.js";
import { rowView } from "./row.js";

const PAGE_SIZE = 25;

export class PagedList {
  #element = byId("list");
  #cursors = [""]; // of the pages that led here
  #parameters = {};
  #requests = 0;

  /** For each item, `side(item)` stands beside the row, and `lead(item)` before it. */
  constructor(path, { side, lead = () => null, onPage = () => {} }) {
    Object.assign(this, { path, side, lead, onPage });
  }

  open(parameters = {}) {
    this.#parameters = parameters;
    this.#cursors = [""];
    return this.reload();
  }

  async reload() {
    const request = ++this.#requests;
    const window = { limit: PAGE_SIZE, cursor: this.#cursors.at(-1) };
    const page = await get(poolPath + this.path, { ...this.#parameters, ...window });
    await refreshPool(); // Afterwards, so that it has every label that the page uses.
    if (request !== this.#requests) return;
    if (!page.items.length && this.#cursors.length > 1) return this.#turn(this.#cursors.slice(0, -1));
    const entry = (item) =>
      h("li.entry", this.lead(item), rowView(item), h("div.side", this.side(item)));
    fill(
      this.#element,
      page.items.length
        ? h("ul.card.bare.entries", page.items.map(entry))
        : h("div.card.empty", h("p", this.#element.dataset.empty)),
      this.#pager(page.next_cursor),
    );
    this.onPage(page, this.#parameters);
  }

  #pager(next) {
    const cursors = this.#cursors;
    if (next === null && cursors.length === 1) return null;
    return h(
      "nav.actions.pager",
      { "aria-label": "Pages" },
      button("", "Previous", () => this.#turn(cursors.slice(0, -1)), { disabled: cursors.length === 1 }),
      h("span.muted", `Page ${cursors.length}`),
      button("", "Next", () => this.#turn([...cursors, next]), { disabled: next === null }),
    );
  }

  async #turn(cursors) {
    this.#cursors = cursors;
    await this.reload();
    scrollTo(0, 0);
  }
}
