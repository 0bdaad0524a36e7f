"""What every strategy provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict

from app.arrays import Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked, Event, Noted
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.shape import Shape

if TYPE_CHECKING:
    from app.learners.models.model import Model

# Slow work on its own copy of what it needs, so that it is safe in any thread. Its result goes to
# `Strategy.adopt`, by which time more events may have been observed.
Refit: TypeAlias = Callable[[], Any]


class Pause(Enum):
    """Why there is no next query. The values are the API's `done` and `waiting`."""

    BUDGET = "budget"
    CERTIFIED = "certified"
    EXHAUSTED = "exhausted"
    OTHERS = "others"
    COMPUTING = "computing"
    ADMIN = "admin"

    @property
    def is_final(self) -> bool:
        return self in (Pause.BUDGET, Pause.CERTIFIED, Pause.EXHAUSTED)


class StrategyOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Strategy(ABC):
    """Chooses rows to ask. `propose` and `observe` run inside requests, so they take milliseconds.

    A strategy may begin in mid-project: the ledger that it is built on can already hold answers,
    open rows and imported labels. Only `observe` and `adopt` may change what it will do. A restart
    repeats those calls from the log, and so arrives at the same state.
    """

    Options: ClassVar[type[StrategyOptions]] = StrategyOptions
    # The propagator used unless the admin names another.
    propagator: ClassVar[str]
    # True if `adopt` replaces all that earlier refits left. A restart then repeats only the last.
    last_refit_suffices: ClassVar[bool] = False

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        self.geometry = geometry
        self.ledger = ledger
        self.options = options
        self.seed = seed

    @classmethod  # noqa: B027
    def check(cls, shape: Shape, options: Any) -> None:
        """Raise `Invalid`, naming an alternative, if the strategy does not fit such a pool."""

    @abstractmethod
    def propose(self, rng: np.random.Generator) -> Asked | Noted | Pause:
        """The next step, which comes back through `observe` to take effect.

        Ask only available rows. After `Noted` the loop calls again, so long work goes in pieces.
        """

    def observe(self, event: Event, previous: int) -> None:  # noqa: B027
        """Follow an event that the ledger already shows. `previous` is the answer it replaced."""

    def wants_refit(self) -> bool:
        return False

    def refit(self) -> Refit:
        """Copy what the work needs, and return the work. One refit runs at a time."""
        raise NotImplementedError

    def adopt(self, result: Any) -> None:
        """Take over the result of a refit."""
        raise NotImplementedError

    def model(self) -> "Model | None":
        """The stack from its last refit, if it fits one, for others to share."""
        return None

    def guesses(self) -> Callable[[], Guesses] | None:
        """Work on a snapshot that stands in for its own propagator, or None to run that one."""
        return None

    def inferred(self) -> Callable[[], Ints] | None:
        """Work on a snapshot that gives, per row, the label settled without asking, or UNKNOWN."""
        return None

    def likely(self, row: int) -> list[int]:
        """A few likely labels of an open row, best first, if they are cheap to tell."""
        return []

    def notice(self) -> str | None:
        """What the admin must be told, as when the strategy pauses for them."""
        return None

    def describe(self) -> dict[str, Any]:
        """JSON for `GET /pools/{id}/learner`. Keys `label` and `counts` are in class numbers."""
        return {}
