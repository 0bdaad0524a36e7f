"""What every task provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence


class Task(ABC):
    """Says what an answer is, when two agree, and how one is written.

    The log, the audit and the export hold an answer as one number from 0 up. Only the task knows
    which labels that number stands for. A label is given by its position in the pool's labels.
    """

    @abstractmethod
    def answer_of(self, labels: Sequence[int]) -> int:
        """The answer that names these labels. Raises `Invalid` if no answer can name them all."""

    @abstractmethod
    def agree(self, first: int, second: int) -> bool:
        """Whether two answers say the same of a row. The first may be UNKNOWN."""

    @abstractmethod
    def written(self, answer: int, names: Sequence[str]) -> str:
        """The answer as the export writes it, given the names of the pool's labels."""
