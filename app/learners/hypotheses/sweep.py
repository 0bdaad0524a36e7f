"""The best hypotheses on a line, for all cells at once.

`errors[label, cell]` is what it costs to give a cell that label. With one switch the best
hypothesis is a maximum suffix, and with two a maximum subarray: both are running minima.
"""

import numpy as np

from app.arrays import Floats, Ints

# Smaller balls hold too few rows of a sample to be measured.
RADII = np.geomspace(0.01, 1, 100)


def best_labeling(errors: Floats, switches: int) -> Ints:
    """A label for each cell, at the least cost."""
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
    """The largest ratio to r of the share of rows disputed within a distance r of a hypothesis.

    Dasgupta, "Two faces of active learning", section 2.5. `labels` is the hypothesis, and `sizes`
    counts the rows of each cell.
    """
    mass = sizes / sizes.sum()
    errors = np.stack([labels * mass, (1 - labels) * mass])
    # Per cell, the distance to the nearest hypothesis that labels it differently.
    distance = _forced_costs(errors, switches)[1 - labels, np.arange(len(labels))]
    return max(float(mass[distance <= radius].sum() / radius) for radius in RADII)


def _forced_costs(errors: Floats, switches: int) -> Floats:
    """[label, cell]: the least cost of a hypothesis that gives the cell that label."""
    left = _prefix_costs(errors, switches)
    right = _prefix_costs(errors[:, ::-1], switches)
    totals = [
        before[:, :-1] + errors + after[:, -2::-1]
        for before, after in zip(left, reversed(right), strict=True)
    ]
    least: Floats = np.min(totals, axis=0)
    return least


def _prefix_costs(errors: Floats, switches: int) -> list[Floats]:
    """[s][label, i]: the least cost of the first i cells that arrives at `label` in s switches."""
    plain = np.pad(errors, ((0, 0), (1, 0))).cumsum(axis=1)
    tables = [plain]
    for _ in range(switches):
        tables.append(plain + np.minimum.accumulate(tables[-1][::-1] - plain, axis=1))
    return tables
