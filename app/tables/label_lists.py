"""A cell that holds several labels."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable

from app.tables.column_names import name_key
from app.tables.formulas import unguarded
from app.tables.numerals import is_gap, readings

# A list as Python or NumPy prints it, such as ['a', 'b'] or [0 2].
_PRINTED_ITEM = r"""'(?:[^'\\\n]|\\[\\'])*'|"(?:[^"\\\n]|\\[\\"])*"|-?[0-9]+(?:\.[0-9]*)?"""
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_PRINTED_ITEM})(?:[,\s]+|(?=\])))*\]")
_PRINTED_PAIR = re.compile(rf"({_PRINTED_ITEM})\s*:\s*([^,\s]+)\s*(?:,\s*|$)")
# The other brackets in which Python, R, Spark and PostgreSQL print lists.
_BRACKETED = re.compile(r"c?\((?P<round>.*)\)|\[(?P<square>[^\[\]]*)\]|\{(?P<curly>[^{}]*)\}", re.S)
_NO_ITEMS = ("set()", "character(0)")
_YES = {"true", "t", "yes", "y", "x", "✓", "✔", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "falsch", "faux", "falso"}
# Ordinary names hold the second kind too, so it takes more to suspect those.
_SEPARATORS, _COMMON_MARKS = ";|,#\n", "/+ "


def names_in(cell: str, separator: str) -> list[str]:
    return [name for part in cell.split(separator) if (name := part.strip())]


def list_items(cell: str) -> list[str] | None:
    """What is in a list of JSON or Python, or in Label Studio's choices. A null is empty."""
    text = cell.strip()
    if not text.startswith(("[", '{"choices"')):
        return None
    try:
        items = json.loads(text, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        if not _PRINTED_LIST.fullmatch(text):
            return None
        items = list(map(_unquoted, re.findall(_PRINTED_ITEM, text)))
    items = items["choices"] if isinstance(items, dict) else items
    return list(map(_as_text, items)) if isinstance(items, list) else None


def items_in(cell: str, separator: str) -> list[str] | None:
    """What a cell lists, in brackets or between separators. An empty cell is not an empty list."""
    text = unguarded(cell).strip()
    if (items := list_items(text)) is not None:
        return items
    if text in _NO_ITEMS:
        return []
    if found := _BRACKETED.fullmatch(text):
        inside = found[found.lastgroup or 0]
        if (items := list_items(f"[{inside}]")) is not None:
            return items
        if found.lastgroup != "round":
            parts = re.findall(r'\s*("[^"]*"|[^,]+)', inside)
            return [name for part in parts for name in names_in(part.strip('"'), separator)]
    return names_in(text, separator) or None


def pairs_in(cell: str) -> dict[str, str] | None:
    """The entries of an object of JSON or Python, such as spaCy's {"spam": 1.0, "ham": 0.0}."""
    text = cell.strip()
    if not re.match(r"""\{\s*["']""", text) or list_items(text) is not None:
        return None
    try:
        pairs = json.loads(text, parse_int=str, parse_float=str).items()
    except (ValueError, RecursionError):
        inside, pairs, at = text[1:-1].strip(), [], 0
        while at < len(inside):
            if (pair := _PRINTED_PAIR.match(inside, at)) is None:
                return None
            pairs.append((_unquoted(pair[1]), pair[2]))
            at = pair.end()
    return {_as_text(name): _as_text(value) for name, value in pairs}


def chance_in(cell: str) -> float | None:
    """1 for a yes and 0 for a no, or a number between. A gap is NaN, and anything else None."""
    word = name_key(cell)
    if word in _YES or word in _NO:
        return float(word in _YES)
    if not word or is_gap(cell):
        return math.nan
    number = min((each for each in readings(cell) if each is not None), default=-1.0)
    number /= 100 if "%" in cell else 1
    return number if 0 <= number <= 1 else None


def likely_separator(names: Iterable[str]) -> tuple[str, str] | None:
    """What seems to join several labels in these names, and a name that shows it.

    The sign is that their parts turn up again, alone or in other company.
    """
    names = list(names)
    for mark in _SEPARATORS + _COMMON_MARKS:
        parts = {
            name: {name_key(part.strip("[](){}'\" ")) for part in name.split(mark)} - {""}
            for name in names
        }
        uses = Counter(part for each in set(map(frozenset, parts.values())) for part in each)
        joined = [name for name, each in parts.items() if len(each) > 1]
        lists = [name for name in joined if all(uses[part] > 1 for part in parts[name])]
        is_enough = mark in _SEPARATORS or len(lists) > max(len(uses), 8)
        if lists and is_enough and 2 * len(lists) >= len(joined):
            return mark, lists[0]
    return None


def _unquoted(item: str) -> str:
    return re.sub(r"\\(.)", r"\1", item[1:-1]) if item[0] in "'\"" else item


def _as_text(item: object) -> str:
    text = "" if item is None else item if isinstance(item, str) else json.dumps(item)
    return text.encode(errors="replace").decode()
