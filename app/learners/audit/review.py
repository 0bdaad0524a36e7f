"""A review estimates the labeling's error in the background, and starts an audit when it pays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.learners.audit import courses, search_course
from app.learners.audit.plan import CHECK, LEARN, STAY
from app.learners.audit.prospect import Course, Prospect
from app.learners.audit.terms import Terms
from app.learners.audit.timing import just_cancelled
from app.learners.claims import CONFIDENT, FOUND, POOL_ERROR, SHARES
from app.learners.estimate.evidence import Evidence, Risk, recent_stack, stack_of
from app.learners.estimate.rare_labels import rare_labels
from app.learners.estimate.trend import decay
from app.learners.events import Estimate, Rechecked
from app.learners.goals import targets_of
from app.learners.history import History
from app.learners.rechecks.slips import rejection_rate
from app.learners.rechecks.suspects import Suspects
from app.learners.registry import load
from app.learners.snapshot import Snapshot

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

COURSES = {
    POOL_ERROR: courses.for_all_rows,
    CONFIDENT: courses.for_confident_rows,
    SHARES: courses.for_shares,
}
# Answered rows can be audited again and again. A pool with nothing more to learn gives up after so
# many failed audits, until its settings or its given labels change.
MOST_FAILURES = 3


class Findings(NamedTuple):
    estimate: Estimate
    terms: Terms | None = None  # The terms of an audit, if one should start now.
    rechecks: Sequence[Rechecked] = ()
    model: "Model | SetModel | None" = None


class Review:
    def __init__(self, history: History, pool: Snapshot, idle: bool) -> None:
        """Copy what is needed of the history. `idle` says that there is nothing more to learn."""
        ledger, self._config, self._goal = history.ledger, history.config, history.goal
        self._pool, self._idle, self._labeled = pool, idle, ledger.labeled
        self._estimates = list(history.estimates)
        self._budget_left = history.budget_left
        self._delta = history.next_delta()
        self._certified = history.certified
        self._must_wait = just_cancelled(history) or ledger.is_growing
        self._untried = not any(audit.status == "failed" for audit in history.audits)
        self._is_worn_out = ledger.fallible and history.failures >= MOST_FAILURES
        self._suspects = Suspects(history) if ledger.fallible else None
        self._doubts: list[Rechecked] = []
        self._lost = [] if ledger.fallible else [*ledger.skipped, *ledger.disputed]
        self._allowed = history.allowed_wrong
        self._is_over = history.found_nothing or (self._goal == SHARES and bool(history.resumable))
        self._seen_slips = (slips := history.slips.error()) and slips.low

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
        risk, answers, suspects = evidence.risk(), self._labeled, self._suspects
        estimate = Estimate(error=risk.error, low=risk.low, high=risk.high, answers=answers)
        if suspects is not None:
            estimate = _with_slips(estimate, suspects.expected_slips / evidence.rows)
        chances = None
        if evidence.pool.find is not None:
            chances, *count = load("app.learners.estimate.remaining:remaining")(evidence, risk)
            estimate = replace(estimate, remaining=[float(rows) for rows in count])
        if self._allowed is not None:
            labeling = evidence.pool.people.over(evidence.guesses, evidence.inferred)
            counts = labeling.task.totals(labeling.labels)
            estimate = replace(estimate, rare=rare_labels(counts, self._allowed))
        found = Findings(estimate, None, self._doubts, evidence.model)
        if self._certified:
            return found._replace(estimate=replace(estimate, forecast=0))
        if self._is_over or (self._goal is None and chances is None):
            return found
        now = self._prospect(evidence, risk)
        if self._idle and (rechecks := list(found.rechecks) or self._last_rechecks(now)):
            return found._replace(rechecks=rechecks)
        learning, forecast, terms = self._course(now, estimate, chances)
        found = found._replace(estimate=replace(estimate, forecast=forecast, learning=learning))
        if terms is None or self._must_wait:
            return found
        # A recheck could no longer improve the labeling that is frozen.
        return found._replace(terms=terms, rechecks=())

    def _course(self, now: Prospect, estimate: Estimate, chances: Floats | None) -> Course:
        if self._idle and self._is_worn_out:
            return Course(0)
        if chances is not None and (terms := search_course.last_look(now)) is not None:
            return Course(0, terms.size, terms)
        if chances is not None and self._goal == FOUND:
            return search_course.for_one_label(now, chances)
        if self._goal is None:
            return Course()
        return COURSES[self._goal](now, decay([*self._estimates, estimate]))

    def _prospect(self, evidence: Evidence, risk: Risk) -> Prospect:
        pool, drawable, suspects = evidence.pool, evidence.unasked(), self._suspects
        lost = np.zeros(evidence.rows, np.bool_)
        lost[self._lost] = True
        # Imported labels are assumed good enough until audited.
        room = ((self._allowed or 0) + 1 - len(self._lost)) / 3 / evidence.rows
        given = risk.given if risk.given_audited else min(risk.given, max(room, 0))
        risks = np.where((pool.given == UNKNOWN) | pool.under_check, risk.machine, given)
        cures = np.select([pool.given == UNKNOWN, pool.under_check], [LEARN, CHECK])
        cures[~drawable], slips = STAY, None
        if suspects is not None:
            risks, slips = suspects.rejections(risks), suspects.rate
            if self._goal == FOUND:
                # A few rejections decide such an audit, so slips that nobody has seen would rule
                # it out.
                slips = self._seen_slips or 0.0
                risks = np.maximum(risks - rejection_rate(suspects.rate), 0) + rejection_rate(slips)
            drawable = np.ones(evidence.rows, np.bool_)
            drawable[suspects.exempt] = False
        return Prospect(
            evidence,
            risk,
            drawable,
            risks,
            cures,
            lost,
            slips,
            targets_of(self._config),
            self._delta,
            self._config.budget,
            self._budget_left,
            self._idle,
            self._untried,
        )

    def _last_rechecks(self, now: Prospect) -> list[Rechecked]:
        """With no new row left, any recheck is worth it if slips stand in the way of an audit."""
        if self._suspects is None or self._allowed is None:
            return []
        if (planner := courses.error_planner(now)) is None or planner.plan() is not None:
            return []
        is_in_reach = rejection_rate(self._suspects.rate) * len(now.risks) < self._allowed + 1
        return self._suspects.rechecks(self._budget_left, regardless=True) if is_in_reach else []


def _with_slips(estimate: Estimate, share: float) -> Estimate:
    """Add the wrong labels that people gave. They may be half or twice as many as expected."""
    error, low = estimate.error + share, estimate.low + share / 2
    return replace(estimate, error=error, low=low, high=min(estimate.high + 2 * share, 1))
