"""Each row's chance of a wrong label, and the range of their mean."""

from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN, Floats
from app.learners.estimate.evidence import Evidence


@dataclass(frozen=True)
class Risk:
    chances: Floats
    error: float
    low: float
    high: float


def assess(evidence: Evidence) -> Risk:
    chances = np.where(evidence.given == UNKNOWN, 1 - evidence.guesses.confidence, 0.02)
    tests = [
        (draw.prediction != evidence.said[row], 1 - draw.confidence)
        for row, draw in evidence.draws.items()
        if row in evidence.said and draw.confidence is not None
    ]
    found, expected = np.sum([(1, 1), *tests[-200:]], axis=0)
    chances = np.clip(chances * found / expected, 0, 1)
    chances[list(evidence.said)] = 0
    error, most = float(chances.mean()), 1 - evidence.answers / evidence.rows
    return Risk(chances, error, error / 2.5, min(error * 2.5, most))
