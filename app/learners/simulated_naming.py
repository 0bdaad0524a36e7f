"""How simulated annotators add labels: each true one when they first answer with it."""

from dataclasses import replace

import numpy as np

from app.arrays import Ints
from app.learners.events import Configured, Event


class Naming:
    """The true labels are numbered with the pool's own first, and then those that it lacks."""

    def __init__(self, given: int) -> None:
        self.found = list(range(given))  # The true number of each of the pool's labels.

    def answer(self, labels: list[int], config: Configured) -> tuple[list[int], list[Event]]:
        """The pool's numbers for these true labels, and the events that add the missing ones."""
        if new := [label for label in labels if label not in self.found]:
            self.found += new
        grown = replace(config, classes=len(self.found), relabel=None)
        return [self.found.index(label) for label in labels], [grown] if new else []

    def order(self, classes: int) -> list[int]:
        """All true labels: the pool's in its order, and then those that nobody has found."""
        return self.found + sorted(set(range(classes)) - set(self.found))

    def renumbered(self, truth: Ints) -> Ints:
        """The truth by the pool's numbers, with higher ones for the labels that it lacks."""
        order = self.order(classes_in(truth))
        return np.argsort(order)[truth] if truth.ndim == 1 else truth[:, order]


def classes_in(truth: Ints) -> int:
    return int(truth.max()) + 1 if truth.ndim == 1 else truth.shape[1]
