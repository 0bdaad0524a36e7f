"""From the margin between a row's two best scores to the chance that its label is wrong."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from app.arrays import Floats, Ints

NEWTON_STEPS = 20


def margins(scores: Floats) -> Floats:
    best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[best] = -np.inf
    gaps: Floats = scores[best] - others.max(axis=1)
    return gaps


@dataclass(frozen=True)
class Calibration:
    offset: float
    slope: float

    @classmethod
    def fit(cls, held_out: Floats, labels: Ints) -> Self:
        wrong = held_out.argmax(axis=1) != labels
        inputs = np.column_stack([np.ones(len(labels)), -margins(held_out)])
        prior, precision = np.array([0.3, 5.5]), np.diag([0.3**-2, 1.0])
        line = prior.copy()
        for _ in range(NEWTON_STEPS):
            risk = expit(inputs @ line)
            slope = inputs.T @ (wrong - risk) - precision @ (line - prior)
            line += 0.5 * np.linalg.solve(
                inputs.T * (risk * (1 - risk)) @ inputs + precision, slope
            )
        return cls(float(line[0]), float(max(line[1], 0.5)))

    def risk(self, scores: Floats) -> Floats:
        risk: Floats = expit(self.offset - self.slope * margins(scores))
        return risk
