"""Change a pool's options or labels in mid-project. No answer is lost.

Edits of one pool take turns, so each can work at leisure from the definition that it found.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from app.arrays import UNKNOWN
from app.definition.file_labels import known_labels
from app.definition.label_set import Label, LabelSet, checked_labels
from app.definition.options import FileOptions, PoolOptions, validated
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PROBABILITIES
from app.definition.prepared import Superseded
from app.errors import Conflict, Invalid
from app.learners.events import Imported, Named, Predicted
from app.limits import Limits
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.labeling.new_labels import release_checks
from app.services.llm.llm_checks import check_llm
from app.services.llm.llm_work import start_llm
from app.services.pools import stored_rows
from app.services.pools.model_checks import check_models
from app.services.pools.named_labels import renamed
from app.services.pools.preparation import start_preparation
from app.services.pools.stored_predictions import rematched
from app.services.pools.view_building import start_views
from app.tables.column_names import name_key
from app.tables.known_labels import label_key
from app.tables.layout import ColumnChoices


def change_options(context: Context, pool_id: int, given: Mapping[str, Any]) -> None:
    """A null sets an option back to its default. A pool that failed is prepared again."""
    pool = context.pools[pool_id]
    pool.edit(partial(_change_options, context, pool, given))


def add_label(context: Context, pool_id: int, name: str, description: str) -> Label:
    def added(labels: LabelSet) -> LabelSet:
        if len(labels) >= context.settings.max_labels:
            raise context.settings.refusal("max_labels", "The pool has too many labels")
        return labels.with_added([name], description)

    return _change_labels(context, pool_id, added).labels[-1]


def edit_label(
    context: Context,
    pool_id: int,
    label_id: int,
    name: str | None,
    description: str | None,
    new_meaning: bool | None,
) -> Label:
    labels = _change_labels(
        context, pool_id, lambda old: old.with_edited(label_id, name, description, new_meaning)
    )
    return labels.labels[labels.number(label_id)]


def merge_labels(context: Context, pool_id: int, label_id: int, into: int) -> None:
    pool = context.pools[pool_id]

    def merge() -> None:
        labels, relabel = pool.definition.labels.with_merged(label_id, into)
        adopt(context, pool, pool.definition.with_labels(labels), relabel=relabel)

    pool.edit(merge)


def adopt(
    context: Context,
    pool: PoolOwner,
    definition: PoolDefinition,
    imported: Imported | None = None,
    predicted: Sequence[Predicted] = (),
    relabel: list[int] | None = None,
) -> None:
    """Make `definition` the pool's, and have the learner and the geometry follow."""
    definition.configured()  # The first call imports the method, which is too slow for a command.
    other_views = definition.options.extra_views != pool.definition.options.extra_views
    hints: list[Predicted | Named] = [*predicted, *renamed(context, pool, definition)]
    if pool.call(lambda change: redefine(change, definition, imported, hints, relabel)):
        start_preparation(context, pool)
    elif other_views:
        start_views(context, pool)
    start_llm(context, pool)


def redefine(
    change: Change,
    definition: PoolDefinition,
    imported: Imported | None = None,
    hints: Sequence[Predicted | Named] = (),
    relabel: list[int] | None = None,
) -> bool:
    """The command behind every edit. It returns whether the pool has to be prepared anew."""
    state, config = change.state, change.state.history.config
    if definition.labels.newest_id < state.definition.labels.newest_id:
        raise Conflict("A label was added meanwhile. Try again.")
    anew = state.status == "failed" or definition.features != state.definition.features
    if anew:
        known = state.history.ledger.known if imported is None else imported.labels
        definition.check_recipe(has_known_labels=bool(np.any(known != UNKNOWN)))
    wanted = definition.configured(config.preparation + anew, relabel)
    if anew:
        _supersede_geometry(change, definition)
    elif definition.options.extra_views != state.definition.options.extra_views:
        change.set_prepared(state.prepared.with_views_due())
    change.set_definition(definition)
    if wanted != replace(config, relabel=None) or imported is not None:
        if imported is not None or not wanted.only_adds_labels(config):
            state.rebuild_learner()
        change.apply(wanted)
    if imported is not None:
        change.apply(imported)
    for hint in hints:
        change.apply(hint)
    if wanted.classes > config.classes:
        release_checks(change)
    if relabel is not None or wanted.annotators != config.annotators:
        ledger = state.history.ledger
        for row in sorted(row for row, said in ledger.opinions.items() if len(said) > 1):
            for event in ledger.consequences(row):
                change.apply(event)
    return anew


