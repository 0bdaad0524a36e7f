// The list of the pools that someone can work on.

import { getAll, jsonOf, upload } from "../lib/api.js";
import { claimWords, hasTarget, named } from "../lib/claims.js";
import { ask, textField } from "../lib/dialogs.js";
import { byId, fill, h, whenChanged } from "../lib/dom.js";
import { counted, number, percent } from "../lib/format.js";
import { leaveFor } from "../lib/forms.js";
import { noteText } from "../lib/notes.js";
import { me, root } from "../lib/page.js";
import { handsOff } from "../lib/pointer.js";
import { poll } from "../lib/polling.js";
import { preparationView } from "../lib/preparation.js";
import { currentEstimate } from "../lib/progress.js";

function statusBadge({ status, done }) {
  if (status === "preparing") return h("span.badge", "Preparing");
  if (status === "failed") return h("span.badge.bad", me.is_admin ? "Failed" : "Waiting for an admin");
  return done && h("span.badge.good", me.is_admin && done === "budget" ? "Finished: the budget is spent" : "Finished");
}

function certificateBadge(pool) {
  const { certificate, options } = pool;
  if (!certificate || !me.is_admin) return null;
  if (certificate.stale) return h("span.badge.warn", "Stale certificate");
  const kind = pool.certified || !hasTarget(options) ? ".good" : "";
  return h(`span.badge${kind}`, options.count_labels ? "Counted" : `Certified: ${claimWords(certificate, pool.rows)}`);
}

function card(pool) {
  const href = `${root}/pools/${pool.id}`;
  const isEstimated = me.is_admin && currentEstimate(pool) && !pool.certified && pool.found === null && !pool.options.count_labels;
  const facts = [
    counted(pool.rows, "row"),
    counted(pool.labels.length, "label"),
    `${number(pool.labeled)} answered`,
    pool.found !== null && `${number(pool.found)} of ${named(pool.options.find)} found`,
    me.is_admin && pool.remaining && !pool.certified && `an estimated ${number(pool.remaining.rows)} more`,
    pool.done && !me.is_admin && "nothing is left for you to label",
    isEstimated && `an estimated ${percent(pool.estimate.error)} wrong`,
  ];
  const link = (kind, page, text) =>
    h(`a.button${kind}`, { id: `${text}-${pool.id}`, href: href + page, "aria-label": `${text}: ${pool.name}` }, text);
  return h(
    "li.card.pool",
    h(
      "div",
      h("h2", h("a", { id: `pool-${pool.id}`, href }, h("bdi", pool.name)), statusBadge(pool), " ", certificateBadge(pool)),
      h("p.muted", facts.filter(Boolean).join(" · ")),
      pool.status === "preparing" && preparationView(pool.progress),
      pool.error && h("p.note.bad", noteText(pool.error)),
    ),
    h(
      "p.actions",
      me.is_admin && link("", "", "Dashboard"),
      // It is there from the start, so that the other button does not move when the pool gets ready.
      link(pool.status === "ready" && !pool.done ? ".primary" : "", "/label", "Label"),
    ),
  );
}

async function importArchive() {
  const content = [
    h("p", "An archive is a whole pool, from the Download page of any fewlabel server. It becomes a new pool here, which only admins see until you add people to it."),
    textField("Archive", "file", { type: "file", accept: ".zip", required: true }),
  ];
  const sending = new AbortController();
  await ask("Import an archive", content, "Import", async (fields, status) => {
    const pool = await jsonOf(await upload("/archives", fields, { status, signal: sending.signal }));
    await leaveFor(`${root}/pools/${pool.id}`);
  });
  sending.abort(); // The dialog was closed.
}

byId("import")?.addEventListener("click", importArchive);

let newestAtFirst;

poll(async () => {
  const pools = await getAll("/pools");
  await handsOff();
  // The newest come first, but one that is made while the page is open goes last and moves no other.
  newestAtFirst ??= pools.at(-1)?.id ?? 0;
  const place = ({ id }) => (id > newestAtFirst ? id : -id);
  pools.sort((one, other) => place(one) - place(other));
  whenChanged(byId("pools"), pools, (list) => fill(list, pools.map(card)));
  byId("empty").hidden = pools.length > 0;
  return pools.some((pool) => pool.status === "preparing") ? 1 : 10;
});
