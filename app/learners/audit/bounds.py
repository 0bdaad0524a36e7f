"""Upper confidence bounds on the number of wrong labels among the rows that an audit draws from.

Both bounds can only rise when one more draw is counted as wrong. That is why every doubtful case
may be counted as wrong, at any time and for any reason, without harm to the claim.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import floor, inf, lgamma, log
from typing import NamedTuple, Self

import numpy as np

from app.arrays import Bools, Floats, Ints

FIRST_SHARE = 0.9


def next_share(spent: Sequence[float]) -> float:
    """The share of a pool's δ that its next audit may spend, given those of the earlier ones.

    Most pools need one audit, so the first gets most. Audit number j gets one j-th of what is left,
    so all hold together.
    """
    return (1 - sum(spent)) / (len(spent) + 1) if spent else FIRST_SHARE


@cache
def allowed_wrong(target: float, rows: int) -> int:
    """Return the most wrong labels that the target allows.

    The target is read as a decimal, so that 0.29 of 100 rows is 29 and not 28.
    """
    return floor(Fraction(str(target)) * rows)


def fixed_upper(population: int, size: int, errors: int, delta: float) -> int:
    """Bound the number of wrong rows in the population, after a uniform sample of fixed size.

    The bound is the largest number under which finding at most `errors` in `size` draws has a
    chance above delta.
    """

    def implausible(wrong: int) -> bool:
        right = population - wrong
        ways = [
            _log_choose(wrong, found) + _log_choose(right, size - found)
            for found in range(max(0, size - right), errors + 1)
        ]
        return bool(np.logaddexp.reduce(ways) - _log_choose(population, size) <= log(delta))

    possible = range(errors, errors + population - size + 1)
    return errors + bisect_left(possible, True, key=implausible) - 1


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


class Game(NamedTuple):
    # After this many draws the supposed number of wrong rows is ruled out, and so is any larger
    # one.
    won_after: float
    log_wealth: float  # The logarithm of the wealth after the last draw.


@dataclass(frozen=True)
class Bets:
    """A test by betting (Waudby-Smith and Ramdas, 2020), for weighted draws without replacement.

    The test supposes some number of wrong rows, and a bettor bets that there are fewer. At each
    draw the bettor is paid in proportion to the wrong rows that are supposed to remain, and loses a
    share of the wealth if the drawn row is wrong. That share is inverse to the row's weight, so
    every wrong row costs the same in expectation. The game is fair if the supposed number is true,
    so a large wealth is evidence against it.
    """

    population: int
    total_weight: int
    least_weight: int
    stakes: Sequence[float]  # Each is below 1, and starts with an equal part of the wealth.
    delta: float

    @classmethod
    def over(cls, weights: Ints, stakes: Sequence[float], delta: float) -> Self:
        """The test for the rows that have a weight above 0."""
        drawable = weights[weights > 0]
        return cls(
            len(drawable), int(drawable.sum()), int(drawable.min(initial=255)), stakes, delta
        )

    def log_wealth(self, supposed: int, weights: Ints, wrong: Bools) -> Floats:
        """Return the log wealth after each draw, supposing that `supposed` rows were wrong."""
        weight_left = self.total_weight - (np.cumsum(weights) - weights)
        wrong_left = np.maximum(supposed - (np.cumsum(wrong) - wrong), 0)
        gain = self.least_weight * (wrong_left / weight_left - wrong / weights)
        paths = np.log1p(np.outer(self.stakes, gain)).cumsum(axis=1)
        best = paths.max(axis=0)
        return np.asarray(best + np.log(np.exp(paths - best).mean(axis=0)))

    def play(self, supposed: int, weights: Ints, wrong: Bools) -> Game:
        if supposed > self.population:
            return Game(0, 0.0)
        wealth = self.log_wealth(supposed, weights, wrong)
        right = np.cumsum(~wrong)
        won = (wealth >= -log(self.delta)) | (supposed > self.population - right)
        return Game(int(won.argmax()) + 1 if won.any() else inf, wealth[-1] if len(wrong) else 0.0)

    def upper(self, weights: Ints, wrong: Bools) -> int:
        """Return the largest number of wrong rows that the draws have not ruled out."""

        def ruled_out(supposed: int) -> bool:
            return self.play(supposed, weights, wrong).won_after <= len(wrong)

        return bisect_left(range(self.population + 1), True, key=ruled_out) - 1
