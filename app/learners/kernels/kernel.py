"""Kernels: sums of simple terms, each of which compares rows in one view of the pool."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.matrices import spans

# Gives rows' coordinates in single precision: dense ones, or sparse ones of length 1 or 0.
View: TypeAlias = Callable[[Ints], Floats | Sparse]

# Likenesses worked out at once: few enough to stay in the processor's cache.
CHUNK_CELLS = 2**18
# Likeness stops falling at exp(-FARTHEST), well before the slow arithmetic of subnormal numbers.
FARTHEST = 20
# Added under a square root, which would magnify the rounding of distances near 0.
BLUNTING = 1e-3


class Term(NamedTuple):
    """exp(-rate d²) for the distance d in a view, or exp(-rate d) if it is `peaked`."""

    view: str
    rate: float
    peaked: bool = False

    def likeness(self, squared: Floats) -> Floats:
        values = np.clip(squared, 0, (FARTHEST / self.rate) ** (2 if self.peaked else 1))
        if self.peaked:
            values += BLUNTING
            np.sqrt(values, out=values)
        values *= -self.rate
        return np.exp(values, out=values)


# The weight of each term. They sum to 1.
Kernel: TypeAlias = Mapping[Term, float]


def blend(parts: Iterable[tuple[float, Kernel]]) -> Kernel:
    """The weighted sum of kernels."""
    total: dict[Term, float] = defaultdict(float)
    for share, kernel in parts:
        for term, weight in kernel.items():
            total[term] += share * weight
    return {term: weight for term, weight in total.items() if weight > 0}


class Basis:
    """A kernel's likeness of any rows to some fixed ones, its centers."""

    def __init__(self, views: Mapping[str, View], kernel: Kernel, centers: Ints) -> None:
        self.views, self.kernel, self.centers = views, kernel, centers
        names = dict.fromkeys(term.view for term in kernel)
        self._distances = {name: _squared_distances(views[name](centers)) for name in names}

    def at(self, rows: Ints) -> Floats:
        total = np.zeros((len(rows), len(self.centers)), np.float32)
        for span in spans(len(rows), max(CHUNK_CELLS // len(self.centers), 256)):
            for name, distances in self._distances.items():
                squared = distances(self.views[name](rows[span]))
                for term, weight in self.kernel.items():
                    if term.view == name:
                        values = term.likeness(squared)
                        values *= weight
                        total[span] += values
        return total

    def gram(self) -> Floats:
        return self.at(self.centers)


def _squared_distances(centers: Floats | Sparse) -> Callable[[Floats | Sparse], Floats]:
    if sparse.issparse(centers):
        doubled = sparse.csr_array(-2 * centers.T)
        return lambda places: (places @ doubled).toarray() + 2
    # With |x - c|² = (x, |x|², 1) · (-2c, 1, |c|²), one matrix product gives all distances.
    squares, ones = _squares_and_ones(centers)
    side = np.column_stack([-2 * centers, ones, squares]).T.copy()
    return lambda places: np.column_stack([places, *_squares_and_ones(places)]) @ side


def _squares_and_ones(places: Floats) -> tuple[Floats, Floats]:
    return np.einsum("ij,ij->i", places, places), np.ones(len(places), np.float32)
