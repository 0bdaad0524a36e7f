"""A pool's labeling. It is computed from a snapshot, and kept until the log moves on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from app.arrays import Bools, relabeled
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.geometry.geometry import Geometry
from app.learners.estimate.evidence import Evidence
from app.learners.events import Configured
from app.learners.history import History
from app.learners.knowledge import Source
from app.learners.labeling import Guesses, Labeling, credited, settled, under_ticks
from app.learners.loop import Loop
from app.learners.models.fit_threads import all_cores
from app.learners.partial_labels import PartialLabels
from app.learners.snapshot import Snapshot
from app.runtime.change import Change
from app.runtime.owner import NotReady, PoolOwner
from app.runtime.pool_state import Learner, PoolState
from app.store.database import Database
from app.store.stored_events import read_log

SOURCE_NAMES = [source.name.lower() for source in Source]
# Pages that refresh themselves may take this share of a core for labelings.
VIEWING_SHARE = 0.1
CHEAP_SECONDS = 0.05


@dataclass(frozen=True)
class Begun:
    """An export whose moment is fixed, and with it its rows and its columns."""

    definition: PoolDefinition
    certified: Bools | None  # The rows that a certificate covers, where it may cover only some.
    labeling: Callable[[], Labeling]  # This is slow.


@dataclass(frozen=True)
class LabeledPool:
    """A pool as of one moment."""

    definition: PoolDefinition
    geometry: Geometry
    labeling: Labeling
    withheld: list[int]  # the rows whose label an audit forbids to show
    # While an audit runs, this is the labeling that it froze. Counts that moved with each answer
    # would tell whether the answer agreed.
    under_audit: Labeling | None
    learner: Learner  # with which a result that follows from this one can be kept
    certified: Bools | None  # as in `Begun`

    @property
    def counted(self) -> Labeling:
        """The labeling whose counts may be shown."""
        return self.under_audit or self.labeling


@dataclass(frozen=True)
class _Kept:
    labeling: Labeling
    position: int  # the length of the log that it follows from
    viewable_until: float


class _Copied(NamedTuple):
    prepared: PreparationRecord
    definition: PoolDefinition
    people: Labeling
    partial: PartialLabels | None
    certified: Labeling | None
    covered: Bools | None


def exact(pool: PoolOwner, latest: bool = False) -> LabeledPool:
    """What an export holds now. With `latest`, the refit that a certificate would override."""
    with all_cores():
        return pool.labelings.run(_labeled, pool, latest, lagging=False)


def recent(pool: PoolOwner) -> LabeledPool:
    """For display. People's labels are current; in a large pool the machine's may lag a little.

    While an audit runs, the machine's are those that it froze.
    """
    return pool.labelings.run(_labeled, pool, latest=False, lagging=True)


def begin(pool: PoolOwner, latest: bool) -> tuple[LabeledPool, Callable[[], LabeledPool]]:
    """As `exact` in two steps, of which the first is quick and waits for no other reader.

    It fixes the moment, and may leave out the machine's labels. The function then adds them.
    """
    found, snapshot, position = pool.read_with_loop(partial(_look_up, latest, False))

    def finish() -> LabeledPool:
        if snapshot is None:
            return found
        with all_cores():
            return pool.labelings.run(_completed, pool, latest, found, snapshot, position)

    return found, finish


def begin_export(database: Database, pool: PoolOwner, latest: bool) -> Begun:
    """While the pool is prepared anew, or that has failed, the export has the old rows."""
    try:
        found, finish = begin(pool, latest)
    except NotReady:
        if (old := pool.edits.run(_of_old_rows, database, pool, latest)) is not None:
            return old
        found, finish = begin(pool, latest)
    return Begun(found.definition, found.certified, lambda: finish().labeling)


def _labeled(pool: PoolOwner, latest: bool, lagging: bool) -> LabeledPool:
    return _completed(pool, latest, *pool.read_with_loop(partial(_look_up, latest, lagging)))


def _completed(
    pool: PoolOwner, latest: bool, found: LabeledPool, snapshot: Snapshot | None, position: int
) -> LabeledPool:
    if snapshot is None:
        return found
    key, results = _key(latest), found.learner.results
    # Another reader may have had its turn since the snapshot was taken.
    kept: _Kept | None = pool.deliver(found.learner, lambda _: results.get(key))
    if kept is not None and kept.position == position:
        return replace(found, labeling=credited(kept.labeling, snapshot.partial, found.withheld))
    start = time.monotonic()
    evidence = Evidence.of(snapshot)
    labeling = evidence.labeling()
    spent = time.monotonic() - start
    until = start + spent / VIEWING_SHARE if spent > CHEAP_SECONDS else start

    def keep(change: Change) -> None:
        if key in results and results[key].position > position:
            return
        results[key] = _Kept(labeling, position, until)
        if change.state.loop is not None and evidence.model is not None:
            change.state.loop.model = evidence.model

    pool.deliver(found.learner, keep)
    return replace(found, labeling=credited(labeling, snapshot.partial, found.withheld))


def _key(latest: bool) -> str:
    return f"labeling {latest}"


def _look_up(
    latest: bool, lagging: bool, state: PoolState, loop: Loop
) -> tuple[LabeledPool, Snapshot | None, int]:
    """The labeled pool, or else one with only people's labels and the snapshot to complete it."""
    kept: _Kept | None = state.learner.results.get(key := _key(latest))
    snapshot, audit, ledger = None, state.history.running_audit, state.history.ledger
    if kept is not None and ledger.task.is_multi and kept.position < state.history.changed_at:
        kept = None  # A bulk change of one label shows only through the machine's labels.
    if lagging and audit is not None and state.history.certifying_audit is None:
        labeling = audit.frozen.labeling()  # A refit would move with answers that disagree.
    elif kept is not None and kept.position == state.history.position:
        labeling = kept.labeling
    elif not latest and (certified := state.history.certified_labeling()) is not None:
        labeling = certified
        state.learner.results[key] = _Kept(labeling, state.history.position, 0)
    elif kept is not None and lagging and time.monotonic() < kept.viewable_until:
        labeling = kept.labeling.updated(settled(ledger))
    else:
        snapshot = loop.snapshot()
        labeling = snapshot.people
    withheld = sorted(state.history.withheld())
    if snapshot is None:
        labeling = credited(labeling, ledger.partial(), withheld)
    frozen = audit.frozen.at_first if audit else None
    covered = _certified_rows(state.history, latest)
    found = LabeledPool(
        state.definition, loop.geometry, labeling, withheld, frozen, state.learner, covered
    )
    return found, snapshot, state.history.position


