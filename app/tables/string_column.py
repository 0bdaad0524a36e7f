"""Collect a string for each row, without a Python object for each row of a large pool."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import overload

import numpy as np

from app.arrays import Array, Ints
from app.geometry.blocks import is_large
from app.growing_array import GrowingArray


class PackedStrings(Sequence[str]):
    """Strings that lie one after another in an array of UTF-8. A slice of them is a list."""

    def __init__(self, content: Array, bounds: Ints) -> None:
        self._content, self._bounds = content.data, bounds

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice) -> list[str]: ...
    def __getitem__(self, rows: int | slice) -> str | list[str]:
        chosen = range(len(self))[rows]
        if isinstance(chosen, int):
            return self._run(chosen, chosen + 1)[0]
        return (
            self._run(chosen.start, chosen.stop) if chosen.step == 1 else [self[r] for r in chosen]
        )

    def _run(self, first: int, end: int) -> list[str]:
        spans = pairwise(self._bounds[first : end + 1].tolist())
        return [str(self._content[low:high], "utf-8", "surrogatepass") for low, high in spans]


class StringColumn:
    def __init__(self) -> None:
        self._latest: list[str] = []
        self._content, self._bounds = GrowingArray(np.uint8), GrowingArray(np.int64)
        self._bounds.extend([0])

    def extend(self, strings: Iterable[str]) -> None:
        self._latest += strings
        if self._is_packed or is_large(len(self._latest)):
            encoded = [string.encode("utf-8", "surrogatepass") for string in self._latest]
            self._bounds.extend(
                len(self._content) + np.cumsum([len(each) for each in encoded], dtype=np.int64)
            )
            self._content.extend(np.frombuffer(b"".join(encoded), np.uint8))
            self._latest = []

    def finished(self) -> Sequence[str]:
        if not self._is_packed:
            return self._latest
        return PackedStrings(self._content.finished(), self._bounds.finished())

    @property
    def _is_packed(self) -> bool:
        return len(self._bounds) > 1
