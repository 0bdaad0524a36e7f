"""The views of a pool in which kernels compare rows. In each, the rows' variance is about 1.

A view is a value made of plain arrays. It is fitted on a sample of the pool, and then gives
coordinates for any rows that have the pool's kinds of feature.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.geometry import TOGETHER, Space
from app.geometry.matrices import principal_axes

COMPONENTS = (2, 5, 30)
STEPS_PER_COLUMN = 8
MAX_STEPS = 256
# Words in a larger share of the texts say little, and would make up most of the work.
COMMON_WORD = 0.1
# Coordinates are clipped to this size, at which single precision still resolves distances.
FAR = 10
TINY = 1e-9
# The name of the features that a pool starts with, beside its extra views.
FIRST = "first features"


class Features(Protocol):
    """What a model reads of rows. A pool's `Geometry` is one case, and new rows are another."""

    @property
    def points(self) -> Floats: ...
    @property
    def smoothed(self) -> Floats: ...
    @property
    def embedding(self) -> Floats: ...
    @property
    def words(self) -> Sparse | None: ...
    @property
    def views(self) -> Mapping[str, Space]: ...


@dataclass(frozen=True)
class LinearView:
    """One kind of dense features, centered, multiplied by a matrix if there is one, and scaled."""

    source: str  # An attribute of `Features`, or one of an extra view, as in "characters/points".
    middle: Floats
    scale: float
    matrix: Floats | None = None

    def coordinates(self, features: Features, rows: Ints) -> Floats:
        clipped: Floats = np.clip(self.unscaled(features, rows) * self.scale, -FAR, FAR)
        return clipped

    def unscaled(self, features: Features, rows: Ints) -> Floats:
        values = _values(features, self.source)[rows]
        centered: Floats = (values - self.middle).astype(np.float32, copy=False)
        return centered if self.matrix is None else centered @ self.matrix


@dataclass(frozen=True)
class StepView:
    """For a table with few columns, this tells which quantiles each column exceeds.

    As in a decision tree, only the order of a column's values counts, so skew and outliers do no
    harm.
    """

    columns: Ints
    levels: Floats
    heights: Floats

    def coordinates(self, features: Features, rows: Ints) -> Floats:
        return (features.points[rows][:, self.columns] > self.levels) * self.heights


@dataclass(frozen=True)
class WordView:
    """The tf-idf weights of a text's words, as a sparse row of length 1, or 0 without words."""

    rarity: Floats

    def coordinates(self, features: Features, rows: Ints) -> Sparse:
        assert features.words is not None
        weights = features.words[rows].astype(np.float32, copy=False)
        weights.data = (1 + np.log(weights.data)) * self.rarity[weights.indices]
        weights.eliminate_zeros()
        owners = np.repeat(np.arange(len(rows)), np.diff(weights.indptr))
        weights.data /= np.sqrt(np.bincount(owners, np.square(weights.data)))[owners]
        return weights


View: TypeAlias = LinearView | StepView | WordView


def unsupervised_views(geometry: Features, sample: Ints) -> dict[str, View]:
    """Fit the views that need no labels, on a sample of the pool's rows."""
    main = _main(geometry)
    variances, axes = _axes(main_points(geometry)[sample])
    matrices = {
        "whitened": axes / _floored(variances, 0.01) ** 0.5,
        **{f"top {count}": axes[:, :count] for count in COMPONENTS},
    }
    sources = {part: main + part for part in Space._fields}
    if main:
        sources |= {f"{FIRST}/{part}": part for part in Space._fields}
    for name in sorted(geometry.views.keys() - {TOGETHER}):
        sources |= {f"{name}/{part}": f"{name}/{part}" for part in Space._fields}
    views = {name: _linear(geometry, source, sample) for name, source in sources.items()}
    views |= {name: _linear(geometry, f"{main}points", sample, by) for name, by in matrices.items()}
    if geometry.words is not None:
        views["words"] = _tfidf(geometry.words, sample)
    elif steps := _steps(geometry.points, sample):
        views["steps"] = steps
    return views


