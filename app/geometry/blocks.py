"""Work on arrays that have an entry for each row, without holding more than a block in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from app.arrays import Array, Ints, Sparse
from app.geometry.matrices import spans, stacked
from app.growing_array import GrowingArray
from app.large_arrays import large_array

# A pool of up to so many rows is worked on whole.
WHOLE_ROWS = 100_000
BLOCK_ROWS = 25_000


def is_large(rows: int) -> bool:
    return rows > WHOLE_ROWS


def blocks_of(rows: int) -> list[slice]:
    size = BLOCK_ROWS if is_large(rows) else WHOLE_ROWS
    return [slice(span.start, min(span.stop, rows)) for span in spans(rows, size)]


def by_blocks(compute: Callable[[slice], Array], rows: int) -> Array:
    """Return the array of which `compute` gives any span of rows."""
    if not is_large(rows):
        return compute(slice(0, rows))
    return stacked(map(compute, blocks_of(rows)), rows)


def row_numbers(rows: int) -> Ints:
    return by_blocks(lambda span: np.arange(span.start, span.stop, dtype=np.int32), rows)


def picked(array: Array, rows: Ints) -> Array:
    """Return `array[rows]`."""
    return by_blocks(lambda span: array[rows[span]], len(rows))


def stacked_sparse(blocks: Iterable[Sparse], columns: int) -> Sparse:
    """Stack sparse blocks of rows, whose values are float32."""
    from scipy.sparse import csr_array

    values, places, ends = GrowingArray(np.float32), GrowingArray(np.int32), GrowingArray(np.int64)
    ends.extend([0])
    for block in blocks:
        ends.extend(block.indptr[1:].astype(np.int64) + len(values))
        values.extend(block.data)
        places.extend(block.indices)
    # scipy wants one type for both, and would convert them in memory.
    index = np.int32 if len(values) < 2**31 else np.int64
    indices, indptr = (as_type(part.finished(), index) for part in (places, ends))
    return csr_array((values.finished(), indices, indptr), (len(indptr) - 1, columns))


def as_type(array: Array, dtype: type) -> Array:
    if array.dtype == dtype:
        return array
    converted = large_array(array.shape, dtype)
    converted[:] = array
    return converted


class Groups(NamedTuple):
    starts: Ints
    members: Ints

    def of(self, group: int) -> Ints:
        return self.members[self.starts[group] : self.starts[group + 1]]

    def filled(self) -> list[int]:
        """The groups that have a member."""
        return [int(group) for group in np.flatnonzero(np.diff(self.starts))]


def grouped(pairs: Callable[[], Iterable[tuple[Ints, Ints]]], count: int) -> Groups:
    """Sort members into `count` groups, and keep their order within each.

    `pairs` yields blocks of groups and of the members that go there. It is called twice. A member
    of group -1 is left out.
    """
    sizes = np.zeros(count, np.int64)
    largest = 0
    for groups, members in pairs():
        sizes += np.bincount(groups + 1, minlength=count + 1)[1:]
        largest = max(largest, int(members.max(initial=0)))
    starts = np.concatenate([[0], np.cumsum(sizes)])
    result = Groups(starts, large_array(int(starts[-1]), np.int32 if largest < 2**31 else np.int64))
    free = starts[:-1].copy()
    for groups, members in pairs():
        # numpy sorts numbers of 16 bits in linear time.
        order = np.argsort((groups + 1).astype(np.min_scalar_type(count)), kind="stable")
        order = order[np.count_nonzero(groups < 0) :]
        sizes = np.bincount(groups[order], minlength=count)
        shifts = free - (np.cumsum(sizes) - sizes)
        result.members[np.repeat(shifts, sizes) + np.arange(len(order))] = members[order]
        free += sizes
    return result


def rows_by_group(groups: Ints, count: int) -> Groups:
    """List the rows of each group. `groups` has a column for each group that a row belongs to.

    The rows that have a group in their first column come first in it, and so on.
    """

    def pairs() -> Iterator[tuple[Ints, Ints]]:
        for column in groups.T:
            for span in blocks_of(len(groups)):
                yield np.array(column[span]), np.arange(span.start, span.stop)

    return grouped(pairs, count)
