"""A review estimates the labeling's error in the background, and starts an audit when it pays."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.audit.frozen import Frozen
from app.learners.audit.plan import LIGHTEST, Plan, Planner
from app.learners.audit.sample import HEAVIEST
from app.learners.audit.timing import just_cancelled
from app.learners.claims import GOAL, claim_named
from app.learners.estimate.evidence import Evidence, Risk
from app.learners.estimate.trend import USUAL_DECAY, decay
from app.learners.events import AuditStarted, Estimate
from app.learners.history import History
from app.learners.labeling import Guesses
from app.learners.snapshot import Snapshot

if TYPE_CHECKING:
    from app.learners.models.model import Model

# An audit may start if its expected length is at most this multiple of the budget left.
STRETCH = 1.25
# If there is nothing more to learn, an audit runs this many times as long before it gives up.
LAST_PATIENCE = 4


@dataclass(frozen=True)
class Terms:
    """Everything that is needed to start an audit, except its number and its seed."""

    guesses: Guesses
    inferred: Bools
    weights: Ints
    size: int | None = None
    stakes: list[float] = field(default_factory=list)
    expected: int | None = None
    claim: str = GOAL


def fixed_terms(pool: Snapshot, size: int, claim: str) -> Terms:
    """Freeze the labeling for an audit of `size` rows, all equally likely to be drawn."""
    evidence = Evidence.of(pool)
    weights = np.full(evidence.rows, HEAVIEST, np.uint8)
    guesses = evidence.calibrated(evidence.risk())
    return Terms(guesses, evidence.inferred, weights, size, claim=claim)


def start_of(terms: Terms, history: History, entropy: Callable[[], int] | None) -> AuditStarted:
    config, number = history.config, len(history.audits) + 1
    derived = np.random.SeedSequence(config.seed, spawn_key=(1, number))
    claim = claim_named(terms.claim)
    start = AuditStarted(
        claim=terms.claim,
        labels=terms.guesses.labels,
        inferred=terms.inferred,
        confidence=terms.guesses.confidence,
        weights=terms.weights,
        seed=entropy() if entropy else int(derived.generate_state(1)[0]),
        delta=claim.delta(number, config.confidence),
        stakes=terms.stakes,
        expected=terms.expected,
    )
    if terms.size is None:
        return start
    drawable = int(np.count_nonzero(Frozen(start, history.ledger).weights))
    return replace(start, size=min(terms.size, drawable))


class Findings(NamedTuple):
    estimate: Estimate
    terms: Terms | None  # The terms of an audit, if one should start now.
    model: "Model | None"


class Review:
    def __init__(self, history: History, pool: Snapshot, idle: bool) -> None:
        """Copy what is needed of the history. `idle` says that there is nothing more to learn."""
        ledger, allowed = history.ledger, history.allowed_wrong
        self._pool, self._idle = pool, idle
        self._estimates = list(history.estimates)
        self._budget_left = history.budget_left
        self._delta = claim_named(GOAL).delta(len(history.audits) + 1, history.config.confidence)
        self._certified, self._cancelled = history.certified, just_cancelled(history)
        self._untried = not any(audit.status == "failed" for audit in history.audits)
        lost = len(ledger.skipped) + len(ledger.disputed)
        self._too_many = None if allowed is None else allowed + 1 - lost

    def run(self) -> Findings:
        """Carry out the review. It is slow, and can run in any thread."""
        pool = self._pool
        if (sketch := Evidence.sketch(pool)) is not None:
            estimate, terms = self._weigh(sketch)
            if terms is None:
                return Findings(estimate, None, sketch.model)
            pool = replace(pool, model=sketch.model)
        evidence = Evidence.of(pool)  # Only an audit needs every row's own label.
        return Findings(*self._weigh(evidence), evidence.model)

    def _weigh(self, evidence: Evidence) -> tuple[Estimate, Terms | None]:
        risk, answers = evidence.risk(), len(evidence.pool.answers)
        estimate = Estimate(error=risk.error, low=risk.low, high=risk.high, answers=answers)
        if self._certified:
            return replace(estimate, forecast=0), None
        if self._too_many is None or self._too_many <= 0:
            return estimate, None
        unasked = evidence.unasked()
        guessed = evidence.pool.given[unasked] == UNKNOWN
        risks = _planning_risks(risk, unasked, guessed, self._too_many)
        planner = Planner(risks, guessed, self._too_many, self._delta)
        if self._idle:
            learning, plan = 0, self._last_plan(planner, risk)
            forecast = None if plan is None else round(plan.length)
        else:
            labels = int(np.count_nonzero(evidence.pool.people.labels != UNKNOWN))
            # The observed fall of the error is too noisy to time an audit by. It is used only to
            # make the forecast less hopeful while the audit is still far off.
            learning, forecast = planner.forecast(labels, USUAL_DECAY)
            plan = None if learning else planner.plan()
            if learning:
                forecast = sum(planner.forecast(labels, decay([*self._estimates, estimate])))
        estimate = replace(estimate, forecast=forecast, learning=learning)
        if plan is None or self._cancelled or not self._affords(plan):
            return estimate, None
        weights = np.full(evidence.rows, LIGHTEST, np.uint8)
        if len(risks):
            weights[unasked] = plan.weights(risks)
        guesses = evidence.calibrated(risk)
        expected = round(plan.length * (LAST_PATIENCE if self._idle else 1))
        return estimate, Terms(guesses, evidence.inferred, weights, None, plan.stakes, expected)

    def _last_plan(self, planner: Planner, risk: Risk) -> Plan | None:
        """Plan an audit for a pool that has nothing left to learn.

        The first audit is always worth a try. After a failed one, another is planned only if it
        could pass with the error at the low end of its range.
        """
        scales = [1, risk.low / max(risk.error, 1e-12)]
        if self._untried:
            scales += [0.5**halvings for halvings in range(1, 30)]
        return next((plan for scale in scales if (plan := planner.plan(scale))), None)

    def _affords(self, plan: Plan) -> bool:
        left = self._budget_left
        return left is None or plan.length <= STRETCH * left or (self._idle and left > 0)


def _planning_risks(risk: Risk, unasked: Bools, guessed: Bools, too_many: int) -> Floats:
    """Return the risks to plan with. Imported labels are assumed good enough until audited."""
    given = risk.given if risk.given_audited else min(risk.given, too_many / 3 / len(unasked))
    return np.where(guessed, risk.machine[unasked], given)
