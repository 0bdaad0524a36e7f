"""The labels that another model gave to a file's rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.tables.conventions import parts_of
from app.tables.known_labels import LabelFinder, labels_meant, means_no_label
from app.tables.table import Block, Table, numbered_by_file

MOST_EXAMPLES = 5
_LONGEST_EXAMPLE = 100
_UNMATCHED = -2


@dataclass(frozen=True)
class PredictedLabels:
    labels: Ints  # a class or UNKNOWN for each row
    unmatched: int  # how many of the gaps are cells that name no single label
    examples: list[str]  # the first such cells


def predicted_labels(
    blocks: Iterable[Block], table: Table, column: int, labels: Sequence[str]
) -> PredictedLabels:
    """Cells are matched as those of a label column are, but one that matches none is a gap."""
    finder, parts = LabelFinder(labels), parts_of(table)
    examples: list[str] = []

    @lru_cache(maxsize=2**14)
    def number(file: int, cell: str) -> int:
        meant = labels_meant(cell, parts[file].class_names.get(column, []), finder) or [""]
        if len(meant) == 1 and (found := finder.get(meant[0])) is not None:
            return found
        if len(meant) == 1 and means_no_label(meant[0]):
            return UNKNOWN
        if len(examples) < MOST_EXAMPLES and (short := example_of(cell)) not in examples:
            examples.append(short)
        return _UNMATCHED

    numbers = np.concatenate(
        [
            np.array([number(file, cell) for cell in block.column(column)], np.int32)
            for file, block in numbered_by_file(blocks, parts)
        ]
    )
    unmatched = numbers == _UNMATCHED
    numbers[unmatched] = UNKNOWN
    return PredictedLabels(numbers, int(unmatched.sum()), examples)


def example_of(cell: str) -> str:
    """As much of a cell as is kept for a warning."""
    return "".join(each if each.isprintable() else " " for each in cell[:_LONGEST_EXAMPLE]).strip()
