// The dashboard, which asks for the pool's state every few seconds and redraws what has changed.

import { drawAudits } from "../dashboard/audits.js";
import { drawEstimates, drawMap, drawStream, drawTree } from "../dashboard/charts.js";
import { drawClasses } from "../dashboard/classes.js";
import { drawSummary } from "../dashboard/summary.js";
import { call, get, getAll } from "../lib/api.js";
import { byId, whenChanged } from "../lib/dom.js";
import { onSubmit } from "../lib/forms.js";
import { refreshPool } from "../lib/labels.js";
import { poolPath } from "../lib/page.js";
import { handsOff } from "../lib/pointer.js";
import { poll } from "../lib/polling.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
/** The pool's state when the tree and the map were last asked for. */
let pictured = null;

async function refresh() {
  const pool = await refreshPool();
  if (pool.status !== "ready") {
    location.reload();
    return 10;
  }
  const [overview, audits] = await Promise.all([get(`${poolPath}/overview`), getAll(`${poolPath}/audits`)]);
  await handsOff();
  byId("board").hidden = false;
  const { classes, estimates, conflicts, skipped } = overview;
  const target = pool.options.target_error;
  whenChanged(byId("headline"), [pool, conflicts, skipped, audits], () => drawSummary(pool, overview, audits));
  whenChanged(byId("audits"), audits, () => drawAudits(audits, refresh));
  whenChanged(byId("classes"), [classes, pool.labels], () => drawClasses(classes));
  whenChanged(byId("estimates"), [estimates, target, dark.matches], () => drawEstimates(estimates, target));

  const state = JSON.stringify([pool, classes, dark.matches]);
  if (state !== pictured) {
    await Promise.all([
      get(`${poolPath}/learner`).then(drawStream),
      get(`${poolPath}/tree`).then((tree) => drawTree(tree.nodes)),
      get(`${poolPath}/map`).then(drawMap),
    ]);
    pictured = state;
  }
  return 3;
}

onSubmit(byId("order"), async (values) => {
  await call("POST", `${poolPath}/audits`, values);
  await refresh();
});
poll(refresh);
