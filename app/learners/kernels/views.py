"""The views of a pool in which kernels compare rows."""

from collections.abc import Iterable

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.model import Geometry
from app.learners.kernels.kernel import Coordinates

SAMPLE = 4000


class Views:
    """The geometry's own views, and linear images of its points."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        sample = geometry.points[:: 1 + geometry.rows // SAMPLE].astype(np.float64)
        variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
        variances, axes = np.maximum(variances[::-1], 0) + 1e-9, axes[:, ::-1]
        self.maps: dict[str, Floats] = {
            f"top{count}": axes[:, :count] / np.sqrt(variances[:count].sum()) for count in (2, 10)
        }
        self.maps["whitened"] = axes / np.sqrt((variances + 0.01 * variances.mean()) * len(axes))

    def at(self, rows: Ints, names: Iterable[str]) -> Coordinates:
        points = self.geometry.points[rows].astype(np.float32, copy=False)
        return {
            name: points @ self.maps[name].astype(np.float32)
            if name in self.maps
            else getattr(self.geometry, name)[rows].astype(np.float32, copy=False)
            for name in set(names)
        }
