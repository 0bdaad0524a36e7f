"""The chance that a label which a row came with is wrong, judged by all the other labels.

Three signs speak against a label. The answers to rows that were checked tell what each is worth in
this pool, and which labels are wrong more often than the signs say.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints
from app.geometry.matrices import distance_columns, distance_rows, spans
from app.learners.models.calibration import logistic_fit, margins
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.models.ridge import one_hot
from app.learners.models.views import Features, main_points

# The signs: by how much another label's leave-one-out score beats the label's own, how low its own
# is, and how much nearer the row lies to another label's mean. The first finds labels that were
# confused with a similar one, and the others find those that have nothing to do with their row.
# These are their weights in the log-odds of a wrong label before any check.
USUAL_WEIGHTS = np.array([5.0, 3.0, 2.0])
# The offset is the log-odds at these signs, which a label that looks right has. The checks are of
# labels with bad signs and say little about it, so it is held closely.
GOOD_SIGNS = np.array([-0.5, -0.7, 0])
DEVIATIONS = np.array([0.5, 2.0, 4.0, 3.0])  # of the offset, and of the weights
LABEL_DEVIATION = 0.5  # That of one label's log-odds from the others'.
LEAST_RATE = 0.003
FARTHEST = 2


@dataclass(frozen=True)
class Judged:
    """What a model says of some rows' given labels."""

    rows: Ints
    labels: Ints
    signs: Floats  # Its shape is [rows, signs].
    best: Ints  # The label that the model would give each row, had it not seen the given one.
    sureness: Floats  # and by what margin

    @classmethod
    def of(cls, model: Model, pool: Features, rows: Ints, labels: Ints) -> Self:
        signs, sureness = np.empty((len(rows), 3), np.float32), np.empty(len(rows), np.float32)
        best, points = np.empty(len(rows), np.int32), main_points(pool)
        counts = np.bincount(model.columns, minlength=len(model.classes))[:, None]
        means = one_hot(model.columns, len(counts)).T @ points[model.rows] / np.maximum(counts, 1)
        for span in spans(len(rows), CHUNK_ROWS):
            scores = model.left_out_scores(pool, rows[span])
            is_given = model.classes == labels[span, None]
            own, rival = (scores * is_given).sum(axis=1), np.where(is_given, -1, scores).max(axis=1)
            distances = distance_rows(points[rows[span]]) @ distance_columns(means)
            beyond = ((distances - distances.min(axis=1)[:, None]) * is_given).sum(axis=1)
            signs[span] = np.column_stack([rival - own, -own, beyond]).clip(-FARTHEST, FARTHEST)
            best[span], sureness[span] = model.classes[scores.argmax(axis=1)], margins(scores)
        return cls(rows, labels, signs, best, sureness)

    def part(self, chosen: Array) -> Self:
        return type(self)(*(values[chosen] for values in vars(self).values()))

    def first_offset(self) -> float:
        """The offset that the labels suggest without any check.

        Where the model is sure, it is nearly always right. So the share of labels that it
        contradicts among its surer half is taken for the share of wrong labels.
        """
        if not len(self.rows):
            return 0.0
        sure = self.sureness >= np.median(self.sureness)
        rate = np.clip(np.mean((self.best != self.labels)[sure]), LEAST_RATE, 0.5)
        odds = (self.signs - GOOD_SIGNS) @ USUAL_WEIGHTS
        return float(brentq(lambda offset: expit(offset + odds).mean() - rate, -50, 50))

    def chances(self, first_offset: float, answers: Ints) -> Floats:
        """Return each label's chance of being wrong. `answers` has UNKNOWN for an unchecked row."""
        checked: Bools = answers != UNKNOWN
        wrong, labels = answers[checked] != self.labels[checked], self.labels[checked]
        inputs = np.column_stack([np.ones(len(self.rows)), self.signs - GOOD_SIGNS])
        prior = np.append(first_offset, USUAL_WEIGHTS)
        odds = inputs @ logistic_fit(inputs[checked], wrong, prior, DEVIATIONS)
        expected, size = expit(odds[checked]), self.labels.max(initial=0) + 1
        surplus = np.bincount(labels, wrong - expected, size)
        evidence = np.bincount(labels, expected * (1 - expected), size) + LABEL_DEVIATION**-2
        odds += (surplus / evidence)[self.labels]
        # Right labels with very bad signs flatten the fit, which then expects too few wrong ones.
        # The first chances, scaled by how the checks bore them out, are a floor for that number.
        first = expit(inputs @ prior)
        floor = first[~checked].sum() * (wrong.sum() + 1) / (first[checked].sum() + 1)
        shortfall = floor / max(expit(odds[~checked]).sum(), 1e-9)
        return np.asarray(expit(odds + np.log(max(shortfall, 1))))


def judge_given(
    model: Model, pool: Features, given: Ints, answers: Ints, some: Ints
) -> tuple[Judged, float]:
    """Judge the `given` labels of `some` rows, and of all that were checked, in the rows' order.

    `some` should be a fair sample, since the first offset that is returned is taken from it.
    """
    rows = np.union1d(some, np.flatnonzero((given != UNKNOWN) & (answers != UNKNOWN)))
    judged = Judged.of(model, pool, rows, given[rows])
    return judged, judged.part(np.isin(rows, some)).first_offset()
