"""Labels that a file already holds."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.limits import Limits
from app.tables.column_names import name_key
from app.tables.formulas import guarded
from app.tables.numerals import is_gap
from app.tables.table import Block, Table
from app.tables.wording import listed, quoted

_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def label_key(name: str) -> str:
    """Equal for labels that differ in case or padding only."""
    return name_key(name)


def value_key(cell: str) -> str:
    """Also equal for 1 and 1.0, which is how pandas writes whole numbers in a column with gaps."""
    key = label_key(cell)
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(key)) else key


class LabelFinder:
    """Finds the label that a cell spells, also in a guarded export that is sent back."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.exact = {label_key(name): at for at, name in enumerate(labels)}
        self.loose = {label_key(guarded(name)): at for at, name in enumerate(labels)}
        self.loose |= {value_key(name): at for at, name in enumerate(labels)}

    def get(self, cell: str) -> int | None:
        return self.exact.get(label_key(cell), self.loose.get(value_key(cell)))


def column_labels(
    blocks: Iterable[Block], table: Table, column: int, labels: Sequence[str] | None, limits: Limits
) -> tuple[list[str], Ints]:
    """The classes, which are `labels` or else those found, and a class or UNKNOWN for each row."""
    title = quoted(table.columns[column])
    too_many = limits.refusal("max_labels", f"The column {title} has too many different labels")
    spellings: dict[str, int] = {}
    parts = [np.empty(0, np.int32)]
    for block in blocks:
        cells = block.column(column)
        parts.append(np.array([spellings.setdefault(c, len(spellings)) for c in cells], np.int32))
        if len(spellings) > 10 * limits.max_labels + 100:
            raise too_many
    spelled = np.concatenate(parts)
    counts = Counter(dict(zip(spellings, np.bincount(spelled).tolist(), strict=True)))
    names = list(labels) if labels else _found_labels(counts)
    if len(names) > limits.max_labels:
        raise too_many
    finder = LabelFinder(names)
    classes = np.full(len(spellings), UNKNOWN, np.int32)
    for cell, index in spellings.items():
        if (found := finder.get(cell)) is not None:
            classes[index] = found
        elif label_key(cell) and not is_gap(cell):
            raise Invalid(
                f"Data row {np.argmax(spelled == index) + 1:,} has {quoted(cell)} under {title}, "
                f"which is not among the labels {listed(names)}. "
                "Add it to the labels, or correct or empty the cell."
            )
    return names, classes[spelled]


def _found_labels(counts: Counter[str]) -> list[str]:
    """Each label in its commonest spelling. NA may be a real label; NaN is a program's gap."""
    names: dict[str, str] = {}
    for cell, _ in counts.most_common():
        if label_key(cell) and cell.strip() not in ("NaN", "nan"):
            names.setdefault(value_key(cell), cell.strip())
    if all(re.fullmatch(r"-?[0-9]+", key) for key in names):
        return sorted(names, key=_natural_order)
    return sorted(names.values(), key=_natural_order)


def _natural_order(name: str) -> tuple[float, list[str | int]]:
    """Numbers by value, then the rest with "class 2" before "class 10"."""
    value = float(name) if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", name) else np.inf
    parts = re.split(r"([0-9]{1,18})", label_key(name))
    return value, [int(part) if at % 2 else part for at, part in enumerate(parts)]
