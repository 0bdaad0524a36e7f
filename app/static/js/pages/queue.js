// Conflicts and skipped rows. Neither page shows the machine's guess, since an audit may count the ruling.
//
// A row that was settled stays in its place with an Undo button, so the next one never slides under the pointer.

import { call } from "../lib/api.js";
import { button, byId, fill, h } from "../lib/dom.js";
import { chooseLabel, editLabel, labelName, nameOf } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";
import { PagedList } from "../lib/paged-list.js";

const { queue, empty } = byId("list").dataset;
let shown = { items: [] };

function showRuling(item, labelId) {
  item.ruling = labelId;
  list.update(item);
  const isAllSettled = shown.isWhole && shown.items.every(({ ruling }) => ruling);
  fill(byId("all-settled"), isAllSettled && empty);
}

async function settle(item, label) {
  if (!label) return;
  await call("PUT", `${poolPath}/rows/${item.row}/label`, { label_id: label.id });
  showRuling(item, label.id);
}

async function undo(item) {
  await call("DELETE", `${poolPath}/rows/${item.row}/label`);
  showRuling(item, null);
}

function opinion({ user, label_id, note }) {
  const said = label_id === null ? " skipped" : [" said ", labelName(label_id)];
  return h("p", h("bdi", user), said, note && h("q", { dir: "auto" }, note));
}

function side(item) {
  const { row, opinions, ruling } = item;
  const said = [...new Set(opinions.map((each) => each.label_id))].filter((id) => id !== null);
  const keep = (id) =>
    button("", h("span", "Keep ", h("bdi", nameOf(id))), () => settle(item, { id }), {
      id: `keep-${row}-${id}`,
      "aria-pressed": String(id === ruling),
    });
  const choose = async () => settle(item, await chooseLabel(`The label for row ${row}`));
  const undoing = { id: `undo-${row}`, "aria-label": `Undo the ruling on row ${row}` };
  return [
    h(
      "p.ruling",
      { role: "status" },
      h("span.hint", `Row ${row}`),
      ruling && [h("span.badge.good", "Settled as ", h("bdi", nameOf(ruling))), button(".quiet", "Undo", () => undo(item), undoing)],
    ),
    opinions.map(opinion),
    h(
      "p.actions",
      said.map(keep),
      button(said.length ? ".quiet" : "", said.length ? "Another label" : "Choose a label", choose, { id: `choose-${row}` }),
      !said.length && button(".quiet", "Add a label", async () => settle(item, await editLabel()), { id: `add-${row}` }),
    ),
  ];
}

const list = new PagedList(`/${queue}`, {
  side,
  onPage({ items }) {
    shown = { items, isWhole: !document.querySelector(".pager") };
    fill(byId("all-settled"));
  },
});
list.open();
