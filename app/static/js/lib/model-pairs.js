// Which column of confidences belongs to which column of a model's labels.

/**
 * A Map from each column with the role "confidence" to its model's column, by name.
 * `chosen` has the pairs that are settled. Any other goes to the nearest free model before it, or else after it.
 */
export function modelPairs(columns, chosen) {
  const free = new Set(columns.filter(({ role }) => role === "prediction").map(({ name }) => name));
  const confidences = columns.filter(({ role }) => role === "confidence");
  const pairs = new Map();
  for (const { name } of confidences) {
    if (free.delete(chosen.get(name))) pairs.set(name, chosen.get(name));
  }
  for (const column of confidences.filter(({ name }) => !pairs.has(name))) {
    const at = columns.indexOf(column);
    const nearest = [...columns.slice(0, at).reverse(), ...columns.slice(at)].find(({ name }) => free.has(name));
    free.delete(nearest?.name);
    pairs.set(column.name, nearest?.name ?? null);
  }
  return pairs;
}

/** The options `prediction_column` and `confidence_column`. A confidence with no model comes last, and is refused. */
export function modelChoices(columns, chosen) {
  const pairs = [...modelPairs(columns, chosen)];
  const models = columns.filter(({ role }) => role === "prediction").map(({ name }) => name);
  const confidences = [
    ...models.map((model) => pairs.find(([, own]) => own === model)?.[0] ?? ""),
    ...pairs.filter(([, own]) => own === null).map(([name]) => name),
  ];
  while (confidences.at(-1) === "") confidences.pop();
  return { prediction_column: models.length ? models : null, confidence_column: confidences.length ? confidences : null };
}
