// Numbers and times in words.

export const number = (value) => value.toLocaleString("en-US");

export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const percent = (share, digits = 1) => `${Number((100 * share).toFixed(digits))}%`;

export const likelyRange = ({ low, high }) => `likely ${percent(low)} to ${percent(high)}`;

/** A share that someone chose, such as a target, with all its digits. */
export const exactly = (share) => percent(share, 8);

function rounded(way, share, digits) {
  const steps = 10 ** (digits + 2);
  return percent(way(Number((steps * share).toFixed(8))) / steps, digits);
}

/** An upper bound. It is rounded up, so that a page never claims more than was shown. */
export const bound = (share, digits = 2) => rounded(Math.ceil, share, digits);

/** A lower bound, which is rounded down. */
export const least = (share, digits = 2) => rounded(Math.floor, share, digits);

/** A forecast, rounded to two digits so that it does not look more exact than it is. */
export const roughly = (value) => number(Number(value.toPrecision(2)));

export function duration(seconds) {
  if (seconds < 90) return counted(Math.max(1, Math.round(seconds)), "second");
  if (seconds < 5400) return counted(Math.round(seconds / 60), "minute");
  return counted(Math.round(seconds / 360) / 10, "hour");
}

export function moment(time) {
  return new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}
