// A pool's settings. Each part of the page has its script in the folder settings/.

import { call } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { byId } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { refreshPool } from "../lib/labels.js";
import { poolPath, root } from "../lib/page.js";
import "../lib/retry.js";
import "../settings/label-list.js";
import "../settings/more-rows.js";
import "../settings/options.js";
import "../settings/other-models.js";

byId("delete").addEventListener("click", async () => {
  const { name, rows, labeled } = await refreshPool();
  const consequence = `Its ${counted(rows, "row")} and ${counted(labeled, "answer")} are removed for good. Download what you need first.`;
  if (await askFirst(`Delete ${name}?`, consequence, "Delete", () => call("DELETE", poolPath))) {
    location.assign(`${root}/`);
  }
});

byId("settings").hidden = false;
// The browser could not scroll to a part of the page while it was hidden.
byId(location.hash.slice(1))?.scrollIntoView({ block: "center" });
