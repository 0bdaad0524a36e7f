"""The least that an audit of a label's recall can cost, so that an admin sees it beforehand.

To show that at most m rows are missed among N takes at least N (1 - δ^(1/(m+1))) draws, however
good the ranking is: with fewer, m + 1 misses would all escape with a chance above δ.
"""

from math import ceil, floor

import numpy as np
from pydantic import BaseModel

from app.errors import Invalid
from app.learners.knowledge import Source
from app.services.context import Context
from app.services.results import current_labels

USUAL_TARGETS = (0.95, 0.9, 0.8, 0.7, 0.5)
# A price is high if it is above both this share of the pool and this number of answers, or in any
# case above the last number.
HIGH_SHARE, FEW_ANSWERS, MANY_ANSWERS = 0.25, 200, 5_000


class RecallPrice(BaseModel):
    target_recall: float
    missed_at_most: int  # the misses that the target allows
    draws: int
    high: bool


class RecallPrices(BaseModel):
    expected: int  # the rows that are taken to have the label
    searched: int  # the rows in which a miss could hide
    items: list[RecallPrice]  # the strictest target first
    cheaper: float | None  # the target to offer in place of one whose price is high


def of_counts(
    rows: int, expected: int, confidence: float, target: float | None, searched: int | None = None
) -> RecallPrices:
    if expected > rows:
        raise Invalid(f"`expected` is more than the {rows:,} rows that there are. Lower it.")
    searched = rows - expected if searched is None else searched
    most = min(max(HIGH_SHARE * rows, FEW_ANSWERS), MANY_ANSWERS)
    items = []
    for recall in sorted({*USUAL_TARGETS, target or USUAL_TARGETS[0]}, reverse=True):
        misses = floor(min(round(expected * (1 - recall) / recall, 6), searched))
        draws = ceil(searched * (1 - (1 - confidence) ** (1 / (misses + 1))))
        draws = 0 if misses == searched else draws
        items.append(
            RecallPrice(target_recall=recall, missed_at_most=misses, draws=draws, high=draws > most)
        )
    chosen = next((item for item in items if item.target_recall == target), None)
    cheaper = None
    if chosen is not None and chosen.high:
        offer = next((item for item in items if not item.high), items[-1])
        cheaper = offer.target_recall if offer.draws < chosen.draws else None
    return RecallPrices(expected=expected, searched=searched, items=items, cheaper=cheaper)


def of_pool(
    context: Context, pool_id: int, label: str | None, expected: int | None, target: float | None
) -> RecallPrices:
    """By default for the label that the pool looks for, and for its estimated count."""
    pool = context.pools[pool_id]
    now = current_labels.recent(pool)
    labeling, definition = now.counted, now.definition
    number = definition.sought if label is None else definition.labels.number(label)
    if number is None:
        raise Invalid("This pool looks for no label. Name one as `label`.")
    has_it, rows = labeling.task.has(labeling.labels, number), len(labeling.labels)
    if expected is None:
        summary = pool.read(lambda state: state.summary)
        remaining = summary.get("remaining") if number == definition.sought else None
        count = summary["found"] + remaining["rows"] if remaining else np.count_nonzero(has_it)
        expected = min(int(count), rows)
    is_settled = (labeling.sources == Source.HUMAN) & (definition.options.annotators == "trusted")
    searched = max(rows - expected - int(np.count_nonzero(is_settled & ~has_it)), 0)
    return of_counts(rows, expected, definition.options.confidence, target, searched)
