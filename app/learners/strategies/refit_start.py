"""What a refit of the stack begins from. `auto` and `find` catch up on all that came later."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Array, Ints
from app.learners.hints import Hints
from app.learners.ledger import Ledger

DUE = 10**6  # This much news calls for a refit at once.
HELD_ROWS = 300
# From this many labels on, a refit takes long enough to be worth saving for a restart.
SAVED_FROM = 200


@dataclass(frozen=True)
class RefitStart:
    """The labels, the count of skips and the hints."""

    known: Ints
    skips: int
    hints: Hints

    @classmethod
    def saved_in(cls, arrays: Mapping[str, Array], ledger: Ledger) -> Self:
        known = np.full(ledger.rows, UNKNOWN, np.int32)
        known[arrays["labeled"]] = arrays["labels"]
        return cls(known, int(arrays["skips"]), ledger.hints)

    @property
    def labels(self) -> int:
        return int(np.count_nonzero(self.known != UNKNOWN))

    @property
    def is_worth_saving(self) -> bool:
        return self.labels >= SAVED_FROM

    def to_arrays(self) -> dict[str, Array]:
        labeled = np.flatnonzero(self.known != UNKNOWN)
        return {"labeled": labeled, "labels": self.known[labeled], "skips": np.array(self.skips)}

    def has_hints_of(self, ledger: Ledger) -> bool:
        return self.hints.digest == ledger.hints.digest


def held_rows(ledger: Ledger) -> Ints:
    """Some of the rows that wait for their first label."""
    held = np.array(sorted(ledger.open)[:HELD_ROWS], np.int64)
    return np.asarray(held[ledger.known[held] == UNKNOWN])
