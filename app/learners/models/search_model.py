"""The stack of a pool that looks for a rare label."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from app.arrays import Floats, Ints
from app.geometry.matrices import spans
from app.learners.hints import Predictions
from app.learners.models.kernel import Basis
from app.learners.models.leads import Leads
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.models.odds import Odds
from app.learners.models.ridge import one_hot, whitener
from app.learners.models.views import Features


@dataclass(frozen=True)
class SearchModel(Model):
    """A row gets the sought label if that is likelier than not, and else the best other label.

    The regression's own values are called fits here. Those of the sought label rank the rows.
    """

    leads: Leads
    lead_weights: Floats
    odds: Odds
    noises: Floats  # What takes the place of the ridge for a row without the label, and with it.
    # The leads and the noises of the centers, which are `rows` and then some without a label.
    center_leads: Floats
    center_noises: Floats

    @property
    def column(self) -> int:
        return int(np.searchsorted(self.classes, self.leads.label))

    @property
    def follows_hints(self) -> bool:
        return self.leads.has_hints

    def fits(self, features: Features, rows: Ints) -> Floats:
        fits = self.basis.at(features, rows) @ self.coefficients
        fits[:, self.column] += self.leads.at(features, rows) @ self.lead_weights
        return fits

    def ranks(self, features: Features, rows: Ints) -> Floats:
        """Return the fits of the sought label, working in chunks to save memory."""
        ranks = np.empty(len(rows), np.float32)
        for span in spans(len(rows), CHUNK_ROWS):
            ranks[span] = self.fits(features, rows[span])[:, self.column]
        return ranks

    def chances(self, features: Features, rows: Ints) -> Floats:
        """Return each row's chance of having the sought label."""
        chances: Floats = expit(self.odds.at(self.ranks(features, rows)))
        return chances

    def left_out_chances(self, pool: Features) -> Floats:
        """Return the chances that the fitted `rows` would have without their own labels."""
        hits = self.columns == self.column
        ranks = hits - (hits - self.ranks(pool, self.rows)) / self.slack
        chances: Floats = expit(self.odds.at(ranks))
        return chances

    def scores(self, features: Features, rows: Ints) -> Floats:
        return self._scores(self.fits(features, rows))

    def left_out_scores(self, features: Features, rows: Ints) -> Floats:
        fits = self.fits(features, rows)
        _, among, fitted = np.intersect1d(rows, self.rows, assume_unique=True, return_indices=True)
        targets = one_hot(self.columns[fitted], len(self.classes))
        fits[among] = targets - (targets - fits[among]) / self.slack[fitted, None]
        return self._scores(fits)

    def covariance(self, features: Features, rows: Ints) -> Floats:
        """Return the posterior covariance of the sought label's fits among `rows`."""
        basis, deviations = self.basis, self.leads.prior()[1]
        led, centers = self.leads.at(features, rows) * deviations, self.center_leads * deviations
        white = center_whitener(basis, centers, self.center_noises)
        explained = (basis.at(features, rows) + led @ centers.T) @ white.T
        prior = Basis.around(features, rows, basis.views, basis.kernel).gram() + led @ led.T
        return np.asarray(prior - explained @ explained.T)

    def for_new_rows(self, predictions: Mapping[str, Predictions]) -> Self:
        return replace(self, leads=replace(self.leads, predictions=predictions))

    def _scores(self, fits: Floats) -> Floats:
        """Shift the scores so that the sought label's margin gives its odds in the calibration."""
        best_other = np.delete(fits, self.column, axis=1).max(axis=1, keepdims=True)
        margin = self.odds.at(fits[:, self.column]) / self.calibration.slope
        scores: Floats = fits - best_other + (1 - margin[:, None]) / 2
        scores[:, self.column] = (1 + margin) / 2
        return scores.astype(np.float32)


def center_whitener(basis: Basis, leads: Floats, noises: Floats) -> Floats:
    """Whiten the centers' covariance. Each of the `leads` is scaled by its weight's deviation."""
    least = float(noises.min(initial=1))
    return whitener(
        basis.gram() + leads @ leads.T + np.diag(noises - least).astype(np.float32), least
    )
