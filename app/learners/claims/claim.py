"""What every claim provides: a population, a loss and a δ."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from app.arrays import Bools, Floats, Ints
from app.learners.tasks.task import Task

FIRST_SHARE = 0.9


class Claim(ABC):
    """The statement that at most so many rows of a population have a loss.

    The audit engine draws from the population, asks people blind, and bounds the number of rows
    with a loss. Its proof needs only that the population is fixed before the first draw, and that
    a row's loss follows from its frozen label and its answer.
    """

    @abstractmethod
    def population(self, labels: Ints, confidence: Floats) -> Bools:
        """Which rows the claim is about, given the frozen labels and the machine's confidence."""

    @abstractmethod
    def loses(self, task: Task, label: int, answer: int) -> bool:
        """Whether a row with this frozen label counts against the claim, given its answer."""

    def delta(self, spent: Sequence[float], confidence: float) -> float:
        """The chance of a false statement that the pool's next audit may spend.

        `spent` are the shares of δ that its earlier audits took. Most pools need one audit, so the
        first gets most. Audit number j gets one j-th of what is left, so all hold together.
        """
        share = (1 - sum(spent)) / (len(spent) + 1) if spent else FIRST_SHARE
        return share * (1 - confidence)
