"""Names of columns: matching them, telling them apart, and what they hint at."""

import re
import unicodedata
from collections.abc import Sequence

EXPORT_COLUMNS = ("final_label", "label_source", "label_confidence")

# Each is matched against the last word of a name.
_IDENTIFIER = re.compile(r"id|uuid|guid|uid|pk|index|idx|key|row|rowid|nr|no")
_LABEL = re.compile(r"labels?|class|target|truth|gold|y|category|digit|outcome|answer|intent")
_DATE = re.compile(r"date|datetime|timestamp|day|datum|fecha|created|updated|dob|birthday")
_TEXT = re.compile(
    r"text|title|body|message|content|comment|review|description|sentence|question|subject|tweet"
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case, padding or the way accents are encoded."""
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return unicodedata.normalize("NFC", " ".join(visible.split()).casefold())


def words_of(name: str) -> list[str]:
    """The words of a name such as old_label or ticketId, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _last_word(name: str) -> str:
    return "".join(words_of(name)[-1:])


def names_an_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(_last_word(name)))


def names_a_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(_last_word(name)))


def names_a_text(name: str) -> bool:
    return bool(_TEXT.fullmatch(_last_word(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.fullmatch(_last_word(name)))


def is_usual_name(cell: str) -> bool:
    """Whether a cell is much likelier to name a column than to be data."""
    if len(cell.strip()) < 2 or cell.strip().lower() == "no":
        return False
    if len(cell.split()) > 1:
        return len(cell.split()) == 2 and _last_word(cell) == "id"
    return names_an_identifier(cell) or names_a_label(cell) or names_a_text(cell)


def names_an_id(name: str) -> bool:
    """Stricter than an identifier: "heat index" may be a measurement, and "user id" may not."""
    return _last_word(name) in ("id", "uid", "uuid", "guid")


def placeholder(position: int) -> str:
    return f"column_{position + 1}"


def unique(names: Sequence[str]) -> list[str]:
    """The names, with `_2`, `_3`, ... after repeats. A name's first holder keeps it."""
    taken = set(names)
    suffixes: dict[str, int] = {}
    result = []
    for name in names:
        candidate = name
        while name in suffixes and candidate in taken:
            suffixes[name] += 1
            candidate = f"{name}_{suffixes[name]}"
        suffixes.setdefault(name, 1)
        taken.add(candidate)
        result.append(candidate)
    return result


def column_names(headers: Sequence[str]) -> list[str]:
    return unique([header.strip() or placeholder(at) for at, header in enumerate(headers)])


def export_names(names: Sequence[str], added: Sequence[str] = EXPORT_COLUMNS) -> list[str]:
    """The names, with `_input` after those that the export's own columns would clash with."""
    own = set(map(name_key, added))
    taken = {*own, *map(name_key, names)}
    result = []
    for name in names:
        if name_key(name) in own:
            while name_key(name) in taken:
                name = name.strip() + "_input"
            taken.add(name_key(name))
        result.append(name)
    return result


def retitled_export_columns(names: Sequence[str]) -> set[int]:
    """Where an export's columns are, as in "Final Label". One such name alone may be by chance."""
    found = {at for at, name in enumerate(names) if "_".join(words_of(name)) in EXPORT_COLUMNS}
    return found if len(found) > 1 else set()


class Finder:
    """Finds a name's position by its exact spelling, or else whatever its case and padding."""

    def __init__(self, names: Sequence[str]) -> None:
        self.exact = {name: at for at, name in enumerate(names)}
        self.loose = {_loose_key(name): at for at, name in reversed(list(enumerate(names)))}

    def get(self, name: str) -> int | None:
        return self.exact.get(name, self.loose.get(_loose_key(name)))


def _loose_key(name: str) -> str:
    return name_key(unicodedata.normalize("NFKC", name))
