"""The labeling that an audit is about, and the rows that the audit cannot vouch for."""

from collections.abc import Collection, Iterator, Set
from dataclasses import replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from app.arrays import UNKNOWN, Ints, relabeled
from app.geometry.matrices import spans
from app.learners.audit.standing import Basis
from app.learners.events import (
    Answered,
    AuditStarted,
    BulkLabeled,
    Configured,
    Event,
    Imported,
    OpinionsChanged,
)
from app.learners.labeling import Guesses, Labeling, settled, under_ticks
from app.learners.ledger import Ledger
from app.learners.tasks.task import Task

# People may correct this many labels after the freeze at no cost, since their word counts as right.
# Each further one counts as wrong, because the export is then moving away from what was audited.
FREE_CORRECTIONS = 10
PIECE_ROWS = 10_000


class Frozen:
    def __init__(self, start: AuditStarted, ledger: Ledger) -> None:
        self._ledger, self._start = ledger, start
        self.fallible, self._doubting = ledger.fallible, ledger.checks_imported
        # The machine's labels as frozen. In `guesses` they are under the labels that people have
        # ticked, where a row has several. Only a set that the log lists can be followed.
        self.machine = start.labels
        self.guesses, self.is_lost = Guesses(start.labels, start.confidence), False
        self._revisions = ledger.aside.revisions
        self.at_first = self._under_answers()
        self.labels = self.at_first.labels  # A merge renumbers these, and leaves `at_first`.
        # With trusted annotators, answered rows are never drawn. Nor are open and skipped ones,
        # because the machine's guess for them may have been shown.
        self._exempt = set(ledger.ruled if self.fallible else ledger.answers)
        self.weights = start.weights.copy()
        self.weights[[*self._exempt, *(() if self.fallible else ledger.draws)]] = 0
        self._unsettled = ledger.open | ledger.skipped | ledger.disputed
        self._was_answered = frozenset(ledger.answers)
        self._changed: set[int] = set()  # Their standing answer is not their frozen label.
        # Their standing answer was another label, until a merge made it one with the frozen label.
        self.merged_rows: set[int] = set()
        self.drawn: Collection[int] = ()  # The audit's own rows, which its sample accounts for.
        # The rows of another audit that is running and rechecks. They keep their frozen label until
        # it ends, or else this audit's bound would tell people which of their answers disagreed.
        self.held_back: Collection[int] = ()
        self._find_uncovered()

    def apply(self, event: Event) -> None:
        """Update the rows that count as wrong, for an event that the ledger has already applied."""
        match event:
            case Answered(row, label):
                if self._uncovered[row]:
                    (self._answered.discard if label == UNKNOWN else self._answered.add)(row)
                differs = label != UNKNOWN and self.loses(row, label)
                (self._changed.add if differs else self._changed.discard)(row)
                self.merged_rows.discard(row)
            case BulkLabeled() | Imported() | Configured(relabel=list()):
                self._follow_given()
            case OpinionsChanged() if self._revisions != self._ledger.aside.revisions:
                self._follow_given()

    def relabel(self, new: list[int]) -> None:
        self.labels, self.machine = relabeled(self.labels, new), relabeled(self.machine, new)
        self.guesses = replace(self.guesses, labels=relabeled(self.guesses.labels, new))
        answers = self._ledger.answers  # An audit that is void has not followed them.
        differed = self._changed & answers.keys()
        self._changed = {row for row in differed if self.loses(row, answers[row])}
        self.merged_rows |= differed - self._changed

    def loses(self, row: int, answer: int) -> bool:
        """Whether this answer shows the row's frozen label to be wrong."""
        return not self._ledger.task.agree(int(self.labels[row]), answer)

    def unaudited(self, rejected: Set[int]) -> int:
        """Count the rows that the bound must take as wrong, because no draw vouches for them.

        The `rejected` rows are counted by the audit itself.
        """
        return self._uncovered_count - len(self._answered) + len(self._doubtful(rejected))

    def basis(self, rejected: Set[int], hopeful: bool = False) -> Ints:
        """Each row's `Basis`. If `hopeful`, open rows are taken to get their frozen label."""
        ledger = self._ledger
        basis: Ints = self._uncovered * np.int8(Basis.ASSUMED_WRONG)
        basis[list(self._answered)] = Basis.AUDITED
        final = ledger.ruled if self.fallible else ledger.answers.keys() - ledger.disputed
        basis[list(final)] = Basis.ON_TRUST
        basis[list(self._doubtful(rejected))] = Basis.ASSUMED_WRONG
        if hopeful:
            basis[list(ledger.open)] = Basis.AUDITED if self.fallible else Basis.ON_TRUST
        return basis

    def final(self, rows: Ints) -> Ints:
        """These rows' labels in `labeling`."""
        known = self._ledger.known[rows]
        held = [row for row in self.held_back if row not in self._ledger.ruled]
        labels = np.where(known == UNKNOWN, self.guesses.labels[rows], known)
        return np.where(np.isin(rows, held), self.labels[rows], labels) if held else labels

    def listed(self, basis: Ints) -> Ints:
        """The rows that are not simply audited under their frozen label."""
        is_listed = basis != Basis.AUDITED
        is_listed[[*self._changed, *self._answered]] = True
        return np.flatnonzero(is_listed)

    def corrections(self) -> set[int]:
        """The rows outside the audit that an admin has overruled, or whose answer was changed."""
        revised = self._changed & self._ledger.ruled
        if not self.fallible:
            revised |= self._changed & self._was_answered
        return {row for row in revised - self._unsettled if row not in self.drawn}

    def found_wrong(self) -> Ints:
        """The rows whose frozen label people's final word has shown to be wrong."""
        rows = self.corrections() if self.fallible else self._changed - self._unsettled
        return np.array(list(rows), np.int64)

    def labeling(self) -> Labeling:
        """Return the frozen labels, with people's current labels in place where they gave any."""
        now = self._under_answers()
        rows = [row for row in self.held_back if row not in self._ledger.ruled]
        now.labels[rows], now.sources[rows] = self.labels[rows], self.at_first.sources[rows]
        return now

    @cached_property
    def digest(self) -> str:
        """It depends on nothing that changes, so any thread may ask for it."""
        first, start = self.at_first, self._start
        return frozen_digest(first.labels, first.task, self.weights, start.tiers, start.rules)

    def _under_answers(self) -> Labeling:
        guesses = replace(self.guesses, task=self._ledger.task)
        return settled(self._ledger, self._doubting).over(guesses, self._start.inferred)

    def _doubtful(self, rejected: Set[int]) -> set[int]:
        """The answered rows that count as wrong."""
        ledger = self._ledger
        if self.fallible:
            lapsed = (self._exempt - ledger.ruled) & ledger.answers.keys()
            rows = (self._changed - rejected - ledger.ruled) | lapsed
        else:
            rows = {row for row in ledger.disputed if row < len(self.weights)}
        shown = {row for row in rows if row not in self.held_back or not self.weights[row]}
        return shown | self._costly_corrections()

    def _costly_corrections(self) -> set[int]:
        if len(self._changed) <= FREE_CORRECTIONS:
            return set()
        return set(sorted(self.corrections() - self._ledger.disputed)[FREE_CORRECTIONS:])

    def _follow_given(self) -> None:
        ledger = self._ledger
        machine = replace(self.guesses, labels=self.machine, task=ledger.task)
        guesses = under_ticks(machine, ledger.task, ledger.partial(under_answers=True))
        self._revisions = ledger.aside.revisions
        self.is_lost = guesses.task is not ledger.task
        if not self.is_lost:
            self.guesses = guesses
            self._find_uncovered()

    def _find_uncovered(self) -> None:
        """Find the rows that no draw could reach, or whose label is no longer the one audited."""
        given = self._ledger.given()
        moved = np.where(given == UNKNOWN, self.guesses.labels, given) != self.labels
        self._uncovered = moved | (self.weights == 0)
        self._uncovered_count = int(np.count_nonzero(self._uncovered))
        self._answered = {row for row in self._ledger.answers if self._uncovered[row]}


