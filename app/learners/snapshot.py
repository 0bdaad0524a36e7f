"""A copy of all that slow work needs to know of a pool. Later events do not change it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked
from app.learners.hints import NO_HINTS, Hints
from app.learners.knowledge import Source
from app.learners.labeling import Guesses, Labeling
from app.learners.partial_labels import PartialLabels
from app.learners.tasks.task import Task

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel


@dataclass(frozen=True)
class Snapshot:
    geometry: Geometry
    seed: int
    propagator: str
    people: Labeling  # the labels that stand without the machine
    given: Ints  # imported and bulk labels
    answers: dict[int, int]
    skipped: frozenset[int]
    draws: dict[int, Asked]
    hints: Hints = NO_HINTS
    # The model that was fitted last. It is used again if it was fitted on these same labels.
    model: "Model | SetModel | None" = None
    # What the strategy has to add: its own labels for all rows, and those that it inferred.
    own_guesses: Callable[[], Guesses] | None = None
    inferred: Callable[[], Ints] | None = None
    # The rows whose answer stands, but is in doubt until a recheck has settled it.
    doubted: frozenset[int] = frozenset()
    find: int | None = None  # the label that the pool looks for
    partial: PartialLabels | None = None  # Only where a row has several labels.

    @property
    def task(self) -> Task:
        return self.people.task

    def has_sought(self, labels: Ints) -> Bools:
        assert self.find is not None
        return self.task.has(labels, self.find)

    def partial_hits(self) -> Ints:
        """The rows whose set is not settled, but that people have given the sought label."""
        assert self.find is not None
        return np.empty(0, np.int64) if self.partial is None else self.partial.having(self.find)

    def doubting(self, rows: Collection[int]) -> "Snapshot":
        return replace(self, doubted=self.doubted.union(rows))

    @property
    def under_check(self) -> Bools:
        """The rows whose imported label stands, in a pool that checks such labels."""
        return np.isnan(self.people.confidence)

    @property
    def answered(self) -> Ints:
        """Each row's standing answer, or UNKNOWN."""
        return np.where(self.people.sources == Source.HUMAN, self.people.labels, UNKNOWN)

    @property
    def examples(self) -> Ints:
        """The labels that the machine learns from: those not in doubt, and a class's only ones."""
        labels = self.people.labels
        if not self.doubted:
            return labels
        rows, examples = np.array(list(self.doubted)), labels.copy()
        examples[rows] = UNKNOWN
        needed = rows[self.task.members(labels[rows]) @ (self.task.totals(examples) == 0)]
        examples[needed] = labels[needed]
        return examples
