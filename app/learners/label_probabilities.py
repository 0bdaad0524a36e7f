"""Each row's probability of each label, in agreement with the labeling that is exported."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.learners.knowledge import Source
from app.learners.labeling import Labeling
from app.learners.partial_labels import PartialLabels
from app.learners.scoring import score_rows

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

# Keeps the other labels' proportions defined where the stack is certain.
_LEAST = 1e-12


def of_pool_rows(
    geometry: Geometry, model: "Model | None", labeling: Labeling, classes: int, rows: Ints
) -> tuple[Ints, Floats]:
    """The machine's label and the probabilities. The stack judges a row without its own label."""
    if model is None:
        return agreeing(None, labeling, classes, rows)
    found = model.calibration.probabilities(score_rows(geometry, model.left_out_scores, rows))
    return agreeing(_by_label(model, found, classes), labeling, classes, rows)


def agreeing(
    stack: Floats | None, labeling: Labeling, classes: int, rows: Ints
) -> tuple[Ints, Floats]:
    """Give a label of the machine's its confidence, and the other labels the stack's proportions.

    A row that people labeled keeps the stack's probabilities, if there is a stack.
    """
    labels = labeling.labels[rows]
    if classes == 1:
        return labels, np.ones((len(rows), 1))
    is_own = (labeling.sources[rows] <= Source.INFERRED) | (stack is None)
    chances = np.ones((len(rows), classes)) if stack is None else stack + _LEAST
    chances /= chances.sum(axis=1, keepdims=True)
    machine = np.where(is_own, labels, chances.argmax(axis=1))
    own = np.flatnonzero(is_own & (labels != UNKNOWN))
    sure = np.nan_to_num(labeling.confidence[rows[own]].astype(np.float64)).clip(0, 1)
    chances[own] = _around(chances[own], labels[own], sure)
    return machine, chances


def sets_of_pool_rows(
    geometry: Geometry,
    model: "SetModel | None",
    labeling: Labeling,
    partial: PartialLabels | None,
    rows: Ints,
) -> tuple[Bools, Floats]:
    """The machine's set and each label's own probability, which is NaN while nothing is known.

    The stack judges a row without what people have said of it, even if that is only one label.
    """
    labels = labeling.labels[rows]
    sets = labeling.task.members(labels)
    if model is None:
        return sets, np.full(sets.shape, np.nan)
    chances = score_rows(geometry, functools.partial(model.chances, left_out=True), rows)
    is_own = (labeling.sources[rows] <= Source.INFERRED) & (labels != UNKNOWN)
    if partial is not None:
        is_own &= ~np.isin(rows, partial.rows)
    sets[~is_own] = model.rule.choose(chances[~is_own])[0]
    chances[is_own] = as_sure(chances, sets, labeling.confidence[rows])[is_own]
    return sets, chances


def as_sure(chances: Floats, sets: Bools, confidence: Floats) -> Floats:
    """Each label of a row is at least as likely to be right as its whole set is."""
    sure = np.nan_to_num(confidence.astype(np.float64)).clip(0, 1)[:, None]
    return np.asarray(np.where(sets, np.maximum(chances, sure), np.minimum(chances, 1 - sure)))


def _around(chances: Floats, labels: Ints, sure: Floats) -> Floats:
    places = np.arange(len(labels)), labels
    chances[places] = 0
    chances *= ((1 - sure) / chances.sum(axis=1))[:, None]
    # The rivals are evened out just enough that none beats the label, where that can be done.
    best, even = chances.max(axis=1, initial=0), (1 - sure) / (chances.shape[1] - 1)
    is_beaten = (best > sure) & (even < sure)
    mix = np.divide(best - sure, best - even, out=np.zeros_like(sure), where=is_beaten)
    chances += mix[:, None] * (even[:, None] - chances)
    chances[places] = sure
    return chances


def _by_label(model: "Model", found: Floats, classes: int) -> Floats:
    chances = np.zeros((len(found), classes))
    chances[:, model.classes] = found
    return chances
