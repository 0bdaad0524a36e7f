"""Margin sampling: fit a classifier, and ask the row that is closest to its boundary.

Dasgupta, "Two faces of active learning", Figure 2. It is the paper's example of sampling bias: a
region that the classifier is wrongly sure of is never asked.
"""

import numpy as np
from scipy.special import softmax

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Asked
from app.learners.propagators.logistic import fit_logistic
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import CHUNK_CELLS
from app.learners.strategies.queued import Queued
from app.learners.strategies.sampling import sample

RANDOM_START = 10
# Each refit ranks a new sample of the pool, and keeps the closest rows.
CANDIDATES, KEPT = 20_000, 1000


class Margin(Queued):
    name = "margin"
    propagator = "logistic"

    @classmethod
    def ranked(
        cls,
        geometry: Geometry,
        known: Ints,
        available: Bools,
        pending: Ints,
        rng: np.random.Generator,
    ) -> list[Asked]:
        rows: Ints = np.flatnonzero(known != UNKNOWN)
        seen, labels = np.unique(known[rows], return_inverse=True)
        if len(rows) < RANDOM_START or len(seen) < 2:
            return []
        rows, fitted = labeled_sample(rows, labels, rng)
        model = fit_logistic(geometry.points[rows], fitted)
        candidates = sample(available, min(CANDIDATES, CHUNK_CELLS // len(seen)), rng)
        scores = model.scores(geometry.points[candidates])
        chances = softmax(scores, axis=1)
        second, first = np.partition(chances, -2, axis=1)[:, -2:].T
        closest = np.argsort(first - second, kind="stable")[: min(KEPT, 20 + len(rows))]
        return [
            Asked(row, cls.name, prediction=label, confidence=chance)
            for row, label, chance in zip(
                candidates[closest].tolist(),
                seen[scores[closest].argmax(axis=1)].tolist(),
                first[closest].tolist(),
                strict=True,
            )
        ]
