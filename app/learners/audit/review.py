"""A review estimates the labeling's error in the background, and starts an audit when it pays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.audit.draws import HEAVIEST
from app.learners.audit.frozen import Frozen
from app.learners.audit.plan import CHECK, LEARN, LIGHTEST, STAY, Plan, Planner
from app.learners.audit.timing import just_cancelled
from app.learners.claims import GOAL
from app.learners.estimate.evidence import Evidence, Risk, recent_stack, stack_of
from app.learners.estimate.trend import USUAL_DECAY, decay
from app.learners.events import AuditStarted, Estimate, Rechecked
from app.learners.history import History
from app.learners.labeling import Guesses
from app.learners.rechecks.slips import rejection_rate
from app.learners.rechecks.suspects import Suspects
from app.learners.snapshot import Snapshot

if TYPE_CHECKING:
    from app.learners.models.model import Model

# An audit may start if its expected length is at most this multiple of the budget left.
STRETCH = 1.25
# If there is nothing more to learn, an audit runs this many times as long before it gives up.
LAST_PATIENCE = 4
# Answered rows can be audited again and again. A pool with nothing more to learn gives up after so
# many failed audits, until its settings or its given labels change.
MOST_FAILURES = 3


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
    start = AuditStarted(
        claim=terms.claim,
        labels=terms.guesses.labels,
        inferred=terms.inferred,
        confidence=terms.guesses.confidence,
        weights=terms.weights,
        seed=entropy() if entropy else int(derived.generate_state(1)[0]),
        delta=history.next_delta(terms.claim),
        stakes=terms.stakes,
        expected=terms.expected,
    )
    if terms.size is None:
        return start
    drawable = int(np.count_nonzero(Frozen(start, history.ledger).weights))
    return replace(start, size=min(terms.size, drawable))


class Findings(NamedTuple):
    estimate: Estimate
    terms: Terms | None = None  # The terms of an audit, if one should start now.
    rechecks: Sequence[Rechecked] = ()
    model: "Model | None" = None


class Review:
    def __init__(self, history: History, pool: Snapshot, idle: bool) -> None:
        """Copy what is needed of the history. `idle` says that there is nothing more to learn."""
        ledger, allowed = history.ledger, history.allowed_wrong
        self._pool, self._idle = pool, idle
        self._estimates = list(history.estimates)
        self._budget_left = history.budget_left
        self._delta = history.next_delta(GOAL)
        self._certified, self._cancelled = history.certified, just_cancelled(history)
        self._untried = not any(audit.status == "failed" for audit in history.audits)
        self._is_worn_out = ledger.fallible and history.failures >= MOST_FAILURES
        self._suspects = Suspects(history) if ledger.fallible else None
        self._doubts: list[Rechecked] = []
        lost = 0 if ledger.fallible else len(ledger.skipped) + len(ledger.disputed)
        self._too_many = None if allowed is None else allowed + 1 - lost

    def run(self) -> Findings:
        """Carry out the review. It is slow, and can run in any thread."""
        pool = self._pool
        if (suspects := self._suspects) is not None:
            suspects.judge(model := recent_stack(pool) or stack_of(pool), pool.geometry)
            self._doubts = [] if self._certified else suspects.rechecks(self._budget_left)
            pool = replace(pool, model=model).doubting([doubt.row for doubt in self._doubts])
        if (sketch := Evidence.sketch(pool)) is not None:
            if (findings := self._weigh(sketch)).terms is None:
                return findings
            pool = replace(pool, model=sketch.model)
        return self._weigh(Evidence.of(pool))  # Only an audit needs every row's own label.

    def _weigh(self, evidence: Evidence) -> Findings:
        risk, answers, suspects = evidence.risk(), len(evidence.pool.answers), self._suspects
        estimate = Estimate(error=risk.error, low=risk.low, high=risk.high, answers=answers)
        if suspects is not None:
            estimate = _with_slips(estimate, suspects.expected_slips / evidence.rows)
        found = Findings(estimate, None, self._doubts, evidence.model)
        if self._certified:
            return found._replace(estimate=replace(estimate, forecast=0))
        if self._too_many is None or self._too_many <= 0:
            return found
        drawable, risks, planner = self._planner(evidence, risk, self._too_many)
        if self._idle:
            if rechecks := list(found.rechecks) or self._last_rechecks(planner, evidence.rows):
                return found._replace(rechecks=rechecks)
            learning, plan = 0, self._last_plan(planner, risk)
            forecast = None if plan is None else round(plan.answers)
        else:
            labels = int(np.count_nonzero(evidence.pool.people.labels != UNKNOWN))
            # The observed fall of the error is too noisy to time an audit by. It is used only to
            # make the forecast less hopeful while the audit is still far off.
            learning, forecast = planner.forecast(labels, USUAL_DECAY)
            plan = None if learning else planner.plan()
            if learning:
                forecast = sum(planner.forecast(labels, decay([*self._estimates, estimate])))
        found = found._replace(estimate=replace(estimate, forecast=forecast, learning=learning))
        if plan is None or self._cancelled or not self._affords(plan):
            return found
        weights = np.full(evidence.rows, LIGHTEST, np.uint8)
        if len(risks):
            weights[drawable] = plan.weights(risks)
        guesses = evidence.calibrated(risk)
        expected = round(plan.length * (LAST_PATIENCE if self._idle else 1))
        terms = Terms(guesses, evidence.inferred, weights, None, plan.stakes, expected)
        # A recheck could no longer improve the labeling that is frozen.
        return found._replace(terms=terms, rechecks=())

    def _planner(
        self, evidence: Evidence, risk: Risk, too_many: int
    ) -> tuple[Bools, Floats, Planner]:
        """Return the rows that an audit could draw, their risks, and a planner for those."""
        pool, drawable = evidence.pool, evidence.unasked()
        # Imported labels are assumed good enough until audited.
        given = risk.given if risk.given_audited else min(risk.given, too_many / 3 / evidence.rows)
        risks = np.where((pool.given == UNKNOWN) | pool.under_check, risk.machine, given)
        cures, slips = np.select([pool.given == UNKNOWN, pool.under_check], [LEARN, CHECK]), None
        cures[~drawable] = STAY
        if self._suspects is not None:
            risks, slips = self._suspects.rejections(risks), self._suspects.rate
            drawable = np.ones(evidence.rows, np.bool_)
            drawable[self._suspects.exempt] = False
        planner = Planner(risks[drawable], cures[drawable], too_many, self._delta, slips)
        return drawable, risks[drawable], planner

    def _last_rechecks(self, planner: Planner, rows: int) -> list[Rechecked]:
        """With no new row left, any recheck is worth it if slips stand in the way of an audit."""
        if self._suspects is None or planner.plan() is not None:
            return []
        is_in_reach = rejection_rate(self._suspects.rate) * rows < (self._too_many or 0)
        return self._suspects.rechecks(self._budget_left, regardless=True) if is_in_reach else []

    def _last_plan(self, planner: Planner, risk: Risk) -> Plan | None:
        """Plan an audit for a pool that has nothing left to learn.

        The first audit is always worth a try. After a failed one, another is planned only if it
        could pass with the error at the low end of its range.
        """
        if self._is_worn_out:
            return None
        scales = [1, risk.low / max(risk.error, 1e-12)]
        if self._untried:
            scales += [0.5**halvings for halvings in range(1, 30)]
        return next((plan for scale in scales if (plan := planner.plan(scale))), None)

    def _affords(self, plan: Plan) -> bool:
        left = self._budget_left
        return left is None or plan.answers <= STRETCH * left or (self._idle and left > 0)


def _with_slips(estimate: Estimate, share: float) -> Estimate:
    """Add the wrong labels that people gave. They may be half or twice as many as expected."""
    error, low = estimate.error + share, estimate.low + share / 2
    return replace(estimate, error=error, low=low, high=min(estimate.high + 2 * share, 1))
