"""What the hints say of the label that a pool looks for, as a few numbers for each row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import unit_rows
from app.learners.hints import Hints, Predictions
from app.learners.models.views import Features

# Each lead's weight in a row's score has a Gaussian prior with this mean and deviation. A
# description's lead is in standard deviations, and a model's is a chance. The models share theirs.
CONSTANT, DESCRIPTION, MODEL = (0.0, 0.3), (0.04, 0.03), (0.6, 0.25)
USUAL_CONFIDENCE = 0.9  # That of a model which gives none.
USUAL_CHANCE = 0.05  # What a row counts for if a model says nothing of it.


@dataclass(frozen=True)
class Leads:
    """The leads are a constant, the likeness to the label's description, and each model's word."""

    label: int
    # The description's direction among the points, or an empty array. A row's likeness to it has
    # a deviation of 1, and `usual` is its mean.
    direction: Floats
    usual: float
    sources: list[str]
    # The predictions for the rows that will be scored. A model that is missing has only gaps.
    predictions: Mapping[str, Predictions]

    @classmethod
    def of(cls, pool: Features, hints: Hints, label: int, sample: Ints) -> Self:
        direction, usual = np.empty(0, np.float32), 0.0
        if hints.names is not None and not np.isnan(name := hints.names[label]).any():
            likeness = unit_rows(pool.points[sample, : len(name)]) @ name
            deviation = np.float32(likeness.std() + 1e-6)
            direction, usual = name / deviation, float(likeness.mean() / deviation)
        return cls(label, direction, usual, list(hints.predictions), hints.predictions)

    @property
    def has_hints(self) -> bool:
        return bool(len(self.direction) or self.sources)

    def prior(self) -> tuple[Floats, Floats]:
        """Return the means and the deviations of the leads' weights before any answer."""
        models = [(MODEL[0] / len(self.sources), MODEL[1]) for _ in self.sources]
        described = [DESCRIPTION] if len(self.direction) else []
        means, deviations = np.array([CONSTANT, *described, *models], np.float32).T
        return means, deviations

    def at(self, features: Features, rows: Ints) -> Floats:
        """Return an array of the shape [rows, leads]."""
        leads: list[Floats] = [np.ones(len(rows))]
        if width := len(self.direction):
            leads.append(unit_rows(features.points[rows, :width]) @ self.direction - self.usual)
        leads += [self._chances(source, rows) for source in self.sources]
        return np.column_stack(leads).astype(np.float32)

    def _chances(self, source: str, rows: Ints) -> Floats:
        if (said := self.predictions.get(source)) is None:
            return np.full(len(rows), USUAL_CHANCE)
        labels, confidence = said.labels[rows], said.confidence[rows]
        sure = np.nan_to_num(confidence[:, 0], nan=USUAL_CONFIDENCE)
        # Where the model does not name the label, half of its doubt is taken to be about it.
        chances = np.where(labels[:, 0] == self.label, sure, (1 - sure) / 2)
        if labels.shape[1] > 1:
            listed = np.nansum(confidence * (labels == self.label), axis=1)
            chances = np.where(labels[:, 1] != UNKNOWN, listed, chances)
        return np.where(labels[:, 0] == UNKNOWN, USUAL_CHANCE, chances)
