"""Works out a layout from the file and the admin's choices, and keeps it steady over edits."""

import math
import re
from collections.abc import Sequence

from app.errors import Invalid
from app.tables import column_roles as roles
from app.tables import kinds
from app.tables.column_warnings import label_warnings, tick_warnings, twin_warnings, value_warnings
from app.tables.conventions import parts_of
from app.tables.layout import Column, ColumnChoices, Layout
from app.tables.model_columns import places_of
from app.tables.named_columns import find_columns, find_known, find_models
from app.tables.table import Table
from app.tables.tick_columns import matching
from app.tables.wording import counted, listed, quoted

_MOST_NUMBERS_SHOWN = 100
# A column that is left out for one of these reasons gives no label away, and may be shown.
_HARMLESS = (None, roles.NOT_CHOSEN, roles.REPLACED, roles.IDENTIFIER)


def plan_layout(
    table: Table,
    choices: ColumnChoices,
    labels: Sequence[str],
    has_vectors: bool = False,
    earlier: tuple[Layout, ColumnChoices] | None = None,
    separator: str | None = None,
) -> Layout:
    """`earlier` is the pool's layout so far, with its choices. Only a new choice changes a role.

    A `separator` says that a row has several labels.
    """
    name, ticks = choices.label_column, {}
    if earlier and name and earlier[0].tick_columns and name == earlier[1].label_column:
        # Only a column that came with added rows, and that nobody has seen, can join them.
        old = {
            at for at, it in enumerate(earlier[0].columns) if it.reason != roles.ADDED or it.shown
        }
        ticks = earlier[0].tick_columns | matching(table, name, labels, old)
    if earlier and choices == earlier[1]:
        layout = _extended(earlier[0], table)
        layout.tick_columns = ticks
        for column in (layout.columns[at] for at in ticks):
            column.role, column.reason, column.is_listed = "label", None, True
    else:
        at = None
        if not ticks:
            at, ticks = find_known(table, name, choices, labels, separator is not None)
        wishes = roles.Wishes(
            labels,
            label_column=at,
            tick_columns=ticks,
            separator=separator,
            chosen=set(find_columns(table, choices.feature_columns)),
            ignored=set(find_columns(table, choices.ignore_columns)),
            is_replaced=has_vectors or table.has_only_images,
            models=find_models(table, choices),
        )
        layout = _planned(table, choices, wishes, earlier)
    layout.parts = parts_of(table)
    layout.warnings = _warnings(layout, table, choices, labels, separator)
    if layout.label_column is not None and not earlier:  # Later, merged names are among `labels`.
        layout.warnings += twin_warnings(labels)
    if layout.tick_columns:
        # Later, `labels` has former names too, which need no column.
        layout.warnings += tick_warnings(table, layout.tick_columns, [] if earlier else labels)
    return layout


def _extended(earlier: Layout, table: Table) -> Layout:
    """The same layout for a table that has grown. What is new in it is hidden and unused."""
    layout = earlier.model_copy(deep=True)
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        if at == len(layout.columns):
            layout.columns.append(Column(name=name, kind="empty", role="ignored", shown=False))
            layout.columns[at].reason = roles.NESTED if at in table.fields else roles.ADDED
        column = layout.columns[at]
        column.is_listed = at not in table.fields or (
            at < len(earlier.columns) and column.is_listed
        )
        if column.kind == "empty" and (kind := kinds.content_kind(name, profile)) != "empty":
            column.kind = kind
            column.reason = roles.ADDED if column.reason == roles.EMPTY else column.reason
    layout.pixel_range = _range_of(table, layout.pixel_columns)
    return layout


def _planned(
    table: Table,
    choices: ColumnChoices,
    wishes: roles.Wishes,
    earlier: tuple[Layout, ColumnChoices] | None,
) -> Layout:
    before = _extended(earlier[0], table).columns if earlier else []
    was_chosen = find_columns(table, earlier[1].feature_columns) if earlier else []
    reasons = roles.reasons_for(table, wishes, _settled(before, set(was_chosen)))
    layout = Layout(columns=[], label_column=wishes.label_column, models=list(wishes.models))
    layout.tick_columns, of_labels = dict(wishes.tick_columns), wishes.of_labels
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        reason = reasons.get(at)
        layout.columns.append(
            Column(
                name=name,
                kind="identifier"
                if reason == roles.IDENTIFIER
                else kinds.content_kind(name, profile),
                role="label" if at in of_labels else "ignored" if reason else "feature",
                reason=reason,
            )
        )
    for model in layout.models:
        layout.columns[model.prediction].role = "prediction"
        if model.confidence is not None:
            layout.columns[model.confidence].role = "confidence"
    _check_features(layout, table, wishes.is_replaced)
    pairs = list(zip(layout.columns, before, strict=False))
    if pairs and all((new.role == "feature") == (old.role == "feature") for new, old in pairs):
        for new, old in pairs:
            new.kind = old.kind if new.role == "feature" else new.kind
    _plan_picture(layout, table, choices.image_shape)
    if wishes.is_replaced:
        for column in layout.features:
            column.role, column.reason = "ignored", roles.REPLACED
    shown = set(find_columns(table, choices.display_columns))
    secrets = _secrets(layout, table)
    if telling := sorted(shown & secrets.keys()):
        raise Invalid(
            f"Annotators must not see {quoted(table.columns[telling[0]])}: it holds "
            f"{secrets[telling[0]]}, and an audit has to be blind to them. "
            "Take it out of display_columns."
        )
    if not shown and not (choices.display_columns == [] and layout.image_shape):
        shown = _usually_shown(layout, table) | (wishes.chosen & table.fields.keys())
        if earlier and not _resets_display(choices, earlier[1]):
            hidden = {at for at, old in enumerate(before) if _stays_hidden(old)}
            # Annotators have seen the pixels all along, as a picture.
            shown -= hidden - set(earlier[0].pixel_columns)
    shown -= secrets.keys()
    for at, column in enumerate(layout.columns):
        column.shown = at in shown
        column.is_listed = at not in table.fields or column.reason != roles.NESTED or column.shown
    return layout


