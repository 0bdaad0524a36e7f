"""Simulated annotators, who know the true labels and may slip."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from app.arrays import Floats, Ints

# It gives the answer of a person to a row, given the number of the recheck or 0. Where a row has
# several labels, the answer is the list of them.
Answering: TypeAlias = Callable[[int, int, int], int | list[int]]


def slipping(truth: Ints, classes: int, noise: float | Floats, seed: int) -> Answering:
    """Each answer is another label with chance `noise`, which may differ from row to row.

    Where a row has several labels, `truth` has a 0 or 1 for each. A slip then leaves out one of the
    row's labels or adds another, with even chances.
    """
    rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
    others = max(classes, 2)
    # The first answers are drawn for all rows at once, so they are the same for every strategy.
    shifts, luck = rng.integers(1, others, len(truth)), rng.random(len(truth))
    chances = np.broadcast_to(noise, len(truth))

    def answer(_person: int, row: int, recheck: int) -> int | list[int]:
        shift, coin = (
            (rng.integers(1, others), rng.random()) if recheck else (shifts[row], luck[row])
        )
        if truth.ndim == 2:
            has = truth[row].astype(np.bool_)
            if coin < chances[row]:
                kind = np.flatnonzero(has == (coin < chances[row] / 2))
                flipped = rng.choice(kind if len(kind) else np.arange(classes))
                has[flipped] = not has[flipped]
            return np.flatnonzero(has).tolist()
        return int(truth[row] + shift * (coin < chances[row])) % classes

    return answer


def voting(votes: Floats, seed: int) -> Answering:
    """Each answer is drawn from the votes that real people gave the row, counted by label."""
    rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])

    def answer(_person: int, row: int, _recheck: int) -> int:
        return int(rng.choice(votes.shape[1], p=votes[row] / votes[row].sum()))

    return answer
