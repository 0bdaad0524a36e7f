// The top of the dashboard: where the pool stands, and what needs the admin.

import { byId, fill, h } from "../lib/dom.js";
import { bound, counted, exactly, likelyRange, number, percent, roughly } from "../lib/format.js";
import { noteItems } from "../lib/notes.js";
import { poolPath, root } from "../lib/page.js";
import { answersExpected, currentEstimate, meetsTarget } from "../lib/progress.js";
import { reportLink } from "./audits.js";

const HINTS = { names: "the labels' names", predictions: "other models' predictions" };

function claimOf({ confidence, annotators, on_trust }) {
  const start = `With ${exactly(confidence)} confidence, no more labels than that`;
  if (annotators === "fallible") return `${start} would be rejected by two of three answers from the annotators.`;
  return `${start} differ from what the annotators would say. This takes ${counted(on_trust, "answered row")} on trust: a slip there is not counted.`;
}

function headline(pool, audits) {
  const { certificate, options, labeled, rows, done } = pool;
  const running = audits.find((audit) => audit.status === "running");
  if (running) {
    const found = `${counted(running.answered, "row")} checked so far. What they found is shown at the end.`;
    return ["An audit is running", `The labeling is frozen, and annotators answer a random sample of it. ${found}`];
  }
  const stands = certificate && !certificate.stale;
  if (meetsTarget(pool) || (stands && options.target_error === null)) {
    const claim = claimOf(certificate);
    return [`Certified: at most ${bound(certificate.error_bound)} wrong`, done ? `Labeling is finished. ${claim}` : claim];
  }
  if (done === "budget") {
    return ["Finished: the budget is spent", "Download the labels, or raise the budget in the settings."];
  }
  if (done) {
    const next = labeled === rows ? "Every row has an answer." : "For a certificate, order an audit.";
    return ["Finished: nothing is left to ask", `Download the labels. ${next}`];
  }
  if (options.target_error === null) {
    return ["Labeling without a target", "Download whenever you like. For a certificate, set a target error or order an audit."];
  }
  return [
    `Working toward at most ${exactly(options.target_error)} wrong`,
    "An audit starts by itself when it looks likely to pass, and labeling stops once one does.",
  ];
}

function figure(name, value, remark) {
  return h("div", h("dt", name), h("dd.value", value), h("dd.hint", remark));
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
    estimate
      ? figure("Estimated error", percent(estimate.error), likelyRange(estimate))
      : figure("Estimated error", "–", "after some answers"),
    options.target_error !== null &&
      !pool.done &&
      (estimate?.forecast && left > 0
        ? figure("Answers to go", `about ${roughly(left)}`, "an estimate, audit included")
        : figure("Answers to go", "–", "no estimate now")),
    slips &&
      figure("Annotators' error", percent(slips.error), h("a", { id: "go-team", href: `${root}${poolPath}/team` }, likelyRange(slips))),
    certificate
      ? figure("Certificate", certificate.stale ? "Stale" : `≤ ${bound(certificate.error_bound)}`, issuer && reportLink(issuer, "Open the report"))
      : figure("Certificate", "None yet", "only an audit gives one"),
  ];
}

export function drawSummary(pool, { conflicts, skipped }, audits) {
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
  const ofFile = pool.warnings.filter((warning) => !pool.notices.includes(warning));
  byId("file-notes").hidden = !ofFile.length;
  fill(byId("file-notes").firstElementChild, `${counted(ofFile.length, "note")} on the file`);
  fill(byId("file-notes").lastElementChild, noteItems(ofFile));
}
