// The labels, each under a key of its own or, if there are too many, behind a search.

import { button, byId, fill, h, nameView } from "../lib/dom.js";
import { LabelSearch } from "../lib/label-search.js";

const DIGITS = [..."1234567890"];
/** A click that comes so soon after the labels have changed was aimed at the old ones. */
const AIMING_MILLISECONDS = 700;
/** A name is put on one line if that takes a key no wider than this, in pixels. */
const WIDEST_ONE_LINER = 175;
const hasKeyboard = !matchMedia("(pointer: coarse)").matches;

export class LabelBar {
  #element;
  #choose;
  #arranged;
  #changedAt = -Infinity;
  #search;
  #ticks;
  #labels = [];
  /** Key to label id. A key is never given out twice, so it cannot change its meaning. */
  #owners = new Map();
  #isSearching = false;

  /**
   * `choose(label, event)` is called with the user's choice, and `arranged()` after a new layout.
   * `ticks` are the Ticks to show, where a row has several labels.
   */
  constructor(element, { choose, arranged, ticks }) {
    this.#element = element;
    this.#choose = choose;
    this.#arranged = arranged;
    this.#search = new LabelSearch(choose, ticks);
    this.#ticks = ticks;
    ticks?.onChange(() => this.#showTicks());
    addEventListener("resize", () => this.#arrange());
  }

  get isTyping() {
    return this.#isSearching && this.#search.input.value.trim() !== "";
  }

  /** The labels whose descriptions had to be left off their keys. */
  get hiddenDescriptions() {
    return this.#element.querySelector(".tight") ? this.#labels.filter((label) => label.description) : [];
  }

  /** Whether this element is the field of the search. */
  holds(element) {
    return element === this.#search.input;
  }

  movedJustBefore(event) {
    return event.detail > 0 && event.timeStamp - this.#changedAt < AIMING_MILLISECONDS;
  }

  /** `isOpen` says that a new label can be typed, which takes the search. */
  setLabels(labels, isOpen) {
    if (this.#labels.length) this.#changedAt = performance.now();
    this.#labels = labels;
    const keys = this.#assignKeys();
    if (!isOpen && labels.every((label) => keys.has(label.id))) {
      this.#isSearching = false;
      fill(this.#element, this.#keypad(keys));
      this.#showTicks();
    } else {
      this.#search.setLabels(labels, isOpen);
      if (!this.#isSearching) fill(this.#element, this.#search.element);
      this.#isSearching = true;
    }
    this.#arrange();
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
      if (!/^\S$/u.test(event.key)) return;
      this.#search.focus();
      this.#search.press(event);
      return;
    }
    const id = this.#owners.get(event.key.toLowerCase());
    const label = this.#labels.find((each) => each.id === id);
    if (label) this.#choose(label, event);
  }

  #showTicks() {
    if (!this.#ticks || this.#isSearching) return;
    for (const { id } of this.#labels) byId(`label-${id}`).setAttribute("aria-pressed", this.#ticks.has(id));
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

  /** Put the keys in even rows. If they do not all fit, make them smaller and drop the descriptions. */
  #arrange() {
    const keypad = this.#element.querySelector(".keypad");
    if (!keypad) return;
    const keyWidth = (sizing) => {
      keypad.style.gridTemplateColumns = sizing;
      return keypad.firstChild.offsetWidth + 1;
    };
    const layOut = (width) => {
      const gap = parseFloat(getComputedStyle(keypad).columnGap);
      const most = Math.max(1, Math.floor((this.#element.clientWidth + gap) / (width + gap)));
      const rows = Math.ceil(this.#labels.length / most);
      keypad.style.gridTemplateColumns = `repeat(${Math.ceil(this.#labels.length / rows)}, minmax(0, 1fr))`;
      return keypad.scrollHeight <= keypad.clientHeight + 1;
    };
    const comfortable = () => Math.max(keyWidth("min-content"), Math.min(keyWidth("max-content"), WIDEST_ONE_LINER));
    keypad.classList.remove("tight");
    if (!layOut(comfortable())) {
      keypad.classList.add("tight");
      // The last resort is two columns, in which a long word may have to be broken.
      [comfortable(), keyWidth("min-content"), this.#element.clientWidth / 2.2].some(layOut);
    }
    this.#arranged();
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
    const isBare = (label) => isOwnKey(label) && !label.description;
    const kind = this.#labels.every(isBare) ? ".characters" : "";
    return h(`div.keypad${kind}`, { role: "group", "aria-label": "Labels" }, this.#labels.map(key));
  }
}
