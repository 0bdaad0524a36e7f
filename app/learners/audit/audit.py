"""The state of one audit, which follows from the log: its next draw, verdict and certificate."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from app.learners.audit.balance import Balance
from app.learners.audit.certificate import Certificate
from app.learners.audit.classes import class_results
from app.learners.audit.frozen import FREE_CORRECTIONS, Frozen
from app.learners.audit.reckoning import Reckoning, terms_of_parts
from app.learners.audit.sample import AUDIT, WRONG, Sample
from app.learners.audit.shares import Share, share_intervals, share_stakes
from app.learners.audit.standing import Standing
from app.learners.audit.trusted_sample import TrustedSample
from app.learners.audit.verdict_sample import VerdictSample
from app.learners.claims import CONFIDENT, POOL_ERROR, SHARES, claim_named
from app.learners.claims.claim import Targets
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
from app.learners.goals import goal_of, targets_of
from app.learners.ledger import Ledger

__all__ = ["Audit", "Certificate"]


class Audit:
    def __init__(self, number: int, start: AuditStarted, config: Configured, ledger: Ledger):
        self.number, self.start = number, start
        self.status = "running"
        self.reason: str | None = None  # Why the audit no longer applies to the pool, if so.
        self.targets = targets_of(config) if start.size is None else Targets()
        self.budget = self._budget_now = config.budget  # The first is as of when it last ran.
        self.confidence, self._pool_rows = config.confidence, config.rows
        self.annotators, self.meanings = config.annotators, config.meanings
        self.frozen = Frozen(start, ledger)
        kind = VerdictSample if self.frozen.fallible else TrustedSample
        self.sample: Sample = kind(self.frozen, ledger, start)
        self.population = int(np.count_nonzero(self.frozen.weights))
        self._ledger, self._classes = ledger, config.classes
        # The class number of today for each of those at the freeze.
        self.classes_now = list(range(config.classes))
        self.merged: set[int] = set()  # Today's labels that have taken in another since then.
        self._is_renumbered = False
        # While people could name any label at each draw, one that is added changes no earlier draw.
        # It is not the frozen label, so an answer with it disagrees. But where a row has several
        # labels, it sets the earlier answers aside. It also puts answers to a closed set in doubt.
        self._allows_new_labels = config.open_labels and not (
            ledger.task.is_multi or ledger.has_closed_answers
        )
        self.evidence_hashes: list[str] = []  # One for each version that was downloaded.
        self.counted = 0  # The number of draws that its certificate rests on.
        self._reckoning = self._new_reckoning()
        self._standings: dict[tuple[int, bool, int], Standing] = {}  # until the next event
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
        self._standings.clear()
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
                self.status, self.budget = "running", self._budget_now
            case _:
                self.frozen.apply(event)
                self.sample.apply(event)
        if self.frozen.is_lost:
            self.void("Some of the labels of rows were changed after the labeling was frozen.")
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
        if is_sequential and is_waiting and not fills and self._passes(hopeful=True):
            return None
        claim = self._reckoning.claim
        hoped = self._balances(len(self.sample), hopeful=True) if claim.is_ordered else []
        return self.sample.next_draw(claim.part_under_test(hoped))

    def verdict(self, is_spent: bool) -> AuditEnded | None:
        """Return the event that ends a running audit, or None if it must go on.

        `is_spent` says that the budget allows no further answer, and none is awaited.
        """
        decided, claim = self.sample.unbroken(), self._reckoning.claim
        if self.start.size is not None:
            return AuditEnded(self.number, "complete") if decided >= self.start.size else None
        if self._passes(hopeful=False):
            return AuditEnded(self.number, "passed")
        hoped = self._balances(len(self.sample), hopeful=True)
        progress = len(self.sample) / (self.start.expected or np.inf)
        is_over = claim.is_hopeless(hoped, self.targets, progress)
        is_over |= decided == self.population and not claim.is_shown(hoped, self.targets)
        if not is_over and not is_spent:
            return None
        status = claim.cut_short(self._balances(decided, hopeful=False), is_spent and not is_over)
        return AuditEnded(self.number, status) if status else None

    def serves(self, config: Configured) -> bool:
        """Whether it is a sequential audit for the goal in `config`, whose draws still count."""
        is_sound = self.reason is None and not self._is_renumbered
        return self.start.size is None and is_sound and self._tests(config)

    def can_go_on(self, config: Configured) -> bool:
        """Whether more draws could add to an audit that `serves` this goal."""
        if self.start.claim == SHARES:
            return config.budget != self.budget and self.counted < self.population
        return self.start.claim != CONFIDENT

    def shares(self) -> list[Share] | None:
        """An interval for each label's true share, while a certificate of all rows stands."""
        if (stakes := self.share_stakes()) is None:
            return None
        now, frozen = self._standing(self.counted, hopeful=False), self.frozen
        task, delta = self._ledger.task, self.start.delta
        return share_intervals(frozen.labels, frozen.weights, now, stakes, delta, task)

    def share_stakes(self) -> list[float] | None:
        certificate, frozen, start = self.certificate(), self.frozen, self.start
        if certificate is None or certificate.stale or start.tiers is not None:
            return None
        risks, draws = 1 - start.confidence, start.size or start.expected or 1
        task = self._ledger.task
        return share_stakes(frozen.labels, frozen.weights, risks, task, draws, start.delta)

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
        if not now.reaches(self.targets):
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
            "claim": self.start.claim,
            "target_error": self.targets.error,
            "target_recall": self.targets.recall,
            "target_precision": self.targets.precision,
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
            "rows": self._pool_rows,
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
            "classes": class_results(frozen, sample, self._ledger.task, self.confidence, running),
            "shares": self.shares(),
        }

    def _certify(self) -> Certificate:
        return Certificate(
            **self._reckoning.statement(self._standing(self.counted, hopeful=False)),
            confidence=self.confidence,
            stale=False,
            audit=self.number,
            annotators=self.annotators,
            corrections=len(self.frozen.corrections()),
        )

    def _passes(self, hopeful: bool) -> bool:
        """Whether the targets are shown to hold. If `hopeful`, every open row is taken to agree."""
        if not hopeful and self._ledger.unconfirmed == self._ledger.rows:
            return False  # A certificate is stale while no answer stands.
        counted = len(self.sample) if hopeful else self.sample.unbroken()
        return self._reckoning.claim.is_shown(self._balances(counted, hopeful), self.targets)

    def _balances(self, counted: int, hopeful: bool) -> list[Balance]:
        return self._reckoning.balances(self._standing(counted, hopeful))

    def _standing(self, counted: int, hopeful: bool) -> Standing:
        hopeful &= self._ledger.is_waiting or self.sample.unbroken() < counted
        if (key := (counted, hopeful, len(self.frozen.held_back))) not in self._standings:
            self._standings[key] = self.sample.standing(counted, hopeful)
        return self._standings[key]

    def _is_refuted(self) -> bool:
        if self._last is None or self.running or self.frozen.held_back:
            return False
        if len(rows := self.frozen.found_wrong()) <= FREE_CORRECTIONS:
            return False
        right, balances = self.frozen.final(rows), self._balances(self.counted, hopeful=False)
        return any(
            np.sum(account.frozen[rows] & account.part.loses(right))
            > max(FREE_CORRECTIONS, balance.upper)
            for account, balance in zip(self._reckoning.accounts, balances, strict=True)
        )

    def _new_reckoning(self) -> Reckoning:
        start, terms = self.start, terms_of_parts(self.start.parts, self.start.stakes)
        claim = claim_named(start.claim)(len(terms), self._find, lambda: self._ledger.task)
        frozen = self.frozen
        return Reckoning(claim, terms, start.delta, frozen.labels, start.tiers, frozen.weights)

    @property
    def _find(self) -> int | None:
        """Today's class number of the label that the audit is about."""
        return None if self.start.find is None else self.classes_now[self.start.find]

    def _tests(self, config: Configured) -> bool:
        """Whether a sequential audit's terms are those of the goal in `config`."""
        goal, claim = goal_of(config), self.start.claim
        is_goal = claim == goal or (claim, goal) == (POOL_ERROR, CONFIDENT)
        terms = targets_of(config), config.confidence, config.annotators
        is_same = terms == (self.targets, self.confidence, self.annotators)
        return is_goal and is_same and self._find in (None, config.find)

    def _end(self, status: str) -> None:
        self.status = status
        if status in ("passed", "complete"):
            self.counted = self.sample.unbroken() if self.start.size is None else self.start.size
            self.sample.seal()
            self._standings.clear()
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
            self.frozen.relabel(self._ledger.renumbering)
            self.sample.relabel(self._ledger.renumbering)
            self.classes_now = [config.relabel[number] for number in self.classes_now]
            sizes = Counter(config.relabel)
            self.merged = {config.relabel[number] for number in self.merged}
            self.merged |= {number for number, size in sizes.items() if size > 1}
            kept, self._is_renumbered = len(sizes), True
        self._classes = config.classes
        self._allows_new_labels &= config.open_labels
        self._budget_now = config.budget
        self.budget = config.budget if self.running else self.budget
        if config.relabel is not None:
            self._reckoning = self._new_reckoning()
        if config.rows != self._pool_rows:
            change = "added" if config.rows > self._pool_rows else "removed"
            self.void(f"Rows were {change} after the labeling was frozen.")
        elif config.classes > kept and not self._allows_new_labels:
            self.void("A label was added after the labeling was frozen.")
        elif config.meanings != self.meanings:
            self.void("A label was given another meaning after the labeling was frozen.")
        elif self._find is not None and self.classes_now.count(self._find) > 1:
            self.void("The label that the audit is about was merged with another.")
        elif self.running and config.annotators != self.annotators:
            self.void("The option `annotators` changed during the audit.")
        elif self.running and self._is_renumbered:
            self.void("Labels were merged during the audit.")
        elif self.running and self.start.size is None and not self._tests(config):
            self.void("The target or the confidence changed during the audit.")

    def void(self, reason: str) -> None:
        """Stop following the pool. A certificate that the audit gave is stale from now on."""
        self.reason = self.reason or reason
        if self.running:
            self.status = "cancelled"
