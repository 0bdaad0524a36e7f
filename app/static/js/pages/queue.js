// Conflicts and skipped rows. Neither page shows the machine's guess, since an audit may count the ruling.
//
// A row that was settled stays in its place with an Undo button, so the next one never slides under the pointer.

import { button, byId, fill, h } from "../lib/dom.js";
import { editLabel } from "../lib/label-editor.js";
import { chooseLabel, labelName, nameOf } from "../lib/labels.js";
import { PagedList } from "../lib/paged-list.js";
import { rule } from "../lib/rulings.js";

const { queue, empty } = byId("list").dataset;
let shown = { items: [] };

/** Rule on an item, or undo that with null. */
async function setRuling(item, labelId) {
  if (labelId === item.ruling || !(await rule(item.row, labelId))) return;
  item.ruling = labelId;
  list.update(item);
  const isAllSettled = shown.isWhole && shown.items.every(({ ruling }) => ruling);
  fill(byId("all-settled"), isAllSettled && empty);
}

const settle = (item, label) => label && setRuling(item, label.id);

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
      ruling && [h("span.badge.good", "Settled as ", h("bdi", nameOf(ruling))), button(".quiet", "Undo", () => setRuling(item, null), undoing)],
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
