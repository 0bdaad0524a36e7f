import { call, upload } from "../lib/api.js";
import { ColumnRoles, NOTHING_SHOWN } from "../lib/columns.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table, toast } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { acceptDrops, leaveFor, onSubmit, refusal, setValues } from "../lib/forms.js";
import { allLabels, chooseLabel, editLabel, labelName, refreshPool } from "../lib/labels.js";
import { pool, poolPath, root } from "../lib/page.js";

const MOST_LISTED = 100;

const hasPictures = pool.detected.format === "images" || "row_shape" in pool.detected;
const columns = new ColumnRoles(byId("columns"));
const openDashboard = () => leaveFor(root + poolPath);

/** A pool's options as its forms hold them. */
function formValues({ options }) {
  const own = JSON.stringify(options.strategy_options);
  return { ...options, instructions: options.instructions || null, strategy_options: own === "{}" ? null : own };
}

/** The form sends only what was changed in it, so that it undoes no other admin's change. */
function editOptions(form) {
  const hasColumns = form.contains(byId("columns"));
  let saved;
  function show(current) {
    saved = formValues(current);
    setValues(form, saved);
    if (!hasColumns) return;
    columns.reset(saved);
    columns.show(current.columns);
  }
  onSubmit(form, async (values) => {
    const given = Object.entries({ ...values, ...(hasColumns && columns.choices) });
    const changes = Object.fromEntries(
      given.filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name])),
    );
    // Other roles could change which columns the server shows by default, so the ticks go with them.
    if (hasColumns && (columns.hasOwnTicks || Object.keys(columns.choices).some((name) => name in changes))) {
      if (!columns.ticked.length && !values.image_shape && !hasPictures) throw refusal(NOTHING_SHOWN);
      changes.display_columns = columns.ticked;
    }
    if ("strategy" in changes) changes.strategy_options = values.strategy_options;
    const changed = await call("PATCH", poolPath, changes);
    show(changed);
    fill(document.querySelector(".crumb bdi"), changed.name);
    if (changed.status === "preparing" && (hasColumns || pool.status === "failed")) await openDashboard();
    return "Saved.";
  });
  show(pool);
}

async function edit(label) {
  if (await editLabel(label)) drawLabels();
}

async function merge(label) {
  const into = await chooseLabel(`Merge ${label.name} into which label?`, label.id);
  if (!into) return;
  const consequence = ["Every answer ", labelName(label.id), " becomes ", labelName(into.id), ". This cannot be undone."];
  const send = () => call("POST", `${poolPath}/labels/${label.id}/merge`, { into: into.id });
  if (!(await askFirst("Merge the labels?", consequence, "Merge", send))) return;
  await refreshPool();
  drawLabels();
  toast("Merged.");
}

function drawLabels() {
  const labels = allLabels();
  const wanted = byId("find-label").value.trim().toLowerCase();
  const found = labels.filter((label) => label.name.toLowerCase().includes(wanted));
  const action = (text, label, act) =>
    button(".quiet", text, () => act(label), { id: `${text}-${label.id}`, "aria-label": `${text} ${label.name}` });
  const cells = (label) => [
    [labelName(label.id), h("p.hint", h("bdi", label.description))],
    h("p.actions", action("Edit", label, edit), labels.length > 1 && action("Merge", label, merge)),
  ];
  byId("find-label").hidden = labels.length <= 10 && !wanted;
  fill(
    byId("labels"),
    table("Labels", ["_Label", "_Actions"], found.slice(0, MOST_LISTED).map(cells)),
    found.length > MOST_LISTED && h("p.hint", `${number(found.length - MOST_LISTED)} more. Type to find them.`),
  );
}

document.querySelectorAll("form[data-options]").forEach(editOptions);
// One strategy's options mean nothing to another.
byId("strategy").addEventListener("change", () => (byId("strategy_options").value = ""));

drawLabels();
byId("find-label").addEventListener("input", drawLabels);
byId("add-label").addEventListener("click", () => edit(null));

acceptDrops(document.querySelector(".drop"));
onSubmit(byId("append"), async (fields, status) => {
  await upload(`${poolPath}/rows`, fields, { status });
  await openDashboard();
});

byId("delete").addEventListener("click", async () => {
  const { name, rows, labeled } = await refreshPool();
  const consequence = `Its ${counted(rows, "row")} and ${counted(labeled, "answer")} are removed for good. Download what you need first.`;
  if (await askFirst(`Delete ${name}?`, consequence, "Delete", () => call("DELETE", poolPath))) {
    location.assign(`${root}/`);
  }
});
