// Conflicts and skipped rows. Neither page shows the machine's guess, since an audit may count the ruling.
//
// A row that was settled stays in its place with an Undo button, so the next one never slides under the pointer.

import { button, byId, fill, h } from "../lib/dom.js";
import { editLabel } from "../lib/label-editor.js";
import { areSame, chooseLabels, labelNames, nameOf } from "../lib/labels.js";
import { isMulti } from "../lib/page.js";
import { PagedList } from "../lib/paged-list.js";
import { rowView } from "../lib/row.js";
import { rule } from "../lib/rulings.js";
import { NONE } from "../lib/ticks.js";

const { queue, empty } = byId("list").dataset;
let shown = { items: [] };

/** Rule on an item, or undo that with null. */
async function setRuling(item, ids) {
  if (areSame(ids, item.ruling) || !(await rule(item.row, ids))) return;
  item.ruling = ids;
  list.update(item);
  const isAllSettled = shown.isWhole && shown.items.every(({ ruling }) => ruling);
  fill(byId("all-settled"), isAllSettled && empty);
}

const settle = (item, ids) => ids && setRuling(item, ids);

const inWords = (ids) => ids.map(nameOf).join(", ") || NONE;
const without = (ids, others) => ids.filter((id) => !others.includes(id));

/** The labels in `agreed` are those that all gave. They are listed once, so that the differences stand out. */
function opinion({ user, label_ids, note }, agreed) {
  const own = label_ids && without(label_ids, agreed);
  const said = !own ? " skipped" : !agreed.length ? [" said ", labelNames(own)] : own.length ? [" also said ", labelNames(own)] : " said no more";
  return h("p", h("bdi", user), said, note && h("q", { dir: "auto" }, note));
}

function keepWords(ids, agreed) {
  const own = without(ids, agreed);
  if (!own.length) return agreed.length ? "Keep what all said" : `Keep “${NONE}”`;
  return ["Keep ", h("bdi", inWords(own)), agreed.length > 0 && " too"];
}

function side(item) {
  const { row, opinions, ruling } = item;
  // The first to give each answer stands for all who gave it.
  const said = opinions.filter((one) => one.label_ids && one === opinions.find((other) => areSame(one.label_ids, other.label_ids)));
  const agreed = said.length > 1 ? said[0].label_ids.filter((id) => said.every(({ label_ids }) => label_ids.includes(id))) : [];
  const keep = ({ label_ids }) =>
    button("", h("span", keepWords(label_ids, agreed)), () => settle(item, label_ids), {
      id: `keep-${row}-${label_ids.join("-")}`,
      "aria-pressed": String(areSame(label_ids, ruling)),
    });
  const title = `The ${isMulti ? "labels" : "label"} for row ${row}`;
  const choose = async (ticked) => settle(item, await chooseLabels(title, { ticked, above: isMulti && rowView(item) }));
  async function addLabel() {
    const label = await editLabel();
    if (label) await (isMulti ? choose([label.id]) : settle(item, [label.id]));
  }
  const other = isMulti ? "Choose the labels" : said.length ? "Another label" : "Choose a label";
  const undoing = { id: `undo-${row}`, "aria-label": `Undo the ruling on row ${row}` };
  return [
    h(
      "p.ruling",
      { role: "status" },
      h("span.hint", `Row ${row}`),
      ruling && [h("span.badge.good", "Settled as ", h("bdi", inWords(ruling))), button(".quiet", "Undo", () => setRuling(item, null), undoing)],
    ),
    agreed.length > 0 && h("p", "All said ", labelNames(agreed)),
    opinions.map((each) => opinion(each, agreed)),
    h(
      "p.actions",
      said.map(keep),
      button(said.length ? ".quiet" : "", other, () => choose(ruling ?? agreed), { id: `choose-${row}` }),
      !said.length && button(".quiet", "Add a label", addLabel, { id: `add-${row}` }),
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
