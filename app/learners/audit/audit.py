"""The state of one audit, which follows from the log: its next draw, verdict and certificate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from app.learners.audit.bounds import allowed_wrong, fixed_upper
from app.learners.audit.classes import class_results
from app.learners.audit.frozen import FREE_CORRECTIONS, Frozen
from app.learners.audit.sample import AGREED, AUDIT, WRONG, Sample
from app.learners.audit.sequential import SequentialTest
from app.learners.audit.trusted_sample import TrustedSample
from app.learners.audit.verdict_sample import VerdictSample
from app.learners.events import (
    Answered,
    Asked,
    AuditEnded,
    AuditResumed,
    AuditStarted,
    Configured,
    Event,
    EvidenceIssued,
    Forfeited,
    Rechecked,
)
from app.learners.ledger import Ledger


@dataclass(frozen=True)
class Certificate:
    """With this confidence, at most a share `error_bound` of the export's labels are wrong."""

    error_bound: float
    confidence: float
    audit_size: int
    audit_errors: int
    stale: bool
    audit: int  # The number of the audit that gave it.
    wrong_at_most: int  # The same bound, as a number of rows.
    rows: int
    reason: str | None = None  # Why it is stale, if it is.
    annotators: str = "trusted"  # Whether one answer was taken as the truth, or else "fallible".
    on_trust: int = 0  # So many rows count as right because a person gave their label.
    corrections: int = 0  # So many labels have been corrected since the freeze, outside the audit.
    # "confident" if it is about only `rows` of the rows, which are those of `tier` and lower tiers.
    scope: str = "all"
    tier: int | None = None
    # For a pool that looks for one label: its place among the labels, the least share of its rows
    # that have it in the export, and the least share of those with it that are right.
    find: int | None = None
    recall_bound: float | None = None
    precision_bound: float | None = None
    missed_at_most: int | None = None


