// The other models whose predictions came with a pool's rows, and the file of probabilities.

import { call, jsonOf, upload } from "../lib/api.js";
import { costOf, costView } from "../lib/costs.js";
import { askFirst } from "../lib/dialogs.js";
import { byId, fill, h, table } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { onSubmit } from "../lib/forms.js";
import { pool, poolPath } from "../lib/page.js";

const form = byId("other-models");

export function showModels({ predictors }) {
  const cells = ({ name, confidence_column, predicted, unmatched }) => [
    [h("bdi", name), confidence_column && h("span.samples.hint", "with the confidence in ", h("bdi", confidence_column))],
    number(predicted),
    number(unmatched),
  ];
  const headings = ["Model", "#Rows predicted", "#Matching no label"];
  fill(byId("predictors"), predictors.length > 0 && table("Models", headings, predictors.map(cells), ".stacks"));
  byId("has-probabilities").hidden = !predictors.some(({ source }) => source === "probabilities");
}

onSubmit(form, async (fields, status) => {
  showModels(await jsonOf(await upload(`${poolPath}/probabilities`, fields, { status, method: "PUT" })));
  form.reset();
  return "Saved.";
});

byId("remove-probabilities").addEventListener("click", async () => {
  const options = { probabilities: null };
  const costs = costView(await costOf("change_options", { options }));
  const words = "Every answer is kept. To have them back, you need their file.";
  const changed = await askFirst("Remove the probabilities?", words, "Remove them", () => call("PATCH", poolPath, options), costs);
  if (changed) showModels(changed);
});

showModels(pool);
