"""What the strategies that read the pool as a stream need from a class of hypotheses."""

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
    """The hypotheses that are still plausible, given the labels that people gave.

    `stream` lists the rows in the order in which they are read, and a position is an index into it.
    """

    # One call of `look_ahead` covers at most this many rows, so that it takes a few milliseconds.
    piece = 2**16

    def __init__(self, geometry: Geometry, ledger: Ledger, stream: Ints) -> None:
        self.geometry = geometry
        self.ledger = ledger
        self.stream = stream

    @abstractmethod
    def in_doubt(self, rows: Ints) -> Bools:
        """Tell on which of the rows the plausible hypotheses disagree."""

    @abstractmethod
    def hypothesis(self) -> Callable[[], Guesses]:
        """Return a function that labels every row by the hypothesis that is best now."""

    @abstractmethod
    def forget(self, row: int | None) -> None:
        """Note that a row's label was changed or taken back. None stands for many rows."""

    def learn(self, row: int) -> None:
        """Note that a row which had no label now has one in the ledger."""
        self.forget(row)

    def look_ahead(self, start: int) -> tuple[int, bool]:
        """Look for the next row to ask, in a limited piece of the stream.

        Return its position and True. If the piece has none, return the piece's end and False.
        """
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
        """Note that the stream has passed the positions from `start` to `stop`."""

    def rewind(self, position: int) -> None:  # noqa: B027
        """Note that the stream has gone back to this position."""

    def is_empty(self) -> bool:
        """Whether the labels contradict every hypothesis."""
        return False

    def is_stale(self) -> bool:
        """Whether the space is waiting for a refit, and must infer nothing until then."""
        return False

    def wants_refit(self) -> bool:
        return False

    def refit(self) -> Callable[[], Any]:
        """Return the slow work of a refit, in the same way as `Strategy.refit`."""
        raise NotImplementedError

    def adopt(self, result: Any) -> None:
        """Take over the result of a refit, in the same way as `Strategy.adopt`."""
        raise NotImplementedError

    def chances(self, row: int) -> dict[int, float]:
        """Return a few likely labels of the row with their chances, if these are known."""
        return {}

    def describe(self) -> dict[str, Any]:
        # The stream is in random order, so any stretch of it is a sample of the pool.
        return {"disagreement": float(self.in_doubt(self.stream[-self.piece :]).mean())}
