"""Numeric and categorical columns as features, on scales that make distances meaningful."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import Array, Floats, Ints

WIDE_COLUMNS = 50
ONE_HOT_VALUES = 48
CODED_VALUES = 10_000
CODE_WIDTH = 16


@dataclass(frozen=True)
class Numbers:
    """Each field has one entry per column."""

    center: Floats  # fills the gaps
    knee: Floats  # beyond this distance from the center, values grow by their logarithm
    scale: Floats
    gap_weight: Floats  # above 0 if being missing is a feature of its own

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
    """Early for a heavy tail, as of prices. Else so late (5 sigma) that only outliers pass it."""
    distances = np.abs(column[column != center] - center)
    if len(distances) == 0:
        return max(abs(center), 1.0)
    usual, large, extreme = np.quantile(distances, [0.5, 0.9, 0.99], method="lower")
    return float(usual if extreme > 3 * large else 3 * large)


@dataclass(frozen=True)
class Category:
    """One column. Its commonest values are one-hot. Rarer ones get short random codes, which keep
    equal values together at any cardinality. Values seen once or never are all zeros.
    """

    keys: Array  # hashes of the values
    codes: Floats  # one row per key, and a last one for all other values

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
        """The row of `codes` for each value."""
        place_of = {key: place for place, key in enumerate(self.keys.tolist())}
        return np.array([place_of.get(key, -1) for key in _keys(values)], np.int16)


def _keys(values: Sequence[str]) -> list[int]:
    """Equal for values that differ in case or padding only."""

    def key(value: str) -> int:
        plain = value.strip().casefold().encode(errors="replace")
        return int.from_bytes(hashlib.blake2b(plain, digest_size=8).digest(), signed=True)

    key_of = {value: key(value) for value in set(values)}
    return [key_of[value] for value in values]
