// Each label's share of the pool, with its interval.

import { byId, fill, h, table } from "../lib/dom.js";
import { bound, exactly, least, percent } from "../lib/format.js";
import { colorOf, labelName } from "../lib/labels.js";
import { isMulti } from "../lib/page.js";

const MOST_LISTED = 100;

export function drawShares({ items, confidence }, hasLabels) {
  const isCertified = items.some((item) => item.certified);
  fill(
    byId("shares-about"),
    isCertified
      ? `From an audit. Each interval holds with ${exactly(confidence)} confidence by itself, and not all of them together.`
      : "Estimates with their likely ranges, not a guarantee. Only an audit certifies them.",
    isMulti && " A row can have several labels, so the shares need not add up to 100%.",
    items.length > MOST_LISTED && ` These are the ${MOST_LISTED} largest.`,
  );
  const most = Math.max(...items.map((item) => item.high)) || 1;
  const place = (share) => `${(100 * share) / most}%`;
  const cells = ({ label_id, share, low, high }) => [
    labelName(label_id),
    percent(share),
    `${least(low, 1)} to ${bound(high, 1)}`,
    h(
      "span.interval",
      { style: `color: ${colorOf(label_id)}`, "aria-hidden": "true" },
      h("span", { style: `left: ${place(low)}; width: ${place(high - low)}` }),
      h("span", { style: `left: ${place(share)}` }),
    ),
  ];
  const headings = ["Label", isCertified ? "#Share" : "#Estimate", isCertified ? "#Interval" : "#Likely range", "_Drawing"];
  const listed = items.toSorted((one, other) => other.share - one.share).slice(0, MOST_LISTED);
  fill(byId("shares"), hasLabels && items.length ? table("Shares", headings, listed.map(cells)) : h("p.muted", "The shares appear after some answers."));
}
