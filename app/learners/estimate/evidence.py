"""A snapshot of the machine's labels, and of all that bears on their error."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked
from app.learners.history import History
from app.learners.labeling import Guesses
from app.learners.propagators.propagator import Propagator
from app.learners.registry import load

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
    geometry: Geometry
    seed: int
    propagator: str
    guesses: Guesses  # the machine's labels, inferred ones included
    inferred: Bools
    given: Ints  # imported and bulk labels
    said: dict[int, int]  # standing answers by row
    skipped: frozenset[int]
    draws: dict[int, Asked]

    @classmethod
    def snapshot(
        cls,
        geometry: Geometry,
        history: History,
        propagator: str,
        guess: Callable[[], Guesses],
        infer: Callable[[], Ints] | None,
    ) -> Callable[[], "Evidence"]:
        """Copy what can change, and return the slow work that adds the machine's labels."""
        ledger, seed = history.ledger, history.config.seed
        people = ledger.given(), dict(ledger.answers), frozenset(ledger.skipped), dict(ledger.draws)

        def complete() -> Evidence:
            guesses, fixed = guess(), infer() if infer else np.full(geometry.rows, UNKNOWN)
            labels = np.where(fixed == UNKNOWN, guesses.labels, fixed).astype(np.int32)
            machine = Guesses(labels, guesses.confidence)
            return cls(geometry, seed, propagator, machine, fixed != UNKNOWN, *people)

        return complete

    @classmethod
    def sketch(cls, geometry: Geometry, history: History) -> Callable[[], "Evidence"]:
        """A snapshot for the stack whose cost hardly grows with the pool. It is good for an
        estimate and a forecast, and its labels are good for nothing.
        """
        known, seed = history.ledger.known.copy(), history.config.seed

        def guess() -> Guesses:
            sketch: Propagator = load("app.learners.propagators.stack:StackSketch")()
            return sketch.propagate(geometry, known, seed)

        return cls.snapshot(geometry, history, "stack", guess, None)

    @property
    def rows(self) -> int:
        return len(self.given)

    def known(self) -> Ints:
        known = self.given.copy()
        known[list(self.said)] = list(self.said.values())
        return known

    def unasked(self) -> Bools:
        unasked = np.ones(self.rows, np.bool_)
        unasked[[*self.said, *self.draws]] = False
        return unasked

    def risk(self) -> Risk:
        """Slow, and the first call imports the numerical libraries."""
        risk: Risk = load("app.learners.estimate.risk:assess")(self)
        return risk

    def calibrated(self, risk: Risk) -> Guesses:
        return Guesses(self.guesses.labels, (1 - risk.machine).astype(np.float32))
