"""Fit the stack to rows that have several labels. A label that is unsaid for a row is left out."""

from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows
from app.learners.hints import Hints
from app.learners.labeling import Guesses, under_ticks
from app.learners.models.calibration import logistic_fit
from app.learners.models.fitting import MAX_CENTERS, SAMPLE_ROWS
from app.learners.models.kernel import Basis
from app.learners.models.members import RIDGES, kernel_of, weigh_for
from app.learners.models.ridge import fit_exactly
from app.learners.models.set_model import SUREST, SetModel
from app.learners.models.set_rule import SetRule
from app.learners.models.set_signs import Signs
from app.learners.models.views import unsupervised_views
from app.learners.partial_labels import PartialLabels
from app.learners.propagators.samples import other_rows
from app.learners.propagators.stack import SKETCH_ROWS
from app.learners.scoring import guess_rows
from app.learners.snapshot import Snapshot
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import Ticks, unpacked

USUAL_LABELS = 1.5  # Before any answer, a row is taken to have so many labels,
USUAL_WEIGHT = 10  # and that counts as much as so many answers.
HEAD_START, LEAST_TRIAL = 10, 8
TRIAL_ROWS = (400, 1_500)  # The members are tried on half the rows, within these bounds.
# The mean and the deviation of the score's weight in a label's log-odds, and of the part that all
# labels share. A label's own part has a deviation too.
SCORE, SHARED, OWN_DEVIATION = (8.0, 2.0), (-1.0, 1.0), 0.5
MOST_CELLS = 200_000


class Examples(NamedTuple):
    rows: Ints
    ticks: Ticks

    @classmethod
    def of(cls, task: MultiLabel, known: Ints, partial: PartialLabels | None) -> Self:
        rows = np.flatnonzero(known != UNKNOWN)
        if partial is None:
            return cls(rows, task.ticks_of(known[rows]))
        ticks = np.concatenate([task.ticks_of(known[rows]), partial.ticks])
        return cls(np.concatenate([rows, partial.rows]), ticks)


def set_model_of(pool: Snapshot) -> SetModel | None:
    task, latest = pool.task, pool.model if isinstance(pool.model, SetModel) else None
    assert isinstance(task, MultiLabel)
    examples = Examples.of(task, pool.examples, pool.partial)
    answered = np.fromiter(pool.answers, np.int64)
    given = examples, answered, task.classes, pool.seed, latest, pool.hints
    return pool.geometry.runner.run(partial(fit_sets, pool.geometry, *given))


def set_guesses(pool: Snapshot, model: SetModel | None, is_sketch: bool) -> Guesses:
    """A set for every row, by the numbers of the pool's task. A sketch repeats a sample's sets."""
    count, rng = pool.geometry.rows, np.random.default_rng(pool.seed)
    if model is None:
        return replace(Guesses.unknown(count), task=pool.task)
    rows: Ints = np.arange(count)
    if is_sketch:
        rows = other_rows(count, np.flatnonzero(pool.examples != UNKNOWN), SKETCH_ROWS, rng)
    guess = partial(model.guesses, partial=pool.partial)
    some = under_ticks(guess_rows(pool.geometry, guess, rows), pool.task, None)
    return Guesses(np.resize(some.labels, count), np.resize(some.confidence, count), some.task)


