"""Settles what 1,234 and 01/02/2024 mean in a column, and says so where the file does not."""

from dataclasses import dataclass

from app.tables.table import Clue, Profile, Table
from app.tables.wording import quoted


def _evidence(clues: set[Clue], yes: Clue, no: Clue) -> bool | None:
    return yes in clues if (yes in clues) != (no in clues) else None


@dataclass(frozen=True)
class Conventions:
    """What a file's columns show together. A column's own cells count first."""

    clues: set[Clue]
    semicolons: bool

    @classmethod
    def of(cls, table: Table) -> "Conventions":
        typed = [p for p in table.profiles if 2 * (p.numbers + p.dates) > p.filled - p.gaps]
        clues = {clue for profile in typed for clue in profile.clues}
        return cls(clues, table.detected.get("delimiter") == ";")

    def _settled(self, profile: Profile, yes: Clue, no: Clue) -> bool | None:
        own = set(profile.clues)
        return _evidence(own if own & {yes, no} else self.clues, yes, no)

    def decimal_comma(self, profile: Profile, default: bool | None = None) -> bool:
        choices = (self._settled(profile, "comma", "point"), default, self.semicolons)
        return next(choice for choice in choices if choice is not None)

    def day_first(self, profile: Profile, default: bool | None = None) -> bool:
        is_european = self.semicolons or "." in profile.clues.get("open_order", "")[:3]
        choices = (self._settled(profile, "day", "month"), default, is_european)
        return next(choice for choice in choices if choice is not None)

    def doubt(self, name: str, profile: Profile) -> str | None:
        """A warning, if the column has cells with two readings and nothing settles which."""
        clues, where = profile.clues, f"In the column {quoted(name)},"
        if "open_order" in clues and self._settled(profile, "day", "month") is None:
            first = "day" if self.day_first(profile) else "month"
            return (
                f"{where} {quoted(clues['open_order'])} could have the day or the month first, and "
                f"was read with the {first} first. If that is wrong, write dates as 2024-01-31."
            )
        # "1.234" is in doubt only where something speaks for decimal commas.
        has_commas = self.semicolons or "comma" in self.clues
        cell = clues.get("open_comma") or (clues.get("open_point") if has_commas else None)
        if cell and _evidence(set(clues), "comma", "point") is None:
            is_decimal = self.decimal_comma(profile) == ("," in cell)
            return (
                f"{where} the mark in {quoted(cell)} could set off decimals or thousands, and was "
                f"read as {'decimals' if is_decimal else 'thousands'}. "
                "If that is wrong, write numbers as 1234.5."
            )
        return None