def discriminant_views(
    geometry: Features, sample: Ints, guessed: Ints, labeled: int
) -> dict[str, View]:
    """Fit a softened form of Fisher's discriminant.

    It shrinks the directions in which a class varies, and stretches those in which classes differ.
    The sample's classes were `guessed` by a fit to `labeled` rows.
    """
    main = _main(geometry)
    points = main_points(geometry)[sample]
    shares = (1 / np.bincount(guessed)[guessed]).astype(np.float32)
    means = (sparse.coo_array((shares, (guessed, np.arange(len(sample))))) @ points)[guessed]
    within, axes = _axes(points - means)
    whitening = axes / _floored(within, 0.3) ** 0.5
    between, axes = _axes(means @ whitening)
    # With few labels for each dimension, the directions found are mostly those labels' noise.
    stretch = 0.35 * labeled / (labeled + 5 * len(axes))
    matrix = whitening @ axes * _floored(between, 0.2) ** stretch
    return {
        "discriminant": _linear(geometry, f"{main}points", sample, matrix),
        "smoothed discriminant": _linear(geometry, f"{main}smoothed", sample, matrix),
    }


def read_by(view: View) -> str:
    """The name under which an admin knows the features that a view reads."""
    if isinstance(view, WordView):
        return "words"
    return (view.source.rpartition("/")[0] if isinstance(view, LinearView) else "") or FIRST


def main_points(features: Features) -> Floats:
    return _values(features, f"{_main(features)}points")


def _main(geometry: Features) -> str:
    """How the main features' sources begin. A pool with several models uses them together."""
    return f"{TOGETHER}/" if TOGETHER in geometry.views else ""


def _values(features: Features, source: str) -> Floats:
    view, _, part = source.rpartition("/")
    values: Floats = getattr(features.views[view] if view else features, part)
    return values


def _linear(geometry: Features, source: str, sample: Ints, matrix: Floats | None = None) -> View:
    middle = _values(geometry, source)[sample].mean(axis=0)
    view = LinearView(source, middle, 1.0, None if matrix is None else matrix.astype(np.float32))
    variance = np.square(view.unscaled(geometry, sample)).sum() / len(sample)
    return replace(view, scale=float(variance + TINY) ** -0.5)


def _steps(points: Floats, sample: Ints) -> View | None:
    seen = points[sample]
    cuts = [_cuts(column) for column in np.sort(seen.T)]
    counts = np.array([len(found) for found in cuts])
    if not 0 < counts.sum() <= MAX_STEPS:
        return None
    columns, levels = np.repeat(np.arange(len(cuts)), counts), np.concatenate(cuts)
    heights = (counts[columns] ** -0.5).astype(np.float32)
    heights /= np.sqrt(((seen[:, columns] > levels) * heights).var(axis=0).sum())
    return StepView(columns, levels, heights)


def _cuts(ordered: Floats) -> Floats:
    cuts = ordered[:: 1 + len(ordered) // STEPS_PER_COLUMN]
    rest = ordered[ordered > ordered[0]]
    # An amount that is mostly 0 needs cuts of its own among the other values.
    if len(rest) < len(ordered) / 2:
        cuts = np.concatenate([cuts, rest[:: 1 + 2 * len(rest) // STEPS_PER_COLUMN]])
    return np.unique(cuts[cuts < ordered[-1]])


def _tfidf(words: Sparse, sample: Ints) -> View:
    texts = np.bincount(words[sample].indices, minlength=words.shape[1])
    rarity = (1 + np.log((1 + len(sample)) / (1 + texts))).astype(np.float32)
    rarity[texts > COMMON_WORD * len(sample)] = 0
    return WordView(rarity)


def _axes(values: Floats) -> tuple[Floats, Floats]:
    return principal_axes(values - values.mean(axis=0))


def _floored(variances: Floats, share: float) -> Floats:
    """Return the variances as multiples of their mean, each raised by `share`."""
    relative: Floats = variances / (variances.mean() + TINY) + share
    return relative
