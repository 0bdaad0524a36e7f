"""For a pool that looks for one label: how long to go on, and on which terms to audit then."""

from dataclasses import replace
from itertools import compress
from math import log1p

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.learners.audit.balance import PartTerms
from app.learners.audit.courses import BROAD_STAKES, error_planner
from app.learners.audit.draws import HEAVIEST
from app.learners.audit.plan import CHECK, LEARN, STAY, WORTH_A_CHECK, Plan, Planner
from app.learners.audit.prospect import Course, Prospect
from app.learners.audit.terms import Terms
from app.learners.claims import FOUND
from app.learners.claims.found_rows import allowed_false_hits, allowed_misses
from app.learners.history import LAST_LOOK
from app.learners.labeling import Guesses
from app.learners.snapshot import Snapshot
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import ticked

# Without a target for the precision, this much is shown, since the recall rests on it.
USUAL_PRECISION = 0.9
# The misses take far more draws than the rest, so they get most of δ.
HITS_SHARE, ERROR_SHARE, TOKEN_SHARE = 0.1, 0.2, 0.01
# The rows with the label are drawn so much faster than their plan needs, since each that is shown
# to be right allows for more misses.
HITS_MARGIN = 2.5
FEW_HITS = 0.15  # Up to this share of the draws for the misses, they are all drawn early.
# The forecast is rough, so an audit waits only while it would take this multiple of the forecast.
WORTH_WAITING = 1.03
DECAY = 1.0  # A search's misses fall about as this power of its answers.
LATEST, LEAST_LATEST = 0.3, 50  # the share of the answers that count as the latest, and the least
# A search that has found nothing in a tenth of the rows, within these limits, ends with an audit of
# LAST_LOOK rows. That takes only a part of its δ, in case it finds a row after all.
PATIENCE, THRIFT = (100, 500), 0.4


def for_one_label(now: Prospect, chances: Floats) -> Course:
    """`chances` has each row's chance of the label."""
    pool, targets = now.evidence.pool, now.targets
    people = pool.people.labels
    has = pool.has_sought(np.where(people == UNKNOWN, now.evidence.guesses.labels, people))
    if now.evidence.is_sketch:  # Its guesses and these chances are of different samples.
        has = chances > 0.5
    if not has.any() or (targets.recall is None and targets.precision is None):
        return Course()
    chances = np.where(has, chances, chances * _borne_out(pool))
    risks = np.where(people == UNKNOWN, np.where(has, 1 - chances, chances), now.risks)
    # The riskiest rows will be asked themselves, and their answers teach about the others.
    cures = np.select([now.cures == STAY, risks > WORTH_A_CHECK], [STAY, CHECK], LEARN)
    search = replace(now, risks=risks, cures=cures)
    is_guessed = bool(np.any(has & (now.drawable | now.lost)))
    false_hits = allowed_false_hits(targets.precision or USUAL_PRECISION, rows := int(has.sum()))
    right = rows - min(false_hits, int(np.sum(has & (now.drawable | now.lost))))
    hits_share = (HITS_SHARE if is_guessed else TOKEN_SHARE) if targets.recall else 0.75
    error_share = 0 if targets.error is None else ERROR_SHARE
    misses_share = round(1 - hits_share - error_share, 6)
    missed = allowed_misses(targets.recall, right) if targets.recall else len(has)
    planners = [
        search.planner(~has, missed + 1 - int(np.sum(now.lost & ~has)), misses_share),
        search.planner(has, false_hits + 1 - int(np.sum(now.lost & has)), hits_share),
    ]
    whole = [error_planner(now, error_share)] if error_share else []
    learning, forecast = (0, 0) if now.idle else _forecast(planners, pool.answers)
    make = now.last_plan if now.idle else Planner.plan
    plans = [None if each is None else make(each) for each in [*planners, *whole]]
    found = [plan for plan in plans if plan is not None]
    answers = sum(plan.answers for plan in found)
    if len(found) < len(plans) or (learning and answers > WORTH_WAITING * forecast):
        return Course(learning or None, forecast or None)
    if not now.affords(answers):
        return Course(0, round(answers))
    shares = misses_share, hits_share, error_share
    stakes = [plan.stakes if plan.length else BROAD_STAKES for plan in found]
    parts = [PartTerms(share, own) for share, own in zip(shares, stakes, strict=False)]
    weights, length = _weights(search, has, *found[:2]), sum(plan.length for plan in found)
    terms = now.terms(weights, length, claim=FOUND, find=pool.find, parts=parts)
    return Course(0, round(answers), terms)


