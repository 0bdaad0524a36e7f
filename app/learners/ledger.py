"""What people have said about each row so far."""

from dataclasses import replace

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints, relabeled
from app.learners.events import (
    Answered,
    Asked,
    BulkLabeled,
    Configured,
    Disputed,
    Event,
    Imported,
    Named,
    Narrowed,
    OpinionsChanged,
    Predicted,
    Rechecked,
    RecheckSkipped,
    Reopened,
    SetsListed,
    Skipped,
)
from app.learners.growth import Growth
from app.learners.hints import NO_HINTS
from app.learners.knowledge import (
    Opinion,
    RowState,
    Source,
    renumbered,
    standing_labels,
    verdict_of,
)
from app.learners.partial_labels import PartialLabels
from app.learners.rechecks.recheck_book import RecheckBook
from app.learners.set_aside import SetAside, split_by_age
from app.learners.tasks import DEFAULT_TASK, task_named
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.task import Task
from app.learners.tasks.ticks import contradict, over


class Ledger:
    """The standing labels and open queries. Strategies read it; only events change it."""

    def __init__(self) -> None:
        self.rows = 0
        self.classes = 0
        self.task = task_named(DEFAULT_TASK)
        self._task_name = DEFAULT_TASK
        self.renumbering: list[int] = []  # The new number of each answer, as of the last merge.
        self.fallible = False  # Whether answers are rechecked, and the majority of them stands.
        self.checks_imported = False
        self.find: int | None = None  # the label that the pool looks for
        self.open_labels = False
        self.has_closed_answers = False  # Whether anyone had answered before the set was opened.
        self._added_at: list[int] = []  # The count of answers when each label was added.
        self.among: dict[int, list[int]] = {}  # For the rows of a label that was split, its parts.
        self.hints = NO_HINTS
        self._preparation = 0
        # What each person says of a row, oldest first.
        self.opinions: dict[int, tuple[Opinion, ...]] = {}
        self.aside = SetAside()  # what they said before a label was added
        self._with_skips: set[int] = set()  # the rows that have a skip among their opinions
        self.ruled: set[int] = set()  # the rows that have a ruling among them
        self.rechecks = RecheckBook()
        # Standing individual answers by row, oldest first. A correction keeps its place.
        self.answers: dict[int, int] = {}
        # Why each row was last asked, oldest first. An answer without an entry was hand-picked.
        self.draws: dict[int, Asked] = {}
        # Of the asked rows without an answer, the learner still waits for the open ones, and has
        # stopped waiting for the skipped ones. What people are shown goes by `state_of` instead.
        self.open: set[int] = set()
        self.skipped: set[int] = set()
        # Answered rows on which annotators disagree, until an admin or a majority settles it.
        self.disputed: set[int] = set()
        # The rows that two annotators answered, and whether they ever disagreed.
        self.compared: dict[int, bool] = {}
        self.imported: Ints = np.empty(0, np.int32)
        self.bulk: Ints = np.empty(0, np.int32)
        # Each row's standing label from people, or UNKNOWN, and its source.
        self.known: Ints = np.empty(0, np.int32)
        self.sources: Ints = np.empty(0, np.int8)
        # The rows that a strategy may ask: never asked, and without a known label.
        self.available: Bools = np.empty(0, np.bool_)
        # With `checks_imported`, it may also ask these: never asked, and with an imported label.
        self.checkable: Bools = np.empty(0, np.bool_)

    def apply(self, event: Event) -> None:
        match event:
            case Configured():
                self._configure(event)
            case SetsListed(sets):
                assert isinstance(self.task, MultiLabel)
                self.task = MultiLabel(self.classes, np.concatenate([self.task.sets, sets]))
            case Imported(rows, labels, sets):
                if sets is not None:
                    self.task, labels = self.task.adopt(MultiLabel(self.classes, sets), labels)
                self.imported[rows] = labels
                self._refresh_all()
            case Predicted() | Named():
                self.hints = self.hints.after(event)
            case BulkLabeled(rows, label):
                self.bulk[rows] = label
                self._refresh_all()
            case Asked(row):
                self.draws.pop(row, None)
                self.draws[row] = event
                self.available[row] = self.checkable[row] = False
                self._reopen(row)
            case Narrowed(rows, labels):
                self.among.update(dict.fromkeys(rows.tolist(), labels))
            case OpinionsChanged(row, opinions):
                self._hear(row, tuple(Opinion(*opinion) for opinion in opinions))
            case Rechecked():
                self.rechecks.ask(event)
            case RecheckSkipped(row):
                self.rechecks.give_up(row)
            case Answered(row, label):
                self._answer(row, label)
            case Skipped(row) if row in self.open:
                self.open.remove(row)
                self.skipped.add(row)
            case Reopened(row):
                self._reopen(row)
            case Disputed(row, True) if row in self.answers:
                self.disputed.add(row)
                self.compared[row] = True
            case Disputed(row, False):
                self.compared.setdefault(row, False)
                self.disputed.discard(row)

    @property
    def unconfirmed(self) -> int:
        """How many rows lack an undisputed answer. No other row's label can be wrong."""
        return self.rows - len(self.answers) + len(self.disputed)

    @property
    def spent(self) -> int:
        """What counts against the budget: the answered rows and the answered rechecks."""
        return self.labeled + len(self.rechecks.answered)

    @property
    def labeled(self) -> int:
        """How many rows were answered. One that was asked anew for an added label counts again."""
        return len(self.answers) + self.aside.rounds

    @property
    def turns(self) -> int:
        """How many rows were asked, with those whose answers an added label has set aside."""
        return len(self.draws) + self.aside.rounds

    @property
    def growth(self) -> Growth:
        return Growth.of(self._added_at, self.labeled)

    @property
    def is_growing(self) -> bool:
        """Whether labels are being added so quickly that an audit would be wasted."""
        return self.open_labels and self.unasked > 0 and self.growth.is_quick

    @property
    def has_labels(self) -> bool:
        """Whether any row has an answer, a bulk label or an imported one."""
        given = (labels.max(initial=UNKNOWN) for labels in (self.imported, self.bulk))
        return bool(self.labeled) or any(label != UNKNOWN for label in given)

    @property
    def is_waiting(self) -> bool:
        """Whether a row or a recheck is open."""
        return bool(self.open or self.rechecks.open)

    @property
    def unasked(self) -> int:
        """How many rows were neither asked nor answered, whatever labels they were given."""
        return self.rows - len(self.answers) - len(self.open) - len(self.skipped)

    def given(self) -> Ints:
        """Per row, the label that people gave it without an answer: in bulk, else in the file."""
        return standing_labels(self._given(slice(None)))[0]

    def partial(self, under_answers: bool = False) -> PartialLabels | None:
        """What people have said of the rows that have no known set. None if a row has one label.

        With `under_answers`, it also has the rows that would have none without their answer.
        """
        if not isinstance(task := self.task, MultiLabel):
            return None
        layers = {Source.IMPORTED: self.imported, Source.BULK: self.bulk}
        is_said = np.maximum.reduce([self.aside.answers, *layers.values()]) != UNKNOWN
        rows = np.flatnonzero(
            is_said & ((self.given() if under_answers else self.known) == UNKNOWN)
        )
        given, sources = standing_labels({source: each[rows] for source, each in layers.items()})
        sources[self.aside.answers[rows] != UNKNOWN] = Source.HUMAN
        ticks = over(task.ticks_of(self.aside.answers[rows]), task.ticks_of(given))
        return PartialLabels(rows, ticks, sources)

    def listing(self, task: Task) -> list[Event]:
        """The event, not yet applied, that lists the sets which a task made from this one added."""
        if task is self.task or not isinstance(task, MultiLabel):
            return []
        assert isinstance(self.task, MultiLabel)
        return [SetsListed(task.sets[len(self.task.sets) :])]

    def all_opinions(self, row: int) -> tuple[Opinion, ...]:
        return self.aside.opinions.get(row, ()) + self.opinions.get(row, ())

    def answered(self, rows: Ints | slice = slice(None)) -> Ints:
        """These rows' standing answers, or UNKNOWN."""
        return np.where(self.sources[rows] == Source.HUMAN, self.known[rows], UNKNOWN)

    def last_answers(self) -> Ints:
        """Each row's standing answer, or else the one that an added label has set aside."""
        return np.where(self.sources == Source.HUMAN, self.known, self.aside.answers)

    def state_of(self, row: int) -> RowState:
        if row in self.answers:
            return RowState.DISPUTED if row in self.disputed else RowState.ANSWERED
        if row in self.skipped or row in self._with_skips:
            return RowState.SKIPPED
        return RowState.OPEN if row in self.open else RowState.UNASKED

    def rows_in(self, state: RowState) -> set[int]:
        """The rows that are open, skipped or disputed."""
        waiting = self.open | self.skipped | self._with_skips | self.disputed
        return {row for row in waiting if self.state_of(row) is state}

    def has_lone_answer(self, row: int) -> bool:
        """Whether one answer is all that is said of the row, and it was never asked again."""
        said = self.opinions.get(row, ())
        answers = sum(opinion.answer != UNKNOWN for opinion in said)
        return answers == 1 and row not in self.ruled and row not in self.rechecks.of_row

    def doubted(self) -> frozenset[int]:
        """With fallible annotators, the rows whose answers tie or await a recheck for a doubt."""
        book = self.rechecks
        awaited = [row for row in book.open if book.of_row[row][-1].purpose == "doubt"]
        return frozenset([*self.disputed, *awaited] if self.fallible else ())

    def tie_to_break(self) -> int | None:
        """A row whose answers split evenly. Three that all differ are left to an admin."""
        book = self.rechecks
        for row in sorted(self.disputed - book.open) if self.fallible else ():
            answers = sum(opinion.answer != UNKNOWN for opinion in self.opinions.get(row, ()))
            if answers % 2 == 0 and (row, book.latest(row)) not in book.given_up:
                return row
        return None

    def consequences(self, row: int, picked: bool = False) -> list[Event]:
        """The events, not yet applied, that bring a row in line with the opinions on it.

        `picked` says that a ruling was made with the machine's label in view.
        """
        verdict = verdict_of(self.opinions.get(row, ()), self.task, self.fallible)
        events: list[Event] = []
        if verdict.answer != self.answers.get(row, UNKNOWN):
            events.append(Answered(row, verdict.answer, picked=picked and verdict.ruled))
        if verdict.compared or (row in self.disputed and verdict.answer != UNKNOWN):
            events.append(Disputed(row, verdict.disputed))
        return events

    def _hear(self, row: int, opinions: tuple[Opinion, ...]) -> None:
        opinions = self._set_aside(row, opinions)
        self.rechecks.hear(row, self.opinions.get(row, ()), opinions)
        if not self.fallible:
            self.rechecks.give_up(row)
        (self.ruled.add if any(opinion.ruling for opinion in opinions) else self.ruled.discard)(row)
        self.opinions[row] = opinions
        if not opinions:
            del self.opinions[row]
        has_skip = any(opinion.answer == UNKNOWN for opinion in opinions)
        (self._with_skips.add if has_skip else self._with_skips.discard)(row)

    def _set_aside(self, row: int, opinions: tuple[Opinion, ...]) -> tuple[Opinion, ...]:
        """Keep what was said before a label was added, and return the other opinions."""
        if not isinstance(task := self.task, MultiLabel):
            return opinions
        old, current = split_by_age(opinions, task)
        if old != self.aside.opinions.get(row, ()):
            self.aside.keep(row, old, task, self.fallible)
            self._refresh_row(row)
            self.aside.revisions += 1
        return current

    def _unsettle(self, task: MultiLabel) -> None:
        """Sort all opinions anew, now that labels were added or merged."""
        said = {row: self.all_opinions(row) for row in (*self.aside.opinions, *self.opinions)}
        for row, opinions in said.items():
            old, current = split_by_age(opinions, task)
            self.aside.keep(row, old, task, self.fallible)
            if current != self.opinions.get(row, ()):
                self.rechecks.close(row)
                self._hear(row, opinions)
        rows, answers = list(self.answers), np.array(list(self.answers.values()), np.int32)
        for row in np.array(rows, np.int64)[~task.is_whole(answers)].tolist():
            del self.answers[row]
            self.draws.pop(row, None)
            self.disputed.discard(row)
        self.draws = {
            row: replace(draw, prediction=None, confidence=None)
            if draw.prediction is not None and not task.is_whole(np.array(draw.prediction))
            else draw
            for row, draw in self.draws.items()
        }

    def _reopen(self, row: int) -> None:
        self.skipped.discard(row)
        if row in self.draws and row not in self.answers:
            self.open.add(row)

    def _answer(self, row: int, label: int) -> None:
        if label == UNKNOWN:
            self.answers.pop(row, None)
            self.disputed.discard(row)
            self._reopen(row)
        else:
            self.answers[row] = label
            self.open.discard(row)
            self.skipped.discard(row)
        self._refresh_row(row)

    def _refresh_row(self, row: int) -> None:
        self._refresh(slice(row, row + 1), np.array([self.answers.get(row, UNKNOWN)], np.int32))
        self.available[row] = self.known[row] == UNKNOWN and row not in self.draws
        is_imported = self.sources[row] == Source.IMPORTED
        self.checkable[row] = self.checks_imported and is_imported and row not in self.draws

    def _configure(self, event: Configured) -> None:
        self._resize(event.rows)
        if event.task != self._task_name:
            self.task, self._task_name = task_named(event.task), event.task
        self.task, renumbering = self.task.after(event.classes, event.relabel)
        self.fallible = event.annotators == "fallible"
        self.find = event.find
        if self.open_labels:
            # Undone answers lower the count, and no label is younger than the latest answer.
            self._added_at = [min(at, self.labeled) for at in self._added_at]
            self._added_at += [self.labeled] * (event.classes - self.classes)
        self.has_closed_answers |= bool(self.answers) and not self.open_labels
        self.open_labels = event.open_labels
        if (new := event.relabel) is not None:
            self.among = {row: sorted({new[at] for at in old}) for row, old in self.among.items()}
        self.checks_imported, self.hints = event.check_imported, self.hints.after(event)
        if not self.fallible:
            for row in list(self.rechecks.open):
                self.rechecks.give_up(row)
        if event.rows < self.rows:
            self._forget_rows_from(event.rows)
        if renumbering is not None:
            self._relabel(renumbering)
        has_other_labels = renumbering is not None or event.classes != self.classes
        if has_other_labels and isinstance(self.task, MultiLabel):
            self._unsettle(self.task)
        if event.preparation != self._preparation:
            # The tree is another one, and a draw from the old rows is not uniform over the new.
            same_rows = event.rows == self.rows
            self.draws = {
                row: replace(draw, cluster=None, uniform=draw.uniform and same_rows)
                for row, draw in self.draws.items()
            }
        self.rows, self.classes, self._preparation = event.rows, event.classes, event.preparation
        self._refresh_all()

    def _resize(self, rows: int) -> None:
        added = np.full(max(rows - self.rows, 0), UNKNOWN, np.int32)
        self.imported = np.concatenate([self.imported[:rows], added])
        self.bulk = np.concatenate([self.bulk[:rows], added])
        self.aside.answers = np.concatenate([self.aside.answers[:rows], added])

    def _forget_rows_from(self, first: int) -> None:
        """An append was undone, which is refused once anyone has an opinion on one of its rows."""
        self.draws = {row: draw for row, draw in self.draws.items() if row < first}
        self.open.intersection_update(self.draws)
        self.skipped.intersection_update(self.draws)
        self.rechecks.forget_rows_from(first)

    def _relabel(self, new: list[int]) -> None:
        self.renumbering = new
        self.imported, self.bulk = relabeled(self.imported, new), relabeled(self.bulk, new)
        self.answers = {row: new[label] for row, label in self.answers.items()}
        for said in (self.opinions, self.aside.opinions):
            said.update({row: renumbered(opinions, new) for row, opinions in said.items()})
        self.draws = {
            row: draw if draw.prediction is None else replace(draw, prediction=new[draw.prediction])
            for row, draw in self.draws.items()
        }

    def _given(self, rows: slice) -> dict[Source, Ints]:
        """A set stands only if it is whole, and no earlier answer speaks against it."""
        imported, bulk = self.imported[rows], self.bulk[rows]
        if isinstance(task := self.task, MultiLabel):
            given, earlier = np.where(bulk == UNKNOWN, imported, bulk), self.aside.answers[rows]
            stands = given != UNKNOWN
            stands[stands] = task.is_whole(given[stands])
            both = stands & (earlier != UNKNOWN)
            stands[both] = ~contradict(task.ticks_of(given[both]), task.ticks_of(earlier[both]))
            imported, bulk = np.where(stands, imported, UNKNOWN), np.where(stands, bulk, UNKNOWN)
        return {Source.IMPORTED: imported, Source.BULK: bulk}

    def _refresh(self, rows: slice, answers: Ints) -> None:
        layers = self._given(rows) | {Source.HUMAN: answers}
        self.known[rows], self.sources[rows] = standing_labels(layers)

    def _refresh_all(self) -> None:
        answers = np.full(self.rows, UNKNOWN, np.int32)
        answers[list(self.answers)] = list(self.answers.values())
        self.known, self.sources = np.empty(self.rows, np.int32), np.empty(self.rows, np.int8)
        self._refresh(slice(None), answers)
        self.available = self.known == UNKNOWN
        self.checkable = (self.sources == Source.IMPORTED) & self.checks_imported
        self.available[list(self.draws)] = self.checkable[list(self.draws)] = False
