// The box that has known labels checked. It can be ticked only where the other options allow that.

import { byId } from "./dom.js";

const box = byId("check_imported");
/** Its tick from before it was disabled. */
let wanted = box.checked;

/** `saved` is the pool's own setting, if the box is to start from that again. */
export function offerChecking({ label_column, strategy }, saved) {
  const isPossible = Boolean(label_column) && strategy === "auto";
  wanted = saved ?? (box.disabled ? wanted : box.checked);
  box.checked = isPossible && wanted;
  box.disabled = !isPossible;
}
