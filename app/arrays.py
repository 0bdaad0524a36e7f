"""Names for the kinds of array that cross layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
# A scipy.sparse.csr_array. scipy ships no type information.
Sparse: TypeAlias = Any

# In an array of labels: this row has none.
UNKNOWN = -1


def relabeled(labels: Ints, new: list[int]) -> Array:
    """`labels` after a merge. UNKNOWN, being -1, picks the last entry and so stays itself."""
    return np.array([*new, UNKNOWN], np.int32)[labels]
