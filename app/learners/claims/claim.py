"""What every claim provides: its parts, what they say together, and when that is enough."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from app.learners.audit.bounds import allowed_wrong
from app.learners.claims.part import Part
from app.learners.tasks.task import Task

if TYPE_CHECKING:
    from app.learners.audit.balance import Balance


class Targets(NamedTuple):
    error: float | None = None
    recall: float | None = None
    precision: float | None = None


class Claim(ABC):
    """The statement that at most so many rows of each part have that part's loss.

    The audit engine draws rows, asks people blind, and gives a `Balance` for each part. Its proof
    needs only that the parts are fixed before the first draw, and that a row's loss follows from
    its frozen label and its answer.
    """

    # Whether each part is tested only once those before it have passed, so that all may spend the
    # whole of the audit's δ. Otherwise they share it.
    is_ordered: ClassVar[bool] = False

    def __init__(self, parts: int, find: int | None, task: Callable[[], Task]) -> None:
        """`parts` counts the terms that the audit has for parts, and `find` is their label.

        `task` gives the pool's task as it is now, since later answers may name new sets.
        """
        self.count, self.find, self.task = parts, find, task

    def parts(self) -> list[Part]:
        return [Part()]

    def statement(self, balances: Sequence["Balance"]) -> dict[str, Any]:
        """The fields of the certificate that depend on the claim."""
        return about(balances[0])

    @abstractmethod
    def is_shown(self, balances: Sequence["Balance"], targets: Targets) -> bool:
        """Whether a sequential audit has nothing left to show."""

    @abstractmethod
    def is_hopeless(self, balances: Sequence["Balance"], targets: Targets, progress: float) -> bool:
        """Whether it should stop without that, after this share of the expected draws."""

    def part_under_test(self, balances: Sequence["Balance"]) -> int:
        """For a claim that `is_ordered`."""
        return 0

    def cut_short(self, balances: Sequence["Balance"], is_spent: bool) -> str | None:
        """How it ends if it is hopeless, or else if the budget `is_spent`. None lets it wait."""
        return None if is_spent else "failed"


def about(balance: "Balance") -> dict[str, Any]:
    return {"rows": balance.rows, "wrong_at_most": balance.bound, "on_trust": balance.on_trust}


def allowed(balance: "Balance", targets: Targets) -> int:
    return allowed_wrong(targets.error or 0, balance.rows)
