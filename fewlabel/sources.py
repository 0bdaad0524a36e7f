"""A frame, a list of dicts, an array or a path, with its options, as the form of an upload."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fewlabel import frames
from fewlabel.label_values import is_missing, is_several, listed, name_of

_COLUMN_LISTS = ("feature_columns", "ignore_columns", "display_columns")
_MODEL_COLUMNS = ("prediction_column", "confidence_column")


@dataclass
class Form:
    files: dict[str, Path]
    fields: dict[str, str | list[str]]
    rows: int | None  # how many the server has to find; unknown for a path


def settled(data: Any) -> Any:
    """A path, a frame that later edits do not reach, an array, or a list of rows."""
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser()
    if (frame := frames.snapshot(data)) is not None:
        return frame
    if _is_array(data):
        return data if data.dtype.kind in "biuf" else data.tolist()
    if not is_several(data) or hasattr(data, "read"):
        kind = type(data).__name__
        raise TypeError(f"The rows must be a pandas frame, a list of dicts or a path, not {kind}.")
    return list(data)


@contextmanager
def form_of(data: Any, options: Mapping[str, Any]) -> Iterator[Form]:
    """`data` is settled. Whatever is not a file yet becomes one for the time being."""
    with TemporaryDirectory(prefix="fewlabel-") as folder, ExitStack() as stack:
        options = dict(options)
        arrays = {name: options.pop(name, None) for name in ("vectors", "probabilities")}
        files = {"file": _as_file(data, Path(folder))}
        for name, array in arrays.items():
            if array is not None:
                files[name] = stack.enter_context(array_file(array))
        plain = plain_options(options, data if frames.is_frame(data) else None)
        fields = {name: _field(name, value) for name, value in plain.items() if value is not None}
        yield Form(files, fields, None if isinstance(data, Path) else len(data))


@contextmanager
def array_file(array: Any) -> Iterator[Path]:
    """A `.npy` file, for a path to one or for anything that numpy takes."""
    if isinstance(array, str | os.PathLike):
        yield Path(array).expanduser()
        return
    with TemporaryDirectory(prefix="fewlabel-") as folder:
        yield _write_array(array, Path(folder, "array.npy"))


def plain_options(options: Mapping[str, Any], frame: Any) -> dict[str, Any]:
    """The options as JSON holds them, with labels and columns under the server's names."""
    columns = frames.names_by_column(frame) if frame is not None else {}

    def column(given: Any) -> str:
        return columns.get(given) or frames.column_name(given)

    plain: dict[str, Any] = {}
    for name, value in options.items():
        if value is None:
            plain[name] = None
        elif name == "labels":
            plain[name] = [name_of(label) for label in listed(value)]
        elif name == "find":
            plain[name] = name_of(value)
        elif name == "label_descriptions" and isinstance(value, Mapping):
            plain[name] = {name_of(label): text for label, text in value.items()}
        elif name == "label_column":
            plain[name] = column(value)
        elif name in (*_COLUMN_LISTS, *_MODEL_COLUMNS):
            is_one = isinstance(value, tuple) and value in columns
            several = [value] if is_one else listed(value)
            plain[name] = ["" if each is None else column(each) for each in several]
        elif name == "image_shape" and is_several(value):
            plain[name] = "x".join(map(str, value))
        else:
            plain[name] = frames.plain(value)
    return plain


def _field(name: str, value: Any) -> str | list[str]:
    if value == [] and name in ("feature_columns", "display_columns"):
        # A form cannot hold an empty list, and without the option the server would choose.
        raise ValueError(f"{name} is empty. Name a column, or leave the option out.")
    if isinstance(value, list):
        return [str(each) for each in value]
    return value if isinstance(value, str) else json.dumps(value)


def _as_file(data: Any, folder: Path) -> Path:
    """Unlike CSV, each of these formats keeps a row that has nothing in it."""
    if isinstance(data, Path):
        if data.is_dir():
            raise IsADirectoryError(f"{data} is a folder. Send a file, or pictures as a zip file.")
        return data
    if not len(data):
        raise ValueError("There are no rows. Send at least one.")
    if frames.is_frame(data):
        return frames.write_parquet(data, folder / "frame.parquet")
    if _is_array(data):
        return _write_array(data, folder / "array.npy")
    return _write_lines(data, folder / "rows.jsonl")


def _is_array(data: Any) -> bool:
    return "numpy" in sys.modules and isinstance(data, sys.modules["numpy"].ndarray)


def _write_array(array: Any, path: Path) -> Path:
    import numpy

    dense = array.toarray() if hasattr(array, "toarray") else numpy.asarray(array)
    numpy.save(path, dense.astype(float) if dense.dtype == object else dense, allow_pickle=False)
    return path


def _write_lines(rows: Iterable[Any], path: Path) -> Path:
    with path.open("w", encoding="ascii") as file:
        for number, row in enumerate(rows):
            if isinstance(row, str) or is_missing(row):
                row = {"text": row}
            if not isinstance(row, Mapping):
                raise TypeError(
                    f"Row {number} is a {type(row).__name__}. Each must be a dict or a text."
                )
            record = {frames.column_name(key): frames.plain(cell) for key, cell in row.items()}
            if len(record) < len(row):
                raise ValueError(f"Row {number} has two keys that read the same: {list(row)}.")
            file.write(json.dumps(record) + "\n")
    return path
