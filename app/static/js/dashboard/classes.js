// Bars of rows by label, each split by the source of the label.

import { byId, fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { labelName, nameOf } from "../lib/labels.js";
import { poolPath, root } from "../lib/page.js";

const SOURCES = ["human", "bulk", "imported", "inferred", "propagated"];

export function rowsUrl(filter) {
  return `${root}${poolPath}/rows?${new URLSearchParams(filter)}`;
}

export function drawClasses(classes, totals) {
  const totalOf = (source) => totals[source];
  const present = SOURCES.filter(totalOf);
  const key = (source) => h("li", h(`span.swatch.from-${source}`), `${number(totalOf(source))} ${source}`);
  fill(byId("sources"), present.map(key));

  const most = Math.max(1, ...classes.map((each) => each.rows));
  const bar = ({ label_id, rows, sources }) => {
    const from = label_id === null ? [] : present.filter((source) => sources[source]);
    const parts = from.map((source) => h(`span.from-${source}`, { style: `flex: ${sources[source]} 0 2px` }));
    const title = [nameOf(label_id), ...from.map((source) => `${number(sources[source])} ${source}`)].join(" · ");
    const link = { id: `class-${label_id}`, href: rowsUrl(label_id === null ? {} : { label_id }), title };
    const split = h("span.split", { style: `width: ${(100 * rows) / most}%` }, parts);
    return h("li", h("a", link, labelName(label_id), split, h("span.number", number(rows))));
  };
  const longest = Math.max(...classes.map((each) => nameOf(each.label_id).length));
  byId("classes").style.setProperty("--names", `min(${longest + 4}ch, 48%)`);
  fill(byId("classes"), classes.toSorted((one, other) => other.rows - one.rows).map(bar));
}
