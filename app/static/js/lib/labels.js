// A label's color and name, and the dialog that chooses one.

import { get } from "./api.js";
import { dialog } from "./dialogs.js";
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
