"""A copy of all that slow work needs to know of a pool. Later events do not change it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.arrays import Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked
from app.learners.labeling import Guesses, Labeling

if TYPE_CHECKING:
    from app.learners.models.model import Model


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
    # The model that was fitted last. It is used again if it was fitted on these same labels.
    model: "Model | None" = None
    # What the strategy has to add: its own labels for all rows, and those that it inferred.
    own_guesses: Callable[[], Guesses] | None = None
    inferred: Callable[[], Ints] | None = None
