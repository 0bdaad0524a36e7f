"""The top of the cluster tree, to be drawn as a chart under any strategy."""

from collections.abc import Collection
from heapq import heappop, heappush
from typing import Any

import numpy as np

from app.geometry.tree import Tree
from app.learners.labeling import Labeling
from app.learners.ledger import Ledger
from app.learners.tallies import drawn_from, steering_interval


def outline(
    tree: Tree, ledger: Ledger, labeling: Labeling, pruning: Collection[int] = (), nodes: int = 127
) -> list[dict[str, Any]]:
    """Up to `nodes` of the largest clusters, parents first, and none below those of `pruning`.

    `label` is the cluster's most frequent one in `labeling`, and `purity` is its share.
    `error_estimate` rests on random draws alone, and is 1 in a cluster without any.
    """
    answers = dict(ledger.answers)
    places, said = tree.start[list(answers)], np.array(list(answers.values()), np.int32)
    sources = (drawn_from(tree, ledger.draws.get(row)) for row in answers)
    # Of two clusters that share a row, the larger holds the smaller.
    reach = np.array([0 if source is None else tree.size[source] for source in sources])
    ordered = labeling.labels[tree.order]

    def summary(node: int) -> dict[str, Any]:
        start, size = tree.start.item(node), tree.size.item(node)
        inside = ordered[start : start + size]
        counts = np.append(labeling.task.totals(inside), 0)
        label = int(counts.argmax())
        here = (start <= places) & (places < start + size)
        drawn = said[here & (reach >= size)]
        agreeing = int(ledger.task.has(drawn, label).sum())
        lowest_share, _ = steering_interval(size, len(drawn), agreeing)
        return {
            "node": node,
            "parent": None if node == tree.root else tree.parent.item(node),
            "size": size,
            "label": label if counts[label] else None,
            "purity": int(counts[label]) / size,
            "answers": int(here.sum()),
            "error_estimate": 1 - lowest_share,
        }

    return [summary(node) for node in _largest(tree, set(pruning), nodes)]


def _largest(tree: Tree, pruning: set[int], limit: int) -> list[int]:
    shown, frontier = [tree.root], [(0, tree.root)]
    while frontier and len(shown) + 2 <= limit:
        _, node = heappop(frontier)
        if not tree.is_leaf(node) and node not in pruning:
            for child in tree.split(node):
                shown.append(child)
                heappush(frontier, (-tree.size.item(child), child))
    return shown
