"""Read the labels that a file's rows came with."""

from collections.abc import Mapping

import numpy as np

from app.arrays import UNKNOWN
from app.definition.known_sets import Known, sets_in_column, sets_in_ticks
from app.definition.pool_definition import Blocks, PoolDefinition
from app.limits import Limits
from app.tables.known_labels import Spelled, column_labels
from app.tables.table import Table


def known_labels(definition: PoolDefinition, table: Table, blocks: Blocks, limits: Limits) -> Known:
    """What each row of `table` has in the pool's columns of labels."""
    where = definition.layout.label_column, definition.layout.tick_columns
    given = definition.labels.spelled
    return labels_in(blocks, table, *where, given, definition.separator, limits)[1]


def labels_in(
    blocks: Blocks,
    table: Table,
    column: int | None,
    ticks: Mapping[int, str],
    given: Spelled,
    separator: str | None,
    limits: Limits,
) -> tuple[list[str], Known]:
    """The labels, which are those given or else those found, and what each row has of them."""
    if ticks:
        return sets_in_ticks(blocks(), table, ticks, given, limits)
    if column is None:
        return given.names, Known.nothing(table.rows)
    if separator is not None:
        return sets_in_column(blocks(), table, column, separator, given, limits)
    names, found = column_labels(blocks(), table, column, list(given.spellings), limits)
    if not given.names:
        return names, Known(found)
    return given.names, Known(np.array([*given.spellings.values(), UNKNOWN], np.int32)[found])
