"""Softmax regression that knows how firmly its labels hold each prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from app.arrays import Floats, Ints
from app.learners.propagators.logistic import log_loss

PENALTY = 0.3  # λ, against the summed loss, for points of mean squared norm 1
CONSTANT = 0.5  # the feature that gives each class a bias
# Past this many numbers in the covariances, all classes share one.
COVARIANCE_CELLS = 2_000_000


def features_of(points: Floats) -> Floats:
    constant = np.full((len(points), 1), CONSTANT, np.float32)
    return np.concatenate([points, constant], axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Softmax:
    weights: Floats  # [classes, features]
    # V = (λI + Σ p(1 - p) x xᵀ)⁻¹, the inverse curvature of the loss: [classes or 1, f, f]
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
        """One Newton step on one more label, in place, by rank-one changes."""
        chances = self.probabilities(features[None])
        curvature = importance * self._curvatures(chances)[0]
        pull = -importance * chances[0]
        pull[label] += importance
        directions = self.covariances @ features
        shrink = 1 / (1 + curvature * (directions @ features))
        steps = shrink[:, None] * directions
        self.covariances[:] -= (curvature[:, None] * steps)[:, :, None] * directions[:, None, :]
        self.weights[:] += pull[:, None] * steps

    def probabilities(self, features: Floats) -> Floats:
        chances: Floats = softmax(features @ self.weights.T, axis=1)
        return chances

    def firmness(self, features: Floats) -> Floats:
        """Per row, z: to force another label on it would raise the loss by about z²/2."""
        scores = self.weights @ features.T
        variances = np.einsum("kij,ij->ki", features @ self.covariances, features)
        variances = np.broadcast_to(np.maximum(variances, 1e-12), scores.shape)
        top = scores.argmax(axis=0), np.arange(len(features))
        leads = (scores[top] - scores) / np.sqrt(variances[top] + variances)
        leads[top] = np.inf
        least: Floats = leads.min(axis=0)
        return least

    def _curvatures(self, chances: Floats) -> Floats:
        each = chances * (1 - chances)
        return each if len(self.covariances) > 1 else each.mean(axis=1, keepdims=True)


def fit_weights(features: Floats, labels: Ints, importance: Floats, start: Floats) -> Floats:
    """Minimize λ/2 |weights|² + Σ importance × log loss.

    The bias is penalized too. Otherwise a class without labels would be ruled out everywhere.
    """
    row_weights = importance.astype(np.float32)[:, None]

    def objective(flat: Floats) -> tuple[float, Floats]:
        losses, slopes = log_loss(labels, features @ flat.reshape(start.shape).T.astype(np.float32))
        gradient = PENALTY * flat + ((row_weights * slopes).T @ features).ravel()
        return float(PENALTY / 2 * flat @ flat + importance @ losses), gradient

    options = {"maxiter": 100, "ftol": 1e-6}
    found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    weights: Floats = found.x.reshape(start.shape).astype(np.float32)
    return weights
