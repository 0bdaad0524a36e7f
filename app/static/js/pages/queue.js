// Conflicts and skipped rows. Neither shows the machine's guess: an audit may count the ruling.

import { call } from "../lib/api.js";
import { button, byId, h, toast } from "../lib/dom.js";
import { chooseLabel, editLabel, labelName, nameOf } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";
import { PagedList } from "../lib/paged-list.js";

async function settle(row, label) {
  if (!label) return;
  await call("PUT", `${poolPath}/rows/${row}/label`, { label_id: label.id });
  toast(["Row ", row, " is now ", h("bdi", nameOf(label.id)), "."]);
  await list.reload();
}

function opinion({ user, label_id, note }) {
  const said = label_id === null ? " skipped" : [" said ", labelName(label_id)];
  return h("p", h("bdi", user), said, note && h("q", { dir: "auto" }, note));
}

function side({ row, opinions }) {
  const said = [...new Set(opinions.map((each) => each.label_id))].filter((id) => id !== null);
  const choose = async () => settle(row, await chooseLabel(`The label for row ${row}`));
  return [
    h("p.hint", `Row ${row}`),
    opinions.map(opinion),
    h(
      "p.actions",
      said.map((id) => button("", h("span", "Keep ", h("bdi", nameOf(id))), () => settle(row, { id }))),
      button(said.length ? ".quiet" : "", said.length ? "Another label" : "Choose a label", choose),
      !said.length && button(".quiet", "Add a label", async () => settle(row, await editLabel())),
    ),
  ];
}

const list = new PagedList(`/${byId("list").dataset.queue}`, { side });
list.open();
