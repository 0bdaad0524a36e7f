"""Which labels a bound on the whole pool's error says too little about."""

import numpy as np

from app.arrays import Ints


def rare_labels(counts: Ints, allowed_wrong: int) -> list[int]:
    """The labels of whose rows most could be wrong, given how many rows each label has.

    A label of the usual size is named only if all of its rows could be.
    """
    is_small = (2 * counts < counts.mean()) & (counts < 2 * allowed_wrong)
    return np.flatnonzero(is_small | (counts <= allowed_wrong)).tolist() if allowed_wrong else []
