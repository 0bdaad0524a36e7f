"""All that follows from a pool's log alone, without its geometry."""

from collections.abc import Iterable

import numpy as np

from app.arrays import Bools
from app.errors import Conflict, NotFound
from app.learners.audit.audit import Audit, Certificate
from app.learners.audit.bounds import allowed_wrong, next_share
from app.learners.audit.contradiction import contradicts
from app.learners.audit.sample import AUDIT, OPEN
from app.learners.claims import CONFIDENT, FOUND, POOL_ERROR, SHARES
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
    Named,
    OpinionsChanged,
    Predicted,
    RecheckSkipped,
    Skipped,
    ViewsChanged,
)
from app.learners.goals import goal_of, targets_of
from app.learners.knowledge import RowState
from app.learners.labeling import Labeling
from app.learners.ledger import Ledger
from app.learners.rechecks.slips import Slips

LAST_LOOK = 300  # An audit of so many rows ends a search that has found nothing.
MORE_BUDGET = 1.25  # With this multiple of its budget, a pool tries to certify more of its rows.
FIRST_FORECAST = 100  # With fewer answers than this, a forecast is too rough for a warning.
# A target counts as expensive if it needs answers for this share of the rows. That number of
# answers is kept within these limits.
DEAR_SHARE, DEAR_ANSWERS = 0.1, (500, 2_000)


