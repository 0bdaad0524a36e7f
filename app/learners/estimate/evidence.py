"""The machine's labels at one moment, with everything that tells how many of them are wrong."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats
from app.learners.labeling import Guesses, Labeling
from app.learners.propagators import propagator_named
from app.learners.registry import load
from app.learners.scoring import guess_rows
from app.learners.snapshot import Snapshot

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

# In a pool with more rows than this, the stack's error is estimated from a sample.
SKETCH_ABOVE = 25_000
STALE_SHARE = 0.05


@dataclass(frozen=True)
class Risk:
    # Each row's chance that the machine's label is wrong, or its imported one if that is checked.
    machine: Floats
    given: float  # The chance that any other imported or bulk label is wrong.
    given_audited: bool
    # This is the estimated share of wrong labels in the pool, followed by the ends of its range.
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class Evidence:
    pool: Snapshot
    guesses: Guesses  # The machine's labels, including those that the strategy inferred.
    inferred: Bools
    model: "Model | SetModel | None" = None  # The stack, if it made the guesses.
    is_sketch: bool = False

    @classmethod
    def of(cls, pool: Snapshot) -> Self:
        """Label every row. This is slow, and can run in any thread."""
        model = None
        if pool.task.is_multi:
            return cls._of_sets(pool, is_sketch=False)
        if pool.own_guesses is not None:
            guesses = pool.own_guesses()
        elif pool.propagator == "stack":
            model, guesses = _by_the_stack(pool, "stack_guesses")
        else:
            propagate, geometry = propagator_named(pool.propagator).propagate, pool.geometry
            guesses = geometry.runner.run(partial(propagate, geometry, pool.examples, pool.seed))
        fixed = pool.inferred() if pool.inferred else np.full(pool.geometry.rows, UNKNOWN)
        labels = np.where(fixed == UNKNOWN, guesses.labels, fixed).astype(np.int32)
        return cls(pool, Guesses(labels, guesses.confidence), fixed != UNKNOWN, model)

    @classmethod
    def sketch(cls, pool: Snapshot) -> Self | None:
        """Gather the evidence from a sample of a large pool, or return None if that won't do.

        The cost hardly grows with the pool. The result is good for an estimate and a forecast only,
        because the sample's labels are repeated to fill the pool and do not belong to their rows.
        """
        rows, recent = pool.geometry.rows, recent_stack(pool)
        if pool.propagator != "stack" or pool.inferred is not None:
            return None
        if rows <= SKETCH_ABOVE and recent is None:
            return None
        if pool.task.is_multi:
            return cls._of_sets(pool, is_sketch=True)
        model, guesses = _by_the_stack(pool, "sampled_guesses", recent)
        return cls(pool, guesses, np.zeros(rows, np.bool_), model, is_sketch=True)

    @classmethod
    def _of_sets(cls, pool: Snapshot, is_sketch: bool) -> Self:
        """The guesses have new sets, so the snapshot gets the task in which those are numbered."""
        model = stack_of(pool)
        guesses = load("app.learners.models.set_fitting:set_guesses")(pool, model, is_sketch)
        pool = replace(pool, people=replace(pool.people, task=guesses.task))
        return cls(pool, guesses, np.zeros(pool.geometry.rows, np.bool_), model, is_sketch)

    @property
    def rows(self) -> int:
        return self.pool.geometry.rows

    def unasked(self) -> Bools:
        unasked = np.ones(self.rows, np.bool_)
        unasked[[*self.pool.answers, *self.pool.draws]] = False
        return unasked

    def labeling(self, calibrated: bool = True) -> Labeling:
        """Return people's labels, and the machine's for all other rows."""
        guesses = self.calibrated(self.risk()) if calibrated else self.guesses
        return self.pool.people.over(guesses, self.inferred)

    def risk(self) -> Risk:
        """Estimate the risks. This is slow, and the first call imports the numerical libraries."""
        risk: Risk = load("app.learners.estimate.risk:assess")(self)
        return risk

    def calibrated(self, risk: Risk) -> Guesses:
        return replace(self.guesses, confidence=(1 - risk.machine).astype(np.float32))


def stack_of(pool: Snapshot) -> "Model | SetModel | None":
    """The stack's modules are imported only now, so that the server starts without scipy."""
    fit = load("app.learners.models.fitting:model_for")
    if pool.task.is_multi:
        sets: SetModel | None = load("app.learners.models.set_fitting:set_model_of")(pool)
        return sets
    if pool.find is not None:
        search = load("app.learners.models.search_fitting:search_model_for")
        fit = partial(search, label=pool.find, asked=pool.draws)
    work = partial(fit, pool.geometry, pool.examples, pool.seed, pool.model, pool.hints)
    model: Model | None = pool.geometry.runner.run(work)
    return model


def recent_stack(pool: Snapshot) -> "Model | None":
    """The last stack, if imported labels are being checked and too few have changed to matter."""
    model = None if pool.task.is_multi else cast("Model | None", pool.model)
    known = pool.people.labels
    if model is None or not pool.under_check.any() or model.hints_digest != pool.hints.digest:
        return None
    changed = np.count_nonzero(known[model.rows] != model.classes[model.columns])
    is_few = len(pool.answers) < np.count_nonzero(pool.under_check)
    return model if is_few and changed < STALE_SHARE * len(model.rows) else None


def _by_the_stack(
    pool: Snapshot, guesser: str, model: "Model | None" = None
) -> tuple["Model | None", Guesses]:
    guess = load(f"app.learners.propagators.stack:{guesser}")
    model = model or cast("Model | None", stack_of(pool))
    if model is not None and pool.find is not None and guesser == "stack_guesses":
        # With few labels the stack goes by the graph, which takes no label to be rare.
        return model, guess_rows(pool.geometry, model.guesses, np.arange(pool.geometry.rows))
    return model, guess(pool.geometry, pool.examples, pool.seed, model)
