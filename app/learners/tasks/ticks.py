"""What is said of each label of some rows: yes, no, or nothing.

Ticks have the shape (rows, 2, bytes). A row's first line has a bit for each label that it is said
to have, and its second a bit for each that it is said to lack.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from app.arrays import Bools

Ticks: TypeAlias = NDArray[np.uint8]


def blank(rows: int, classes: int) -> Ticks:
    return np.zeros((rows, 2, classes // 8 + 1), np.uint8)


def ticked(yes: Bools, no: Bools | None = None) -> Ticks:
    """From tables with a column for each label. Without `no`, a row lacks what it does not have."""
    ticks = blank(*yes.shape)
    bits = np.packbits(np.stack([yes, ~yes if no is None else no], 1), axis=2, bitorder="little")
    ticks[:, :, : bits.shape[2]] = bits
    return ticks


def listed(sets: Sequence[Sequence[int]], classes: int) -> Bools:
    """Lists of labels as a table with a column for each label."""
    table = np.zeros((len(sets), classes), np.bool_)
    rows = np.repeat(np.arange(len(sets)), [len(labels) for labels in sets])
    table[rows, np.fromiter(chain.from_iterable(sets), np.int64)] = True
    return table


def unpacked(ticks: Ticks, classes: int) -> tuple[Bools, Bools]:
    """The two tables that `ticked` takes. Labels past those that the ticks know are unsaid."""
    bits = np.unpackbits(ticks, axis=-1, count=classes, bitorder="little").view(np.bool_)
    return bits[..., 0, :], bits[..., 1, :]


def over(top: Ticks, below: Ticks) -> Ticks:
    """What `top` says, and what `below` says of the other labels."""
    return top | (below & ~(top[:, :1] | top[:, 1:]))


def contradict(first: Ticks, second: Ticks) -> Bools:
    return np.asarray((first & second[:, ::-1]).any(axis=(1, 2)))
