"""The cheapest sequential audit if the estimate is right, and whether to learn more first.

Nothing here bears on validity. Poor weights or stakes only make an audit longer.
"""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from app.arrays import Floats, Ints
from app.learners.audit.sample import HEAVIEST

LIGHTEST = 16
STAKES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.94, 0.98])
# Rows whose risk is below the pivot, a multiple of the mean risk, get the lightest weight.
PIVOTS = (0.5, 1, 2, 4, 8, 1000)
# This share of the errors is expected where the model sees no risk.
HIDDEN = 0.15
# The error is taken to fall as this power of the number of answers.
DECAY = 0.75
BANDS = 64


@dataclass(frozen=True)
class Plan:
    pivot: float
    stakes: list[float]
    length: float  # expected draws

    def weights(self, risk: Floats) -> Ints:
        return _weights(_hedged(risk / max(risk.mean(), 1e-12)), self.pivot).astype(np.uint8)


class Planner:
    def __init__(self, risk: Floats, too_many: int, delta: float) -> None:
        """`risk` is each row's chance of being wrong; `too_many` wrong rows break the target."""
        self._rows, self._too_many, self._needed = len(risk), too_many, -log(delta)
        self._mean = float(risk.sum()) / max(len(risk), 1)
        band = (np.sqrt(risk) * BANDS).astype(np.intp)
        counts = np.bincount(band)
        self._shares = counts[counts > 0] / len(risk)
        means = np.bincount(band, risk)[counts > 0] / counts[counts > 0]
        self._shape = _hedged(means / max(self._mean, 1e-12))

    def plan(self, scale: float = 1) -> Plan | None:
        """The best plan if the error is `scale` times the estimate. None if no audit would pass."""
        if self._too_many > self._rows:
            return Plan(PIVOTS[-1], [0.5], 0)
        if self._mean * scale * self._rows >= self._too_many:
            return None
        pivot = max(PIVOTS, key=lambda pivot: self._growth(pivot, scale).max())
        stakes = [float(STAKES[self._growth(pivot, scale * s).argmax()]) for s in (0.5, 1, 1.3)]
        growth = max(float(self._growth(pivot, scale).max()), 1e-9)
        # Without replacement, each draw tells more than the one before.
        length = self._rows * (1 - exp(-(self._needed + 0.3) / growth / self._rows))
        return Plan(pivot, stakes, length)

    def forecast(self, answers: int) -> tuple[int, int]:
        """The cheapest way on from so many answers: more answers to learn from, and the audit's."""
        best = max(self._rows - self._too_many + 1, 0), 0  # answer until too few rows are left
        learning = 0
        while learning < sum(best):
            plan = self.plan((max(answers, 1) / max(answers + learning, 1)) ** DECAY)
            if plan is not None and learning + plan.length <= sum(best):
                best = learning, round(plan.length)
            learning += 1 + (answers + learning) // 12
        return best

    def _growth(self, pivot: float, scale: float) -> Floats:
        """The expected gain of log wealth in one draw, for each stake."""
        weights = _weights(self._shape, pivot) / LIGHTEST
        drawn = self._shares * weights / (self._shares @ weights)
        pay = self._too_many / (self._rows * (self._shares @ weights))
        wrong = drawn * np.minimum(self._mean * scale * self._shape, 1)
        if_wrong = np.log1p(np.outer(STAKES, pay - 1 / weights)) @ wrong
        return np.asarray(if_wrong + (1 - wrong.sum()) * np.log1p(STAKES * pay))


def _hedged(shape: Floats) -> Floats:
    return (1 - HIDDEN) * shape + HIDDEN


def _weights(shape: Floats, pivot: float) -> Floats:
    """In proportion to the root of the risk, as in Neyman's allocation, but never too light."""
    return np.asarray(np.clip(np.rint(LIGHTEST * np.sqrt(shape / pivot)), LIGHTEST, HEAVIEST))
