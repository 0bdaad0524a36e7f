"""Random sampling: the baseline that every other strategy has to beat."""

import numpy as np

from app.learners.events import Asked
from app.learners.strategies.sampling import draw
from app.learners.strategies.strategy import Pause, Strategy


class Random(Strategy):
    propagator = "logistic"
    follows_new_labels = True

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        row = draw(self.ledger.available, rng)
        return Pause.EXHAUSTED if row is None else Asked(row, "random", uniform=True)
