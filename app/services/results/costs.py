"""What an admin's action would cost, so that a page can say so before it happens.

The action's own command is run on a copy of the pool, so the forecast follows the same rules.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from uuid import uuid4

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Bools, Ints
from app.definition.label_set import LabelSet
from app.definition.pool_definition import PoolDefinition
from app.learners.events import Asked, BulkLabeled, Configured, Event, Imported, Named, Predicted
from app.learners.knowledge import RowState, Source
from app.learners.labeling import Labeling
from app.learners.loop import Loop
from app.learners.tasks.ticks import listed
from app.runtime.change import Change
from app.runtime.claim_views import CertificateView
from app.runtime.owner import PoolOwner
from app.runtime.pool_state import PoolState
from app.runtime.rehearsal import Rehearsal
from app.services.context import Context
from app.services.labeling import bulk_labels, rulings
from app.services.labeling.bulk_labels import BulkChange
from app.services.labeling.chosen_labels import Chosen, Given
from app.services.labeling.row_content import check_row
from app.services.people.accounts import Caller
from app.services.pools import editing, splitting
from app.services.pools.named_labels import renamed
from app.services.results import current_labels
from app.services.results.row_search import RowFilter
from app.store.stored_events import read_log

MOST_CHANGES_LISTED = 20


class LabelChange(BaseModel):
    """So many rows would go from one label to another, by id. None stands for no label."""

    before: int | None  # Where a row has several labels, it can gain one.
    after: int | None
    rows: int


class Cost(BaseModel):
    certificate: CertificateView | None = None  # the one that stands now
    certificate_after: CertificateView | None = None  # only if it would be stale or say less
    cancels_audit: bool = False
    prepares: bool = False  # Which labels a new preparation changes is not known beforehand.
    changed: int = 0  # rows that have a label and would get another
    changes: list[LabelChange] = []  # the largest groups of those rows
    emptied: list[int] = []  # labels that the machine gives to some rows now, and then to none
    cleared: int = 0  # rows that would lose a bulk label, or in a split an imported one
    asked_again: int = 0  # rows whose answers a split would take back


def of_options(context: Context, pool_id: int, given: Mapping[str, Any]) -> Cost:
    pool = context.pools[pool_id]
    definition, imported, predicted = editing.with_options(context, pool, given)
    names = pool.edits.run(renamed, context, pool, definition)
    cost, copy = _of_definition(context, pool, definition, imported, [*predicted, *names])
    before = pool.read(lambda state: state.history.config)
    if any(_relabels(event, before) for event in copy.events):
        _add_machine_changes(cost, context, pool, copy)
    return cost


def of_definition(context: Context, pool_id: int, definition: PoolDefinition) -> Cost:
    """The cost of a definition that has more rows than the pool's."""
    return _of_definition(context, context.pools[pool_id], definition)[0]


def of_new_label(context: Context, pool_id: int) -> Cost:
    pool = context.pools[pool_id]
    definition = pool.definition
    labels = definition.labels.with_added([uuid4().hex])  # The name makes no difference.
    return _of_definition(context, pool, definition.but(labels=labels))[0]


def of_merge(context: Context, pool_id: int, label_id: int, into: int) -> Cost:
    pool = context.pools[pool_id]
    labels, relabel = pool.definition.labels.with_merged(label_id, into)
    cost, _ = _of_definition(context, pool, pool.definition.with_labels(labels), relabel=relabel)
    if pool.read(lambda state: state.status) == "ready":
        now = current_labels.recent(pool)
        before = now.definition.labels.number(label_id)
        cost.changed = int(now.labeling.task.has(now.labeling.labels, before).sum())
        if cost.changed:
            cost.changes = [LabelChange(before=label_id, after=into, rows=cost.changed)]
    return cost


