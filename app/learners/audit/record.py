"""All that an ended audit's certificate rests on, as plain values that can leave the server."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, Field

from app.arrays import Ints, relabeled
from app.errors import Conflict
from app.learners.audit.audit import Audit, Certificate
from app.learners.audit.balance import PartTerms
from app.learners.audit.sample import AGREED
from app.learners.audit.shares import Share
from app.learners.claims import POOL_ERROR
from app.learners.history import History
from app.learners.knowledge import Opinion
from app.learners.tasks.task import Task


class Draw(NamedTuple):
    row: int
    asked: list[int]  # The numbers of the rechecks that the audit asked for; 0 is the first query.
    agreed: bool
    corrected: bool


class AuditTerms(BaseModel):
    certificate: Certificate
    target_error: float | None
    size: int | None = Field(ge=0)
    rules: int = Field(ge=1, le=2)
    seed: int = Field(ge=0)
    delta: float = Field(gt=0, lt=1)
    spent_before: list[float]  # The shares of δ that the pool's earlier audits took.
    stakes: list[float]
    majority_stands: bool
    # For each label's number at the freeze, its place among the labels of today.
    label_places: list[int]
    merged: list[int] = []  # The places of the labels that have taken in another since the freeze.
    merged_draws: list[int] = []  # The drawn rows whose answer differed until such a merge.
    labeling_hash: str
    claim: str = POOL_ERROR
    parts: list[PartTerms] = []  # if the claim has several
    share_stakes: list[float] | None = None
    shares: list[Share] | None = None  # For each label: its share, and the ends of its interval.


@dataclass(frozen=True)
class AuditRecord:
    terms: AuditTerms
    frozen: Ints  # Each row's label at the freeze, by the numbers of that time.
    weights: Ints
    tiers: Ints | None
    final: Ints  # Each row's label in the export, by its place today, as are the answers.
    basis: Ints
    draws: list[Draw]
    opinions: dict[int, tuple[Opinion, ...]]
    undone: dict[int, list[Opinion]]  # What the audit heard that no longer stands.
    frozen_task: Task  # What the numbers stood for at the freeze,
    task: Task  # and what they stand for today.

    def frozen_today(self) -> tuple[Task, Ints]:
        """The frozen labels by today's numbers, and today's task with all of them in it."""
        moved, numbers = self.frozen_task.after(self.task.classes, self.terms.label_places)
        return self.task.adopt(moved, relabeled(self.frozen, numbers or []))


def record_of(audit: Audit, history: History) -> AuditRecord:
    """Refuses an audit whose certificate does not stand."""
    certificate, ledger = audit.certificate(), history.ledger
    if history.running_audit is not None:
        raise Conflict("An audit is running, and its answers stay secret. Try again at its end.")
    if certificate is None or certificate.stale:
        reason = certificate.reason if certificate else audit.reason
        raise Conflict(f"Audit {audit.number} certifies nothing, so it has no evidence. {reason}")
    frozen, sample, start = audit.frozen, audit.sample, audit.start
    basis = frozen.basis(sample.rejected(audit.counted))
    terms = AuditTerms(
        certificate=certificate,
        target_error=audit.targets.error,
        size=start.size,
        rules=start.rules,
        seed=start.seed,
        delta=start.delta,
        spent_before=[earlier.share for earlier in history.audits[: audit.number - 1]],
        stakes=start.stakes,
        majority_stands=ledger.fallible,
        label_places=audit.classes_now,
        merged=sorted(audit.merged),
        merged_draws=sorted(frozen.merged_rows & sample.places.keys()),
        labeling_hash=frozen.digest,
        claim=start.claim,
        parts=[PartTerms(**part) for part in start.parts],
        share_stakes=audit.share_stakes(),
        shares=audit.shares(),
    )
    corrected = sample.corrected()
    draws = [
        Draw(row, list(asked), sample.mark_of(row) == AGREED, row in corrected)
        for row, asked in sample.asked.items()
    ]
    undone = {
        row: [said for said in heard if said not in ledger.opinions.get(row, ())]
        for row, heard in sample.heard.items()
    }
    final, opinions = frozen.labeling().labels, dict(ledger.opinions)
    return AuditRecord(
        terms,
        frozen.at_first.labels,
        frozen.weights,
        start.tiers,
        final,
        basis,
        draws,
        opinions,
        undone,
        frozen.at_first.task,
        ledger.task,
    )
