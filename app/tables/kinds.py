"""What a column holds, judged from its name and profile."""

import re
from typing import Literal, TypeAlias

from app.tables.column_names import names_a_date, names_a_text, names_an_id, names_an_identifier
from app.tables.known_labels import label_key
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


def content_kind(name: str, profile: Profile) -> Kind:
    """The kind by which the column is read if it is a feature: never "identifier"."""
    present = profile.filled - profile.gaps
    if not profile.filled or (not present and profile.distinct == 1):
        return "empty"
    if holds_serial_dates(name, profile) and profile.numbers + profile.dates > _MOST * present:
        return "date"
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
    if not present or profile.fractional or content_kind(table.columns[at], profile) == "date":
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


def holds_serial_dates(name: str, profile: Profile) -> bool:
    """Whether the column's numbers are a spreadsheet's counts of days, such as 45292."""
    is_dated = profile.dates > 0 or names_a_date(name)
    return is_dated and 0 < profile.serials == profile.numbers
