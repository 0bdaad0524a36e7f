"""From a file and its options to a new pool's definition, and the start of its log."""

import secrets
from collections.abc import Sequence

import numpy as np

from app.arrays import UNKNOWN
from app.definition.file_labels import labels_in
from app.definition.known_sets import Known
from app.definition.label_set import LabelSet, checked_labels
from app.definition.options import PoolOptions
from app.definition.pool_definition import Blocks, PoolDefinition
from app.errors import Invalid
from app.learners.events import Event, Named, Predicted
from app.learners.tasks import DEFAULT_TASK, MULTI_LABEL
from app.limits import Limits
from app.tables.known_labels import Spelled
from app.tables.layout_planning import plan_layout
from app.tables.model_columns import places_of
from app.tables.named_columns import find_known, find_models, obvious_label_column
from app.tables.table import Table


def first_labels(
    table: Table, blocks: Blocks, options: PoolOptions, limits: Limits
) -> tuple[PoolOptions, list[str], Known]:
    """The labels of a new pool, and what each row came with.

    If the options name no labels at all, those that are returned import another tool's.
    """
    obvious = obvious_label_column(table)
    has_role = obvious in [*(options.ignore_columns or []), *(options.feature_columns or [])]
    of_models = places_of(find_models(table, options.columns))
    has_role |= obvious in [table.columns[at] for at in of_models]
    if not options.labels and options.label_column is None and not has_role:
        options = options.model_copy(update={"label_column": obvious})
    given, separator = options.labels or [], options.separator
    where = find_known(table, options.label_column, options.columns, given, options.multi_label)
    return options, *labels_in(blocks, table, *where, Spelled(given), separator, limits)


def first_definition(
    table: Table, blocks: Blocks, options: PoolOptions, dimensions: int | None, limits: Limits
) -> tuple[PoolDefinition, Known]:
    """The definition of a new pool, and what each row came with."""
    checked_labels(options.labels or [], limits)
    options, labels, known = first_labels(table, blocks, options, limits)
    if not labels and not options.open_labels:
        raise Invalid(
            "The pool has no labels. Give each in a `labels` field, name a `label_column` that "
            "holds some, or set open_labels to find them on the way."
        )
    seed = secrets.randbelow(2**31) if options.seed is None else options.seed
    definition = PoolDefinition(
        options=options.model_copy(update={"labels": None, "label_descriptions": {}, "seed": seed}),
        labels=LabelSet().with_added(labels).with_descriptions(options.label_descriptions),
        table=table,
        layout=plan_layout(
            table, options.columns, labels, dimensions is not None, None, options.separator
        ),
        vector_dimensions=dimensions,
        task_name=MULTI_LABEL if options.multi_label else DEFAULT_TASK,
    )
    definition.check_recipe(has_known_labels=bool(np.any(known.labels != UNKNOWN)))
    return definition.with_labels(definition.labels), known


def opening(
    definition: PoolDefinition, known: Known, hints: Sequence[Predicted | Named] = ()
) -> list[Event]:
    """The start of a new pool's log."""
    return [definition.configured(), *filter(None, [known.imported()]), *hints]
