"""Use the stack to give each of the machine's labels a first chance of being wrong.

Most propagators' confidences are scores and not probabilities, so the stack judges the labels
whichever propagator made them.
"""

from functools import partial
from typing import cast

import numpy as np
from scipy.special import expit, logit

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.learners.estimate.evidence import Evidence
from app.learners.models.fitting import model_for
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.propagators.samples import other_rows, stratified

TRAINING_ROWS = 2_000
JUDGED_ROWS = 12_000
# In a larger pool, the rows are sorted into this many bands by their confidence. A row that was not
# judged gets the mean risk of the judged rows in its band.
BANDS = 30
# The stack's doubt is calibrated mostly on the hard rows that were asked, so it overstates the risk
# in a pool with few such rows. If the mean doubt is below EASY_POOL, the odds of a wrong label are
# multiplied by the ratio of the two, raised to a power.
EASY_POOL = 0.09
# Thousands of labels include many easy rows too. So between these numbers of labels, the power
# falls from the first of its values to the second.
MANY_LABELS, POWERS = (2_000, 4_000), (1.0, 0.5)


def judge(evidence: Evidence) -> Floats:
    known, doubt = evidence.pool.examples, 1 - evidence.guesses.confidence.astype(np.float64)
    if evidence.pool.task.is_multi:
        return doubt
    unlabeled = known == UNKNOWN
    is_judged = evidence.model or np.count_nonzero(np.bincount(known[~unlabeled])) > 1
    if not unlabeled.any() or not is_judged:
        return doubt
    if evidence.pool.propagator == "stack" and not evidence.inferred.any():
        return _tempered(doubt, doubt[unlabeled].mean(), len(known) - unlabeled.sum())
    rng = np.random.default_rng(evidence.pool.seed)
    judged = other_rows(evidence.rows, np.flatnonzero(~unlabeled), JUDGED_ROWS, rng)
    risks = _risks(evidence, known, judged, rng)
    edges = np.unique(np.quantile(doubt[judged], np.arange(1, BANDS) / BANDS))
    bands = np.searchsorted(edges, doubt)
    totals = np.bincount(bands[judged], risks, len(edges) + 1) + risks.mean()
    chances: Floats = (totals / (np.bincount(bands[judged], minlength=len(totals)) + 1))[bands]
    chances[judged] = risks
    return chances


def _risks(evidence: Evidence, known: Ints, judged: Ints, rng: np.random.Generator) -> Floats:
    model = cast(Model | None, evidence.model) or _model(evidence, known, rng)
    geometry, guessed = evidence.pool.geometry, evidence.guesses.labels[judged]
    best, same = geometry.runner.run(partial(_chances, model, geometry, judged, guessed))
    doubt = 1 - best
    tempered = _tempered(doubt, doubt.mean(), len(model.rows))
    # If the guess is not the stack's best label, its chance is its share of the stack's doubt.
    return np.where(same == best, tempered, 1 - tempered * same / np.maximum(doubt, 1e-9)).clip(
        0, 1
    )


def _chances(model: Model, pool: Geometry, rows: Ints, guessed: Ints) -> tuple[Floats, Floats]:
    """The probability of each row's best label, and that of the one that was `guessed`."""
    best, same = np.empty(len(rows)), np.empty(len(rows))
    for span in spans(len(rows), CHUNK_ROWS):
        chances = model.probabilities(pool, rows[span])
        is_guess = model.classes == guessed[span, None]
        best[span], same[span] = chances.max(axis=1), (chances * is_guess).sum(axis=1)
    return best, same


def _model(evidence: Evidence, known: Ints, rng: np.random.Generator) -> Model:
    """Return the pool's stack, or a quicker one from a sample if there are very many labels."""
    pool, rows = evidence.pool, np.flatnonzero(known != UNKNOWN)
    kept = rows[stratified(np.unique(known[rows], return_inverse=True)[1], TRAINING_ROWS, rng)]
    some = np.full_like(known, UNKNOWN)
    some[kept] = known[kept]
    fit = partial(model_for, pool.geometry, some, pool.seed, cast(Model | None, pool.model))
    model = pool.geometry.runner.run(fit)
    assert model is not None, "the sample keeps every class"
    return model


def _tempered(doubt: Floats, mean: float, labels: float) -> Floats:
    shift = np.interp(labels, MANY_LABELS, POWERS) * np.log(np.clip(mean / EASY_POOL, 0.01, 1))
    return np.asarray(expit(logit(doubt.clip(0, 1)) + shift))
