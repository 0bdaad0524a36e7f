"""Each row has exactly one label, and an answer is that label's position."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints
from app.errors import Invalid
from app.learners.tasks.task import Task


class SingleLabel(Task):
    def answers_of(self, sets: Sequence[Sequence[int]]) -> tuple[Self, Ints]:
        for labels in sets:
            if len(labels) != 1:
                raise Invalid(
                    f"A row of this pool has one label, and {len(labels)} were given. "
                    "Rows with several labels need a pool with the option multi_label."
                )
        return self, np.array([labels[0] for labels in sets], np.int32)

    def adopt(self, other: Self, answers: Ints) -> tuple[Self, Ints]:
        return self, answers

    def after(self, classes: int, relabel: Sequence[int] | None) -> tuple[Self, list[int] | None]:
        return type(self)(classes), None if relabel is None else list(relabel)

    def labels_of(self, answer: int) -> list[int]:
        return [] if answer == UNKNOWN else [answer]

    def has(self, answers: Ints, label: int) -> Bools:
        return np.asarray(answers == label)

    def members(self, answers: Ints) -> Bools:
        return np.asarray(answers[..., None] == np.arange(self.classes))

    def totals(self, answers: Ints, weights: Floats | None = None) -> Array:
        return np.bincount(answers - UNKNOWN, weights, self.classes + 1)[1:]

    def written(self, answer: int, names: Sequence[str]) -> str:
        return names[answer]
