// Runs in place of a page's own script while its pool is being prepared, or has failed to be.

import { get } from "../lib/api.js";
import { byId, fill } from "../lib/dom.js";
import { pool, poolPath } from "../lib/page.js";
import { poll } from "../lib/polling.js";
import { preparationView } from "../lib/preparation.js";
import "../lib/retry.js";

poll(async () => {
  const { status, progress } = await get(poolPath);
  if (status !== pool.status) location.reload();
  else if (status === "preparing") fill(byId("preparation"), preparationView(progress));
  return status === pool.status && status === "preparing" ? 0.5 : 5;
});
