"""Each row takes the majority label of its cluster, in the pruning that the labels favor.

This is the last step of DH (Dasgupta, "Two faces of active learning", Figure 14), for labels of
any origin. Every label counts in all the clusters that hold its row.
"""

import numpy as np

from app.arrays import Ints
from app.geometry.geometry import Geometry
from app.geometry.tree import Tree
from app.learners.labeling import Guesses
from app.learners.propagators.propagator import Propagator
from app.learners.tallies import ROUNDING, Vote, spread, steering_interval

# A subtree is summed up by its count of each label, its majority, and the number of rows that its
# best pruning gets right.
Summary = tuple[dict[int, int], Vote, float]


class Majority(Propagator):
    def guess(
        self, geometry: Geometry, rows: Ints, labels: Ints, rng: np.random.Generator
    ) -> Guesses:
        tree = geometry.tree
        votes, splits = _bottom_up(tree, rows, labels)
        clusters, pending = [], [(tree.root, Vote())]
        while pending:
            node, inherited = pending.pop()
            vote = votes.get(node, inherited)
            if node in splits:
                pending += [(child, vote) for child in tree.split(node)]
            else:
                clusters.append((node, vote))
        return spread(tree, clusters)


def _bottom_up(tree: Tree, rows: Ints, labels: Ints) -> tuple[dict[int, Vote], set[int]]:
    """Find the majority of each node that holds labels, and the nodes that are better split."""
    votes = {
        row: Vote(label, 1, 1) for row, label in zip(rows.tolist(), labels.tolist(), strict=True)
    }
    below: dict[int, Summary] = {row: ({vote.label: 1}, vote, 1.0) for row, vote in votes.items()}
    splits = set()
    for node in _ancestors(tree, rows).tolist():
        parts = [below.pop(child) for child in tree.split(node) if child in below]
        counts, vote, apart = parts[0] if len(parts) == 1 else _joined(*parts)
        size = tree.size.item(node)
        whole = size * steering_interval(size, vote.answers, vote.agreeing)[0]
        if apart > whole + ROUNDING:
            splits.add(node)
        votes[node], below[node] = vote, (counts, vote, max(whole, apart))
    return votes, splits


def _ancestors(tree: Tree, rows: Ints) -> Ints:
    """List the inner nodes that hold any of the rows, with children before their parents."""
    places = np.sort(tree.start[rows])
    start, size = tree.start[tree.rows :], tree.size[tree.rows :]
    holds = np.searchsorted(places, start) < np.searchsorted(places, start + size)
    return np.flatnonzero(holds) + tree.rows


def _joined(a: Summary, b: Summary) -> Summary:
    # Adding the shorter table to the longer keeps the pass quick with thousands of classes.
    (counts, vote, _), (others, other_vote, _) = (a, b) if len(a[0]) >= len(b[0]) else (b, a)
    best = vote.label
    for label, count in others.items():
        counts[label] = counts.get(label, 0) + count
        if (counts[label], -label) > (counts[best], -best):
            best = label
    return counts, Vote(best, counts[best], vote.answers + other_vote.answers), a[2] + b[2]
