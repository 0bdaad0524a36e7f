"""The export as RIS. A reference gets its label as a keyword, and the other columns as notes."""

import re
from collections.abc import Iterator
from pathlib import Path

import rispy

from app.tables.export_formats import file_rows
from app.tables.labeled_rows import LabeledRows, numbers_in

_TYPE, _END, _KEYWORD, _NOTE = "TY", "ER", "KW", "N1"
_TAGS = {name: tag for tag, name in rispy.TAG_KEY_MAPPING.items() if tag not in (_END, "UK")}
# A tag with no name was read into a column that is named as the tag.
_BARE_TAG = re.compile(rf"(?!{_TYPE}|{_END})[A-Z][A-Z0-9]")
# These take one value a line. In any other, a semicolon is likelier to be part of the text.
_REPEATED = {"AU", "A1", "A2", "A3", "A4", "TA", _KEYWORD, "UR", "L1", "L2", "L4", "DO", "SN"}
# What an earlier export added, at the start of one of a cell's values.
_EARLIER = re.compile(
    r"(?:^|(?<=; ))((?:(?:final|machine)_label|label_(?:source|confidence|certified)"
    r"|best_(?:label|probability)_\d)(?:_input)*|probability_[^:;]+)(?=: )"
)


def write_ris(path: Path, rows: LabeledRows) -> None:
    table, added = rows.table, rows.added
    columns = [table.columns[at] for at in table.file_columns]
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        for block, ends in rows.with_added():
            for cells, end in zip(file_rows(table, block)[0], ends, strict=True):
                fields = list(_own_fields(columns, cells))
                kind = next((value for tag, value in fields if tag == _TYPE), "GEN")
                fields = [(_TYPE, kind), *(field for field in fields if field[0] != _TYPE)]
                fields += [*_added_fields(rows, added, end), (_END, "")]
                # A line break in a value could start a tag, or end the reference.
                file.writelines(f"{tag}  - {' '.join(text.splitlines())}\n" for tag, text in fields)
                file.write("\n")


def _own_fields(columns: list[str], cells: list[str]) -> Iterator[tuple[str, str]]:
    for name, cell in zip(columns, cells, strict=True):
        if not cell.strip():
            continue
        tag = name if _BARE_TAG.fullmatch(name) else _TAGS.get(name)
        if tag is None:  # A file of another format has brought this column.
            tag, cell = _NOTE, f"{name}: {cell}"
        if tag in (_KEYWORD, _NOTE):
            cell = _EARLIER.sub(r"\1_input", cell)
        for value in cell.split("; ") if tag in _REPEATED else [cell]:
            yield tag, value


def _added_fields(
    rows: LabeledRows, added: list[tuple[str, str]], cells: list[str]
) -> Iterator[tuple[str, str]]:
    """Only the first column becomes keywords, by which reference managers filter."""
    for at, ((name, kind), cell) in enumerate(zip(added, cells, strict=True)):
        if cell:
            has_labels = kind in ("label", "set")
            for value in [rows.labels[n] for n in numbers_in(cell)] if has_labels else [cell]:
                yield _NOTE if at else _KEYWORD, f"{name}: {value}"
