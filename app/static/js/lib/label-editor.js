// The dialog that adds a label or edits one.

import { call } from "./api.js";
import { costOf, costView } from "./costs.js";
import { ask, textField } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { labelsIn } from "./label-names.js";
import { refreshPool } from "./labels.js";
import { poolPath } from "./page.js";

/** Add a label, or edit the given one. Resolves to the label as it was saved, if it was. */
export async function editLabel(label = null) {
  const costs = label ? null : costView(await costOf("add_label"));
  const doubt = h("div.hint.one-line", { role: "status" });
  const oninput = ({ target }) => fill(doubt, labelsIn(target.value).length > 1 && "This is one label. Add each label on its own.");
  const name = textField("Name", "name", { value: label?.name, required: true, maxlength: 200, oninput });
  name.append(doubt);
  const fields = [costs, name, textField("Description, for annotators", "description", { value: label?.description })];
  const save = async (values) => {
    const [method, path] = label ? ["PATCH", `/labels/${label.id}`] : ["POST", "/labels"];
    const saved = await call(method, poolPath + path, { name: values.name, description: values.description ?? "" });
    await refreshPool();
    return saved;
  };
  return ask(label ? "Edit the label" : "Add a label", fields, costs ? "Add it anyway" : "Save", save, costs ? ".danger" : ".primary");
}
