"""The fitted stack, which is kernel ridge regression on the weighted sum of its members."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from app.arrays import Floats, Ints
from app.geometry.matrices import spans
from app.learners.labeling import Guesses
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis
from app.learners.models.ridge import whitener
from app.learners.models.views import Features

CHUNK_ROWS = 1_024
ROWS_PER_THREAD = 25_000


@dataclass(frozen=True)
class Model:
    """It holds only arrays, numbers and names, and nothing changes it once it is fitted."""

    # A digest of the labels and the seed. The same digest on the same pool gives the same model.
    fitted_on: str
    classes: Ints  # The label that each column of scores and probabilities stands for.
    members: dict[str, float]  # The members' weights, which sum to 1.
    ridge: float
    basis: Basis
    coefficients: Floats
    calibration: Calibration
    # The labeled rows that are its centers, and the scores of each if its own label is left out.
    rows: Ints
    held_out: Floats

    def scores(self, features: Features, rows: Ints) -> Floats:
        return self.basis.at(features, rows) @ self.coefficients

    def probabilities(self, features: Features, rows: Ints) -> Floats:
        """Return each row's probability of each of `classes`."""
        return self.calibration.probabilities(self.scores(features, rows))

    def guesses(self, features: Features, rows: Ints) -> Guesses:
        """Return each row's best label and its probability, working in chunks to save memory."""
        guesses = Guesses.unknown(len(rows))

        def fill(span: slice) -> None:
            scores = self.scores(features, rows[span])
            guesses.labels[span] = self.classes[scores.argmax(axis=1)]
            guesses.confidence[span] = 1 - self.calibration.risk(scores)

        threads = min(1 + len(rows) // ROWS_PER_THREAD, os.cpu_count() or 1)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, spans(len(rows), CHUNK_ROWS)))
        return guesses

    def covariance(self, features: Features, rows: Ints) -> Floats:
        """Return the posterior covariance among `rows` of the Gaussian process with this kernel."""
        basis = self.basis
        explained = basis.at(features, rows) @ whitener(basis.gram(), self.ridge).T
        prior = Basis.around(features, rows, basis.views, basis.kernel).gram()
        return prior - explained @ explained.T
