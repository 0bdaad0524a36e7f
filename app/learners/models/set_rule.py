"""From each label's chance to a row's set, and the chance that this set is exactly right."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from app.arrays import Bools, Floats
from app.learners.models.calibration import logistic_fit

CUTS = 0.25, 0.5
# The means and the deviations of `offset` and `slope` before any answer.
PRIOR, DEVIATIONS = np.array([0.0, 1.0]), np.array([0.5, 0.2])


@dataclass(frozen=True)
class SetRule:
    cut: float  # A row gets the labels whose chance is above this.
    # How many times as often a row has no label as it would if the labels were independent. A row
    # with none above the cut gets its likeliest, if that label's odds are higher than this.
    emptiness: float
    # The log-odds that a set is exactly right, as a line in those of the product of its chances.
    offset: float = 0.0
    slope: float = 1.0

    @classmethod
    def fit(cls, chances: Floats, has: Bools) -> Self:
        """From the left-out chances of rows whose whole set is known."""
        cut = CUTS[1]
        for _ in range(3):  # F1 is highest with a cut at half of it (Lipton et al., 2014).
            given = chances > cut
            cut = float(np.clip((np.sum(given & has) + 1) / (given.sum() + has.sum() + 2), *CUTS))
        empty, expected = np.sum(~has.any(axis=1)), (1 - chances).prod(axis=1).sum()
        rule = cls(cut, float((empty + 1) / (expected + 1)))
        sets, sure = rule.choose(chances)
        inputs = np.column_stack([np.ones(len(sets)), logit(sure)])
        offset, slope = logistic_fit(inputs, (sets == has).all(axis=1), PRIOR, DEVIATIONS).tolist()
        return replace(rule, offset=offset, slope=slope)

    def choose(self, chances: Floats) -> tuple[Bools, Floats]:
        sets, best = chances > self.cut, (np.arange(len(chances)), chances.argmax(axis=1))
        sets[best] |= chances[best] > self.emptiness * (1 - chances[best])
        product = np.where(sets, chances, 1 - chances).prod(axis=1, dtype=np.float64)
        product[~sets.any(axis=1)] *= self.emptiness
        product /= 1 + (self.emptiness - 1) * (1 - chances).prod(axis=1, dtype=np.float64)
        return sets, expit(self.offset + self.slope * logit(product.clip(1e-12, 1 - 1e-9)))
