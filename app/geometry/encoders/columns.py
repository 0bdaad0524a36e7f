"""The encoders for a table, which put numbers and categories on scales that can be compared."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from app.arrays import Array, Floats, Ints
from app.geometry.blocks import by_blocks
from app.geometry.encoders.encoder import SIGNAL_VARIANCE, Encoder, Encoding, VectorsOf
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs
from app.geometry.parallel import Workers

WIDE_COLUMNS = 50
ONE_HOT_VALUES = 48
CODED_VALUES = 10_000
CODE_WIDTH = 16
# A text or an image weighs as much as this many columns, and never less than the whole table.
COLUMNS_PER_TEXT = 8


class ColumnEncoder(Encoder):
    """Scales the numeric columns, and gives each value of a category column a code."""

    numbers_are_pixels: ClassVar[bool] = False

    def encode(self, inputs: Inputs, parts: FittedParts, workers: Workers) -> Encoding:
        workers.progress("Scaling the columns", 0.0)
        sources: list[VectorsOf] = []
        is_signal = False
        if (numeric := inputs.numeric) is not None and inputs.numeric_columns:
            sample = parts.sample(*numeric.shape)
            pixels = inputs.pixels or self.numbers_are_pixels
            numbers = parts.fit_once(
                "numbers", Numbers, lambda: Numbers.fit(numeric[sample], pixels)
            )
            sources.append(lambda rows: numbers.transform(numeric[rows]))
            is_signal = numbers.is_signal
        sources += [_coded(*column, parts) for column in enumerate(inputs.categories)]
        return Encoding(
            lambda rows: np.hstack([source(rows) for source in sources]),
            unit=is_signal,
            variance=SIGNAL_VARIANCE if is_signal else 1.0,
            weight=min(1.0, (inputs.numeric_columns + len(inputs.categories)) / COLUMNS_PER_TEXT),
        )


class PixelColumnEncoder(ColumnEncoder):
    """Treats the numeric columns as the pixels of a picture, which all share one scale."""

    numbers_are_pixels = True


def _coded(number: int, values: Sequence[str], parts: FittedParts) -> VectorsOf:
    sample = [values[row] for row in parts.sample(len(values)).tolist()]
    category = parts.fit_once(
        f"category{number}", Category, lambda: Category.fit(sample, parts.seed + number)
    )
    places = category.places(values)
    return lambda rows: category.codes[places[rows]]


@dataclass(frozen=True)
class Numbers:
    """How the numeric columns are scaled. Each field has one entry for each column."""

    center: Floats  # The median, which also fills the gaps.
    knee: Floats  # Beyond this distance from the center, values grow only by their logarithm.
    scale: Floats
    gap_weight: Floats  # It is above 0 if a missing value counts as a feature of its own.

    @classmethod
    def fit(cls, sample: Floats, pixels: bool) -> Self:
        columns = [column[np.isfinite(column)].astype(np.float64) for column in sample.T]
        center = np.array([np.median(column) if len(column) else 0 for column in columns])
        ranges = np.array([np.ptp(column) if len(column) else 0 for column in columns])
        ones = np.ones(len(columns))
        if pixels or _is_signal(ranges):
            return cls(center, np.inf * ones, ones * (ranges.max() or 1), 0 * ones)
        knee = np.array([_knee(*pair) for pair in zip(columns, center, strict=True)])
        spread = cls(center, knee, ones, 0 * ones).deviations(sample).std(axis=0)
        varied = spread > 0
        if varied.any() and _share_a_unit(ranges[varied], spread[varied]):
            spread[varied] = np.sqrt(np.mean(spread[varied] ** 2))
        has_gaps = np.array([0 < len(column) < len(sample) for column in columns])
        scale = np.where(varied, spread, np.maximum(abs(center), 1))
        return cls(center, knee, scale, 1.0 * has_gaps)

    @property
    def is_signal(self) -> bool:
        """Whether the columns are many readings in one unit, like pixels or an embedding."""
        return len(self.knee) >= WIDE_COLUMNS and bool(np.isinf(self.knee).all())

    def deviations(self, values: Floats) -> Floats:
        deviations = np.where(np.isfinite(values), values - self.center, 0)
        far = np.nonzero(np.abs(deviations) > self.knee)
        knee = self.knee[far[1]]
        deviations[far] = np.copysign(
            knee + knee * np.log(abs(deviations[far]) / knee), deviations[far]
        )
        return np.asarray(deviations / self.scale)

    def transform(self, values: Floats) -> Floats:
        marked = self.gap_weight > 0
        gaps = ~np.isfinite(values[:, marked]) * self.gap_weight[marked]
        return np.hstack([self.deviations(values), gaps], dtype=np.float32)


def _is_signal(ranges: Floats) -> bool:
    varied = ranges[ranges > 0]
    return len(varied) >= WIDE_COLUMNS and bool(varied.max() <= 3 * np.median(varied))


def _share_a_unit(ranges: Floats, spreads: Floats) -> bool:
    return bool(ranges.max() <= 1.5 * ranges.min() and spreads.max() <= 3 * spreads.min())


def _knee(column: Floats, center: float) -> float:
    """Choose the distance from the center at which a column starts to be compressed.

    A column with a heavy tail, such as prices, is compressed early. Any other column is compressed
    only from about five standard deviations on, which only outliers reach.
    """
    distances = np.abs(column[column != center] - center)
    if len(distances) == 0:
        return max(abs(center), 1.0)
    usual, large, extreme = np.quantile(distances, [0.5, 0.9, 0.99], method="lower")
    return float(usual if extreme > 3 * large else 3 * large)


@dataclass(frozen=True)
class Category:
    """The codes for the values of one category column.

    The commonest values are one-hot. Rarer ones get short random codes, which keep equal values
    together however many values there are. A value that was never seen gets all zeros, and so does
    a value that was seen only once in a column with many values.
    """

    keys: Array  # The hashes of the values.
    codes: Floats  # There is one row for each key, and a last one for all other values.

    @classmethod
    def fit(cls, sample: Sequence[str], seed: int) -> Self:
        counts = Counter(_keys(sample)).most_common(CODED_VALUES)
        keys = [key for key, count in counts if count > 1 or len(counts) <= ONE_HOT_VALUES]
        common = min(len(keys), ONE_HOT_VALUES)
        width = common + (CODE_WIDTH if len(keys) > common else 0)
        codes = np.zeros((len(keys) + 1, max(width, 1)), np.float32)
        codes[:common, :common] = np.eye(common)
        signs = np.random.default_rng(seed).choice([-1, 1], (len(keys) - common, width - common))
        codes[common:-1, common:width] = signs / np.sqrt(CODE_WIDTH)
        return cls(np.array(keys, np.int64), codes)

    def places(self, values: Sequence[str]) -> Ints:
        """Return the row of `codes` that belongs to each value."""
        place_of = {key: place for place, key in enumerate(self.keys.tolist())}

        def places(span: slice) -> Ints:
            return np.array([place_of.get(key, -1) for key in _keys(values[span])], np.int16)

        return by_blocks(places, len(values))


def _keys(values: Sequence[str]) -> list[int]:
    """Hash the values. Values that differ only in case or in padding get the same hash."""

    def key(value: str) -> int:
        plain = value.strip().casefold().encode(errors="replace")
        return int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True)

    key_of = {value: key(value) for value in set(values)}
    return [key_of[value] for value in values]
