"""One part of a claim: a population of rows, and the loss that is counted in it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from app.arrays import Bools, Ints


def every_row(labels: Ints, _tiers: Ints | None = None) -> Bools:
    return np.ones(labels.shape, np.bool_)


class Part(NamedTuple):
    """By default, it is about all rows and counts every wrong label."""

    # Which rows it is about, given their labels and their tiers.
    population: Callable[[Ints, Ints], Bools] = every_row
    # Which of the rows with a wrong label have the loss, given their right labels.
    loses: Callable[[Ints], Bools] = every_row
