// The table in which an admin corrects the columns' roles and chooses what annotators see.
//
// A column that has once been drawn without a tick gets one only from the admin.

import { button, fill, h, table } from "./dom.js";
import { counted, number } from "./format.js";
import { modelChoices, modelPairs } from "./model-pairs.js";

const MOST_LISTED = 200;
const MOST_UNSORTED = 8;
const ROLES = {
  feature: "Learn from it",
  label: "Known labels",
  prediction: "A model’s labels",
  confidence: "That model’s confidence",
  ignored: "Leave it out",
};
const NEVER_SHOWN = ["prediction", "confidence"];
const NO_CHOICES = { label_column: null, prediction_column: null, confidence_column: null, feature_columns: null, ignore_columns: null };

export const NOTHING_SHOWN = "Annotators would see nothing of a row. Tick “Annotators see it” for at least one column.";

export class ColumnRoles {
  #element;
  #columns = [];
  /** The controls of each listed column. They are kept for as long as the columns' names are. */
  #controls = [];
  /** By a column's name: the role that the admin gave it, and its tick where that is settled. */
  #roles = new Map();
  #ticks = new Map();
  #models = new Map(); // for a column of confidences, its model's column where that is settled
  #unticked = new Set(); // the names that the admin unticked
  #met = new Set(); // all names that the table has had
  #awaitsColumns = false;
  #pattern = null; // such as tag_*, if each label has a column of its own

  constructor(element) {
    this.#element = element;
    this.reset();
  }

