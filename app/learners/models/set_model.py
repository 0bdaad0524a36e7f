"""The fitted stack of a pool whose rows have several labels. docs/multi-label.md describes it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, logit

from app.arrays import Bools, Floats, Ints
from app.geometry.matrices import spans
from app.learners.hints import Predictions
from app.learners.labeling import Guesses
from app.learners.models.kernel import Basis
from app.learners.models.model import CHUNK_ROWS
from app.learners.models.ridge import whitener
from app.learners.models.set_rule import SetRule
from app.learners.models.set_signs import Signs
from app.learners.models.views import Features
from app.learners.partial_labels import PartialLabels
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import blank, ticked, unpacked

SUREST = 1e-5
# The chances are fitted to answers, which slip. The true labels' log-odds are this multiple.
SHARPER = 1.5


@dataclass(frozen=True)
class SetModel:
    """One kernel regression scores all labels. A logistic one joins each score with other signs."""

    fitted_on: str
    members: dict[str, float]
    ridge: float
    basis: Basis
    coefficients: Floats  # Its shape is [centers, labels].
    usual: Floats  # Each label's score far from every center.
    signs: Signs
    weights: Floats  # Those of a label's score and its signs in its log-odds,
    offsets: Floats  # and each label's own part of them.
    rule: SetRule
    # The rows that it was fitted to, the centers first. For each of their labels: whether the row
    # has it, whether that is known, and its chance had the fit not seen the row.
    rows: Ints
    has: Bools
    is_known: Bools
    held_out: Floats

    def chances(self, features: Features, rows: Ints, left_out: bool = False) -> Floats:
        """Each row's chance of each label. With `left_out`, no row's own labels count for it."""
        scores = self.basis.at(features, rows) @ self.coefficients + self.usual
        odds = self.weights[0] * scores + self.offsets
        for weight, sign in zip(self.weights[1:], self.signs.at(features, rows), strict=True):
            odds += weight * sign
        chances: Floats = expit(odds).clip(SUREST, 1 - SUREST).astype(np.float32)
        if left_out:
            _, among, fitted = np.intersect1d(rows, self.rows, return_indices=True)
            chances[among] = self.held_out[fitted]
        return chances

    def chances_of(self, features: Features, rows: Ints, label: int) -> Floats:
        chances = np.empty(len(rows), np.float32)
        for span in spans(len(rows), CHUNK_ROWS):
            chances[span] = self.chances(features, rows[span])[:, label]
        return chances

    def record_of(self, label: int) -> tuple[Bools, Floats]:
        """Whether each fitted row has the label, where that is known, and its left-out chance."""
        is_known = self.is_known[:, label]
        return self.has[is_known, label], self.held_out[is_known, label]

    def guesses(
        self,
        features: Features,
        rows: Ints,
        left_out: bool = False,
        partial: PartialLabels | None = None,
    ) -> Guesses:
        """Each row's set and its chance of being exactly right. `partial` ticks are kept."""
        classes = len(self.usual)
        ticks, confidence = blank(len(rows), classes), np.empty(len(rows), np.float32)
        for span in spans(len(rows), CHUNK_ROWS):
            chances = self.chances(features, rows[span], left_out)
            if partial is not None:
                chances = with_ticks(chances, rows[span], partial)
            sets, confidence[span] = self.rule.choose(chances)
            ticks[span] = ticked(sets)
        task, answers = MultiLabel(classes).listing(ticks)
        return Guesses(answers, confidence, task)

    def slip_odds(self, features: Features, rows: Ints, answers: Bools) -> Floats:
        """By what factor the other rows raise the odds that each answer has one label wrong.

        A slip is taken to leave out one of a row's labels as often as it adds another.
        """
        odds = (SHARPER * logit(self.chances(features, rows, left_out=True))).clip(-9, 9)
        against = np.exp(np.where(answers, -odds, odds))
        size = answers.sum(axis=1, keepdims=True)
        ways = np.where(answers, len(self.usual) - size + 1, size + 1)
        return np.asarray((against / ways).sum(axis=1) / 2)

    def covariance(self, features: Features, rows: Ints) -> Floats:
        """The posterior covariance among `rows`, which is the same for every label."""
        basis = self.basis
        explained = basis.at(features, rows) @ whitener(basis.gram(), self.ridge).T
        prior = Basis.around(features, rows, basis.views, basis.kernel).gram()
        return prior - explained @ explained.T

    def for_new_rows(self, predictions: Mapping[str, Predictions]) -> Self:
        """The same model, for rows outside the pool, of which other models have predicted this."""
        return replace(self, signs=replace(self.signs, predictions=predictions))


def with_ticks(chances: Floats, rows: Ints, partial: PartialLabels) -> Floats:
    """These rows' chances, with 0 or 1 for the labels that people have ticked."""
    if not len(partial.rows):
        return chances
    places = partial.rows.searchsorted(rows).clip(max=len(partial.rows) - 1)
    is_ticked = (partial.rows[places] == rows)[:, None]
    yes, no = unpacked(partial.ticks[places], chances.shape[1])
    return np.where(is_ticked & (yes | no), yes, chances)
