"""What a pool says about cells that it may not have read as they were meant."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

from app.tables import kinds
from app.tables.conventions import parts_of
from app.tables.known_labels import LabelFinder, label_key, lists_cure, separator_in_words
from app.tables.label_lists import chance_in, likely_separator
from app.tables.other_tools import export_of, is_doccano, is_prodigy
from app.tables.table import Table
from app.tables.wording import counted, listed, quoted

_MOST_DOUBTS = 5
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*m")
_WITH_UNIT = re.compile(
    r"\s*[-+]?[0-9][0-9.,]*\s?([^\W\d_]{1,5}|°[CF]|[^\W\d_]{1,3}/[^\W\d_]{1,3})\s*"
)


def label_warnings(
    table: Table, label_column: int, labels: Sequence[str], separator: str | None
) -> list[str]:
    """How the label column's lists, and its spellings of "no label", were read."""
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
    is_multi = separator is not None
    # With several labels a row, a label that was rejected is imported as a no.
    if is_prodigy(table) and table.columns[label_column] in ("accept", "label")[: 2 - is_multi]:
        warnings.append(f"{where} only the labels that were accepted in Prodigy are imported.")
    if is_multi:
        return warnings + _set_warnings(table, label_column, labels, where)
    if cure := lists_cure(labels):
        warnings.append(f"{where} each cell was read as one label, but {cure}")
    return warnings


def twin_warnings(labels: Sequence[str]) -> list[str]:
    """Labels that differ only by a closing period, the width of letters or what cannot be seen."""
    spellings = defaultdict(list)
    for label in labels:
        plain = _TERMINAL_CODE.sub("", unicodedata.normalize("NFKC", label))
        plain = "".join(filter(str.isprintable, plain)).strip(" .,;。\"'")
        spellings[label_key(plain) or label].append(label)
    twins = [names for names in spellings.values() if len(names) > 1]
    return [
        f"The labels {listed(names)} differ only in punctuation, width or unseen characters, and "
        "were kept apart. If they are one label, merge them."
        for names in twins[:_MOST_DOUBTS]
    ]


def _set_warnings(table: Table, column: int, labels: Sequence[str], where: str) -> list[str]:
    common, warnings = [cell.strip() for cell in table.profiles[column].common], []
    if found := likely_separator(labels):
        warnings.append(
            f"{where} {quoted(found[1])} was read as one label. If it lists several, upload the "
            f"file with {separator_in_words(found[0])} as label_separator."
        )
    if is_doccano(table) and column in export_of(table).answers:
        if "[]" in common:
            warnings.append(
                f"{where} [] was read as not yet labeled, since doccano also writes it for rows "
                "that nobody has seen."
            )
    elif common[:1] == ["[]"]:
        warnings.append(
            f"{where} the commonest cell is [], which was read as having none of the labels. "
            "If those rows are not yet labeled, empty their cells."
        )
    return warnings


def tick_warnings(table: Table, columns: Mapping[int, str], labels: Sequence[str]) -> list[str]:
    """Why columns of 0 and 1 settle no row."""
    said = {chance_in(cell) for at in columns for cell in table.profiles[at].common}
    if 1 in said and 0 not in said:
        return [
            "The columns of labels never say 0, and an empty cell leaves its label open. "
            "If it means that the row lacks the label, write 0."
        ]
    finder = LabelFinder([name for at, name in columns.items() if table.profiles[at].filled])
    if said and (missing := [label for label in labels if finder.get(label) is None]):
        return [
            f"No column says which rows have {listed(missing)}. The learner uses the other "
            "columns, but people may be asked about those rows."
        ]
    return []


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
