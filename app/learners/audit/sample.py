"""The rows that an audit drew, in the order drawn, and how each of them counts."""

from abc import ABC, abstractmethod
from array import array

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.audit.draws import Draws, TieredDraws
from app.learners.audit.frozen import Frozen
from app.learners.audit.standing import Standing, said_instead, said_of
from app.learners.events import (
    Asked,
    AuditStarted,
    Event,
    Forfeited,
    OpinionsChanged,
    Rechecked,
)
from app.learners.knowledge import Opinion, renumbered
from app.learners.ledger import Ledger

AUDIT = "audit"  # An audit's queries are logged with this name as their strategy or purpose.

# A draw is open until people have decided it, and then it counts as agreed or as wrong.
OPEN = 0
AGREED = 1  # People who did not see the frozen label gave that label.
WRONG = 2  # Every other outcome counts as wrong, and that includes a skip.


class Sample(ABC):
    """Its two kinds differ in how many answers decide a draw."""

    def __init__(self, frozen: Frozen, ledger: Ledger, start: AuditStarted) -> None:
        self._frozen, self._ledger, self._start = frozen, ledger, start
        self._draws = Draws(start.seed, frozen.weights, start.rules)
        self._tiered = None
        if start.tiers is not None:
            self._tiered = TieredDraws(self._draws, frozen.weights, start.tiers)
        self.places: dict[int, int] = {}  # Each drawn row's position in the order of the draws.
        frozen.drawn = self.places
        # For each drawn row, the numbers of the rechecks that the audit asked for. The number 0
        # stands for the row's first query.
        self.asked: dict[int, list[int]] = {}
        # Every reply to those, in the order given, even if it was undone later.
        self.heard: dict[int, list[Opinion]] = {}
        self._weights = array("q")
        self._marks = array("b")
        self._lost: set[int] = set()  # These rows count as wrong, whatever is answered later.

    def __len__(self) -> int:
        return len(self.places)

    @property
    def weights(self) -> Ints:
        return np.array(self._weights)

    @property
    def marks(self) -> Ints:
        return np.array(self._marks)

    def mark_of(self, row: int) -> int:
        return self._marks[self.places[row]]

    def next_draw(self, tier: int) -> Asked | Rechecked | Forfeited | None:
        """The event that puts the next row to people. At least one row must remain.

        In an audit with tiers, it is from those up to `tier`, or None if they are all drawn.
        """
        if self._tiered is None:
            row = self._draws.after(self.places)
        elif (found := self._tiered.first_unasked(tier, self.places)) is None:
            return None
        else:
            row = found
        if row in self._ledger.answers or row in self._ledger.draws:
            return self._asked_again(row)
        label, confidence = int(self._frozen.labels[row]), float(self._start.confidence[row])
        return Asked(row, AUDIT, prediction=label, confidence=confidence)

    def add(self, event: Asked | Rechecked | Forfeited) -> None:
        """Take note of a draw, or of a further recheck of one."""
        row = event.row
        if row not in self.places:
            self.places[row] = len(self)
            self.asked[row], self.heard[row] = [], []
            self._weights.append(int(self._frozen.weights[row]))
            self._marks.append(OPEN)
        if isinstance(event, Forfeited):
            self._lost.add(row)
        else:
            is_first = isinstance(event, Asked)
            self.asked[row].append(0 if is_first else self._ledger.rechecks.latest(row))
        self._update(row)

    def apply(self, event: Event) -> None:
        """Update how a draw counts, for an event that the ledger has already applied."""
        if (row := getattr(event, "row", None)) not in self.places:
            return
        assert row is not None
        if isinstance(event, OpinionsChanged):
            self.heard[row] += [
                opinion
                for opinion in self._ledger.opinions.get(row, ())
                if opinion.recheck in self.asked[row] or opinion.ruling
                if opinion not in self.heard[row]
            ]
        self._follow(row, event)
        self._update(row)

    def relabel(self, new: list[int]) -> None:
        self.heard = {row: list(renumbered(heard, new)) for row, heard in self.heard.items()}

    def seal(self) -> None:
        """Make the wrong draws final, so that a second look at them cannot improve the result."""
        self._lost |= {row for row, at in self.places.items() if self._marks[at] == WRONG}

    def unbroken(self) -> int:
        """Count the draws before the first open one.

        Only these may be used. Easy rows are answered first, so the later answers are a biased
        sample.
        """
        marks = self._marks.tobytes()
        return marks.index(OPEN) if OPEN in marks else len(marks)

    def answered(self, counted: int) -> int:
        """Count those of the first draws that have an answer, or that nobody can answer.

        It does not matter here what the answer is, nor whether it is to be rechecked.
        """

        def is_answered(row: int) -> bool:
            given = [said for said in self.heard[row] if said.answer != UNKNOWN]
            standing = self._ledger.opinions.get(row, ())
            return any(said in standing for said in given) if given else self.mark_of(row) != OPEN

        return sum(is_answered(row) for row, at in self.places.items() if at < counted)

    def standing(self, counted: int, hopeful: bool = False) -> Standing:
        """With the first `counted` draws. An open one counts as wrong, unless `hopeful`."""
        frozen, marks = self._frozen, self.marks[:counted]
        drawn = np.fromiter(self.places, np.int64, len(marks))
        wrong = marks == WRONG if hopeful else marks != AGREED
        rows = drawn[wrong]
        instead = [
            said_instead(
                frozen.labels.item(row),
                final,
                [*self.heard[row], *self._ledger.opinions.get(row, ())],
                self._ledger.task,
                row in frozen.merged_rows,
            )
            for row, final in zip(rows.tolist(), frozen.final(rows).tolist(), strict=True)
        ]
        said, also = said_of(frozen.labels[drawn], wrong, instead)
        basis = frozen.basis(self.rejected(counted, hopeful), hopeful)
        listed = frozen.listed(basis)
        corrected = np.zeros(len(listed), np.bool_)
        corrected[listed.searchsorted(list(self.corrected()))] = True
        order = None if self._tiered is None else self._tiered.order(self.places)
        final = frozen.final(listed)
        return Standing(drawn, wrong, said, listed, final, basis[listed], corrected, order, also)

    def corrected(self) -> set[int]:
        """The wrong labels that the audit has put right, and that the bound need not count."""
        return set()

    def rejected(self, counted: int, hopeful: bool = False) -> set[int]:
        """Those of the first draws that the bound counts as wrong, whatever their label is now."""
        return set()

    def wanting_recheck(self, counted: int) -> int | None:
        """The first of so many draws that needs one more answer than has been asked for."""
        return None

    @abstractmethod
    def _asked_again(self, row: int) -> Rechecked | Forfeited:
        """What to do with a drawn row that was asked or answered before."""

    @abstractmethod
    def _follow(self, row: int, event: Event) -> None:
        """Take note of an event about a drawn row."""

    @abstractmethod
    def _mark(self, row: int) -> int:
        """How a row counts that is not lost."""

    def _update(self, row: int) -> None:
        self._marks[self.places[row]] = WRONG if row in self._lost else self._mark(row)
