// A label's color and name, and the dialogs that choose, add and edit one.

import { call, get } from "./api.js";
import { ask, dialog, textField } from "./dialogs.js";
import { button, h, nameView } from "./dom.js";
import { LabelSearch } from "./label-search.js";
import { pool, poolPath } from "./page.js";

const PALETTE = [
  "#4f74e3", "#ee8a2e", "#2fa67f", "#e0566a", "#9468d8",
  "#d6b52c", "#35aecb", "#e47fc0", "#8bb03c", "#a3765a",
];
const GOLDEN_ANGLE = 137.508;

let known = new Map(pool.labels.map((label) => [label.id, label]));

export const allLabels = () => [...known.values()];

export const nameOf = (id) => known.get(id)?.name ?? "No label yet";

/** The pool as it is now. Its labels are the ones that this module uses from then on. */
export async function refreshPool() {
  const fresh = await get(poolPath);
  known = new Map(fresh.labels.map((label) => [label.id, label]));
  return fresh;
}

/** The color follows from the id, so a label keeps it when others are added or merged. */
export function colorOf(id) {
  if (id === null) return "#9a9ea6";
  return PALETTE[id - 1] ?? `hsl(${Math.round(id * GOLDEN_ANGLE) % 360}, 55%, ${46 + 8 * (id % 3)}%)`;
}

export function labelName(id) {
  const swatch = h("span.swatch", { style: `background: ${colorOf(id)}` });
  return h("span.label-name", swatch, nameView(nameOf(id)));
}

/** Resolves to the label that was chosen, if any. `without` is the id of one to leave out. */
export function chooseLabel(title, without = null) {
  return dialog(title, (close) => {
    const search = new LabelSearch(close);
    search.setLabels(allLabels().filter((label) => label.id !== without));
    return [search.element, h("footer.actions", button("", "Cancel", () => close()))];
  });
}

/** Add a label, or edit the given one. Resolves to the label as it was saved, if it was. */
export function editLabel(label = null) {
  const fields = [
    textField("Name", "name", { value: label?.name, required: true, maxlength: 200 }),
    textField("Description, for annotators", "description", { value: label?.description }),
  ];
  return ask(label ? "Edit the label" : "Add a label", fields, "Save", async (values) => {
    const [method, path] = label ? ["PATCH", `/labels/${label.id}`] : ["POST", "/labels"];
    const body = { name: values.name, description: values.description ?? "" };
    const saved = await call(method, poolPath + path, body);
    await refreshPool();
    return saved;
  });
}
