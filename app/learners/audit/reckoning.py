"""From an audit's terms and what it knows to what it may state, with no log and no server."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.arrays import Ints
from app.learners.audit.balance import Account, Balance, PartTerms
from app.learners.audit.standing import Standing
from app.learners.claims.claim import Claim


class Reckoning:
    def __init__(
        self,
        claim: Claim,
        terms: Sequence[PartTerms],
        delta: float,
        labels: Ints,
        tiers: Ints | None,
        weights: Ints,
    ) -> None:
        """`labels` are the frozen ones, by today's class numbers."""
        self.claim = claim
        tiers = np.zeros(len(labels), np.uint8) if tiers is None else tiers
        self.accounts = [
            Account(part, own, delta, labels, tiers, weights)
            for part, own in zip(claim.parts(), terms, strict=True)
        ]

    def balances(self, now: Standing) -> list[Balance]:
        return [Balance(account, now) for account in self.accounts]

    def statement(self, now: Standing) -> dict[str, Any]:
        """The fields of the certificate that follow from the draws."""
        found = self.claim.statement(self.balances(now))
        return found | {
            "error_bound": found["wrong_at_most"] / max(found["rows"], 1),
            "audit_size": len(now.drawn),
            "audit_errors": int(now.wrong.sum()),
        }


def terms_of_parts(parts: Sequence[dict[str, Any]], stakes: list[float]) -> list[PartTerms]:
    """An audit that lists no parts has one, with the audit's own stakes."""
    return [PartTerms(**part) for part in parts] or [PartTerms(1.0, stakes)]
