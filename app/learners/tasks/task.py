"""What every task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints


class Task(ABC):
    """Says what an answer is, when two agree, and how one is written.

    The log, the audit and the export hold an answer as one number from 0 up. Only the task knows
    which labels that number stands for. A label is given by its position in the pool's labels.

    A task is a value. A method that needs a number for a new answer returns a new task, in which
    the old numbers keep their meaning.
    """

    is_multi: ClassVar[bool] = False  # Whether a row has any number of labels.

    def __init__(self, classes: int = 0) -> None:
        self.classes = classes

    @abstractmethod
    def answers_of(self, sets: Sequence[Sequence[int]]) -> tuple[Self, Ints]:
        """The answer that names each list of labels. Raises `Invalid` if there can be none."""

    @abstractmethod
    def adopt(self, other: Self, answers: Ints) -> tuple[Self, Ints]:
        """This task's numbers for the answers of another, which has the same labels."""

    @abstractmethod
    def after(self, classes: int, relabel: Sequence[int] | None) -> tuple[Self, list[int] | None]:
        """The task once labels are added or merged, and each answer's new number if any changes."""

    @abstractmethod
    def labels_of(self, answer: int) -> list[int]:
        """The labels that an answer gives a row."""

    @abstractmethod
    def has(self, answers: Ints, label: int) -> Bools:
        """Whether each answer gives this label. UNKNOWN gives none."""

    @abstractmethod
    def members(self, answers: Ints) -> Bools:
        """`has` for every label, along one more axis."""

    @abstractmethod
    def totals(self, answers: Ints, weights: Floats | None = None) -> Array:
        """For each label, the count or the weight of the answers that give it."""

    @abstractmethod
    def written(self, answer: int, names: Sequence[str]) -> str | list[str]:
        """The answer as the export writes it, given the names of the pool's labels."""

    def agree(self, first: int, second: int) -> bool:
        """Whether two answers say the same of a row. The first may be UNKNOWN."""
        return first == second

    def is_whole(self, answers: Ints) -> Bools:
        """Whether each answer settles every label. Only such an answer can stand for a row."""
        return np.asarray(answers != UNKNOWN)
