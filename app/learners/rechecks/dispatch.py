"""Which of the open rechecks a person may take. The server and `simulate` both go by this."""

import random
from collections.abc import Set
from dataclasses import dataclass

from app.arrays import UNKNOWN
from app.learners.audit.sample import AGREED
from app.learners.events import Event, Rechecked, RecheckSkipped
from app.learners.history import History
from app.learners.knowledge import MAX_SKIPS
from app.learners.ledger import Ledger

# Someone who gets a row again has answered at least so many others since, if there were any.
SPACING = 20
# A decoy is one of the so many agreeing draws that lie nearest to the draw that it hides.
NEAR = 4


@dataclass(frozen=True)
class Taker:
    """The person who asks for rows."""

    person: int = 0
    colleagues: Set[int] = frozenset()  # The others who are at work now.
    held: Set[int] = frozenset()  # The rows that anyone holds.


def nobody_can(ledger: Ledger, row: int, people: Set[int]) -> bool:
    """Whether all of these people have skipped the row, or enough others have."""
    skippers = _skippers(ledger, row)
    return people <= skippers or len(skippers) >= MAX_SKIPS


class Dispatch:
    """It serves one request for rows."""

    def __init__(self, history: History, taker: Taker) -> None:
        self._history, self._taker = history, taker
        self._ledger, self._book = history.ledger, history.ledger.rechecks
        self.held = set(taker.held)

    def chore(self) -> Event | None:
        """An event that the open rechecks call for: giving one up, or hiding it with a decoy."""
        for row in self._free():
            if nobody_can(self._ledger, row, {self._taker.person, *self._taker.colleagues}):
                return RecheckSkipped(row)
            if not self._taker.colleagues and (decoy := self._decoy_for(row)) is not None:
                return Rechecked(decoy, "decoy", hides=row)
        return None

    def due(self) -> int | None:
        """A row that the person may have now. The one that they saw longest ago comes first."""
        row = self.earliest()
        return row if row is not None and self._distance(row) >= SPACING else None

    def earliest(self) -> int | None:
        """The row that is the next to be due for the person."""
        budget = self._history.config.budget
        is_spent = budget is not None and self._ledger.spent + len(self.held) >= budget
        rows = [
            row
            for row in self._free()
            if self._is_theirs(row) and not (is_spent and self._is_unpaid(row))
        ]
        return max(rows, key=self._distance, default=None)

    def wants_fillers(self) -> bool:
        """Whether the audit waits for a recheck that this person has seen too recently."""
        audit, left = self._history.running_audit, self._history.budget_left
        if audit is None or (left is not None and left <= SPACING):
            return False
        return any(row in audit.sample.places and self._is_theirs(row) for row in self._free())

    def _free(self) -> list[int]:
        if not self._book.open or (self._history.certified and not self._history.running_audit):
            return []
        return sorted(self._book.open - self.held)

    def _is_unpaid(self, row: int) -> bool:
        return (row, self._book.latest(row)) not in self._book.answered

    def _is_theirs(self, row: int) -> bool:
        """A recheck goes to whoever at work has answered the row least often."""
        skippers = _skippers(self._ledger, row)
        people = [said.person for said in self._ledger.opinions.get(row, ())]
        own = people.count(self._taker.person)
        others = self._taker.colleagues - skippers
        return self._taker.person not in skippers and all(own <= people.count(p) for p in others)

    def _distance(self, row: int) -> float:
        since = self._book.rows_since(row, self._taker.person)
        return float("inf") if since is None else since

    def _decoy_for(self, row: int) -> int | None:
        """An agreeing draw to repeat, if the person is to get this one again for disagreeing."""
        audit, person = self._history.running_audit, self._taker.person
        if audit is None or row not in audit.sample.places or row in self._book.hidden:
            return None
        if self._history.budget_left == 0:
            return None
        sample = audit.sample

        def is_own(drawn: int) -> bool:
            return any(said.person == person for said in sample.heard[drawn])

        if not is_own(row) or self._book.latest(row) not in sample.asked[row][1:]:
            return None
        if self._distance(row) < SPACING // 2:
            return None  # The draws after it are not answered yet, and are to have their chance.
        agreeing = [
            drawn
            for drawn, asked in sample.asked.items()
            if asked == [self._book.latest(drawn)] and sample.mark_of(drawn) == AGREED
            if is_own(drawn) and drawn not in self._ledger.ruled
        ]
        agreeing.sort(key=lambda drawn: abs(sample.places[drawn] - sample.places[row]))
        chance = random.Random(f"{audit.start.seed} {row}")
        return chance.choice(agreeing[:NEAR]) if agreeing else None


def _skippers(ledger: Ledger, row: int) -> set[int]:
    return {said.person for said in ledger.opinions.get(row, ()) if said.answer == UNKNOWN}
