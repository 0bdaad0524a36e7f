"""A model's probabilities, as a `.npy` of rows by labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Floats, Ints
from app.errors import Invalid
from app.limits import Limits
from app.tables.formats import npy
from app.tables.predicted_sets import MOST_KEPT, stacked
from app.tables.reading import unpacked
from app.tables.wording import counted, listed

_SLAB_CELLS = 2**20
_SLACK = 1e-3  # of a single number, at half precision
_HIGHEST_SUM = 1.1  # of a row whose numbers were rounded


def read_probabilities(
    path: Path, rows: int, labels: Sequence[str], most: int, limits: Limits, is_multi: bool = False
) -> tuple[Ints, Floats]:
    """Each row's `most` likeliest labels, best first, and their probabilities.

    A row of NaN or of zeros is a gap, which has UNKNOWN and NaN. With `is_multi`, each label has a
    chance of its own, so zeros mean "none", and more are kept if they are likelier than not.
    """
    with unpacked(path, limits) as plain:
        try:
            array = npy.open_array(plain, limits)
            _check_shape(array, rows, labels)
            return (_ranked_sets if is_multi else _ranked)(array, min(most, len(labels)))
        except Invalid as error:
            raise Invalid(f"The probabilities cannot be used. {error}") from None


def _check_shape(array: Array, rows: int, labels: Sequence[str]) -> None:
    if array.shape == (rows, len(labels)):
        return
    cure = "Send a row for each of the file's, in its order. Blank rows do not count."
    if array.shape == (len(labels), rows):
        cure = "Transpose it."
    elif len(array) == rows:
        cure = f"Send a column for each label, in the order {listed(labels)}."
    raise Invalid(
        f"The array has the shape {array.shape}, but there are {counted(rows, 'row')} and "
        f"{counted(len(labels), 'label')}. {cure}"
    )


def _ranked(array: Array, ranked: int) -> tuple[Ints, Floats]:
    labels = np.full((len(array), ranked), UNKNOWN, np.int32)
    confidence = np.full(labels.shape, np.nan, np.float32)
    for start, slab, _ in _slabs(array, is_multi=False):
        rows = np.flatnonzero(slab.any(axis=1))
        for rank in range(ranked):
            best = slab.argmax(axis=1)[rows]
            labels[start + rows, rank] = best
            confidence[start + rows, rank] = slab[rows, best]
            slab[rows, best] = -1
    if labels.max() == UNKNOWN:
        raise Invalid("Every row is NaN or zero, so the array says nothing. Leave it out.")
    return labels, confidence


def _ranked_sets(array: Array, least: int) -> tuple[Ints, Floats]:
    parts = []
    for _, slab, is_gap in _slabs(array, is_multi=True):
        kept = np.clip((slab >= 0.5).sum(axis=1), least, MOST_KEPT) * ~is_gap
        best = np.argsort(-slab, axis=1, kind="stable")[:, : max(kept.max(), 1)]
        is_kept = np.arange(best.shape[1]) < kept[:, None]
        chances = np.take_along_axis(slab, best, axis=1)
        parts.append((np.where(is_kept, best, UNKNOWN), np.where(is_kept, chances, np.nan)))
    labels, confidence = stacked(parts)
    if labels.max() == UNKNOWN:
        raise Invalid("Every row is NaN, so the array says nothing. Leave it out.")
    return labels, confidence


def _slabs(array: Array, is_multi: bool) -> Iterator[tuple[int, Floats, Bools]]:
    """Runs of checked rows: the number of the first, the rows, and which were NaN and are now 0."""
    step = max(1, _SLAB_CELLS // array.shape[1])
    for start in range(0, len(array), step):
        with np.errstate(over="ignore"):
            slab = np.array(array[start : start + step], np.float64)
        slab[is_gap := np.isnan(slab).all(axis=1)] = 0
        _check_values(slab, start, is_multi)
        yield start, slab.clip(0, 1), np.asarray(is_gap)


def _check_values(slab: Floats, start: int, is_multi: bool) -> None:
    def refusal(row: int, fault: str) -> Invalid:
        return Invalid(f"Row {start + row:,} of the array (counting from 0) {fault}")

    if (gaps := np.isnan(slab).any(axis=1)).any():
        raise refusal(
            int(gaps.argmax()),
            "has NaN for some labels only. Write 0 for those, or NaN for the whole row.",
        )
    if (outside := (slab < -_SLACK) | (slab > 1 + _SLACK)).any():
        row, column = np.argwhere(outside)[0]
        cure = "If these are logits or logarithms, apply scipy.special.softmax(x, axis=1)."
        cure = "If these are logits, apply scipy.special.expit(x)." if is_multi else cure
        raise refusal(
            row,
            f"has {slab[row, column]:.4g}, and a probability is from 0 to 1. {cure} "
            "Divide percentages by 100.",
        )
    if not is_multi and (excess := (sums := slab.sum(axis=1)) > _HIGHEST_SUM).any():
        raise refusal(
            row := int(excess.argmax()),
            f"adds up to {sums[row]:.4g}, and a row has only one label. Divide each by its sum, "
            "or upload the file with multi_label.",
        )
