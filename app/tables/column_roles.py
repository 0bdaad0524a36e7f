"""Decides which columns the learner leaves out, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from app.errors import Invalid
from app.tables import kinds
from app.tables.column_names import EXPORT_COLUMNS, name_key, names_a_text, retitled_export_columns
from app.tables.detail_columns import exported_details
from app.tables.label_columns import columns_of_labels, columns_of_old_labels, columns_of_sets
from app.tables.model_columns import ModelColumns, places_of
from app.tables.nested_fields import MOST_IN_A_COLUMN
from app.tables.other_tools import Export, export_of
from app.tables.table import Table
from app.tables.tick_columns import named_after_labels
from app.tables.wording import quoted

# Each reason ends the sentence "Not used as a feature, since ...". Stored pools hold these words.
EMPTY = "it is empty"
IDENTIFIER = "it identifies rows"
OWN_LABELS = "it holds the pool's own labels"
OLD_LABELS = "it seems to hold earlier labels"
LISTS = "it seems to list several of the pool's labels in a cell"
TICKS = "it says which rows have one of the pool's labels"
EXPORTED = "it comes from an earlier export"
VECTORS = "it holds lists of numbers"
RECORDS = "it holds the exporting tool's own records"
ADDED = "its values came with added rows"
OPENED = "its nested fields are treated one by one"
NESTED = "it is a nested field that was not chosen"
IGNORED = "it is in ignore_columns"
NOT_CHOSEN = "it is not in feature_columns"
REPLACED = "vectors or images give the features"
FILE_NAMES = "it names the images' files"
PREDICTED = "it holds another model's output"

# The reasons of which a pool warns, and what the admin can do about each.
CURES = {
    EMPTY: "",
    IDENTIFIER: " To use it, name it in feature_columns.",
    OWN_LABELS: " To import those labels, name it as label_column.",
    OLD_LABELS: " To import those labels, name it as label_column. "
    "If it is an ordinary column, name it in feature_columns and display_columns.",
    LISTS: " To import those, upload the file with multi_label, and name it as label_column.",
    TICKS: " To import those labels, set label_column to * or to a pattern such as tag_*. "
    "If it is an ordinary column, name it in feature_columns and display_columns.",
    EXPORTED: "",
    VECTORS: " To use them, send them as vectors, in a .npy file.",
    RECORDS: " To use it, name it in feature_columns.",
    ADDED: " Annotators do not see it either, until it is named in display_columns.",
}


@dataclass(frozen=True)
class Wishes:
    """What the admin has asked for. Columns are given by position."""

    labels: Sequence[str]
    label_column: int | None
    chosen: set[int]
    ignored: set[int]
    is_replaced: bool  # whether vectors or images give all the features
    models: Sequence[ModelColumns] = ()
    separator: str | None = None  # if a row has several labels
    tick_columns: Mapping[int, str] = field(default_factory=dict)

    @property
    def of_labels(self) -> set[int]:
        return {at for at in (self.label_column, *self.tick_columns) if at is not None}

    @property
    def of_models(self) -> set[int]:
        return places_of(self.models)


def reasons_for(table: Table, wishes: Wishes, settled: Mapping[int, str | None]) -> dict[int, str]:
    """Why each column that is neither a feature nor the label column is left out.

    `settled` has the verdicts that a pool reached earlier, with None for a usable column. They
    stand whatever the rows are by now, and only the admin's wishes override them.
    """
    _check(table, wishes)
    verdicts = _verdicts(table, wishes, settled)
    reasons, of_labels = {}, wishes.of_labels
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        if at in of_labels:
            continue
        parent = table.fields[at].parent if at in table.fields else None
        if at in wishes.chosen:
            reason = EMPTY if kinds.content_kind(name, profile) == "empty" else None
        elif verdicts[at] == PREDICTED:
            reason = PREDICTED
        elif at in wishes.ignored or (parent in wishes.ignored and verdicts[at] is None):
            reason = IGNORED
        elif table.has_only_images and verdicts[at] not in (NESTED, ADDED):
            reason = REPLACED
        else:
            reason = verdicts[at] or (NOT_CHOSEN if wishes.chosen else None)
        if reason:
            reasons[at] = reason
    has_features = len(reasons) + len(of_labels) < len(table.columns)
    if has_features or wishes.is_replaced or table.has_images:
        return reasons
    # With nothing else to learn from, what looks like an identifier is the data itself.
    return {
        at: reason
        for at, reason in reasons.items()
        if reason != IDENTIFIER or wishes.chosen or kinds.is_named_identifier(table, at)
    }


def _check(table: Table, wishes: Wishes) -> None:
    chosen, of_labels = wishes.chosen, with_fields(table, wishes.of_labels)
    if chosen and wishes.is_replaced:
        raise Invalid(f"feature_columns has no effect, since {REPLACED}. Leave it out.")
    if both := chosen & {*of_labels, *wishes.ignored}:
        name = quoted(table.columns[min(both)])
        other = "label_column" if min(both) in of_labels else "ignore_columns"
        raise Invalid(f"The column {name} is in both feature_columns and {other}. Keep it in one.")
    _check_models(table, wishes)
    withheld = {*of_labels, *wishes.ignored, *wishes.of_models}
    for at, nested in table.fields.items():
        if nested.parent in chosen and at in withheld:
            raise Invalid(
                f"The column {quoted(table.columns[nested.parent])} is in feature_columns, but "
                f"holds {quoted(table.columns[at])}, which is not to be used. Name single fields."
            )


def _check_models(table: Table, wishes: Wishes) -> None:
    taken = dict.fromkeys(wishes.chosen, "feature_columns")
    taken |= dict.fromkeys(wishes.of_labels, "label_column")
    named = [("prediction_column", model.prediction) for model in wishes.models]
    named += [
        ("confidence_column", m.confidence) for m in wishes.models if m.confidence is not None
    ]
    for option, at in named:
        name = quoted(table.columns[at])
        if taken.get(at) == option:
            raise Invalid(f"The column {name} is in {option} twice. Name it once.")
        if at in taken:
            raise Invalid(f"The column {name} is in both {taken[at]} and {option}. Keep it in one.")
        taken[at] = option
    if inside := sorted(wishes.chosen & with_fields(table, wishes.of_models)):
        raise Invalid(
            f"The column {quoted(table.columns[inside[0]])} is in feature_columns, but is part of "
            "a model's output. Take it out."
        )


def with_fields(table: Table, columns: set[int]) -> set[int]:
    """The columns, and the nested fields that were copied out of them."""
    return columns | {at for at, nested in table.fields.items() if nested.parent in columns}


def _verdicts(
    table: Table, wishes: Wishes, settled: Mapping[int, str | None]
) -> dict[int, str | None]:
    """For each column, the reason that the file itself gives for leaving it out, or None."""
    labels, export = wishes.labels, export_of(table)
    predicted = with_fields(table, wishes.of_models)
    own = columns_of_labels(table, labels, wishes.of_labels, predicted)
    lists = columns_of_sets(table, labels, wishes.separator) - predicted
    ticks = set()
    if wishes.separator is not None:
        own, ticks = own | lists, named_after_labels(table, labels)
    has_truth = bool(wishes.of_labels or own)
    old = columns_of_old_labels(table, labels, has_truth) | set(export.answers)
    details = exported_details(table.columns)
    retitled = retitled_export_columns(table.columns)
    verdicts: dict[int, str | None] = {}
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        if at in predicted:
            verdicts[at] = PREDICTED
        elif at in table.picture_columns:
            verdicts[at] = FILE_NAMES  # A folder's name often gives the label away.
        elif kinds.content_kind(name, profile) == "empty":
            verdicts[at] = EMPTY
        elif at in details:
            verdicts[at] = EXPORTED
        elif at in own:
            verdicts[at] = OWN_LABELS
        elif name_key(name) in EXPORT_COLUMNS or at in retitled:
            verdicts[at] = EXPORTED
        elif at in export.records and at not in export.answers:
            verdicts[at] = RECORDS
        elif at in ticks:
            verdicts[at] = TICKS
        elif at in lists:
            verdicts[at] = LISTS
        elif at in old:
            verdicts[at] = OLD_LABELS
        elif kinds.holds_vectors(profile):
            verdicts[at] = VECTORS
        else:
            verdicts[at] = IDENTIFIER if kinds.is_identifier(table, at) else None
    if table.fields:
        _choose_fields(table, wishes, export, verdicts)
    # A cell of JSON would give away each field in it, so a new wish can still close it.
    closed = _holders(table, {*wishes.of_labels, *wishes.ignored, *predicted})
    return (
        verdicts
        | dict(settled)
        | {at: OPENED for at in closed if not settled.get(at, verdicts[at])}
        | dict.fromkeys(predicted, PREDICTED)
    )


def _holders(table: Table, fields: set[int]) -> set[int]:
    return {nested.parent for at, nested in table.fields.items() if at in fields}


def _choose_fields(
    table: Table, wishes: Wishes, export: Export, verdicts: dict[int, str | None]
) -> None:
    """Puts the obvious nested fields in the place of the JSON that holds them."""
    of_labels, telling = wishes.of_labels, (OWN_LABELS, OLD_LABELS, LISTS, TICKS, PREDICTED)
    verdicts |= dict.fromkeys(with_fields(table, of_labels) - of_labels, NESTED)
    secrets = {at for at in table.fields if verdicts[at] in telling}
    withheld = {*of_labels, *wishes.ignored, *secrets}
    parents = {nested.parent for nested in table.fields.values()}
    plain = [
        at
        for at in table.file_columns
        if at not in parents and at not in of_labels and verdicts[at] is None
    ]
    usable = {
        at
        for at, nested in table.fields.items()
        if verdicts[at] is None and verdicts[nested.parent] != RECORDS and at not in of_labels
    }
    single = {at for at in usable if not table.fields[at].is_list}
    if export.contents:
        obvious = single & export.contents
    elif any(_is_text(table, at) for at in plain):
        obvious = set()
    elif texts := {at for at in single if _is_text(table, at)}:
        obvious = {at for at in texts if names_a_text(table.columns[at])} or texts
    elif texts := {at for at in usable if names_a_text(table.columns[at])}:
        obvious = texts
    else:
        sizes = [nested.parent for nested in table.fields.values()]
        is_whole = all(sizes.count(parent) < MOST_IN_A_COLUMN for parent in parents)
        obvious = single if is_whole and not plain else set()
    for parent in _holders(table, obvious | withheld):
        if verdicts[parent] in (None, IDENTIFIER):
            verdicts[parent] = OPENED
    for at in table.fields.keys() - obvious:
        is_noted = at in export.answers or (at in secrets and not table.fields[at].is_list)
        verdicts[at] = verdicts[at] if is_noted else NESTED


def _is_text(table: Table, at: int) -> bool:
    """Whether the column is what a person would read: named as a text, or made of sentences."""
    name, profile = table.columns[at], table.profiles[at]
    is_wordy = profile.spaces >= 3 * profile.filled or profile.characters > 60 * profile.filled
    return kinds.content_kind(name, profile) == "text" and (names_a_text(name) or is_wordy)
