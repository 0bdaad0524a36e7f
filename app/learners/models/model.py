"""The fitted stack, which is kernel ridge regression on the weighted sum of its members."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.matrices import spans
from app.learners.hints import Predictions
from app.learners.labeling import Guesses
from app.learners.models.calibration import Calibration
from app.learners.models.kernel import Basis
from app.learners.models.prior import Prior
from app.learners.models.ridge import one_hot, whitener
from app.learners.models.student import Student
from app.learners.models.views import Features

CHUNK_ROWS = 1_024
LEAST_BELIEF = 0.3
COVARIANCE_CENTERS = 3_000  # Their cost grows with the cube.


@dataclass(frozen=True)
class Model:
    """It holds only arrays, numbers and names, and nothing changes it once it is fitted."""

    # A digest of the labels, hints and seed. On the same pool, it stands for the same model.
    fitted_on: str
    classes: Ints  # The label that each column of scores and probabilities stands for.
    members: dict[str, float]  # The members' weights, which sum to 1.
    ridge: float
    basis: Basis
    coefficients: Floats
    prior: Prior | None  # What the hints add to the scores.
    calibration: Calibration
    # The rows that it was fitted to, the centers first, with their columns and their `Fit.slack`.
    rows: Ints
    columns: Ints
    slack: Floats
    # It speeds up the `guesses` of a large model in a large pool.
    student: Student | None = field(default=None, kw_only=True)

    @property
    def hints_digest(self) -> str:
        """The digest of the hints that it was fitted with."""
        return self.prior.spread.made_of.split()[0] if self.prior else ""

    @property
    def follows_hints(self) -> bool:
        """Whether it has hints that the answers have not discredited."""
        return self.prior is not None and self.prior.belief.sum() >= LEAST_BELIEF

    def scores(self, features: Features, rows: Ints) -> Floats:
        scores = self.basis.at(features, rows) @ self.coefficients
        return scores + self.prior.scores(features, rows) if self.prior else scores

    def left_out_scores(self, features: Features, rows: Ints) -> Floats:
        """Return the scores that these rows would have if the fit had not seen their labels."""
        scores = self.scores(features, rows)
        _, among, fitted = np.intersect1d(rows, self.rows, assume_unique=True, return_indices=True)
        targets = one_hot(self.columns[fitted], len(self.classes))
        scores[among] = targets - (targets - scores[among]) / self.slack[fitted, None]
        return scores

    def for_new_rows(self, predictions: Mapping[str, Predictions]) -> Self:
        """The same model, for rows outside the pool, of which other models have predicted this."""
        if self.prior is None:
            return self
        spread = replace(self.prior.spread, kept=None)
        return replace(self, prior=replace(self.prior, spread=spread, predictions=predictions))

    def probabilities(self, features: Features, rows: Ints) -> Floats:
        """Return each row's probability of each of `classes`."""
        return self.calibration.probabilities(self.scores(features, rows))

    def guesses(self, features: Features, rows: Ints) -> Guesses:
        """Return each row's best label and its probability, working in chunks to save memory.

        Other rows in the call affect a row only by rounding. Calls on consecutive blocks of a
        multiple of CHUNK_ROWS give the same bits as one call.
        """
        guesses = Guesses.unknown(len(rows))
        for span in spans(len(rows), CHUNK_ROWS):
            scores, risk = self.scores_and_risk(features, rows[span])
            guesses.labels[span] = self.classes[scores.argmax(axis=1)]
            guesses.confidence[span] = 1 - risk
        return guesses

    def hinted(self, features: Features, rows: Ints) -> Floats:
        """Return the hints' part of the scores."""
        if self.prior is None:
            return np.zeros((len(rows), len(self.classes)), np.float32)
        return self.prior.scores(features, rows)

    def scores_and_risk(self, features: Features, rows: Ints) -> tuple[Floats, Floats]:
        """Return what `guesses` goes by, which is the student's word wherever that is sure."""

        def whole(some: Ints) -> tuple[Floats, Floats]:
            scores = self.scores(features, some)
            return scores, self.calibration.risk(scores)

        if self.student is None:
            return whole(rows)
        return self.student.scores_and_risk(features, rows, self.hinted(features, rows), whole)

    def covariance(self, features: Features, rows: Ints) -> Floats:
        """Return the posterior covariance among `rows` of the Gaussian process with this kernel."""
        basis = self.basis.first(COVARIANCE_CENTERS)
        explained = basis.at(features, rows) @ whitener(basis.gram(), self.ridge).T
        prior = Basis.around(features, rows, basis.views, basis.kernel).gram()
        return prior - explained @ explained.T
