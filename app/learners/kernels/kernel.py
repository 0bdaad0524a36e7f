"""Kernels: sums of simple terms, each of which compares rows in one view of the pool."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from app.arrays import Floats

# Some rows' coordinates in each view, by its name.
Coordinates: TypeAlias = Mapping[str, Floats]


class Term(NamedTuple):
    view: str
    shape: Literal["linear", "gaussian", "laplace"]
    rate: float = 1.0  # how fast likeness falls with distance


# The weight of each term.
Kernel: TypeAlias = Mapping[Term, float]


def blend(parts: Iterable[tuple[float, Kernel]]) -> Kernel:
    """The weighted sum of kernels."""
    total: dict[Term, float] = defaultdict(float)
    for share, kernel in parts:
        for term, weight in kernel.items():
            total[term] += float(share) * weight
    return total


class Pairs:
    """Compares two sets of rows. Terms in the same view share its distances."""

    def __init__(self, left: Coordinates, right: Coordinates) -> None:
        self._left, self._right = left, right
        self._squared: dict[str, Floats] = {}

    def kernel(self, kernel: Kernel) -> Floats:
        parts = (weight * self.term(term) for term, weight in kernel.items())
        total = next(parts)
        for part in parts:
            total += part
        return total

    def term(self, term: Term) -> Floats:
        values: Floats
        if term.shape == "linear":
            values = self._left[term.view] @ self._right[term.view].T
            values += 1
            return values
        if term.shape == "laplace":
            values = np.sqrt(self._squared_distances(term.view))
            values *= -term.rate
        else:
            values = self._squared_distances(term.view) * -term.rate
        return np.exp(values, out=values)

    def _squared_distances(self, view: str) -> Floats:
        if view not in self._squared:
            left, right = self._left[view], self._right[view]
            squared = left @ (-2 * right).T
            squared += np.einsum("ij,ij->i", left, left)[:, None]
            squared += np.einsum("ij,ij->i", right, right)
            self._squared[view] = np.abs(squared, out=squared)
        return self._squared[view]
