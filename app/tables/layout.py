"""The part that each column plays: feature, known label or neither, and shown or not."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from app.errors import Invalid
from app.tables import kinds
from app.tables.column_names import EXPORT_COLUMNS, Finder, name_key
from app.tables.conventions import Conventions
from app.tables.known_labels import LabelFinder
from app.tables.table import Table
from app.tables.wording import counted, listed, quoted

_MOST_NUMBERS_SHOWN = 100

# Why a column is left out. Each ends the sentence "Not used as a feature, since ...".
_EMPTY = "it is empty"
_IDENTIFIER = "it identifies rows"
_OWN_LABELS = "it holds the pool's own labels"
_EXPORTED = "it comes from an earlier export"
_VECTORS = "it holds lists of numbers"
_IGNORED = "it is in ignore_columns"
_NOT_CHOSEN = "it is not in feature_columns"
_REPLACED = "vectors or images give the features"
_CURES = {
    _EMPTY: "",
    _IDENTIFIER: " To use it, name it in feature_columns.",
    _OWN_LABELS: " To import those labels, name it as label_column.",
    _EXPORTED: "",
    _VECTORS: " To use them, send them as vectors, in a .npy file.",
}


class ColumnChoices(BaseModel):
    label_column: str | None = None
    feature_columns: list[str] | None = None
    ignore_columns: list[str] | None = None
    display_columns: list[str] | None = None
    image_shape: str | None = None


class Column(BaseModel):
    name: str
    kind: kinds.Kind
    role: Literal["feature", "label", "ignored"]
    shown: bool = True
    reason: str | None = None
    decimal_comma: bool = False
    day_first: bool = False

    @property
    def is_number(self) -> bool:
        return self.role == "feature" and self.kind in ("numeric", "date")


class Layout(BaseModel):
    columns: list[Column]
    label_column: int | None = None
    image_shape: tuple[int, ...] | None = None
    pixel_columns: list[int] = []
    pixel_range: tuple[float, float] | None = None
    warnings: list[str] = []

    @property
    def features(self) -> list[Column]:
        return [column for column in self.columns if column.role == "feature"]

    @property
    def dimensions(self) -> int | None:
        """The number of features, if all are numbers."""
        features = self.features
        return len(features) if features and all(each.is_number for each in features) else None

    @property
    def has_text(self) -> bool:
        return any(column.kind == "text" for column in self.features)


def find_column(table: Table, name: str) -> int:
    return _find_columns(table, [name])[0]


def _find_columns(table: Table, names: Sequence[str] | None) -> list[int]:
    finder, found = Finder(table.columns), []
    for name in names or ():
        if (at := finder.get(name)) is None:
            raise Invalid(
                f"The file has no column {quoted(name)}. Use one of {listed(table.columns, 30)}."
            )
        found.append(at)
    return found


def plan_layout(
    table: Table, choices: ColumnChoices, labels: Sequence[str], has_vectors: bool = False
) -> Layout:
    label_column = find_column(table, choices.label_column) if choices.label_column else None
    is_replaced = has_vectors or table.has_images
    reasons = _reasons(table, choices, labels, label_column, is_replaced)
    conventions = Conventions.of(table)
    layout = Layout(columns=[], label_column=label_column)
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        reason = reasons.get(at)
        layout.columns.append(
            Column(
                name=name,
                kind="identifier" if reason == _IDENTIFIER else kinds.content_kind(name, profile),
                role="label" if at == label_column else "ignored" if reason else "feature",
                reason=reason,
                decimal_comma=conventions.decimal_comma(profile),
                day_first=conventions.day_first(profile),
            )
        )
    _check_features(layout, table, is_replaced)
    _plan_picture(layout, table, choices.image_shape)
    if is_replaced:
        for column in layout.features:
            column.role, column.reason = "ignored", _REPLACED
    _plan_display(layout, table, choices.display_columns)
    layout.warnings += _left_out(layout) + _label_warnings(table, label_column, labels)
    layout.warnings += value_warnings(table, list(enumerate(layout.columns)))
    return layout


def _reasons(
    table: Table,
    choices: ColumnChoices,
    labels: Sequence[str],
    label_column: int | None,
    is_replaced: bool,
) -> dict[int, str]:
    """Why each column that is neither a feature nor the label column is left out."""
    chosen = set(_find_columns(table, choices.feature_columns))
    ignored = set(_find_columns(table, choices.ignore_columns))
    if chosen and is_replaced:
        raise Invalid(f"feature_columns has no effect, since {_REPLACED}. Leave it out.")
    if both := chosen & {label_column, *ignored}:
        name = quoted(table.columns[min(at for at in both if at is not None)])
        other = "label_column" if label_column in both else "ignore_columns"
        raise Invalid(f"The column {name} is in both feature_columns and {other}. Keep it in one.")
    own_labels = kinds.columns_of_labels(table, labels, label_column)
    reasons, usable = {}, False
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        if at == label_column:
            continue
        if at in ignored:
            reasons[at] = _IGNORED
        elif table.has_images:
            reasons[at] = _REPLACED
        elif kinds.content_kind(name, profile) == "empty":
            reasons[at] = _EMPTY
        elif at in chosen:
            usable = True
        elif at in own_labels:
            reasons[at] = _OWN_LABELS
        elif name_key(name) in EXPORT_COLUMNS:
            reasons[at] = _EXPORTED
        elif kinds.holds_vectors(profile):
            reasons[at] = _VECTORS
        elif kinds.is_identifier(table, at):
            reasons[at] = _IDENTIFIER
        elif chosen:
            reasons[at] = _NOT_CHOSEN
        else:
            usable = True
    if usable or chosen or is_replaced:
        return reasons
    # With nothing else to learn from, what looks like an identifier is the data itself.
    return {
        at: reason
        for at, reason in reasons.items()
        if reason != _IDENTIFIER or kinds.is_named_identifier(table, at)
    }


def _check_features(layout: Layout, table: Table, is_replaced: bool) -> None:
    features = layout.features
    if not features and not is_replaced:
        causes = [
            f"{quoted(column.name)}: {column.reason or 'it is the label column'}"
            for column in layout.columns[:8]
        ]
        raise Invalid(
            f"No column is left to learn from ({'; '.join(causes)}). "
            "Add a column that describes the rows, name one in feature_columns, or send vectors."
        )
    # As a lone category, short texts would be alike only where they are equal.
    if len(features) == 1 and features[0].kind == "category":
        features[0].kind = "text"


def _plan_picture(layout: Layout, table: Table, given: str | None) -> None:
    pixels = [at for at, column in enumerate(layout.columns) if column.is_number]
    spelled = given or str(table.detected.get("row_shape", ""))
    sides = re.fullmatch(
        r"(\d{1,5})x(\d{1,5})(?:x([134]))?", re.sub(r"[×*,]", "x", spelled.lower().replace(" ", ""))
    )
    shape = tuple(int(side) for side in sides.groups() if side) if sides else ()
    if not shape or not pixels or math.prod(shape) != len(pixels):
        if not given:
            return
        if not shape:
            raise Invalid(
                f"image_shape is {quoted(given)}. Write height x width, such as 28x28, "
                "or 32x32x3 for color."
            )
        raise Invalid(
            f"image_shape {given} needs {counted(math.prod(shape), 'numeric column')}, but the "
            f"features have {len(pixels):,}. Correct it, or name the rest in ignore_columns."
        )
    profiles = [table.profiles[at] for at in pixels]
    layout.image_shape = shape[:2] if shape[2:] == (1,) else shape
    layout.pixel_columns = pixels
    layout.pixel_range = (min(p.low or 0 for p in profiles), max(p.high or 0 for p in profiles))


def _plan_display(layout: Layout, table: Table, given: list[str] | None) -> None:
    columns = layout.columns
    shown = set(_find_columns(table, given))
    if not shown and not table.has_images:
        harmless = (None, _NOT_CHOSEN, _REPLACED, _IDENTIFIER)
        shown = {at for at, column in enumerate(columns) if column.reason in harmless}
        shown -= {layout.label_column, *layout.pixel_columns}
        numbers = sorted(at for at in shown if columns[at].kind == "numeric")
        if surplus := numbers[_MOST_NUMBERS_SHOWN:]:
            shown -= set(surplus)
            layout.warnings.append(
                f"Annotators see the first {_MOST_NUMBERS_SHOWN} of {len(numbers):,} numeric "
                "columns. To show others, set display_columns, or image_shape for a picture."
            )
        telling = {
            at for at in shown if columns[at].kind != "identifier" or _is_readable(table, at)
        }
        shown = telling if telling or layout.image_shape else shown
    for at, column in enumerate(columns):
        column.shown = at in shown


def _is_readable(table: Table, at: int) -> bool:
    """Whether an identifier may tell a person something, as an address or a file's name does."""
    return not table.profiles[at].numbers and not kinds.is_named_identifier(table, at)


