import { call } from "../lib/api.js";
import { button, h, toast } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { chooseLabel, labelName } from "../lib/labels.js";
import { PagedList } from "../lib/paged-list.js";

async function change({ id, row, revision }) {
  const label = await chooseLabel(`Your answer for row ${row}`);
  if (!label) return;
  try {
    await call("PUT", `/queries/${id}/answer`, { label_id: label.id, revision });
    toast("Saved.");
  } catch (error) {
    if (error.status !== 409) throw error;
    toast("That was not saved, because the answer had changed meanwhile. Here it is as it stands.", "bad");
  }
  await list.reload();
}

const list = new PagedList("/history", {
  side: (past) => [
    past.label_id === null ? h("p", h("span.badge", "Skipped")) : labelName(past.label_id),
    past.note && h("q", { dir: "auto" }, past.note),
    h("p.hint", `Row ${past.row} · ${moment(past.at)}`),
    h("p.actions", button("", past.label_id === null ? "Answer" : "Change", () => change(past), { id: `change-${past.id}` })),
  ],
});
list.open();
