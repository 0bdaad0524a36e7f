"""What speaks for each label of a row, besides the labels of similar rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import unit_rows
from app.learners.hints import Hints, Predictions
from app.learners.models.views import Features

# The mean and the deviation of each sign's weight in a label's log-odds, before any answer.
NAME, LISTED, OMITTED = (1.2, 0.4), (5.0, 1.5), (-1.0, 1.0)


@dataclass(frozen=True)
class Signs:
    """The likeness to the label's name, and whether each other model gives or omits the label."""

    # The names' directions among the points, scaled so that a likeness has a deviation of 1, and
    # the mean likenesses. There are no lines if there are no names.
    directions: Floats
    usual: Floats
    sources: list[str]
    predictions: Mapping[str, Predictions]  # for the rows that will be scored

    @classmethod
    def of(cls, pool: Features, hints: Hints, classes: int, sample: Ints) -> Self:
        directions, usual = np.empty((0, classes), np.float32), np.zeros(classes, np.float32)
        if hints.names is not None:
            names = np.nan_to_num(hints.names).T
            likeness = unit_rows(pool.points[sample, : len(names)]) @ names
            deviations = likeness.std(axis=0) + np.float32(1e-6)
            directions, usual = names / deviations, likeness.mean(axis=0) / deviations
        return cls(directions, usual, list(hints.predictions), hints.predictions)

    def prior(self) -> list[tuple[float, float]]:
        models = [
            (mean / len(self.sources), spread)
            for _ in self.sources
            for mean, spread in (LISTED, OMITTED)
        ]
        return [NAME] * bool(len(self.directions)) + models

    def at(self, features: Features, rows: Ints) -> list[Floats]:
        """Each sign has the shape [rows, labels]."""
        signs: list[Floats] = []
        if width := len(self.directions):
            likeness = unit_rows(features.points[rows, :width]) @ self.directions - self.usual
            # A short text is somewhat like every name, which tells nothing of any one.
            is_named = self.directions.any(axis=0)
            signs.append(
                is_named * (likeness - likeness.sum(axis=1)[:, None] / (is_named.sum() + 1))
            )
        for source in self.sources:
            chances = np.zeros((len(rows), len(self.usual)), np.float32)
            has_said = np.zeros((len(rows), 1), np.float32)
            if (said := self.predictions.get(source)) is not None:
                chances = said.chances(rows, len(self.usual))
                has_said[said.best[rows] != UNKNOWN] = 1
            signs += [chances, has_said - chances]
        return signs
