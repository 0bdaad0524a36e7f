// Choose among many labels by typing a few letters and Enter.
//
// With ticks, a choice leaves the search ready for the next, and Enter in the empty field is its owner's.

import { fill, h, nameView } from "./dom.js";
import { number } from "./format.js";
import { isNew, isSlipOf, labelNamed, newLabel } from "./new-labels.js";

const MOST_SHOWN = 100;
/** The ranks of labels that are shown only before a new one is added: its misspelling, and one that shares words. */
const [SLIP, RELATED] = [6, 7];
const BEGUN = 2;
const MOST_RELATED = 6;
const LONGEST_NAME = 200;
let searches = 0;

/** Words without case or accents: "Card_Déclinée" has "card" and "declinee". */
function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  return plain.split(/[\s_\-/.,:;()]+/).filter(Boolean);
}

/** How well a label matches, from 0 for the best. -1 if it does not. */
function rank({ label, words, name, description }, text, typed) {
  // Words are run together on both sides, so that "topup" finds "top_up".
  const phrase = typed.join("");
  const begun = (among) => typed.every((part) => among.some((word) => word.startsWith(part)));
  if (label.name.toLowerCase() === text.toLowerCase()) return 0;
  if (!phrase) return label.name.includes(text) ? 1 : -1;
  if (name === phrase) return 1;
  if (name.startsWith(phrase)) return BEGUN;
  if (begun(words) || words.some((_, at) => words.slice(at).join("").startsWith(phrase))) return 3;
  if (typed.every((part) => name.includes(part))) return 4;
  return begun([...words, ...description]) ? 5 : -1;
}

function nearness({ words, name }, typed) {
  if (isSlipOf(name, typed.join(""))) return SLIP;
  const shared = typed.filter((part) => part.length > 3 && words.some((word) => word === part || isSlipOf(word, part)));
  return shared.length ? RELATED + 1 / shared.length : -1;
}

export class LabelSearch {
  /** Whether what is typed can be chosen as a new label. */
  #isOpen = false;
  #entries = [];
  #likely = [];
  #shown = [];
  #active = -1;
  #list;
  #choose;
  #ticks;
  /** Whether the digits stand for the likely labels. They do not if someone might search for one. */
  #hasDigitKeys = false;

  /** `choose(label, event)` is called with the user's choice. `ticks` are the Ticks to show, if any. */
  constructor(choose, ticks = null) {
    const id = `label-search-${++searches}`;
    this.#choose = choose;
    this.#ticks = ticks;
    ticks?.onChange(() => this.#showTicks());
    this.input = h("input", {
      type: "text",
      role: "combobox",
      dir: "auto",
      autocomplete: "off",
      autocapitalize: "none",
      spellcheck: "false",
      "aria-label": "Find a label",
      "aria-autocomplete": "list",
      "aria-expanded": "true",
      "aria-controls": id,
      oninput: () => this.#search(),
      onkeydown: (event) => this.press(event),
    });
    this.#list = h("ul.bare", {
      id,
      role: "listbox",
      tabindex: -1,
      "aria-label": "Labels",
      onmousedown: (event) => event.preventDefault(), // The field keeps the focus.
    });
    this.element = h(`div.label-search${ticks ? ".several" : ""}`, this.input, this.#list);
  }

