"""Thresholds and intervals on one numeric column.

Rows of equal value share a cell, and cells are numbered in ascending order. A hypothesis labels
the cells 0 or 1 and changes label at most `switches` times: once for a threshold, twice for an
interval. Either label may come first, because the order of a pool's labels means nothing.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.hypotheses.runs import Runs
from app.learners.hypotheses.space import VersionSpace
from app.learners.hypotheses.sweep import best_labeling, disagreement_coefficient
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger

SWITCHES = {"threshold": 1, "interval": 2}
COEFFICIENT_SAMPLE = 10_000


class LineSpace(VersionSpace):
    """The hypotheses that agree with a set of labeled cells, which a subclass keeps."""

    def __init__(self, geometry: Geometry, ledger: Ledger, stream: Ints, switches: int) -> None:
        super().__init__(geometry, ledger, stream)
        self.switches = switches
        self.values, self.cells = np.unique(geometry.points[:, 0], return_inverse=True)

    @abstractmethod
    def constraints(self) -> Runs: ...

    def in_doubt(self, rows: Ints) -> Bools:
        return self.constraints().leaves_open(self.cells[rows])

    def hypothesis(self) -> Callable[[], Guesses]:
        return partial(self._guess, self.cells, self.ledger.known.copy(), self.constraints())

    def describe(self) -> dict[str, Any]:
        sample = np.sort(self.cells[self.stream[:COEFFICIENT_SAMPLE]])
        labels = self._guess(sample, self.ledger.known, self.constraints()).labels
        coefficient = None
        if labels[0] != UNKNOWN:
            _, first, sizes = np.unique(sample, return_index=True, return_counts=True)
            coefficient = disagreement_coefficient(labels[first], sizes, self.switches)
        return super().describe() | {"disagreement_coefficient": coefficient}

    def _guess(self, cells: Ints, known: Ints, constraints: Runs) -> Guesses:
        """Label `cells` by the hypothesis that meets the constraints and best fits the labels."""
        rows = np.flatnonzero(known != UNKNOWN)
        if len(rows) == 0:
            return Guesses.unknown(len(cells))
        fixed = constraints if constraints.is_possible else Runs.none(self.switches)
        marked, places = np.unique(np.append(self.cells[rows], fixed.cells), return_inverse=True)
        # One broken constraint outweighs all the labels together.
        weights = np.repeat([1, len(rows) + 1], [len(rows), len(fixed.cells)])
        errors = np.zeros((2, len(marked)))
        np.add.at(errors, (1 - np.append(known[rows], fixed.labels), places), weights)
        best = best_labeling(errors, self.switches)
        # Between two marked cells, the label changes halfway.
        labels = best[_nearest(self.values[marked], self.values[cells])]
        sure = (np.sum(best[places[: len(rows)]] == known[rows]) + 1) / (len(rows) + 2)
        confidence = np.where(fixed.leaves_open(cells), (sure + 0.5) / 2, sure)
        return Guesses(labels, confidence.astype(np.float32))


def _nearest(ascending: Floats, values: Floats) -> Ints:
    # Double precision makes sure that a midpoint never rounds onto one of its neighbors.
    return np.searchsorted((ascending[:-1].astype(np.float64) + ascending[1:]) / 2, values)
