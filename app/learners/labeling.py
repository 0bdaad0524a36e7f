"""A label for every row, and where each came from."""

from dataclasses import dataclass, field, replace

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.knowledge import Source
from app.learners.ledger import Ledger
from app.learners.partial_labels import PartialLabels
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.single_label import SingleLabel
from app.learners.tasks.task import Task


@dataclass(frozen=True)
class Guesses:
    """A machine's label for every row, UNKNOWN while nothing is known, with confidences in 0..1."""

    labels: Ints
    confidence: Floats
    task: Task = field(default_factory=SingleLabel)  # It says what the labels' numbers stand for.

    @classmethod
    def unknown(cls, rows: int) -> "Guesses":
        return cls(np.full(rows, UNKNOWN, np.int32), np.zeros(rows, np.float32))


@dataclass(frozen=True)
class Labeling:
    labels: Ints
    sources: Ints
    confidence: Floats
    task: Task = field(default_factory=SingleLabel)

    def over(self, guesses: Guesses, inferred: Bools) -> "Labeling":
        """This labeling, with the machine's labels and confidences in its gaps."""
        gaps = self.labels == UNKNOWN
        task, guessed = self.task.adopt(guesses.task, guesses.labels)
        return Labeling(
            np.where(gaps, guessed, self.labels).astype(np.int32),
            np.where(gaps & inferred, np.int8(Source.INFERRED), self.sources),
            np.where(gaps | np.isnan(self.confidence), guesses.confidence, self.confidence),
            task,
        )

    def updated(self, people: "Labeling") -> "Labeling":
        """This labeling under people's labels as they stand now, without asking the machine again.

        A label that people have taken back stays as a guess without any confidence. Nor has an
        imported label under check any, if it stands again and the machine has yet to judge it.
        """
        unsaid = people.labels == UNKNOWN
        by_machine = unsaid & (self.sources <= Source.INFERRED)
        judged = np.isnan(people.confidence) & (self.sources == Source.IMPORTED)
        task, labels = people.task.adopt(self.task, self.labels)
        return Labeling(
            np.where(unsaid, labels, people.labels),
            np.where(by_machine, self.sources, people.sources),
            np.where(by_machine | judged, self.confidence, np.nan_to_num(people.confidence)),
            task,
        )

    def first(self, rows: int) -> "Labeling":
        return Labeling(self.labels[:rows], self.sources[:rows], self.confidence[:rows], self.task)


def settled(ledger: Ledger, doubting: bool | None = None) -> Labeling:
    """A copy of the labels that people gave. The other rows are UNKNOWN.

    When `doubting` imported labels, as a pool that checks them does, their confidence is NaN. It is
    for the machine to give.
    """
    sure = (ledger.known != UNKNOWN).astype(np.float32)
    if ledger.checks_imported if doubting is None else doubting:
        sure[ledger.sources == Source.IMPORTED] = np.nan
    return Labeling(ledger.known.copy(), ledger.sources.copy(), sure, ledger.task)


def under_ticks(guesses: Guesses, task: Task, partial: PartialLabels | None) -> Guesses:
    """The guesses by a task's numbers, put right where people have ticked some labels of a row."""
    task, labels = task.adopt(guesses.task, guesses.labels)
    if partial is not None and isinstance(task, MultiLabel):
        task, labels = partial.laid_over(task, labels)
    return Guesses(labels, guesses.confidence, task)


def credited(labeling: Labeling, partial: PartialLabels | None, withheld: list[int]) -> Labeling:
    """For display: a set to which the machine added no label has the source of people's ticks.

    That would tell what the machine says of the `withheld` rows, so they are left as they are.
    """
    if partial is None or not isinstance(task := labeling.task, MultiLabel):
        return labeling
    given = task.ticks_of(labeling.labels[partial.rows])
    is_theirs, sources = (given[:, 0] == partial.ticks[:, 0]).all(axis=1), labeling.sources.copy()
    is_theirs &= ~np.isin(partial.rows, withheld)
    sources[partial.rows[is_theirs]] = partial.sources[is_theirs]
    return replace(labeling, sources=sources)
