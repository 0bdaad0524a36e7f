"""What is known of a pool before anyone answers: other models' predictions, and the labels' names.

Hints steer the stack. They never stand as a row's label.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints, relabeled
from app.learners.events import Configured, Named, Predicted
from app.learners.tasks import MULTI_LABEL

MOST_RANKED = 5  # Of a row's probabilities, so many of the largest are kept.


class Predictions(NamedTuple):
    """One model's labels and confidences for every row, in the form that `Predicted` has."""

    labels: Ints
    confidence: Floats

    @classmethod
    def gaps(cls, rows: int, ranked: int = 1) -> "Predictions":
        shape = rows, ranked
        return cls(np.full(shape, UNKNOWN, np.int32), np.full(shape, np.nan, np.float32))

    @property
    def best(self) -> Ints:
        return self.labels[:, 0]

    def chances(self, rows: Ints, classes: int) -> Floats:
        """Where a row has several labels, the model's chance for each, or 0 if it omits it."""
        chances = np.zeros((len(rows), classes + 1), np.float32)  # UNKNOWN picks the last column.
        listed = np.nan_to_num(self.confidence[rows], nan=1.0)
        np.maximum.at(chances, (np.arange(len(rows))[:, None], self.labels[rows]), listed)
        return chances[:, :-1]

    def of_rows(self, rows: slice) -> "Predictions":
        return Predictions(self.labels[rows], self.confidence[rows])

    def resized(self, rows: int, ranked: int = 1) -> "Predictions":
        """A copy for so many rows, with room for at least so many labels in each."""
        kept, width = min(rows, len(self.labels)), self.labels.shape[1]
        copy = Predictions.gaps(rows, max(ranked, width))
        copy.labels[:kept, :width] = self.labels[:kept]
        copy.confidence[:kept, :width] = self.confidence[:kept]
        return copy


@dataclass(frozen=True, eq=False)
class Hints:
    """A value: each event gives a new one, so a snapshot needs no copy."""

    rows: int = 0
    classes: int = 0
    preparation: int = 0
    predictions: Mapping[str, Predictions] = field(default_factory=dict)
    names: Floats | None = None  # as in `Named`
    is_multi: bool = False

    def __bool__(self) -> bool:
        return self.classes > 1 - self.is_multi and (
            self.names is not None or bool(self.predictions)
        )

    @cached_property
    def digest(self) -> str:
        """It is empty if there are no hints."""
        hashed = blake2b(repr((self.classes, [*self.predictions])).encode(), digest_size=16)
        for array in (self.names, *(part for each in self.predictions.values() for part in each)):
            hashed.update(b"" if array is None else array.tobytes())
        return hashed.hexdigest() if self else ""

    def after(self, event: Configured | Predicted | Named) -> "Hints":
        if isinstance(event, Configured):
            return self._configured(event)
        if isinstance(event, Named):
            return replace(self, names=event.points if len(event.points) else None)
        predictions = dict(self.predictions)
        before = predictions.pop(event.source, Predictions.gaps(0))
        if len(event.rows):
            now = before.resized(self.rows, ranked := event.labels.shape[1])
            now.labels[event.rows], now.confidence[event.rows] = UNKNOWN, np.nan
            now.labels[event.rows, :ranked] = event.labels
            now.confidence[event.rows, :ranked] = event.confidence
            if now.best.max() != UNKNOWN:
                predictions[event.source] = now
        return replace(self, predictions=dict(sorted(predictions.items())))

    def _configured(self, event: Configured) -> "Hints":
        shape = event.rows, event.classes, event.preparation
        if shape == (self.rows, self.classes, self.preparation) and event.relabel is None:
            return self
        predictions = {}
        for source, old in self.predictions.items():
            labels, confidence = old.resized(event.rows)
            if labels.max() != UNKNOWN:
                merged = labels if event.relabel is None else relabeled(labels, event.relabel)
                predictions[source] = Predictions(merged, confidence)
        return Hints(*shape, predictions, is_multi=event.task == MULTI_LABEL)


NO_HINTS = Hints()
