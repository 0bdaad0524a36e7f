"""All that follows from a pool's log alone, without its geometry."""

from collections.abc import Iterable

from app.errors import Conflict, NotFound
from app.learners.audit.audit import AUDIT, Audit, Certificate
from app.learners.audit.bounds import allowed_wrong
from app.learners.claims import GOAL
from app.learners.events import (
    Answered,
    AuditEnded,
    AuditResumed,
    AuditStarted,
    BulkLabeled,
    Configured,
    Disputed,
    Estimate,
    Event,
    Imported,
    Skipped,
)
from app.learners.labeling import Labeling
from app.learners.ledger import Ledger


class History:
    """The server keeps this going while a pool is being prepared anew and has no loop."""

    config: Configured

    def __init__(self, log: Iterable[Event] = ()) -> None:
        self.position = 0  # how many events it has seen
        self.ledger = Ledger()
        self.audits: list[Audit] = []
        self.estimates: list[Estimate] = []
        # The positions just after the last event of a kind: what a person said of one row,
        # a change that may touch every row, an estimate, and the end of an audit.
        self.said_at = self.changed_at = self.estimated_at = self.ended_at = 0
        for event in log:
            self.apply(event)

    def apply(self, event: Event) -> None:
        self.position += 1
        self.ledger.apply(event)
        for audit in self.audits:
            audit.apply(event)
        match event:
            case Answered() | Skipped() | Disputed():
                self.said_at = self.position
            case Configured():
                self.config, self.changed_at = event, self.position
            case Imported() | BulkLabeled():
                self.changed_at = self.position
            case Estimate():
                self.estimates.append(event)
                self.estimated_at = self.position
            case AuditStarted():
                if (earlier := self.running_audit) is not None:  # only in logs of release 0.1.0
                    earlier.void("A later audit took its place.")
                self.audits.append(Audit(len(self.audits) + 1, event, self.config, self.ledger))
            case AuditEnded():
                self.ended_at = self.position

    @property
    def estimate(self) -> Estimate | None:
        return self.estimates[-1] if self.estimates else None

    @property
    def running_audit(self) -> Audit | None:
        """The audit under way. There is one at most, and it is the last."""
        return self.audits[-1] if self.audits and self.audits[-1].running else None

    @property
    def certificate(self) -> Certificate | None:
        """The newest certificate that stands, or else the newest stale one.

        A pool's certificates all hold at once, so a small audit that merely says less does not
        displace one that meets the target. One that found more errors than the target does.
        """
        of_goal = [audit for audit in self.audits if audit.start.claim == GOAL]
        issued = [c for audit in reversed(of_goal) if (c := audit.certificate())]
        standing = [certificate for certificate in issued if not certificate.stale]
        for certificate in standing:
            if self._meets_target(certificate):
                return certificate
            if certificate.audit_errors > (self.config.target_error or 0) * certificate.audit_size:
                break
        return next(iter(standing or issued), None)

    @property
    def certified(self) -> bool:
        """Whether a certificate stands that meets the target."""
        return (certificate := self.certificate) is not None and self._meets_target(certificate)

    @property
    def certifying_audit(self) -> Audit | None:
        """The audit behind the pool's certificate, while that stands."""
        certificate = self.certificate
        return (
            None if certificate is None or certificate.stale else self.audits[certificate.audit - 1]
        )

    def certified_labeling(self) -> Labeling | None:
        return audit.frozen.labeling() if (audit := self.certifying_audit) else None

    @property
    def allowed_wrong(self) -> int | None:
        """The target, in rows."""
        target = self.config.target_error
        return None if target is None else allowed_wrong(target, self.ledger.rows)

    @property
    def budget_left(self) -> int | None:
        """Open rows reserve their part of the budget."""
        budget, ledger = self.config.budget, self.ledger
        return None if budget is None else max(budget - len(ledger.answers) - len(ledger.open), 0)

    def auditing(self, row: int) -> bool:
        """Whether the running audit has asked this row."""
        return (audit := self.running_audit) is not None and row in audit.sample.places

    def blind(self, row: int) -> bool:
        """Whether any audit asked this row. A new answer to it may count, even after the end."""
        return row in self.ledger.draws and self.ledger.draws[row].strategy == AUDIT

    def withheld(self) -> set[int]:
        """The rows whose guess nobody may see, since an audit asked them and has no answer yet."""
        return {row for row in self.ledger.open | self.ledger.skipped if self.blind(row)}

    def cancel_audit(self, number: int) -> Event:
        """The event that cancels an audit, not yet applied. Its share of delta stays spent."""
        if not 1 <= number <= len(self.audits):
            raise NotFound(f"This pool has no audit {number}. List its audits to find the number.")
        if not self.audits[number - 1].running:
            raise Conflict(
                f"Audit {number} has already ended. Only a running one can be cancelled."
            )
        return AuditEnded(number, "cancelled")

    def due(self) -> Event | None:
        """The verdict or resumption of an audit that the log calls for, not yet applied."""
        if not self.audits:
            return None
        last = self.audits[-1]
        if last.running:
            return last.verdict()
        if last.can_test(self.config) and not self.certified:
            return AuditResumed(last.number)
        return None

    def _meets_target(self, certificate: Certificate) -> bool:
        allowed = self.allowed_wrong
        return (
            allowed is not None
            and not certificate.stale
            and certificate.wrong_at_most <= allowed
            and certificate.confidence >= self.config.confidence
        )
