// How much work a pool has left.

/** The totals of answers at which the target may be met, and at which work ends. Or Infinity. */
export function answersExpected({ estimate, options }) {
  const forecast = estimate?.forecast ? estimate.answers + estimate.forecast : Infinity;
  return { forecast, end: Math.min(options.budget ?? Infinity, forecast) };
}