  /** Start from these options. `choices` then holds their roles with the admin's corrections. */
  reset(options = NO_CHOICES) {
    this.choices = Object.fromEntries(Object.keys(NO_CHOICES).map((name) => [name, options[name]]));
    for (const memory of [this.#roles, this.#ticks, this.#models, this.#unticked, this.#met]) memory.clear();
    this.#columns = [];
    this.#pattern = null;
  }

  /** Let a pattern name the columns of known labels, or stop that with null. The server says which fit. */
  usePattern(pattern) {
    if (pattern === this.#pattern) return;
    for (const column of this.#columns.filter(({ role }) => role === "label")) column.role = "ignored";
    for (const [name, role] of this.#roles) if (role === "label") this.#roles.delete(name);
    this.#pattern = this.choices.label_column = pattern;
    this.#update();
  }

  /** The file will be read anew, so its columns may have other names. `show` carries choices over. */
  expectOtherColumns({ sameFile }) {
    this.choices = { ...NO_CHOICES, label_column: this.#pattern };
    this.#awaitsColumns = true;
    if (!sameFile) this.#columns = [];
  }

  /** The names of the columns that have a tick. */
  get ticked() {
    return this.#names((column) => column.shown) ?? [];
  }

  /** Whether the ticks differ from the ones that the server gave. */
  get hasOwnTicks() {
    return this.#columns.some((column) => column.shown !== column.shownByServer);
  }

  /** Whether there are roles or ticks to keep, which may be from an earlier file. */
  get hasMemory() {
    return this.#roles.size + this.#unticked.size > 0;
  }

  /** Whether a column was given its role here, and not by the server. */
  hasOwnRole(name) {
    return this.#roles.has(name);
  }

  /** Give a column a role, as the admin does by choosing it. */
  giveRole(name, role) {
    const column = this.#named(name);
    // A model's confidence goes when the model does.
    for (const [confidence, model] of modelPairs(this.#columns, this.#models)) {
      if (model === name && role !== "prediction") this.#setRole(this.#named(confidence), "ignored");
    }
    // Labels of any kind, or a column that was left out, would give the answer away.
    this.#setTick(name, role === "feature" && column.shown);
    this.#setRole(column, role);
    this.#update();
  }

  /** Show the columns of a preview or a pool. A nested field is a column once it gets a role or a tick. */
  show({ columns, sample = [], nested_fields = [], predictors = [], suggested_label_column = null, suggested_models = [] }) {
    const before = this.#columns;
    const found = [
      ...columns.map((column, at) => ({ ...column, shownByServer: column.shown, cells: sample.map((cells) => cells[at]) })),
      ...nested_fields.map((name) => ({ name, kind: "nested", role: "ignored", shown: false, shownByServer: false, cells: [] })),
    ];
    const byName = new Map(found.map((column) => [column.name, column]));
    const isSameTable = before.length === found.length && before.every(({ name }) => byName.has(name));
    this.#columns = isSameTable ? before.map(({ name }) => byName.get(name)) : found;
    const { label_column } = this.choices;
    if (label_column?.includes("*") && !byName.has(label_column)) this.#pattern = label_column;
    if (this.#awaitsColumns) this.#carryOver(before);
    this.#awaitsColumns = false;
    const suggested = byName.get(suggested_label_column);
    if (suggested && !this.choices.label_column && !this.#roles.has(suggested.name)) {
      this.#setTick(suggested.name, false);
      this.#setRole(suggested, "label");
    }
    for (const { name, confidence_column } of predictors) this.#models.set(confidence_column, name);
    suggested_models.forEach((model) => this.#suggest(model));
    for (const column of this.#columns) {
      // The server also hides the features that it draws as a picture, but only for as long as it does.
      const isHidden = !column.shown && column.role !== "feature";
      if (isHidden && !this.#ticks.has(column.name)) this.#ticks.set(column.name, false);
      column.shown = this.#ticks.get(column.name) ?? column.shown;
      this.#met.add(column.name);
    }
    if (!isSameTable) this.#build(columns.length);
    this.#update();
  }

  #suggest({ prediction_column, confidence_column }) {
    const isFree = (name) => this.#named(name) && !this.#roles.has(name) && this.#named(name).role !== "label";
    if (!isFree(prediction_column)) return;
    this.#models.set(confidence_column, prediction_column);
    for (const [name, role] of [[prediction_column, "prediction"], [confidence_column, "confidence"]]) {
      if (!isFree(name)) continue;
      this.#setTick(name, false);
      this.#setRole(this.#named(name), role);
    }
  }

  /** Another encoding or header row renames columns, so those with a new name are matched by place. */
  #carryOver(before) {
    const names = new Set(this.#columns.map((column) => column.name));
    const lost = before.filter(({ name }) => !names.has(name));
    const isAligned = before.length === this.#columns.length;
    const hidAny = lost.some(({ name }) => this.#unticked.has(name));
    this.#columns.forEach(({ name }, at) => {
      const former = isAligned && lost.includes(before[at]) ? before[at].name : null;
      // Where the places do not match either, any new column may be one that the admin hid.
      if (former === null ? hidAny && !this.#met.has(name) : this.#unticked.has(former)) this.#setTick(name, false);
      else if (this.#ticks.get(former) === false && !this.#met.has(name)) this.#ticks.set(name, false);
      if (this.#roles.has(former)) this.#roles.set(name, this.#roles.get(former));
    });
    for (const column of this.#columns) {
      if (this.#roles.has(column.name)) this.#setRole(column, this.#roles.get(column.name));
    }
  }

  /** List the first `count` columns. Those after them are nested fields, which are listed on request. */
  #build(count) {
    const listed = this.#columns.slice(0, Math.min(count, MOST_LISTED));
    const [unlisted, nested] = [count - listed.length, this.#columns.length - count];
    const listAll = () => {
      this.#build(this.#columns.length);
      this.#update();
    };
    this.#controls = listed.map(({ name }, at) => this.#controlsOf(name, at));
    // In a long table, the columns that are used come first. Nested fields stay last.
    const isUsed = (at) => listed[at].role !== "ignored" || listed[at].shown;
    const order = [...listed.keys()];
    if (listed.length > MOST_UNSORTED) order.sort((one, other) => isUsed(other) - isUsed(one));
    const rows = order.map((at) => this.#controls[at]).map(({ about, role, model, shown }) => [about, h("div.field", role, model), h("label.check", shown)]);
    fill(
      this.#element,
      table("Columns", ["Column", "Role", "Annotators see it"], rows, ".stacks"),
      unlisted > 0 && h("p.hint", `${number(unlisted)} more columns keep the roles that they have.`),
      nested > 0 && count < MOST_LISTED && button(".quiet", `Show ${counted(nested, "nested field")}`, listAll),
    );
  }

  #controlsOf(name, at) {
    const chooseRole = () => this.giveRole(name, role.value);
    const chooseModel = () => {
      // If that model has a confidence already, the two change places.
      const pairs = modelPairs(this.#columns, this.#models);
      for (const [other, own] of pairs) this.#models.set(other, own === model.value ? pairs.get(name) : own);
      this.#models.set(name, model.value);
      this.giveRole(name, "confidence");
    };
    const model = h("select", { id: `model-${at}`, "aria-label": `Model of ${name}`, onchange: chooseModel });
    const options = Object.entries(ROLES).map(([value, text]) => h("option", { value }, text));
    const role = h("select", { id: `role-${at}`, "aria-label": `Role of ${name}`, onchange: chooseRole }, options);
    const shown = h("input", {
      id: `shown-${at}`,
      type: "checkbox",
      "aria-label": `Annotators see ${name}`,
      onchange: () => this.#setTick(name, shown.checked),
    });
    return { about: h("div"), role, model, shown };
  }

  #update() {
    const pairs = modelPairs(this.#columns, this.#models);
    const models = this.#names((each) => each.role === "prediction") ?? [];
    this.#controls.forEach(({ about, role, model, shown }, at) => {
      const column = this.#columns[at];
      fill(about, describe(column));
      role.value = column.role;
      role.title = ROLES[column.role];
      shown.checked = column.shown;
      shown.disabled = NEVER_SHOWN.includes(column.role);
      model.hidden = column.role !== "confidence" || models.length < 2;
      fill(model, !model.hidden && models.map((value) => h("option", { value }, `Of ${value}`)));
      model.value = pairs.get(column.name) ?? "";
    });
  }

  #named(name) {
    return this.#columns.find((column) => column.name === name);
  }

  #setTick(name, shown) {
    this.#named(name).shown = shown;
    this.#ticks.set(name, shown);
    this.#unticked[shown ? "delete" : "add"](name);
  }

  #setRole(column, role) {
    const { choices } = this;
    if (role === "label") {
      this.#pattern = null;
      for (const former of this.#columns.filter((each) => each.role === "label" && each !== column)) this.#setRole(former, "ignored");
    }
    column.role = role;
    this.#roles.set(column.name, role);
    const wasIgnored = new Set(choices.ignore_columns);
    choices.label_column = this.#pattern ?? this.#names((each) => each.role === "label")?.[0] ?? null;
    Object.assign(choices, modelChoices(this.#columns, this.#models));
    choices.ignore_columns = this.#names((each) => each.role === "ignored" && (each === column || wasIgnored.has(each.name)));
    // The server chooses the features until the admin asks for a particular one.
    if (role === "feature" || choices.feature_columns) {
      choices.feature_columns = this.#names((each) => each.role === "feature");
    }
  }

  #names(wanted) {
    const names = this.#columns.filter(wanted).map((column) => column.name);
    return names.length ? names : null;
  }
}

/** A column's name and kind, above its first values. */
export function describe({ name, kind, cells }) {
  const values = cells.filter((cell) => cell?.trim()).slice(0, 5);
  return [h("bdi", name), kind && [" ", h("span.badge", kind)], values.length > 0 && h("span.samples.hint", values.join(" · "))];
}
