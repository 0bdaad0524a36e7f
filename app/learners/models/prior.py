"""The mean of the stack's Gaussian process: what the hints say, as far as the answers bear it out.

Each hint has a few parts, and each part a weight. The weights are a generalized least squares
estimate with a prior of their own, so a good hint helps from the first row and a bad one fades.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaln, softmax

from app.arrays import UNKNOWN, Floats, Ints
from app.learners.hints import Hints, Predictions
from app.learners.models.ridge import Fit, fit_exactly, one_hot, whitener
from app.learners.models.spread import Spread, centered
from app.learners.models.views import Features

# The parts of a hint: its label, or its spread where it has none; its spread, beside a label; its
# label times its standardized confidence; and its probabilities less its label.
LABEL, SPREAD, CONFIDENCE, PROBABILITIES = range(4)
# The weights' means and deviations before any answer, for a hint that is of use. Several hints
# share the means.
USUAL = np.array([0.7, 0.0, 0.1, 0.5])
DEVIATIONS = np.array([0.25, 0.2, 0.1, 0.3])
USELESS = 0.05  # The deviation of every weight of a hint that is of no use.
ODDS_OF_USE = 9
USUAL_RIGHT = 4  # A hint of use counts as having been right, and wrong, so many times before.
# The residuals' scale is estimated as if this many more answers had shown this scale.
SCALE_ANSWERS, USUAL_SCALE = 3, 0.5
# The rows that a model gives one label may share a shift of their scores. These variances of the
# shifts are tried.
SHIFTS = (0.0, 0.05, 0.5)
LEAST_FOR_SHIFTS = 20


@dataclass(frozen=True)
class Prior:
    spread: Spread
    sources: list[str]  # the models' keys, in the order of the hints; the names follow them
    standards: Floats  # Each model's mean confidence, and its deviation.
    weights: Floats  # Its shape is [hints, parts].
    shifts: Floats  # Its shape is [models, the label predicted, classes].
    # The predictions for the rows that will be scored. A model that is missing has only gaps.
    predictions: Mapping[str, Predictions]

    @classmethod
    def before_answers(cls, spread: Spread, hints: Hints) -> Self:
        count, classes = spread.coefficients.shape[1:]
        standards = [_standards(each.confidence[:, 0]) for each in hints.predictions.values()]
        return cls(
            spread,
            list(hints.predictions),
            np.array(standards, np.float32).reshape(-1, 2),
            np.tile(USUAL / count, (count, 1)).astype(np.float32),
            np.zeros((len(hints.predictions), classes, classes), np.float32),
            hints.predictions,
        )

    @property
    def belief(self) -> Floats:
        """Each hint's weight on a row that it is as sure of as usual."""
        return self.weights[:, LABEL] + self.weights[:, SPREAD]

    def scores(self, features: Features, rows: Ints) -> Floats:
        scores = np.tensordot(self._parts(features, rows), self.weights, ((1, 2), (0, 1)))
        for shifts, said in zip(self.shifts, self._said(rows), strict=True):
            scores += shifts[said] * (said != UNKNOWN)[:, None]
        return scores

    def weighed(
        self, features: Features, rows: Ints, labels: Ints, gram: Floats, ridge: float
    ) -> Self:
        """Estimate the weights from these labels, whose rows have this likeness to each other."""
        white, (count, classes) = whitener(gram, ridge), self.spread.coefficients.shape[1:]
        parts = self._parts(features, rows)
        right = (parts[:, :, LABEL].argmax(axis=2) == labels[:, None]).sum(axis=0)
        odds = np.log(ODDS_OF_USE) + _discredit(right, len(rows), classes)
        parts = np.tensordot(white, parts, 1)
        parts = parts.transpose(1, 2, 0, 3).reshape(count * len(USUAL), len(rows) * classes)
        weights = _weights(parts, (white @ centered(labels, classes)).ravel(), len(rows), odds)
        return replace(self, weights=weights, shifts=np.zeros_like(self.shifts))

    def shifted(
        self, rows: Ints, residuals: Floats, gram: Floats, ridge: float
    ) -> tuple[Self, Fit]:
        """Correct each model class by class, if that predicts left-out labels better.

        The fit that comes with it is that of the kernel to what is then left of the `residuals`.
        """
        said = [one_hot(labels, residuals.shape[1]) for labels in self._said(rows)]
        if not said or len(rows) < LEAST_FOR_SHIFTS:
            return self, fit_exactly(gram, residuals, ridge)
        alike = sum(labels @ labels.T for labels in said) / len(said)
        fits = {size: fit_exactly(gram + size * alike, residuals, ridge) for size in SHIFTS}
        size = min(fits, key=lambda size: np.square(fits[size].held_out - residuals).sum())
        shifts = [size / len(said) * labels.T @ fits[size].coefficients for labels in said]
        return replace(self, shifts=np.array(shifts)), fits[size]

    def _said(self, rows: Ints) -> list[Ints]:
        given, gaps = self.predictions, np.full(len(rows), UNKNOWN)
        return [given[source].best[rows] if source in given else gaps for source in self.sources]

    def _parts(self, features: Features, rows: Ints) -> Floats:
        """Return an array of the shape [rows, hints, parts, classes]."""
        spread = self.spread.at(features, rows)
        classes = spread.shape[2]
        parts = np.zeros((*spread.shape[:2], len(USUAL), classes), np.float32)
        parts[:, :, LABEL] = spread
        for at, (source, said) in enumerate(zip(self.sources, self._said(rows), strict=True)):
            if not len(present := np.flatnonzero(said != UNKNOWN)):
                continue
            given = self.predictions[source]
            ranked, confidence = given.labels[rows[present]], given.confidence[rows[present]]
            own, (middle, deviation) = centered(ranked[:, 0], classes), self.standards[at]
            parts[:, at, SPREAD], parts[present, at, LABEL] = spread[:, at], own
            sureness = np.nan_to_num((confidence[:, :1] - middle) / deviation).clip(-3, 3)
            parts[present, at, CONFIDENCE] = sureness * own
            if ranked.shape[1] > 1:
                chances = np.zeros((len(present), classes + 1), np.float32)  # The last takes gaps.
                np.add.at(chances, (np.arange(len(present))[:, None], ranked), confidence)
                chances = np.nan_to_num(chances[:, :-1])
                parts[present, at, PROBABILITIES] = chances - chances.mean(axis=1)[:, None] - own
        return parts


