"""The one loop behind the server and `simulate`: ask, apply an event, give the labeling.

It is not thread-safe. The owner calls it under one lock, and runs the slow functions that it
hands out without that lock. Events that a method returns are already applied; the owner logs them
in that order, or else throws the loop away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from app.arrays import UNKNOWN
from app.geometry.model import Geometry
from app.learners.events import Answered, Asked, Configured, Event, Refitted
from app.learners.history import History
from app.learners.labeling import Guesses, Labeling, settled
from app.learners.propagators import propagator_named
from app.learners.strategies import strategy_named
from app.learners.strategies.base import Pause, Refit, Strategy

# Slow work, run without the lock. It returns a quick last step to run with it.
Job: TypeAlias = Callable[[], Callable[[], list[Event]]]

# Steps without a query that one call may take before other requests get their turn.
STEPS_PER_TURN = 8


@dataclass
class Turn:
    """The outcome of `Loop.ask`. `pause` says why there are fewer rows than were wanted."""

    rows: list[int] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    pause: Pause | None = None


class Loop:
    def __init__(self, geometry: Geometry, log: Sequence[Event]) -> None:
        """Rebuild the state after `log`. To change a setting, log it and build a new loop."""
        self.geometry = geometry
        self._refitting = False
        start = _strategy_start(log)
        self.history = History(log[:start])
        self.strategy = self._new_strategy()
        self._replay(log[start:])

    def ask(self, count: int) -> Turn:
        """Open up to `count` new rows."""
        turn, steps = Turn(), 0
        while len(turn.rows) < count and turn.pause is None:
            step = self._next_step() if steps < STEPS_PER_TURN else Pause.COMPUTING
            if isinstance(step, Pause):
                # An open row may yet be skipped, or answered in a way that raises new questions.
                turn.pause = Pause.OTHERS if step.is_final and self.history.ledger.open else step
                continue
            self.apply(step)
            turn.events.append(step)
            if isinstance(step, Asked):
                turn.rows.append(step.row)
            else:
                steps += 1
        return turn

    def apply(self, event: Event) -> None:
        answers = self.history.ledger.answers
        previous = answers.get(event.row, UNKNOWN) if isinstance(event, Answered) else UNKNOWN
        self.history.apply(event)
        self.strategy.observe(event, previous)

    def jobs(self) -> list[Job]:
        """Background work that has come due. The owner runs each job once."""
        if self._refitting or not self.strategy.wants_refit():
            return []
        self._refitting = True
        return [partial(self._run_refit, self.strategy.refit(), self.history.position)]

    def labeling(self) -> Callable[[], Labeling]:
        """Take a snapshot, and return the work that labels every row as of now."""
        fixed = settled(self.history.ledger, self.strategy.inferred())
        guess = self._guesses()
        return lambda: fixed.over(guess())

    def _next_step(self) -> Event | Pause:
        config, ledger = self.history.config, self.history.ledger
        if config.budget is not None and len(ledger.answers) + len(ledger.open) >= config.budget:
            return Pause.BUDGET
        # Seeded by the number of draws, so that a restart does not change the next one.
        return self.strategy.propose(np.random.default_rng([config.seed, len(ledger.draws)]))

    def _guesses(self) -> Callable[[], Guesses]:
        config = self.history.config
        name = config.propagator or self.strategy.propagator
        if name == self.strategy.propagator and (own := self.strategy.guesses()):
            return own
        known = self.history.ledger.known.copy()
        return partial(propagator_named(name).propagate, self.geometry, known, config.seed)

    def _run_refit(self, refit: Refit, seen: int) -> Callable[[], list[Event]]:
        adopt = refit()

        def finish() -> list[Event]:
            adopt()
            self._refitting = False
            self.apply(event := Refitted(seen))
            return [event]

        return finish

    def _new_strategy(self) -> Strategy:
        config = self.history.config
        kind = strategy_named(config.strategy)
        options = kind.Options(**config.strategy_options)
        return kind(self.geometry, self.history.ledger, options, config.seed)

    def _replay(self, events: Sequence[Event]) -> None:
        begun = {event.seen for event in events if isinstance(event, Refitted)}
        refits: dict[int, Refit] = {}
        for event in events:
            if self.history.position in begun:
                refits[self.history.position] = self.strategy.refit()
            if isinstance(event, Refitted):
                refits.pop(event.seen)()()
            self.apply(event)


def _strategy_start(log: Sequence[Event]) -> int:
    """How many events precede the point at which the current strategy is built."""
    start, config = 0, None
    for position, event in enumerate(log, start=1):
        if isinstance(event, Configured):
            if config is None or event.restarts_strategy(config):
                start = position
            config = event
    assert config is not None, "a log opens with Configured"
    return start if strategy_named(config.strategy).replayed else len(log)
