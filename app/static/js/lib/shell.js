// What every page has: the way out, and a last resort for failed calls.

import { Problem, call } from "./api.js";
import { byId, toast } from "./dom.js";
import { loginUrl, root } from "./page.js";

byId("log-out")?.addEventListener("click", async () => {
  await call("POST", "/logout");
  location.assign(`${root}/login`);
});

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof Problem)) return;
  event.preventDefault();
  if (event.reason.status === 401) location.assign(loginUrl());
  else toast(event.reason.message, "bad");
});

// A page that comes back from the browser's history would show an old state.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// On a phone, the current tab may be out of view.
const tab = document.querySelector(".tabs [aria-current]");
tab?.parentElement.scrollTo(tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2, 0);
