"""The order in which an audit draws its rows. It follows from the seed and the weights alone."""

from collections.abc import Collection, Iterator
from functools import cached_property
from hashlib import sha256
from itertools import count

import numpy as np

from app.arrays import Ints

HEAVIEST = 255


class Draws:
    def __init__(self, seed: int, weights: Ints, rules: int) -> None:
        """`rules` are those of the event `AuditStarted`."""
        self._seed, self._weights, self._rules = seed, weights, rules

    def after(self, drawn: Collection[int]) -> int:
        """Draw one of the other rows in proportion to its weight. At least one must remain.

        docs/evidence.md gives this rule, so that anyone can repeat it with their own tools.
        """
        if self._rules == 1:
            return self._by_numpy(drawn)
        texts = (f"{self._seed} {len(drawn)} {attempt}".encode() for attempt in count())
        points = (int(sha256(text).hexdigest(), 16) % self._ends.item(-1) for text in texts)
        rows = (int(self._ends.searchsorted(point, side="right")) for point in points)
        return next(row for row in rows if row not in drawn)

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum(self._weights, dtype=np.int64)

    def _by_numpy(self, drawn: Collection[int]) -> int:
        rng, weights = np.random.default_rng([self._seed, len(drawn)]), self._weights
        while True:
            rows = rng.integers(len(weights), size=256)
            for row in rows[rng.integers(HEAVIEST, size=len(rows)) < weights[rows]].tolist():
                if row not in drawn:
                    return int(row)


class TieredDraws:
    """The draws of an audit of nested sets, of which only those in the set under test are asked.

    The order is still the one that the seed gives. A draw outside that set waits for its turn.
    """

    def __init__(self, draws: Draws, weights: Ints, tiers: Ints) -> None:
        self._draws, self._tiers, self._population = draws, tiers, np.count_nonzero(weights)
        self._order: dict[int, None] = {}

    def first_unasked(self, tier: int, asked: Collection[int]) -> int | None:
        """The first draw up to this tier that is not among `asked`, if there is one."""
        for row in self._rows():
            if row not in asked and self._tiers.item(row) <= tier:
                return row
        return None

    def order(self, asked: Collection[int]) -> Ints:
        """The draws, at least up to the first that every set has to wait for."""
        self.first_unasked(0, asked)
        return np.fromiter(self._order, np.int64)

    def _rows(self) -> Iterator[int]:
        yield from list(self._order)
        while len(self._order) < self._population:
            self._order[row := self._draws.after(self._order)] = None
            yield row
