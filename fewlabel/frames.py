"""pandas frames on their way to the server. pandas is imported only by those who have one."""

import json
import math
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fewlabel.label_values import is_missing, is_several, key_of, listed

# How Python spells an object that has no text of its own.
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+>$")


def is_frame(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def snapshot(data: Any) -> Any:
    """A frame or a series as a frame that later edits do not reach. None for anything else."""
    if (pandas := sys.modules.get("pandas")) is None:
        return None
    if isinstance(data, pandas.Series):
        data = data.to_frame("text" if data.name is None else data.name)
    # From version 3, pandas copies a column only once it is written to.
    return data.copy(deep=pandas.__version__.startswith("2.")) if is_frame(data) else None


def column_name(column: Any) -> str:
    if isinstance(column, tuple):
        return " ".join(filter(None, map(str, column)))
    return str(column)


def column_names(frame: Any) -> list[str]:
    """A name of its own for each column. A repeat gets `_2`, as it would in a file."""
    wanted = [column_name(each).strip() or f"column_{n}" for n, each in enumerate(frame.columns, 1)]
    taken, repeats, names = set(wanted), dict[str, int](), []
    for name in wanted:
        free = name
        while name in repeats and free in taken:
            repeats[name] += 1
            free = f"{name}_{repeats[name]}"
        repeats.setdefault(name, 1)
        taken.add(free)
        names.append(free)
    return names


def names_by_column(frame: Any) -> dict[Any, str]:
    """Of columns that share a name, the name means the first."""
    return dict(reversed(list(zip(frame.columns, column_names(frame), strict=True))))


def column_of(frame: Any, name: str | None) -> Any:
    """The series that the server knows by this name, or None."""
    names = column_names(frame)
    if name in names:
        return frame.iloc[:, names.index(name)]
    keys = [key_of(each) for each in names]
    return frame.iloc[:, keys.index(key_of(name))] if name and key_of(name) in keys else None


def labels_in(column: Any) -> Iterator[Any]:
    """The values in a column of labels: its categories, or what its cells hold."""
    if column.dtype == "category":
        yield from column.cat.categories
    elif column.dtype.kind == "O":
        for cell in column.dropna():
            yield from (label for label in listed(cell) if not is_missing(label))
    else:
        yield from column.dropna().unique()


def plain(value: Any) -> Any:
    """A cell as JSON can hold it. Whatever stands for a gap becomes None."""
    if isinstance(value, str | bool | int):
        return value
    if is_missing(value):
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {column_name(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise ValueError("A cell holds binary data. Send pictures as a zip file.") from None
    if is_several(value):
        return [plain(inner) for inner in listed(value)]
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("b", "i", "u", "f"):  # As a double, a single's 0.1 would get a long tail.
        return plain(float(str(value)) if kind == "f" else value.item())
    if _ADDRESS.search(text := str(value)):
        raise ValueError(
            f"A cell holds a {type(value).__name__}, which has no text. Turn it into text or "
            "numbers, or send pictures as a zip file."
        )
    return None if kind in ("M", "m") and text == "NaT" else text


def write_parquet(frame: Any, path: Path) -> Path:
    """The columns without the index, which says where a row is and nothing about it."""
    import pyarrow
    import pyarrow.parquet

    if not (names := column_names(frame)):
        raise ValueError("The frame has no columns. If its index is the data, use reset_index().")
    arrays = []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        try:
            arrays.append(_as_arrow(column))
        except ValueError as error:
            raise ValueError(f"The column {name!r} cannot be sent: {error}") from error
    pyarrow.parquet.write_table(pyarrow.table(arrays, names), path, row_group_size=2**16)
    return path


def _as_arrow(column: Any) -> Any:
    import pyarrow

    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    if column.dtype == "category":
        column = column.astype(object)
    try:
        array = pyarrow.array(column, from_pandas=True)
        if _is_storable(array.type):
            return array
    except (pyarrow.ArrowException, OverflowError, TypeError):
        pass  # The cells are of several types, or of one that Arrow lacks.
    cells = map(plain, column)
    texts = [it if it is None or isinstance(it, str) else _as_json(it) for it in cells]
    return pyarrow.array(texts, pyarrow.large_string())


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_storable(kind: Any) -> bool:
    """Periods and intervals would arrive as bare numbers, and Parquet has no empty struct."""
    import pyarrow

    if isinstance(kind, pyarrow.BaseExtensionType) or kind == pyarrow.struct([]):
        return False
    return all(_is_storable(kind.field(at).type) for at in range(kind.num_fields))
