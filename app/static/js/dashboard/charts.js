// The dashboard's charts.

import { byId, fill, h, table } from "../lib/dom.js";
import { counted, exactly, number, percent } from "../lib/format.js";
import { colorOf, labelName, nameOf } from "../lib/labels.js";
import { rowsUrl } from "./classes.js";
import { asText, axis, mixed, plot, themed } from "./plot.js";

const column = (items, name) => items.map((item) => item[name]);
const SHARES = { tickformat: ".1~%" };

function line(items, x, y, more) {
  const style = { color: themed("accent"), width: 2 };
  return { x: column(items, x), y: column(items, y), mode: "lines", line: style, hoverinfo: "text", ...more };
}

export function drawEstimates(all, target) {
  // After answers were taken back, the estimates that rested on them would make the line run backward.
  const estimates = all.filter(({ answers }, at) => all.slice(at + 1).every((later) => later.answers >= answers));
  if (!estimates.length) return;
  const edge = { line: { width: 0 }, hoverinfo: "skip" };
  const band = { fill: "tonexty", fillcolor: `${themed("accent")}2e` };
  const hovertext = estimates.map(
    ({ answers, error, low, high }) =>
      `After ${counted(answers, "answer")}: an estimated ${percent(error)}<br>likely ${percent(low)} to ${percent(high)}`,
  );
  const traces = [
    line(estimates, "answers", "low", edge),
    line(estimates, "answers", "high", { ...edge, ...band }),
    line(estimates, "answers", "error", { hovertext, mode: estimates.length < 12 ? "lines+markers" : "lines" }),
  ];
  // The axis is cut off, because the wide ranges of the first estimates would flatten the later ones.
  const top = Math.min(1.04 * Math.max(...column(estimates, "high")), 4 * estimates.at(-1).high);
  const goal = target !== null && {
    type: "line",
    xref: "paper",
    x0: 0,
    x1: 1,
    y0: target,
    y1: target,
    line: { color: themed("good"), width: 1.5, dash: "dash" },
    label: { text: `Target: ${exactly(target)}`, textposition: "end", font: { color: themed("good") } },
  };
  plot(byId("estimates"), traces, {
    hovermode: "x",
    xaxis: axis("Answers", { showgrid: false }),
    yaxis: axis("", { ...SHARES, range: [0, Math.min(1, Math.max(top, 2 * target, 0.01))] }),
    shapes: goal ? [goal] : [],
  });
}

export function drawStream({ seen, queried, inferred, disagreement, trace }) {
  byId("stream-card").hidden = byId("region-card").hidden = !trace;
  if (!trace) return;
  const counts = `${counted(seen, "row")} seen: ${number(queried)} asked, and ${number(inferred)} inferred without asking.`;
  fill(byId("stream-counts"), counts);
  fill(byId("region-share"), `Good hypotheses still disagree on ${percent(disagreement)} of the pool. Only those rows are asked.`);
  const chart = (id, name, yaxis, words) => {
    const hovertext = trace.map((point) => `${counted(point.seen, "row")} seen: ${words(point[name])}`);
    const layout = { hovermode: "x", xaxis: axis("Rows seen", { showgrid: false }), yaxis };
    plot(byId(id), [line(trace, "seen", name, { hovertext, mode: "lines+markers" })], layout);
  };
  chart("stream", "queried", axis("Queries"), (count) => counted(count, "query", "queries"));
  chart("region", "disagreement", axis("", SHARES), percent);
}

/** Only the strategy `dh` draws rows at random from each cluster, so only there do draws say much. */
export function drawTree(nodes, strategy) {
  const isSampled = strategy === "dh";
  const wrong = (share) => (share === null ? "–" : percent(share));
  const describe = ({ size, label_id, purity, answers, expected_error, error_estimate }) =>
    [
      label_id === null ? counted(size, "row") : `${counted(size, "row")}, ${percent(purity, 0)} ${asText(nameOf(label_id))}`,
      counted(answers, "answer"),
      expected_error !== null && `An estimated ${wrong(expected_error)} wrong`,
      isSampled && error_estimate < 1 && `Its random draws leave up to about ${percent(error_estimate, 0)} in doubt`,
    ]
      .filter(Boolean)
      .join("<br>");
  const icicle = {
    type: "icicle",
    ids: nodes.map(({ node }) => String(node)),
    parents: nodes.map(({ parent }) => String(parent ?? "")),
    values: column(nodes, "size"),
    branchvalues: "total",
    labels: nodes.map(({ label_id, purity }) => (purity > 0.5 ? asText(nameOf(label_id)) : " ")),
    hovertext: nodes.map(describe),
    hoverinfo: "text",
    textposition: "middle center",
    sort: false,
    maxdepth: 12, // Deeper rows would be too thin to read. The table has every cluster.
    tiling: { orientation: "v" },
    pathbar: { visible: false },
    leaf: { opacity: 1 },
    marker: {
      colors: nodes.map(({ label_id, purity }) => mixed(colorOf(label_id), themed("surface"), 0.15 + 0.85 * purity)),
      line: { color: themed("surface"), width: 1 },
    },
  };
  const layout = { margin: { t: 0, r: 0, b: 0, l: 0 }, uniformtext: { minsize: 10, mode: "hide" } };
  plot(byId("tree"), [icicle], layout, {
    plotly_icicleclick({ points }) {
      location.assign(rowsUrl({ cluster: points[0].id }));
      return false; // Do not zoom.
    },
  });

  const parents = new Set(column(nodes, "parent"));
  const leaves = nodes.filter(({ node }) => !parents.has(node)).sort((one, other) => other.size - one.size);
  const cells = ({ node, size, label_id, purity, answers, expected_error }) => [
    h("a", { id: `cluster-${node}`, href: rowsUrl({ cluster: node }) }, counted(size, "row")),
    labelName(label_id),
    percent(purity, 0),
    number(answers),
    wrong(expected_error),
  ];
  fill(byId("clusters"), table("Clusters", ["Cluster", "Label", "#Purity", "#Answers", "#Estimated error"], leaves.map(cells), ".stacks"));
}

export function drawMap({ rows, x, y, label_ids }) {
  const points = {
    x,
    y,
    mode: "markers",
    customdata: rows,
    hovertext: label_ids.map((id) => asText(nameOf(id))),
    hoverinfo: "text",
    marker: { color: label_ids.map(colorOf), size: 5, opacity: 0.8 },
  };
  const hidden = () => ({ visible: false, fixedrange: true });
  plot(byId("map"), [points], { hovermode: "closest", xaxis: hidden(), yaxis: hidden() }, {
    plotly_click: (event) => location.assign(rowsUrl({ like: event.points[0].customdata })),
  });
}
