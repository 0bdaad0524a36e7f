"""Spread each hint over the whole pool, as a smooth function of the rows' features.

This fills the gaps of a model that has labeled only some rows, and evens out the chance likeness
of a single text to a name. No answer plays a part in it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows, spans, unit_rows
from app.learners.hints import Hints
from app.learners.models.kernel import Basis
from app.learners.models.members import MAIN
from app.learners.models.ridge import CHUNK_ROWS, JITTER, one_hot, whitener
from app.learners.models.views import Features, unsupervised_views

FITTED_ROWS = 6_000
# The functions are sums of kernels around some random rows. Each class gets this many, within the
# limits. A model's labels have more to tell than names do.
LANDMARKS_PER_CLASS, LANDMARKS = 10, (200, 1_000)
RIDGE = 0.5
# The labels that the names give are fitted, and replaced by the fit's own, this many times. The
# ridge is this multiple of the root of the rows that a label has on average.
ROUNDS, NAME_RIDGE = 6, 0.3
SHARPNESS = 7.0  # The log-odds of a row's likeliest name against an average one.
EVENING_STEPS = 3
KEPT_SCORES = 4_000_000


@dataclass(frozen=True)
class Spread:
    made_of: str  # The same digest on the same pool gives the same spread.
    basis: Basis
    # Its shape is [landmarks, hints, classes]. The names come last. The scores have a mean of 0.
    coefficients: Floats
    # The scores of the pool's rows, unless they are too many or other rows are to be scored.
    kept: Floats | None = None

    @classmethod
    def of(cls, geometry: Geometry, hints: Hints, seed: int, latest: Self | None = None) -> Self:
        made_of = f"{hints.digest} {seed}"
        if latest is not None and latest.made_of == made_of:
            return latest
        sample = sample_rows(geometry.rows, FITTED_ROWS, seed)
        count = np.clip(LANDMARKS_PER_CLASS * hints.classes, *LANDMARKS)
        count = LANDMARKS[1] if hints.predictions else count
        landmarks = np.random.default_rng(seed).permutation(sample)[:count]
        views = unsupervised_views(geometry, sample[:: 1 + len(sample) // 2_000])
        basis = Basis.around(geometry, landmarks, views, MAIN)
        to_features = whitener(basis.gram(), JITTER).T
        fits: list[Floats] = []
        for predictions in hints.predictions.values():
            rows = np.flatnonzero(predictions.best != UNKNOWN)
            rows = rows[sample_rows(len(rows), FITTED_ROWS, seed)]
            smoother = _smoother(basis.at(geometry, rows) @ to_features, RIDGE)
            fits.append(smoother @ centered(predictions.best[rows], hints.classes))
        if hints.names is not None:
            features = basis.at(geometry, sample) @ to_features
            fits.append(_fit_to_names(features, geometry.points[sample], hints.names))
        spread = cls(made_of, basis, np.stack([to_features @ fit for fit in fits], axis=1))
        if geometry.rows * len(fits) * hints.classes > KEPT_SCORES:
            return spread
        rows = np.arange(geometry.rows)
        chunks = (spread.at(geometry, rows[span]) for span in spans(len(rows), CHUNK_ROWS))
        return replace(spread, kept=np.concatenate(list(chunks)).astype(np.float16))

    def at(self, features: Features, rows: Ints) -> Floats:
        """Return the scores, with the shape [rows, hints, classes]."""
        if self.kept is not None:
            return self.kept[rows].astype(np.float32)
        return np.tensordot(self.basis.at(features, rows), self.coefficients, 1)


def centered(labels: Ints, classes: int) -> Floats:
    return one_hot(labels, classes) - np.float32(1 / classes)


def _smoother(features: Floats, ridge: float) -> Floats:
    """Return the matrix that turns targets into the coefficients of a ridge regression."""
    white = whitener(features.T @ features, ridge)
    return white.T @ white @ features.T


def _fit_to_names(features: Floats, points: Floats, names: Floats) -> Floats:
    """Fit each row's likeliest name. A label whose name says nothing scores 0 everywhere."""
    named = np.flatnonzero(~np.isnan(names[:, 0]))
    smoother = _smoother(features, NAME_RIDGE * (len(features) / len(named)) ** 0.5)
    scores = unit_rows(points[:, : names.shape[1]]) @ unit_rows(names[named]).T
    fit = np.zeros((features.shape[1], len(names)), np.float32)
    for _ in range(ROUNDS):
        fit[:, named] = smoother @ (_evened(scores) - 1 / len(named))
        scores = features @ fit[:, named]
    return fit


def _evened(scores: Floats) -> Floats:
    """Turn scores into shares, so that no label takes the rows merely for having a common word."""
    scores = scores - scores.mean(axis=0)
    scores -= scores.mean(axis=1, keepdims=True)
    shares: Floats = softmax(SHARPNESS * scores / (scores.max(axis=1).mean() + 1e-9), axis=1)
    for _ in range(EVENING_STEPS):
        shares /= shares.mean(axis=0) + 1e-9
        shares /= shares.sum(axis=1, keepdims=True)
    return shares
