"""Plan the shortest sequential audit, and decide whether to learn more before it.

The plan assumes that the estimated risks are right. The certificate does not depend on that: poor
weights or stakes only make an audit longer.
"""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from app.arrays import Floats, Ints
from app.learners.audit.balance import MOST_CORRECTED
from app.learners.audit.draws import HEAVIEST
from app.learners.rechecks.slips import rejection_rate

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
PRECISION = 0.01  # The corrections are foreseen to this share of the target.
# With fallible annotators, an answer that disagrees brings about this many more.
RECHECKS = 2.5
# What more answers do to a row's risk: nothing, lower it with that of all such rows, or end it once
# the row's imported label is checked.
STAY, LEARN, CHECK = range(3)
# While there are rows to learn, imported labels are checked down to about this risk.
WORTH_A_CHECK = 0.4


@dataclass(frozen=True)
class Plan:
    pivot: float
    stakes: list[float]
    length: float  # The expected number of draws.
    answers: float  # And that of answers, with rechecks.

    def weights(self, risks: Floats, mean: float | None = None) -> Ints:
        """`mean` is that of the risks that were planned for, if these are others."""
        return _weights(_shape(risks, mean or risks.mean()), self.pivot).astype(np.uint8)


class Planner:
    def __init__(
        self,
        risks: Floats,
        cures: Ints,
        too_many: int,
        delta: float,
        slips: float | None = None,
    ) -> None:
        """`risks` are the rows' chances of counting as wrong. `too_many` wrong break the target.

        `cures` has STAY, LEARN or CHECK for each. `slips` is the rate at which fallible annotators
        slip, or None for trusted ones.
        """
        self._rows, self._too_many, self._needed = len(risks), too_many, REGRET - log(delta)
        self._slips = slips
        band = 3 * (np.sqrt(risks) * BANDS).astype(np.intp) + cures
        counts = np.bincount(band)
        bands = np.flatnonzero(counts)
        self._shares, self._cures = counts[bands] / len(risks), bands % 3
        self._risks = np.bincount(band, risks)[bands] / counts[bands]

    def plan(self, scale: float | Floats = 1) -> Plan | None:
        """Find the best plan for risks `scale` times as large, or None if no audit would pass."""
        return self._plan(self._risks * scale)

    def forecast(self, labels: int, decay: float) -> tuple[int, int]:
        """Find the cheapest way on: the number of answers to learn from, and those of the audit.

        The risks are taken to fall as the power `decay` of the number of labels.
        """
        if self._slips is None:
            # One way needs no audit: to answer rows until too few are left to break the target.
            best, floor = (max(self._rows - self._too_many + 1, 0), 0), 0.0
        else:
            best, floor = (self._rows, self._rows), rejection_rate(self._slips)
        learning, labels = 0, max(labels, 1)
        while learning < min(sum(best), self._rows):
            plan = self._plan(floor + self._falls(labels, learning, decay) * (self._risks - floor))
            if plan is not None and learning + plan.answers <= sum(best):
                best = learning, round(plan.answers)
            learning += 1 + min(labels + learning, 50 + 2 * learning) // 12
        return best

    def _falls(self, labels: int, answers: int, decay: float) -> Floats:
        """The share of each band's risk that is left after so many more answers."""
        is_learned, is_checked = self._cures == LEARN, self._cures == CHECK
        is_checked &= self._risks > (WORTH_A_CHECK if is_learned.any() else 0)
        waiting = is_checked * self._shares * self._rows
        before = waiting[::-1].cumsum()[::-1] - waiting  # The riskiest are checked first.
        checks = np.clip(answers - before, 0, waiting)
        learning = answers - checks.sum()
        fall = (labels / (labels + learning)) ** decay * (1 - learning / self._rows)
        return np.asarray(np.where(is_learned, fall, 1 - checks / (self._shares * self._rows)))

    def _plan(self, risks: Floats) -> Plan | None:
        if self._too_many <= 0:
            return None
        if self._too_many > self._rows:
            return Plan(PIVOTS[-1], [0.5], 0, 0)
        if (self._shares @ risks) * self._rows >= self._too_many:
            return None
        length, pivot, supposed = min(self._length(risks, pivot) for pivot in PIVOTS)
        best = [self._growth(risks * multiple, pivot, supposed) for multiple in MULTIPLES]
        stakes = [float(STAKES[growths.argmax()]) for growths in best]
        disagreements = (
            0 if self._slips is None else self._slips + self._draw(risks, pivot)[0].sum()
        )
        return Plan(pivot, stakes, length, length * (1 + RECHECKS * disagreements))

    def _length(self, risks: Floats, pivot: float) -> tuple[float, float, float]:
        """Return the audit's draws, the pivot, and how many wrong rows it has to rule out.

        With trusted annotators, each wrong label that the audit corrects makes room for one more.
        """

        def length(corrected: float) -> float:
            growth = self._growth(risks, pivot, self._too_many + corrected).max()
            # Without replacement, each draw tells more than the one before.
            return self._rows * (1 - exp(-self._needed / max(growth, 1e-9) / self._rows))

        draws, found = length(0), float(self._draw(risks, pivot)[0].sum())
        fewest, most = 0.0, min(found * draws, MOST_CORRECTED * self._too_many)
        while self._slips is None and most - fewest > PRECISION * self._too_many:
            middle = (fewest + most) / 2
            if found * (shorter := length(middle)) >= middle:
                draws, fewest = shorter, middle
            else:
                most = middle
        return draws, pivot, self._too_many + fewest

    def _draw(self, risks: Floats, pivot: float) -> tuple[Floats, Floats]:
        """Return, for each band, the chance that a draw is a wrong row of it, and its weight."""
        mean = float(self._shares @ risks)
        shape = _shape(risks, mean)
        weights = _weights(shape, pivot) / LIGHTEST
        drawn = self._shares * weights / (self._shares @ weights)
        return drawn * np.minimum(mean * shape, 1), weights

    def _growth(self, risks: Floats, pivot: float, supposed: float) -> Floats:
        """Return, for each stake, the expected gain of log wealth in one draw."""
        wrong, weights = self._draw(risks, pivot)
        pay = supposed / (self._rows * (self._shares @ weights))
        if_wrong = np.log1p(np.outer(STAKES, pay - 1 / weights)) @ wrong
        return np.asarray(if_wrong + (1 - wrong.sum()) * np.log1p(STAKES * pay))


def _shape(risks: Floats, mean: float) -> Floats:
    """Return the risks as multiples of their mean, with a share spread evenly over all rows."""
    return (1 - HIDDEN) * risks / max(mean, 1e-12) + HIDDEN


def _weights(shape: Floats, pivot: float) -> Floats:
    """Weigh rows by the root of their risk, as in Neyman's allocation, within fixed limits."""
    return np.asarray(np.clip(np.rint(LIGHTEST * np.sqrt(shape / pivot)), LIGHTEST, HEAVIEST))
