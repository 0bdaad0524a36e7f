"""Plan the shortest sequential audit, and decide whether to learn more before it.

The plan assumes that the estimated risks are right. The certificate does not depend on that: poor
weights or stakes only make an audit longer.
"""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learners.audit.sample import HEAVIEST

LIGHTEST = 16
STAKES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98])
# One stake is placed for each of these multiples of the estimated error.
MULTIPLES = (0.4, 0.9, 2)
# Rows whose risk is below the pivot get the lightest weight. These multiples of the mean risk are
# tried as the pivot.
PIVOTS = (0.5, 1, 2, 4, 8, 1000)
# This share of the errors is expected where the model sees no risk.
HIDDEN = 0.15
# About this much log wealth is lost by spreading it over stakes that turn out not to be the best.
REGRET = 0.3
BANDS = 64


@dataclass(frozen=True)
class Plan:
    pivot: float
    stakes: list[float]
    length: float  # The expected number of draws.

    def weights(self, risks: Floats) -> Ints:
        return _weights(_shape(risks, risks.mean()), self.pivot).astype(np.uint8)


class Planner:
    def __init__(self, risks: Floats, learnable: Bools, too_many: int, delta: float) -> None:
        """`risks` are the rows' chances of a wrong label. `too_many` wrong break the target.

        More answers would lower the risks of the `learnable` rows only.
        """
        self._rows, self._too_many, self._needed = len(risks), too_many, REGRET - log(delta)
        band = 2 * (np.sqrt(risks) * BANDS).astype(np.intp) + learnable
        counts = np.bincount(band)
        bands = np.flatnonzero(counts)
        self._shares, self._learnable = counts[bands] / len(risks), bands % 2 == 1
        self._risks = np.bincount(band, risks)[bands] / counts[bands]

    def plan(self, scale: float | Floats = 1) -> Plan | None:
        """Find the best plan for risks `scale` times as large, or None if no audit would pass."""
        risks = self._risks * scale
        if self._too_many > self._rows:
            return Plan(PIVOTS[-1], [0.5], 0)
        if (self._shares @ risks) * self._rows >= self._too_many:
            return None
        growth, pivot = max((self._growth(risks, pivot).max(), pivot) for pivot in PIVOTS)
        best = [self._growth(risks * multiple, pivot) for multiple in MULTIPLES]
        stakes = [float(STAKES[growths.argmax()]) for growths in best]
        # Without replacement, each draw tells more than the one before.
        length = self._rows * (1 - exp(-self._needed / max(growth, 1e-9) / self._rows))
        return Plan(pivot, stakes, length)

    def forecast(self, labels: int, decay: float) -> tuple[int, int]:
        """Find the cheapest way on: the number of answers to learn from, and the audit's length.

        The risks are taken to fall as the power `decay` of the number of labels.
        """
        # One way needs no audit: to answer rows until too few are left to break the target.
        best = max(self._rows - self._too_many + 1, 0), 0
        learning, labels = 0, max(labels, 1)
        while learning < sum(best):
            fall = (labels / (labels + learning)) ** decay * (1 - learning / self._rows)
            plan = self.plan(np.where(self._learnable, fall, 1))
            if plan is not None and learning + plan.length <= sum(best):
                best = learning, round(plan.length)
            learning += 1 + min(labels + learning, 50 + 2 * learning) // 12
        return best

    def _growth(self, risks: Floats, pivot: float) -> Floats:
        """Return, for each stake, the expected gain of log wealth in one draw."""
        mean = float(self._shares @ risks)
        shape = _shape(risks, mean)
        weights = _weights(shape, pivot) / LIGHTEST
        mean_weight = self._shares @ weights
        wrong = self._shares * weights / mean_weight * np.minimum(mean * shape, 1)
        pay = self._too_many / (self._rows * mean_weight)
        if_wrong = np.log1p(np.outer(STAKES, pay - 1 / weights)) @ wrong
        return np.asarray(if_wrong + (1 - wrong.sum()) * np.log1p(STAKES * pay))


def _shape(risks: Floats, mean: float) -> Floats:
    """Return the risks as multiples of their mean, with a share spread evenly over all rows."""
    return (1 - HIDDEN) * risks / max(mean, 1e-12) + HIDDEN


def _weights(shape: Floats, pivot: float) -> Floats:
    """Weigh rows by the root of their risk, as in Neyman's allocation, within fixed limits."""
    return np.asarray(np.clip(np.rint(LIGHTEST * np.sqrt(shape / pivot)), LIGHTEST, HEAVIEST))
