"""The one loop behind the server and `simulate`: ask, apply an event, give the labeling.

It is not thread-safe. The owner calls it under one lock, and runs the slow functions that it
hands out without that lock. Events that a method returns are already applied; the owner logs them
in that order, or else throws the loop away.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

import numpy as np

from app.arrays import UNKNOWN
from app.geometry.geometry import Geometry
from app.learners.audit import timing
from app.learners.audit.review import Review, Terms, fixed_terms, start_of
from app.learners.estimate.evidence import SKETCH_ABOVE, Evidence
from app.learners.estimate.notices import target_notices
from app.learners.events import Answered, Asked, Configured, Event, Refitted
from app.learners.history import History
from app.learners.labeling import Labeling, settled
from app.learners.propagators import propagator_named
from app.learners.strategies import strategy_named
from app.learners.strategies.strategy import Pause, Refit, Strategy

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
    def __init__(
        self,
        geometry: Geometry,
        log: Sequence[Event],
        entropy: Callable[[], int] | None = None,
        *,
        estimates: bool = True,
    ) -> None:
        """Rebuild the state after `log`. To change a setting, log it and build a new loop.

        `entropy` gives the seeds of audits; without it they follow from the pool's seed. Without
        `estimates`, the error is estimated only to time an audit, and confidences stay raw.
        """
        self.geometry = geometry
        self._entropy, self._estimates = entropy, estimates
        self._busy: set[str] = set()  # the kinds of job that are out
        self._failed: set[str] = set()  # not tried again before the next ask, lest they spin
        self._idle = False  # whether the last ask found nothing more to learn
        start = _strategy_start(log)
        self.history = History(log[:start])
        self.strategy = self._new_strategy()
        self._replay(log[start:])

    def ask(self, count: int) -> Turn:
        """Open up to `count` new rows."""
        self._failed.clear()
        turn, steps = Turn(events=self.settle()), 0
        while len(turn.rows) < count and turn.pause is None:
            step = self._next_step() if steps < STEPS_PER_TURN else Pause.COMPUTING
            if isinstance(step, Pause):
                # An open row may yet be skipped, or answered in a way that raises new questions.
                waits = step in (Pause.BUDGET, Pause.EXHAUSTED) and self.history.ledger.open
                turn.pause = Pause.OTHERS if waits else step
                continue
            self.apply(step)
            turn.events.append(step)
            if isinstance(step, Asked):
                turn.rows.append(step.row)
            else:
                steps += 1
                turn.events += self.settle()
        return turn

    def apply(self, event: Event) -> None:
        answers = self.history.ledger.answers
        previous = answers.get(event.row, UNKNOWN) if isinstance(event, Answered) else UNKNOWN
        self.history.apply(event)
        self.strategy.observe(event, previous)

    def settle(self) -> list[Event]:
        """End or resume an audit, if the log calls for it. Call it after applying events."""
        events = []
        while (event := self.history.due()) is not None:
            self.apply(event)
            events.append(event)
        return events

    def jobs(self) -> list[Job]:
        """Background work that has come due. The owner runs each job once.

        Look after each ask, and after applying events. A job that raises comes due again later.
        """
        jobs, held = [], self._busy | self._failed
        if "refit" not in held and self.strategy.wants_refit():
            work = partial(self._refit, self.strategy.refit(), self.history.position)
            jobs.append(self._job("refit", work))
        wanted = self._estimates or self.history.config.target_error is not None
        if wanted and "review" not in held and timing.review_is_due(self.history, self._idle):
            review = Review(self.history, self.evidence(), self._sketch(), self._idle)
            jobs.append(self._job("review", partial(self._review, review)))
        return jobs

    def order_audit(self, size: int) -> Job:
        """The job that freezes the labeling and starts an audit of `size` rows, or of all left."""
        timing.check_order(self.history, size, ordered="order" in self._busy)
        evidence = self.evidence()

        def freeze() -> Callable[[], list[Event]]:
            return partial(self._start_audit, fixed_terms(evidence(), size))

        return self._job("order", freeze)

    def labeling(self, latest: bool = False) -> Callable[[], Labeling]:
        """Take a snapshot, and return the work that labels every row.

        While a certificate stands, that is the labeling it certifies, unless `latest` is wanted.
        """
        certificate = self.history.certificate
        if certificate is not None and not certificate.stale and not latest:
            certified = self.history.audits[certificate.audit - 1].frozen.labeling()
            return lambda: certified
        people, evidence = settled(self.history.ledger), self.evidence()

        def label() -> Labeling:
            machine = evidence()
            guesses = machine.calibrated(machine.risk()) if self._estimates else machine.guesses
            return people.over(guesses, machine.inferred)

        return label

    def evidence(self) -> Callable[[], Evidence]:
        """Take a snapshot, and return the work that gives the machine's latest labels."""
        history, strategy = self.history, self.strategy
        name = history.config.propagator or strategy.propagator
        guess = strategy.guesses() if name == strategy.propagator else None
        if guess is None:
            known, seed = history.ledger.known.copy(), history.config.seed
            guess = partial(propagator_named(name).propagate, self.geometry, known, seed)
        return Evidence.snapshot(self.geometry, history, name, guess, strategy.inferred())

    def likely(self, row: int) -> list[int]:
        """A few likely labels of an open row, best first, unless an audit may count its answer."""
        if row not in self.history.ledger.draws or self.history.blind(row):
            return []
        return self.strategy.likely(row)

    def notices(self) -> list[str]:
        """What the admin should know."""
        own = self.strategy.notice()
        return ([own] if own else []) + target_notices(self.history, self._idle)

    def _sketch(self) -> Callable[[], Evidence] | None:
        stacked = (self.history.config.propagator or self.strategy.propagator) == "stack"
        if stacked and self.geometry.rows > SKETCH_ABOVE and self.strategy.inferred() is None:
            return Evidence.sketch(self.geometry, self.history)
        return None

    def _next_step(self) -> Event | Pause:
        history, self._idle = self.history, False
        if "order" in self._busy:
            return Pause.COMPUTING
        if (audit := history.running_audit) is not None:
            if history.budget_left == 0:
                return Pause.BUDGET
            return audit.next_draw() or Pause.OTHERS
        if history.certified:
            return Pause.CERTIFIED
        # Seeded by the number of draws, so that a restart does not change the next one.
        rng = np.random.default_rng([history.config.seed, len(history.ledger.draws)])
        step = Pause.BUDGET if history.budget_left == 0 else self.strategy.propose(rng)
        if step in (Pause.BUDGET, Pause.EXHAUSTED, Pause.ADMIN):
            self._idle = True
            if timing.last_chance(history):
                return Pause.COMPUTING
        return step

    def _job(self, kind: str, work: Job) -> Job:
        """Mark `kind` as out until its job has finished, or failed at either step."""
        self._busy.add(kind)

        @contextmanager
        def released_on_failure() -> Iterator[None]:
            try:
                yield
            except BaseException:
                self._failed.add(kind)
                self._busy.discard(kind)
                raise

        def finish(last_step: Callable[[], list[Event]]) -> list[Event]:
            with released_on_failure():
                self._busy.discard(kind)
                return last_step()

        def run() -> Callable[[], list[Event]]:
            with released_on_failure():
                return partial(finish, work())

        return run

    def _refit(self, refit: Refit, seen: int) -> Callable[[], list[Event]]:
        adopt = refit()

        def finish() -> list[Event]:
            adopt()
            self.apply(event := Refitted(seen))
            return [event]

        return finish

    def _review(self, review: Review) -> Callable[[], list[Event]]:
        estimate, terms = review.run()

        def finish() -> list[Event]:
            # Answers may have come in meanwhile. Anything more calls for another look.
            if review.is_outdated():
                return []
            self.apply(estimate)
            if terms is None or "order" in self._busy or self.history.certified:
                return [estimate]
            return [estimate, *self._start_audit(terms)]

        return finish

    def _start_audit(self, terms: Terms) -> list[Event]:
        # The seed is drawn only now, when the labeling can no longer change.
        self.apply(start := start_of(terms, self.history, self._entropy))
        return [start, *self.settle()]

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
