"""The columns that an export gains on request: the machine's label, and the probabilities."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.tables.column_names import EXPORT_COLUMNS, name_key

CERTIFIED, MACHINE = "label_certified", "machine_label"
MOST_LABELS, BEST = 50, 3  # A pool with more labels than the first gets columns for the best few.
UNITS = 10_000  # Probabilities are written as multiples of one over this.

# For a span of rows, what `packed` or `packed_sets` makes of them.
Details: TypeAlias = Callable[[slice], Ints]
# One label's name, or the names in a set.
Written: TypeAlias = str | Sequence[str]

_MACHINE = re.compile(rf"{MACHINE}(_input)*")
_CERTIFIED = re.compile(rf"{CERTIFIED}(_input)*")
_AFTER_MACHINE = re.compile(r"probability_.+|best_(label|probability)_\d(_input)*")


def detail_columns(labels: Sequence[str]) -> list[tuple[str, bool]]:
    """Each column's name, and whether it holds a label and not a probability."""
    if len(labels) <= MOST_LABELS:
        return [(MACHINE, True), *((f"probability_{label}", False) for label in labels)]
    places, kinds = range(1, BEST + 1), ("label", "probability")
    best = [(f"best_{kind}_{place}", kind == "label") for place in places for kind in kinds]
    return [(MACHINE, True), *best]


def packed(machine: Ints, chances: Floats) -> Ints:
    """The cells of `detail_columns`: labels by number, and probabilities in `UNITS`."""
    own = np.arange(len(machine)), machine
    exact = chances * UNITS
    units = np.floor(exact)
    units[own] = np.round(exact[own])  # It is rounded as label_confidence is.
    if chances.shape[1] > MOST_LABELS:
        exact[own] = np.inf
        best = np.argpartition(-exact, range(BEST), axis=1)[:, :BEST]
        cells = np.dstack([best, np.take_along_axis(units, best, axis=1)]).reshape(-1, 2 * BEST)
    else:
        # What rounding down has left over goes to the largest remainders, so the sum is exact.
        remainders = exact - units
        remainders[own] = -1
        ranks = np.argsort(np.argsort(-remainders, axis=1, kind="stable"), axis=1)
        cells = units + (ranks < UNITS - units.sum(axis=1, keepdims=True))
    return np.column_stack([machine, cells]).astype(np.int32)


def packed_sets(machine: Bools, chances: Floats) -> Ints:
    """As `packed`, where a row has several labels. Its chances are NaN if nothing is known.

    The first cell only says whether anything is. The set follows the others, a bit for each label.
    """
    is_known, chances = ~np.isnan(chances).any(axis=1), np.nan_to_num(chances).astype(np.float64)
    cells = np.round(chances * UNITS)
    if chances.shape[1] > MOST_LABELS:
        best = np.argpartition(-(chances + machine), range(BEST), axis=1)[:, :BEST]
        cells = np.dstack([best, np.take_along_axis(cells, best, axis=1)]).reshape(-1, 2 * BEST)
    bits = np.packbits(np.pad(machine, [(0, 0), (0, -machine.shape[1] % 32)]), axis=1)
    first = np.where(is_known, 0, UNKNOWN)
    return np.column_stack([first, cells, bits.view(np.int32)]).astype(np.int32)


def set_detail_cells(
    numbers: Ints, labels: Sequence[str], spell: Callable[[Written], str], empty: str
) -> list[list[str]]:
    is_label = [it for _, it in detail_columns(labels)]
    cells = detail_cells(numbers[:, : len(is_label)], is_label, list(map(spell, labels)), empty)
    bits = np.ascontiguousarray(numbers[:, len(is_label) :]).view(np.uint8)
    for row, first, has in zip(cells, numbers[:, 0], np.unpackbits(bits, axis=1), strict=True):
        if first != UNKNOWN:
            row[0] = spell([labels[at] for at in np.flatnonzero(has).tolist()])
    return cells


def detail_cells(
    numbers: Ints, is_label: Sequence[bool], names: Sequence[str], empty: str
) -> list[list[str]]:
    return [
        [empty] * len(row)
        if row[0] == UNKNOWN
        else [names[n] if it else repr(n / UNITS) for n, it in zip(row, is_label, strict=True)]
        for row in numbers.tolist()
    ]


@dataclass(frozen=True)
class DetailFile:
    """Details on the disk, on their way from one process to another."""

    path: Path
    width: int

    @classmethod
    def of(cls, path: Path, chunks: Iterable[Ints]) -> Self:
        width = 0
        with path.open("wb") as file:
            for chunk in chunks:
                file.write(chunk.tobytes())
                width = chunk.shape[1]
        return cls(path, width)

    def __call__(self, rows: slice) -> Ints:
        count, start = (rows.stop - rows.start) * self.width, rows.start * self.width
        cells = np.fromfile(self.path, np.int32, count, offset=start * np.int32().itemsize)
        return cells.reshape(-1, self.width)


def exported_details(columns: Sequence[str]) -> set[int]:
    """The places of the columns that an earlier export added after its first three.

    Their names could also be a file's own, so they count only in the company of an export's others.
    """
    keys = list(map(name_key, columns))
    machine = [at for at, key in enumerate(keys) if _MACHINE.fullmatch(key)]
    later = range(min(machine, default=len(keys)), len(keys))
    found = {at for at in later if _AFTER_MACHINE.fullmatch(keys[at])}
    found.update(machine if found else ())
    if found or set(EXPORT_COLUMNS).intersection(keys):
        found.update(at for at, key in enumerate(keys) if _CERTIFIED.fullmatch(key))
    return found
