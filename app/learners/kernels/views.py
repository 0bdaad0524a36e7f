"""The views of a pool in which kernels compare rows. In each, the rows' variance is about 1."""

import numpy as np
from scipy import sparse

from app.arrays import Floats, Ints, Sparse
from app.geometry.geometry import Geometry
from app.geometry.matrices import principal_axes
from app.learners.kernels.kernel import View

COMPONENTS = (2, 5, 30)
STEPS_PER_COLUMN = 8
MAX_STEPS = 256
# Words in a larger share of the texts say little, and would make up most of the work.
COMMON_WORD = 0.1
# Outliers are drawn in to this coordinate, where single precision still tells distances.
FAR = 10
TINY = 1e-9


def unsupervised_views(geometry: Geometry, sample: Ints) -> dict[str, View]:
    """What a sample of the pool's rows tells without any label."""
    points = geometry.points
    variances, axes = _axes(points[sample])
    views = {
        "points": _linear(points, sample),
        "smoothed": _linear(geometry.smoothed, sample),
        "embedding": _linear(geometry.embedding, sample),
        "whitened": _linear(points, sample, axes / _floored(variances, 0.01) ** 0.5),
        **{f"top {count}": _linear(points, sample, axes[:, :count]) for count in COMPONENTS},
    }
    if geometry.words is not None:
        views["words"] = _tfidf(geometry.words, sample)
    elif steps := _steps(points, sample):
        views["steps"] = steps
    return views


def discriminant_views(
    geometry: Geometry, sample: Ints, guessed: Ints, labeled: int
) -> dict[str, View]:
    """Fisher's discriminant, softened: it shrinks the directions in which a class varies, and
    stretches those in which classes differ, going by labels `guessed` from `labeled` rows.
    """
    points = geometry.points[sample]
    shares = (1 / np.bincount(guessed)[guessed]).astype(np.float32)
    means = (sparse.coo_array((shares, (guessed, np.arange(len(sample))))) @ points)[guessed]
    within, axes = _axes(points - means)
    whitening = axes / _floored(within, 0.3) ** 0.5
    between, axes = _axes(means @ whitening)
    # With few labels for each dimension, the directions found are mostly those labels' noise.
    stretch = 0.35 * labeled / (labeled + 5 * len(axes))
    matrix = whitening @ axes * _floored(between, 0.2) ** stretch
    return {
        "discriminant": _linear(geometry.points, sample, matrix),
        "smoothed discriminant": _linear(geometry.smoothed, sample, matrix),
    }


def _linear(values: Floats, sample: Ints, matrix: Floats | None = None) -> View:
    middle = values[sample].mean(axis=0)
    single = None if matrix is None else matrix.astype(np.float32)

    def unscaled(rows: Ints) -> Floats:
        centered: Floats = (values[rows] - middle).astype(np.float32, copy=False)
        return centered if single is None else centered @ single

    scale = float(np.square(unscaled(sample)).sum() / len(sample) + TINY) ** -0.5
    return lambda rows: np.clip(unscaled(rows) * scale, -FAR, FAR)


def _steps(points: Floats, sample: Ints) -> View | None:
    """For a table's few columns: whether each exceeds its quantiles. As in a decision tree, only
    the order of a column's values counts, so that skew and outliers do no harm.
    """
    seen = points[sample]
    cuts = [_cuts(column) for column in np.sort(seen.T)]
    counts = np.array([len(found) for found in cuts])
    if not 0 < counts.sum() <= MAX_STEPS:
        return None
    columns, levels = np.repeat(np.arange(len(cuts)), counts), np.concatenate(cuts)
    heights = (counts[columns] ** -0.5).astype(np.float32)
    heights /= np.sqrt(((seen[:, columns] > levels) * heights).var(axis=0).sum())
    return lambda rows: (points[rows][:, columns] > levels) * heights


def _cuts(ordered: Floats) -> Floats:
    cuts = ordered[:: 1 + len(ordered) // STEPS_PER_COLUMN]
    rest = ordered[ordered > ordered[0]]
    if len(rest) < len(ordered) / 2:  # as with an amount that is mostly 0
        cuts = np.concatenate([cuts, rest[:: 1 + 2 * len(rest) // STEPS_PER_COLUMN]])
    return np.unique(cuts[cuts < ordered[-1]])


def _tfidf(words: Sparse, sample: Ints) -> View:
    texts = np.bincount(words[sample].indices, minlength=words.shape[1])
    rarity = (1 + np.log((1 + len(sample)) / (1 + texts))).astype(np.float32)
    rarity[texts > COMMON_WORD * len(sample)] = 0

    def view(rows: Ints) -> Sparse:
        weights = words[rows].astype(np.float32, copy=False)
        weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
        weights.eliminate_zeros()
        lengths = np.diff(weights.indptr)
        owners = np.repeat(np.arange(len(rows)), lengths)
        weights.data /= np.sqrt(np.bincount(owners, np.square(weights.data)))[owners]
        return weights

    return view


def _axes(values: Floats) -> tuple[Floats, Floats]:
    return principal_axes(values - values.mean(axis=0))


def _floored(variances: Floats, share: float) -> Floats:
    """Variances relative to their mean, raised by `share` of it."""
    relative: Floats = variances / (variances.mean() + TINY) + share
    return relative
