"""The base of strategies that rank rows at each refit, and ask at random when those run out."""

from abc import abstractmethod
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
    last_refit_suffices = True
    follows_new_labels = True
    # It refits after every answer at first, and later when this share of the labels has changed.
    refit_share: ClassVar[float] = 0.02

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._queue: list[Asked] = []  # The best row is last.
        # This counts all changes to labels so far.
        self._changes = int(np.count_nonzero(ledger.known != UNKNOWN))
        self._changes_fitted = 0

    @classmethod
    @abstractmethod
    def ranked(
        cls,
        geometry: Geometry,
        known: Ints,
        available: Bools,
        pending: Ints,
        rng: np.random.Generator,
    ) -> list[Asked]:
        """Rank the next queries, best first. The `pending` rows are waiting for their answers."""

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        if self._queue:
            return self._queue[-1]
        row = draw(self.ledger.available, rng)
        return Pause.EXHAUSTED if row is None else Asked(row, self.name, uniform=True)

    def observe(self, event: Event, previous: int) -> None:
        if isinstance(event, Answered):
            self._changes += 1
        elif isinstance(event, Imported | BulkLabeled):
            self._changes += len(event.rows)
        self._drop_taken()

    def wants_refit(self) -> bool:
        news = self._changes - self._changes_fitted
        return news > (self.refit_share * len(self.ledger.answers) if self._queue else 0)

    def refit(self) -> Refit:
        known, available = self.ledger.known.copy(), self.ledger.available.copy()
        pending = np.array(sorted(self.ledger.open), np.int32)
        rng, changes = np.random.default_rng([self.seed, len(self.ledger.draws), 1]), self._changes
        rank = partial(self.ranked, self.geometry, known, available, pending, rng)
        return lambda: (rank(), changes)

    def adopt(self, result: tuple[list[Asked], int]) -> None:
        ranked, self._changes_fitted = result
        self._queue = ranked[::-1]
        self._drop_taken()

    def _drop_taken(self) -> None:
        while self._queue and not self.ledger.available[self._queue[-1].row]:
            self._queue.pop()