class History:
    """The server keeps this going while a pool is being prepared anew and has no loop."""

    config: Configured

    def __init__(self, log: Iterable[Event] = ()) -> None:
        self.position = 0  # how many events it has seen
        self.ledger = Ledger()
        self.slips = Slips()
        self.audits: list[Audit] = []
        self.estimates: list[Estimate] = []
        # The positions just after the last event of a kind: what a person said of one row,
        # a change that may touch every row, an estimate, and the end of an audit.
        self.said_at = self.changed_at = self.estimated_at = self.ended_at = 0
        self.failures = 0  # how many audits have failed since the last such change
        self.grown_at = 0  # the position just after a label was last added
        self.views_at = 0  # the position just after the last change of the extra views or the hints
        for event in log:
            self.apply(event)

    def apply(self, event: Event) -> None:
        self.position += 1
        was_running, classes = self.running_audit, self.ledger.classes
        self.ledger.apply(event)
        if self.ledger.classes > classes:
            self.grown_at = self.position
        for audit in self.audits:
            audit.apply(event)
        match event:
            case Answered() | Skipped() | Disputed() | RecheckSkipped():
                self.said_at = self.position
            case OpinionsChanged(row) if not self.is_being_judged(row):
                self._count_slips([row])
            case Configured():
                self.config, self.changed_at, self.failures = event, self.position, 0
                if event.relabel is not None:
                    self._count_slips(self.ledger.opinions)
            case Imported() | BulkLabeled():
                self.changed_at, self.failures = self.position, 0
            case ViewsChanged() | Predicted() | Named():
                self.views_at = self.position
            case Estimate():
                self.estimates.append(event)
                self.estimated_at = self.position
            case AuditStarted():
                if (earlier := self.running_audit) is not None:  # only in logs of release 0.1.0
                    earlier.void("A later audit took its place.")
                self.audits.append(Audit(len(self.audits) + 1, event, self.config, self.ledger))
            case AuditEnded():
                self.ended_at = self.position
                self.failures += event.status == "failed"
        if self.running_audit is not was_running:
            self._change_audits(was_running, self.running_audit)

    @property
    def hints_alone(self) -> list[str]:
        """What the machine's labels come from while no row has one: "names" or "predictions"."""
        hints = self.ledger.hints
        if not hints or self.config.propagator not in ("stack", None) or self.ledger.has_labels:
            return []
        return ["names"] * (hints.names is not None) + ["predictions"] * bool(hints.predictions)

    @property
    def estimate(self) -> Estimate | None:
        return self.estimates[-1] if self.estimates else None

    @property
    def running_audit(self) -> Audit | None:
        """The audit under way. There is one at most."""
        return next((audit for audit in reversed(self.audits) if audit.running), None)

    @property
    def certificate(self) -> Certificate | None:
        """The best certificate that stands, or else the newest stale one.

        A pool's certificates all hold at once, so an audit that merely says less displaces none.
        """
        if standing := self._standing():
            return min(standing, key=self._weakness)
        return next((c for audit in reversed(self.audits) if (c := audit.certificate())), None)

    @property
    def certified(self) -> bool:
        """Whether a certificate stands that meets the target."""
        return any(self._meets_target(c) and not self._could_grow(c) for c in self._standing())

    @property
    def goal(self) -> str | None:
        return goal_of(self.config)

    @property
    def found_nothing(self) -> bool:
        """Whether a search has ended with a bound on a label that no row has been given."""
        return self.config.find is not None and any(
            (found.find, found.precision_bound) == (self.config.find, None)
            and found.audit_size >= min(LAST_LOOK, self.audits[found.audit - 1].population)
            for found in self._standing()
        )

    @property
    def forecast(self) -> int:
        """The answers that the goal may still take, or 0 while that cannot be told."""
        estimate = self.estimate
        is_sound = estimate and estimate.answers >= FIRST_FORECAST and not self.running_audit
        return (estimate.forecast or 0) if estimate and is_sound else 0

    @property
    def is_dear(self) -> bool:
        least, most = DEAR_ANSWERS
        return self.forecast >= min(max(DEAR_SHARE * self.ledger.rows, least), most)

    @property
    def out_of_reach(self) -> bool:
        """Whether a target error for all rows takes so much that a part should be offered."""
        if self.goal != POOL_ERROR or self.estimate is None or self.certified:
            return False
        left = self.budget_left
        return self.is_spent or self.is_dear or (left is not None and self.forecast > left)

    @property
    def certifying_audit(self) -> Audit | None:
        """The audit behind the pool's certificate, while that stands."""
        certificate = self.certificate
        return (
            None if certificate is None or certificate.stale else self.audits[certificate.audit - 1]
        )

    def certified_rows(self) -> Bools:
        """The rows that the standing certificate is about, which are none without one."""
        certificate, audit = self.certificate, self.certifying_audit
        if audit is None or certificate is None or audit.start.tiers is None:
            return np.full(self.ledger.rows, audit is not None)
        return audit.start.tiers <= (certificate.tier or 0)

    def certified_labeling(self) -> Labeling | None:
        return audit.frozen.labeling() if (audit := self.certifying_audit) else None

    @property
    def allowed_wrong(self) -> int | None:
        """The target, in rows."""
        target = self.config.target_error
        return None if target is None else allowed_wrong(target, self.ledger.rows)

    @property
    def budget_left(self) -> int | None:
        """Open rows and rechecks reserve their part of the budget."""
        budget, ledger = self.config.budget, self.ledger
        if budget is None:
            return None
        return max(budget - ledger.spent - len(ledger.open) - ledger.rechecks.reserved, 0)

    @property
    def is_spent(self) -> bool:
        """Whether the budget allows no further answer. A recheck may be open and never be asked."""
        return self.config.budget is not None and self.ledger.spent >= self.config.budget

    def next_delta(self) -> float:
        """The chance of a false statement that the next audit may spend."""
        return next_share([audit.share for audit in self.audits]) * (1 - self.config.confidence)

    def auditing(self, row: int) -> bool:
        """Whether the running audit has asked this row."""
        return (audit := self.running_audit) is not None and row in audit.sample.places

    def is_being_judged(self, row: int) -> bool:
        """Whether the running audit has drawn this row, and keeps all that is said of it secret."""
        return self.ledger.fallible and self.auditing(row)

    def blind(self, row: int) -> bool:
        """Whether any audit asked this row. A new answer to it may count, even after the end."""
        if row in self.ledger.draws and self.ledger.draws[row].strategy == AUDIT:
            return True
        return any(asked.purpose == AUDIT for asked in self.ledger.rechecks.of_row.get(row, ()))

    def withheld(self) -> set[int]:
        """The rows whose label nobody may see, since an audit has asked them and may ask again."""
        rows = {row for row in self.ledger.open | self.ledger.skipped if self.blind(row)}
        if self.ledger.fallible and (audit := self.running_audit) is not None:
            rows |= audit.sample.places.keys() - self.ledger.ruled
        return rows

    def waiting_for_admin(self, state: RowState) -> set[int]:
        """The skipped or the disputed rows, without the disputes that a recheck may yet settle."""
        rows = self.ledger.rows_in(state)
        if state is RowState.DISPUTED:
            rows -= self.ledger.rechecks.open
            return {row for row in rows if not self.is_being_judged(row)}
        return rows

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
        if (running := self.running_audit) is not None:
            # An audit for more of the confident rows must not hold up those that are certified.
            is_vain = self.is_spent and running.start.claim == CONFIDENT and self.certifying_audit
            gives_up = AuditEnded(running.number, "failed") if is_vain else None
            return running.verdict(self.is_spent) or gives_up
        able = next((audit for audit in self.resumable if audit.can_go_on(self.config)), None)
        return None if able is None or self.certified else AuditResumed(able.number)

    @property
    def resumable(self) -> list[Audit]:
        """The ended audits whose terms are those of the pool's goal, newest first."""
        # With trusted annotators, a later audit has used up rows that an earlier one might draw.
        recent = reversed(self.audits if self.ledger.fallible else self.audits[-1:])
        return [audit for audit in recent if audit.serves(self.config)]

    def _change_audits(self, ended: Audit | None, begun: Audit | None) -> None:
        if ended is not None:
            self._count_slips(ended.sample.places)
            for earlier in self.audits[: ended.number - 1]:
                if ended.status != "cancelled" and contradicts(ended, earlier, self.ledger):
                    earlier.void(f"Audit {ended.number} found more wrong labels than this allows.")
        held_back = begun.sample.places if begun is not None and self.ledger.fallible else ()
        for audit in self.audits:
            audit.frozen.held_back = () if audit is begun else held_back

    def _count_slips(self, rows: Iterable[int]) -> None:
        samples = [audit.sample for audit in self.audits if audit.frozen.fallible]
        for row in rows:
            decided = [s for s in samples if row in s.places and s.mark_of(row) != OPEN]
            self.slips.update(row, self.ledger, [n for s in decided for n in s.asked[row][:1]])

    def _standing(self) -> list[Certificate]:
        return [c for audit in reversed(self.audits) if (c := audit.certificate()) and not c.stale]

    def _could_grow(self, certificate: Certificate) -> bool:
        """Whether it leaves rows out, and the budget has since been raised enough to try again."""
        budget = self.audits[certificate.audit - 1].budget or 0
        is_raised = (self.config.budget or 0) >= MORE_BUDGET * budget
        return is_raised and certificate.rows < self.ledger.rows

    def _meets_target(self, certificate: Certificate) -> bool:
        config, goal = self.config, self.goal
        if (
            goal in (None, SHARES)
            or certificate.stale
            or certificate.confidence < config.confidence
        ):
            return False
        if certificate.rows < self.ledger.rows and goal != CONFIDENT:
            return False
        is_about_it = goal != FOUND or certificate.find == config.find
        return is_about_it and certificate.reaches(targets_of(config))

    def _weakness(self, certificate: Certificate) -> tuple[float, ...]:
        """Certificates that say more about the pool's goal sort first."""
        config = self.config
        recall = certificate.recall_bound if certificate.find == config.find else None
        return (
            not self._meets_target(certificate),
            certificate.confidence < config.confidence,
            self.goal == CONFIDENT and not certificate.reaches(targets_of(config)),
            -certificate.rows,
            1 if recall is None else -recall,
            0 if recall is None else certificate.missed_at_most or 0,
            certificate.wrong_at_most,
        )
