"""The server knows labels by name. A program may know them as numbers, truths or categories."""

import math
import numbers
import sys
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any


def is_several(value: object) -> bool:
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping)
        and getattr(value, "ndim", 1) > 0
    )


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    return isinstance(value, numbers.Real) and math.isnan(value)


def listed(value: Any) -> list[Any]:
    """One value or several, as a list. A set is given an order."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(value) if is_several(value) else [value]


def name_of(label: Any) -> str:
    """A label's name, spelled as the server spells a cell of that value."""
    if is_missing(label) or is_several(label):
        raise ValueError(f"{label!r} is not a label. Give a name, a number, True or False.")
    if isinstance(label, str):
        return "".join(label)  # Also for a member of an Enum, which `str` would spell otherwise.
    if isinstance(label, bool) or getattr(getattr(label, "dtype", None), "kind", "") == "b":
        return "true" if label else "false"
    is_whole = isinstance(label, numbers.Real) and math.isfinite(label) and label % 1 == 0
    return str(int(label) if is_whole else label)


def key_of(name: str) -> str:
    """Equal for names that the server takes for the same."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


class LabelValues:
    """The values that a program gave as labels, so that it gets the same ones back."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def learn(self, label: Any) -> str:
        name = name_of(label)
        self._values.setdefault(key_of(name), label)
        return name

    def value(self, name: Any) -> Any:
        """The value for a name, or for each in a list. Texts are spelled as the server has them."""
        if isinstance(name, list):
            return [self.value(each) for each in name]
        known = None if name is None else self._values.get(key_of(name))
        return name if known is None or isinstance(known, str) else known
