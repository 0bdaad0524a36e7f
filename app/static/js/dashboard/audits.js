// The dashboard's list of audits.

import { call } from "../lib/api.js";
import { capitalized, claimWords } from "../lib/claims.js";
import { askFirst } from "../lib/dialogs.js";
import { button, byId, fill, h, table } from "../lib/dom.js";
import { exactly, moment, number } from "../lib/format.js";
import { pool, root } from "../lib/page.js";

export function reportLink({ id }, text, kind = "") {
  return h(`a${kind}`, { id: `report-${id}${kind}`, href: `${root}/audits/${id}` }, text);
}

function purpose({ size, target_error, target_recall, target_precision, claim }) {
  if (claim === "label_shares") return "For the shares";
  if (target_recall) return `For ${exactly(target_recall)} recall`;
  if (target_precision) return `For ${exactly(target_precision)} precision`;
  return target_error ? `For the ${exactly(target_error)} target` : size === null ? "For the search" : "Ordered";
}

function outcome({ status, certificate, reason, size, answered }) {
  if (status === "running") {
    return size ? h("progress", { value: answered / size, "aria-label": "Progress of the audit" }) : h("span.badge", "Running");
  }
  if (certificate && !certificate.stale) return h("span.badge.good", capitalized(claimWords(certificate, pool.rows)));
  const word = certificate ? "Stale" : status === "failed" ? "Failed" : "Cancelled";
  return [h("span.badge.warn", word), " ", h("span.hint", certificate?.reason ?? reason)];
}

export function drawAudits(audits, refresh) {
  const cancel = async ({ id }) => {
    const consequence = "Its answers are kept, but it certifies nothing, and later audits are a little stricter.";
    await askFirst("Cancel the audit?", consequence, "Cancel the audit", () => call("DELETE", `/audits/${id}`));
    await refresh();
  };
  const cells = (audit) => [
    [`Audit ${audit.number}`, h("span.samples.hint", moment(audit.started_at))],
    purpose(audit),
    number(audit.answered) + (audit.size === null ? "" : ` of ${number(audit.size)}`),
    audit.errors === null ? h("span.hint", "at the end") : number(audit.errors),
    outcome(audit),
    h(
      "p.actions",
      audit.status === "running" && button(".quiet", "Cancel", () => cancel(audit), { id: "cancel-audit" }),
      reportLink(audit, "Report", ".button.quiet"),
    ),
  ];
  const headings = ["Audit", "Kind", "#Answered", "#Wrong", "Outcome", "_Actions"];
  fill(byId("audits"), audits.length ? table("Audits", headings, audits.toReversed().map(cells), ".stacks") : h("p.muted", "None so far."));
  byId("order").hidden = audits.some((audit) => audit.status === "running");
}
