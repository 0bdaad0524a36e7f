"""Let known labels shape the tree, as soft constraints (Dasgupta, 2011, section 3.3).

Each row gets extra coordinates for the label that it probably has, so Ward's method tends to join
rows of one label first. The labels force nothing: the tree still has every row, and answers can
overrule it.
"""

from collections.abc import Callable

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import sample_rows, unit_rows

MAX_KNOWN = 50_000
CODE_WIDTH = 48
RIDGE = 0.3


def label_coordinates(
    views: list[Floats], rows: Ints, known: Ints, seed: int
) -> Callable[[slice], Floats]:
    """Predict a code for each row's label from the views, by ridge regression.

    `known[i]` is the label of the views' row `rows[i]`, or UNKNOWN. The function that is returned
    gives the codes of a span of the views' rows.
    """
    places = np.flatnonzero(known != UNKNOWN)
    places = places[sample_rows(len(places), MAX_KNOWN, seed)]
    seen, labels = np.unique(known[places], return_inverse=True)
    codes: Floats
    if len(seen) <= CODE_WIDTH:
        codes = np.eye(len(seen))
    else:
        codes = unit_rows(np.random.default_rng(seed).standard_normal((len(seen), CODE_WIDTH)))
    features = np.hstack([view[rows[places]] for view in views], dtype=np.float64)
    features -= (center := features.mean(axis=0))
    gram = features.T @ features + RIDGE * np.eye(features.shape[1])
    weights = np.linalg.solve(gram, features.T @ codes[labels])

    ends = np.cumsum([view.shape[1] for view in views])

    def predicted(span: slice) -> Floats:
        scores = np.tile(-center @ weights, (len(views[0][span]), 1)).astype(np.float32)
        for view, part in zip(views, np.split(weights.astype(np.float32), ends[:-1]), strict=True):
            scores += view[span] @ part
        return unit_rows(scores)

    return predicted
