"""Random draws among the rows that may be asked."""

import numpy as np

from app.arrays import Bools, Ints


def draw(available: Bools, rng: np.random.Generator) -> int | None:
    """Draw the index of a true entry uniformly, or return None if there is none."""
    found = sample(available, 1, rng)
    return int(found[0]) if len(found) else None


def sample(available: Bools, count: int, rng: np.random.Generator) -> Ints:
    """Draw up to `count` distinct indexes of true entries uniformly, in random order."""
    tries = 4 * count + 32
    if tries < len(available):
        # While most entries are true, this spares a pass over a large pool.
        tried = rng.choice(len(available), tries, replace=False)
        if len(found := tried[available[tried]]) >= count:
            return found[:count]
    found = np.flatnonzero(available)
    return rng.choice(found, min(count, len(found)), replace=False)
