"""The sets of labels that a file already holds, where a row has several."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.learners.events import Imported
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import Ticks, blank, ticked
from app.limits import Limits
from app.tables.conventions import parts_of
from app.tables.known_labels import (
    Spelled,
    found_labels,
    means_no_label,
    separator_in_words,
    value_key,
)
from app.tables.label_lists import chance_in, likely_separator
from app.tables.set_cells import Listing, SetReader, Unreadable, says_nothing
from app.tables.table import Block, Table
from app.tables.wording import listed, quoted

_SLAB_CELLS = 2**22


class Known(NamedTuple):
    """What each of a file's rows came with: UNKNOWN, or a label, or else a place in `sets`."""

    labels: Ints
    sets: Ticks | None = None

    @classmethod
    def nothing(cls, rows: int) -> "Known":
        return cls(np.full(rows, UNKNOWN, np.int32))

    @classmethod
    def of_ticks(cls, ticks: Ticks, classes: int) -> "Known":
        is_said, places = ticks.any(axis=(1, 2)), np.full(len(ticks), UNKNOWN, np.int32)
        task, places[is_said] = MultiLabel(classes).listing(ticks[is_said])
        return cls(places, task.sets)

    def imported(self, first: int = 0) -> Imported | None:
        """For a file that begins at the pool's row `first`."""
        rows = np.flatnonzero(self.labels != UNKNOWN).astype(np.int32)
        return Imported(first + rows, self.labels[rows], self.sets) if len(rows) else None


def sets_in_column(
    blocks: Iterable[Block],
    table: Table,
    column: int,
    separator: str,
    given: Spelled,
    limits: Limits,
) -> tuple[list[str], Known]:
    """The labels, which are those given or else those found, and each row's set."""
    title = quoted(table.columns[column])
    too_many = limits.refusal("max_labels", f"The column {title} has too many different labels")
    reader = SetReader(table, column, separator, given)
    places: dict[tuple[int, str], int] = {}
    listings: list[Listing | None] = []
    counts: Counter[str] = Counter()
    numbers: list[int] = []
    for file, cells, _ in reader.cells(blocks):
        for cell in cells:
            if (place := places.setdefault((file, cell), len(places))) == len(listings):
                try:
                    listings.append(listing := _checked(reader.listing(file, cell), given))
                except Unreadable as fault:
                    where = f"Data row {len(numbers) + 1:,} has {quoted(cell)} under {title}"
                    raise Invalid(f"{where}, {fault}") from None
                counts.update(listing.names if listing else ())
            numbers.append(place)
        if len(counts) > 10 * limits.max_labels + 100:
            raise too_many
    # A class that no row has yet is a label all the same.
    counts.update(dict.fromkeys(parts_of(table)[0].class_names.get(column, ()), 0))
    labels = given if given.names else Spelled(found_labels(counts))
    if len(labels.names) > limits.max_labels:
        raise too_many
    step = max(1, _SLAB_CELLS // (len(labels.names) + 1))
    slabs = [_ticks(listings[at : at + step], labels) for at in range(0, len(listings), step)]
    found = Known.of_ticks(np.concatenate(slabs), len(labels.names))
    return labels.names, Known(found.labels[numbers], found.sets)


def _checked(listing: Listing | None, given: Spelled) -> Listing | None:
    if listing is None:
        return None
    if any(0 < chance < 1 for chance in listing.chances or ()):
        raise Unreadable(
            "but a known label is 0 or 1. Give a model's chances as prediction_column."
        )
    for name in listing.names if given.names else ():
        if given.get(name) is None and not means_no_label(name):
            cure = "Add it to the labels, or correct or empty the cell."
            if found := likely_separator([name, *given.names]):
                mark = separator_in_words(found[0])
                cure = f"If it lists several, give {mark} as label_separator."
            raise Unreadable(
                f"and {quoted(name)} is not among the labels {listed(given.names)}. {cure}"
            )
    return listing


def _ticks(listings: Sequence[Listing | None], labels: Spelled) -> Ticks:
    yes, no, unsaid = np.zeros((3, len(listings), len(labels.names)), np.bool_)
    for at, listing in enumerate(listings):
        if listing is None or says_nothing(listing, labels.finder):
            continue
        no[at] = listing.chances is None
        chances = listing.chances or [1.0] * len(listing.names)
        for name, chance in zip(listing.names, chances, strict=True):
            if (label := labels.get(name)) is not None:
                (yes if chance == 1 else no if chance == 0 else unsaid)[at, label] = True
    return ticked(yes, no & ~yes & ~unsaid)


def sets_in_ticks(
    blocks: Iterable[Block],
    table: Table,
    columns: Mapping[int, str],
    given: Spelled,
    limits: Limits,
) -> tuple[list[str], Known]:
    """The same from a column for each label. Labels that are found keep the columns' order.

    A row has a merged label if any of its columns says so, and lacks it if all of them do.
    """
    found: dict[str, str] = {}
    for name in columns.values():
        found.setdefault(value_key(name), name)
    labels = given if given.names else Spelled(list(found.values()))
    if (classes := len(labels.names)) > limits.max_labels:
        raise limits.refusal("max_labels", "There are too many columns of labels")
    numbers: dict[int, int] = {}
    for at, name in columns.items():
        if (number := labels.get(name)) is not None:
            numbers |= {at: number} if table.profiles[at].filled else {}
        elif table.profiles[at].filled:
            raise Invalid(
                f"The column {quoted(table.columns[at])} stands for {quoted(name)}, which is not "
                f"among the labels {listed(labels.names)}. Add it to the labels, or leave the "
                "column out."
            )
    slabs, start, chance_of = [blank(0, classes)], 0, cache(chance_in)
    for block in blocks:
        rows = block.rows(len(table.columns))
        yes, no, unsaid = np.zeros((3, len(rows), classes), np.bool_)
        for at, label in numbers.items():
            chances = [chance_of(row[at]) for row in rows]
            if odd := [each for each in set(chances) if each is None or 0 < each < 1]:
                row = min(map(chances.index, odd))
                raise Invalid(
                    f"Data row {start + row + 1:,} has {quoted(rows[row][at])} under "
                    f"{quoted(table.columns[at])}. Write 1 if the row has that label and 0 if not, "
                    "or leave the cell empty. If the column is no label's, name it in "
                    "ignore_columns or feature_columns."
                )
            said = np.array(chances, np.float32)
            yes[:, label] |= said == 1
            no[:, label] |= said == 0
            unsaid[:, label] |= np.isnan(said)
        slabs.append(ticked(yes, no & ~yes & ~unsaid))
        start += len(rows)
    return labels.names, Known.of_ticks(np.concatenate(slabs), classes)
