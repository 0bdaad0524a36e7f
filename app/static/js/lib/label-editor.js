// The dialog that adds a label or edits one.

import { call } from "./api.js";
import { costOf, costView } from "./costs.js";
import { ask, textField } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { labelsIn } from "./label-names.js";
import { refreshPool } from "./labels.js";
import { isMulti, poolPath } from "./page.js";

/** Asks whether the label still means what an audit took it to mean. A new name needs a reply. */
function meaningField(costs) {
  const choices = { "": "Choose, if you change the name", same: "Yes, only the words change", new: "No, it means something else now" };
  const select = h("select", { id: "dialog-meaning", name: "meaning" }, Object.entries(choices).map(([value, text]) => h("option", { value }, text)));
  select.options[0].value = "";
  costs.hidden = true;
  select.addEventListener("change", () => (costs.hidden = select.value !== "new"));
  return h("div.field", h("label", { for: select.id }, "Does it mean the same as before?"), select, costs);
}

/** Where a row has several labels, what is known of it so far says nothing of a new one. */
function unsettledWords({ labeled, options }) {
  const known = [labeled > 0 && `the ${counted(labeled, "row")} answered so far`, options.label_column && "the rows that came with labels"].filter(Boolean);
  const rest = " Their other labels are kept and learned from. The machine guesses the new one there, and the rows may be asked again.";
  return known.length > 0 && [h("strong", `The new label is unknown on ${known.join(" and on ")}.`), rest];
}

/** Add a label, or edit the given one. Resolves to the label as it was saved, if it was. */
export async function editLabel(label = null) {
  // A new meaning for an old label costs what a new label does.
  const atStake = costView(await costOf("add_label"), isMulti && !label && unsettledWords(await refreshPool()));
  const costs = label ? null : atStake;
  const meaning = label && atStake && meaningField(atStake);
  const doubt = h("div.hint.one-line", { role: "status" });
  function oninput({ target }) {
    fill(doubt, labelsIn(target.value).length > 1 && "This is one label. Add each label on its own.");
    if (meaning) meaning.querySelector("select").required = target.value.trim().toLowerCase() !== label.name.toLowerCase();
  }
  const name = textField("Name", "name", { value: label?.name, required: true, maxlength: 200, oninput });
  name.append(doubt);
  const fields = [costs, name, textField("Description, for annotators", "description", { value: label?.description }), meaning];
  const save = async (values) => {
    const [method, path] = label ? ["PATCH", `/labels/${label.id}`] : ["POST", "/labels"];
    const meant = values.meaning && { new_meaning: values.meaning === "new" };
    const saved = await call(method, poolPath + path, { name: values.name, description: values.description ?? "", ...meant });
    await refreshPool();
    return saved;
  };
  return ask(label ? "Edit the label" : "Add a label", fields, costs ? "Add it anyway" : "Save", save, costs ? ".danger" : ".primary");
}
