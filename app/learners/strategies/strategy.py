"""What every strategy provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict

from app.arrays import Array, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked, Event, Noted
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.shape import Shape

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

# A refit is slow work that has its own copy of what it needs, and no reference to the strategy, so
# it can run in any thread or on another machine. Its result goes to `Strategy.adopt`. By then, the
# strategy may have observed more events.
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
    # This propagator is used unless the admin names another.
    propagator: ClassVar[str]
    # True if `adopt` replaces all that earlier refits left. A restart then repeats only the last.
    last_refit_suffices: ClassVar[bool] = False
    # True if the ledger's number of classes may rise from 0 while the strategy runs.
    follows_new_labels: ClassVar[bool] = False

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
        """Propose the next step. It takes effect only when it comes back through `observe`.

        Only available rows may be asked. After a `Noted` the loop calls this again, so that long
        work can be done in pieces.
        """

    def observe(self, event: Event, previous: int) -> None:  # noqa: B027
        """Follow an event that the ledger has applied. `previous` is the answer it replaced."""

    def wants_refit(self) -> bool:
        return False

    def refit(self) -> Refit:
        """Copy what the work needs, and return the work. One refit runs at a time."""
        raise NotImplementedError

    def adopt(self, result: Any) -> None:
        """Take over the result of a refit."""
        raise NotImplementedError

    def to_save(self, result: Any) -> dict[str, Array] | None:
        """A refit's result as arrays, if it took so long that a restart should not repeat it.

        This runs in the refit's thread, and only where `last_refit_suffices`.
        """
        return None

    def from_saved(self, arrays: Mapping[str, Array]) -> Refit:
        """In place of `refit`: work that gives back the result that `to_save` was given."""
        raise NotImplementedError

    def model(self) -> "Model | SetModel | None":
        """Return the stack from the last refit, if the strategy fits one, for others to share."""
        return None

    def guesses(self) -> Callable[[], Guesses] | None:
        """Return a function that labels all rows as the strategy would now, in any thread.

        None means that the strategy's default propagator should be run instead.
        """
        return None

    def inferred(self) -> Callable[[], Ints] | None:
        """Return a function that gives each row's inferred label or UNKNOWN, in any thread."""
        return None

    def likely(self, row: int) -> list[int]:
        """Return a few likely labels of an open row, best first, if they are cheap to compute."""
        return []

    def notice(self) -> str | None:
        """Return a message for the admin, such as the reason why the strategy has paused."""
        return None

    def describe(self) -> dict[str, Any]:
        """Describe the state for `GET /pools/{id}/learner`.

        The keys `label` and `counts` hold class numbers, which are turned into names for the
        reader.
        """
        return {}
