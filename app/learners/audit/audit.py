"""The state of one audit, which follows from the log: its next draw, verdict and certificate."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from app.learners.audit.bounds import Bets, Game, allowed_wrong, fixed_upper
from app.learners.audit.classes import class_results
from app.learners.audit.frozen import Frozen
from app.learners.audit.sample import AGREED, OPEN, WRONG, Sample
from app.learners.events import (
    Asked,
    AuditEnded,
    AuditResumed,
    AuditStarted,
    Configured,
    Event,
    Forfeited,
)
from app.learners.ledger import Ledger

AUDIT = "audit"  # An audit's queries are logged with this name as their strategy.

# A sequential audit gives up when the logarithm of its wealth (see `Bets`) falls below a line. The
# line starts at HOPELESS, and rises by IMPATIENCE over the expected number of draws.
HOPELESS, IMPATIENCE = -3.0, 1.2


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


class Audit:
    def __init__(self, number: int, start: AuditStarted, config: Configured, ledger: Ledger):
        self.number, self.start = number, start
        self.status = "running"
        self.reason: str | None = None  # Why the audit no longer applies to the pool, if so.
        self.target = config.target_error if start.size is None else None
        self.confidence, self._pool_rows = config.confidence, config.rows
        self.frozen = Frozen(start, ledger)
        self.rows = int(np.count_nonzero(self.frozen.claimed))  # The claim is about this many rows.
        self.sample = Sample(self.frozen, ledger, start.seed)
        weights = self.frozen.weights[self.frozen.weights > 0]
        self.population = len(weights)
        self._bets = Bets(
            self.population,
            int(weights.sum()),
            int(weights.min(initial=255)),
            start.stakes,
            start.delta,
        )
        self._allowed = allowed_wrong(self.target or 0, self.rows)
        self._ledger, self._classes = ledger, config.classes
        self._merged = False
        self._counted: int | None = None  # The number of draws that its certificate rests on.
        # The last results are cached, each with the input that it was computed from.
        self._upper: tuple[bytes, int] | None = None
        self._played: tuple[tuple[int, bytes], Game] | None = None
        self._last: Certificate | None = None  # The certificate as it was when the audit ended.

    @property
    def running(self) -> bool:
        return self.status == "running"

    def apply(self, event: Event) -> None:
        """Update the audit for an event that the ledger has already applied."""
        if isinstance(event, Configured):
            self._configure(event)
        if self.reason is not None:
            return
        match event:
            case Asked(row, strategy) if self.running and strategy == AUDIT:
                self.sample.add(row, forfeited=False)
            case Forfeited(row) if self.running:
                self.sample.add(row, forfeited=True)
            case AuditEnded(self.number, status):
                self._end(status)
            case AuditResumed(self.number):
                self.status = "running"
            case _:
                self.frozen.apply(event)
                self.sample.apply(event)

    def next_draw(self) -> Asked | Forfeited | None:
        """Return the next draw of a running audit, or None if the open rows may be enough."""
        if len(self.sample) == (self.population if self.start.size is None else self.start.size):
            return None
        if self.start.size is None and self._ledger.open and self._passes(hopeful=True):
            return None
        row = self.sample.next_row()
        if row in self._ledger.answers or row in self._ledger.draws:
            return Forfeited(row)
        label, confidence = int(self.frozen.labels[row]), float(self.start.confidence[row])
        return Asked(row, AUDIT, prediction=label, confidence=confidence)

    def verdict(self) -> AuditEnded | None:
        """Return the event that ends a running audit, or None if it must go on."""
        if self.start.size is not None:
            complete = self.sample.unbroken() == self.start.size
            return AuditEnded(self.number, "complete") if complete else None
        if self._passes(hopeful=False):
            return AuditEnded(self.number, "passed")
        return AuditEnded(self.number, "failed") if self._is_hopeless() else None

    def can_test(self, config: Configured) -> bool:
        """Whether more draws of this audit could certify the target in `config`."""
        same_terms = (config.target_error, config.confidence) == (self.target, self.confidence)
        return self.target is not None and same_terms and self.reason is None and not self._merged

    def certificate(self) -> Certificate | None:
        """Return what the audit certifies about today's export, if it ever reached a bound."""
        if self._last is None:
            return None
        if self.reason is not None:
            return replace(self._last, stale=True, reason=self.reason)
        now = self._certify()
        if self.target is not None and (self.running or now.wrong_at_most > self._allowed):
            return replace(now, stale=True, reason="Labels or answers changed after the audit.")
        if self._ledger.unconfirmed == self._ledger.rows:
            return replace(now, stale=True, reason="None of the audit's answers stands any more.")
        return now

    def summary(self) -> dict[str, Any]:
        marks = self.sample.marks
        return {
            "number": self.number,
            "kind": "sequential" if self.start.size is None else "fixed",
            "status": self.status,
            "reason": self.reason,
            "size": self.start.size,
            "target_error": self.target,
            "confidence": self.confidence,
            "asked": len(marks),
            "answered": int((marks != OPEN).sum()),
            "errors": int((marks == WRONG).sum()),
            "certificate": (certificate := self.certificate()) and asdict(certificate),
        }

    def report(self) -> dict[str, Any]:
        """Return the summary, together with what a reader needs in order to check it."""
        return self.summary() | {
            "rows": self.rows,
            "population": self.population,
            "delta": self.start.delta,
            "stakes": self.start.stakes,
            "seed": self.start.seed,
            "labeling_hash": self.frozen.digest(),
            "corrected": self.sample.corrected(),
            "unaudited": self.frozen.unaudited(),
            "classes": class_results(self.frozen, self.sample, self._classes, self.confidence),
        }

    def _passes(self, hopeful: bool) -> bool:
        """Whether the target is shown to hold. If `hopeful`, every open row is taken to agree."""
        hoped = len(self._ledger.open) if hopeful else 0
        if self._ledger.unconfirmed - hoped <= self._allowed:
            return True
        counted = len(self.sample) if hopeful else self.sample.unbroken()
        return self._game(hopeful).won_after <= counted

    def _is_hopeless(self) -> bool:
        if np.count_nonzero(self.sample.marks == WRONG) >= self._too_many(hopeful=True):
            return True
        line = HOPELESS + IMPATIENCE * len(self.sample) / (self.start.expected or np.inf)
        # Open rows may be all that is missing, however late it is.
        return self._game(hopeful=True).log_wealth < line and not self._passes(hopeful=True)

    def _game(self, hopeful: bool) -> Game:
        """Play the betting test on all draws so far, counting open rows as agreeing."""
        too_many, wrong = self._too_many(hopeful), self.sample.marks == WRONG
        if self._played is None or self._played[0] != (too_many, wrong.tobytes()):
            game = self._bets.play(too_many, self.sample.weights, wrong)
            self._played = (too_many, wrong.tobytes()), game
        return self._played[1]

    def _too_many(self, hopeful: bool) -> int:
        """Return the fewest wrong rows, among those that can be drawn, that break the target."""
        return self._allowed + 1 - self.frozen.unaudited(hopeful)

    def _certify(self) -> Certificate:
        wrong = self.sample.marks[: self._counted] != AGREED
        size, errors = len(wrong), int(wrong.sum())
        if self._upper is None or self._upper[0] != wrong.tobytes():
            if self.start.size is None:
                upper = self._bets.upper(self.sample.weights[:size], wrong)
            else:
                upper = fixed_upper(self.population, size, errors, self.start.delta)
            self._upper = wrong.tobytes(), upper
        left = max(self._upper[1] - self.sample.corrected(), 0)
        most = min(left + self.frozen.unaudited(), self._ledger.unconfirmed)
        bound = most / max(self.rows, 1)
        return Certificate(
            bound, self.confidence, size, errors, False, self.number, most, self.rows
        )

    def _end(self, status: str) -> None:
        self.status = status
        if status in ("passed", "complete"):
            self._counted = self.sample.unbroken()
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
            kept, self._merged = len(set(config.relabel)), True
        self._classes = config.classes
        if config.rows != self._pool_rows:
            change = "added" if config.rows > self._pool_rows else "removed"
            self.void(f"Rows were {change} after the labeling was frozen.")
        elif config.classes > kept:
            self.void("A label was added after the labeling was frozen.")
        elif self.running and self._merged:
            self.void("Labels were merged during the audit.")
        elif self.running and self.target is not None and not self.can_test(config):
            self.void("The target or the confidence changed during the audit.")

    def void(self, reason: str) -> None:
        """Stop following the pool. A certificate that the audit gave is stale from now on."""
        self.reason = self.reason or reason
        if self.running:
            self.status = "cancelled"
