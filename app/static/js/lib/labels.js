// A label's color and name, and the dialogs that choose labels.

import { get } from "./api.js";
import { dialog } from "./dialogs.js";
import { button, fill, h, nameView } from "./dom.js";
import { LabelSearch } from "./label-search.js";
import { isMulti, pool, poolPath } from "./page.js";
import { NONE, Ticks } from "./ticks.js";

const PALETTE = [
  "#4f74e3", "#ee8a2e", "#2fa67f", "#e0566a", "#9468d8",
  "#d6b52c", "#35aecb", "#e47fc0", "#8bb03c", "#a3765a",
];
const GOLDEN_ANGLE = 137.508;

let known = new Map(pool.labels.map((label) => [label.id, label]));

export const allLabels = () => [...known.values()];

export const nameOf = (id) => known.get(id)?.name ?? (isMulti ? "No label" : "No label yet");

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

/** A row's labels. The ids are null if it has none yet, and empty if none applies. */
export function labelNames(ids) {
  if (!isMulti) return labelName(ids?.[0] ?? null);
  return h("span.label-names", ids?.length ? ids.map((id) => [labelName(id), " "]) : h("span.badge", ids ? NONE : "No labels yet"));
}

export const areSame = (ids, others) => JSON.stringify(ids) === JSON.stringify(others);

/** Resolves to the label that was chosen, if any. `without` is the id of one to leave out. */
export function chooseLabel(title, without = null) {
  return dialog(title, (close) => {
    const search = new LabelSearch(close);
    search.setLabels(allLabels().filter((label) => label.id !== without));
    return [search.element, h("footer.actions", button("", "Cancel", () => close()))];
  });
}

/**
 * Ask for a row's label, or for all its labels if it has several. Resolves to their ids, if any were chosen.
 * `ticked` are the ids to start from, and `above` is shown above the labels.
 */
export async function chooseLabels(title, { ticked = [], above = null } = {}) {
  // A label that the dialog left out would count as one that does not apply.
  const fresh = isMulti && (await refreshPool());
  return dialog(title, (close) => {
    const ticks = isMulti ? new Ticks() : null;
    const search = new LabelSearch(({ id }) => (ticks ? ticks.toggle(id) : close([id])), ticks);
    const cancel = button("", "Cancel", () => close());
    search.setLabels(allLabels());
    // On a phone, the focus would raise the keyboard over the row.
    search.input.autofocus = !matchMedia("(pointer: coarse)").matches;
    if (!ticks) return [above, search.element, h("footer.actions", cancel)];

    const remark = h("p.note.warn", { role: "status" });
    ticks.onChange(() => fill(remark));
    ticks.setLabels(fresh);
    ticks.set(ticked);
    function onsubmit(event) {
      event.preventDefault();
      if (ticks.labels.length) close(ticks.labels.map(({ id }) => id));
      else fill(remark, `Nothing is ticked. If no label applies, choose “${NONE}”.`);
    }
    const footer = h("footer.actions", button("", NONE, () => close([])), cancel, h("button.primary", "Save"));
    return [above, h("form.stack", { onsubmit }, search.element, ticks.element, footer, remark)];
  });
}