def _certified_rows(history: History, latest: bool) -> Bools | None:
    certificate = history.certificate
    is_partial = certificate and not certificate.stale and certificate.scope == "confident"
    if not is_partial and history.config.scope != "confident":
        return None
    return np.zeros(history.ledger.rows, np.bool_) if latest else history.certified_rows()


def _of_old_rows(database: Database, pool: PoolOwner, latest: bool) -> Begun | None:
    """The machine's labels from before the new preparation, under people's labels of now."""

    def copy(state: PoolState) -> _Copied:
        history = state.history
        certified = None if latest else history.certified_labeling()
        covered = _certified_rows(history, latest)
        people = settled(history.ledger), history.ledger.partial()
        return _Copied(state.prepared, state.definition, *people, certified, covered)

    prepared, definition, people, ticks, certified, covered = pool.read(copy)
    if (old := prepared.superseded) is None:
        return None
    definition = definition.but(table=definition.table.model_copy(update={"rows": old.rows}))
    covered = None if covered is None else covered[: old.rows]
    if certified is not None:
        return Begun(definition, covered, partial(certified.first, old.rows))
    loop = pool.loader.loop(pool.id, prepared, old.events)
    with database.session() as session:
        changes = [
            it for it in read_log(session, pool.id)[old.events :] if isinstance(it, Configured)
        ]

    def labeling() -> Labeling:
        if not latest and (audit := loop.history.certifying_audit) is not None:
            guesses = replace(audit.frozen.guesses, task=loop.history.ledger.task)
            inferred = audit.start.inferred
        else:
            evidence = pool.labelings.run(Evidence.of, loop.snapshot())
            guesses, inferred = evidence.calibrated(evidence.risk()), evidence.inferred
        task, labels = guesses.task, guesses.labels[: old.rows]
        for event in changes:
            task, numbers = task.after(event.classes, event.relabel)
            labels = labels if numbers is None else relabeled(labels, numbers)
        guesses = Guesses(labels, guesses.confidence[: old.rows], task)
        guesses = under_ticks(guesses, people.task, ticks and ticks.first(old.rows))
        return people.first(old.rows).over(guesses, inferred[: old.rows])

    return Begun(definition, covered, labeling)
