// The top of the dashboard: where the pool stands, and what needs the admin.

import { hasRecall, hasTarget, named } from "../lib/claims.js";
import { byId, fill, h } from "../lib/dom.js";
import { bound, counted, least, likelyRange, number, percent, roughly } from "../lib/format.js";
import { noteItems } from "../lib/notes.js";
import { poolPath, root } from "../lib/page.js";
import { answersExpected, currentEstimate } from "../lib/progress.js";
import { reportLink } from "./audits.js";
import { cureButtons } from "./cures.js";
import { headline } from "./headline.js";

const HINTS = { names: "the labels' names", predictions: "other models' predictions" };

function figure(name, value, remark) {
  return h("div", h("dt", name), h("dd.value", value), h("dd.hint", remark));
}

function searchFigures({ found, remaining, options }) {
  return [
    figure("Found", number(found), `${found === 1 ? "row" : "rows"} of ${named(options.find)}`),
    remaining
      ? figure("Estimated to remain", number(remaining.rows), `likely ${number(remaining.low)} to ${number(remaining.high)}`)
      : figure("Estimated to remain", "–", "no estimate now"),
  ];
}

function certificateFigure(certificate, options) {
  if (certificate.stale) return ["Certificate", "Stale"];
  if (options.count_labels) return ["Certificate", "Shares"];
  if (hasRecall(certificate)) return ["Certified recall", `≥ ${least(certificate.recall_bound)}`];
  if (certificate.missed_at_most !== null) return ["Certified misses", `≤ ${number(certificate.missed_at_most)}`];
  return ["Certificate", `≤ ${bound(certificate.error_bound)}`];
}

function figures(pool, audits) {
  const { certificate, options, labeled, answers, rows, annotator_error: slips } = pool;
  const estimate = currentEstimate(pool);
  const most = options.annotators === "fallible" ? Infinity : rows;
  const left = Math.min(answersExpected({ ...pool, estimate }).forecast, most) - answers;
  const rechecks = answers > labeled ? `, and ${counted(answers - labeled, "recheck")}` : "";
  const issuer = audits.find((audit) => audit.number === certificate?.audit);
  const budget = options.budget === null ? "" : `; the budget is ${number(options.budget)}`;
  return [
    figure("Answered", number(labeled), `${percent(labeled / rows)} of ${counted(rows, "row")}${rechecks}${budget}`),
    pool.found !== null && searchFigures(pool),
    (pool.found === null || options.target_error !== null) &&
      (estimate ? figure("Estimated error", percent(estimate.error), [options.multi_label && "rows not exactly right; ", likelyRange(estimate)]) : figure("Estimated error", "–", "after some answers")),
    hasTarget(options) &&
      !(options.scope === "confident" && options.budget !== null) &&
      !pool.done &&
      (estimate?.forecast && left > 0
        ? figure("Answers to go", `about ${roughly(left)}`, "an estimate, audit included")
        : figure("Answers to go", "–", "no estimate now")),
    slips &&
      figure("Annotators' error", percent(slips.error), h("a", { id: "go-team", href: `${root}${poolPath}/team` }, likelyRange(slips))),
    certificate
      ? figure(...certificateFigure(certificate, options), issuer && reportLink(issuer, "Open the report"))
      : figure("Certificate", "None yet", "only an audit gives one"),
  ];
}

export function drawSummary(pool, { conflicts, skipped }, audits, refresh) {
  const [title, text] = headline(pool, audits);
  const isDone = pool.done !== null;
  const { end } = answersExpected({ ...pool, estimate: currentEstimate(pool) });
  fill(byId("headline"), h("h2", title), h("p", text));
  fill(byId("figures"), figures(pool, audits));
  byId("progress").hidden = !isDone && end === Infinity;
  byId("progress").value = isDone ? 1 : Math.min(pool.answers / (end || 1), 0.98);
  byId("go-download").classList.toggle("primary", isDone);
  byId("go-label").classList.toggle("primary", !isDone);

  const queue = (count, page, words) =>
    count > 0 && h("li", h("a", { id: `go-${page}`, href: `${root}${poolPath}/${page}` }, counted(count, words)), " to settle.");
  fill(
    byId("warnings"),
    pool.certificate?.stale && h("li", `The certificate is stale. ${pool.certificate.reason}`),
    pool.hints_alone.length > 0 &&
      h("li", `Nobody has answered yet, so the labels come from ${pool.hints_alone.map((hint) => HINTS[hint]).join(" and ")} alone. Many may be wrong.`),
    noteItems(pool.notices),
    queue(conflicts, "conflicts", "conflict"),
    queue(skipped, "skips", "skipped row"),
  );
  fill(byId("cures"), cureButtons(pool, refresh));
  const ofFile = pool.warnings.filter((warning) => !pool.notices.includes(warning));
  byId("file-notes").hidden = !ofFile.length;
  fill(byId("file-notes").firstElementChild, `${counted(ofFile.length, "note")} on the file`);
  fill(byId("file-notes").lastElementChild, noteItems(ofFile));
}