class Audit:
    def __init__(self, number: int, start: AuditStarted, config: Configured, ledger: Ledger):
        self.number, self.start = number, start
        self.status = "running"
        self.reason: str | None = None  # Why the audit no longer applies to the pool, if so.
        self.target = config.target_error if start.size is None else None
        self.confidence, self._pool_rows = config.confidence, config.rows
        self.annotators, self._meanings = config.annotators, config.meanings
        self.frozen = Frozen(start, ledger)
        self.rows = int(np.count_nonzero(self.frozen.claimed))  # The claim is about this many rows.
        kind = VerdictSample if self.frozen.fallible else TrustedSample
        self.sample: Sample = kind(self.frozen, ledger, start)
        self._allowed = allowed_wrong(self.target or 0, self.rows)
        self._test = SequentialTest(start, self.frozen, self.sample, ledger, self._allowed)
        self.population = self._test.bets.population
        self._ledger, self._classes = ledger, config.classes
        # The class number of today for each of those at the freeze.
        self.classes_now = list(range(config.classes))
        self._merged = False
        self.evidence_hashes: list[str] = []  # One for each version that was downloaded.
        self.counted = 0  # The number of draws that its certificate rests on.
        self._upper: tuple[bytes, int] | None = None  # The last bound, with the draws behind it.
        self._last: Certificate | None = None  # The certificate as it was when the audit ended.

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def share(self) -> float:
        """The part of the pool's δ that this audit spends."""
        return self.start.delta / (1 - self.confidence)

    def apply(self, event: Event) -> None:
        """Update the audit for an event that the ledger has already applied."""
        if isinstance(event, Configured):
            self._configure(event)
        if isinstance(event, EvidenceIssued) and event.number == self.number:
            self.evidence_hashes.append(event.digest)
        if self.reason is not None:
            return
        match event:
            case Asked(_, why) | Rechecked(_, why) if self.running and why == AUDIT:
                self.sample.add(event)
            case Forfeited() if self.running:
                self.sample.add(event)
            case AuditEnded(self.number, status):
                self._end(status)
            case AuditResumed(self.number):
                self.status = "running"
            case _:
                self.frozen.apply(event)
                self.sample.apply(event)
        if isinstance(event, Answered) and self._is_refuted():
            self.void("More labels have been found wrong since the audit than its bound allows.")

    def next_step(self, fills: bool = False) -> Event | None:
        """Return what a running audit asks next, or None if the open rows may be enough.

        With `fills` it draws on regardless, to put rows between a person's answer and its recheck.
        """
        wanted = self.population if self.start.size is None else self.start.size
        if (row := self.sample.wanting_recheck(wanted)) is not None:
            return Rechecked(row, AUDIT)
        if len(self.sample) >= (self.population if fills else wanted):
            return None
        is_sequential, is_waiting = self.start.size is None, self._ledger.is_waiting
        if is_sequential and is_waiting and not fills and self._test.passes(hopeful=True):
            return None
        return self.sample.next_draw()

    def verdict(self) -> AuditEnded | None:
        """Return the event that ends a running audit, or None if it must go on."""
        if self.start.size is not None:
            complete = self.sample.unbroken() >= self.start.size
            return AuditEnded(self.number, "complete") if complete else None
        if self._test.passes(hopeful=False):
            return AuditEnded(self.number, "passed")
        return AuditEnded(self.number, "failed") if self._test.is_hopeless() else None

    def can_test(self, config: Configured) -> bool:
        """Whether more draws of this audit could certify the target in `config`."""
        terms = config.target_error, config.confidence, config.annotators
        same_terms = terms == (self.target, self.confidence, self.annotators)
        return self.target is not None and same_terms and self.reason is None and not self._merged

    def certificate(self) -> Certificate | None:
        """Return what the audit certifies about today's export, if it ever reached a bound."""
        if self._last is None:
            return None
        changed = "Labels or answers changed after the audit."
        if self.reason is not None or self.running:
            return replace(self._last, stale=True, reason=self.reason or changed)
        if self._ledger.fallible and not self.frozen.fallible:
            reason = "It takes answers on trust, and the pool's annotators are now fallible."
            return replace(self._last, stale=True, reason=reason)
        now = self._certify()
        if self.target is not None and now.wrong_at_most > self._allowed:
            return replace(now, stale=True, reason=changed)
        if self._ledger.unconfirmed == self._ledger.rows:
            return replace(now, stale=True, reason="None of the audit's answers stands any more.")
        return now

    def summary(self) -> dict[str, Any]:
        """While the audit runs, nothing here tells whether an answer agreed."""
        marks = self.sample.marks[: self.start.size]
        return {
            "number": self.number,
            "kind": "sequential" if self.start.size is None else "fixed",
            "status": self.status,
            "reason": self.reason,
            "size": self.start.size,
            "target_error": self.target,
            "confidence": self.confidence,
            "annotators": self.annotators,
            "asked": len(marks),
            "answered": self.sample.answered(len(marks)),
            "errors": None if self.running else int((marks == WRONG).sum()),
            "certificate": (certificate := self.certificate()) and asdict(certificate),
        }

    def report(self) -> dict[str, Any]:
        """Return the summary, together with what a reader needs in order to check it."""
        running, frozen, sample = self.running, self.frozen, self.sample
        return self.summary() | {
            "rows": self.rows,
            "population": self.population,
            "delta": self.start.delta,
            "stakes": self.start.stakes,
            "seed": self.start.seed,
            "labeling_hash": frozen.digest,
            "evidence_hashes": list(self.evidence_hashes),
            "rechecks": None if running else sum(len(a[1:]) for a in sample.asked.values()),
            "people": len({said.person for heard in sample.heard.values() for said in heard}),
            "corrected": None if running else len(sample.corrected()),
            "unaudited": None if running else frozen.unaudited(sample.rejected(self.counted)),
            "classes": class_results(frozen, sample, self._classes, self.confidence, running),
        }

    def _certify(self) -> Certificate:
        wrong = self.sample.marks[: self.counted] != AGREED
        left = max(self._wrong_at_freeze() - len(self.sample.corrected()), 0)
        unaudited = self.frozen.unaudited(self.sample.rejected(self.counted))
        unconfirmed = self.frozen.unconfirmed()
        most = min(left + unaudited, unconfirmed)
        return Certificate(
            error_bound=most / max(self.rows, 1),
            confidence=self.confidence,
            audit_size=len(wrong),
            audit_errors=int(wrong.sum()),
            stale=False,
            audit=self.number,
            wrong_at_most=most,
            rows=self.rows,
            annotators=self.annotators,
            on_trust=self._ledger.rows - unconfirmed,
            corrections=len(self.frozen.corrections()),
        )

    def _wrong_at_freeze(self) -> int:
        """The upper bound on the wrong labels among the rows that could be drawn."""
        wrong = self.sample.marks[: self.counted] != AGREED
        if self._upper is None or self._upper[0] != wrong.tobytes():
            if self.start.size is None:
                upper = self._test.bets.upper(self.sample.weights[: len(wrong)], wrong)
            else:
                upper = fixed_upper(self.population, len(wrong), int(wrong.sum()), self.start.delta)
            self._upper = wrong.tobytes(), upper
        return self._upper[1]

    def _is_refuted(self) -> bool:
        if self._last is None or self.running or self.frozen.held_back:
            return False
        return self.frozen.found_wrong() > max(FREE_CORRECTIONS, self._wrong_at_freeze())

    def _end(self, status: str) -> None:
        self.status = status
        if status in ("passed", "complete"):
            self.counted = self.sample.unbroken() if self.start.size is None else self.start.size
            self.sample.seal()
            self._last = self._certify()
        elif status == "failed":
            self.reason = "The audit could not show that the target is met."
        else:
            self.reason = "An admin cancelled the audit."

    def _configure(self, config: Configured) -> None:
        kept = self._classes
        if config.relabel is not None:
            # Merging labels turns no right label into a wrong one, so a bound still holds. But the
            # audit cannot go on, since further draws would be judged by other labels than the
            # earlier ones.
            self.frozen.relabel(config.relabel)
            self.sample.relabel(config.relabel)
            self.classes_now = [config.relabel[number] for number in self.classes_now]
            kept, self._merged = len(set(config.relabel)), True
        self._classes = config.classes
        if config.rows != self._pool_rows:
            change = "added" if config.rows > self._pool_rows else "removed"
            self.void(f"Rows were {change} after the labeling was frozen.")
        elif config.classes > kept:
            self.void("A label was added after the labeling was frozen.")
        elif config.meanings != self._meanings:
            self.void("A label was given another meaning after the labeling was frozen.")
        elif self.running and config.annotators != self.annotators:
            self.void("The option `annotators` changed during the audit.")
        elif self.running and self._merged:
            self.void("Labels were merged during the audit.")
        elif self.running and self.target is not None and not self.can_test(config):
            self.void("The target or the confidence changed during the audit.")

    def void(self, reason: str) -> None:
        """Stop following the pool. A certificate that the audit gave is stale from now on."""
        self.reason = self.reason or reason
        if self.running:
            self.status = "cancelled"
