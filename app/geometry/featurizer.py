"""From a pool's values to its points, remembered so that new rows land in the same space.

Each source (the table's columns, the text, the images, or the user's vectors) is encoded and
projected on its own. The sources are then weighed and set side by side.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np

from app.arrays import Array, Floats, Ints
from app.errors import Invalid
from app.geometry.columns import Category, Numbers
from app.geometry.images import encode_images
from app.geometry.inputs import Inputs
from app.geometry.matrices import sample_rows, spans, stacked
from app.geometry.parallel import HERE, Workers
from app.geometry.projection import Projection
from app.geometry.sentences import encode_texts
from app.geometry.words import Tfidf

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 40_000_000
CELLS_PER_BLOCK = 500_000
SIGNAL_VARIANCE = 0.8  # the rest of a picture's variance is mostly noise
COLUMNS_PER_TEXT = 8  # a text or an image weighs as much as so many columns, and at least half

Part = TypeVar("Part")
# The features of some rows. A table's are made on demand: one-hot, they may not fit in memory.
Source = Callable[[Ints | slice], Floats]


@dataclass(frozen=True)
class Scaling:
    offset: Floats
    factor: Array


class Featurizer:
    """Its whole state is `arrays`. Each part is fitted when it is first needed, and then kept."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = dict(arrays)

    @classmethod
    def unfitted(cls, text_model: str, image_model: str, seed: int) -> Self:
        """Without a text model, text becomes tf-idf; without an image model, images are pixels."""
        settings = {"text_model": text_model, "image_model": image_model, "seed": seed}
        return cls({name: np.array([value]) for name, value in settings.items()})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays)

    def to_arrays(self) -> dict[str, Array]:
        return dict(self.arrays)

    def transform(self, inputs: Inputs, workers: Workers = HERE) -> Floats:
        """The rows as points. The first call, on the pool itself, fixes the space."""
        shape = _shape(inputs)
        if not np.array_equal(self.arrays.setdefault("shape", shape), shape):
            raise Invalid(
                f"The pool's features come from {_describe(self.arrays['shape'])}, but these rows "
                f"have {_describe(shape)}. Send rows of the same kind as the pool's."
            )
        if inputs.vectors is not None:
            return self._project("vectors", inputs.vectors.__getitem__, inputs.rows)
        parts = []
        if inputs.texts is not None:
            parts.append(self._texts(inputs, workers))
        if inputs.images is not None:
            parts.append(self._images(inputs, workers))
        weights = [1.0] * len(parts)
        if columns := int(shape[:2].sum()):
            parts.append(self._table(inputs, workers))
            weights.append(min(1.0, columns / COLUMNS_PER_TEXT))
        if len(parts) <= 1:
            return parts[0] if parts else np.zeros((inputs.rows, 1), np.float32)
        joined = np.hstack(
            [part * weight**0.5 for part, weight in zip(parts, weights, strict=True)]
        )
        return self._scale("joined", joined)

    @property
    def _seed(self) -> int:
        return int(self.arrays["seed"].item())

    def _part(self, name: str, kind: Any, fit: Callable[[], Part]) -> Part:
        names = {field.name: f"{name}.{field.name}" for field in fields(kind)}
        if not self.arrays.keys() >= set(names.values()):
            fitted = fit()
            self.arrays |= {key: getattr(fitted, field) for field, key in names.items()}
        part: Part = kind(**{field: self.arrays[key] for field, key in names.items()})
        return part

    def _sample(self, rows: int, width: int = 1) -> Ints:
        return sample_rows(rows, min(SAMPLE_ROWS, SAMPLE_CELLS // width), self._seed)

    def _texts(self, inputs: Inputs, workers: Workers) -> Floats:
        texts = inputs.texts or []
        if model := self.arrays["text_model"].item():
            vectors = encode_texts(texts, model, workers)
        else:
            workers.progress("Reading the texts", 0.0)
            sample = [texts[row] for row in self._sample(inputs.rows)]
            tfidf = self._part("tfidf", Tfidf, lambda: Tfidf.fit(sample, self._seed))
            vectors = tfidf.transform(texts, workers.progress)
        return self._project("text", vectors.__getitem__, inputs.rows)

    def _images(self, inputs: Inputs, workers: Workers) -> Floats:
        assert inputs.images is not None
        model = self.arrays["image_model"].item()
        vectors = encode_images(inputs.images(), inputs.rows, model, workers)
        variance = 1.0 if model else SIGNAL_VARIANCE
        return self._project("images", vectors.__getitem__, inputs.rows, variance=variance)

    def _table(self, inputs: Inputs, workers: Workers) -> Floats:
        workers.progress("Scaling the columns", 0.0)
        numeric = np.empty((inputs.rows, 0)) if inputs.numeric is None else inputs.numeric
        sources: list[Source] = []
        signal = False
        if numeric.shape[1]:
            sample = self._sample(*numeric.shape)
            numbers = self._part(
                "numbers", Numbers, lambda: Numbers.fit(numeric[sample], inputs.pixels)
            )
            sources.append(lambda rows: numbers.transform(numeric[rows]))
            signal = numbers.is_signal
        sources += [self._category(number, inputs) for number in range(len(inputs.categories))]
        return self._project(
            "table",
            lambda rows: np.hstack([source(rows) for source in sources]),
            inputs.rows,
            unit=signal,
            variance=SIGNAL_VARIANCE if signal else 1.0,
        )

    def _category(self, number: int, inputs: Inputs) -> Source:
        values = inputs.categories[number]
        sample = [values[row] for row in self._sample(inputs.rows).tolist()]
        category = self._part(
            f"category{number}", Category, lambda: Category.fit(sample, self._seed + number)
        )
        places = category.places(values)
        return lambda rows: category.codes[places[rows]]

    def _project(
        self, name: str, source: Source, rows: int, *, unit: bool = True, variance: float = 1.0
    ) -> Floats:
        width = source(slice(1)).shape[1]

        def fit() -> Projection:
            sample = source(self._sample(rows, width))
            return Projection.fit(sample, self._seed, unit=unit, variance=variance)

        projection = self._part(name, Projection, fit)
        blocks = (projection.transform(source(span)) for span in _spans(rows, width))
        return self._scale(name, stacked(blocks, rows))

    def _scale(self, name: str, points: Floats) -> Floats:
        """In place, to mean 0 and a mean squared norm of 1 on the pool."""

        def fit() -> Scaling:
            offset = points.mean(axis=0, dtype=np.float64).astype(np.float32)
            blocks = (points[span] - offset for span in _spans(*points.shape))
            squares = sum(np.square(block, dtype=np.float64).sum() for block in blocks)
            variance = squares / len(points)
            return Scaling(offset, np.array(variance**-0.5 if variance > 1e-12 else 0, np.float32))

        scaling = self._part(name, Scaling, fit)
        points -= scaling.offset
        points *= scaling.factor
        return points


def _spans(rows: int, width: int) -> Iterator[slice]:
    return spans(rows, max(64, CELLS_PER_BLOCK // width))


def _shape(inputs: Inputs) -> Ints:
    """How many there are of each thing that `_describe` names."""
    if inputs.vectors is not None:
        return np.array([0, 0, 0, 0, inputs.vectors.shape[1]])
    numeric = 0 if inputs.numeric is None else inputs.numeric.shape[1]
    return np.array(
        [numeric, len(inputs.categories), inputs.texts is not None, inputs.images is not None, 0]
    )


def _describe(shape: Ints) -> str:
    names = ("{} numeric columns", "{} category columns", "text", "images", "vectors of length {}")
    present = [name.format(count) for name, count in zip(names, shape, strict=True) if count]
    return " and ".join(present) or "no features"
