// The labels that someone has ticked for one row, in a pool whose rows have several.

import { button, fill, h, nameView } from "./dom.js";
import { idToday, labelsWith } from "./new-labels.js";

export const NONE = "None of these";

export class Ticks {
  /** Shows the ticked labels. A click on one takes its tick off. */
  element = h("div.ticks", { role: "group", "aria-label": "Ticked labels", "aria-live": "polite" });
  /** In the order of ticking. */
  ids = [];
  #pool = { labels: [], merged_labels: {} };
  #listeners = [];

  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** The ticked labels, in the pool's order. */
  get labels() {
    return labelsWith(this.ids, this.#pool);
  }

  has(id) {
    return this.ids.includes(id);
  }

  /** A tick follows its label into a merge. */
  setLabels(pool) {
    this.#pool = pool;
    this.set(this.ids);
  }

  set(ids) {
    this.ids = [...new Set(ids.map((id) => idToday(id, this.#pool)))];
    const chips = this.ids.flatMap((id) => labelsWith([id], this.#pool)).map((label) => this.#chip(label));
    fill(this.element, chips.length ? chips : h("span.muted", "Tick every label that applies."));
    for (const listener of this.#listeners) listener();
  }

  toggle(id) {
    this.set(this.has(id) ? this.ids.filter((other) => other !== id) : [...this.ids, id]);
  }

  #chip({ id, name }) {
    return button("", [nameView(name), h("span.muted", "✕")], () => this.toggle(id), { "aria-label": `Untick ${name}` });
  }
}
