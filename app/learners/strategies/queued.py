"""Strategies that ask from a queue which each refit ranks anew, and at random when it is empty."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported
from app.learners.ledger import Ledger
from app.learners.strategies.sampling import draw
from app.learners.strategies.strategy import Pause, Refit, Strategy


class Queued(Strategy):
    name: ClassVar[str]
    # It refits after every answer at first, and later when this share of the labels has changed.
    refit_share: ClassVar[float] = 0.02

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._queue: list[Asked] = []  # the best row is last
        self._changes = int(np.count_nonzero(ledger.known != UNKNOWN))  # since the last refit

    @abstractmethod
    def ranked(
        self, known: Ints, available: Bools, pending: Ints, rng: np.random.Generator
    ) -> list[Asked]:
        """The next queries, best first, from a snapshot. `pending` rows await their answers."""

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        while self._queue and not self.ledger.available[self._queue[-1].row]:
            self._queue.pop()
        if self._queue:
            return self._queue[-1]
        row = draw(self.ledger.available, rng)
        return Pause.EXHAUSTED if row is None else Asked(row, self.name, uniform=True)

    def observe(self, event: Event, previous: int) -> None:
        if isinstance(event, Answered):
            self._changes += 1
        elif isinstance(event, Imported | BulkLabeled):
            self._changes += len(event.rows)

    def wants_refit(self) -> bool:
        used_up = not self._queue and self._changes > 0
        return used_up or self._changes > self.refit_share * len(self.ledger.answers)

    def refit(self) -> Refit:
        known, available = self.ledger.known.copy(), self.ledger.available.copy()
        pending = np.array(sorted(self.ledger.open), np.int32)
        rng, changes = np.random.default_rng([self.seed, len(self.ledger.draws), 1]), self._changes

        def adopt(queue: list[Asked]) -> None:
            self._queue = queue[::-1]
            self._changes -= changes

        def work() -> Callable[[], None]:
            return partial(adopt, self.ranked(known, available, pending, rng))

        return work
