"""Finds the image in a zip that a table's cell stands for."""

import posixpath
import unicodedata
from collections.abc import Iterator, Sequence


class ImageNames:
    """A cell may hold an image's whole path, the end of that path, or a longer path or address.

    Case and the direction of slashes do not matter. A cell that fits several images names none.
    """

    def __init__(self, paths: Sequence[str]) -> None:
        self._exact = {path: number for number, path in enumerate(paths)}
        self._whole: dict[str, int | None] = {}
        self._ends: dict[str, int | None] = {}
        self._bare: dict[str, int | None] = {}
        for number, path in enumerate(map(_plain, paths)):
            _enter(self._whole, path, number)
            for end in _ends_of(path):
                _enter(self._ends, end, number)
                _enter(self._bare, posixpath.splitext(end)[0], number)

    def find(self, cell: str, folder: str, *, bare: bool) -> int | None:
        """The number of the image, for a cell of a table that lies in `folder` of the zip.

        With `bare`, a name may also lack its ending, as 17 stands for 17.jpg.
        """
        if not cell.strip() or not (bare or "." in cell):
            return None
        if (beside := posixpath.join(folder, cell)) in self._exact:
            return self._exact[beside]
        name = _plain(cell)
        for names, key in ((self._whole, _plain(beside)), (self._whole, name), (self._ends, name)):
            if key in names:
                return names[key]
        if bare and name in self._bare:
            return self._bare[name]
        # The path was written on another computer. A relative one has to fit in full, or else
        # test/1.jpg would be taken for train/1.jpg.
        is_absolute = name.startswith("/") or ":/" in name
        names = self._ends if is_absolute else self._whole
        return next((names[end] for end in _ends_of(name) if end in names), None)


def _plain(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path.strip().replace("\\", "/").lower()))


def _ends_of(path: str) -> Iterator[str]:
    """The path, and what is left of it as its folders are dropped one by one."""
    while path:
        yield path
        path = path.partition("/")[2]


def _enter(names: dict[str, int | None], name: str, number: int) -> None:
    names[name] = None if name in names else number
