"""The sample of an audit in which one answer decides a draw."""

from app.arrays import UNKNOWN
from app.learners.audit.frozen import Frozen
from app.learners.audit.sample import AGREED, OPEN, WRONG, Sample
from app.learners.events import Answered, Asked, AuditStarted, Event, Forfeited, Rechecked
from app.learners.ledger import Ledger


class TrustedSample(Sample):
    def __init__(self, frozen: Frozen, ledger: Ledger, start: AuditStarted) -> None:
        super().__init__(frozen, ledger, start)
        # Both go by the labels as they were when the answer was given. So a merge, which could be
        # chosen with the errors in view, neither narrows nor widens the bound.
        self._agreed: set[int] = set()
        self._differing: set[int] = set()

    def add(self, event: Asked | Rechecked | Forfeited) -> None:
        answer = self._ledger.answers.get(event.row)
        if answer is not None and self._frozen.loses(event.row, answer):
            self._differing.add(event.row)
        super().add(event)

    def corrected(self) -> set[int]:
        return self._differing - self._ledger.disputed

    def _asked_again(self, row: int) -> Forfeited:
        return Forfeited(row)

    def _follow(self, row: int, event: Event) -> None:
        if not isinstance(event, Answered):
            return
        differs = event.label != UNKNOWN and self._frozen.loses(row, event.label)
        agrees = event.label != UNKNOWN and not differs
        # Whoever finds out that their answer disagreed must gain nothing by taking it back.
        if differs and self._start.rules > 1:
            self._lost.add(row)
        # Someone who can see the machine's guess may confirm an agreement that was given blind.
        # Any other label from them makes the draw count as wrong.
        if event.picked and not (agrees and row in self._agreed):
            self._lost.add(row)
        (self._agreed.add if agrees else self._agreed.discard)(row)
        (self._differing.add if differs else self._differing.discard)(row)

    def _mark(self, row: int) -> int:
        if row in self._ledger.disputed:
            return WRONG
        if row in self._ledger.open:
            return OPEN
        return AGREED if row in self._agreed else WRONG
