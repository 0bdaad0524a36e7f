// The labels that someone has ticked for one row, in a pool whose rows have several.

import { button, fill, h, nameView } from "./dom.js";

export const NONE = "None of these";

export class Ticks {
  /** Shows the ticked labels. A click on one takes its tick off. */
  element = h("div.ticks", { role: "group", "aria-label": "Ticked labels", "aria-live": "polite" });
  /** In the order of ticking. */
  ids = [];
  #labels = [];
  #merged = {};
  #listeners = [];

  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** The ticked labels, in the pool's order. */
  get labels() {
    return this.#labels.filter(({ id }) => this.has(id));
  }

  has(id) {
    return this.ids.includes(id);
  }

  /** A tick follows its label into a merge. */
  setLabels({ labels, merged_labels }) {
    [this.#labels, this.#merged] = [labels, merged_labels];
    this.set(this.ids);
  }

  set(ids) {
    this.ids = [...new Set(ids.map((id) => this.#merged[id] ?? id))];
    const chips = this.ids.flatMap((id) => this.#labels.filter((label) => label.id === id)).map((label) => this.#chip(label));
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