def _secrets(layout: Layout, table: Table) -> dict[int, str]:
    """What each column holds that annotators must not see. A cell of JSON holds its fields."""
    predicted = roles.with_fields(table, places_of(layout.models))
    secrets = dict.fromkeys(predicted, "a model's predictions")
    secrets |= dict.fromkeys(roles.with_fields(table, layout.label_places), "the known labels")
    return {table.fields[at].parent: secrets[at] for at in secrets if at in table.fields} | secrets


def _settled(before: list[Column], chosen: set[int]) -> dict[int, str | None]:
    """The verdicts that came from the rows, and not from the admin's choices."""
    return {
        at: roles.OWN_LABELS if column.role == "label" else column.reason
        for at, column in enumerate(before)
        if at not in chosen
        and column.reason not in (roles.IGNORED, roles.NOT_CHOSEN, roles.REPLACED)
    }


def _resets_display(choices: ColumnChoices, earlier: ColumnChoices) -> bool:
    """Whether the admin has asked for the usual columns to be shown again."""
    return choices.display_columns is None and earlier.display_columns is not None


def _stays_hidden(old: Column) -> bool:
    """Taking a column out of ignore_columns, or choosing a nested field, also shows it."""
    return not old.shown and old.reason not in (roles.IGNORED, roles.NESTED)


def _check_features(layout: Layout, table: Table, is_replaced: bool) -> None:
    if table.has_images:
        return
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
    layout.image_shape = shape[:2] if shape[2:] == (1,) else shape
    layout.pixel_columns = pixels
    layout.pixel_range = _range_of(table, pixels)


def _range_of(table: Table, pixels: list[int]) -> tuple[float, float] | None:
    profiles = [table.profiles[at] for at in pixels]
    if not profiles:
        return None
    return min(each.low or 0 for each in profiles), max(each.high or 0 for each in profiles)


def _usually_shown(layout: Layout, table: Table) -> set[int]:
    if table.has_only_images:
        return set()
    columns, shown = layout.columns, _harmless(layout)
    shown -= set(sorted(at for at in shown if columns[at].kind == "numeric")[_MOST_NUMBERS_SHOWN:])
    # Beside its chosen fields, a cell of JSON only repeats them.
    shown -= {nested.parent for at, nested in table.fields.items() if columns[at].role == "feature"}
    telling = {at for at in shown if columns[at].kind != "identifier" or _is_readable(table, at)}
    if table.has_images:  # Beside a picture, an identifier is mostly its address, folder and all.
        return {at for at in shown if columns[at].kind != "identifier"}
    return telling if telling or layout.image_shape else shown


def _harmless(layout: Layout) -> set[int]:
    places = {at for at, column in enumerate(layout.columns) if column.reason in _HARMLESS}
    return places - {*layout.label_places, *layout.pixel_columns}


def _is_readable(table: Table, at: int) -> bool:
    """Whether an identifier may tell a person something, as an address or a file's name does."""
    return not table.profiles[at].numbers and not kinds.is_named_identifier(table, at)


def _warnings(
    layout: Layout,
    table: Table,
    choices: ColumnChoices,
    labels: Sequence[str],
    separator: str | None,
) -> list[str]:
    columns, warnings = layout.columns, []
    numbers = sum(columns[at].kind == "numeric" for at in _harmless(layout))
    is_usual = choices.display_columns is None and not table.has_only_images
    if numbers > _MOST_NUMBERS_SHOWN and is_usual:
        warnings.append(
            f"Annotators see the first {_MOST_NUMBERS_SHOWN} of {numbers:,} numeric "
            "columns. To show others, set display_columns, or image_shape for a picture."
        )
    warnings += [
        f"Not used as a feature, since {reason}: {listed(names)}.{cure}"
        for reason, cure in roles.CURES.items()
        if (names := [column.name for column in columns if column.reason == reason])
    ]
    if layout.label_column is not None:
        warnings += label_warnings(table, layout.label_column, labels, separator)
    features = [(at, column.kind) for at, column in enumerate(columns) if column.role == "feature"]
    return warnings + value_warnings(table, features)
