"""Stacked regression (Breiman, 1996): kernel machines, weighed by their leave-one-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar, nnls
from scipy.special import log_softmax, softmax

from app.arrays import Floats, Ints
from app.geometry.model import Geometry
from app.learners.kernels.kernel import Coordinates, Kernel, Pairs, Term
from app.learners.kernels.ridge import fit_exactly
from app.learners.kernels.views import Views
from app.learners.labeling import Guesses

MEMBERS: list[Kernel] = [
    {
        Term("points", "gaussian", 1.0): 0.5,
        Term("smoothed", "gaussian", 1.5): 0.5,
        Term("embedding", "gaussian", 0.7): 0.3,
    },
    {Term("points", "gaussian", 1.0): 1.0},
    {Term("points", "linear"): 1.0},
    {Term("whitened", "linear"): 1.0},
    {Term("top2", "gaussian", 0.5): 1.0},
    {Term("top10", "gaussian", 0.5): 1.0},
]
RIDGES = (0.03, 0.5)
PRIOR_ROWS = 5
MOST_ROWS = 3000
CHUNK = 512


@dataclass(frozen=True)
class Mixture:
    views: Views
    centers: Coordinates
    coefficients: dict[Term, Floats]
    sharpness: float

    def scores(self, rows: Ints) -> Floats:
        pairs = Pairs(self.views.at(rows, (term.view for term in self.coefficients)), self.centers)
        total: Floats = np.sum([pairs.term(t) @ c for t, c in self.coefficients.items()], axis=0)
        return total

    def confidence(self, scores: Floats) -> Floats:
        sure: Floats = softmax(self.sharpness * scores, axis=1).max(axis=1)
        return sure

    def guesses(self, rows: Ints) -> Guesses:
        labels, confidence = np.empty(len(rows), np.int32), np.empty(len(rows), np.float32)
        for start in range(0, len(rows), CHUNK):
            part = slice(start, start + CHUNK)
            scores = self.scores(rows[part])
            labels[part], confidence[part] = scores.argmax(axis=1), self.confidence(scores)
        return Guesses(labels, confidence)


def fit_mixture(geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator) -> Mixture:
    classes = int(labels.max()) + 1
    kept = rng.permutation(len(rows))[:MOST_ROWS]
    rows, labels = rows[kept], labels[kept]
    views = Views(geometry)
    centers = views.at(rows, (term.view for kernel in MEMBERS for term in kernel))
    targets = (labels[:, None] == np.arange(classes)).astype(np.float32) - 1 / classes
    pairs = Pairs(centers, centers)
    fits = [
        min(
            (fit_exactly(gram, targets, ridge) for ridge in RIDGES),
            key=lambda fit: float(np.square(fit.held_out - targets).sum()),
        )
        for gram in map(pairs.kernel, MEMBERS)
    ]
    held_out = np.stack([fit.held_out.ravel() for fit in fits], axis=1)
    weights = nnls(held_out, targets.ravel())[0] * len(rows)
    weights[0] += PRIOR_ROWS * classes
    weights /= weights.sum()
    coefficients: dict[Term, Floats] = {}
    for kernel, fit, weight in zip(MEMBERS, fits, weights.tolist(), strict=True):
        for term, share in kernel.items() if weight else ():
            coefficients[term] = coefficients.get(term, 0) + weight * share * fit.coefficients
    scores = (held_out @ weights).reshape(targets.shape)

    def surprise(sharpness: float) -> float:
        chances = log_softmax(sharpness * scores, axis=1)[np.arange(len(rows)), labels]
        return float(np.log(sharpness / 6) ** 2 - chances.sum())

    return Mixture(views, centers, coefficients, minimize_scalar(surprise, bounds=(1, 40)).x)
