"""A label for every row, and where each came from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.ledger import Ledger


class Source(IntEnum):
    """The export's `label_source` is the name in lower case."""

    PROPAGATED = 0
    INFERRED = 1
    IMPORTED = 2
    BULK = 3
    HUMAN = 4


@dataclass(frozen=True)
class Guesses:
    """A machine's label for every row, UNKNOWN while nothing is known, with confidences in 0..1."""

    labels: Ints
    confidence: Floats

    @classmethod
    def unknown(cls, rows: int) -> "Guesses":
        return cls(np.full(rows, UNKNOWN, np.int32), np.zeros(rows, np.float32))


@dataclass(frozen=True)
class Labeling:
    labels: Ints
    sources: Ints
    confidence: Floats

    def over(self, guesses: Guesses, inferred: Bools) -> "Labeling":
        """This labeling, with the machine's labels in its gaps."""
        gaps = self.labels == UNKNOWN
        return Labeling(
            np.where(gaps, guesses.labels, self.labels).astype(np.int32),
            np.where(gaps & inferred, np.int8(Source.INFERRED), self.sources),
            np.where(gaps, guesses.confidence, self.confidence),
        )


def settled(ledger: Ledger) -> Labeling:
    """A copy of the labels that people gave. The other rows are UNKNOWN."""
    sources = np.full(ledger.rows, Source.PROPAGATED, np.int8)
    sources[ledger.imported != UNKNOWN] = Source.IMPORTED
    sources[ledger.bulk != UNKNOWN] = Source.BULK
    sources[list(ledger.answers)] = Source.HUMAN
    return Labeling(ledger.known.copy(), sources, (ledger.known != UNKNOWN).astype(np.float32))
