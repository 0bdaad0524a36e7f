"""Turn a pool's values into points, and remember how, so that new rows land in the same space.

Each kind of input goes through its own encoder, and its vectors are reduced and scaled on their
own. If the pool has several kinds, they are then weighted and set side by side.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self, get_args

import numpy as np

from app.arrays import Array, Floats, Ints
from app.errors import Invalid
from app.geometry.blocks import by_blocks
from app.geometry.encoders import ENCODERS, Kind, encoder_named, name_for
from app.geometry.encoders.encoder import Encoding
from app.geometry.fitted_parts import FittedParts
from app.geometry.geometry import PICTURES
from app.geometry.inputs import Inputs, Recipe
from app.geometry.matrices import spans, stacked
from app.geometry.parallel import HERE, Workers
from app.geometry.projection import Projection

CELLS_PER_BLOCK = 500_000
MODEL_SETTINGS: dict[Kind, str] = {"text": "text_model", "images": "image_model"}
# The encoders of version 0.1.0, without pretrained models and with them.
FIRST_ENCODERS = {"text": "tfidf", "images": "thumbnail", "table": "columns", "vectors": "vectors"}
FIRST_NEURAL_ENCODERS = {"text": "sentence", "images": "vision"}


@dataclass(frozen=True)
class Scaling:
    offset: Floats
    factor: Array


class Featurizer:
    """Its whole state is a set of named arrays, which can be stored without pickling."""

    def __init__(self, arrays: Mapping[str, Array], *, complete: bool = False) -> None:
        self.parts = FittedParts(arrays, complete=complete)

    @classmethod
    def unfitted(cls, recipe: Recipe) -> Self:
        """Start with the encoders that need no model. `choose` replaces them."""
        plain = "auto" if recipe.encoder == "neural" else recipe.encoder
        names = {f"{kind}.encoder": name_for(kind, plain) for kind in get_args(Kind)}
        settings = names | {"text_model": "", "image_model": "", "seed": recipe.seed}
        return cls({name: np.array([value]) for name, value in settings.items()})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        # Version 0.1.0 stored no names of encoders. It named its models only if it had used them.
        implied = FIRST_ENCODERS | (FIRST_NEURAL_ENCODERS if arrays["text_model"].item() else {})
        names = {f"{kind}.encoder": np.array([name]) for kind, name in implied.items()}
        return cls(names | dict(arrays))

    def to_arrays(self) -> dict[str, Array]:
        return dict(self.parts.arrays)

    @property
    def kinds(self) -> list[Kind]:
        """The kinds of input that it was fitted to."""
        return [kind for kind in get_args(Kind) if f"{kind}.offset" in self.parts.arrays]

    def choose(self, settings: Mapping[str, str]) -> None:
        self.parts.arrays |= {name: np.array([value]) for name, value in settings.items()}

    def choices(self, kinds: Iterable[Kind] | None = None) -> dict[Kind, dict[str, str]]:
        """What was chosen for these kinds, or else for the texts and images that the pool has.

        A later preparation can be given them in `Recipe.kept`.
        """
        if kinds is None:
            has_media = self.parts.arrays["shape"][2:4]
            kinds = [kind for kind, has in zip(MODEL_SETTINGS, has_media, strict=True) if has]
        found = {}
        for kind in kinds:
            names = [f"{kind}.encoder", f"{kind}.fallback"]
            if ENCODERS[self.parts.setting(names[0])].option == "neural":
                names += [MODEL_SETTINGS[kind], f"{kind}.reading"]
            found[kind] = {n: self.parts.setting(n) for n in names if n in self.parts.arrays}
        return found

    def transform(self, inputs: Inputs, workers: Workers = HERE) -> Floats:
        """Return the rows as points. The first call is given the pool, and fixes the space."""
        self._check_shape(inputs)
        return self.joined(inputs, [self.encode(kind, inputs, workers) for kind in inputs.kinds])

    def encode(self, kind: Kind, inputs: Inputs, workers: Workers) -> tuple[Floats, float]:
        """Return the points that one kind of input gives, and its weight among the kinds."""
        encoder = encoder_named(self.parts.setting(f"{kind}.encoder"))
        encoding = encoder.encode(inputs, self.parts, workers)
        return self.reduced(kind, encoding, inputs.rows), encoding.weight

    def joined(self, inputs: Inputs, encoded: list[tuple[Floats, float]]) -> Floats:
        """Set the points of all the rows' kinds of input side by side."""
        self._check_shape(inputs)
        if len(encoded) <= 1:
            return encoded[0][0] if encoded else np.zeros((inputs.rows, 1), np.float32)

        def side_by_side(span: slice) -> Floats:
            return np.hstack([points[span] * weight**0.5 for points, weight in encoded])

        return self._scale("joined", by_blocks(side_by_side, inputs.rows))

    def views_within(self, points: Floats) -> dict[str, Floats]:
        """The views that are a part of these points: the pictures, if they have company.

        With it, the answers can tell the stack that captions or columns say nothing of the labels.
        """
        arrays = self.parts.arrays
        if not arrays.keys() >= {"images.offset", "joined.offset"}:
            return {}
        start = len(arrays.get("text.offset", ()))
        pictures = points[:, start : start + len(arrays["images.offset"])]
        return {PICTURES: by_blocks(lambda span: pictures[span].copy(), len(points))}

    def reduced(self, name: str, encoding: Encoding, rows: int) -> Floats:
        """Project and scale some vectors, in the way that is kept under this name."""
        return self._scale(name, self._project(name, encoding, rows))

    def _check_shape(self, inputs: Inputs) -> None:
        shape = _shape(inputs)
        expected = self.parts.arrays.setdefault("shape", shape)
        if not np.array_equal(expected, shape):
            raise Invalid(
                f"The pool's features come from {_describe(expected)}, but these rows "
                f"have {_describe(shape)}. Send rows of the same kind as the pool's."
            )

    def _project(self, name: str, encoding: Encoding, rows: int) -> Floats:
        width = encoding.vectors_of(slice(1)).shape[1]

        def fit() -> Projection:
            sample = encoding.vectors_of(self.parts.sample(rows, width))
            return Projection.fit(
                sample, self.parts.seed, unit=encoding.unit, variance=encoding.variance
            )

        projection = self.parts.fit_once(name, Projection, fit)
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

        scaling = self.parts.fit_once(name, Scaling, fit)
        points -= scaling.offset
        points *= scaling.factor
        return points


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
