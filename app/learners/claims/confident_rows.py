"""The claim that few labels are wrong among the rows that the machine is surest of.

Some nested sets are fixed before the draws, and tested from the smallest on, up to the first that
fails. A false claim needs the first false set in that order to pass, so each may spend all of δ
(Angelopoulos et al., "Learn then Test", 2021).
"""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from app.arrays import Bools, Ints
from app.learners.audit.balance import Balance
from app.learners.claims.claim import Claim, Targets, about
from app.learners.claims.part import Part


class ConfidentRows(Claim):
    is_ordered = True

    def parts(self) -> list[Part]:
        return [Part(partial(_up_to, tier)) for tier in range(self.count)]

    def statement(self, balances: Sequence[Balance]) -> dict[str, Any]:
        passed = _passed(balances)
        tier = max(passed - 1, 0)
        return about(balances[tier]) | {"scope": "confident", "tier": tier}

    def is_shown(self, balances: Sequence[Balance], targets: Targets) -> bool:
        return _passed(balances) == len(balances)

    def is_hopeless(self, balances: Sequence[Balance], targets: Targets, progress: float) -> bool:
        following = balances[_passed(balances) :]
        return bool(following) and following[0].is_hopeless(0, progress)

    def part_under_test(self, balances: Sequence[Balance]) -> int:
        return min(_passed(balances), len(balances) - 1)

    def cut_short(self, balances: Sequence[Balance], is_spent: bool) -> str | None:
        return "passed" if _passed(balances) else super().cut_short(balances, is_spent)


def _up_to(tier: int, _labels: Ints, tiers: Ints) -> Bools:
    return tiers <= tier


def _passed(balances: Sequence[Balance]) -> int:
    return len(list(takewhile(lambda balance: balance.holds_limit, balances)))
