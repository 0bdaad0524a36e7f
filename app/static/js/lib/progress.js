// How much work a pool has left.

export function meetsTarget({ certificate, options }) {
  if (!certificate || certificate.stale || options.target_error === null) return false;
  return certificate.error_bound <= options.target_error && certificate.confidence >= options.confidence;
}

/** The totals of answers at which the target may be met, and at which work ends. Or Infinity. */
export function answersExpected({ estimate, options }) {
  const forecast = estimate?.forecast ? estimate.answers + estimate.forecast : Infinity;
  return { forecast, end: Math.min(options.budget ?? Infinity, forecast) };
}