  setLabels(labels, isOpen = false) {
    this.#isOpen = isOpen;
    this.#entries = labels.map((label) => {
      const words = wordsOf(label.name);
      return { label, words, name: words.join(""), description: wordsOf(label.description) };
    });
    this.#hasDigitKeys = Boolean(this.#ticks) && !isOpen && !this.#entries.some(({ words }) => words.some((word) => /^\d/.test(word)));
    const howToChoose = matchMedia("(pointer: coarse)").matches ? "" : ", then press Enter";
    this.input.placeholder = `Type to find one of ${number(labels.length)} labels${howToChoose}`;
    if (isOpen) this.input.placeholder = `${labels.length ? "Type to find or add a label" : "Type a label for this row"}${howToChoose}`;
    this.input.maxLength = LONGEST_NAME;
    this.#search();
  }

  /** Empty the field, and list the labels with these ids first. */
  reset(likely) {
    this.#likely = likely;
    this.input.value = "";
    this.#search();
  }

  /** Make the field take what is typed next. */
  focus() {
    // After a dialog has closed, Chromium can leave the field in focus but without a caret.
    if (!this.input.value) this.input.blur();
    this.input.focus({ preventScroll: true });
  }

  #search() {
    const text = this.input.value.trim();
    const typed = wordsOf(text);
    // Typed letters ignore what is likely, so that they choose the same label on every row.
    const place = text
      ? (entry) => rank(entry, text, typed)
      : ({ label }) => (this.#likely.includes(label.id) ? this.#likely.indexOf(label.id) : Infinity);
    const found = this.#entries
      .map((entry) => ({ label: entry.label, place: place(entry) }))
      .map((match, at) => (this.#isOpen && match.place < 0 ? { ...match, place: nearness(this.#entries[at], typed) } : match))
      .filter((match) => match.place >= 0)
      .sort((first, second) => first.place - second.place || 0)
      .filter((match, at) => !text || match.place < RELATED || at < MOST_RELATED);
    this.#shown = found.slice(0, MOST_SHOWN).map((match) => match.label);
    const more = found.length - this.#shown.length;
    const mayAdd = this.#isOpen && text && !labelNamed(text, this.#entries.map(({ label }) => label));
    if (mayAdd) this.#shown.push(newLabel(text));
    const nothing = this.#isOpen ? "There are no labels yet. The first one is yours to name." : "No label matches.";
    const remark = this.#shown.length ? more > 0 && `${number(more)} more. Type to find them.` : nothing;
    fill(
      this.#list,
      this.#shown.map((label, at) => this.#option(label, at)),
      remark && h("li.muted", { role: "option", "aria-disabled": "true" }, remark),
    );
    this.#showTicks();
    // With nothing typed, nothing is chosen in advance: a stray Enter gives no label.
    this.#activate(text ? this.#preselected(found[0]?.place) : -1);
  }

  /** The option that Enter takes, given the best rank. Someone who types a new “spam” must not get “not spam”. */
  #preselected(best) {
    if (!this.#isOpen) return best === undefined ? -1 : 0;
    if (best <= BEGUN || best === SLIP) return 0;
    return best < SLIP ? -1 : this.#shown.length - 1;
  }

  #showTicks() {
    if (this.#ticks) this.#shown.forEach(({ id }, at) => this.#list.children[at].setAttribute("aria-checked", this.#ticks.has(id)));
  }

  #take(label, event) {
    this.#choose(label, event);
    if (!this.#ticks) return;
    if (this.input.value) this.reset(this.#likely);
    else this.#highlight(-1);
  }

  /** The likely label that this key stands for, if any. */
  #underKey(key) {
    const id = this.#hasDigitKeys && !this.input.value && /^[1-9]$/.test(key) && this.#likely[key - 1];
    return this.#entries.find(({ label }) => label.id === id)?.label;
  }

  #option(label, at) {
    const key = String(this.#likely.indexOf(label.id) + 1);
    return h(
      isNew(label.id) ? "li.new" : "li",
      { id: `${this.#list.id}-${at}`, role: "option", onclick: (event) => this.#take(label, event) },
      this.#likely.includes(label.id) && h("span.badge", "likely", this.#underKey(key) && h("kbd", key)),
      isNew(label.id) ? [h("strong", "Add "), "“", nameView(label.name), "”"] : nameView(label.name),
      label.description && h("span.hint", { dir: "auto" }, label.description),
    );
  }

  #highlight(at) {
    this.#list.children[this.#active]?.removeAttribute("aria-selected");
    this.#active = at;
    const option = this.#list.children[at];
    option?.setAttribute("aria-selected", "true");
    this.input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  #activate(at) {
    this.#highlight(at);
    if (at > 0) this.#list.children[at].scrollIntoView({ block: "nearest" });
    else this.#list.scrollTop = 0;
  }

  press(event) {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const keyed = !event.ctrlKey && !event.metaKey && !event.altKey && this.#underKey(event.key);
    if (step) {
      this.#activate(Math.max(-1, Math.min(this.#active + step, this.#shown.length - 1)));
    } else if (keyed) {
      if (!event.repeat) this.#take(keyed, event);
    } else if (event.key === "Enter") {
      if (this.#ticks && this.#active < 0 && !this.input.value.trim()) return;
      if (event.shiftKey && isNew(this.#shown.at(-1)?.id)) this.#highlight(this.#shown.length - 1);
      if (this.#active >= 0 && !event.repeat) this.#take(this.#shown[this.#active], event);
    } else if (event.key === "Escape" && this.input.value) {
      this.reset(this.#likely);
    } else {
      return;
    }
    event.preventDefault();
  }
}