def _supersede_geometry(change: Change, definition: PoolDefinition) -> None:
    """Call for a new preparation, and note which rows can be exported until it is done."""
    state, old = change.state, change.state.prepared.superseded
    if state.status == "ready":
        old = Superseded(rows=state.definition.table.rows, events=state.history.position)
    if old is not None:
        before, after = state.definition.model_choices, definition.model_choices
        anew = [kind for kind in after if kind in old.choose_anew or before[kind] != after[kind]]
        rows = min(old.rows, definition.table.rows)
        old = Superseded(rows=rows, events=old.events, choose_anew=anew)
        change.set_prepared(state.prepared.model_copy(update={"superseded": old}))
    change.set_status("preparing")
    state.geometry = None


def _change_options(context: Context, pool: PoolOwner, given: Mapping[str, Any]) -> None:
    adopt(context, pool, *with_options(context, pool, given))


def with_options(
    context: Context, pool: PoolOwner, given: Mapping[str, Any]
) -> tuple[PoolDefinition, Imported | None, list[Predicted]]:
    """The definition that these options would give the pool, and what they add to its log."""
    before, limits = pool.definition, context.settings.limits
    if given.get(PROBABILITIES) is not None:
        raise Invalid(
            "probabilities is a file. Send it to PUT /pools/{id}/probabilities, "
            "or give null here to remove it."
        )
    options = _merged(before.options, {k: v for k, v in given.items() if k != PROBABILITIES})
    check_models(options, context.settings, before.options)
    labels = before.labels
    if options.labels is not None:
        labels = _extended(labels, options.labels, limits)
    is_reset = given.get("label_descriptions", {}) is None
    definition = before.but(
        options=options.model_copy(update={"labels": None, "label_descriptions": {}}),
        labels=labels.with_descriptions(
            dict.fromkeys(labels.names) if is_reset else options.label_descriptions
        ),
        predictors=[
            each
            for each in before.predictors
            if each.source != PROBABILITIES or PROBABILITIES not in given
        ],
    )
    definition = definition.with_labels(definition.labels)
    if ColumnChoices.model_fields.keys() & given.keys():
        definition = definition.replanned(before)
    if options.columns != before.options.columns:
        definition = definition.but(before_append=None)  # The old roles no longer fit the options.
    check_llm(definition, context.llm.endpoint, before)
    imported = None
    if definition.layout.label_places != before.layout.label_places:
        blocks = partial(stored_rows.blocks, context.database, pool.id, definition)
        known = known_labels(definition, definition.table, blocks, limits)
        imported = Imported(np.arange(definition.table.rows, dtype=np.int32), *known)
    definition, predicted = rematched(context, pool, definition)
    return definition, imported, predicted


def _change_labels(
    context: Context, pool_id: int, changed: Callable[[LabelSet], LabelSet]
) -> LabelSet:
    pool = context.pools[pool_id]

    def edit() -> LabelSet:
        labels = changed(pool.definition.labels)
        definition, predicted = rematched(context, pool, pool.definition.with_labels(labels))
        adopt(context, pool, definition, predicted=predicted)
        return labels

    return pool.edit(edit)


def _merged(old: PoolOptions, given: Mapping[str, Any]) -> PoolOptions:
    values = old.model_dump() | dict(given)
    for name in PoolOptions.model_fields.keys() - {"name", "seed"}:
        if values[name] is None:
            del values[name]
    if "strategy" not in given and (values.get("find") is None) != (old.find is None):
        del values["strategy"]  # It follows `find`.
    new = validated(PoolOptions, values)
    for name in FileOptions.model_fields:
        if getattr(new, name) != getattr(old, name):
            raise Invalid(f"{name} tells how a file is read. To change it, upload the file again.")
    if new.multi_label != old.multi_label:
        raise Invalid("multi_label tells what an answer is. To change it, upload the file again.")
    if new.name is None or new.seed is None:
        raise Invalid("A pool keeps a name and a seed. Give another, or leave the field out.")
    if new.strategy != old.strategy and "strategy_options" not in given:
        new.strategy_options = {}
    if new.prediction_column != old.prediction_column and "confidence_column" not in given:
        new.confidence_column = _own_confidences(old, new.prediction_column or [])
    return new


def _own_confidences(old: PoolOptions, predictions: list[str]) -> list[str] | None:
    """Each model that stays keeps its confidence, whatever its place in the list is now."""
    pairs = zip_longest(old.prediction_column or [], old.confidence_column or [], fillvalue="")
    own = {name_key(prediction): confidence for prediction, confidence in pairs}
    kept = [own.get(name_key(prediction), "") for prediction in predictions]
    return validated(PoolOptions, {"confidence_column": kept}).confidence_column


def _extended(labels: LabelSet, names: list[str], limits: Limits) -> LabelSet:
    given = {label_key(name): name for name in checked_labels(names, limits)}
    for name in labels.names:
        if given.pop(label_key(name), None) is None:
            raise Invalid(
                f"`labels` leaves out {name!r}, and its answers would be lost. List every label, "
                "or rename or merge this one through /pools/{id}/labels."
            )
    return labels.with_added(given.values())
