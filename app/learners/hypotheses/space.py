"""What a stream needs from a hypothesis class."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from app.arrays import Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger

FIRST_WINDOW = 16


class VersionSpace(ABC):
    """The hypotheses that people's labels leave in play. Positions count along `stream`."""

    # How many rows one look ahead may cover, so that it takes a few milliseconds.
    piece = 2**16

    def __init__(self, geometry: Geometry, ledger: Ledger, stream: Ints) -> None:
        self.geometry = geometry
        self.ledger = ledger
        self.stream = stream

    @abstractmethod
    def in_doubt(self, rows: Ints) -> Bools:
        """Which of the rows lie in the disagreement region."""

    @abstractmethod
    def hypothesis(self) -> Callable[[], Guesses]:
        """Work on a snapshot that labels every row by the best hypothesis."""

    @abstractmethod
    def forget(self, row: int | None) -> None:
        """The ledger shows a row's label changed or taken back; None stands for many rows."""

    def learn(self, row: int) -> None:
        """The ledger shows a label for a row that had none."""
        self.forget(row)

    def look_ahead(self, start: int) -> tuple[int, bool]:
        """The next position to ask and True, or else where this piece ends and False."""
        end, window = min(start + self.piece, len(self.stream)), FIRST_WINDOW
        while start < end:
            rows = self.stream[start : min(start + window, end)]
            places = np.flatnonzero(self.ledger.available[rows])
            doubtful = places[self.in_doubt(rows[places])]
            if len(doubtful):
                return start + int(doubtful[0]), True
            start, window = start + len(rows), 4 * window
        return end, False

    def advance(self, start: int, stop: int) -> None:  # noqa: B027
        """The stream has passed these positions."""

    def rewind(self, position: int) -> None:  # noqa: B027
        """The stream has gone back to this position."""

    def is_empty(self) -> bool:
        """Whether the labels contradict every hypothesis."""
        return False

    def is_stale(self) -> bool:
        """Whether it is waiting for a refit, and must infer nothing until then."""
        return False

    def wants_refit(self) -> bool:
        return False

    def refit(self) -> Callable[[], Any]:
        """As `Strategy.refit`."""
        raise NotImplementedError

    def adopt(self, result: Any) -> None:
        """As `Strategy.adopt`."""
        raise NotImplementedError

    def chances(self, row: int) -> dict[int, float]:
        """A few likely labels of the row, best first, if the class tells their chances."""
        return {}

    def describe(self) -> dict[str, Any]:
        # The stream is in random order, so any stretch of it is a sample of the pool.
        return {"disagreement": float(self.in_doubt(self.stream[-self.piece :]).mean())}