def of_split(
    context: Context, caller: Caller, pool_id: int, label_id: int, into: Sequence[str]
) -> Cost:
    pool = context.pools[pool_id]
    definition, parts = splitting.with_parts(context, pool.definition, label_id, into)
    cost, copy = _rehearsed(
        context, pool, partial(splitting.apply_split, caller, definition, parts)
    )
    given = [event.rows for event in copy.events if isinstance(event, Imported | BulkLabeled)]
    cost.cleared = len(np.unique(np.concatenate(given))) if given else 0
    cost.asked_again = sum(isinstance(event, Asked) for event in copy.events)
    return cost


def of_bulk_label(
    context: Context,
    pool_id: int,
    chosen: list[int] | RowFilter,
    selection: str | None,
    wanted: BulkChange,
) -> Cost:
    pool = context.pools[pool_id]
    rows = bulk_labels.chosen_rows(context, pool, chosen, selection)
    now = current_labels.recent(pool)
    cost = _of_command(context, pool, partial(bulk_labels.apply_in_bulk, rows, wanted))
    if wanted.given is None:
        cost.cleared = pool.read(lambda s: int(np.sum(s.history.ledger.bulk[rows] != UNKNOWN)))
    else:
        # The count must not give away a guess that an audit keeps hidden.
        answered = pool.read(lambda state: list(state.history.ledger.answers))
        shown = np.setdiff1d(rows, [*answered, *now.withheld])
        before, labels = now.labeling.labels[shown], now.definition.labels
        numbers = Chosen.named(now.definition, wanted.given).numbers
        if not now.labeling.task.is_multi:
            _add_changes(cost, labels, before, np.full_like(before, numbers[0]))
            return cost
        sets, counts = np.unique(before, return_counts=True)
        had, named = now.labeling.task.members(sets), listed([numbers], len(labels))
        kept = had & ~named & (not isinstance(wanted.given, list))
        _add_set_changes(cost, labels, had, kept | (named & (not wanted.remove)), counts)
    return cost


def of_ruling(
    context: Context, caller: Caller, pool_id: int, row: int, given: Given | None
) -> Cost:
    pool = context.pools[pool_id]
    check_row(pool.definition, row)
    # A certificate counts these rows as wrong already, so no ruling on them can weaken it.
    state, fallible = pool.read(
        lambda s: (s.history.ledger.state_of(row), s.history.ledger.fallible)
    )
    if state in (RowState.DISPUTED, RowState.SKIPPED) and not fallible:
        return Cost(certificate=pool.read(_standing))
    return _of_command(context, pool, partial(rulings.apply_ruling, caller, row, given))


def of_withdrawal(context: Context, caller: Caller, pool_id: int, user_id: int) -> Cost:
    pool = context.pools[pool_id]
    cost, copy = _rehearsed(context, pool, partial(rulings.apply_withdrawal, caller, user_id))
    if copy.events:
        _add_machine_changes(cost, context, pool, copy)
    return cost


def _standing(state: PoolState) -> CertificateView | None:
    audit = state.history.certifying_audit
    standing = audit.certificate() if audit else None
    return state.claims.certificate(standing, state.definition.labels)


def _says_less(after: CertificateView, now: CertificateView) -> bool:
    return (
        after.stale
        or after.error_bound > now.error_bound
        or after.rows < now.rows
        or (after.recall_bound or 0) < (now.recall_bound or 0)
        or (after.precision_bound or 0) < (now.precision_bound or 0)
    )


def _of_command(context: Context, pool: PoolOwner, command: Callable[[Change], object]) -> Cost:
    """For a command that only a certificate can suffer from. Without one, no copy is needed."""
    return _rehearsed(context, pool, command)[0] if pool.read(_standing) else Cost()


def _of_definition(
    context: Context,
    pool: PoolOwner,
    definition: PoolDefinition,
    imported: Imported | None = None,
    hints: Sequence[Predicted | Named] = (),
    relabel: list[int] | None = None,
) -> tuple[Cost, Rehearsal]:
    return _rehearsed(
        context, pool, lambda copy: editing.redefine(copy, definition, imported, hints, relabel)
    )


