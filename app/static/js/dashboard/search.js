// The curve of a pool that looks for one label.

import { named } from "../lib/claims.js";
import { byId, fill } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { axis, plot, themed } from "./plot.js";

export function drawSearch(curve, { found, remaining, options }) {
  byId("search-card").hidden = !curve;
  if (!curve) return;
  const rest = remaining && ` An estimated ${number(remaining.rows)} more have it, likely ${number(remaining.low)} to ${number(remaining.high)}. The band shows that estimate, which is not a guarantee.`;
  fill(byId("search-counts"), `People have given ${named(options.find)} to ${counted(found, "row")}.`, rest);
  const line = {
    x: curve.map((point) => point.answers),
    y: curve.map((point) => point.found),
    mode: curve.length < 2 ? "markers" : "lines",
    line: { color: themed("accent"), width: 2, shape: "hv" },
    hoverinfo: "text",
    hovertext: curve.map((point) => `After ${counted(point.answers, "answer")}: ${number(point.found)} found`),
  };
  const across = (low, high) => ({ xref: "paper", x0: 0, x1: 1, y0: found + low, y1: found + high, layer: "below" });
  const shapes = remaining && [
    { type: "rect", ...across(remaining.low, remaining.high), fillcolor: `${themed("accent")}2e`, line: { width: 0 } },
    { type: "line", ...across(remaining.rows, remaining.rows), line: { color: themed("accent"), width: 1.5, dash: "dot" } },
  ];
  // The axis is cut off, because a wide range would flatten the curve.
  const top = Math.max(1.08 * Math.min(found + (remaining?.high ?? 0), Math.max(4 * found, 1.2 * (found + (remaining?.rows ?? 0)))), 5);
  plot(byId("search"), [line], {
    hovermode: "x",
    xaxis: axis("Answered rows", { showgrid: false, range: [0, Math.max(curve.at(-1).answers, 10)] }),
    yaxis: axis("Rows found", { range: [-0.02 * top, top] }),
    shapes: shapes ?? [],
  });
}