def last_look(now: Prospect) -> Terms | None:
    """The audit that ends a search which has found nothing, if it is time for that."""
    pool, rows = now.evidence.pool, len(now.risks)
    size, left = min(LAST_LOOK, int(now.drawable.sum())), now.budget_left
    is_early = len(pool.answers) < np.clip(rows // 10, *PATIENCE) and not now.idle
    if is_early or not pool.answers or (left is not None and left < size):
        return None
    if pool.has_sought(pool.people.labels).any() or len(pool.partial_hits()):
        return None
    # The machine's hits, which can only come from hints, have not been borne out.
    parts = [PartTerms(1 - TOKEN_SHARE, []), PartTerms(TOKEN_SHARE, [])]
    terms = Terms.on(now.evidence, now.risk, np.full(rows, HEAVIEST, np.uint8), size=size)
    guesses = _without_hits(terms.guesses, pool)
    return replace(terms, guesses=guesses, claim=FOUND, find=pool.find, parts=parts, thrift=THRIFT)


def _without_hits(guesses: Guesses, pool: Snapshot) -> Guesses:
    labels, task = guesses.labels.copy(), guesses.task
    hits, known = pool.has_sought(labels), pool.people.labels
    if isinstance(task, MultiLabel):
        kept = task.members(labels[hits]) & (np.arange(task.classes) != pool.find)
        task, labels[hits] = task.listing(ticked(kept))
    else:
        labels[hits] = np.bincount(known[known != UNKNOWN], minlength=1).argmax()
    return Guesses(labels, guesses.confidence, task)


def _borne_out(pool: Snapshot) -> float:
    """By what factor the latest answers say that the chances of the unlikely rows are too high.

    Those answers were to the likeliest of them. A fit that is too flat there is more so further
    down, hence the square.
    """
    asked = [draw for row, draw in pool.draws.items() if row in pool.answers]
    latest = asked[-max(round(LATEST * len(asked)), LEAST_LATEST) :]
    judged = [draw for draw in latest if draw.confidence and draw.prediction is not None]
    is_likely = pool.has_sought(np.array([draw.prediction for draw in judged], np.int32))
    unlikely = list(compress(judged, ~is_likely))
    found = int(pool.has_sought(pool.people.labels[[draw.row for draw in unlikely]]).sum())
    expected = sum(1 - (draw.confidence or 0) for draw in unlikely)
    return min((found + 1) / (expected + 1), 1) ** 2


def _forecast(planners: list[Planner], answers: dict[int, int]) -> tuple[int, int]:
    misses, hits = planners
    ways = [misses.forecast(len(answers), DECAY)]
    plan = hits.plan()
    ways.append((0, round(plan.answers)) if plan else hits.forecast(len(answers), DECAY))
    return sum(learning for learning, _ in ways), sum(map(sum, ways))


def _weights(now: Prospect, has: Bools, misses: Plan, hits: Plan) -> Ints:
    """Weigh the rows with the label so that both parts get their draws at about the same time."""
    weights, others = now.weights(misses, ~has), ~has & now.drawable
    if not misses.length:
        return np.where(has, HEAVIEST, 1).astype(np.uint8)

    def pace(plan: Plan, rows: Bools) -> float:
        return -log1p(-min(plan.length / max(rows.sum(), 1), 0.999))

    ratio = HITS_MARGIN * pace(hits, has & now.drawable) / pace(misses, others)
    if np.sum(has & now.drawable) <= FEW_HITS * misses.length:
        ratio = HEAVIEST
    weights[has] = np.clip(np.ceil(ratio * weights[others].mean()), 1, HEAVIEST)
    return weights
