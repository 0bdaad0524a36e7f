"""Reduce vectors of any width and magnitude to at most 128 dimensions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from app.arrays import Array, Floats
from app.geometry.matrices import principal_axes, unit_rows

MAX_DIMENSIONS = 128
MIN_DIMENSIONS = 50
EXACT_COLUMNS = 1_000


@dataclass(frozen=True)
class Projection:
    mean: Floats
    axes: Floats  # Its shape is [columns, dimensions]. It is empty if the columns are kept.
    unit: Array  # Whether rows are scaled to length 1, so that only their direction counts.
    size: Array  # Dividing by it brings the values near 1, so that their squares cannot overflow.

    @classmethod
    def fit(cls, sample: Floats, seed: int, *, unit: bool, variance: float = 1.0) -> Self:
        """Keep the fewest principal components, from 50 to 128, that hold `variance`.

        `variance` is a share of the total. Vectors of at most 128 columns keep their columns.
        """
        mean = sample.mean(axis=0, dtype=np.float64)
        size = max((sample.max(axis=0) - mean).max(), (mean - sample.min(axis=0)).max()) or 1.0
        kept = cls(mean, np.empty((0, 0), np.float32), np.array(False), np.array(size))
        if sample.shape[1] <= MAX_DIMENSIONS:
            return replace(kept, unit=np.array(unit and sample.shape[1] >= MIN_DIMENSIONS))
        centered = kept.transform(sample)
        variances: Floats
        if sample.shape[1] <= EXACT_COLUMNS:
            variances, axes = principal_axes(centered)
        else:
            from sklearn.utils.extmath import randomized_svd

            _, singular, rows = randomized_svd(
                centered, MAX_DIMENSIONS, n_iter=3, random_state=seed % 2**32
            )
            variances, axes = singular**2 / len(sample), rows.T
        wanted = variance * centered.var(axis=0).sum()
        count = np.clip(np.searchsorted(variances.cumsum(), wanted), MIN_DIMENSIONS, MAX_DIMENSIONS)
        return replace(kept, axes=axes[:, :count].copy(), unit=np.array(unit))

    def transform(self, features: Floats) -> Floats:
        projected: Floats = ((features - self.mean) / self.size).astype(np.float32)
        if self.axes.size:
            projected = projected @ self.axes
        return unit_rows(projected) if self.unit else projected
