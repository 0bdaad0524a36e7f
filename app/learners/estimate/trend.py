"""Estimate how fast the error falls as answers come in."""

from collections.abc import Sequence

import numpy as np

from app.learners.events import Estimate

# The error usually falls as this power of the number of answers.
USUAL_DECAY = 0.75
SLOWEST = 0.1
FIRST_USABLE = 50  # Estimates from fewer answers than this are too rough to use.
# The observed power is drawn toward the usual one, which counts as much as estimates whose
# logarithms of the answers have this sum of squares.
USUAL_WEIGHT = 0.3


def decay(estimates: Sequence[Estimate]) -> float:
    """Fit the power to the last fourfold growth of the answers. It never exceeds the usual."""
    since = max(estimates[-1].answers / 4, FIRST_USABLE)
    points = [(e.answers, e.error) for e in estimates if e.answers >= since and e.error > 0]
    if not points:
        return USUAL_DECAY
    logs = np.log(points)
    answers, errors = (logs - logs.mean(axis=0)).T
    power = (USUAL_WEIGHT * USUAL_DECAY - answers @ errors) / (USUAL_WEIGHT + answers @ answers)
    return float(np.clip(power, SLOWEST, USUAL_DECAY))
