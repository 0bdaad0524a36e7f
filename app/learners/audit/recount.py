"""Work out an audit's draws and its bound anew from its record, and say what does not agree."""

from dataclasses import replace
from typing import Any

import numpy as np

from app.arrays import UNKNOWN
from app.errors import Unverified
from app.learners.audit.balance import PartTerms
from app.learners.audit.draws import HEAVIEST, Draws, TieredDraws
from app.learners.audit.frozen import frozen_digest
from app.learners.audit.reckoning import Reckoning
from app.learners.audit.record import AuditRecord, Draw
from app.learners.audit.sample import AGREED
from app.learners.audit.shares import share_intervals
from app.learners.audit.standing import Basis, Standing, said_instead, said_of
from app.learners.audit.verdict_sample import outcome
from app.learners.claims import CLAIMS, FOUND, claim_named
from app.learners.knowledge import Verdict, verdict_of

# The fields of a certificate that only some claims fill, as all others leave them.
UNCLAIMED: dict[str, Any] = {"scope": "all"} | dict.fromkeys(
    ("tier", "find", "recall_bound", "precision_bound", "missed_at_most")
)


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Unverified(fault)


class Recount:
    def __init__(self, record: AuditRecord) -> None:
        self._record, self._terms = record, record.terms
        self._certificate = record.terms.certificate
        self._fallible = self._certificate.annotators == "fallible"
        self._task, self._frozen = record.frozen_today()
        self._counted = record.draws[: self._certificate.audit_size]
        self._merged_draws = set(record.terms.merged_draws)
        self._parts = record.terms.parts or [PartTerms(1.0, record.terms.stakes)]
        self._drawable = record.weights[record.weights > 0].astype(np.int64)

    def check(self) -> None:
        """Raises `Unverified` at the first thing that is amiss."""
        self._check_terms()
        self._check_draws()
        for draw in self._record.draws:
            self._check_outcome(draw)
        self._check_labels()
        self._check_bound()

    def _check_terms(self) -> None:
        record, terms, certificate = self._record, self._terms, self._certificate
        require(
            frozen_digest(
                record.frozen, record.frozen_task, record.weights, record.tiers, terms.rules
            )
            == terms.labeling_hash,
            "The frozen labels or their weights are not those whose hash the terms give.",
        )
        require(
            len(record.frozen) == len(record.final)
            and (len(record.frozen) == certificate.rows or record.tiers is not None),
            f"The certificate is about {certificate.rows:,} rows, but not the evidence.",
        )
        left = (1 - sum(terms.spent_before)) * (1 - certificate.confidence)
        require(
            len(terms.spent_before) == certificate.audit - 1
            and min(terms.spent_before, default=1) > 0
            and terms.delta <= left * (1 + 1e-9),
            "The audit takes a larger chance of a false claim than its confidence leaves it.",
        )
        require(terms.claim in CLAIMS, f"This fewlabel knows no claim {terms.claim!r}.")
        is_of_a_label = certificate.find in terms.label_places and len(self._parts) in (2, 3)
        require(terms.claim != FOUND or is_of_a_label, "The claim's label or its parts are amiss.")
        is_ordered, shares = claim_named(terms.claim).is_ordered, [p.share for p in self._parts]
        require(
            min(shares) > 0 and (max(shares) if is_ordered else sum(shares)) <= 1 + 1e-9,
            "The claim's parts take a larger chance of being false than the audit has.",
        )
        stakes = [stake for part in self._parts for stake in part.stakes]
        is_sound = all(0 < stake < 1 for stake in stakes + (terms.share_stakes or []))
        is_sound &= all(bool(part.stakes) == (terms.size is None) for part in self._parts)
        is_sound &= all((part.limit is not None) == is_ordered for part in self._parts)
        if terms.size is not None:
            is_sound &= len(set(self._drawable)) <= 1 and certificate.audit_size == terms.size
        require(
            is_sound and 0 <= record.weights.min() <= record.weights.max() <= HEAVIEST,
            "The stakes, the weights or the size are not those of a valid audit.",
        )

    def _check_draws(self) -> None:
        draws, drawn = self._record.draws, set[int]()
        require(
            self._certificate.audit_size == len(self._counted)
            and len(draws) <= len(self._drawable),
            f"The certificate rests on {self._certificate.audit_size:,} draws, and the evidence "
            f"has {len(draws):,}.",
        )
        order = Draws(self._terms.seed, self._record.weights, self._terms.rules)
        if self._record.tiers is not None:
            # The bound takes the draws in the seed's order, whatever order they were asked in.
            rows = [draw.row for draw in draws]
            is_drawable = all(0 <= row < len(self._frozen) for row in rows)
            require(
                is_drawable and len(set(rows)) == len(rows), "A draw is no row, or is repeated."
            )
            return
        for number, draw in enumerate(draws, start=1):
            drawn.add(row := order.after(drawn))
            require(draw.row == row, f"Draw {number} is row {draw.row}, but the seed gives {row}.")

    def _check_outcome(self, draw: Draw) -> None:
        """A draw may count as wrong for more reasons than its answers, but never as agreed."""
        row, frozen = draw.row, self._frozen[draw.row]
        standing, undone = self._record.opinions.get(row, ()), self._record.undone.get(row, [])
        verdict, merged = self._verdict(row), set(self._terms.merged)
        is_merged = bool(merged.intersection(self._task.labels_of(frozen)))
        if self._fallible:
            agrees = verdict.answer == frozen if verdict.ruled else self._is_accepted(draw)
        else:
            agrees = bool(draw.asked) and verdict.answer == frozen and not verdict.disputed
        require(agrees or not draw.agreed, f"Row {row} counts as agreed, but its answers differ.")
        has_story = undone or is_merged or self._terms.rules == 1 or not draw.asked
        has_story = has_story or any(said.ruling or said.answer == UNKNOWN for said in standing)
        require(
            draw.agreed or not agrees or has_story or draw not in self._counted,
            f"Row {row} counts as wrong, but its answers agree with the frozen label.",
        )
        require(
            row not in self._merged_draws or (is_merged and verdict.answer == frozen),
            f"Row {row} is among merged_draws, but no merge has joined its answer with its label.",
        )
        is_corrected = self._is_final(verdict) and (verdict.answer != frozen or is_merged)
        require(
            not draw.corrected or (is_corrected and not draw.agreed and not self._fallible),
            f"Row {row} counts as corrected, but no answer has corrected it.",
        )

    def _is_accepted(self, draw: Draw) -> bool:
        """Whether the verdict accepts the label. A rejection counts even if it was undone."""
        standing, frozen = self._record.opinions.get(draw.row, ()), self._frozen[draw.row]
        heard = [*standing, *self._record.undone.get(draw.row, [])]
        rejecting = {s.recheck for s in heard if s.answer not in (UNKNOWN, frozen) and not s.ruling}
        replied = rejecting | {said.recheck for said in standing if said.answer != UNKNOWN}
        return outcome([n in rejecting for n in draw.asked if n in replied]) == AGREED

    def _check_labels(self) -> None:
        record = self._record
        for row in record.opinions.keys() | np.flatnonzero(record.basis == Basis.ON_TRUST).tolist():
            verdict = self._verdict(row)
            require(
                verdict.answer in (UNKNOWN, record.final[row]),
                f"The final label of row {row} is not the one that its answers give.",
            )
            require(
                record.basis[row] != Basis.ON_TRUST or self._is_final(verdict),
                f"Row {row} is taken on trust, but it has no answer that is final.",
            )
        is_covered = (record.final == self._frozen) & (record.weights > 0)
        if self._fallible:
            is_covered[[draw.row for draw in self._counted if not draw.agreed]] = True
        for row in np.flatnonzero((record.basis == Basis.AUDITED) & ~is_covered)[:1]:
            raise Unverified(f"The final label of row {row} is not the one that was audited.")

    def _check_bound(self) -> None:
        record, terms, certificate = self._record, self._terms, self._certificate
        task, now = self._task, self._standing()
        claim = claim_named(terms.claim)(len(self._parts), certificate.find, lambda: task)
        require(len(claim.parts()) == len(self._parts), "The parts are not those of the claim.")
        frozen = self._frozen, record.tiers, record.weights
        found = Reckoning(claim, self._parts, terms.delta, *frozen).statement(now)
        said = f"bound the wrong rows at {found['wrong_at_most']:,}"
        said += f", which is {found['error_bound']:.2%}"
        if "recall_bound" in found:
            said = f"bound the recall at {found['recall_bound']:.2%}, and {said}"
        require(
            replace(certificate, **UNCLAIMED | found) == certificate,
            f"The draws have {found['audit_errors']:,} errors and {said}, with "
            f"{found['on_trust']:,} rows on trust. The certificate says otherwise.",
        )
        if terms.shares is not None:
            stakes = terms.share_stakes or []
            require(
                len(stakes) == len(terms.shares) == task.classes, "Not every label has a share."
            )
            shares = share_intervals(self._frozen, record.weights, now, stakes, terms.delta, task)
            require(
                np.allclose(shares, terms.shares, rtol=0, atol=1e-9),
                "The labels' shares are not those that the draws give.",
            )

    def _standing(self) -> Standing:
        record, frozen = self._record, self._frozen
        drawn = np.array([draw.row for draw in self._counted], np.int64)
        wrong, instead = np.array([not draw.agreed for draw in self._counted], np.bool_), []
        for row in drawn[wrong].tolist():
            heard = [*record.opinions.get(row, ()), *record.undone.get(row, [])]
            final, is_merged = record.final.item(row), row in self._merged_draws
            instead.append(said_instead(frozen.item(row), final, heard, self._task, is_merged))
        said, also = said_of(frozen[drawn], wrong, instead)
        rows = np.arange(len(frozen))
        corrected = np.isin(rows, [draw.row for draw in record.draws if draw.corrected])
        order = None
        if record.tiers is not None:
            draws = Draws(self._terms.seed, record.weights, self._terms.rules)
            order = TieredDraws(draws, record.weights, record.tiers).order(set(drawn.tolist()))
        return Standing(
            drawn, wrong, said, rows, record.final, record.basis, corrected, order, also
        )

    def _verdict(self, row: int) -> Verdict:
        opinions = self._record.opinions.get(row, ())
        return verdict_of(opinions, self._task, self._terms.majority_stands)

    def _is_final(self, verdict: Verdict) -> bool:
        is_undisputed = verdict.answer != UNKNOWN and not verdict.disputed
        return verdict.ruled if self._fallible else is_undisputed
