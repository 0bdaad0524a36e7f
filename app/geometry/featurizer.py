"""Turn a pool's values into points, and remember how, so that new rows land in the same space.

Each kind of input goes through its own encoder, and its vectors are reduced and scaled on their
own. If the pool has several kinds, they are then weighted and set side by side.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np

from app.arrays import Array, Floats, Ints
from app.errors import Invalid
from app.geometry.encoders import Kind, encoder_named, name_for
from app.geometry.encoders.encoder import Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.inputs import Inputs, Recipe
from app.geometry.matrices import spans, stacked
from app.geometry.parallel import HERE, Workers
from app.geometry.projection import Projection

CELLS_PER_BLOCK = 500_000


@dataclass(frozen=True)
class Scaling:
    offset: Floats
    factor: Array


class Featurizer:
    """Its whole state is a set of named arrays, which can be stored without pickling."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._parts = FittedParts(arrays)

    @classmethod
    def unfitted(cls, recipe: Recipe) -> Self:
        """Start with the encoders that the recipe names. With `auto`, none of them has a model."""
        settings = {
            "text_model": recipe.text_model,
            "image_model": recipe.image_model,
            "seed": recipe.seed,
        }
        arrays = {name: np.array([value]) for name, value in settings.items()}
        return cls(arrays | _encoder_names(recipe.encoder))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        # Version 0.1.0 stored no names of encoders. It named its models only if it had used them.
        implied = _encoder_names("neural" if arrays["text_model"].item() else "auto")
        if arrays["text_model"].item():
            implied["images.encoder"] = np.array(["vision"])
        return cls(implied | dict(arrays))

    def to_arrays(self) -> dict[str, Array]:
        return dict(self._parts.arrays)

    def transform(self, inputs: Inputs, workers: Workers = HERE) -> Floats:
        """Return the rows as points. The first call is given the pool, and fixes the space."""
        self._check_shape(inputs)
        encoded = [self._encode(kind, inputs, workers) for kind in inputs.kinds]
        if len(encoded) <= 1:
            return encoded[0][0] if encoded else np.zeros((inputs.rows, 1), np.float32)
        joined = np.hstack([points * weight**0.5 for points, weight in encoded])
        return self._scale("joined", joined)

    def _check_shape(self, inputs: Inputs) -> None:
        shape = _shape(inputs)
        expected = self._parts.arrays.setdefault("shape", shape)
        if not np.array_equal(expected, shape):
            raise Invalid(
                f"The pool's features come from {_describe(expected)}, but these rows "
                f"have {_describe(shape)}. Send rows of the same kind as the pool's."
            )

    def _encode(self, kind: Kind, inputs: Inputs, workers: Workers) -> tuple[Floats, float]:
        """Return the points that one kind of input gives, and its weight among the kinds."""
        encoder = encoder_named(self._parts.setting(f"{kind}.encoder"))
        encoding = encoder.encode(inputs, self._parts, workers)
        return self._scale(kind, self._project(kind, encoding, inputs.rows)), encoding.weight

    def _project(self, name: str, encoding: Encoding, rows: int) -> Floats:
        width = encoding.vectors_of(slice(1)).shape[1]

        def fit() -> Projection:
            sample = encoding.vectors_of(self._parts.sample(rows, width))
            return Projection.fit(
                sample, self._parts.seed, unit=encoding.unit, variance=encoding.variance
            )

        projection = self._parts.fit_once(name, Projection, fit)
        blocks = (projection.transform(encoding.vectors_of(span)) for span in _spans(rows, width))
        return stacked(blocks, rows)

    def _scale(self, name: str, points: Floats) -> Floats:
        """Shift and scale in place, so that the pool has mean 0 and a mean squared norm of 1."""

        def fit() -> Scaling:
            offset = points.mean(axis=0, dtype=np.float64).astype(np.float32)
            blocks = (points[span] - offset for span in _spans(*points.shape))
            squares = sum(np.square(block, dtype=np.float64).sum() for block in blocks)
            variance = squares / len(points)
            return Scaling(offset, np.array(variance**-0.5 if variance > 1e-12 else 0, np.float32))

        scaling = self._parts.fit_once(name, Scaling, fit)
        points -= scaling.offset
        points *= scaling.factor
        return points


def _encoder_names(option: str) -> dict[str, Array]:
    return {f"{kind}.encoder": np.array([name_for(kind, option)]) for kind in get_args(Kind)}


def _spans(rows: int, width: int) -> Iterator[slice]:
    return spans(rows, max(64, CELLS_PER_BLOCK // width))


def _shape(inputs: Inputs) -> Ints:
    """Count each of the things that `_describe` names, in the same order."""
    if inputs.vectors is not None:
        return np.array([0, 0, 0, 0, inputs.vectors.shape[1]])
    has_media = [inputs.texts is not None, inputs.images is not None]
    return np.array([inputs.numeric_columns, len(inputs.categories), *has_media, 0])


def _describe(shape: Ints) -> str:
    names = ("{} numeric columns", "{} category columns", "text", "images", "vectors of length {}")
    present = [name.format(count) for name, count in zip(names, shape, strict=True) if count]
    return " and ".join(present) or "no features"
