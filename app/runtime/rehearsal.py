"""Try commands on a copy of a pool, to learn what they would do."""

from app.learners.events import Event
from app.runtime.change import Change
from app.runtime.pool_state import PoolState
from app.store.database import Database


class Rehearsal(Change):
    """A change to a copy of a pool as it is stored. The copy belongs to the thread that made it."""

    def __init__(self, pool_id: int, database: Database) -> None:
        super().__init__(pool_id, PoolState.read(database, pool_id), database)

    @property
    def events(self) -> list[Event]:
        """What the commands so far would add to the log."""
        return self._events

    def commit(self) -> None:
        raise TypeError("A rehearsal is never stored.")
