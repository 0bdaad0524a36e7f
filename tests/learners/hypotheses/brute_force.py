"""Thresholds and intervals, listed one by one."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np


@cache
def hypotheses(cells, switches):
    """[hypothesis, cell]: every labeling that changes at most `switches` times."""
    cuts = np.array(list(combinations_with_replacement(range(cells + 1), switches)))
    labels = (np.arange(cells) >= cuts[:, :, None]).sum(axis=1) % 2
    return np.unique(np.vstack([labels, 1 - labels]), axis=0)


def errors(candidates, examples):
    """Of each hypothesis, on pairs of a cell and a label."""
    cells, labels = np.array(examples, int).reshape(-1, 2).T
    return (candidates[:, cells] != labels).sum(axis=1)


def consistent(candidates, examples):
    return candidates[errors(candidates, examples) == 0]


def learn(candidates, constraints, examples):
    """The paper's learn(A, B), as the least number of errors, or None if it fails."""
    left = consistent(candidates, constraints)
    return errors(left, examples).min() if len(left) else None
