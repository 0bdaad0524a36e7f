"""Finds the columns that the admin's options name."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from app.errors import Invalid
from app.tables.column_names import Finder, name_key
from app.tables.layout import ColumnChoices
from app.tables.model_columns import ModelColumns, places_of
from app.tables.other_tools import export_of
from app.tables.table import Table
from app.tables.tick_columns import is_pattern, tick_columns
from app.tables.wording import listed, quoted


def find_column(table: Table, name: str) -> int:
    return find_columns(table, [name])[0]


def find_label_column(table: Table, name: str) -> int:
    """Naming Label Studio's `annotations` is enough where they answer a single question."""
    at, answers = find_column(table, name), export_of(table).answers
    inside = [each for each in answers if each in table.fields and table.fields[each].parent == at]
    if len(inside) > 1:
        names = listed([table.columns[each] for each in inside])
        raise Invalid(f"The column {quoted(name)} answers several questions. Use one of {names}.")
    return inside[0] if inside else at


def find_known(
    table: Table, name: str | None, choices: ColumnChoices, labels: Sequence[str], is_multi: bool
) -> tuple[int | None, dict[int, str]]:
    """The column of labels with this name, or else the columns of 0 and 1 that fit this pattern."""
    if not name or not is_pattern(table, name):
        return find_label_column(table, name) if name else None, {}
    if not is_multi:
        raise Invalid(
            f"The file has no column {quoted(name)}. To read a column for each label, "
            "upload the file with multi_label."
        )
    named = [*(choices.feature_columns or []), *(choices.ignore_columns or [])]
    taken = {*find_columns(table, named), *places_of(find_models(table, choices))}
    return None, tick_columns(table, name, labels, taken)


def obvious_label_column(table: Table) -> str | None:
    """The column with the labels that were given in another tool, if there is exactly one."""
    answers = export_of(table).answers or list(table.parts[0].class_names if table.parts else ())
    return table.columns[answers[0]] if len(answers) == 1 else None


def find_models(table: Table, choices: ColumnChoices) -> list[ModelColumns]:
    predictions, confidences = choices.prediction_column or [], choices.confidence_column or []
    if len(confidences) > len(predictions):
        raise Invalid(
            f"The confidence_column {quoted(confidences[-1])} belongs to no prediction_column. "
            "Name the column with each model's labels, in the same order."
        )
    return [
        ModelColumns(
            prediction=find_label_column(table, prediction),
            confidence=find_column(table, confidence) if confidence else None,
        )
        for prediction, confidence in zip_longest(predictions, confidences, fillvalue="")
    ]


def find_columns(table: Table, names: Sequence[str] | None) -> list[int]:
    if not names:
        return []
    finder, found = Finder(table.columns), []
    for name in names:
        at = finder.get(name)
        if at is None and (at := _find_field(table, name)) is None:
            raise Invalid(
                f"The file has no column {quoted(name)}. Use one of {listed(table.columns, 30)}."
            )
        found.append(at)
    return found


def _find_field(table: Table, name: str) -> int | None:
    """A nested field by the end of its path, or by a path that steps into lists, as in a[0].b."""
    path = "." + re.sub(r"\[[0*]?\]|\.0(?=\.|$)", "", name_key(name))
    found = [at for at in table.fields if f".{name_key(table.columns[at])}".endswith(path)]
    return found[0] if len(found) == 1 else None
