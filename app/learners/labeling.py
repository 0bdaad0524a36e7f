"""A label for every row, and where each came from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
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

    def over(self, guesses: Guesses) -> "Labeling":
        """This labeling, with the guesses in its gaps. People's labels keep their confidence."""
        return Labeling(
            np.where(self.labels == UNKNOWN, guesses.labels, self.labels).astype(np.int32),
            self.sources,
            np.where(self.sources > Source.INFERRED, self.confidence, guesses.confidence),
        )


def settled(ledger: Ledger, inferred: Ints | None = None) -> Labeling:
    """A copy of the labels that need no propagator. The other rows are UNKNOWN."""
    labels = ledger.known.copy()
    sources = np.full(ledger.rows, Source.PROPAGATED, np.int8)
    if inferred is not None:
        sources[inferred != UNKNOWN] = Source.INFERRED
        labels = np.where(labels == UNKNOWN, inferred, labels)
    sources[ledger.imported != UNKNOWN] = Source.IMPORTED
    sources[ledger.bulk != UNKNOWN] = Source.BULK
    sources[list(ledger.answers)] = Source.HUMAN
    return Labeling(labels, sources, (sources > Source.INFERRED).astype(np.float32))
