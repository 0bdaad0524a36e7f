"""Tells a row of totals at a table's end from data: by its first word, or by adding up."""

import math
import re
from collections.abc import Sequence

from app.tables.cell_looks import filled
from app.tables.numerals import read_number, readings

LAST_ROWS = 5  # Notes, or further rows of the kind, may follow it.
_FEWEST_TERMS = 4  # Fewer numbers add up to the next one by chance.
_MOST_SUMS = 3
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal|totalt"
    r"|total g[eé]n[eé]ral|somme|suma|soma|razem|итого|всего|合计|合計|总计|總計|総計|합계)"
    r"\s*(?:\(.*\))?\s*[:：]?",
    re.I,
)

Row = Sequence[str]


def is_named_total(row: Row) -> bool:
    return len(row) > 1 and _TOTAL.fullmatch("".join(filled(row)[:1]).strip()) is not None


def adds_up(row: Row, above: Sequence[Row]) -> bool:
    """Whether the row has at most one word, and its first numbers are their columns' sums."""
    places = [at for at, cell in enumerate(row) if readings(cell) != (None, None)]
    if not places or len(filled(row)) > len(places) + 1:
        return False
    return any(
        all(_is_sum(row, above, at, decimal_comma) for at in places[:_MOST_SUMS])
        for decimal_comma in (False, True)
    )


def _is_sum(row: Row, above: Sequence[Row], at: int, decimal_comma: bool) -> bool:
    total, terms = read_number(row[at], decimal_comma), []
    for cell in filled([other[at] for other in above if at < len(other)]):
        term = read_number(cell, decimal_comma)
        # This ends the work early on data, where signs of both kinds might also add up by chance.
        if abs(term) >= abs(total):
            return False
        if term and not math.isnan(term):
            terms.append(term)
    return len(terms) >= _FEWEST_TERMS and math.isclose(sum(terms), total, rel_tol=1e-6)
