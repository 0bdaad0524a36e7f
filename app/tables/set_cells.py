"""What the cells of a column say, where a row has several labels."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from app.tables.column_names import Finder, name_key
from app.tables.conventions import parts_of
from app.tables.known_labels import LabelFinder, Spelled, class_name, label_key, means_no_label
from app.tables.label_lists import chance_in, items_in, pairs_in
from app.tables.other_tools import export_of, is_doccano, is_prodigy
from app.tables.table import Block, Table, compact_json, numbered_by_file

NONE = "[]"
_TRUTHS = ("true", "false", "True", "False")


class Unreadable(Exception):
    """Its text ends the sentence "Data row 3 has ... under ...,"."""


class Listing(NamedTuple):
    names: Sequence[str] = ()
    # If the cell has a number for each name, from 0 to 1 or NaN. It is then silent on other labels.
    chances: Sequence[float] | None = None


class SetReader:
    """Reads one column, for a pool that has these labels, or none as yet."""

    def __init__(self, table: Table, column: int, separator: str, labels: Spelled) -> None:
        self.table, self.column, self.separator = table, column, separator
        self.order, self.given = labels.names, labels.finder
        self._is_doccano = is_doccano(table) and column in export_of(table).answers

    def cells(self, blocks: Iterable[Block]) -> Iterator[tuple[int, list[str], list[list[str]]]]:
        """For each block: the number of its file, its cells as the tool meant them, its rows."""
        table, column = self.table, self.column
        name, finder = name_key(table.columns[column]), Finder(table.columns)
        meant: Callable[[str, str], str] = _as_exported
        other = None
        if name.startswith("final_label"):
            other = finder.get(name.replace("final_label", "label_source", 1))
        elif is_prodigy(table) and name in ("accept", "label"):
            other, meant = finder.get("answer"), _as_chosen if name == "accept" else _as_judged
        elif column in table.fields and column in export_of(table).answers:
            other, meant = table.fields[column].parent, _as_submitted
        for file, block in numbered_by_file(blocks, table.parts):
            rows = block.rows(len(table.columns))
            cells = [
                row[column] if other is None else meant(row[column], row[other]) for row in rows
            ]
            yield file, cells, rows

    def listing(self, file: int, cell: str) -> Listing | None:
        """None if the cell says nothing. Words such as NA are left for the caller to judge."""
        classes = parts_of(self.table)[file].class_names.get(self.column, [])
        if label_key(cell) in self.given.exact:
            return Listing([class_name(cell, classes, self.given)])
        if (pairs := pairs_in(cell)) is not None:
            chances = [each for each in map(chance_in, pairs.values()) if each is not None]
            if len(chances) < len(pairs):
                raise Unreadable("which is not a list of labels. Name the field that holds them.")
            return Listing(list(pairs), chances)
        if (items := items_in(cell, self.separator)) is None:
            return None
        if self._is_doccano:  # It writes [] for a row that nobody has seen, and a#b in CSV.
            if not items:
                return None
            if items == [cell.strip()] and all(parts := items[0].split("#")):
                items = parts
        if any(item.startswith(('{"', '["')) for item in items):
            raise Unreadable("which is not a list of labels. Name the field that holds them.")
        if (in_order := self._in_order(items, bool(classes))) is not None:
            return in_order
        return Listing([class_name(item, classes, self.given) for item in items])

    def _in_order(self, items: list[str], has_classes: bool) -> Listing | None:
        """A list such as [0, 1, 0], which has a number for each label."""
        if len(items) < 2 or not all(item[:1].isdigit() or item in _TRUTHS for item in items):
            return None
        chances = [each for each in map(chance_in, items) if each is not None]
        if len(chances) < len(items):
            return None
        repeats = len(set(chances)) < len(chances)
        could_be_labels = has_classes or None not in map(self.given.get, items) or not self.order
        if could_be_labels and not repeats:
            return None
        if len(items) != len(self.order):
            raise Unreadable(
                f"which seems to have a 0 or 1 for each of {len(items):,} labels. "
                "List as many in `labels`, in that order."
            )
        return Listing(self.order, chances)


def says_nothing(listing: Listing, finder: LabelFinder) -> bool:
    """Whether all that a cell lists are words such as NA, or labels without a number."""
    if listing.chances is not None:
        return all(map(math.isnan, listing.chances))
    is_gap = (finder.get(name) is None and means_no_label(name) for name in listing.names)
    return bool(listing.names) and all(is_gap)


def _as_exported(cell: str, source: str) -> str:
    """In the export, an empty cell that has a source is a row with none of the labels."""
    return NONE if source.strip() and not cell.strip() else cell


def _as_chosen(cell: str, answer: str) -> str:
    return "" if answer in ("reject", "ignore") else cell


def _as_judged(cell: str, answer: str) -> str:
    """Prodigy's question about one label says nothing of the others."""
    if answer == "ignore" or not cell.strip():
        return ""
    return compact_json({cell: answer != "reject"})


def _as_submitted(cell: str, annotations: str) -> str:
    """In Label Studio, an annotation with nothing chosen has no result."""
    if cell or '"result":[]' not in annotations:
        return cell
    kept = [
        each
        for each in json.loads(annotations)
        if isinstance(each, dict) and not each.get("was_cancelled")
    ]
    return NONE if kept and all(each.get("result") == [] for each in kept) else ""
