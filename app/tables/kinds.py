"""What a column holds, judged from its name and profile."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from app.tables.column_names import names_a_label, names_a_text, names_an_id, names_an_identifier
from app.tables.known_labels import LabelFinder, label_key
from app.tables.numerals import is_gap
from app.tables.profiles import MANY_VALUES
from app.tables.table import Profile, Table

Kind: TypeAlias = Literal["numeric", "date", "category", "text", "identifier", "empty"]

# A column is numeric, or of dates, if more than this share of its values is. The rest become gaps.
_MOST = 0.7
_FEW = 20
# With fewer rows, 1, 2, 3 may as well be measurements.
_SHORTEST_COUNTER = 8
_PANDAS_INDEX = re.compile(r"|unnamed: \d+|__index_level_\d+__|#")
_VECTOR = re.compile(r"\[(?:\s*[-+.0-9eE]+[,\s]){7}")
# Labels that ordinary features are spelled like, too.
_GENERIC_LABEL = re.compile(r"[-+]?[0-9.]+|yes|no|true|false|.|low|medium|high")


def content_kind(name: str, profile: Profile) -> Kind:
    """The kind by which the column is read if it is a feature: never "identifier"."""
    present = profile.filled - profile.gaps
    if not profile.filled or (not present and profile.distinct == 1):
        return "empty"
    if profile.numbers > _MOST * present:
        is_code = not profile.fractional and (profile.codes > 0.05 * present or names_an_id(name))
        is_scale = profile.numbers < present and profile.distinct <= _FEW  # 0, 1, 2, "3 or more"
        return "category" if (is_code or is_scale) and _repeats(profile) else "numeric"
    if profile.dates > _MOST * present:
        return "date"
    words = 1 + profile.spaces / profile.filled
    length = profile.characters / profile.filled
    if names_a_text(name) or (profile.distinct > 1 and (length > 60 or 4 <= words < length / 3)):
        return "text"
    is_few = profile.distinct <= _FEW and words < 2 and length < 12
    return "category" if _repeats(profile) or is_few else "text"


def _repeats(profile: Profile) -> bool:
    return profile.distinct <= min(MANY_VALUES - 1, max(1, profile.sampled / 2))


def is_named_identifier(table: Table, at: int) -> bool:
    header = label_key(table.headers[at])
    is_index = bool(_PANDAS_INDEX.fullmatch(header)) and (at == 0 or bool(header))
    return is_index or names_an_identifier(table.headers[at])


def is_identifier(table: Table, at: int) -> bool:
    profile = table.profiles[at]
    present = profile.filled - profile.gaps
    if not present or profile.fractional or profile.dates > _MOST * present:
        return False
    is_unique = profile.distinct >= 0.95 * profile.sampled
    is_numeric = profile.numbers == present
    if is_named_identifier(table, at) and profile.spaces < profile.filled:
        is_id = names_an_id(table.headers[at]) or not table.headers[at].strip()
        return is_unique or (is_id and not _repeats(profile))
    if not is_unique or present < _SHORTEST_COUNTER or names_a_text(table.columns[at]):
        return False
    if is_numeric and profile.low is not None and profile.high is not None:
        is_consecutive = profile.high - profile.low + 1 == present == table.rows
        if is_consecutive and (at == 0 or profile.low in (0, 1)):
            return True
    return profile.codes >= (0.5 if is_numeric else 0.9) * present


def holds_vectors(profile: Profile) -> bool:
    """Whether the cells are long lists of numbers, which would be nonsense as text."""
    return bool(profile.common) and all(map(_VECTOR.match, profile.common))


def columns_of_labels(table: Table, labels: Sequence[str], label_column: int | None) -> set[int]:
    """Other columns that hold the pool's own labels, and so would give the answer away."""
    finder, holders = LabelFinder(labels), []
    for at, profile in enumerate(table.profiles):
        if at == label_column or profile.distinct > 3 * len(labels) + len(profile.gap_words):
            continue
        found = [finder.get(cell) for cell in profile.common if not is_gap(cell)]
        if found and None not in found:
            holders.append(at)
    if not all(_GENERIC_LABEL.fullmatch(label_key(label)) for label in labels):
        return set(holders)
    # Any flag holds 0 and 1, so such labels need more: the name, or few rivals and the right place.
    if named := {at for at in holders if names_a_label(table.columns[at])}:
        return named
    complete = [at for at in holders if _distinct_values(table.profiles[at]) == len(labels)]
    if label_column is not None or len(complete) > max(1, len(table.columns) // 10):
        return set()
    # Labels stand last, or first but for an id. A column amid the others is one more feature.
    first = 1 if is_identifier(table, 0) else 0
    places = {len(table.columns) - 1, first} if len(labels) > 2 else {len(table.columns) - 1}
    return places & set(complete)


def _distinct_values(profile: Profile) -> int:
    return profile.distinct - len(profile.gap_words)
