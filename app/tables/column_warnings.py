"""What a pool says about cells that it may not have read as they were meant."""

import re
from collections.abc import Sequence

from app.tables import kinds
from app.tables.conventions import parts_of
from app.tables.known_labels import LabelFinder
from app.tables.other_tools import is_prodigy
from app.tables.table import Table
from app.tables.wording import counted, quoted

_MOST_DOUBTS = 5
_WITH_UNIT = re.compile(
    r"\s*[-+]?[0-9][0-9.,]*\s?([^\W\d_]{1,5}|°[CF]|[^\W\d_]{1,3}/[^\W\d_]{1,3})\s*"
)


def label_warnings(table: Table, label_column: int, labels: Sequence[str]) -> list[str]:
    """How the label column's spellings of "no label" were read."""
    profile, finder = table.profiles[label_column], LabelFinder(labels)
    where, words = f"In the column {quoted(table.columns[label_column])},", list(profile.gap_words)
    is_named = label_column in parts_of(table)[0].class_names and finder.get("-1") is None
    if (profile.low == -1 or {"-1", "-1.0"} & set(profile.common)) and not is_named:
        words.append("-1")
    warnings = [
        f"{where} {quoted(word)} was read as not yet labeled. If it is a label, list it in labels."
        if finder.get(word) is None
        else f"{where} {quoted(word)} was read as a label. If it means not yet labeled, "
        "empty those cells, or list the labels without it."
        for word in words
    ]
    if is_prodigy(table) and table.columns[label_column] in ("label", "accept"):
        warnings.append(f"{where} only the labels that were accepted in Prodigy are imported.")
    return warnings


def value_warnings(table: Table, features: Sequence[tuple[int, kinds.Kind]]) -> list[str]:
    """Doubts about the numbers and dates in the features, each given by its position and kind."""
    parts = parts_of(table)
    warnings: list[str] = []
    for at, kind in features:
        if kind in ("numeric", "date"):
            warnings += dict.fromkeys(part.doubts[at] for part in parts if at in part.doubts)
            warnings += _unread_cells(table, at, kind)
        elif _holds_measurements(table, at):
            warnings.append(
                f"The column {quoted(table.columns[at])} was not read as numbers, since its cells "
                f"have a unit, as in {quoted(table.profiles[at].common[0])}. If the amounts "
                "matter, move the unit to the header."
            )
    more = [f"Other columns have {counted(len(warnings) - _MOST_DOUBTS, 'such doubt')}."]
    return warnings if len(warnings) <= _MOST_DOUBTS else warnings[:_MOST_DOUBTS] + more


def _unread_cells(table: Table, at: int, kind: kinds.Kind) -> list[str]:
    name, profile, warnings = quoted(table.columns[at]), table.profiles[at], []
    noun, read = "number", profile.numbers
    if kind == "date":
        noun, read = "date", profile.dates + profile.serials
        if profile.serials:
            warnings.append(
                f"In the column {name}, numbers were read as a spreadsheet's dates, "
                "so that 45292 is 2024-01-01."
            )
    if unread := profile.filled - profile.gaps - read:
        example = f", such as {quoted(profile.odd)}" if profile.odd else ""
        warnings.append(
            f"The column {name} holds {noun}s, apart from {counted(unread, 'cell')}{example}. "
            "The learner takes those for gaps."
        )
    return warnings


def _holds_measurements(table: Table, at: int) -> bool:
    found = [_WITH_UNIT.fullmatch(cell) for cell in table.profiles[at].common]
    return len(found) > 5 and all(found) and len({match[1] for match in found if match}) <= 2
