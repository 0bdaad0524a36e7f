"""All that follows from a pool's log alone, without its geometry."""

from collections.abc import Iterable

from app.learners.events import Configured, Event
from app.learners.ledger import Ledger


class History:
    """The server keeps this going while a pool is being prepared anew and has no loop."""

    config: Configured

    def __init__(self, log: Iterable[Event] = ()) -> None:
        self.position = 0  # how many events it has seen
        self.ledger = Ledger()
        for event in log:
            self.apply(event)

    def apply(self, event: Event) -> None:
        if isinstance(event, Configured):
            self.config = event
        self.ledger.apply(event)
        self.position += 1
