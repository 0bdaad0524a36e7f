"""Turn a row's score for a rare label into the odds that it has that label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from app.arrays import Bools, Floats

# The means and the deviations of the Gaussian prior on the log-odds of a row with the pool's usual
# score, and on the slope.
PRIOR, PRIOR_SPREAD = np.array([-4.5, 10.0]), np.array([1.5, 3.0])
LEAST_SLOPE = 1.0
NEWTON_STEPS, PRECISION = 50, 1e-4


def weighted_logistic_fit(
    inputs: Floats, hits: Bools, weights: Floats, prior: Floats, spread: Floats
) -> tuple[Floats, Floats]:
    """Return the posterior mode and covariance of a logistic regression with a Gaussian prior."""
    found, precision = prior.astype(np.float64), np.diag(spread**-2.0)
    for _ in range(NEWTON_STEPS):
        chances = expit(inputs @ found)
        gradient = inputs.T @ (weights * (hits - chances)) - precision @ (found - prior)
        curvature = inputs.T * (weights * chances * (1 - chances)) @ inputs + precision
        step = np.linalg.solve(curvature, gradient)
        found += step / max(1, np.abs(step).max())  # A long step can overshoot.
        if np.abs(step).max() < PRECISION:
            break
    return found, np.linalg.inv(curvature)


@dataclass(frozen=True)
class Odds:
    """The log-odds are `offset` + `slope` × score."""

    offset: float
    slope: float

    @classmethod
    def fit(cls, held_out: Floats, hits: Bools, weights: Floats, usual: float) -> Self:
        """Fit to leave-one-out scores. `usual` is the median score of the pool's other rows.

        Rows that were asked for their scores are far richer in hits than the pool, but they have
        the same chance at the same score.
        """
        inputs = np.column_stack([np.ones(len(hits)), held_out - usual])
        level, slope = weighted_logistic_fit(inputs, hits, weights, PRIOR, PRIOR_SPREAD)[0].tolist()
        slope = max(slope, LEAST_SLOPE)
        return cls(level - slope * usual, slope)

    def at(self, scores: Floats) -> Floats:
        return self.offset + self.slope * scores
