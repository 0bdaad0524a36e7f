// The labels, each under a key of its own or, if there are too many, behind a search.

import { button, fill, h, nameView } from "../lib/dom.js";
import { LabelSearch } from "../lib/label-search.js";

const DIGITS = [..."1234567890"];
const hasKeyboard = matchMedia("(pointer: fine)").matches;

export class LabelBar {
  #element;
  #choose;
  #search;
  #labels = [];
  /** Key to label id. A key is never given out twice, so it cannot change its meaning. */
  #owners = new Map();
  #isSearching = false;

  /** `choose(label, event)` is called with the user's choice. */
  constructor(element, choose) {
    this.#element = element;
    this.#choose = choose;
    this.#search = new LabelSearch(choose);
  }

  get isTyping() {
    return this.#isSearching && this.#search.input.value !== "";
  }

  setLabels(labels) {
    this.#labels = labels;
    const keys = this.#assignKeys();
    if (labels.every((label) => keys.has(label.id))) {
      this.#isSearching = false;
      fill(this.#element, this.#keypad(keys));
    } else {
      this.#search.setLabels(labels);
      if (!this.#isSearching) fill(this.#element, this.#search.element);
      this.#isSearching = true;
    }
  }

  /** Get ready for another row. */
  reset(likely) {
    if (!this.#isSearching) return;
    this.#search.reset(likely);
    // On a phone, the focus would raise the keyboard over the row.
    if (hasKeyboard) this.#search.input.focus({ preventScroll: true });
  }

  press(event) {
    if (this.#isSearching) {
      if (/^\S$/u.test(event.key)) this.#search.input.focus({ preventScroll: true });
      return;
    }
    const id = this.#owners.get(event.key.toLowerCase());
    const label = this.#labels.find((each) => each.id === id);
    if (label) this.#choose(label, event);
  }

  /** A label that is one digit or letter gets that key, and the others get the free digits. */
  #assignKeys() {
    const owners = this.#owners;
    const keys = new Map([...owners].map(([key, id]) => [id, key]));
    const give = (label, key) => {
      if (!key || keys.has(label.id) || owners.has(key)) return;
      owners.set(key, label.id);
      keys.set(label.id, key);
    };
    const isCharacter = (label) => /^[a-z0-9]$/i.test(label.name);
    for (const label of this.#labels.filter(isCharacter)) give(label, label.name.toLowerCase());
    // Ids outlast a merge, so these digits are the same after a reload.
    for (const label of this.#labels) give(label, DIGITS[label.id - 1]);
    for (const label of this.#labels) give(label, DIGITS.find((digit) => !owners.has(digit)));
    return keys;
  }

  #keypad(keys) {
    const isOwnKey = (label) => label.name.toLowerCase() === keys.get(label.id);
    const key = (label) => {
      const description = label.description && h("span.hint", { dir: "auto" }, label.description);
      const content = [
        !isOwnKey(label) && h("kbd", { "aria-hidden": "true" }, keys.get(label.id)),
        h("span", nameView(label.name), description),
      ];
      const attributes = { id: `label-${label.id}`, "aria-keyshortcuts": keys.get(label.id) };
      return button("", content, (event) => this.#choose(label, event), attributes);
    };
    const isDescribed = this.#labels.some((label) => label.description);
    const kind = isDescribed ? ".described" : this.#labels.every(isOwnKey) ? ".characters" : "";
    return h(`div.keypad${kind}`, { role: "group", "aria-label": "Labels" }, this.#labels.map(key));
  }
}
