"""The claim that few of the export's labels are wrong."""

from collections.abc import Sequence

from app.learners.audit.balance import Balance
from app.learners.claims.claim import Claim, Targets, allowed


class PoolError(Claim):
    def is_shown(self, balances: Sequence[Balance], targets: Targets) -> bool:
        return balances[0].shows(allowed(balances[0], targets))

    def is_hopeless(self, balances: Sequence[Balance], targets: Targets, progress: float) -> bool:
        return balances[0].is_hopeless(allowed(balances[0], targets), progress)
