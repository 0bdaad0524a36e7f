"""What the plan for any goal starts from, and what it comes to."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.learners.audit.plan import LIGHTEST, Plan, Planner
from app.learners.audit.terms import Terms
from app.learners.claims.claim import Targets
from app.learners.estimate.evidence import Evidence, Risk

# An audit may start if its expected length is at most this multiple of the budget left.
STRETCH = 1.25
# If there is nothing more to learn, an audit runs this many times as long before it gives up.
LAST_PATIENCE = 4


class Course(NamedTuple):
    learning: int | None = None  # Answers to learn from before the audit.
    forecast: int | None = None  # Those and the audit's.
    terms: Terms | None = None  # The terms of an audit, if one should start now.


@dataclass(frozen=True)
class Prospect:
    evidence: Evidence
    risk: Risk
    drawable: Bools
    # For every row: its chance of counting as wrong, and what more answers would do to that.
    risks: Floats
    cures: Ints
    lost: Bools  # The rows that count as wrong without a draw.
    slips: float | None  # as for `Planner`
    targets: Targets
    delta: float
    budget: int | None
    budget_left: int | None
    idle: bool  # Whether there is nothing more to learn.
    untried: bool  # Whether no audit has failed yet.

    def planner(self, rows: Bools, too_many: int, share: float = 1) -> Planner:
        """For those of these rows that can be drawn, with a share of δ."""
        rows = rows & self.drawable
        return Planner(self.risks[rows], self.cures[rows], too_many, share * self.delta, self.slips)

    def last_plan(self, planner: Planner) -> Plan | None:
        """Plan an audit for a pool that has nothing left to learn.

        The first audit is always worth a try. After a failed one, another is planned only if it
        could pass with the error at the low end of its range.
        """
        scales = [1, self.risk.low / max(self.risk.error, 1e-12)]
        if self.untried:
            scales += [0.5**halvings for halvings in range(1, 30)]
        return next((plan for scale in scales if (plan := planner.plan(scale))), None)

    def affords(self, answers: float) -> bool:
        left = self.budget_left
        return left is None or answers <= STRETCH * left or (self.idle and left > 0)

    def weights(self, plan: Plan, rows: Bools | None = None) -> Ints:
        """The plan's weights for these rows, or for all. Any other row is lightest."""
        weights = np.full(len(self.risks), LIGHTEST, np.uint8)
        if (rows := self.drawable if rows is None else rows & self.drawable).any():
            weights[rows] = plan.weights(self.risks[rows])
        return weights

    def terms(self, weights: Ints, length: float, **own: Any) -> Terms:
        expected = round(length * (LAST_PATIENCE if self.idle else 1))
        return Terms.on(self.evidence, self.risk, weights, expected=expected, **own)
