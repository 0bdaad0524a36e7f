"""Find the threshold or interval with the fewest errors, exactly and in logarithmic time.

This is the learn() of the DHM algorithm.
"""

from typing import TypeAlias

# A stretch of cells is summed up by its fewest errors when it is labeled in each of the patterns 0,
# 1, 01, 10, 010 and 101. Any part of a pattern may be empty.
Summary: TypeAlias = tuple[int, int, int, int, int, int]

BLANK: Summary = (0, 0, 0, 0, 0, 0)
# The weight of a constraint. It exceeds any number of errors, and unlike infinity it can be undone.
BINDING = 2**28


class SegmentTree:
    """Holds weighted labels on a line. Stretches without labels take no memory and no time."""

    def __init__(self, cells: int, switches: int) -> None:
        self._first_leaf = 1 << (cells - 1).bit_length()
        # This is where the allowed pattern stands in a summary. Its mirror image comes next.
        self._pattern = 2 * switches
        self._nodes: dict[int, Summary] = {}

    def add(self, cell: int, label: int, weight: int) -> None:
        """Charge `weight` to every hypothesis that gives the cell the other label."""
        nodes, node = self._nodes, self._first_leaf + cell
        as_0, as_1, *_ = nodes.get(node, BLANK)
        as_0, as_1 = (as_0 + weight, as_1) if label else (as_0, as_1 + weight)
        summary = nodes[node] = (as_0, as_1, *(min(as_0, as_1),) * 4)
        while node > 1:
            if sibling := nodes.get(node ^ 1):
                summary = _join(sibling, summary) if node & 1 else _join(summary, sibling)
            node >>= 1
            nodes[node] = summary

    def least_errors(self, cell: int) -> tuple[int, int]:
        """Return the fewest errors of a hypothesis that labels the cell 0, and of one with 1.

        A count of BINDING or more means that no such hypothesis meets the constraints.
        """
        nodes, node = self._nodes, self._first_leaf + cell
        as_0, as_1, *_ = nodes.get(node, BLANK)
        left = right = BLANK
        while node > 1:
            if sibling := nodes.get(node ^ 1):
                if node & 1:
                    left = _join(sibling, left)
                else:
                    right = _join(right, sibling)
            node >>= 1
        with_0 = _join(_join(left, (as_0, BINDING, as_0, as_0, as_0, as_0)), right)
        with_1 = _join(_join(left, (BINDING, as_1, as_1, as_1, as_1, as_1)), right)
        first, second = self._pattern, self._pattern + 1
        return min(with_0[first], with_0[second]), min(with_1[first], with_1[second])


def _join(left: Summary, right: Summary) -> Summary:
    a0, a1, a01, a10, a010, a101 = left
    b0, b1, b01, b10, b010, b101 = right
    return (
        a0 + b0,
        a1 + b1,
        min(a0 + b01, a01 + b1),
        min(a1 + b10, a10 + b0),
        min(a0 + b010, a01 + b10, a010 + b0),
        min(a1 + b101, a10 + b01, a101 + b1),
    )