def _left_out(layout: Layout) -> list[str]:
    return [
        f"Not used as a feature, since {reason}: {listed(names)}.{cure}"
        for reason, cure in _CURES.items()
        if (names := [column.name for column in layout.columns if column.reason == reason])
    ]


def _label_warnings(table: Table, label_column: int | None, labels: Sequence[str]) -> list[str]:
    if label_column is None:
        return []
    finder, where = LabelFinder(labels), f"In the column {quoted(table.columns[label_column])},"
    return [
        f"{where} {quoted(word)} was read as not yet labeled. If it is a label, list it in labels."
        if finder.get(word) is None
        else f"{where} {quoted(word)} was read as a label. If it means not yet labeled, "
        "empty those cells, or list the labels without it."
        for word in table.profiles[label_column].gap_words
    ]


def value_warnings(table: Table, columns: Sequence[tuple[int, Column]]) -> list[str]:
    """Doubts about the numbers and dates in `table`, whose columns are given by position."""
    conventions, warnings = Conventions.of(table), []
    for at, column in columns:
        if not column.is_number:
            continue
        profile = table.profiles[at]
        if doubt := conventions.doubt(column.name, profile):
            warnings.append(doubt)
        noun, read = (
            ("date", profile.dates) if column.kind == "date" else ("number", profile.numbers)
        )
        if unread := profile.filled - profile.gaps - read:
            example = f", such as {quoted(profile.odd)}" if profile.odd else ""
            warnings.append(
                f"The column {quoted(column.name)} holds {noun}s, apart from "
                f"{counted(unread, 'cell')}{example}. The learner takes those for gaps."
            )
    more = [f"Other columns have {counted(len(warnings) - 5, 'such doubt')}."]
    return warnings if len(warnings) <= 5 else warnings[:5] + more
