"""Labels that have a column each, of 0 and 1. A pattern such as tag_* names those columns."""

import re
from collections.abc import Collection, Sequence

from app.errors import Invalid
from app.tables.column_names import Finder, name_key
from app.tables.known_labels import LabelFinder
from app.tables.label_lists import chance_in
from app.tables.table import Profile, Table
from app.tables.wording import listed, quoted


def is_pattern(table: Table, name: str) -> bool:
    """A column's own name comes first."""
    return name.count("*") == 1 and Finder(table.columns).get(name) is None


def tick_columns(
    table: Table, pattern: str, labels: Sequence[str], taken: Collection[int]
) -> dict[int, str]:
    """The label of each column that the pattern names. Those that are `taken` have another role."""
    if found := matching(table, pattern, labels, taken):
        return found
    fault = f"No column fits {quoted(pattern)}"
    if pattern.strip() == "*":
        fault = "No column is named like a label" if labels else "No column holds only 0 and 1"
    raise Invalid(
        f"{fault}. In the columns' names, * stands for the label, as in tag_*. "
        f"The file has {listed(table.columns, 30)}."
    )


def matching(
    table: Table, pattern: str, labels: Sequence[str], taken: Collection[int]
) -> dict[int, str]:
    """A lone * would fit every column, so it goes by the labels, or without any by the cells."""
    before, after = map(re.escape, pattern.strip().split("*"))
    fits, finder = re.compile(f"{before}(.+){after}", re.I | re.S).fullmatch, LabelFinder(labels)
    found = {}
    for at, name in enumerate(table.columns):
        if at in taken or not (match := fits(name)) or not (label := match[1].strip()):
            continue
        is_meant = finder.get(label) is not None if labels else holds_ticks(table.profiles[at])
        if before or after or (is_meant and at not in table.fields):
            found[at] = label
    return found


def holds_ticks(profile: Profile) -> bool:
    chances = list(map(chance_in, profile.common))
    is_plain = all(each is not None and not 0 < each < 1 for each in chances)
    return is_plain and profile.distinct <= len(chances) and bool({0, 1}.intersection(chances))


def named_after_labels(table: Table, labels: Sequence[str]) -> set[int]:
    """The columns of 0 and 1 with a name such as spam, is_spam or tags.spam."""
    keys = {_words(label) for label in labels if not label.isdecimal()}
    found = set()
    for at, name in enumerate(table.columns):
        words = _words(name)
        if not keys.isdisjoint((words, words[1:], words[:-1])) and holds_ticks(table.profiles[at]):
            found.add(at)
    return found


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name_key(name))) or (name,)
