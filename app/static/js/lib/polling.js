// Keeping a page up to date.

import { Problem, poolIsGone } from "./api.js";
import { toast } from "./dom.js";

/** Call `refresh` now, and again while the page is in view. It returns the seconds to wait. */
export async function poll(refresh) {
  let seconds = 1;
  try {
    if (!document.hidden) seconds = await refresh();
  } catch (error) {
    if (!(error instanceof Problem) || error.status === 401) throw error;
    if (poolIsGone) return;
    toast(error.message, "bad");
    seconds = 5;
  }
  setTimeout(() => poll(refresh), 1000 * seconds);
}