def frozen_file(labels: Ints, task: Task, weights: Ints, tiers: Ints | None) -> Iterator[bytes]:
    """The evidence's frozen.csv, in pieces. It has no names, so renaming does not change it."""
    if task.is_multi:
        sets, places = np.unique(labels, return_inverse=True)
        cells = [" ".join(map(str, task.labels_of(each))) for each in sets.tolist()]
        labels = np.where(sets == UNKNOWN, str(UNKNOWN), np.array(cells, object))[places]
    columns = [labels, weights] if tiers is None else [labels, weights, tiers]
    line = ",".join(["{}"] * (len(columns) + 1)) + "\n"
    yield line.format("row", "label_number", "weight", "tier").encode()
    for span in spans(len(labels), PIECE_ROWS):
        values = (column[span].tolist() for column in columns)
        yield "".join(map(line.format, range(len(labels))[span], *values)).encode()


def frozen_digest(labels: Ints, task: Task, weights: Ints, tiers: Ints | None, rules: int) -> str:
    """The hash in an audit's report. Under rules 1, it is that of the labels as 32-bit numbers."""
    if rules == 1:
        return sha256(labels.astype("<i4").tobytes()).hexdigest()
    digest = sha256()
    for piece in frozen_file(labels, task, weights, tiers):
        digest.update(piece)
    return digest.hexdigest()
