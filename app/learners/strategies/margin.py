"""Margin sampling: fit a classifier, and ask the row that is closest to its boundary.

Dasgupta, "Two faces of active learning", Figure 2. It is the paper's example of sampling bias: a
region that the classifier is wrongly sure of is never asked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.model import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported
from app.learners.ledger import Ledger
from app.learners.propagators.logistic import fit_logistic
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import CHUNK_CELLS
from app.learners.strategies.base import Pause, Refit, Strategy
from app.learners.strategies.sampling import draw, sample

RANDOM_START = 10
# It refits after every answer at first, and later when this share of the labels has changed.
REFIT_SHARE = 0.02
# Each refit ranks a new sample of the pool, and keeps the closest rows.
CANDIDATES, KEPT = 20_000, 1000


class Margin(Strategy):
    propagator = "logistic"

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._queue: list[Asked] = []  # the closest row is last
        self._changes = int(np.count_nonzero(ledger.known != UNKNOWN))  # since the last refit

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        while self._queue and not self.ledger.available[self._queue[-1].row]:
            self._queue.pop()
        if self._queue:
            return self._queue[-1]
        row = draw(self.ledger.available, rng)
        return Pause.EXHAUSTED if row is None else Asked(row, "margin", uniform=True)

    def observe(self, event: Event, previous: int) -> None:
        if isinstance(event, Answered):
            self._changes += 1
        elif isinstance(event, Imported | BulkLabeled):
            self._changes += len(event.rows)

    def wants_refit(self) -> bool:
        return self._changes > REFIT_SHARE * len(self.ledger.answers)

    def refit(self) -> Refit:
        known, available = self.ledger.known.copy(), self.ledger.available.copy()
        rng, changes = np.random.default_rng([self.seed, len(self.ledger.draws), 1]), self._changes

        def adopt(queue: list[Asked]) -> None:
            self._queue = queue
            self._changes -= changes

        def work() -> Callable[[], None]:
            return partial(adopt, self._closest(known, available, rng))

        return work

    def _closest(self, known: Ints, available: Bools, rng: np.random.Generator) -> list[Asked]:
        rows: Ints = np.flatnonzero(known != UNKNOWN)
        seen, labels = np.unique(known[rows], return_inverse=True)
        if len(rows) < RANDOM_START or len(seen) < 2:
            return []
        rows, fitted = labeled_sample(rows, labels, rng)
        model = fit_logistic(self.geometry.points[rows], fitted)
        candidates = sample(available, min(CANDIDATES, CHUNK_CELLS // len(seen)), rng)
        scores = model.scores(self.geometry.points[candidates])
        chances = softmax(scores, axis=1)
        second, first = np.partition(chances, -2, axis=1)[:, -2:].T
        closest = np.argsort(first - second, kind="stable")[: min(KEPT, 20 + len(rows))][::-1]
        return [
            Asked(row, "margin", prediction=label, confidence=chance)
            for row, label, chance in zip(
                candidates[closest].tolist(),
                seen[scores[closest].argmax(axis=1)].tolist(),
                first[closest].tolist(),
                strict=True,
            )
        ]
