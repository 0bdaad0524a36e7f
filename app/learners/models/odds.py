"""Turn a row's score for a rare label into the odds that it has that label."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from app.arrays import Bools, Floats

# The odds rise faster within this distance above the pool's usual score than beyond it.
FOOT = 0.2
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
    """The log-odds are `level` at the `usual` score, and rise by `slope`, and by `step` in FOOT."""

    usual: float = 0.0
    level: float = 0.0
    slope: float = 0.0
    step: float = 0.0

    @classmethod
    def fit(
        cls, held_out: Floats, hits: Bools, weights: Floats, usual: float, prior: Floats
    ) -> Self:
        """Fit to leave-one-out scores. `usual` is the median score of the pool's other rows.

        Rows that were asked for their scores are far richer in hits than the pool, but they have
        about the same chance at the same score. `prior` has the means of the level, the slope and
        the step, and below them their deviations.
        """
        inputs = _inputs(held_out - usual)
        level, slope, step = weighted_logistic_fit(inputs, hits, weights, *prior)[0].tolist()
        return cls(usual, level, max(slope, LEAST_SLOPE), max(step, 0))

    def at(self, scores: Floats) -> Floats:
        return np.asarray(_inputs(scores - self.usual) @ [self.level, self.slope, self.step])


def _inputs(above: Floats) -> Floats:
    return np.column_stack([np.ones_like(above), above, np.clip(above / FOOT, 0, 1)])
