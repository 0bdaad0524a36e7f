"""What the learner claims and estimates, with labels by name in place of its own numbers."""

from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import BaseModel

from app.definition.label_set import LabelSet
from app.learners.audit.audit import Audit, Certificate
from app.learners.claims import FOUND, SHARES
from app.learners.estimate.rare_labels import rare_labels
from app.learners.history import History
from app.learners.knowledge import Source
from app.tables.wording import counted, listed


class CertificateView(BaseModel):
    """With this confidence, at most a share `error_bound` of so many `rows` are wrong."""

    error_bound: float
    confidence: float
    audit_size: int
    audit_errors: int
    stale: bool
    audit: int
    wrong_at_most: int
    rows: int
    reason: str | None = None
    annotators: str = "trusted"
    on_trust: int = 0
    corrections: int = 0
    scope: str = "all"
    find: str | None = None  # The label that the next three are about.
    recall_bound: float | None = None
    precision_bound: float | None = None
    missed_at_most: int | None = None
    rare_labels: list[int] = []  # The ids of the labels that the warning is about.
    warning: str | None = None


class EstimateView(BaseModel):
    error: float
    low: float
    high: float
    answers: int
    forecast: int | None = None
    learning: int | None = None


class Remaining(BaseModel):
    """An estimate of the rows that have the label, and that nobody has given it yet."""

    rows: int
    low: int
    high: int


class ClaimViews:
    """It keeps the counts of an audit's labels, which are too slow to take after each answer."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._counts: dict[int, tuple[object, list[int]]] = {}
        self._found_at_freeze: tuple[object, int] | None = None

    def certificate(self, given: Certificate | None, labels: LabelSet) -> CertificateView | None:
        if given is None:
            return None
        audit = self.history.audits[given.audit - 1]
        find = None if audit.start.find is None else audit.classes_now[audit.start.find]
        named = _name(labels.as_meant(audit.meanings), find)
        view = CertificateView(**asdict(given) | {"find": named})
        # Audits of one label and of the shares bound the pool's error only by the way.
        is_other = audit.targets.error is None and audit.start.claim in (FOUND, SHARES)
        if given.stale or is_other:
            return view
        counts = self._label_counts(audit, given)
        rare = rare_labels(np.array(counts), given.wrong_at_most)
        rare = [at for at in rare if at != find or given.recall_bound is None]
        if rare:
            view.rare_labels = [labels.labels[at].id for at in rare]
            view.warning = (
                f"The certificate allows {counted(given.wrong_at_most, 'wrong row')}, so it says "
                f"little about {_rare(labels, rare)}: most such rows may be wrong or missed. "
                + self._cure(rare)
            )
        return view

    def summary(self, labels: LabelSet) -> dict[str, Any]:
        """The pool object's fields on its goal."""
        history, certificate = self.history, self.certificate(self.history.certificate, labels)
        config = history.config
        # An earlier estimate may be about other labels, or another target.
        estimate = history.estimate if history.estimated_at > history.changed_at else None
        rare, warning, remaining = [], None, None
        if certificate is not None and certificate.warning:
            rare, warning = certificate.rare_labels, certificate.warning
        elif estimate is not None and not history.certified and not history.ledger.is_growing:
            at_risk = [at for at in estimate.rare if at != config.find or not config.target_recall]
            if rare := [labels.labels[at].id for at in at_risk]:
                warning = (
                    f"The target error says little about {_rare(labels, at_risk)}: it could be met "
                    f"with most such rows wrong or missed. {self._cure(at_risk)}"
                )
        if estimate is not None and estimate.remaining is not None and config.find is not None:
            rows, low, high = estimate.remaining
            remaining = Remaining(rows=round(rows), low=int(low), high=int(np.ceil(high)))
        return {
            "certificate": certificate and certificate.model_dump(),
            "certified": history.certified,
            "out_of_reach": history.out_of_reach,
            "rare_labels": rare,
            "rare_warning": warning,
            "found": self._found(),
            "remaining": remaining and remaining.model_dump(),
        }

    def _cure(self, numbers: list[int]) -> str:
        config = self.history.config
        if numbers == [config.find] and config.target_recall is not None:
            return "The pool is now set to certify its recall."
        which = "it" if len(numbers) == 1 else "one of them"
        first = "close the set of labels, " if config.open_labels else ""
        return f"To be sure of {which}, {first}choose it under `find` and set a target_recall."

    def _found(self) -> int | None:
        """It stands still during an audit, or else it would tell whether an answer agreed."""
        find, audit = self.history.config.find, self.history.running_audit
        if find is None:
            return None
        if audit is None:
            ledger = self.history.ledger
            ticked = 0 if (partial := ledger.partial()) is None else len(partial.having(find))
            return int(np.count_nonzero(ledger.task.has(ledger.known, find))) + ticked
        if self._found_at_freeze is None or self._found_at_freeze[0] != (audit.number, find):
            frozen = audit.frozen.at_first
            found = frozen.task.has(frozen.labels[frozen.sources > Source.INFERRED], find).sum()
            self._found_at_freeze = (audit.number, find), int(found)
        return self._found_at_freeze[1]

    def _label_counts(self, audit: Audit, certificate: Certificate) -> list[int]:
        history = self.history
        version = history.changed_at, history.ended_at, certificate.corrections
        if audit.number not in self._counts or self._counts[audit.number][0] != version:
            counts = history.ledger.task.totals(audit.frozen.labeling().labels)
            self._counts[audit.number] = version, counts.tolist()
        return self._counts[audit.number][1]


def _name(labels: LabelSet, number: int | None) -> str | None:
    return label.name if (label := labels.at(number)) else None


def _rare(labels: LabelSet, numbers: list[int]) -> str:
    names = listed([labels.names[number] for number in numbers], most=5)
    return f"the rare label {names}" if len(numbers) == 1 else f"the rare labels {names}"
