"""The sample of an audit in which a label is wrong only if two of three answers reject it."""

from collections.abc import Sequence

from app.arrays import UNKNOWN
from app.learners.audit.frozen import Frozen
from app.learners.audit.sample import AGREED, AUDIT, OPEN, WRONG, Sample
from app.learners.events import AuditStarted, Event, Forfeited, OpinionsChanged, Rechecked
from app.learners.ledger import Ledger


def outcome(rejections: Sequence[bool]) -> int:
    """The verdict on a label, given whether each answer so far has rejected it."""
    if rejections and not rejections[0]:
        return AGREED
    against = sum(rejections[:3])
    return WRONG if against >= 2 else AGREED if len(rejections) >= 3 else OPEN


class VerdictSample(Sample):
    """A row's answers from before the draw take no part, since they made the label being judged.

    A rejected label is replaced by the majority's answer, but stays in the bound: the answers that
    chose the new label cannot also vouch for it.
    """

    def __init__(self, frozen: Frozen, ledger: Ledger, start: AuditStarted) -> None:
        super().__init__(frozen, ledger, start)
        # A row and the number of a recheck that rejected its label. No undo takes this back.
        self._rejections: set[tuple[int, int]] = set()
        self._rejected: set[int] = set()
        self._undecided: set[int] = set()  # The open draws that have been rejected once.
        self._wanting: set[int] = set()
        self._confirmed: set[int] = set()  # Skipped rows to which an admin gave their label, blind.

    def rejected(self, counted: int, hopeful: bool = False) -> set[int]:
        rows = self._rejected | self._undecided if hopeful else self._rejected
        return {row for row in rows if self.places[row] < counted}

    def wanting_recheck(self, counted: int) -> int | None:
        rows = [row for row in self._wanting if self.places[row] < counted]
        return min(rows, key=self.places.__getitem__, default=None)

    def _asked_again(self, row: int) -> Rechecked | Forfeited:
        return Forfeited(row) if row in self._ledger.ruled else Rechecked(row, AUDIT)

    def _follow(self, row: int, event: Event) -> None:
        if not isinstance(event, OpinionsChanged):
            return
        answers = [said for said in self._ledger.opinions.get(row, ()) if said.answer != UNKNOWN]
        self._confirmed.discard(row)
        for said in answers:
            rejects = self._frozen.loses(row, said.answer)
            if not said.ruling:
                if rejects and said.recheck in self.asked[row]:
                    self._rejections.add((row, said.recheck))
            elif rejects or not (self.mark_of(row) == AGREED or self._is_only_skipped(row)):
                self._lost.add(row)  # The admin may have seen the frozen label.
            else:
                self._confirmed.add(row)

    def _is_only_skipped(self, row: int) -> bool:
        """Whether the row is on the page of skipped rows, which shows no label."""
        replies = [*self.heard[row], *self._ledger.opinions[row]]
        answers = [said.answer for said in replies if not said.ruling]
        return bool(answers) and all(answer == UNKNOWN for answer in answers)

    def _update(self, row: int) -> None:
        super()._update(row)
        is_open, rejections = self.mark_of(row) == OPEN, self._votes(row)
        for rows, belongs in (
            (self._rejected, outcome(rejections) == WRONG),
            (self._undecided, is_open and bool(rejections)),
            (self._wanting, is_open and not self._is_awaited(row)),
        ):
            (rows.add if belongs else rows.discard)(row)

    def _mark(self, row: int) -> int:
        if row in self._confirmed:
            return AGREED
        mark, last = outcome(self._votes(row)), self.asked[row][-1]
        if mark != OPEN or self._has_replied(row, last):
            return mark
        ledger = self._ledger
        is_given_up = (row, last) in ledger.rechecks.given_up if last else row in ledger.skipped
        return WRONG if is_given_up else OPEN

    def _votes(self, row: int) -> list[bool]:
        numbers = [number for number in self.asked[row] if self._has_replied(row, number)]
        return [(row, number) in self._rejections for number in numbers]

    def _has_replied(self, row: int, number: int) -> bool:
        return (row, number) in self._rejections or any(
            said.recheck == number and said.answer != UNKNOWN and not said.ruling
            for said in self._ledger.opinions.get(row, ())
        )

    def _is_awaited(self, row: int) -> bool:
        """Whether the row is out with people, so that the audit need not ask for it again."""
        ledger, last = self._ledger, self.asked[row][-1]
        if last:
            return ledger.rechecks.is_open(row, last)
        return row in ledger.open and not self._has_replied(row, last)
