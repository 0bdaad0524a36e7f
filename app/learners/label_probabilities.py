"""Each row's probability of each label, in agreement with the labeling that is exported."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.learners.classifier import NewRows, Placing
from app.learners.hints import Predictions
from app.learners.knowledge import Source
from app.learners.labeling import Labeling
from app.learners.models.model import CHUNK_ROWS

if TYPE_CHECKING:
    from app.learners.models.model import Model

# Keeps the other labels' proportions defined where the stack is certain.
_LEAST = 1e-12


def of_pool_rows(
    geometry: Geometry, model: "Model | None", labeling: Labeling, classes: int, rows: Ints
) -> tuple[Ints, Floats]:
    """The machine's label and the probabilities. The stack judges a row without its own label."""
    if model is None:
        return agreeing(None, labeling, classes, rows)
    found = model.calibration.probabilities(model.left_out_scores(geometry, rows))
    return agreeing(_by_label(model, found, classes), labeling, classes, rows)


def of_new_rows(
    geometry: Geometry,
    model: "Model | None",
    labeling: Labeling,
    classes: int,
    points: Floats,
    seed: int,
    views: Mapping[str, Floats],
    predictions: Mapping[str, Predictions],
) -> Iterator[tuple[Ints, Floats]]:
    """The same for the rows that `classifier` gave this labeling, a chunk at a time."""
    chunks = ((span, np.arange(len(points))[span]) for span in spans(len(points), CHUNK_ROWS))
    if model is None:
        yield from (agreeing(None, labeling, classes, rows) for _, rows in chunks)
        return
    rng = np.random.default_rng(seed)
    own = Placing(geometry, points, rng)
    extra = {name: Placing(view, views[name], rng) for name, view in geometry.views.items()}
    for span, rows in chunks:
        words = None if geometry.words is None else geometry.words[own.neighbors[span, 0]]
        new = NewRows(*own.space(span), words, {name: v.space(span) for name, v in extra.items()})
        said = {source: each.of_rows(span) for source, each in predictions.items()}
        found = model.for_new_rows(said).probabilities(new, np.arange(len(rows)))
        yield agreeing(_by_label(model, found, classes), labeling, classes, rows)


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
