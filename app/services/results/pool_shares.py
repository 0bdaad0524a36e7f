"""Each label's share of the pool, with an interval."""

from pydantic import BaseModel

from app.definition.label_set import LabelSet
from app.learners.audit.shares import Share
from app.learners.estimate.share_estimates import estimated_shares
from app.learners.history import History
from app.learners.labeling import Labeling
from app.services.context import Context
from app.services.results import current_labels


class LabelShare(BaseModel):
    label: str
    label_id: int
    share: float
    low: float
    high: float
    certified: bool  # Otherwise it is an estimate, and its range promises nothing.


class LabelShares(BaseModel):
    items: list[LabelShare]
    # With which each certified interval holds by itself. They need not all hold together.
    confidence: float | None


def shares(context: Context, pool_id: int) -> LabelShares:
    pool = context.pools[pool_id]
    if found := pool.read(lambda state: certified(state.history, state.definition.labels)):
        return found
    now = current_labels.recent(pool)
    return estimated(now.counted, now.definition.labels)


def certified(history: History, labels: LabelSet) -> LabelShares | None:
    audit = history.certifying_audit
    if audit is None or (found := audit.shares()) is None:
        return None
    return LabelShares(items=named(found, labels, True), confidence=audit.confidence)


def estimated(labeling: Labeling, labels: LabelSet) -> LabelShares:
    found = estimated_shares(labeling, len(labels))
    return LabelShares(items=named(found, labels, False), confidence=None)


def named(found: list[Share], labels: LabelSet, is_certified: bool) -> list[LabelShare]:
    return [
        LabelShare(label=label.name, label_id=label.id, certified=is_certified, **each._asdict())
        for label, each in zip(labels.labels, found, strict=True)
    ]
