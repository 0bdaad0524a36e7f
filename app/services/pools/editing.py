"""Change a pool in mid-project: its options, its labels, its rows. No answer is lost."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.definition.label_set import Label, LabelSet
from app.definition.options import FileOptions, PoolOptions, validated
from app.definition.pool_definition import PoolDefinition, checked_labels, known_labels
from app.errors import Invalid
from app.geometry.inputs import Progress
from app.learners.events import Imported
from app.limits import Limits
from app.runtime.owner import LivePool
from app.services.context import Context
from app.services.labeling.answers import reconcile
from app.services.pools import stored_rows
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.store import pool_records, query_records
from app.tables.known_labels import label_key
from app.tables.layout import ColumnChoices


def change_options(context: Context, pool_id: int, given: Mapping[str, Any]) -> None:
    """A null sets an option back to its default. A pool that failed is prepared again."""
    pool, limits = context.pools[pool_id], context.settings.limits
    with pool.editing:
        before = pool.definition
        options = _merged(before.options, given)
        definition = before.but(options=options.model_copy(update={"labels": None}))
        if options.labels is not None:
            definition = definition.but(labels=_extended(before.labels, options.labels, limits))
        if ColumnChoices.model_fields.keys() & given.keys():
            definition = definition.replanned()
        imported = None
        if definition.layout.label_column != before.layout.label_column:
            blocks = partial(stored_rows.blocks, context.database, pool_id, definition)
            known = known_labels(definition, definition.table, blocks, limits)
            imported = Imported(np.arange(len(known), dtype=np.int32), known)
        _adopt(context, pool, definition, imported)


def add_label(context: Context, pool_id: int, name: str, description: str) -> Label:
    def added(labels: LabelSet) -> LabelSet:
        if len(labels) >= context.settings.max_labels:
            raise context.settings.refusal("max_labels", "The pool has too many labels")
        return labels.with_added([name], description)

    return _change_labels(context, pool_id, added).labels[-1]


def edit_label(
    context: Context, pool_id: int, label_id: int, name: str | None, description: str | None
) -> Label:
    labels = _change_labels(
        context, pool_id, lambda old: old.with_edited(label_id, name, description)
    )
    return labels.labels[labels.number(label_id)]


def merge_labels(context: Context, pool_id: int, label_id: int, into: int) -> None:
    pool = context.pools[pool_id]
    with pool.editing:
        labels, relabel = pool.definition.labels.with_merged(label_id, into)
        _adopt(context, pool, pool.definition.but(labels=labels), relabel=relabel)


def append_rows(context: Context, pool_id: int, upload: Upload, options: FileOptions) -> None:
    pool = context.pools[pool_id]
    with pool.editing:
        first = pool.definition.table.rows
        parsed, definition, known = context.read_in_worker(
            partial(_read_more, upload, options, pool.definition, context.settings.limits)
        )
        definition.configured()  # Refuse before storing, if a method cannot take so many rows.
        stored_rows.store_rows(context.database, pool_id, first, parsed)
        rows = np.flatnonzero(known != UNKNOWN).astype(np.int32)
        _adopt(
            context, pool, definition, Imported(first + rows, known[rows]) if len(rows) else None
        )


def _read_more(
    upload: Upload,
    options: FileOptions,
    definition: PoolDefinition,
    limits: Limits,
    _progress: Progress,
) -> tuple[Parsed, PoolDefinition, Ints]:
    from app.tables.reading import joined

    parsed = parse(upload, options, limits, like=definition.table)
    parsed.check_matches(definition.table, definition.vector_dimensions)
    table = joined(definition.table, parsed.table)
    if table.rows > limits.max_rows:
        raise limits.refusal("max_rows", "The pool would have too many rows")
    grown = definition.but(table=table).replanned()
    return parsed, grown, known_labels(grown, parsed.table, parsed.blocks, limits)


def _change_labels(
    context: Context, pool_id: int, changed: Callable[[LabelSet], LabelSet]
) -> LabelSet:
    pool = context.pools[pool_id]
    with pool.editing:
        labels = changed(pool.definition.labels)
        _adopt(context, pool, pool.definition.but(labels=labels))
    return labels


def _merged(old: PoolOptions, given: Mapping[str, Any]) -> PoolOptions:
    values = old.model_dump() | dict(given)
    for name in PoolOptions.model_fields.keys() - {"name", "seed"}:
        if values[name] is None:
            del values[name]
    new = validated(PoolOptions, values)
    for name in FileOptions.model_fields:
        if getattr(new, name) != getattr(old, name):
            raise Invalid(f"{name} tells how a file is read. To change it, upload the file again.")
    if new.name is None or new.seed is None:
        raise Invalid("A pool keeps a name and a seed. Give another, or leave the field out.")
    if new.strategy != old.strategy and "strategy_options" not in given:
        new.strategy_options = {}
    return new


def _extended(labels: LabelSet, names: list[str], limits: Limits) -> LabelSet:
    given = {label_key(name): name for name in checked_labels(names, limits)}
    for name in labels.names:
        if given.pop(label_key(name), None) is None:
            raise Invalid(
                f"`labels` leaves out {name!r}, and its answers would be lost. List every label, "
                "or rename or merge this one through /pools/{id}/labels."
            )
    return labels.with_added(given.values())


def _adopt(
    context: Context,
    pool: LivePool,
    definition: PoolDefinition,
    imported: Imported | None = None,
    relabel: list[int] | None = None,
) -> None:
    """Make `definition` the pool's, and have the learner and the geometry follow."""
    with pool.lock:
        with pool.change() as change:
            state, config = change.state, change.state.history.config
            anew = state.status == "failed" or definition.features != state.definition.features
            if anew:
                known = state.history.ledger.known if imported is None else imported.labels
                definition.check_recipe(has_known_labels=bool(np.any(known != UNKNOWN)))
            wanted = definition.configured(config.preparation + anew, relabel)
            record = pool_records.get(change.session, pool.id)
            record.setup, state.definition = definition.model_dump(mode="json"), definition
            if wanted != replace(config, relabel=None) or imported is not None:
                state.drop_loop()
                change.apply(wanted)
            if imported is not None:
                change.apply(imported)
            if relabel is not None:
                for row in sorted(state.history.ledger.disputed):
                    reconcile(change, row, query_records.of_row(change.session, pool.id, row))
            if anew:
                record.status = state.status = "preparing"
                record.error, record.attempts, state.geometry = None, 0, None
        if anew:
            context.preparer.start(pool)
        elif state.status == "ready" and state.loop is None:
            pool.warm(state)
