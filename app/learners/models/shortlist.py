"""The rows worth asking until the next refit, and what each answer teaches about the others.

Kernel ridge regression is the mean of a Gaussian process. Given the posterior covariance among
some hundred rows, one more answer moves their scores by a rank-one step, whatever the pool's size.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.linalg.blas import sger

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.models.model import Model
from app.learners.models.views import Features

# This weighs what an answer teaches about other rows against correcting the asked row itself.
REACH = 1.5
# Above 1, doubt about the asked row counts for more than its reach.
RISK_POWER = 1.5
REMEMBERED = 512  # rows that are not listed


@dataclass(frozen=True)
class Candidates:
    """The rows of a shortlist, and what a model says of them before any further answer."""

    rows: Ints
    weights: Floats  # For how many of the pool's rows each one stands.
    scores: Floats
    covariance: Floats

    @classmethod
    def of(cls, model: Model, pool: Features, rows: Ints, weights: Floats) -> Self:
        return cls(rows, weights, model.scores(pool, rows), model.covariance(pool, rows))

    @classmethod
    def draw(
        cls,
        model: Model,
        pool: Features,
        sample: Ints,
        scale: float,
        size: int,
        held: Ints,
        rng: np.random.Generator,
    ) -> Self:
        """Draw `size` rows of `sample` in proportion to their risk.

        This is priority sampling (Duffield, Lund and Thorup, 2007). Each row of the sample stands
        for `scale` rows of the pool. The `held` rows are waiting for their answers.
        """
        risk = np.maximum(1 - model.guesses(pool, sample).confidence, 1e-6)
        priority = risk / (1 - rng.random(len(risk)))
        kept = np.argsort(-priority)[:size]
        weights = scale * np.maximum(1, priority[kept[-1]] / risk[kept])
        rows = np.append(sample[kept], held)
        return cls.of(model, pool, rows, np.append(weights, np.zeros(len(held))))


class Shortlist:
    """Its state follows from the rows held and learned, in their order, and from nothing else."""

    def __init__(self, model: Model, pool: Features, candidates: Candidates) -> None:
        self.model, self.rows = model, candidates.rows
        # A row's scores are wanted when it is asked, and again with each renewal of its lease.
        self._unlisted = lru_cache(REMEMBERED)(
            lambda row: model.scores_and_risk(pool, np.array([row]))
        )
        self._weights = candidates.weights.astype(np.float32)
        self._columns = {label: column for column, label in enumerate(model.classes.tolist())}
        self._places = {row: place for place, row in enumerate(self.rows.tolist())}
        self._scores = candidates.scores.copy()
        self._covariance = candidates.covariance.copy()
        self._squares = np.empty_like(self._covariance)
        # Each row that is held adds one step. With L the Cholesky factor of the held rows'
        # covariance plus the ridge, these two are L⁻¹, and L⁻¹ times the held rows' covariance with
        # all rows.
        self._white = np.zeros_like(self._covariance)
        self._factors = np.zeros_like(self._covariance)
        self._steps: dict[int, int] = {}
        # For each step, these keep the row's scores when it was held, and the answer that replaced
        # them.
        self._expected: list[Floats] = []
        self._answers: list[int] = []

    def hold(self, row: int) -> None:
        """Assume that an open row will get the answer that the stack expects.

        No score changes, but similar rows have less left to teach. So the queries that are open at
        one time are spread over the pool.
        """
        if row not in self._places or row in self._steps:
            return
        place, step = self._places[row], len(self._steps)
        column = self._covariance[place]
        spread = np.sqrt(max(column[place], 0) + self.model.ridge)
        self._white[step, :step] = self._factors[:step, place] @ self._white[:step, :step] / -spread
        self._white[step, step] = 1 / spread
        self._factors[step] = column / spread
        # Subtract the factor's outer product in place. The matrix is symmetric, and BLAS wants it
        # by columns.
        factor = self._factors[step]
        self._covariance = sger(-1, factor, factor, a=self._covariance.T, overwrite_a=1).T
        self._steps[row] = step
        self._expected.append(self._scores[place].copy())
        self._answers.append(UNKNOWN)

    def learn(self, row: int, label: int) -> bool:
        """Set, change or withdraw a row's answer. Return False if the row is not listed."""
        if row not in self._places:
            return False
        self.hold(row)
        if label != UNKNOWN and label not in self._columns:
            self._columns[label] = len(self._columns)
            self._scores = np.pad(self._scores, [(0, 0), (0, 1)])
        step, end = self._steps[row], len(self._steps)
        change = self._target(step, label) - self._target(step, self._answers[step])
        self._scores += np.outer(self._white[step:end, step] @ self._factors[step:end], change)
        self._answers[step] = label
        return True

    def best(self, available: Bools) -> int | None:
        """Choose a row that is likely wrong, and whose answer would move many more such rows."""
        free = available[self.rows]
        if not free.any():
            return None
        risk = self.model.calibration.risk(self._scores) * free
        squares = np.square(self._covariance, out=self._squares)
        np.fill_diagonal(squares, 0)
        # If the answer to row j differs from its scores, row i moves by covariance[i, j] / noisy[j]
        # times that difference.
        noisy = np.maximum(self._covariance.diagonal(), 0) + self.model.ridge
        reach = squares @ (risk * self._weights) / np.square(noisy)
        gain = risk**RISK_POWER * (1 + REACH * reach)
        return int(self.rows[np.where(free, gain, -1).argmax()])

    def opinion(self, row: int, count: int) -> tuple[list[int], float]:
        """Return a row's `count` likeliest labels, best first, and the confidence in the first."""
        if row in self._places:
            scores = self._scores[[self._places[row]]]
            risk = self.model.calibration.risk(scores)
        else:
            scores, risk = self._unlisted(row)
        labels = list(self._columns)
        ranked = [labels[column] for column in np.argsort(-scores[0], kind="stable")[:count]]
        return ranked, 1 - float(risk[0])

    def _target(self, step: int, label: int) -> Floats:
        target = np.zeros(len(self._columns), np.float32)
        if label == UNKNOWN:
            target[: len(self._expected[step])] = self._expected[step]
        else:
            target[self._columns[label]] = 1
        return target
