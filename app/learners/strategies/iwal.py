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
    coins: Floats  # Each row's coin is tossed in advance, so that a replay of the log repeats it.

    def probabilities(self, rows: Ints) -> Floats:
        """Return each row's chance of being asked.

        It is 1 if giving the row another label would raise the loss only a little, and otherwise
        falls with the inverse of that rise.
        """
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
