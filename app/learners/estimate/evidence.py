"""A snapshot of all that bears on the error of the labeling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.model import Geometry
from app.learners.events import Asked
from app.learners.history import History
from app.learners.labeling import Guesses


@dataclass(frozen=True)
class Evidence:
    geometry: Geometry
    guesses: Guesses  # the machine's labels, inferred ones included
    inferred: Bools
    given: Ints  # imported and bulk labels
    said: dict[int, int]  # standing answers by row
    draws: dict[int, Asked]

    @classmethod
    def snapshot(
        cls,
        geometry: Geometry,
        history: History,
        infer: Callable[[], Ints] | None,
        guess: Callable[[], Guesses],
    ) -> Callable[[], "Evidence"]:
        """Copy what can change, and return the slow work that adds the guesses."""
        ledger = history.ledger
        given, said, draws = ledger.given(), dict(ledger.answers), dict(ledger.draws)

        def complete() -> Evidence:
            guesses, fixed = guess(), infer() if infer else np.full(len(given), UNKNOWN)
            labels = np.where(fixed == UNKNOWN, guesses.labels, fixed).astype(np.int32)
            return cls(
                geometry, Guesses(labels, guesses.confidence), fixed != UNKNOWN, given, said, draws
            )

        return complete

    @property
    def rows(self) -> int:
        return len(self.given)

    @property
    def answers(self) -> int:
        return len(self.said)

    @property
    def unasked(self) -> Bools:
        unasked = np.ones(self.rows, np.bool_)
        unasked[[*self.said, *self.draws]] = False
        return unasked
