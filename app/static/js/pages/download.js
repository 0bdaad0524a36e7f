// The box that adds the probabilities to each download of the labeled rows.

import { byId } from "../lib/dom.js";

function showDetails() {
  for (const link of document.querySelectorAll("a[href*='/export.']")) {
    const url = new URL(link.href);
    if (byId("details").checked) url.searchParams.set("details", "true");
    else url.searchParams.delete("details");
    link.href = url;
  }
}

byId("details")?.addEventListener("change", showDetails);
