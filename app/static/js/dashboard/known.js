// What the pool came with: labels of its own, and other models' predictions.

import { byId, fill, h, table } from "../lib/dom.js";
import { counted, likelyRange, number, percent } from "../lib/format.js";
import { isMulti } from "../lib/page.js";

export function drawImported(imported) {
  byId("imported-card").hidden = !imported;
  if (!imported) return;
  const { rows, checked, changed } = imported;
  fill(byId("imported"), `The file came with ${isMulti ? `labels for ${counted(rows, "row")}` : counted(rows, "label")}. People have checked ${number(checked)} and changed ${number(changed)}.`);
}

export function drawModels(models) {
  byId("models-card").hidden = !models.length;
  const line = ({ name, predicted, estimate }) => [
    h("bdi", name),
    number(predicted),
    estimate ? [percent(estimate.accuracy), " ", h("span.hint", likelyRange(estimate))] : "after some answers",
  ];
  fill(byId("models"), table("Other models", ["Model", "#Rows predicted", "Estimated accuracy"], models.map(line), ".stacks"));
}
