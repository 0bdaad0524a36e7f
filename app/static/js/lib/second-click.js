// The second click of a double click would act on whatever the first one has brought up.

const DOUBLE_TAP = { milliseconds: 300, pixels: 30 };
let [previous, latest] = [null, null];

addEventListener("click", (event) => ([previous, latest] = [latest, event]), { capture: true });

export function isSecondClick(event) {
  if (event.detail === 2) return true;
  // Not every phone counts taps. A click that a key made has a count of 0.
  if (!event.detail || !previous || !matchMedia("(pointer: coarse)").matches) return false;
  const distance = Math.hypot(event.clientX - previous.clientX, event.clientY - previous.clientY);
  return event.timeStamp - previous.timeStamp < DOUBLE_TAP.milliseconds && distance < DOUBLE_TAP.pixels;
}
