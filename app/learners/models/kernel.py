"""A kernel is a sum of simple terms, each of which compares rows in one view of the pool."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.matrices import distance_columns, distance_rows, spans
from app.learners.models.fit_threads import side_by_side
from app.learners.models.views import Features, View

# This many likenesses are computed at once, so that they stay in the processor's cache.
CHUNK_CELLS = 2**18
# Likeness stops falling at exp(-FARTHEST), well before the slow arithmetic of subnormal numbers.
FARTHEST = 20
# This is added under a square root, which would otherwise magnify rounding errors near 0.
BLUNTING = 1e-3
# With more centers than this, it pays to skip the half of a matrix that is mirrored or empty.
LARGE = 1_024


class Term(NamedTuple):
    """The likeness exp(-rate d²) at distance d in a view, or exp(-rate d) if it is `peaked`."""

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


# A kernel gives the weight of each of its terms. The weights sum to 1.
Kernel: TypeAlias = Mapping[Term, float]


def blend(parts: Iterable[tuple[float, Kernel]]) -> Kernel:
    """Return the weighted sum of some kernels."""
    total: dict[Term, float] = defaultdict(float)
    for share, kernel in parts:
        for term, weight in kernel.items():
            total[term] += share * weight
    return {term: weight for term, weight in total.items() if weight > 0}


@dataclass(frozen=True)
class Basis:
    """A kernel with some fixed rows, its centers, to which any other rows can be compared."""

    kernel: Kernel
    # Both have an entry for each view that the kernel uses.
    views: Mapping[str, View]
    centers: Mapping[str, Floats | Sparse]  # The centers' coordinates in each view.

    @classmethod
    def around(
        cls, features: Features, rows: Ints, views: Mapping[str, View], kernel: Kernel
    ) -> Self:
        """Make the basis whose centers are these rows."""
        used = {term.view: views[term.view] for term in kernel}
        centers = {name: view.coordinates(features, rows) for name, view in used.items()}
        return cls(kernel, used, centers)

    @property
    def size(self) -> int:
        return int(next(iter(self.centers.values())).shape[0])

    def at(self, features: Features, rows: Ints) -> Floats:
        """Return the likeness of each of these rows to each center."""
        total = np.zeros((len(rows), self.size), np.float32)

        def fill(span: slice) -> None:
            for name, view in self.views.items():
                self._add(total[span], name, view.coordinates(features, rows[span]))

        side_by_side(fill, self._spans(len(rows)))
        return total

    def gram(self) -> Floats:
        """Return the likeness of the centers to each other."""
        total = np.zeros((self.size, self.size), np.float32)

        def fill(span: slice) -> None:
            is_mirrored = self.size > LARGE
            for name, centers in self.centers.items():
                self._add(total[span, : span.stop if is_mirrored else None], name, centers[span])
            if is_mirrored:
                total[: span.start, span] = total[span, : span.start].T

        side_by_side(fill, self._spans(self.size))
        return total

    def first(self, count: int) -> Self:
        """The basis with at most so many of these centers."""
        if count >= self.size:
            return self
        return replace(self, centers={name: it[:count] for name, it in self.centers.items()})

    def _spans(self, rows: int) -> Iterable[slice]:
        return spans(rows, max(CHUNK_CELLS // (self.size or 1), 256))

    def _add(self, total: Floats, view: str, places: Any) -> None:
        """Add the terms of one view to `total`, for rows with these coordinates in it.

        `total` may have columns for only the first centers.
        """
        if sparse.issparse(places):
            squared = (places @ self._factors[view]).toarray()[:, : total.shape[1]] + 2
        else:
            squared = distance_rows(places) @ self._factors[view][:, : total.shape[1]]
        for term, weight in self.kernel.items():
            if term.view == view:
                values = term.likeness(squared)
                values *= weight
                total += values

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the cached factors, which another thread may be adding during the pickling."""
        return type(self), (self.kernel, self.views, self.centers)

    @cached_property
    def _factors(self) -> dict[str, Any]:
        return {name: _distance_factor(centers) for name, centers in self.centers.items()}


def _distance_factor(centers: Floats | Sparse) -> Floats | Sparse:
    """Return the matrix with which one product gives all squared distances to the centers.

    Sparse rows have length 1, so their squared distance is 2 plus this product.
    """
    if sparse.issparse(centers):
        return sparse.csr_array(-2 * centers.T)
    return distance_columns(centers)
