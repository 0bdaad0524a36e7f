"""The slow look at the labeling that yields an estimate, and at the right time an audit."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from app.arrays import Ints
from app.learners.audit.bounds import delta_of
from app.learners.audit.plan import LIGHTEST, Plan, Planner
from app.learners.audit.sample import HEAVIEST
from app.learners.audit.timing import just_cancelled
from app.learners.estimate.evidence import Evidence
from app.learners.estimate.risk import Risk, assess
from app.learners.events import AuditStarted, Estimate
from app.learners.history import History


@dataclass(frozen=True)
class Terms:
    """All that goes into the start of an audit, but for its number and its seed."""

    evidence: Evidence
    risk: Risk
    weights: Ints
    size: int | None = None
    stakes: list[float] = field(default_factory=list)


def fixed_terms(evidence: Evidence, size: int) -> Terms:
    return Terms(evidence, assess(evidence), np.full(evidence.rows, HEAVIEST, np.uint8), size)


def start_of(terms: Terms, history: History, entropy: Callable[[], int] | None) -> AuditStarted:
    config, number = history.config, len(history.audits) + 1
    derived = np.random.SeedSequence(config.seed, spawn_key=(1, number))
    return AuditStarted(
        labels=terms.evidence.guesses.labels,
        inferred=terms.evidence.inferred,
        confidence=terms.evidence.guesses.confidence.astype(np.float32),
        weights=terms.weights,
        seed=entropy() if entropy else int(derived.generate_state(1)[0]),
        delta=delta_of(number, config.confidence),
        size=None if terms.size is None else min(terms.size, history.ledger.unasked),
        stakes=terms.stakes,
    )


class Review:
    def __init__(self, history: History, evidence: Callable[[], Evidence], idle: bool) -> None:
        """Take a snapshot. `idle` says that there is nothing more to learn."""
        ledger, allowed = history.ledger, history.allowed_wrong
        self._history, self._evidence, self._idle = history, evidence, idle
        self._position, self._audits = history.position, len(history.audits)
        self._said_at = history.said_at
        self._budget_left = history.budget_left
        self._delta = delta_of(self._audits + 1, history.config.confidence)
        self._certified, self._cancelled = history.certified, just_cancelled(history)
        self._untried = not any(audit.status == "failed" for audit in history.audits)
        lost = len(ledger.skipped) + len(ledger.disputed)
        self._too_many = None if allowed is None else allowed + 1 - lost

    def is_outdated(self) -> bool:
        history = self._history
        if self._idle and history.said_at != self._said_at:
            return True  # no later review would make up for it
        started = len(history.audits) != self._audits or history.running_audit is not None
        return started or max(history.changed_at, history.ended_at) > self._position

    def run(self) -> tuple[Estimate, Terms | None]:
        """The estimate, and the terms of an audit if one should start. Safe in another thread."""
        evidence = self._evidence()
        risk = assess(evidence)
        answers = evidence.answers
        estimate = Estimate(error=risk.error, low=risk.low, high=risk.high, answers=answers)
        if self._certified:
            return replace(estimate, forecast=0), None
        if self._too_many is None or self._too_many <= 0:
            return estimate, None
        chances = risk.chances[evidence.unasked]
        planner = Planner(chances, self._too_many, self._delta)
        if self._idle:
            plan = self._last_plan(planner, risk)
            forecast = None if plan is None else round(plan.length)
            estimate = replace(estimate, forecast=forecast, learning=0)
        else:
            learning, length = planner.forecast(answers)
            plan = None if learning else planner.plan()
            estimate = replace(estimate, forecast=learning + length, learning=learning)
        if plan is None or self._cancelled or not self._affords(plan):
            return estimate, None
        weights = np.full(evidence.rows, LIGHTEST, np.uint8)
        if len(chances):
            weights[evidence.unasked] = plan.weights(chances)
        return estimate, Terms(evidence, risk, weights, stakes=plan.stakes)

    def _last_plan(self, planner: Planner, risk: Risk) -> Plan | None:
        """With nothing left to learn, one audit is always worth a try, and more on fair hope."""
        scales = [1, risk.low / max(risk.error, 1e-12)]
        if self._untried:
            scales += [0.5**halvings for halvings in range(1, 30)]
        return next((plan for scale in scales if (plan := planner.plan(scale))), None)

    def _affords(self, plan: Plan) -> bool:
        left = self._budget_left
        return left is None or plan.length <= 1.25 * left or (self._idle and left > 0)
