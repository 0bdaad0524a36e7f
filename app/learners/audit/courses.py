"""For each goal of a pool: how long to go on learning, and on which terms to audit then."""

from dataclasses import replace
from math import ceil

import numpy as np

from app.arrays import UNKNOWN
from app.learners.audit.balance import PartTerms
from app.learners.audit.bounds import allowed_wrong
from app.learners.audit.plan import PIVOTS, Plan, Planner
from app.learners.audit.prospect import Course, Prospect
from app.learners.claims import CONFIDENT, SHARES
from app.learners.estimate.trend import USUAL_DECAY

# With scope=confident, the audit gets this share of the budget, but no more answers than it takes
# to expect so many wrong labels at the target.
CONFIDENT_AUDIT, ENOUGH_WRONG = 0.75, 50
# A set is likely to pass if its estimated error is this share of the target. The first tier is a
# part of the largest such set, within limits on its share of the pool, since a much smaller one
# than can pass wastes draws. Each further tier adds a step.
LIKELY_ERROR, FIRST_TIER, FIRST_COVERAGE, TIER_STEP = 0.5, 0.7, (0.3, 0.6), 0.035
BROAD_STAKES = [0.3, 0.55, 0.85]
# For counting, learning gets this share of the budget.
COUNT_LEARNING = 0.15


def error_planner(now: Prospect, share: float = 1) -> Planner | None:
    """For the error of all rows, unless the rows that are lost break its target already."""
    rows = len(now.risks)
    too_many = allowed_wrong(now.targets.error or 0, rows) + 1 - int(now.lost.sum())
    return now.planner(np.ones(rows, np.bool_), too_many, share) if too_many > 0 else None


def for_all_rows(now: Prospect, observed_decay: float) -> Course:
    if (planner := error_planner(now)) is None:
        return Course()
    if now.idle:
        plan = now.last_plan(planner)
        course = Course(0, None if plan is None else round(plan.answers))
    else:
        labels = int(np.count_nonzero(now.evidence.pool.people.labels != UNKNOWN))
        # The observed fall of the error is too noisy to time an audit by. It is used only to make
        # the forecast less hopeful while the audit is still far off.
        learning, forecast = planner.forecast(labels, USUAL_DECAY)
        if learning:
            return Course(learning, sum(planner.forecast(labels, observed_decay)))
        plan, course = planner.plan(), Course(0, forecast)
    if plan is None or not now.affords(plan.answers):
        return course
    return course._replace(terms=now.terms(now.weights(plan), plan.length, stakes=plan.stakes))


def for_confident_rows(now: Prospect, observed_decay: float) -> Course:
    """All rows if they are cheap. Otherwise learn, and spend the rest on as many as it covers."""
    left, target = now.budget_left or 0, now.targets.error or 0
    whole = for_all_rows(now, observed_decay)
    if whole.terms is not None and (whole.forecast or 0) <= left / 2:
        return whole
    reserve = min(CONFIDENT_AUDIT * (now.budget or 0), ENOUGH_WRONG / target)
    if (learning := 0 if now.idle else max(ceil(left - reserve), 0)) or not left:
        return Course(min(learning, whole.learning or learning), left)
    is_settled = ~now.drawable & ~now.lost
    risks = np.where(now.drawable, now.risks, now.lost)
    order = np.lexsort((risks, ~is_settled))
    ranks, errors = np.argsort(order), risks[order].cumsum() / np.arange(1, len(order) + 1)
    likely = max(int(np.count_nonzero(errors <= LIKELY_ERROR * target)), 1)
    coverages = np.arange(np.clip(FIRST_TIER * likely / len(order), *FIRST_COVERAGE), 1, TIER_STEP)
    sizes = np.unique(np.ceil(np.append(coverages, 1) * len(order)).astype(int)).tolist()
    limits = [allowed_wrong(target, size) - int(now.lost[order[:size]].sum()) for size in sizes]
    if limits[0] < 0:
        return Course()
    tiers = np.searchsorted(sizes, ranks, side="right").astype(np.uint8)
    # No credit is taken for corrections, since each set's limit is fixed beforehand.
    planner = replace(now, slips=0.0).planner(ranks < likely, allowed_wrong(target, likely) + 1)
    plan = planner.plan() or Plan(PIVOTS[-1], [], left, left)
    weights = plan.weights(risks, LIKELY_ERROR * target)
    parts = [PartTerms(1.0, BROAD_STAKES, limit) for limit in limits]
    return Course(0, left, now.terms(weights, left, claim=CONFIDENT, parts=parts, tiers=tiers))


def for_shares(now: Prospect, _observed_decay: float) -> Course:
    left = now.budget_left or 0
    learning = 0 if now.idle else max(ceil(left - (1 - COUNT_LEARNING) * (now.budget or 0)), 0)
    if learning or not left or not now.drawable.any():
        return Course(learning, left)
    weights = now.weights(Plan(0.5, [], left, left))
    return Course(0, left, now.terms(weights, left, claim=SHARES, stakes=BROAD_STAKES))
