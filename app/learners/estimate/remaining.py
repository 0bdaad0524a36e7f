"""Estimate which of the rows that nobody has labeled have the label that a pool looks for."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.geometry.matrices import sample_rows
from app.learners.estimate.evidence import Evidence, Risk, stack_of
from app.learners.models.set_model import SetModel
from app.learners.scoring import score_rows

if TYPE_CHECKING:
    from app.learners.models.search_model import SearchModel

SKETCH_ROWS = 20_000
BLIND_CHANCE = 0.02  # That of every row while there are no labels and no hints.
SUREST = 1e-7
# The ends of the range move every row's log-odds by the first number, and by the second while few
# labels of either kind are known. That part falls with the root of their count, in units of FEW.
LOWER, HIGHER, FEW = (-1.0, -1.0), (1.0, 2.0), 10
# A group unlike every hit so far has low chances. Only answers to rows with less than this chance
# can show that there is none.
UNLIKELY = 0.02
# The estimate and its high end count on so many hits of such groups among as many rows as were
# answered in that way, and UNSEEN more.
HIDDEN, MOST_HIDDEN, UNSEEN = 0.1, 2.0, 100


class Remaining(NamedTuple):
    # Each row's chance of having the label. It is 0 or 1 where people have labeled the row.
    chances: Floats
    # How many of the other rows have it, and the ends of that estimate's range.
    rows: float
    low: float
    high: float


def remaining(evidence: Evidence, risk: Risk) -> Remaining:
    """With a sketch, the chances tell only how they are spread, like its guesses."""
    pool = evidence.pool
    chances = pool.has_sought(pool.people.labels).astype(np.float64)
    chances[pool.partial_hits()] = 1
    rows = np.flatnonzero((pool.people.labels == UNKNOWN) & (chances == 0))
    if not len(rows):
        return Remaining(chances, 0.0, 0.0, 0.0)
    if (model := cast("SearchModel | SetModel | None", evidence.model or stack_of(pool))) is None:
        chances[rows] = BLIND_CHANCE
        return Remaining(chances, BLIND_CHANCE * len(rows), 0.0, float(len(rows)))
    scored = _scored(evidence, model, rows).astype(np.float64).clip(SUREST, 1 - SUREST)
    if isinstance(model, SetModel):
        hits, left_out = model.record_of(pool.find or 0)
    else:
        hits, left_out = model.columns == model.column, model.left_out_chances(pool.geometry)
    doubt = (1 + min(hits.sum(), (~hits).sum()) / FEW) ** -0.5
    unlikely = left_out[~hits] < UNLIKELY
    hidden = 1 / (UNSEEN + np.count_nonzero(unlikely))
    chances[rows] = np.resize(_moved(scored, 0, HIDDEN * hidden), len(rows))
    low = len(rows) * _moved(scored, LOWER[0] + LOWER[1] * doubt, 0).mean()
    high = len(rows) * _moved(scored, HIGHER[0] + HIGHER[1] * doubt, MOST_HIDDEN * hidden).mean()
    # Even true chances leave the count to luck, and a sketch adds the luck of its sample.
    luck = len(rows) / len(scored)
    low, high = low - (luck * low) ** 0.5, high + (luck * high) ** 0.5 + 1
    count = float(chances[rows].sum())
    return Remaining(chances, count, float(max(low, 0)), float(min(high, len(rows))))


def _scored(evidence: Evidence, model: "SearchModel | SetModel", rows: Ints) -> Floats:
    """Return the model's chances for these rows, or with a sketch for a sample of them."""
    pool, labels, confidence = evidence.pool, evidence.guesses.labels, evidence.guesses.confidence
    if evidence.is_sketch:
        rows = rows[sample_rows(len(rows), SKETCH_ROWS, pool.seed)]
    if isinstance(model, SetModel):
        return score_rows(pool.geometry, partial(model.chances_of, label=pool.find or 0), rows)
    if evidence.model is model and len(model.classes) == 2 and not evidence.is_sketch:
        return np.where(labels[rows] == pool.find, confidence[rows], 1 - confidence[rows])
    return score_rows(pool.geometry, model.chances, rows)


def _moved(chances: Floats, shift: float, hidden: float) -> Floats:
    """Move the log-odds, and let a `hidden` share of what is left be hits as well."""
    moved = chances / (chances + (1 - chances) * np.exp(-shift))
    return np.asarray(moved + (1 - moved) * hidden)
