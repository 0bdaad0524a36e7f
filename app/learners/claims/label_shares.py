"""The claim of an audit that has no target, and draws for as long as the budget lasts.

It bounds the pool's error on the way. Its purpose is the intervals of `audit/shares.py`.
"""

from collections.abc import Sequence

from app.learners.audit.balance import Balance
from app.learners.claims.claim import Claim, Targets


class LabelShares(Claim):
    def is_shown(self, balances: Sequence[Balance], targets: Targets) -> bool:
        return False

    def is_hopeless(self, balances: Sequence[Balance], targets: Targets, progress: float) -> bool:
        return False

    def cut_short(self, balances: Sequence[Balance], is_spent: bool) -> str | None:
        return "complete"
