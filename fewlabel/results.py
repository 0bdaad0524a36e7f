"""An export in JSON Lines, as dicts, as a new frame, or joined to the frame that it came from."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, zip_longest
from pathlib import Path
from typing import Any

from fewlabel import frames
from fewlabel.label_values import LabelValues, key_of, name_of

Record = dict[str, Any]

# The columns before this one are the file's own. One of theirs with such a name has got a suffix.
_FIRST_ADDED = "final_label"
_HOLDS_LABELS = re.compile(r"final_label|machine_label|best_label_\d+")
_HOLDS_SHARES = re.compile(r"label_confidence|probability_.*|best_probability_\d+", re.DOTALL)


class Mismatch(ValueError):
    """A frame's rows are not those of the export."""


def records(path: Path, labels: LabelValues) -> Iterator[Record]:
    holding_labels = None
    with path.open("rb") as file:
        for record in map(json.loads, file):
            holding_labels = holding_labels or list(filter(_HOLDS_LABELS.fullmatch, _added(record)))
            for name in holding_labels:
                record[name] = labels.value(record[name])
            yield record


def new_frame(rows: Iterable[Record]) -> Any:
    import pandas

    cells: dict[str, list[Any]] = {}
    added: list[str] = []
    for number, record in enumerate(rows):
        added = added or _added(record)
        for name in record:
            if name not in cells:
                cells[name] = [None] * number
        for name, column in cells.items():
            column.append(record.get(name))
    own = {name: _typed(column) for name, column in cells.items() if name not in added}
    return pandas.DataFrame(own | {name: _added_column(name, cells[name], None) for name in added})


def joined(frame: Any, rows: Iterable[Record], known: Any) -> Any:
    """A copy of the frame with the added columns. Labels get the dtype of the column `known`."""
    import pandas

    names, cells = frames.column_names(frame), dict[str, list[Any]]()
    pairs = zip_longest(frame.itertuples(index=False, name=None), rows)
    for number, (own, record) in enumerate(pairs):
        if own is None or record is None:
            which = "fewer" if own is None else "more"
            raise Mismatch(f"The frame has {len(frame):,} rows, which is {which} than the pool.")
        cells = cells or {name: [] for name in _added(record)}
        for name, column in cells.items():
            column.append(record.pop(name))
        for name, cell in zip(names, own, strict=False):
            if _differs(cell, record.get(name)):
                raise Mismatch(
                    f"Row {number:,} of the frame has {cell!r:.60} under {name!r}, where the pool "
                    f"has {record[name]!r:.60}."
                )
    result = _without_clashes(frame, list(cells))
    added = pandas.DataFrame({name: _added_column(name, it, known) for name, it in cells.items()})
    if (levels := frame.columns.nlevels) > 1:
        added.columns = pandas.MultiIndex.from_tuples([(it, *[""] * (levels - 1)) for it in cells])
    # By position, since an index may repeat.
    result = pandas.concat([result.reset_index(drop=True), added], axis=1)
    result.index, result.attrs = frame.index, frame.attrs
    result.columns.names = frame.columns.names
    return result


def _added(record: Record) -> list[str]:
    return list(dropwhile(_FIRST_ADDED.__ne__, record))


def _differs(own: Any, exported: Any) -> bool:
    """Only texts and numbers are compared, since a file spells other things in many ways."""
    if isinstance(own, str):
        return isinstance(exported, str) and own != exported and own.split() != exported.split()
    if type(own) not in (int, float) or exported is None or own == exported:
        return False
    with suppress(TypeError, ValueError, OverflowError):
        # A number of single precision is exported with fewer digits.
        return not math.isnan(own) and not math.isclose(own, float(exported), rel_tol=1e-6)
    return False


def _without_clashes(frame: Any, added: list[str]) -> Any:
    """As in the export, a column of the frame gives way and gets `_input`."""
    tops = [name for name in frame.columns.get_level_values(0) if isinstance(name, str)]
    taken, renamed = {*tops, *added}, {}
    for name in dict.fromkeys(name for name in tops if name in added):
        free = name
        while free in taken:
            free += "_input"
        taken.add(free)
        renamed[name] = free
    return frame.rename(columns=renamed, level=0) if renamed else frame


def _added_column(name: str, cells: list[Any], known: Any) -> Any:
    import pandas

    if _HOLDS_SHARES.fullmatch(name):
        return pandas.Series(cells, dtype=float)
    column = _typed(cells)
    if known is None or not _HOLDS_LABELS.fullmatch(name) or list in map(type, cells):
        return column
    if known.dtype == "category":
        spelled = {key_of(name_of(each)): each for each in known.cat.categories}
        found = {it: key_of(name_of(it)) for it in dict.fromkeys(cells) if it is not None}
        new = [label for label, key in found.items() if key not in spelled]
        kind = known.cat.add_categories(new).dtype if new else known.dtype
        values = [None if it is None else spelled.get(found[it], it) for it in cells]
        return pandas.Series(values, dtype=object).astype(kind)
    with suppress(TypeError, ValueError, OverflowError, NotImplementedError):
        cast = column.astype(known.dtype)
        if cast.dropna().tolist() == column.dropna().tolist():
            return cast
    return column


def _typed(cells: list[Any]) -> Any:
    """Whole numbers and truths stay so beside gaps, where pandas would make floats or objects."""
    import pandas

    if any(cell is None for cell in cells):
        kind = pandas.api.types.infer_dtype(cells, skipna=True)
        with suppress(KeyError, TypeError, OverflowError):
            return pandas.Series(cells, dtype={"integer": "Int64", "boolean": "boolean"}[kind])
    return pandas.Series(cells)
