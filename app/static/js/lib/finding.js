// The fields of a pool that looks for one label.

import { byId, fill, h } from "./dom.js";

const strategy = byId("strategy");
/** The strategy from before a label to find was chosen. */
let former = "auto";

/** List these labels under “Label to find”. The choice stays if it is among them. */
export function offerLabels(names, blank, chosen = byId("find").value) {
  const field = byId("find");
  const values = ["", ...names];
  if (JSON.stringify([...field.options].map(({ value }) => value)) !== JSON.stringify(values)) {
    fill(field, values.map((name) => Object.assign(h("option", name || blank), { value: name })));
  }
  field.value = names.includes(chosen) ? chosen : "";
}

/** A label to find brings its own strategy, which cannot be chosen in any other way. */
export function lockStrategy(isFinding) {
  if (strategy.value !== "find") former = strategy.value;
  if (isFinding !== (strategy.value === "find")) byId("strategy_options").value = "";
  const own = strategy.querySelector("[value=find]");
  own.hidden = own.disabled = !isFinding;
  strategy.value = isFinding ? "find" : former;
  strategy.disabled = isFinding;
}
