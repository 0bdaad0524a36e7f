"""The stack as a fitted model: one kernel machine on the members' weighted kernel."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.geometry.tree import Tree
from app.learners.kernels.calibration import Calibration
from app.learners.kernels.kernel import Basis, View
from app.learners.kernels.members import MAIN, Weighing, weigh
from app.learners.kernels.ridge import fit_exactly, fit_low_rank, one_hot, whitener
from app.learners.kernels.views import discriminant_views, unsupervised_views
from app.learners.labeling import Guesses
from app.learners.propagators.samples import rank_in_class

# Up to so many labels the fit is exact. Beyond, so many are the centers of a low-rank one.
MAX_CENTERS = 3_000
MAX_LABELS = 30_000
# The members are tried on half the labels, within these bounds.
TRIAL_ROWS = (400, 1_500)
SAMPLE_ROWS = 2_000
CHUNK_ROWS = 1_024
ROWS_PER_THREAD = 25_000
PILOT_RIDGE = 0.1


@dataclass(frozen=True)
class Mixture:
    weighing: Weighing
    basis: Basis
    coefficients: Floats
    calibration: Calibration

    def scores(self, rows: Ints) -> Floats:
        return self.basis.at(rows) @ self.coefficients

    def chances(self, scores: Floats) -> Floats:
        """Of every class. The classes behind the best share the risk that it is wrong."""
        best = np.arange(len(scores)), scores.argmax(axis=1)
        logits, risk = self.calibration.slope * scores, self.calibration.risk(scores)
        logits[best] = -np.inf
        chances: Floats = risk[:, None] * softmax(logits, axis=1)
        chances[best] = 1 - risk
        return chances

    def guesses(self, rows: Ints) -> Guesses:
        guesses = Guesses.unknown(len(rows))

        def fill(span: slice) -> None:
            scores = self.scores(rows[span])
            guesses.labels[span] = scores.argmax(axis=1)
            guesses.confidence[span] = 1 - self.calibration.risk(scores)

        threads = min(1 + len(rows) // ROWS_PER_THREAD, os.cpu_count() or 1)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, spans(len(rows), CHUNK_ROWS)))
        return guesses

    def covariance(self, rows: Ints) -> Floats:
        """Among `rows`, of the Gaussian process with this kernel, given the centers' labels."""
        basis = self.basis
        explained = basis.at(rows) @ whitener(basis.gram(), self.weighing.ridge).T
        return Basis(basis.views, basis.kernel, rows).gram() - explained @ explained.T


def fit_mixture(geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator) -> Mixture:
    """`labels` belong to `rows`, and hold each of 0..k-1, with k >= 2."""
    classes = int(labels.max()) + 1
    kept = _by_priority(geometry.tree, rows, labels, rng)[:MAX_LABELS]
    rows, labels = rows[kept], labels[kept]
    centers, center_labels = rows[:MAX_CENTERS], labels[:MAX_CENTERS]
    targets = one_hot(center_labels, classes)
    views = _views(geometry, centers, targets, rng)
    trial = _trial(labels, rng)
    weighing = weigh(views, rows[trial], labels[trial])
    basis = Basis(views, weighing.kernel, centers)
    if len(rows) <= MAX_CENTERS:
        fit = fit_exactly(basis.gram(), targets, weighing.ridge)
    else:
        fit = fit_low_rank(basis, rows, labels, classes, weighing.ridge)
    return Mixture(weighing, basis, fit.coefficients, Calibration.fit(fit.held_out, center_labels))


def _by_priority(tree: Tree, rows: Ints, labels: Ints, rng: np.random.Generator) -> Ints:
    """A random order of the labels that begins with one of each class, and then favors rare
    classes and thinly labeled regions, so that a fit which stops early loses neither.
    """
    places = tree.start[rows]
    order = np.argsort(places)
    gaps = np.diff(places[order], prepend=-1, append=tree.rows)
    region = np.empty(len(rows))
    region[order] = (gaps[:-1] + gaps[1:]) / (2 * tree.rows)
    counts = np.bincount(labels)
    share = np.maximum(region, 1 / (len(counts) * counts[labels]))
    turn = rng.random(len(rows)) / np.maximum(share, 1 / len(rows))
    turn[rank_in_class(labels, rng) == 0] = 0
    return np.argsort(turn, kind="stable")


def _views(
    geometry: Geometry, centers: Ints, targets: Floats, rng: np.random.Generator
) -> dict[str, View]:
    sample = rng.choice(geometry.rows, min(SAMPLE_ROWS, geometry.rows), replace=False)
    views = unsupervised_views(geometry, sample)
    # Two classes differ in one direction. The wide member finds it, and stretching it as well
    # would let each left-out label vouch for itself.
    if targets.shape[1] == 2:
        return views
    pilot = Basis(views, MAIN, centers)
    scores = pilot.at(sample) @ fit_exactly(pilot.gram(), targets, PILOT_RIDGE).coefficients
    return views | discriminant_views(geometry, sample, scores.argmax(axis=1), len(centers))


def _trial(labels: Ints, rng: np.random.Generator) -> Ints:
    """The labels on which members are compared. Leaving one out tells nothing unless its class
    has others, so of very many classes only some take part.
    """
    size = np.clip(len(labels) // 2, *TRIAL_ROWS)
    taking_part = rng.permutation(labels.max() + 1)[: size // 4]
    return rng.permutation(np.flatnonzero(np.isin(labels, taking_part)))[:size]