def _rehearsed(
    context: Context, pool: PoolOwner, command: Callable[[Change], object]
) -> tuple[Cost, Rehearsal]:
    copy = Rehearsal(pool.id, context.database)
    history = copy.state.history
    now, audit, preparation = (
        _standing(copy.state),
        history.running_audit,
        history.config.preparation,
    )
    command(copy)
    copy.settle()
    after = copy.state.claims.certificate(history.certificate, copy.state.definition.labels)
    is_worse = now and after and _says_less(after, now)
    cost = Cost(
        certificate=now,
        certificate_after=after if is_worse else None,
        cancels_audit=audit is not None and audit.status == "cancelled",
        prepares=history.config.preparation != preparation,
    )
    return cost, copy


def _relabels(event: Event, before: Configured) -> bool:
    """Whether the machine labels the rows anew after this event."""
    if isinstance(event, Configured):
        return event.restarts_strategy(before) or event.propagator != before.propagator
    return isinstance(event, Imported | Predicted | Named)


def _add_machine_changes(cost: Cost, context: Context, pool: PoolOwner, copy: Rehearsal) -> None:
    """Have a second learner label the copy, and compare that with the pool's latest labeling."""
    if copy.state.status != "ready":
        return
    now = current_labels.exact(pool, latest=True)
    if now.labeling.labels.max() == UNKNOWN or now.geometry.rows != copy.state.history.ledger.rows:
        return
    with context.database.session() as session:
        log = read_log(session, pool.id, copy.state.history.position - len(copy.events))
    then = Loop(now.geometry, [*log, *copy.events], estimates=False).labeling(latest=True)
    labels = copy.state.definition.labels
    if not then.task.is_multi:
        _add_changes(cost, labels, now.labeling.labels, then.labels)
    elif then.task.classes == now.labeling.task.classes:
        pairs, rows = np.unique([now.labeling.labels, then.labels], axis=1, return_counts=True)
        before, after = now.labeling.task.members(pairs[0]), then.task.members(pairs[1])
        _add_set_changes(cost, labels, before, after, rows)
    lost = np.setdiff1d(_found_by_machine(now.labeling), _found_by_machine(then))
    cost.emptied = [labels.labels[number].id for number in lost.tolist()]


def _found_by_machine(labeling: Labeling) -> Ints:
    return np.flatnonzero(
        labeling.task.totals(labeling.labels[labeling.sources <= Source.INFERRED])
    )


def _add_changes(cost: Cost, labels: LabelSet, before: Ints, after: Ints) -> None:
    changed = (before != after) & (before != UNKNOWN)
    pairs, counts = np.unique(np.c_[before[changed], after[changed]], axis=0, return_counts=True)
    cost.changed = int(counts.sum())
    for at in np.argsort(-counts, kind="stable")[:MOST_CHANGES_LISTED]:
        old, new = labels.labels[pairs.item(at, 0)], labels.at(pairs.item(at, 1))
        change = LabelChange(before=old.id, after=new.id if new else None, rows=counts.item(at))
        cost.changes.append(change)


def _add_set_changes(cost: Cost, labels: LabelSet, before: Bools, after: Bools, rows: Ints) -> None:
    """Both tables have a column for each label, and a line for each group of so many `rows`."""
    cost.changed = int(rows[(before != after).any(axis=1)].sum())
    counts = Counter[tuple[int | None, int | None]]()
    for label, had, has in zip(labels.labels, before.T, after.T, strict=True):
        counts[label.id, None] = int(rows[had > has].sum())
        counts[None, label.id] = int(rows[had < has].sum())
    for (old, new), count in (+counts).most_common(MOST_CHANGES_LISTED):
        cost.changes.append(LabelChange(before=old, after=new, rows=count))
