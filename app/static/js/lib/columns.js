// The table in which an admin corrects the columns' roles.

import { fill, h, table } from "./dom.js";
import { number } from "./format.js";

const MOST_LISTED = 200;
const ROLES = { feature: "Learn from it", label: "Known labels", ignored: "Leave it out" };
const NO_CHOICES = {
  label_column: null,
  feature_columns: null,
  ignore_columns: null,
  display_columns: null,
};

export class ColumnRoles {
  #element;
  #columns = [];
  #sample = [];

  constructor(element) {
    this.#element = element;
    this.reset();
  }

  /** Start from these options. `choices` then holds them with the admin's corrections. */
  reset(options = NO_CHOICES) {
    this.choices = Object.fromEntries(Object.keys(NO_CHOICES).map((name) => [name, options[name]]));
  }

  show(columns, sample = [], caption = null) {
    this.#columns = structuredClone(columns);
    this.#sample = sample;
    const unlisted = columns.length - MOST_LISTED;
    const scrolled = this.#element.querySelector(".scroller")?.scrollTop ?? 0;
    const rows = this.#columns.slice(0, MOST_LISTED).map((column, at) => this.#row(column, at));
    fill(
      this.#element,
      caption,
      table("Columns", ["Column", "Role", "Annotators see it"], rows),
      unlisted > 0 && h("p.hint", `${number(unlisted)} more columns keep the roles that they have.`),
    );
    this.#element.querySelector(".scroller").scrollTop = scrolled;
  }

  #row(column, at) {
    const values = this.#sample.map((cells) => cells[at]).filter((cell) => cell.trim());
    const role = h(
      "select",
      {
        id: `role-${at}`,
        "aria-label": `Role of ${column.name}`,
        onchange: () => this.#setRole(column, role.value),
      },
      Object.entries(ROLES).map(([value, text]) =>
        h("option", { value, selected: value === column.role }, text),
      ),
    );
    const shown = h("input", {
      id: `shown-${at}`,
      type: "checkbox",
      checked: column.shown,
      "aria-label": `Annotators see ${column.name}`,
      onchange: () => {
        column.shown = shown.checked;
        this.choices.display_columns = this.#names((each) => each.shown);
      },
    });
    column.controls = { role, shown };
    const samples = values.length > 0 && h("span.samples.hint", values.slice(0, 5).join(" · "));
    return [[h("bdi", column.name), " ", h("span.badge", column.kind), samples], role, shown];
  }

  #setRole(column, role) {
    const { choices } = this;
    const former = role === "label" && this.#columns.find((each) => each.role === "label");
    if (former) this.#setRole(former, "ignored");
    // Known labels, or a column that was left out, would give the answer away.
    Object.assign(column, { role, shown: role === "feature" });
    if (column.controls) {
      column.controls.role.value = role;
      column.controls.shown.checked = column.shown;
    }
    const wasIgnored = new Set(choices.ignore_columns);
    choices.label_column = this.#names((each) => each.role === "label")?.[0] ?? null;
    choices.ignore_columns = this.#names(
      (each) => each.role === "ignored" && (each === column || wasIgnored.has(each.name)),
    );
    // The other lists stay with the server's defaults for as long as those can say the same.
    if (role === "feature" || choices.feature_columns) {
      choices.feature_columns = this.#names((each) => each.role === "feature");
    }
    if (choices.display_columns) choices.display_columns = this.#names((each) => each.shown);
  }

  #names(wanted) {
    const names = this.#columns.filter(wanted).map((column) => column.name);
    return names.length ? names : null;
  }
}