def fit_sets(
    geometry: Geometry,
    examples: Examples,
    answered: Ints,
    classes: int,
    seed: int,
    latest: SetModel | None,
    hints: Hints,
) -> SetModel | None:
    """None if nothing is known. The `latest` model is given back if it was fitted on the same."""
    content = repr((seed, classes)).encode() + examples.rows.tobytes() + examples.ticks.tobytes()
    fitted_on = blake2b(content, digest_size=16).hexdigest() + hints.digest
    if latest is not None and latest.fitted_on == fitted_on:
        return latest
    if not classes or not (len(examples.rows) or hints):
        return None
    rng = np.random.default_rng(seed)
    rows, has, is_known = _by_priority(examples, answered, classes, rng)
    is_whole = np.asarray(is_known.all(axis=1))
    # Rows that were only given labels, as by a bulk change, say nothing of how common those are.
    is_fair = is_known & (is_whole | (is_known & ~has).any(axis=1))[:, None]
    usual = _usual_shares(has, is_fair)
    targets = (is_known * (has - usual)).astype(np.float32)
    sample = sample_rows(geometry.rows, SAMPLE_ROWS, seed)
    views = unsupervised_views(geometry, sample)
    trial = rng.permutation(len(rows))[: np.clip(len(rows) // 2, *TRIAL_ROWS)]
    members, ridge = {"main": 1.0}, RIDGES[1]
    if len(trial) >= LEAST_TRIAL:
        members, ridge = weigh_for(geometry, views, rows[trial], targets[trial], HEAD_START)
    basis = Basis.around(geometry, rows, views, kernel_of(members))
    coefficients, scores = _regress(basis.gram(), targets, is_known, ridge)
    signs = Signs.of(geometry, hints, classes, sample)
    inputs = np.stack([scores + usual, *signs.at(geometry, rows)], axis=2)
    weights, offsets = _join(inputs, has, is_fair, usual, signs, rng)
    held_out = expit(inputs @ weights + offsets).clip(SUREST, 1 - SUREST).astype(np.float32)
    return SetModel(
        fitted_on,
        members,
        ridge,
        basis,
        coefficients,
        usual,
        signs,
        weights,
        offsets,
        SetRule.fit(held_out[is_whole], has[is_whole]),
        rows,
        has,
        is_known,
        held_out,
    )


def _by_priority(
    examples: Examples, answered: Ints, classes: int, rng: np.random.Generator
) -> tuple[Ints, Bools, Bools]:
    """As many rows as can be centers. Answers come first, and rows with rare labels are favored."""
    turns = rng.random(len(examples.rows)) - np.isin(examples.rows, answered)
    some = np.argsort(turns)[: 20 * MAX_CENTERS]
    has, lacks = unpacked(examples.ticks[some], classes)
    rarity = (has / np.maximum(has.sum(axis=0), 1)).max(axis=1, initial=0) + 1 / (len(some) + 1)
    kept = np.argsort(turns[some] / rarity, kind="stable")[:MAX_CENTERS]
    return examples.rows[some[kept]], has[kept], (has | lacks)[kept]


def _usual_shares(has: Bools, is_fair: Bools) -> Floats:
    before = min(USUAL_LABELS / has.shape[1], 0.4)
    cells = USUAL_WEIGHT * has.shape[1]
    overall = ((has & is_fair).sum() + cells * before) / (is_fair.sum() + cells)
    shares = ((has & is_fair).sum(axis=0) + 1) / (is_fair.sum(axis=0) + 1 / overall)
    return np.asarray(shares, np.float32)


def _regress(gram: Floats, targets: Floats, is_known: Bools, ridge: float) -> tuple[Floats, Floats]:
    """The coefficients and the left-out scores. Labels known on the same rows share a fit.

    With many such groups each takes fewer rows, so that together they cost as much as one fit.
    """
    coefficients, left_out = np.zeros_like(targets), np.zeros_like(targets)
    if not len(targets):
        return coefficients, left_out
    patterns, groups = np.unique(is_known, axis=1, return_inverse=True)
    for group, pattern in enumerate(patterns.T):
        labels, rows = np.flatnonzero(groups == group), np.flatnonzero(pattern)
        if len(labels) < targets.shape[1] / 2:
            most = round(MAX_CENTERS / patterns.shape[1] ** (1 / 3))
            rows = rows[
                np.argsort((targets[rows][:, labels] < 0).all(axis=1), kind="stable")[:most]
            ]
        if len(rows):
            cells = np.ix_(rows, labels)
            fit = fit_exactly(gram[np.ix_(rows, rows)], targets[cells], ridge)
            left_out[:, labels] = gram[:, rows] @ fit.coefficients
            coefficients[cells], left_out[cells] = fit.coefficients, fit.held_out
    return coefficients, left_out


def _join(
    inputs: Floats,
    has: Bools,
    is_fair: Bools,
    usual: Floats,
    signs: Signs,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The inputs' weights in the log-odds, which all labels share, and each label's offset."""
    shared = logit(usual.mean()) - SCORE[0] * usual.mean() + SHARED[0]
    means, deviations = np.array([SCORE, *signs.prior(), (shared, SHARED[1])]).T
    cells = rng.permutation(np.flatnonzero(is_fair))[:MOST_CELLS]
    table = np.column_stack([inputs.reshape(-1, inputs.shape[2])[cells], np.ones(len(cells))])
    fitted = logistic_fit(table, has.ravel()[cells], means, deviations)
    offsets = np.full(len(usual), fitted[-1])
    for _ in range(3):
        chances = is_fair * expit(inputs @ fitted[:-1] + offsets)
        surplus = (is_fair * has - chances).sum(axis=0) - (offsets - fitted[-1]) / OWN_DEVIATION**2
        offsets += (surplus / ((chances * (1 - chances)).sum(axis=0) + OWN_DEVIATION**-2)).clip(
            -1, 1
        )
    return fitted[:-1].astype(np.float32), offsets.astype(np.float32)
