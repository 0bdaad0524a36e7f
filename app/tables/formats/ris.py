"""RIS, which reference managers and literature databases export. Each reference is a row."""

import re
from collections.abc import Iterator

import rispy

from app.errors import Invalid
from app.tables.formats.json_records import object_records
from app.tables.formats.text import lines
from app.tables.source import Record, Source

_START = re.compile(r"(?:.*\n){0,12}?TY  [-–—] .*\n+[A-Z][A-Z0-9]  [-–—]")
# A web page has no-break spaces after a tag, and a word processor makes its hyphen a dash.
_RESTYLED_TAG = re.compile(r"^([A-Z][A-Z0-9])[ \xa0]{2}[-–—](?:[ \xa0]|(?=\s)|$)")
# Databases differ in the tags that they use for the same thing.
_NAMES = rispy.TAG_KEY_MAPPING | {"T1": "title", "N2": "abstract", "A1": "authors"}


class _TagNames(dict[str, str]):
    def __missing__(self, tag: str) -> str:
        """A tag that rispy has no name for gets a column all the same."""
        return tag


def is_ris(start: str) -> bool:
    return _START.match(start) is not None


def read_ris(source: Source) -> Iterator[Record]:
    source.format = "ris"
    source.refuse_options("delimiter")
    return object_records(source, _references(source))


def _references(source: Source) -> Iterator[tuple[int, dict[str, str]]]:
    names = _TagNames(_NAMES)
    parser = rispy.RisParser(mapping=names, enforce_list_tags=False, delimiter_tags_mapping={})
    for number, entry in _entries(source):
        # With every tag a list, a tag that repeats or runs over several lines loses nothing.
        parser.list_tags = {line[:2] for line in entry} | {None}
        (found,) = parser.parse_lines(iter([*entry, "ER  - "]))
        yield number, {name or "type_notes": _joined(name, parts) for name, parts in found.items()}


def _joined(name: str, parts: str | list[str]) -> str:
    if isinstance(parts, str):
        return parts
    return (" " if name in ("title", "abstract") else "; ").join(dict.fromkeys(filter(None, parts)))


def _entries(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The lines of each reference. rispy alone would drop one that has no end, in silence."""
    entry: list[str] = []
    start = size = 0
    for number, line in enumerate(lines(source), 1):
        line = line.lstrip("\ufeff")  # Exports that were pasted together each bring this mark.
        line = _RESTYLED_TAG.sub(r"\1  - ", line)
        if line.startswith("TY  -"):
            if entry:
                break
            entry, start, size = [line], number, 0
        elif entry and line.startswith("ER  -"):
            yield start, entry
            entry = []
        elif entry and line.strip():
            entry.append(line)
            if (size := size + len(line)) > source.limits.max_row_characters:
                what = f"The reference on line {start:,} has too many characters"
                raise source.limits.refusal("max_row_characters", what)
        elif re.match(r"[A-Z][A-Z0-9]  - ", line):
            raise Invalid(f'Line {number:,} is outside any reference. Start each with "TY  - ".')
    if entry:
        raise Invalid(
            f'The reference on line {start:,} has no end. Add the line "ER  - " after it, '
            "or export the references again."
        )
