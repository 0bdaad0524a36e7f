"""Softmax regression that also tells how firmly the labels determine each prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from app.arrays import Floats, Ints
from app.learners.propagators.logistic import log_loss

# This is λ. It is weighed against the summed loss, and suits points of mean squared norm 1.
PENALTY = 0.3
CONSTANT = 0.5  # Every row gets this as an extra feature, which gives each class a bias.
# If the covariances would hold more numbers than this, all classes share one covariance.
COVARIANCE_CELLS = 2_000_000
SLIGHT = 0.1  # An update skips the classes whose curvature is below this share of the largest.


def features_of(points: Floats) -> Floats:
    constant = np.full((len(points), 1), CONSTANT, np.float32)
    return np.concatenate([points, constant], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Softmax:
    weights: Floats  # Its shape is [classes, features].
    # Each is (λI + Σ p(1 - p) x xᵀ)⁻¹, the inverse of the loss's curvature. There is one for each
    # class, or a single one for all.
    covariances: Floats

    @classmethod
    def blank(cls, classes: int, features: int) -> Self:
        copies = classes if classes * features**2 <= COVARIANCE_CELLS else 1
        prior = np.eye(features, dtype=np.float32) / PENALTY
        return cls(np.zeros((classes, features), np.float32), np.tile(prior, (copies, 1, 1)))

    @classmethod
    def fit(cls, features: Floats, labels: Ints, importance: Floats, start: Floats) -> Self:
        weights = fit_weights(features, labels, importance, start)
        model = cls(weights, cls.blank(*weights.shape).covariances)
        curvatures = model._curvatures(model.probabilities(features)) * importance[:, None]
        for covariance, curvature in zip(model.covariances, curvatures.T, strict=True):
            scaled = features * np.sqrt(curvature, dtype=np.float32)[:, None]
            covariance[:] = np.linalg.inv(scaled.T @ scaled + PENALTY * np.eye(len(covariance)))
        return model

    def update(self, features: Floats, label: int, importance: float) -> None:
        """Learn one more label in place, by a Newton step that needs only rank-one changes."""
        chances = self.probabilities(features[None])
        curvature = importance * self._curvatures(chances)[0]
        pull = -importance * chances[0]
        pull[label] += importance
        directions = self.covariances @ features
        shrink = 1 / (1 + curvature * (directions @ features))
        steps = shrink[:, None] * directions
        # The unlikely classes wait for the next refit. Meanwhile they only look less certain.
        for k in np.flatnonzero(curvature >= SLIGHT * curvature.max()).tolist():
            self.covariances[k] -= np.outer(curvature[k] * steps[k], directions[k])
        self.weights[:] += pull[:, None] * steps

    def probabilities(self, features: Floats) -> Floats:
        chances: Floats = softmax(features @ self.weights.T, axis=1)
        return chances

    def firmness(self, features: Floats, ceiling: float) -> Floats:
        """Return by how many standard errors each row's best class leads, up to `ceiling`.

        If the lead is z, forcing another label on the row would raise the loss by about z²/2.
        """
        scores = self.weights @ features.T
        top = scores.argmax(axis=0), np.arange(len(features))
        leads = scores[top] - scores
        leads[top] = np.inf
        # No variance exceeds that of the prior. Most classes trail so far even by that bound that
        # their true variance need not be computed.
        prior = np.einsum("ij,ij->i", features, features) / PENALTY
        needed = leads < ceiling * np.sqrt(2 * prior)
        needed[top] = needed.any(axis=0)
        if len(self.covariances) == 1:
            needed = needed.any(axis=0, keepdims=True)
        variances = np.tile(prior, (len(needed), 1))
        for k in np.flatnonzero(needed.any(axis=1)).tolist():
            close = features[needed[k]]
            variances[k, needed[k]] = np.einsum("ij,ij->i", close @ self.covariances[k], close)
        variances = np.broadcast_to(np.maximum(variances, 1e-12), scores.shape)
        least: Floats = (leads / np.sqrt(variances[top] + variances)).min(axis=0, initial=ceiling)
        return least

    def _curvatures(self, chances: Floats) -> Floats:
        each = chances * (1 - chances)
        return each if len(self.covariances) > 1 else each.mean(axis=1, keepdims=True)


def fit_weights(features: Floats, labels: Ints, importance: Floats, start: Floats) -> Floats:
    """Minimize λ/2 |weights|² + Σ importance × log loss.

    The bias is penalized too. Otherwise a class without labels would be ruled out everywhere.
    """
    row_weights = importance.astype(np.float32)[:, None]
    # Classes without labels end up alike, so one of them is fitted for all. There can be thousands.
    has_labels = np.isin(np.arange(len(start)), labels)
    _, fitted, stand_in, copies = np.unique(
        np.where(has_labels, np.arange(len(start)), -1),
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    # In these units the stand-in bears the penalty, and takes the probability, of all its copies.
    unit, offsets = 1 / np.sqrt(copies)[:, None], np.log(copies, dtype=np.float32)

    def unpacked(flat: Floats) -> Floats:
        weights: Floats = (flat.reshape(len(unit), -1) * unit).astype(np.float32)
        return weights

    def objective(flat: Floats) -> tuple[float, Floats]:
        losses, slopes = log_loss(stand_in[labels], features @ unpacked(flat).T + offsets)
        gradient = PENALTY * flat + ((row_weights * slopes).T @ features * unit).ravel()
        return float(PENALTY / 2 * flat @ flat + importance @ losses), gradient

    first, options = (start[fitted] / unit).ravel(), {"maxiter": 100, "ftol": 1e-6}
    found = minimize(objective, first, jac=True, method="L-BFGS-B", options=options)
    return unpacked(found.x)[stand_in]
