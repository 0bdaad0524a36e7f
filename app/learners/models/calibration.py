"""Turn the margin between a row's two best scores into the chance that its label is wrong."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from app.arrays import Bools, Floats, Ints

# The offset and the slope have a Gaussian prior with these means and standard deviations. The means
# are for two classes, and rise with the log of their number, since a margin then beats more rivals.
PRIOR, PRIOR_RISE, MANY_CLASSES = np.array([0.15, 3.4]), np.array([0.25, 1.0]), 16
PRIOR_SPREAD = np.array([0.15, 0.55])
LEAST_SLOPE = 0.5
NEWTON_STEPS, PRECISION = 30, 1e-4


def margins(scores: Floats) -> Floats:
    """Return by how much each row's best score beats its second best."""
    best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[best] = -np.inf
    gaps: Floats = scores[best] - others.max(axis=1)
    return gaps


def logistic_fit(inputs: Floats, wrong: Bools | Floats, prior: Floats, spread: Floats) -> Floats:
    """Fit the weights of the inputs in the log-odds of `wrong`, under a Gaussian prior on each."""
    weights, precision = prior.astype(np.float64), np.diag(spread**-2.0)
    for _ in range(NEWTON_STEPS):
        risk = expit(inputs @ weights)
        gradient = inputs.T @ (wrong - risk) - precision @ (weights - prior)
        curvature = inputs.T * (risk * (1 - risk)) @ inputs + precision
        step = np.linalg.solve(curvature, gradient)
        weights += step / max(1, np.abs(step).max())  # A long step can overshoot.
        if np.abs(step).max() < PRECISION:
            break
    return weights


@dataclass(frozen=True)
class Calibration:
    """The log-odds of a wrong label are `offset` - `slope` × margin."""

    offset: float
    slope: float

    @classmethod
    def fit(cls, held_out: Floats, labels: Ints) -> Self:
        """Fit a logistic regression of the leave-one-out mistakes on their margins."""
        wrong = held_out.argmax(axis=1) != labels
        prior = PRIOR + PRIOR_RISE * np.log(min(held_out.shape[1], MANY_CLASSES) / 2)
        inputs = np.column_stack([np.ones(len(labels)), -margins(held_out)])
        offset, slope = logistic_fit(inputs, wrong, prior, PRIOR_SPREAD).tolist()
        return cls(offset, max(slope, LEAST_SLOPE))

    def risk(self, scores: Floats) -> Floats:
        risk: Floats = expit(self.offset - self.slope * margins(scores))
        return risk

    def probabilities(self, scores: Floats) -> Floats:
        """The classes other than the best share the risk that the best is wrong."""
        best = np.arange(len(scores)), scores.argmax(axis=1)
        logits, risk = self.slope * scores, self.risk(scores)
        logits[best] = -np.inf
        probabilities: Floats = risk[:, None] * softmax(logits, axis=1)
        probabilities[best] = 1 - risk
        return probabilities
