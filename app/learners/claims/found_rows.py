"""The claim that the export gives one label to most rows that should have it, and to few others.

One part bounds the misses among the rows without the label, U. Another bounds the wrong rows among
those with it, which leaves at least T right ones. Then the recall is at least T / (T + U).
"""

from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import Any

from app.arrays import Bools, Ints
from app.learners.audit.balance import Balance
from app.learners.claims.claim import Claim, Targets, allowed
from app.learners.claims.part import Part


class FoundRows(Claim):
    """A third part, if there is one, bounds the error of the whole pool."""

    def parts(self) -> list[Part]:
        def has(labels: Ints) -> Bools:
            assert self.find is not None
            return self.task().has(labels, self.find)

        misses = Part(lambda labels, _: ~has(labels), has)
        hits = Part(lambda labels, _: has(labels), lambda right: ~has(right))
        return [misses, hits, Part()][: self.count]

    def statement(self, balances: Sequence[Balance]) -> dict[str, Any]:
        misses, hits, *whole = balances
        right, missed, task = hits.rows - hits.bound, misses.bound, self.task()
        # With more than two labels, a row without this one can be wrong in other ways too.
        wrong = hits.bound + (missed if task.classes == 2 else misses.rows - misses.on_trust)
        if task.is_multi:  # And so can a row with it.
            wrong = misses.rows - misses.on_trust + hits.rows - hits.on_trust
        return {
            "rows": misses.rows + hits.rows,
            "wrong_at_most": min([wrong, *(part.bound for part in whole)]),
            "on_trust": misses.on_trust + hits.on_trust,
            "find": self.find,
            "recall_bound": right / (right + missed) if missed else 1.0,
            "precision_bound": right / hits.rows if hits.rows else None,
            "missed_at_most": missed,
        }

    def is_shown(self, balances: Sequence[Balance], targets: Targets) -> bool:
        if targets.precision is not None and not balances[1].rows:
            return False
        right = balances[1].rows - balances[1].bound
        return all(part.shows(most) for part, most in _needs(balances, targets, right))

    def is_hopeless(self, balances: Sequence[Balance], targets: Targets, progress: float) -> bool:
        if not (hits := balances[1]).rows:
            return True
        right = hits.rows - hits.assumed - (int(hits.wrong.sum()) - hits.corrected)
        needs = _needs(balances, targets, max(min(right, hits.rows), 0))
        return any(part.is_hopeless(most, progress) for part, most in needs)


def allowed_misses(recall: float, right: int) -> int:
    """The most misses that this recall allows, beside so many rows that rightly have the label."""
    return floor(right / Fraction(str(recall))) - right


def allowed_false_hits(precision: float, rows: int) -> int:
    return floor(rows * (1 - Fraction(str(precision))))


def _needs(balances: Sequence[Balance], targets: Targets, right: int) -> list[tuple[Balance, int]]:
    """Each part that a target bears on, with the bound that it has to show."""
    misses, hits, *whole = balances
    needs = [(each, allowed(each, targets)) for each in whole]
    if targets.recall is not None:
        needs.append((misses, allowed_misses(targets.recall, right)))
    if targets.precision is not None:
        needs.append((hits, allowed_false_hits(targets.precision, hits.rows)))
    return needs
