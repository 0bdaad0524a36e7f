"""The machine's labels at one moment, with all that bears on their error."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats
from app.learners.labeling import Guesses, Labeling
from app.learners.propagators import propagator_named
from app.learners.registry import load
from app.learners.snapshot import Snapshot

if TYPE_CHECKING:
    from app.learners.models.model import Model

# Above this, the estimate of the stack's error comes from a sample.
SKETCH_ABOVE = 25_000


@dataclass(frozen=True)
class Risk:
    machine: Floats  # per row, that the machine's label is wrong
    given: float  # that an imported or bulk label is wrong
    given_audited: bool
    # Of the share of wrong labels in the pool.
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class Evidence:
    pool: Snapshot
    guesses: Guesses  # the machine's labels, inferred ones included
    inferred: Bools
    model: "Model | None" = None  # if the guesses are the stack's

    @classmethod
    def of(cls, pool: Snapshot) -> Self:
        """Label every row. This is slow, and safe in any thread."""
        model = None
        if pool.own_guesses is not None:
            guesses = pool.own_guesses()
        elif pool.propagator == "stack":
            model, guesses = _by_the_stack(pool, "stack_guesses")
        else:
            propagator = propagator_named(pool.propagator)
            guesses = propagator.propagate(pool.geometry, pool.people.labels, pool.seed)
        fixed = pool.inferred() if pool.inferred else np.full(pool.geometry.rows, UNKNOWN)
        labels = np.where(fixed == UNKNOWN, guesses.labels, fixed).astype(np.int32)
        return cls(pool, Guesses(labels, guesses.confidence), fixed != UNKNOWN, model)

    @classmethod
    def sketch(cls, pool: Snapshot) -> Self | None:
        """The stack's evidence from a sample of a large pool, or None if no sample would do.

        Its cost hardly grows with the pool. It is good for an estimate and a forecast, but its
        labels do not belong to their rows.
        """
        rows = pool.geometry.rows
        if pool.propagator != "stack" or pool.inferred is not None or rows <= SKETCH_ABOVE:
            return None
        model, guesses = _by_the_stack(pool, "sampled_guesses")
        return cls(pool, guesses, np.zeros(rows, np.bool_), model)

    @property
    def rows(self) -> int:
        return self.pool.geometry.rows

    def unasked(self) -> Bools:
        unasked = np.ones(self.rows, np.bool_)
        unasked[[*self.pool.answers, *self.pool.draws]] = False
        return unasked

    def labeling(self, calibrated: bool = True) -> Labeling:
        """People's labels, with the machine's in the gaps."""
        guesses = self.calibrated(self.risk()) if calibrated else self.guesses
        return self.pool.people.over(guesses, self.inferred)

    def risk(self) -> Risk:
        """Slow, and the first call imports the numerical libraries."""
        risk: Risk = load("app.learners.estimate.risk:assess")(self)
        return risk

    def calibrated(self, risk: Risk) -> Guesses:
        return Guesses(self.guesses.labels, (1 - risk.machine).astype(np.float32))


def _by_the_stack(pool: Snapshot, guesser: str) -> tuple["Model | None", Guesses]:
    """The stack's modules are imported only now, so that the server starts without scipy."""
    given = pool.geometry, pool.people.labels, pool.seed
    model = load("app.learners.models.fitting:model_for")(*given, pool.model)
    return model, load(f"app.learners.propagators.stack:{guesser}")(*given, model)
