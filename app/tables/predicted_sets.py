"""The sets of labels that another model gave to a file's rows, and its chance for each label."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.arrays import UNKNOWN, Floats, Ints
from app.errors import Invalid
from app.tables.confidences import CURE, Confidences, column_confidences
from app.tables.known_labels import Spelled, means_no_label
from app.tables.label_lists import chance_in, items_in
from app.tables.model_columns import ModelColumns
from app.tables.predicted_labels import MOST_EXAMPLES, PredictedLabels, example_of
from app.tables.set_cells import SetReader, Unreadable, says_nothing
from app.tables.table import Block, Table
from app.tables.wording import quoted

# Of a row's chances, those of at least a half are kept, and the largest others up to the least.
LEAST_KEPT, MOST_KEPT = 5, 30


@dataclass(frozen=True)
class _Line:
    """One row of the event `Predicted`. Without labels it is a gap."""

    labels: Sequence[int] = ()
    chances: Sequence[float] = ()
    is_unmatched: bool = False
    is_unread: bool = False


def predicted_sets(
    blocks: Callable[[], Iterable[Block]],
    table: Table,
    model: ModelColumns,
    separator: str,
    labels: Spelled,
) -> tuple[PredictedLabels, Confidences]:
    """Both have a line for each row. A cell that names anything but labels is a gap."""
    reader = SetReader(table, model.prediction, separator, labels)
    at = model.confidence
    listed_at = at if at is not None and _holds_lists(table, at, separator) else None

    @lru_cache(maxsize=2**14)
    def line_of(file: int, cell: str, sure: str) -> _Line:
        return _line(reader, labels, file, cell, items_in(sure, separator))

    parts: list[tuple[Ints, Floats]] = []
    examples: dict[str, None] = {}
    unmatched, unread, first_unread = 0, 0, None
    for file, cells, rows in reader.cells(blocks()):
        sure = ["" if listed_at is None else row[listed_at] for row in rows]
        lines = [line_of(file, *pair) for pair in zip(cells, sure, strict=True)]
        for line, cell, said in zip(lines, cells, sure, strict=True):
            unmatched, unread = unmatched + line.is_unmatched, unread + line.is_unread
            if line.is_unmatched and len(examples) < MOST_EXAMPLES:
                examples[example_of(cell)] = None
            if line.is_unread and first_unread is None:
                first_unread = example_of(said)
        parts.append(_arrays(lines))
    numbers, chances = stacked(parts)
    found = PredictedLabels(numbers, unmatched, list(examples))
    if at is None or listed_at is not None:
        if at is not None and 2 * unread > np.sum(numbers[:, 0] != UNKNOWN):
            raise Invalid(
                f"The column {quoted(table.columns[at])} does not hold a confidence for each "
                f"predicted label: it has {quoted(first_unread or '')}. {CURE}"
            )
        return found, Confidences(chances, unread, first_unread)
    whole = column_confidences(blocks, table, at)
    # However unsure the model is of the whole set, it does give each label in it.
    is_bare = np.isnan(chances) & (numbers != UNKNOWN)
    chances = np.where(is_bare, 0.5 + whole.values[:, None] / 2, chances)
    return found, Confidences(chances, whole.unread, whole.example)


def stacked(parts: Sequence[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    """Runs of lines as one, which is as wide as the widest."""
    shape = sum(len(labels) for labels, _ in parts), max(labels.shape[1] for labels, _ in parts)
    labels, chances = np.full(shape, UNKNOWN, np.int32), np.full(shape, np.nan, np.float32)
    start = 0
    for part in parts:
        rows, width = part[0].shape
        labels[start : start + rows, :width], chances[start : start + rows, :width] = part
        start += rows
    return labels, chances


def _holds_lists(table: Table, column: int, separator: str) -> bool:
    """A comma may be a decimal mark, so it makes no list outside of brackets."""
    return any(
        cell.lstrip().startswith("[") or (separator != "," and separator in cell.strip())
        for cell in table.profiles[column].common
    )


def _line(
    reader: SetReader, labels: Spelled, file: int, cell: str, sure: list[str] | None
) -> _Line:
    try:
        listing = reader.listing(file, cell)
    except Unreadable:
        return _Line(is_unmatched=True)
    if listing is None or says_nothing(listing, labels.finder):
        return _Line()
    if any(labels.get(name) is None and not means_no_label(name) for name in listing.names):
        return _Line(is_unmatched=True)
    read = [each for each in map(chance_in, sure or ()) if each is not None]
    fits = len(read) == len(sure or ()) == len(listing.names)
    chances = read if fits else [math.nan] * len(listing.names)
    if listing.chances is not None:
        chances = [0.0 if math.isnan(each) else each for each in listing.chances]
    best: dict[int, float] = {}
    for name, chance in sorted(zip(listing.names, chances, strict=True), key=_falling):
        if (label := labels.get(name)) is not None:
            best.setdefault(label, chance)
    given = sum(not chance < 0.5 for chance in best.values())
    kept = min(max(given, LEAST_KEPT), MOST_KEPT)
    best = best or {0: 0.0}  # This is how "none of the labels" is logged.
    is_unread = (not fits and not all(map(math.isnan, read))) or len(read) < len(sure or ())
    return _Line(list(best)[:kept], list(best.values())[:kept], is_unread=is_unread)


def _falling(pair: tuple[str, float]) -> float:
    return -1.0 if math.isnan(pair[1]) else -pair[1]


def _arrays(lines: Sequence[_Line]) -> tuple[Ints, Floats]:
    shape = len(lines), max(1, *(len(line.labels) for line in lines))
    labels, chances = np.full(shape, UNKNOWN, np.int32), np.full(shape, np.nan, np.float32)
    for at, line in enumerate(lines):
        labels[at, : len(line.labels)], chances[at, : len(line.labels)] = line.labels, line.chances
    return labels, chances
