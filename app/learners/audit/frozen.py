"""The labeling that an audit is about, and the rows that the audit cannot vouch for."""

from dataclasses import replace
from hashlib import sha256

import numpy as np

from app.arrays import UNKNOWN
from app.learners.claims import claim_named
from app.learners.events import Answered, AuditStarted, BulkLabeled, Configured, Event, Imported
from app.learners.labeling import Guesses, Labeling, settled
from app.learners.ledger import Ledger, relabeled


class Frozen:
    def __init__(self, start: AuditStarted, ledger: Ledger) -> None:
        self._ledger = ledger
        self._inferred = start.inferred
        self.guesses = Guesses(start.labels, start.confidence)
        self.labels = np.where(ledger.known == UNKNOWN, start.labels, ledger.known)
        self._as_frozen = self.labels
        self._claim = claim_named(start.claim)
        self.claimed = self._claim.population(self.labels, start.confidence)
        # Answered rows are never drawn. Nor are open and skipped ones, because the machine's guess
        # for them may have been shown.
        self.weights = start.weights * self.claimed
        self.weights[[*ledger.answers, *ledger.draws]] = 0
        self._find_uncovered()

    def apply(self, event: Event) -> None:
        """Update the rows that count as wrong, for an event that the ledger has already applied."""
        match event:
            case Answered(row, label) if self._uncovered[row]:
                (self._answered.discard if label == UNKNOWN else self._answered.add)(row)
            case BulkLabeled() | Imported() | Configured(relabel=list()):
                self._find_uncovered()

    def relabel(self, new: list[int]) -> None:
        self.labels = relabeled(self.labels, new)
        self.guesses = replace(self.guesses, labels=relabeled(self.guesses.labels, new))

    def loses(self, row: int, answer: int) -> bool:
        """Whether this answer makes the row count against the claim."""
        return self._claim.loses(self._ledger.task, int(self.labels[row]), answer)

    def unaudited(self, hopeful: bool = False) -> int:
        """Count the rows that the bound must take as wrong, because no draw vouches for them.

        If `hopeful`, open rows are counted as if they were answered.
        """
        disputed = sum(
            row < len(self.claimed) and self.claimed.item(row) for row in self._ledger.disputed
        )
        count = self._uncovered_count - len(self._answered) + disputed
        return count - int(self._uncovered[list(self._ledger.open)].sum()) if hopeful else count

    def labeling(self) -> Labeling:
        """Return the frozen labels, with people's current labels in place where they gave any."""
        return settled(self._ledger).over(self.guesses, self._inferred)

    def digest(self) -> str:
        return sha256(self._as_frozen.astype("<i4").tobytes()).hexdigest()

    def _find_uncovered(self) -> None:
        """Find the rows that no draw could reach, or whose label is no longer the one audited."""
        given = self._ledger.given()
        moved = np.where(given == UNKNOWN, self.guesses.labels, given) != self.labels
        self._uncovered = (moved | (self.weights == 0)) & self.claimed
        self._uncovered_count = int(np.count_nonzero(self._uncovered))
        self._answered = {row for row in self._ledger.answers if self._uncovered[row]}
