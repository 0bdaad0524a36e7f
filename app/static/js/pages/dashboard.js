// The dashboard, which asks for the pool's state every few seconds and redraws what has changed.

import { drawAudits } from "../dashboard/audits.js";
import { drawEstimates, drawMap, drawStream, drawTree } from "../dashboard/charts.js";
import { drawClasses } from "../dashboard/classes.js";
import { drawDiscovery } from "../dashboard/discovery.js";
import { drawImported, drawModels } from "../dashboard/known.js";
import { drawSearch } from "../dashboard/search.js";
import { drawShares } from "../dashboard/shares.js";
import { drawSummary } from "../dashboard/summary.js";
import { drawViewProgress, drawViews } from "../dashboard/views.js";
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
let queues = { conflicts: 0, skipped: 0 };

async function refresh() {
  const pool = await refreshPool();
  if (pool.status !== "ready") {
    location.reload();
    return 10;
  }
  const audits = await getAll(`${poolPath}/audits`);
  const drawTop = async () => {
    await handsOff();
    whenChanged(byId("headline"), [pool, queues, audits], () => drawSummary(pool, queues, audits, refresh));
    whenChanged(byId("audits"), audits, () => drawAudits(audits, refresh));
    drawViewProgress(pool.extra_views);
    byId("board").hidden = false;
  };
  // The overview needs a label for every row, which takes a while in a large pool.
  await drawTop();
  const { classes, sources, estimates, conflicts, skipped, models, imported, found } = await get(`${poolPath}/overview`);
  const target = pool.options.target_error;
  queues = { conflicts, skipped };
  await drawTop();
  whenChanged(byId("classes"), [classes, sources, pool.labels], () => drawClasses(classes, sources));
  whenChanged(byId("imported"), [imported], () => drawImported(imported));
  whenChanged(byId("models"), models, () => drawModels(models));
  whenChanged(byId("search"), [found, pool.found, pool.remaining, pool.options.find, dark.matches], () => drawSearch(pool.found === null ? null : found, pool));
  byId("shares-card").classList.toggle("first", pool.options.count_labels);
  whenChanged(byId("estimates"), [estimates, target, dark.matches], () => drawEstimates(estimates, target));

  // The progress of the extra views moves all the time, and changes none of the pictures.
  const state = JSON.stringify([{ ...pool, extra_views: pool.extra_views.names }, classes, dark.matches]);
  if (state !== pictured) {
    await Promise.all([
      drawDiscovery(pool, refresh),
      get(`${poolPath}/learner`).then((learner) => {
        drawStream(learner);
        drawViews(learner);
      }),
      get(`${poolPath}/shares`).then((shares) => drawShares(shares, classes.some((each) => each.label_id !== null && each.rows > 0))),
      get(`${poolPath}/tree`).then((tree) => drawTree(tree.nodes, pool.strategy)),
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
