"""Intervals for the labels' true shares of the pool, from an audit's draws.

A label's true count is its count in the frozen labeling, plus the rows that it wrongly lacks, less
those that it wrongly has. The draws bound that difference (Angelopoulos et al., "Prediction-powered
inference", 2023). docs/claims.md has the proof.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.learners.audit.standing import Basis, Standing
from app.learners.tasks.single_label import SingleLabel
from app.learners.tasks.task import Task

STAKES = 0.01, 0.9  # the least and the most
# Each bet's part of the stake, and its share of δ. The second is for a labeling that is much worse
# than it seemed.
BETS = (1.0, 0.92), (0.3, 0.08)


class Share(NamedTuple):
    share: float
    low: float
    high: float


def share_stakes(
    labels: Ints, weights: Ints, risks: Floats, task: Task, draws: int, delta: float
) -> list[float]:
    """The stakes that give the narrowest intervals if the risks are right. Any others are valid."""
    if not (drawable := (weights > 0) & (labels != UNKNOWN)).any():
        return [STAKES[1]] * task.classes
    labels, weights = labels[drawable], weights[drawable].astype(np.float64)
    squares = risks[drawable] * weights.min() ** 2 / weights / weights.sum()
    gained = task.totals(labels, squares)
    shares = task.totals(labels) / len(labels)
    lost = shares * (gained / np.maximum(1 - shares, 1e-9)).sum(where=shares < 1)
    variance = gained + np.maximum(lost - gained * shares / np.maximum(1 - shares, 1e-9), 0)
    stakes = np.sqrt(2 * log(2 / delta) / (max(draws, 1) * variance + 1e-9))
    return [round(stake, 4) for stake in stakes.clip(*STAKES).tolist()]


def share_intervals(
    labels: Ints,
    weights: Ints,
    now: Standing,
    stakes: Sequence[float],
    delta: float,
    task: Task | None = None,
) -> list[Share]:
    """Each interval misses its label's share with a chance of at most `delta`."""
    task, drawable = task or SingleLabel(len(stakes)), weights > 0
    trusted = (now.basis == Basis.ON_TRUST) & ~drawable[now.listed]
    unknown = np.count_nonzero(~drawable) - np.count_nonzero(trusted)
    sure = np.concatenate([labels[drawable], now.final[trusted]])
    counts = task.totals(sure)
    guessed = task.totals(labels[~drawable]) - task.totals(labels[now.listed[trusted]])

    # For each draw and label: 1 if the frozen labeling wrongly lacks it, and -1 if it wrongly has
    # it. A draw whose label could be any counts against each end.
    had, is_open = task.members(labels[now.drawn]), (now.wrong & (now.said == UNKNOWN))[:, None]
    shifts = task.members(now.possible) - 1.0 * had[:, None]
    shifts[~now.wrong | is_open[:, 0]] = 0
    draws = _Draws(weights[drawable], weights[now.drawn])
    least = draws.least(shifts.min(axis=1) - (is_open & had), np.array(stakes), delta / 2)
    most = -draws.least(-shifts.max(axis=1) - (is_open & ~had), np.array(stakes), delta / 2)
    ends = np.sort([counts + least, counts + most + unknown], axis=0).clip(0, len(labels))
    middle = np.clip(counts + guessed + draws.estimate(shifts[:, 0]), *ends)
    return [Share(*found) for found in (np.array([middle, *ends]).T / len(labels)).tolist()]


class _Draws:
    """Sums over a population, from weighted draws without replacement (Des Raj, 1956)."""

    def __init__(self, population: Ints, drawn: Ints) -> None:
        drawn, lightest = drawn.astype(np.float64), population.min(initial=255)
        self._undrawn = len(population) - len(drawn)
        self._scales = (lightest / drawn)[:, None]
        # A scaled value has this mean for each unit of the sum that is left when it is drawn.
        self._means = (lightest / (population.sum() - (np.cumsum(drawn) - drawn)))[:, None]

    def estimate(self, values: Floats) -> Floats:
        totals = (values * self._scales).cumsum(axis=0)
        return np.asarray(self._solved(values, totals)[-1:].sum(axis=0))

    def least(self, values: Floats, stakes: Floats, delta: float) -> Floats:
        """A lower bound on each column's sum, for values from -1 to 1. It holds at every draw."""
        least = np.full(values.shape[1], -np.inf)
        for part, share in BETS:
            wealth = np.log1p(part * stakes * values * self._scales).cumsum(axis=0)
            bounds = self._solved(values, (wealth + log(share * delta)) / (part * stakes))
            least = np.maximum(least, bounds.max(axis=0, initial=-np.inf))
        found = values.sum(axis=0)
        return np.asarray(np.ceil(least - 1e-9).clip(found - self._undrawn, found + self._undrawn))

    def _solved(self, values: Floats, totals: Floats) -> Floats:
        """After each draw, the sum under which the scaled values would have these totals."""
        before = np.cumsum(values, axis=0) - values
        return np.asarray((totals + (self._means * before).cumsum(axis=0)) / self._means.cumsum(0))
