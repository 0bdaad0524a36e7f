// The notice of a preparation that failed, with the button that starts it again.

import { call } from "./api.js";
import { byId, fill } from "./dom.js";
import { noteText } from "./notes.js";
import { pool, poolPath } from "./page.js";

if (pool.status === "failed") {
  fill(byId("failure"), noteText(pool.error));
  byId("retry").addEventListener("click", async () => {
    await call("PATCH", poolPath, {});
    location.reload();
  });
}
