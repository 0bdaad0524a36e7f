// The forms that change a pool's options.

import { call } from "../lib/api.js";
import { offerChecking } from "../lib/checking.js";
import { ColumnRoles, NOTHING_SHOWN } from "../lib/columns.js";
import { costOf, sendIfAgreed } from "../lib/costs.js";
import { byId, fill } from "../lib/dom.js";
import { lockStrategy } from "../lib/finding.js";
import { leaveFor, onSubmit, refusal, setValues } from "../lib/forms.js";
import { refreshPool } from "../lib/labels.js";
import { isMulti, pool, poolPath, root } from "../lib/page.js";
import { offerMethods } from "../lib/methods.js";
import { showSought } from "./goal-fields.js";
import { showModels } from "./other-models.js";

const columns = new ColumnRoles(byId("columns"));
/** The options as the server last gave them, whichever form was saved. */
let latest = pool.options;

const showChecking = (saved) => offerChecking({ label_column: latest.label_column, strategy: byId("strategy").value }, saved);

/** A pool's options as its forms hold them. */
function formValues({ options }) {
  const own = JSON.stringify(options.strategy_options);
  return { ...options, instructions: options.instructions || null, strategy_options: own === "{}" ? null : own };
}

export function showColumns(current) {
  columns.reset(current.options);
  columns.show(current);
  showModels(current);
}

/** A form sends only what was changed in it, so that it undoes no other admin's change. */
function changesIn(values, saved, hasColumns) {
  const given = Object.entries({ ...values, ...(hasColumns && columns.choices) });
  const changes = Object.fromEntries(given.filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name])));
  // Other roles could change which columns the server shows by default, so the ticks go with them.
  if (hasColumns && (columns.hasOwnTicks || Object.keys(columns.choices).some((name) => name in changes))) {
    if (!columns.ticked.length && !pool.has_pictures && !values.image_shape) throw refusal(NOTHING_SHOWN);
    changes.display_columns = columns.ticked;
  }
  if ("strategy" in changes) changes.strategy_options = values.strategy_options;
  if ((changes.label_column === null || changes.find) && latest.check_imported) changes.check_imported = false;
  return changes;
}

function question(cost) {
  const isFrozen = cost.changed > 0 && cost.certificate && !cost.certificate.stale && !cost.certificate_after;
  const frozen = " The certified download stays as it is, and the latest labeling changes.";
  return { title: "Save this change?", words: `Every answer is kept.${isFrozen ? frozen : ""}`, action: "Save it" };
}

function editOptions(form) {
  const hasColumns = form.contains(byId("columns"));
  const [hasSought, hasStrategy] = ["find", "strategy"].map((name) => name in form.elements);
  let saved;
  function show(current) {
    saved = formValues(current);
    if (hasSought) showSought(current);
    setValues(form, saved);
    if (hasStrategy) lockStrategy(current.options.find !== null);
    if (hasColumns) showColumns(current);
    latest = current.options;
    if (hasColumns || "check_imported" in form.elements) showChecking(latest.check_imported);
  }
  onSubmit(form, async (values, status) => {
    const options = changesIn(values, { ...saved, check_imported: latest.check_imported }, hasColumns);
    status("Working out what this changes…");
    const cost = await costOf("change_options", { options });
    await refreshPool(); // The costs may name a label that another admin has added.
    status("");
    const changed = await sendIfAgreed(cost, question(cost), () => call("PATCH", poolPath, options));
    if (!changed) return "Not saved.";
    show(changed);
    if ("find" in options) document.dispatchEvent(new CustomEvent("soughtchange", { detail: changed }));
    fill(document.querySelector(".crumb bdi"), changed.name);
    if (cost.prepares) await leaveFor(root + poolPath);
    return "Saved.";
  });
  // The label to find decides the strategy, and it follows renames and merges.
  if (hasStrategy) document.addEventListener("soughtchange", ({ detail }) => show(detail));
  if (hasSought) {
    document.addEventListener("labelschange", async () => {
      const current = await refreshPool();
      saved.find = current.options.find;
      showSought(current);
    });
  }
  show(pool);
}

offerMethods(isMulti);
document.querySelectorAll("form[data-options]").forEach(editOptions);
// One strategy's options mean nothing to another.
byId("strategy").addEventListener("change", () => (byId("strategy_options").value = ""));
byId("strategy").addEventListener("change", () => showChecking());
