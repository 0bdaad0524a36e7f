"""Everything that was fitted to a pool while it was encoded, kept as named arrays."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from app.arrays import Array, Ints
from app.geometry.matrices import sample_rows

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 40_000_000

Part = TypeVar("Part")


class FittedParts:
    """A part is a dataclass of arrays. It is fitted when it is first needed, and then kept.

    The arrays are stored with the pool, so the names of the parts and of their fields must never
    change. Parts that are `complete` are never fitted: one that is missing is a KeyError.
    """

    def __init__(self, arrays: Mapping[str, Array], *, complete: bool = False) -> None:
        self.arrays, self.complete = dict(arrays), complete

    @property
    def seed(self) -> int:
        return int(self.arrays["seed"].item())

    @property
    def numbers(self) -> dict[str, Array]:
        """All but the settings, which may name a folder of this machine."""
        return {name: array for name, array in self.arrays.items() if array.dtype.kind != "U"}

    def setting(self, name: str) -> str:
        """A choice that was made when the pool was prepared, such as its `text_model`."""
        return str(self.arrays[name].item())

    def fit_once(self, name: str, part_class: Any, fit: Callable[[], Part]) -> Part:
        """Return the part that is kept under this name. If there is none yet, `fit` makes it."""
        keys = {field.name: f"{name}.{field.name}" for field in fields(part_class)}
        if not self.complete and not self.arrays.keys() >= set(keys.values()):
            fitted = fit()
            self.arrays |= {key: getattr(fitted, field) for field, key in keys.items()}
        part: Part = part_class(**{field: self.arrays[key] for field, key in keys.items()})
        return part

    def sample(self, rows: int, width: int = 1) -> Ints:
        """Choose the rows to fit a part on. The wider the rows are, the fewer are chosen."""
        return sample_rows(rows, min(SAMPLE_ROWS, SAMPLE_CELLS // width), self.seed)
