"""For each goal of a pool: how long to go on learning, and on which terms to audit then."""

from dataclasses import replace
from math import ceil

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.learners.audit.balance import PartTerms
from app.learners.audit.bounds import allowed_wrong
from app.learners.audit.plan import STAY, Plan, Planner
from app.learners.audit.prospect import Course, Prospect
from app.learners.claims import CONFIDENT, SHARES
from app.learners.estimate.trend import USUAL_DECAY

# With scope=confident, the audit gets this share of the budget, but no more answers than it takes
# to expect so many wrong labels at the target.
CONFIDENT_AUDIT, ENOUGH_WRONG = 0.6, 50
# Each tier is the largest set that could pass if its risks were so many times those estimated.
RISK_SCALES = (2.5, 1.8, 1.3, 0.95, 0.7, 0.5)
COVERAGES = np.linspace(0.025, 1, 40)
LEAST_TIER = 0.3  # of the largest
BROAD_STAKES = [0.25, 0.5, 0.8]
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
    ranks = np.empty(len(now.risks), np.int64)
    ranks[np.lexsort((now.risks, ~is_settled, now.lost))] = np.arange(len(ranks))
    sizes, plans = _tiers(now, ranks, left)
    if not sizes:
        return Course(0, None)
    tiers = np.searchsorted(sizes, ranks, side="right").astype(np.uint8)
    middle = tiers <= len(sizes) // 2
    weights = now.weights(plans[len(sizes) // 2], middle)
    weights[~middle] = weights[middle].max()
    weights[tiers == len(sizes)] = 0
    limits = [allowed_wrong(target, size) - int(now.lost[ranks < size].sum()) for size in sizes]
    parts = [PartTerms(1.0, plan.stakes, most) for plan, most in zip(plans, limits, strict=True)]
    return Course(0, left, now.terms(weights, left, claim=CONFIDENT, parts=parts, tiers=tiers))


def for_shares(now: Prospect, _observed_decay: float) -> Course:
    left = now.budget_left or 0
    learning = 0 if now.idle else max(ceil(left - (1 - COUNT_LEARNING) * (now.budget or 0)), 0)
    if learning or not left or not now.drawable.any():
        return Course(learning, left)
    weights = now.weights(Plan(0.5, [], left, left))
    return Course(0, left, now.terms(weights, left, claim=SHARES, stakes=BROAD_STAKES))


def _tiers(now: Prospect, ranks: Ints, draws: int) -> tuple[list[int], list[Plan]]:
    """The sizes of the nested sets, smallest first, and the plan for each."""
    # No credit is taken for corrections, since each set's limit is fixed beforehand.
    fixed = replace(now, slips=now.slips or 0.0, cures=np.full_like(now.cures, STAY))

    def planner(rows: Bools) -> Planner:
        allowed = allowed_wrong(now.targets.error or 0, int(rows.sum()))
        return fixed.planner(rows, allowed + 1 - int(now.lost[rows].sum()))

    sizes = np.unique(np.ceil(COVERAGES * len(ranks)).astype(int)).tolist()[::-1]
    chosen: dict[int, Plan] = {}
    for scale in RISK_SCALES[::-1]:
        for at, size in enumerate(sizes):
            if size < LEAST_TIER * max(chosen, default=0):
                break
            plan = planner(ranks < size).plan(scale)
            # Draws that fall into larger sets are lost to this one.
            usable = draws * size / max(chosen, default=size)
            if plan is not None and (plan.length if now.slips is None else plan.answers) <= usable:
                chosen[size], sizes = plan, sizes[at:]
                break
    return sorted(chosen), [chosen[size] for size in sorted(chosen)]
