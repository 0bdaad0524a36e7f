"""Answers counted on the cluster tree, and the pruning that they favor.

Dasgupta and Hsu, "Hierarchical sampling for active learning" (2008). The paper minimizes a
pruning's error. Here the same choice is made by maximizing the rows that it gets right: those add
up over clusters, and a node without answers has none, so it needs no entry.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nlargest
from math import sqrt
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN
from app.geometry.tree import Tree
from app.learners.events import Asked
from app.learners.labeling import Guesses

# Ties are common (one answer vouches for one row at every level), and rounding must not break them.
ROUNDING = 1e-6


def steering_interval(size: int, answers: int, agreeing: int) -> tuple[float, float]:
    """A range for the share of a cluster that has some label, of which `agreeing` were seen.

    It is about one standard error wide. It steers the sampling and is no confidence bound.
    """
    if answers == 0:
        return 0.0, 1.0
    share, unseen = agreeing / answers, 1 - answers / size
    width = unseen / answers + sqrt(unseen * share * (1 - share) / answers)
    return max(share - width, 0.0), min(share + width, 1.0)


def drawn_from(tree: Tree, draw: Asked | None) -> int | None:
    """The highest node of which a query is a uniform sample, or None if it was not random."""
    if draw is None:
        return None
    return tree.root if draw.uniform else draw.cluster


class Vote(NamedTuple):
    """A cluster's most frequent label, and how it fared among the answers."""

    label: int = UNKNOWN
    agreeing: int = 0
    answers: int = 0

    @property
    def confidence(self) -> float:
        """Laplace's rule of succession."""
        return (self.agreeing + 1) / (self.answers + 2) if self.answers else 0.0


def spread(tree: Tree, votes: Iterable[tuple[int, Vote]]) -> Guesses:
    """Give each row the label of its cluster."""
    guesses = Guesses.unknown(tree.rows)
    for node, vote in votes:
        rows = tree.rows_under(node)
        guesses.labels[rows] = vote.label
        guesses.confidence[rows] = np.float32(vote.confidence)
    return guesses


class Tallies:
    """Each node's random draws by label. One answer costs one walk from its leaf to the root."""

    def __init__(self, tree: Tree, classes: int, beta: float | None = None) -> None:
        self.tree = tree
        self.classes = classes
        self.beta = beta
        self.counts: dict[int, Counter[int]] = {}
        self._right: dict[int, float] = {}  # rows that the best pruning below the node gets right
        self._splits: set[int] = set()  # nodes whose best pruning is not the node itself

    def count(self, row: int, label: int, cluster: int, step: int = 1) -> None:
        """Add an answer drawn from `cluster`, or with a step of -1 take it away."""
        inside = True
        for node in self.path(row):
            if inside:
                counts = self.counts.get(node) or self.counts.setdefault(node, Counter())
                counts[label] += step
                if not counts[label]:
                    del counts[label]
            # Above its cluster, the answer is no uniform sample.
            inside = inside and node != cluster
            self._score(node)

    def path(self, node: int) -> Iterator[int]:
        """The node and its ancestors."""
        while node >= 0:
            yield node
            node = self.tree.parent.item(node)

    def error(self, node: int) -> float:
        """The paper's bound(v): the share of the cluster that its majority label may get wrong."""
        counts = self.counts.get(node)
        if not counts:
            return 1.0
        size = self.tree.size.item(node)
        return 1 - steering_interval(size, counts.total(), max(counts.values()))[0]

    def vote(self, node: int) -> Vote:
        """The majority of the node, or of its nearest ancestor that has answers."""
        for ancestor in self.path(node):
            if counts := self.counts.get(ancestor):
                label = min(counts, key=lambda label: (-counts[label], label))
                return Vote(label, counts[label], counts.total())
        return Vote()

    def best_pruning(self, node: int) -> list[int]:
        """The pruning of the node's subtree that has the least error, from left to right."""
        pruning, pending = [], [node]
        while pending:
            node = pending.pop()
            if node in self._splits:
                pending += reversed(self.tree.split(node))
            else:
                pruning.append(node)
        return pruning

    def _score(self, node: int) -> None:
        right = self.tree.size.item(node) * (1 - self.error(node))
        self._splits.discard(node)
        if not self.tree.is_leaf(node):
            a, b = self.tree.split(node)
            apart = self._right.get(a, 0.0) + self._right.get(b, 0.0)
            if apart > right + ROUNDING and self._may_split(node):
                right = apart
                self._splits.add(node)
        self._right[node] = right

    def _may_split(self, node: int) -> bool:
        """The 2008 paper's rule: some label errs at most beta times as much as any other might.

        Both ends of the interval rise with a label's count, so the two most frequent decide.
        """
        if self.beta is None or self.classes == 1:
            return True
        counts = self.counts.get(node) or Counter()
        runner_up = [*nlargest(2, counts.values()), 0, 0][1]
        rival = steering_interval(self.tree.size.item(node), counts.total(), runner_up)[1]
        return self.error(node) < self.beta * (1 - rival)
