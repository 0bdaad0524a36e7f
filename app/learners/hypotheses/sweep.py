"""Find the best thresholds and intervals on a line, for all cells at once.

`errors[label, cell]` is what it costs to give a cell that label. The best threshold marks off the
cheapest suffix of the cells, and the best interval the cheapest stretch. Running minima find both
in one pass.
"""

import numpy as np

from app.arrays import Floats, Ints

# The coefficient is measured at these radii. A smaller one would cover too few rows of a sample.
RADII = np.geomspace(0.01, 1, 100)


def best_labeling(errors: Floats, switches: int) -> Ints:
    """Return the cheapest labels for the cells that change at most `switches` times."""
    tables = _prefix_costs(errors, switches)
    labels = np.empty(errors.shape[1], np.int32)
    label, stop = int(tables[-1][:, -1].argmin()), len(labels)
    for before in reversed(tables[:-1]):
        start = int((before[1 - label] - tables[0][label])[: stop + 1].argmin())
        labels[start:stop] = label
        label, stop = 1 - label, start
    labels[:stop] = label
    return labels


def disagreement_coefficient(labels: Ints, sizes: Ints, switches: int) -> float:
    """Measure how quickly disagreement grows around a hypothesis.

    Take the hypotheses that differ from it on at most a share r of the rows, and the share of the
    rows on which any of them differs. The coefficient is the largest ratio of that share to r
    (Dasgupta, "Two faces of active learning", section 2.5). `labels` is the hypothesis, and `sizes`
    counts the rows of each cell.
    """
    mass = sizes / sizes.sum()
    errors = np.stack([labels * mass, (1 - labels) * mass])
    # For each cell, this is the distance to the nearest hypothesis that labels it differently.
    distance = _forced_costs(errors, switches)[1 - labels, np.arange(len(labels))]
    return max(float(mass[distance <= radius].sum() / radius) for radius in RADII)


def _forced_costs(errors: Floats, switches: int) -> Floats:
    """For each label and cell, find the least cost of a hypothesis that gives it that label."""
    left = _prefix_costs(errors, switches)
    right = _prefix_costs(errors[:, ::-1], switches)
    totals = [
        before[:, :-1] + errors + after[:, -2::-1]
        for before, after in zip(left, reversed(right), strict=True)
    ]
    least: Floats = np.min(totals, axis=0)
    return least


def _prefix_costs(errors: Floats, switches: int) -> list[Floats]:
    """Find the least costs of labeling the first cells.

    Entry [s][label, i] covers the first i cells, with at most s switches and ending in `label`.
    """
    plain = np.pad(errors, ((0, 0), (1, 0))).cumsum(axis=1)
    tables = [plain]
    for _ in range(switches):
        tables.append(plain + np.minimum.accumulate(tables[-1][::-1] - plain, axis=1))
    return tables
