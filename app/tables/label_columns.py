"""Finds the columns that would give a row's label away, to the learner and to annotators."""

import re
from collections.abc import Collection, Sequence

from app.tables import kinds
from app.tables.column_names import names_a_label, words_of
from app.tables.conventions import parts_of
from app.tables.known_labels import LabelFinder, label_key, listed_labels, means_no_label
from app.tables.label_lists import items_in, pairs_in
from app.tables.profiles import MANY_VALUES
from app.tables.table import Profile, Table

# Labels that ordinary features are spelled like, too.
_GENERIC_LABEL = re.compile(r"[-+]?[0-9.]+|yes|no|true|false|.|low|medium|high")
_SURE_WORDS = {"label", "labels", "truth", "gold", "groundtruth", "annotation"}
_LIKELY_WORDS = {"target", "sentiment", "polarity", "tag", "verdict", "included", "decision"}
_SET_WORDS = {"tag", "tags", "categories", "classes", "intents", "topics"}


def columns_of_labels(
    table: Table, labels: Sequence[str], label_columns: Collection[int], of_models: Collection[int]
) -> set[int]:
    """Other columns that hold the pool's own labels, as `labels` spells them."""
    finder, holders = LabelFinder(labels), []
    for at, profile in enumerate(table.profiles):
        if at not in label_columns and at not in of_models and _has_few_values(profile, labels):
            found = [finder.get(value) for value in _values(profile)]
            if found and None not in found:
                holders.append(at)
    if not all(_GENERIC_LABEL.fullmatch(label_key(label)) for label in labels):
        return set(holders)
    # Any flag holds 0 and 1, so such labels need more: the name, or few rivals and the right place.
    if named := {at for at in holders if names_a_label(table.columns[at])}:
        return named
    complete = [at for at in holders if _distinct_values(table.profiles[at]) == len(labels)]
    if label_columns or len(complete) > max(1, len(table.columns) // 10):
        return set()
    # Labels stand last, or first but for an id. A column amid the others is one more feature.
    first = int(kinds.is_identifier(table, 0))
    last = max((at for at in table.file_columns if at not in of_models), default=first)
    return ({last, first} if len(labels) > 2 else {last}) & set(complete)


def columns_of_sets(table: Table, labels: Sequence[str], separator: str | None) -> set[int]:
    """Columns whose cells list the pool's labels. Their many combinations hide them otherwise."""
    finder, found = LabelFinder(labels), set()
    is_generic = all(_GENERIC_LABEL.fullmatch(label_key(label)) for label in labels)
    for at, profile in enumerate(table.profiles):
        if profile.numbers + profile.dates + profile.gaps == profile.filled or (
            is_generic and not _names_a_set(table.columns[at])
        ):
            continue
        cells = [cell for cell in profile.common if not means_no_label(cell)]
        # Where most rows have one label, the commonest cells show no list.
        is_varied = profile.distinct > max(len(cells), len(labels)) + len(profile.gap_words) and (
            separator is not None or _names_a_set(table.columns[at])
        )
        for mark in dict.fromkeys([separator or ";", ";", ",", "|"]):
            lists = [
                [cell] if finder.get(cell) is not None else pairs_in(cell) or items_in(cell, mark)
                for cell in cells
            ]
            own = [each for each in lists if each and None not in map(finder.get, each)]
            # A long cell is kept cut off, so not every one can be read.
            is_most = 4 * len(own) >= 3 * sum(map(bool, lists)) > 0
            if is_most and (is_varied or any(len(each) > 1 for each in own)):
                found.add(at)
    return found


def _names_a_set(name: str) -> bool:
    return names_a_label(name) or bool(_SET_WORDS.intersection(words_of(name)[-1:]))


def columns_of_old_labels(table: Table, labels: Sequence[str], has_truth: bool) -> set[int]:
    """Columns that seem to hold labels in another spelling, by their name or by their values.

    `has_truth` says that the file's labels are known to be in some column, so that a name as
    common as "category" is no longer a sign.
    """
    stems = [_stem(label) for label in labels if not _GENERIC_LABEL.fullmatch(label_key(label))]
    classes = parts_of(table)[0].class_names
    found = set()
    for at, profile in enumerate(table.profiles):
        if not _has_few_values(profile, labels) or not (values := _values(profile)):
            continue
        name = table.columns[at]
        words, is_as_many = words_of(name), _distinct_values(profile) == len(labels)
        repeats = profile.distinct < profile.sampled
        is_likely = names_a_label(name) or bool(_LIKELY_WORDS.intersection(words[-1:]))
        # A flag such as is_spam is named after a label.
        is_flag = profile.distinct <= 3 and _stem("".join(words[words[:1] == ["is"] :])) in stems
        if (
            (_SURE_WORDS.intersection(words) and (repeats or len(words) == 1))
            or (repeats and (is_flag or (is_likely and is_as_many and not has_truth)))
            or _resemble(
                classes.get(at) or (values if repeats and not profile.numbers else []),
                stems,
                is_as_many,
            )
        ):
            found.add(at)
    return found


def likely_label_column(
    table: Table, labels: Sequence[str], of_models: Collection[int], separator: str | None = None
) -> str | None:
    """The column that a person would mean by "my labels", if one stands out. It is only a guess."""
    if separator is not None:
        named = {at for at in table.file_columns if _names_a_set(table.columns[at])}
        for sets in (columns_of_sets(table, labels, separator), named):
            if len(left := {at for at in sets if table.profiles[at].filled} - {*of_models}) == 1:
                return table.columns[min(left)]
    usable = {
        at: words_of(table.columns[at])
        for at, profile in enumerate(table.profiles)
        if at not in of_models
        and not (at in table.fields and table.fields[at].is_list)
        and 1 < profile.distinct <= min(MANY_VALUES, profile.sampled / 2)
        and not profile.fractional
    }
    for found in (
        usable.keys() & columns_of_labels(table, labels, (), of_models),
        [at for at, words in usable.items() if _SURE_WORDS.intersection(words[-1:])],
        [
            at
            for at, words in usable.items()
            if names_a_label(table.columns[at]) or _LIKELY_WORDS.intersection(words[-1:])
        ],
    ):
        if len(found) == 1:
            return table.columns[min(found)]
    return None


def _resemble(values: Sequence[str], labels: Sequence[str], is_as_many: bool) -> bool:
    """Whether half of the values are labels, but for punctuation or a shortening such as "pos"."""
    stems = [_stem(value) for value in values]
    if is_as_many and len(labels) > 1 and sorted(stems) == sorted(label[:1] for label in labels):
        return True
    pairs = [
        (stem, label)
        for stem in stems
        for label in labels
        if stem == label or (len(stem) >= 3 and len(label) >= 3 and _is_shortened(stem, label))
    ]
    matched, hit = {stem for stem, _ in pairs}, {label for _, label in pairs}
    return bool(pairs) and 2 * len(matched) >= len(set(stems)) and (len(hit) > 1 or is_as_many)


def _is_shortened(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return len(long) <= len(short) + 8 and (long.startswith(short) or long.endswith(short))


def _stem(text: str) -> str:
    return "".join(filter(str.isalnum, label_key(text))) or text


def _has_few_values(profile: Profile, labels: Sequence[str]) -> bool:
    return profile.distinct <= 3 * len(labels) + len(profile.gap_words)


def _values(profile: Profile) -> list[str]:
    """The commonest values that could be labels."""
    names = (name for cell in profile.common for name in listed_labels(cell))
    return [name for name in names if not means_no_label(name)]


def _distinct_values(profile: Profile) -> int:
    marks = sum(cell.strip() in ("-1", "-1.0", "[]") for cell in profile.common)
    is_scale = profile.low == -1 and profile.high == 1 and profile.distinct == 2
    return profile.distinct - len(profile.gap_words) - (0 if is_scale else marks)
