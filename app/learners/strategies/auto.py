"""Start from the clusters, move to where the stack is unsure, and never stop exploring."""

from collections.abc import Callable
from typing import Any

import numpy as np

from app.arrays import UNKNOWN
from app.geometry.model import Geometry
from app.learners.events import Asked
from app.learners.kernels.mixture import Mixture, fit_mixture
from app.learners.ledger import Ledger
from app.learners.strategies.base import Pause, Refit, Strategy


class Auto(Strategy):
    propagator = "stack"

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._model: Mixture | None = None
        self._seen = np.empty(0, np.int32)
        self._unsure: list[int] = []
        self._fitted = 0

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        available = self.ledger.available
        while self._unsure and not available[self._unsure[-1]]:
            self._unsure.pop()
        uniform = not self._unsure or rng.random() < 0.1
        if uniform and not available.any():
            return Pause.EXHAUSTED
        row = int(rng.choice(np.flatnonzero(available))) if uniform else self._unsure[-1]
        if self._model is None:
            return Asked(row, "auto", uniform=uniform)
        guess = self._model.guesses(np.array([row]))
        label, sure = int(self._seen[guess.labels[0]]), float(guess.confidence[0])
        return Asked(row, "auto", uniform=uniform, prediction=label, confidence=sure)

    def wants_refit(self) -> bool:
        return len(self.ledger.answers) > max(19, 1.1 * self._fitted)

    def refit(self) -> Refit:
        known = self.ledger.known.copy()
        self._fitted = len(self.ledger.answers)

        def work() -> Callable[[], None]:
            rng = np.random.default_rng([self.seed, self._fitted])
            rows = np.flatnonzero(known != UNKNOWN)
            seen, labels = np.unique(known[rows], return_inverse=True)
            if len(seen) < 2:
                return lambda: None
            model = fit_mixture(self.geometry, rows, labels, rng)
            sample = rng.permutation(np.flatnonzero(known == UNKNOWN))[:10_000]
            unsure = sample[np.argsort(-model.guesses(sample).confidence)].tolist()

            def adopt() -> None:
                self._model, self._seen, self._unsure = model, seen, unsure

            return adopt

        return work
