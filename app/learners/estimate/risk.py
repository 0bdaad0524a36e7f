"""Estimate each row's chance of a wrong label, and a range for the error of the whole pool."""

from functools import partial

import numpy as np
from scipy.special import betaincinv, expit, logit

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import sample_rows
from app.learners.audit.sample import AUDIT
from app.learners.estimate.evidence import Evidence, Risk, stack_of
from app.learners.estimate.judge import judge
from app.learners.events import Asked
from app.learners.models.doubts import judge_given
from app.learners.models.set_doubts import set_doubts
from app.learners.models.set_model import SetModel
from app.learners.propagators.stack import SKETCH_ROWS

# These say how far the risks from `judge` are usually off, as a standard deviation of the log odds.
# The first holds when the strategy picks hard rows. The second remains however many random rows are
# seen.
PICKED_SPREAD, LEAST_SPREAD = 0.45, 0.15
REACH = 1.8  # The range reaches this many standard deviations to each side.
# The risks from `judge` count as much as an audit that found this many wrong labels.
JUDGE_WEIGHT = 4
# Before any audit, imported and bulk labels are treated as if this many had been found wrong and
# right.
GIVEN_WRONG, GIVEN_RIGHT = 0.3, 15


def assess(evidence: Evidence) -> Risk:
    machine = judge(evidence)
    found, expected = _audited_guesses(evidence)
    machine = np.minimum(machine * (found + JUDGE_WEIGHT) / (expected + JUDGE_WEIGHT), 1)
    guessed = evidence.pool.people.labels == UNKNOWN
    guessed_count = np.count_nonzero(guessed)
    mean = float(machine[guessed].mean()) if guessed_count else 0.0
    checks = _audited_given(evidence)
    given = _given_range(sum(checks), len(checks))
    given_count = evidence.rows - len(evidence.pool.answers) - guessed_count
    wrong = guessed_count * _guessed_range(evidence, mean, found)
    if len(doubted := np.flatnonzero(evidence.pool.under_check)):
        machine[doubted] = _doubts(evidence, doubted, given[0])
        found = sum(checks)
        wrong += len(doubted) * _guessed_range(evidence, machine[doubted].mean(), found)
    wrong += (given_count - len(doubted)) * given
    return Risk(machine, float(given[0]), bool(checks), *(wrong / evidence.rows).tolist())


def _doubts(evidence: Evidence, rows: Ints, usual: float) -> Floats:
    """Return the chance that each of these imported labels is wrong."""
    pool, answers, run = evidence.pool, evidence.pool.answered, evidence.pool.geometry.runner.run
    if (model := evidence.model or stack_of(pool)) is None:
        return np.full(len(rows), usual)
    if isinstance(model, SetModel):
        some = rows[sample_rows(len(rows), SKETCH_ROWS, pool.seed)] if evidence.is_sketch else rows
        doubts = run(
            partial(set_doubts, model, pool.geometry, pool.task, pool.given, answers, some)
        )
        return np.resize(doubts, len(rows))
    some = np.flatnonzero(pool.given != UNKNOWN)
    if evidence.is_sketch:
        some = some[sample_rows(len(some), SKETCH_ROWS, pool.seed)]
    judged, offset = run(partial(judge_given, model, pool.geometry, pool.given, answers, some))
    chances = judged.chances(offset, answers[judged.rows])
    return np.resize(chances[np.isin(judged.rows, rows)], len(rows))


def _guessed_range(evidence: Evidence, mean: float, found: float) -> Floats:
    """Return the mean risk of the machine's labels, and the two ends of its range."""
    answers = len(evidence.pool.answers)
    draws = [
        evidence.pool.draws[row] for row in evidence.pool.answers if row in evidence.pool.draws
    ]
    at_random = sum(d.uniform or d.cluster is not None or d.strategy == AUDIT for d in draws)
    picked = (1 - at_random / answers) if answers else 1
    sampling = 1 / (1 + answers * mean * (1 - mean))
    variance = picked * PICKED_SPREAD**2 + (1 - picked) * sampling
    spread = np.sqrt(1 / (1 / variance + found) + LEAST_SPREAD**2)
    low, high = expit(logit(mean) + REACH * spread * np.array([-1, 1]))
    # A limited number of answers cannot tell a small risk from none, and can miss a small group of
    # rows that is all wrong. The range is widened for that.
    blind_spot = 0.5 / (answers + 1)
    return np.array([mean, max(low - blind_spot, 0), min(high + blind_spot, 1)])


def _given_range(wrong: int, checked: int) -> Floats:
    right = checked - wrong
    mean = (wrong + GIVEN_WRONG) / (checked + GIVEN_WRONG + GIVEN_RIGHT)
    low = betaincinv(wrong, right + 1, 0.05) if wrong else 0.0
    high = betaincinv(wrong + 1, max(right, GIVEN_RIGHT / 2 - wrong, 1), 0.95)
    return np.array([mean, min(low, mean), high])


def _audited_guesses(evidence: Evidence) -> tuple[float, float]:
    """Count the wrong guesses that recent audits found, and those that they were expected to.

    Only the later half of all queries is used, since older guesses came from a poorer model.
    """
    recent = list(evidence.pool.draws.values())[len(evidence.pool.draws) // 2 :]
    checks = [d for d in recent if _is_check(evidence, d) and evidence.pool.given[d.row] == UNKNOWN]
    found = sum(evidence.pool.answers.get(draw.row) != draw.prediction for draw in checks)
    return found, sum(1 - (draw.confidence or 0) for draw in checks)


def _audited_given(evidence: Evidence) -> list[bool]:
    """Tell, for each audited row with an imported or bulk label, whether that was wrong."""
    return [
        evidence.pool.answers.get(row) != draw.prediction
        for row, draw in evidence.pool.draws.items()
        if _is_check(evidence, draw) and evidence.pool.given[row] == draw.prediction
    ]


def _is_check(evidence: Evidence, draw: Asked) -> bool:
    return draw.strategy == AUDIT and (
        draw.row in evidence.pool.answers or draw.row in evidence.pool.skipped
    )
