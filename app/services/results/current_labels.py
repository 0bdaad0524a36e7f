"""A pool's labeling, computed outside its lock and kept until the log moves on."""

import time
from dataclasses import dataclass

import numpy as np

from app.arrays import UNKNOWN
from app.definition.pool_definition import PoolDefinition
from app.geometry.geometry import Geometry
from app.learners.labeling import Labeling, Source, settled
from app.runtime.owner import LivePool

SOURCE_NAMES = [source.name.lower() for source in Source]
# Pages that refresh themselves may take this share of a core for labelings.
VIEWING_SHARE = 0.1
CHEAP_SECONDS = 0.05


@dataclass(frozen=True)
class Snapshot:
    """A pool as of one moment."""

    definition: PoolDefinition
    geometry: Geometry
    labeling: Labeling


@dataclass(frozen=True)
class _Kept:
    labeling: Labeling
    revision: int
    viewable_until: float


def exact(pool: LivePool, latest: bool = False) -> Snapshot:
    """What an export holds now. With `latest`, the refit that a certificate would override."""
    return _snapshot(pool, latest, lagging=False)


def recent(pool: LivePool) -> Snapshot:
    """For display. People's labels are current; in a large pool the machine's may lag a little."""
    return _snapshot(pool, latest=False, lagging=True)


def _snapshot(pool: LivePool, latest: bool, lagging: bool) -> Snapshot:
    key = f"labeling {latest}"
    with pool.labeling:
        with pool.learner() as (state, loop):
            definition, cache, revision = state.definition, state.cache, state.revision
            kept: _Kept | None = cache.get(key)
            if kept is not None and kept.revision == revision:
                return Snapshot(definition, loop.geometry, kept.labeling)
            if kept is not None and lagging and time.monotonic() < kept.viewable_until:
                updated = _updated(kept.labeling, settled(state.history.ledger))
                return Snapshot(definition, loop.geometry, updated)
            work = loop.labeling(latest)
        start = time.monotonic()
        labeling = work()
        spent = time.monotonic() - start
        until = start + spent / VIEWING_SHARE if spent > CHEAP_SECONDS else start
        cache[key] = _Kept(labeling, revision, until)
    return Snapshot(definition, loop.geometry, labeling)


def _updated(old: Labeling, people: Labeling) -> Labeling:
    unsaid = people.labels == UNKNOWN
    taken_back = unsaid & (old.sources > Source.INFERRED)
    return Labeling(
        np.where(unsaid, old.labels, people.labels),
        np.where(unsaid & ~taken_back, old.sources, people.sources),
        np.where(unsaid & ~taken_back, old.confidence, people.confidence),
    )
