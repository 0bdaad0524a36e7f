"""The terms of an audit, and the event that starts it on those terms."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from app.arrays import Bools, Ints
from app.learners.audit.balance import PartTerms
from app.learners.audit.draws import HEAVIEST
from app.learners.audit.frozen import Frozen
from app.learners.claims import FOUND, POOL_ERROR
from app.learners.estimate.evidence import Evidence, Risk
from app.learners.events import AuditStarted
from app.learners.history import History
from app.learners.labeling import Guesses
from app.learners.snapshot import Snapshot

# In a pool that looks for a label, an audit of fixed size spends these shares of its δ on the
# misses, on the rows with the label, and on all rows.
FIXED_SHARES = 0.5, 0.25, 0.25


@dataclass(frozen=True)
class Terms:
    """Everything that is needed to start an audit, except its number and its seed."""

    guesses: Guesses
    inferred: Bools
    weights: Ints
    size: int | None = None
    stakes: list[float] = field(default_factory=list)
    expected: int | None = None
    claim: str = POOL_ERROR
    parts: list[PartTerms] = field(default_factory=list)
    find: int | None = None
    tiers: Ints | None = None
    thrift: float = 1  # It takes only this part of the δ that is its due.

    @classmethod
    def on(cls, evidence: Evidence, risk: Risk, weights: Ints, **own: Any) -> Self:
        return cls(evidence.calibrated(risk), evidence.inferred, weights, **own)


def fixed_terms(pool: Snapshot, size: int) -> Terms:
    """Freeze the labeling for an audit of `size` rows, all equally likely to be drawn."""
    evidence = Evidence.of(pool)
    terms = Terms.on(
        evidence, evidence.risk(), np.full(evidence.rows, HEAVIEST, np.uint8), size=size
    )
    if pool.find is None:
        return terms
    parts = [PartTerms(share, []) for share in FIXED_SHARES]
    return replace(terms, claim=FOUND, find=pool.find, parts=parts)


def start_of(terms: Terms, history: History, entropy: Callable[[], int] | None) -> AuditStarted:
    config, number = history.config, len(history.audits) + 1
    derived = np.random.SeedSequence(config.seed, spawn_key=(1, number))
    start = AuditStarted(
        claim=terms.claim,
        labels=terms.guesses.labels,
        inferred=terms.inferred,
        confidence=terms.guesses.confidence,
        weights=terms.weights,
        seed=entropy() if entropy else int(derived.generate_state(1)[0]),
        delta=history.next_delta() * terms.thrift,
        stakes=terms.stakes,
        expected=terms.expected,
        parts=[part._asdict() for part in terms.parts],
        find=terms.find,
        tiers=terms.tiers,
    )
    if terms.size is None:
        return start
    drawable = int(np.count_nonzero(Frozen(start, history.ledger).weights))
    return replace(start, size=min(terms.size, drawable))