def _standards(confidence: Floats) -> tuple[float, float]:
    given = confidence[~np.isnan(confidence)].astype(np.float64)
    return (given.mean(), max(given.std(), 1e-4)) if len(given) else (0, 1)


def _discredit(right: Ints, answers: int, classes: int) -> Floats:
    """The log-odds that each hint loses by being right no more often than a guess would be.

    With many classes, that shows long before the least squares do.
    """
    wrong = answers - right
    of_use = betaln(right + USUAL_RIGHT, wrong + USUAL_RIGHT) - betaln(USUAL_RIGHT, USUAL_RIGHT)
    guessing = right * np.log(1 / classes) + wrong * np.log1p(-1 / classes)
    return np.asarray(np.minimum(of_use - guessing, 0))


def _weights(parts: Floats, targets: Floats, answers: int, odds: Floats) -> Floats:
    """Return the weights' posterior mean, given whitened parts and targets.

    Each hint is either of use or not. The chance of each case follows from its log-`odds` and
    the evidence for it, with the other hints taken to be of use.
    """
    count = len(parts) // len(USUAL)
    inner, outer = (parts @ parts.T).astype(np.float64), (parts @ targets).astype(np.float64)
    means, deviations = np.tile(USUAL / count, (count, 1)), np.tile(DEVIATIONS, (count, 1))

    def posterior(mean: Floats, deviation: Floats, scale: float) -> tuple[Floats, float]:
        mean, deviation = mean.ravel(), deviation.ravel()
        precision = inner / scale + np.diag(deviation**-2)
        pull = outer / scale + mean / deviation**2
        best = np.linalg.solve(precision, pull)
        fit = best @ pull - np.square(mean / deviation).sum() - np.linalg.slogdet(precision)[1]
        return best, fit / 2 - np.log(deviation).sum()

    first = posterior(means, deviations, USUAL_SCALE)[0]
    left = np.square(targets - first @ parts).sum()
    scale = (left + SCALE_ANSWERS * USUAL_SCALE) / (answers + SCALE_ANSWERS)
    of_use = posterior(means, deviations, scale)[1]
    chances = np.empty((count, 1))
    for hint in range(count):
        mean, deviation = means.copy(), deviations.copy()
        mean[hint], deviation[hint] = 0, USELESS
        chances[hint] = softmax([of_use + odds[hint], posterior(mean, deviation, scale)[1]])[0]
    means, deviations = chances * means, chances * deviations + (1 - chances) * USELESS
    return posterior(means, deviations, scale)[0].reshape(count, -1).astype(np.float32)
