"""Settles what 1,234 and 01/02/2024 mean in a file's columns, and says so where nothing tells."""

from dataclasses import dataclass

from app.tables.table import Clue, Part, Profile, Table
from app.tables.wording import quoted


def parts_of(table: Table) -> list[Part]:
    """A pool that was stored before each file had conventions of its own counts as one file."""
    return table.parts or [settled_part(table)]


def settled_part(
    table: Table, pool: Table | None = None, places: dict[int, int] | None = None
) -> Part:
    """The conventions of one file. Those of its `pool` only break ties that the file leaves.

    `places` gives the pool's column for each of the file's.
    """
    typed = [p for p in table.profiles if 2 * (p.numbers + p.dates) > p.filled - p.gaps]
    file = _File(
        {clue for profile in typed for clue in profile.clues},
        table.detected.get("delimiter") == ";",
        pool is not None and pool.detected.get("delimiter") == ";",
    )
    first = parts_of(pool)[0] if pool else Part()
    commas, days, part = set(first.decimal_comma), set(first.day_first), Part()
    for at, (name, profile) in enumerate(zip(table.columns, table.profiles, strict=True)):
        there = (places or {}).get(at)
        has_dates = pool is not None and there is not None and pool.profiles[there].dates > 0
        pool_comma = None if there is None else there in commas
        comma = file.decimal_comma(profile, pool_comma)
        day_first = file.day_first(profile, there in days if has_dates else None)
        part.decimal_comma += [at] * comma
        part.day_first += [at] * day_first
        if doubt := file.doubt(profile, comma, day_first, bool(pool_comma)):
            part.doubts[at] = f"In the column {quoted(name)}, {doubt}"
    return part


def _evidence(clues: set[Clue], yes: Clue, no: Clue) -> bool | None:
    return yes in clues if (yes in clues) != (no in clues) else None


@dataclass(frozen=True)
class _File:
    """What a file's columns show together. A column's own cells count first."""

    clues: set[Clue]
    has_semicolons: bool
    pool_has_semicolons: bool

    def _settled(self, profile: Profile, yes: Clue, no: Clue) -> bool | None:
        own = set(profile.clues)
        return _evidence(own if own & {yes, no} else self.clues, yes, no)

    def decimal_comma(self, profile: Profile, in_pool: bool | None) -> bool:
        if (settled := self._settled(profile, "comma", "point")) is not None:
            return settled
        if self.has_semicolons:
            return in_pool if in_pool is not None and self.pool_has_semicolons else True
        # Without semicolons, 2.075 is what a program writes, whatever the pool's own mark is.
        return bool(in_pool) and "open_point" not in profile.clues

    def day_first(self, profile: Profile, in_pool: bool | None) -> bool:
        if (settled := self._settled(profile, "day", "month")) is not None:
            return settled
        if "." in profile.clues.get("open_order", "")[:3]:
            return True
        is_like_pool = self.has_semicolons == self.pool_has_semicolons
        if in_pool is not None and (is_like_pool or not self.has_semicolons):
            return in_pool
        return self.has_semicolons

    def doubt(self, profile: Profile, comma: bool, day_first: bool, pool_comma: bool) -> str | None:
        """The end of a warning, if the column has cells with two readings and nothing tells."""
        clues = profile.clues
        if "open_order" in clues and self._settled(profile, "day", "month") is None:
            return (
                f"{quoted(clues['open_order'])} could have the day or the month first, and was "
                f"read with the {'day' if day_first else 'month'} first. "
                "If that is wrong, write dates as 2024-01-31."
            )
        # "1.234" is in doubt only where something speaks for decimal commas.
        has_commas = self.has_semicolons or pool_comma or "comma" in self.clues
        cell = clues.get("open_comma") or (clues.get("open_point") if has_commas else None)
        if cell and _evidence(set(clues), "comma", "point") is None:
            return (
                f"the mark in {quoted(cell)} could set off decimals or thousands, and was read as "
                f"{'decimals' if comma == (',' in cell) else 'thousands'}. "
                "If that is wrong, write numbers as 1234.5."
            )
        return None
