"""Linear separators for DHM and IWAL, with the log loss standing in for the count of errors.

Minimizing the count of errors itself is NP-hard. DHM's theorem does not cover the log loss.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.hypotheses.softmax import Softmax, features_of, fit_weights
from app.learners.hypotheses.space import FIRST_WINDOW, VersionSpace
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.propagators.samples import labeled_sample
from app.learners.propagators.scores import in_chunks

REFIT_GROWTH = 1.1
# One look ahead may spend about this many multiplications.
PIECE_WORK = 60_000_000
LIKELY_LABELS = 5


class Progress(NamedTuple):
    """How many labels, learned rows and changes there were when a refit began."""

    labels: int
    learned: int
    changes: int


class Surrogate(VersionSpace):
    """Softmax regression on people's labels, in the role of a version space.

    A row is in doubt while its best class leads by fewer than `caution` standard errors.
    """

    def __init__(self, geometry: Geometry, ledger: Ledger, stream: Ints, caution: float) -> None:
        super().__init__(geometry, ledger, stream)
        self.caution = caution
        # A pool with one class gets a second, so that its labels are not inferred without any
        # evidence.
        self.model = Softmax.blank(max(ledger.classes, 2), geometry.points.shape[1] + 1)
        classes, features = self.model.weights.shape
        # This counts a row's multiplications: a score for each class, and a few variances.
        work = classes * (features + 200) + 3 * features**2
        self.piece = min(max(PIECE_WORK // work, FIRST_WINDOW), 2**13)
        self.importance: dict[int, float] = {}  # The weights of the rows whose weight is not 1.
        self._learned: list[int] = []  # The rows, in the order in which their labels came.
        self._fitted = 0  # The number of labels in the last refit.
        self._unfitted = 0  # The number of labels since then.
        # This counts the changes of labels that only a refit can follow.
        self._changes = int(np.any(ledger.known != UNKNOWN))
        self._changes_fitted = 0

    def firmness(self, rows: Ints, ceiling: float) -> Floats:
        return self.model.firmness(features_of(self.geometry.points[rows]), ceiling)

    def in_doubt(self, rows: Ints) -> Bools:
        return self.firmness(rows, self.caution) < np.float32(self.caution)

    def learn(self, row: int) -> None:
        self._learned.append(row)
        self._update(row)

    def forget(self, row: int | None) -> None:
        self._changes += 1

    def is_stale(self) -> bool:
        return self._changes != self._changes_fitted

    def wants_refit(self) -> bool:
        return self.is_stale() or self._fitted + self._unfitted > REFIT_GROWTH * self._fitted

    def refit(self) -> Callable[[], tuple[Softmax, Progress]]:
        examples, start = self._examples(), self.model.weights.copy()
        labels = int(np.count_nonzero(self.ledger.known != UNKNOWN))
        progress = Progress(labels, len(self._learned), self._changes)
        return lambda: (Softmax.fit(*examples(), start), progress)

    def adopt(self, result: tuple[Softmax, Progress]) -> None:
        self.model, seen = result
        self._changes_fitted, self._fitted, self._unfitted = seen.changes, seen.labels, 0
        if not self.is_stale():
            for row in self._learned[seen.learned :]:
                self._update(row)

    def hypothesis(self) -> Callable[[], Guesses]:
        """Fit from scratch, so that the labeling does not depend on when refits happened."""
        examples, start = self._examples(), np.zeros_like(self.model.weights)
        points = self.geometry.points

        def guess() -> Guesses:
            features, labels, importance = examples()
            if len(labels) == 0:
                return Guesses.unknown(len(points))
            weights = fit_weights(features, labels, importance, start)
            seen = np.isin(np.arange(len(weights)), labels)
            # No row gets a label that nobody has given.
            barred = np.where(seen, 0, -np.inf).astype(np.float32)
            return in_chunks(
                lambda chunk: softmax(features_of(points[chunk]) @ weights.T + barred, axis=1),
                len(points),
                max(weights.shape),
            )

        return partial(self.geometry.runner.run, guess)

    def chances(self, row: int) -> dict[int, float]:
        if self._fitted + self._unfitted == 0:
            return {}
        features = features_of(self.geometry.points[row : row + 1])
        chances = self.model.probabilities(features)[0, : self.ledger.classes]
        return {int(label): float(chances[label]) for label in np.argsort(-chances)[:LIKELY_LABELS]}

    def _update(self, row: int) -> None:
        features = features_of(self.geometry.points[row : row + 1])[0]
        self.model.update(features, int(self.ledger.known[row]), self.importance.get(row, 1.0))
        self._unfitted += 1

    def _examples(self) -> Callable[[], tuple[Floats, Ints, Floats]]:
        """Return a function that gives the current features, labels and weights, in any thread."""
        known, importance = self.ledger.known.copy(), self.importance.copy()
        points = self.geometry.points

        def gather() -> tuple[Floats, Ints, Floats]:
            rows: Ints = np.flatnonzero(known != UNKNOWN)
            labels = known[rows]
            if len(rows):
                rows, labels = labeled_sample(rows, labels, np.random.default_rng(0))
            weights = np.array([importance.get(row, 1.0) for row in rows.tolist()])
            return features_of(points[rows]), labels, weights

        return gather
