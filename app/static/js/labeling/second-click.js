// The second click of a double click would label, skip or undo one more row.
//
// Other pages drop every further click of a quick series. Here only the second is dropped, so
// that someone who gives one label to row after row is never locked out.

/** Not every phone counts taps, so a second one is also known by its time and its button. */
const DOUBLE_TAP_MILLISECONDS = 300;

export function dropSecondClicks() {
  let last = { control: null, at: -Infinity };
  const drop = (event) => {
    const control = event.target.closest("button, [role=option], img");
    const isQuickTap = matchMedia("(pointer: coarse)").matches && event.timeStamp - last.at < DOUBLE_TAP_MILLISECONDS;
    // A click that comes from the keyboard has a count of 0.
    if (event.detail === 2 || (event.detail === 1 && isQuickTap && control === last.control)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { control, at: event.timeStamp };
    }
  };
  addEventListener("click", drop, { capture: true });
}
