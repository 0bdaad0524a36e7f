"""Cells that have a type of their own (JSON, Parquet, XLSX) as text and a type letter."""

import math
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal

from app.tables.source import Source
from app.tables.table import LITERAL, NULL, STRING, compact_json


class Numeral(str):
    """A JSON number as it was spelled, so that 1.10 and 9007199254740993 come back unchanged."""

    __slots__ = ()


def typed_cells(values: Iterable[object], source: Source, place: int) -> tuple[list[str], str]:
    cells, letters = [], ""
    for value in values:
        if type(value) is str:
            cell, letter = value, STRING
        elif value is None:
            cell, letter = "", NULL
        else:
            cell, letter = _typed(value, source, place, depth=1)
        cells.append(cell)
        letters += letter
    return cells, letters


def _typed(value: object, source: Source, place: int, depth: int) -> tuple[str, str]:
    match value:
        case Numeral():
            return str(value), LITERAL
        case None:
            return "", NULL
        case bool():
            return ("true" if value else "false"), LITERAL
        case float() if not math.isfinite(value):
            return ("", NULL) if math.isnan(value) else (str(value), STRING)
        case Decimal():
            return format(value, "f"), LITERAL
        case int() | float():
            return str(value), LITERAL
        case dict() | list() | tuple():
            return _nested(value, source, place, depth + 1), LITERAL
        case datetime():
            return value.isoformat(sep=" "), STRING
        case date() | time():
            return value.isoformat(), STRING
        case bytes():
            return value.decode(), STRING
    return str(value), STRING


def _nested(value: Iterable[object], source: Source, place: int, depth: int) -> str:
    if depth > source.limits.max_json_depth:
        raise too_deep(source, place)

    def as_json(inner: object) -> str:
        text, letter = _typed(inner, source, place, depth)
        return compact_json(text) if letter == STRING else text or "null"

    if isinstance(value, dict):
        pairs = (f"{compact_json(key)}:{as_json(inner)}" for key, inner in value.items())
        return "{" + ",".join(pairs) + "}"
    return "[" + ",".join(map(as_json, value)) + "]"


def too_deep(source: Source, place: int) -> Exception:
    return source.limits.refusal("max_json_depth", f"{source.place(place)} is nested too deeply")
