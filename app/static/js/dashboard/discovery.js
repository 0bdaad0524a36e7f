// While annotators may add labels: what may still be missing, and which labels may be one.

import { call, get } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table, whenChanged } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";
import { mergeLabel } from "../lib/label-changes.js";
import { labelName, refreshPool } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";
import { handsOff } from "../lib/pointer.js";
import { rowView } from "../lib/row.js";
import { rowsUrl } from "./classes.js";

const REASONS = { names: "Their names are alike.", rows: "Their rows are hard to tell apart." };

function growthWords({ growing, recent_labels, recent_answers }, count) {
  if (!count) return "There are no labels yet. Annotators name them as they go.";
  const recent = recent_answers ? `, of which ${recent_labels || "none"} came with the last ${counted(recent_answers, "answer")}` : "";
  return `${counted(count, "label")} so far${recent}. ${growing ? "No audit starts while the set grows this quickly." : ""}`;
}

function unseenWords(unseen) {
  if (!unseen) return h("span.hint", "After some answers, this estimates how much of the pool belongs to kinds not yet seen.");
  const [share, low, high] = [unseen.share, unseen.low, unseen.high].map((each) => percent(each, 0));
  return [h("strong", `About ${share} of the rows belong to kinds not yet seen`), " ", h("span.hint", `An estimate, likely ${low} to ${high}.`)];
}

function mergeLine({ label_id, into, reason }, refresh) {
  const merge = async () => (await mergeLabel(label_id, into)) && refresh();
  return [[labelName(label_id), " into ", labelName(into)], REASONS[reason], button(".quiet", "Merge", merge, { id: `merge-${label_id}-${into}` })];
}

function clusterView({ node, size, words, rows }) {
  const link = h("a", { href: rowsUrl({ cluster: node }) }, counted(size, "row"));
  return h("li", h("p", link, words.map((word) => [" ", h("bdi.badge", word)])), rows.map((row) => rowView(row, { characters: 140, fields: 4 })));
}

export async function drawDiscovery(pool, refresh) {
  byId("discovery-card").hidden = !pool.options.open_labels;
  if (!pool.options.open_labels) return;
  const found = await get(`${poolPath}/discovery`);
  const { labels } = await refreshPool(); // It may name a label that was added a moment ago.
  await handsOff();
  fill(byId("growth"), growthWords(found, labels.length));
  fill(byId("unseen"), unseenWords(found.unseen));
  byId("close-set").disabled = !labels.length;
  byId("close-set").onclick = async () => {
    const consequence = "Annotators then choose among the labels that there are. You can open the set again under Settings.";
    const close = () => call("PATCH", poolPath, { open_labels: false });
    if (await askFirst("Close the set of labels?", consequence, "Close it", close)) await refresh();
  };
  const lines = () => found.merges.map((merge) => mergeLine(merge, refresh));
  byId("merges").hidden = !found.merges.length;
  whenChanged(byId("merges"), [found.merges, labels], (place) => fill(place, table("Possible merges", ["Might be merged", "Why", "_Actions"], lines(), ".stacks")));
  byId("unexplored-fold").hidden = !found.unexplored.length;
  whenChanged(byId("unexplored"), found.unexplored, (list) => fill(list, found.unexplored.map(clusterView)));
}
