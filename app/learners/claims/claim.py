"""What every claim provides: a population, a loss and a δ."""

from abc import ABC, abstractmethod

from app.arrays import Bools, Floats, Ints
from app.learners.tasks.task import Task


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

    def delta(self, number: int, confidence: float) -> float:
        """The chance of a false statement that the pool's audit with this number may spend.

        The sum of 0.6 / j² is below 1, so all certificates of a pool hold together.
        """
        return 0.6 * (1 - confidence) / number**2
