"""IWAL: ask each row with a known probability, and weigh its answer by the inverse of it.

Beygelzimer, Dasgupta and Langford, "Importance weighted active learning" (2009); section 2.6 of
"Two faces of active learning". The weighted loss is unbiased, so no label has to be inferred.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field

from app.arrays import Bools, Floats, Ints
from app.learners.events import Asked, Event
from app.learners.hypotheses.surrogate import Surrogate
from app.learners.strategies.strategy import StrategyOptions
from app.learners.strategies.stream import Selective

# No answer weighs more than the inverse of this.
LEAST_PROBABILITY = 0.05


class IWALOptions(StrategyOptions):
    caution: float = Field(default=1.0, ge=0.5, strict=True)


class WeightedSurrogate(Surrogate):
    coins: Floats  # one toss for each row, made in advance so that a replay repeats it

    def probabilities(self, rows: Ints) -> Floats:
        """1 where another label would cost little loss, and then the inverse of that cost."""
        firmness = self.firmness(rows, ceiling=self.caution / LEAST_PROBABILITY**0.5)
        probabilities: Floats = 1 / np.maximum(firmness / self.caution, 1) ** 2
        return probabilities

    def in_doubt(self, rows: Ints) -> Bools:
        return self.coins[rows] < self.probabilities(rows)


class IWAL(Selective):
    name = "iwal"
    infers = False
    Options = IWALOptions
    space: WeightedSurrogate

    def version_space(self) -> WeightedSurrogate:
        space = WeightedSurrogate(self.geometry, self.ledger, self.stream, self.options.caution)
        space.coins = self.rng.random(self.geometry.rows)
        for draw in self.ledger.draws.values():
            self._weigh(space, draw)
        return space

    def query(self, row: int) -> Asked:
        probability = float(self.space.probabilities(np.array([row]))[0])
        return replace(super().query(row), probability=probability)

    def observe(self, event: Event, previous: int) -> None:
        if isinstance(event, Asked):
            self._weigh(self.space, event)
        super().observe(event, previous)

    def _weigh(self, space: WeightedSurrogate, draw: Asked) -> None:
        if draw.strategy == self.name and draw.probability:
            space.importance[draw.row] = 1 / draw.probability
