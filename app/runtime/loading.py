"""Read a prepared pool from the database: its geometry, and the loop that follows from its log."""

import secrets
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.arrays import Array
from app.definition.prepared import PreparationRecord
from app.geometry.geometry import Geometry
from app.learners.loop import Loop
from app.runtime.cluster import Cluster
from app.runtime.refit_process import RefitProcess
from app.store import array_files, saved_refits
from app.store.database import Database
from app.store.stored_events import read_log


@dataclass(frozen=True)
class Loader:
    database: Database
    scratch: Path  # Large arrays are mapped from files in it.
    elsewhere: Cluster | RefitProcess | None = None  # where the slow work is sent

    def geometry(self, pool_id: int, prepared: PreparationRecord) -> Geometry:
        arrays: dict[str, Array] = {}
        for folder in prepared.geometry_folders:
            arrays |= array_files.read_folder(self.database, pool_id, folder, self.scratch)
        geometry = Geometry.from_arrays(arrays)
        return self.elsewhere.serving(geometry) if self.elsewhere else geometry

    def loop(self, pool_id: int, geometry: Geometry | PreparationRecord, events: int) -> Loop:
        """The loop after a pool's first `events`, on a geometry or on the one of a preparation."""
        if isinstance(geometry, PreparationRecord):
            geometry = self.geometry(pool_id, geometry)
        with self.database.session() as session:
            log = read_log(session, pool_id, events)
        saved_refit = partial(saved_refits.load, self.database, pool_id)
        return Loop(geometry, log, partial(secrets.randbits, 53), saved_refit=saved_refit)
