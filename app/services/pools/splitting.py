"""Split a label into parts. The rows that were answered with it are asked again."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from app.arrays import UNKNOWN, Array, Ints
from app.definition.label_set import Label
from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict
from app.learners.events import Asked, BulkLabeled, Imported, Narrowed, Predicted
from app.learners.hints import Hints
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import listed, ticked, unpacked
from app.runtime.change import Change
from app.services.context import Context
from app.services.labeling.chosen_labels import Chosen
from app.services.labeling.opinions import record, revise, tell_learner
from app.services.llm.llm_work import start_llm
from app.services.people.accounts import Caller
from app.services.pools.editing import redefine
from app.services.pools.named_labels import catch_up
from app.services.pools.preparation import start_preparation

SPLIT = "split"  # The queries that follow a split are logged with this name as their strategy.


def split_label(
    context: Context, caller: Caller, pool_id: int, label_id: int, into: Sequence[str]
) -> list[Label]:
    pool = context.pools[pool_id]

    def split() -> list[Label]:
        definition, parts = with_parts(context, pool.definition, label_id, into)
        if pool.call(partial(apply_split, caller, definition, parts)):
            start_preparation(context, pool)
        catch_up(context, pool, read=[])  # The learner forgets the names when labels are added.
        start_llm(context, pool)
        return [definition.labels.labels[at] for at in parts]

    return pool.edit(split)


def with_parts(
    context: Context, before: PoolDefinition, label_id: int, into: Sequence[str]
) -> tuple[PoolDefinition, list[int]]:
    """The definition after a split, and the parts' positions. The first is the old label's."""
    labels, parts = before.labels.with_split(label_id, into)
    if len(labels) > context.settings.max_labels:
        raise context.settings.refusal("max_labels", "The pool would have too many labels")
    if parts[0] == before.sought:
        raise Conflict("The pool looks for this label. Remove `find` before you split it.")
    definition = before.with_labels(labels)
    definition.configured()
    return definition, parts


def apply_split(
    caller: Caller, definition: PoolDefinition, parts: list[int], change: Change
) -> bool:
    """Take the old label off every row. Returns whether the pool has to be prepared anew."""
    state, ledger, label = change.state, change.state.history.ledger, parts[0]
    state.rebuild_learner()
    rows = _rows(ledger.task.has(ledger.last_answers(), label))
    again, revised = set(rows.tolist()), set[int]()
    for query in list(state.queries):
        chosen = Chosen.kept_in(query, state.definition.labels)
        # An answer that the old label had overruled must not come to stand in its place.
        if chosen is not None and (label in chosen.numbers or query.row in again):
            record(change, caller, "withdraw", query.row, chosen, "The label was split.")
            revise(change, query, "withdrawn")
            revised.add(query.row)
    for row in sorted(revised):
        tell_learner(change, row)
    for row in rows.tolist():
        change.apply(Asked(row, SPLIT))
    _forget_given(change, label)
    newest = state.definition.labels.newest_id
    anew = redefine(change, _recounted(definition, ledger.hints))
    if ledger.task.is_multi:
        _deny_parts(change, parts, newest)
    change.apply(Narrowed(rows, parts))
    return anew


def _forget_given(change: Change, label: int) -> None:
    """Imported and bulk labels, and other models' predictions, do not say which part is meant."""
    ledger = change.state.history.ledger
    if len(rows := _rows(ledger.task.has(ledger.imported, label))):
        change.apply(Imported(rows, _without(change, ledger.imported[rows], label)))
    if len(rows := _rows(ledger.task.has(ledger.bulk, label))):
        rest = _without(change, ledger.bulk[rows], label) if ledger.task.is_multi else UNKNOWN
        change.apply(BulkLabeled(rows, rest))
    for source, said in ledger.hints.predictions.items():
        if len(rows := _rows((said.labels == label).any(axis=1))):
            labels, confidence = said.labels[rows], said.confidence[rows]
            # A model that ranks the label lower keeps its other labels.
            gone = (labels == label) | (labels[:, :1] == label) | ledger.task.is_multi
            labels[gone], confidence[gone] = UNKNOWN, np.nan
            order = np.argsort(gone, axis=1, kind="stable")
            kept = np.arange(len(rows))[:, None], order
            change.apply(Predicted(source, rows, labels[kept], confidence[kept]))


def _recounted(definition: PoolDefinition, hints: Hints) -> PoolDefinition:
    """With the number of rows to which each other model still gives a label."""
    counts = {source: int(np.sum(it.best != UNKNOWN)) for source, it in hints.predictions.items()}
    predictors = [
        predictor.model_copy(update={"predicted": counts.get(predictor.source, 0)})
        for predictor in definition.predictors
    ]
    return definition.but(predictors=predictors)


def _deny_parts(change: Change, parts: list[int], newest_before: int) -> None:
    """Where a row has several labels, one that lacked the old label lacks all of its parts."""
    state, ledger = change.state, change.state.history.ledger
    whole = [query for query in state.queries if query.newest_label_id == newest_before]
    for query in whole:
        change.save(query._replace(newest_label_id=state.definition.labels.newest_id))
    for row in sorted({query.row for query in whole}):
        tell_learner(change, row)
    for given, kind in ((ledger.imported, Imported), (ledger.bulk, BulkLabeled)):
        if len(rows := _rows(given != UNKNOWN)):
            task = ledger.task
            assert isinstance(task, MultiLabel)
            sets, places = np.unique(given[rows], return_inverse=True)
            yes, no = unpacked(task.ticks_of(sets), task.classes)
            no[:, parts] = no[:, parts[:1]]
            task, answers = task.listing(ticked(yes, no))
            for event in [*ledger.listing(task), kind(rows, answers[places])]:
                change.apply(event)


def _without(change: Change, answers: Ints, label: int) -> Ints:
    """Where a row has several labels, it keeps what is said of the others."""
    ledger = change.state.history.ledger
    if not isinstance(task := ledger.task, MultiLabel):
        return np.full(len(answers), UNKNOWN, np.int32)
    others = ~listed([[label]], task.classes)
    task, answers = task.listing(task.ticks_of(answers) & ticked(others, others))
    for event in ledger.listing(task):
        change.apply(event)
    return answers


def _rows(chosen: Array) -> Ints:
    return np.flatnonzero(chosen).astype(np.int32)
