"""The chance that a label which a row came with is wrong, judged by all the other labels.

A label's support is its leave-one-out score less the best other score. The answers to rows that
were checked tell how the chance falls with the support, and which labels are wrong more often.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints
from app.geometry.matrices import spans
from app.learners.models.calibration import falling_line, margins
from app.learners.models.model import CHUNK_ROWS, Model
from app.learners.models.views import Features

# Before any check, the log-odds of a wrong label fall this fast with its support. The two numbers
# after it are the deviations of the offset and of that slope.
USUAL_SLOPE, DEVIATIONS = 7.0, np.array([1.0, 2.0])
LABEL_DEVIATION = 0.5  # That of one label's log-odds from the others'.
LEAST_RATE = 0.003


@dataclass(frozen=True)
class Judged:
    """What a model says of some rows' given labels."""

    rows: Ints
    labels: Ints
    support: Floats
    best: Ints  # The label that the model would give each row, had it not seen the given one.
    sureness: Floats  # and by what margin

    @classmethod
    def of(cls, model: Model, pool: Features, rows: Ints, labels: Ints) -> Self:
        support, sureness = np.empty((2, len(rows)), np.float32)
        best = np.empty(len(rows), np.int32)
        for span in spans(len(rows), CHUNK_ROWS):
            scores = model.left_out_scores(pool, rows[span])
            is_given = model.classes == labels[span, None]
            others = np.where(is_given, -np.inf, scores).max(axis=1)
            support[span] = (scores * is_given).sum(axis=1) - others
            best[span], sureness[span] = model.classes[scores.argmax(axis=1)], margins(scores)
        return cls(rows, labels, support, best, sureness)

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
        rate = np.clip(np.mean(self.support[sure] < 0), LEAST_RATE, 0.5)
        steps = USUAL_SLOPE * self.support.clip(-2, 2).astype(np.float64)
        return float(brentq(lambda offset: expit(offset - steps).mean() - rate, -30, 30))

    def chances(self, first_offset: float, answers: Ints) -> Floats:
        """Return each label's chance of being wrong. `answers` has UNKNOWN for an unchecked row."""
        checked: Bools = answers != UNKNOWN
        wrong, labels = answers[checked] != self.labels[checked], self.labels[checked]
        prior = np.array([first_offset, USUAL_SLOPE])
        offset, slope = falling_line(self.support[checked], wrong, prior, DEVIATIONS)
        odds = offset - slope * self.support
        expected, size = expit(odds[checked]), self.labels.max(initial=0) + 1
        surplus = np.bincount(labels, wrong - expected, size)
        evidence = np.bincount(labels, expected * (1 - expected), size) + LABEL_DEVIATION**-2
        return np.asarray(expit(odds + (surplus / evidence)[self.labels]))


def judge_given(
    model: Model, pool: Features, given: Ints, answers: Ints, some: Ints
) -> tuple[Judged, float]:
    """Judge the `given` labels of `some` rows, and of all that were checked, in the rows' order.

    `some` should be a fair sample, since the first offset that is returned is taken from it.
    """
    rows = np.union1d(some, np.flatnonzero((given != UNKNOWN) & (answers != UNKNOWN)))
    judged = Judged.of(model, pool, rows, given[rows])
    return judged, judged.part(np.isin(rows, some)).first_offset()
