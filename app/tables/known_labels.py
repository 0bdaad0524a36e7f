"""Labels that a file already holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.limits import Limits
from app.tables.column_names import name_key
from app.tables.formulas import guarded, unguarded
from app.tables.label_lists import likely_separator, list_items
from app.tables.numerals import is_gap
from app.tables.other_tools import is_prodigy
from app.tables.table import Block, Table, numbered_by_file
from app.tables.wording import listed, quoted

_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def label_key(name: str) -> str:
    """Equal for labels that differ in case or padding only."""
    return name_key(name)


def value_key(cell: str) -> str:
    """Also equal for 1 and 1.0, which is how pandas writes whole numbers in a column with gaps."""
    key = label_key(cell)
    return whole[1] if (whole := _WHOLE_FLOAT.fullmatch(key)) else key


def means_no_label(cell: str) -> bool:
    """Whether the cell stands for "not yet labeled", unless the labels list it."""
    return not label_key(cell) or is_gap(cell) or _loose_key(cell) == "-1"


def listed_labels(cell: str) -> list[str]:
    """The different labels in a cell that holds a list of them. Any other cell is one label."""
    items = list_items(cell)
    return [cell] if items is None else list(dict.fromkeys(filter(None, items)))


def lists_cure(names: Iterable[str]) -> str | None:
    """What to do if these names, which were each taken for one label, seem to list several."""
    if (found := likely_separator(names)) is None:
        return None
    mark, name = found
    return (
        f"{quoted(name)} looks like a list of labels. If a row can have several, turn on "
        f"multi_label, with {separator_in_words(mark)} as label_separator."
    )


def separator_in_words(mark: str) -> str:
    return {" ": "a space", "\n": "a line break"}.get(mark, quoted(mark))


class LabelFinder:
    """Finds the label that a cell spells, also in a guarded export that is sent back."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.exact = {label_key(name): at for at, name in enumerate(labels)}
        self.loose = {label_key(guarded(name)): at for at, name in enumerate(labels)}
        self.loose |= {_loose_key(name): at for at, name in enumerate(labels)}

    def get(self, cell: str) -> int | None:
        return self.exact.get(label_key(cell), self.loose.get(_loose_key(cell)))


class Spelled:
    """Finds a label's position by any of its names, which `spellings` gives beside today's."""

    def __init__(self, names: Sequence[str], spellings: Mapping[str, int] | None = None) -> None:
        self.names = list(names)
        self.spellings = spellings or {name: at for at, name in enumerate(names)}
        self.finder, places = LabelFinder(list(self.spellings)), list(self.spellings.values())
        self.get = cache(lambda name: None if (at := self.finder.get(name)) is None else places[at])


def _loose_key(cell: str) -> str:
    """Also equal for full-width letters and for the minus sign of a word processor."""
    return value_key(unicodedata.normalize("NFKC", cell).replace("−", "-"))


def column_labels(
    blocks: Iterable[Block], table: Table, column: int, labels: Sequence[str] | None, limits: Limits
) -> tuple[list[str], Ints]:
    """The classes, which are `labels` or else those found, and a class or UNKNOWN for each row."""
    title = quoted(table.columns[column])
    spellings: dict[tuple[int, str], int] = {}

    def too_many() -> Exception:
        is_listed = likely_separator(cell for _, cell in spellings) is not None
        hint = " (if its cells list several, turn on multi_label)" if is_listed else ""
        return limits.refusal(
            "max_labels", f"The column {title} has too many different labels{hint}"
        )

    parts = [np.empty(0, np.int32)]
    for file, cells in _label_cells(blocks, table, column):
        numbers = [spellings.setdefault((file, cell), len(spellings)) for cell in cells]
        parts.append(np.array(numbers, np.int32))
        if len(spellings) > (10 * limits.max_labels + 100) * (file + 1):
            raise too_many()
    spelled = np.concatenate(parts)

    def refusal(index: int, cell: str, fault: str) -> Invalid:
        row = np.argmax(spelled == index) + 1
        return Invalid(f"Data row {row:,} has {quoted(cell)} under {title}, {fault}")

    given, meant = LabelFinder(labels or ()), []
    for index, (file, cell) in enumerate(spellings):
        classes = table.parts[file].class_names.get(column, []) if table.parts else []
        if len(found := labels_meant(cell, classes, given)) > 1:
            cure = "Turn on multi_label, or keep one in each cell, or leave label_column out."
            raise refusal(index, cell, f"but a row can have only one label. {cure}")
        meant.append(found[0] if found else "")
    counts: Counter[str] = Counter()
    for name, count in zip(meant, np.bincount(spelled).tolist(), strict=True):
        counts[name] += count
    # A class that no row has yet is a label all the same.
    counts.update(
        dict.fromkeys(table.parts[0].class_names.get(column, ()) if table.parts else (), 0)
    )
    names = list(labels) if labels else found_labels(counts)
    if len(names) > limits.max_labels:
        raise too_many()
    finder = LabelFinder(names)
    numbered = np.full(len(spellings), UNKNOWN, np.int32)
    for index, name in enumerate(meant):
        if (number := finder.get(name)) is not None:
            numbered[index] = number
        elif not means_no_label(name):
            cure = (
                lists_cure([name, *names]) or "Add it to the labels, or correct or empty the cell."
            )
            raise refusal(index, name, f"which is not among the labels {listed(names)}. {cure}")
    return names, numbered[spelled]


def _label_cells(
    blocks: Iterable[Block], table: Table, column: int
) -> Iterator[tuple[int, list[str]]]:
    """The column's cells in each block, with the number of the file that the block came from."""
    verdicts = None
    if is_prodigy(table) and "answer" in table.columns:
        verdicts = table.columns.index("answer")
    # In Prodigy, a rejected label is wrong, and an ignored row has none.
    void = {"label": ("reject", "ignore"), "accept": ("reject", "ignore"), "answer": ("ignore",)}
    for file, block in numbered_by_file(blocks, table.parts):
        cells = block.column(column)
        if verdicts is not None and (words := void.get(table.columns[column])):
            pairs = zip(cells, block.column(verdicts), strict=True)
            cells = ["" if verdict in words else cell for cell, verdict in pairs]
        yield file, cells


def labels_meant(cell: str, classes: Sequence[str], given: LabelFinder) -> list[str]:
    """The labels that a cell stands for. `classes` are the file's names for 0, 1, 2 and so on."""
    names = [cell] if label_key(cell) in given.exact else listed_labels(cell)
    return list(filter(None, (class_name(name, classes, given) for name in names)))


def class_name(name: str, classes: Sequence[str], given: LabelFinder) -> str:
    """The label that one name or number stands for. It is empty for the number of no class."""
    key = value_key(name)
    if classes and key == "-1" and given.get(name) is None:
        return ""
    if key.isdecimal() and len(key) < 10 and int(key) < len(classes):
        # Labels that were given as the classes' numbers keep their meaning.
        is_numbered = given.get(name) is not None and given.get(classes[int(key)]) is None
        name = name if is_numbered else classes[int(key)]
    return name if given.exact else unguarded(name)


def found_labels(counts: Counter[str]) -> list[str]:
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
