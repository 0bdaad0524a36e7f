"""The one loop behind the server and `simulate`: ask, apply an event, give the labeling.

Only one thread may call a loop. It hands out slow work as jobs, which may run in any thread, and
takes their results back in `finish`. Events that a method returns are already applied. The caller
logs them in that order, or else throws the loop away.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from app.arrays import UNKNOWN, Array
from app.geometry.geometry import Geometry
from app.learners.audit import timing
from app.learners.audit.review import Findings, Review
from app.learners.audit.terms import Terms, fixed_terms, start_of
from app.learners.estimate.evidence import Evidence
from app.learners.estimate.notices import target_notices
from app.learners.events import (
    Answered,
    Asked,
    Configured,
    Event,
    Rechecked,
    Refitted,
    ViewsChanged,
)
from app.learners.history import History
from app.learners.labeling import Labeling, settled, under_ticks
from app.learners.rechecks.dispatch import Dispatch, Taker
from app.learners.snapshot import Snapshot
from app.learners.strategies import strategy_named
from app.learners.strategies.strategy import Pause, Refit, Strategy

if TYPE_CHECKING:
    from app.learners.models.model import Model
    from app.learners.models.set_model import SetModel

# Steps without a query that one call may take before other requests get their turn.
STEPS_PER_TURN = 8


@dataclass
class Turn:
    """The outcome of `Loop.ask`. `pause` says why there are fewer rows than were wanted."""

    rows: list[int] = field(default_factory=list)
    rechecks: dict[int, int] = field(default_factory=dict)  # the number, for rows that are one
    events: list[Event] = field(default_factory=list)
    pause: Pause | None = None


@dataclass(frozen=True)
class Job:
    """Slow work on a snapshot. `run` changes nothing, and its result goes to `Loop.finish`."""

    kind: Literal["refit", "review", "order"]
    seen: int  # how many events the log held when the snapshot was taken
    run: Callable[[], Any]
    idle: bool = False  # whether the strategy had nothing more to ask then


class Loop:
    def __init__(
        self,
        geometry: Geometry,
        log: Sequence[Event],
        entropy: Callable[[], int] | None = None,
        *,
        estimates: bool = True,
        saved_refit: Callable[[int], Mapping[str, Array] | None] = lambda seen: None,
    ) -> None:
        """Rebuild the state after `log`. To change a setting, log it and build a new loop.

        `entropy` gives the seeds of audits; without it they follow from the pool's seed. Without
        `estimates`, the error is estimated only to time an audit, and confidences stay raw.
        `saved_refit` may give what `Strategy.to_save` made of the refit that saw so many events.
        """
        self.geometry = geometry
        self._entropy, self._estimates = entropy, estimates
        self._busy: set[str] = set()  # the kinds of job that are out
        self._failed: set[str] = set()  # not tried again before the next ask, lest they spin
        self._idle = False  # whether the last ask found nothing more to learn
        self.model: Model | SetModel | None = None  # the stack that was fitted last, by whomever
        start = _strategy_start(log)
        self.history = History(log[:start])
        self.strategy = self._new_strategy()
        self._replay(log[start:], saved_refit)
        self.model = self.strategy.model()

    def ask(self, count: int, taker: Taker | None = None) -> Turn:
        """Open up to `count` new rows, or hand out open rechecks that suit the `taker`."""
        self._failed.clear()
        turn, steps = Turn(events=self.settle()), 0
        ledger, dispatch = self.history.ledger, Dispatch(self.history, taker or Taker())

        def hand_out(row: int, is_recheck: bool) -> None:
            turn.rows.append(row)
            dispatch.held.add(row)
            if is_recheck:
                turn.rechecks[row] = ledger.rechecks.latest(row)

        while len(turn.rows) < count and turn.pause is None:
            step: Event | Pause | None = dispatch.chore()
            if step is None and (row := dispatch.due()) is not None:
                hand_out(row, is_recheck=True)
                continue
            step = step or (
                self._next_step(dispatch) if steps < STEPS_PER_TURN else Pause.COMPUTING
            )
            if isinstance(step, Pause):
                is_stuck = step is not Pause.COMPUTING and not dispatch.held
                if is_stuck and (row := dispatch.earliest()) is not None:
                    hand_out(row, is_recheck=True)  # No other row is left to put before it.
                # An open row may yet be skipped, or answered in a way that raises new questions.
                waits = step in (Pause.BUDGET, Pause.EXHAUSTED) and ledger.is_waiting
                turn.pause = Pause.OTHERS if waits else step
                continue
            self.apply(step)
            turn.events.append(step)
            if isinstance(step, Asked):
                hand_out(step.row, is_recheck=False)
            else:
                steps += not isinstance(step, Rechecked) or step.row != dispatch.due()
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
        """Background work that has come due. Each job ends in a call of `finish` or `fail`.

        Look after each ask, after applying events, and after finishing a job.
        """
        held = self._busy | self._failed
        if "refit" not in held and self.strategy.wants_refit():
            # A review waits for the next look, so that it can often share this refit's model.
            return [self._job("refit", self._refit())]
        has_target = self.history.goal is not None or self.history.config.find is not None
        wanted = self._estimates or has_target or self.history.ledger.fallible
        if wanted and "review" not in held and timing.review_is_due(self.history, self._idle):
            return [self._job("review", Review(self.history, self.snapshot(), self._idle).run)]
        return []

    @property
    def has_jobs(self) -> bool:
        """Whether a job is out."""
        return bool(self._busy)

    @property
    def is_freezing(self) -> bool:
        """Whether the labeling is being frozen for an audit that an admin ordered."""
        return "order" in self._busy

    def order_audit(self, size: int) -> Job:
        """The job that freezes the labeling and starts an audit of `size` rows, or of all left."""
        timing.check_order(self.history, size, ordered="order" in self._busy)
        return self._job("order", partial(fixed_terms, self.snapshot(), size))

    def finish(self, job: Job, result: Any) -> list[Event]:
        """Take over a job's result, unless the log has moved on in a way that outdates it."""
        self._busy.discard(job.kind)
        if self._is_outdated(job):
            return []
        if job.kind == "order":
            return self._start_audit(result)
        if job.kind == "review":
            return self._follow_review(result)
        self.strategy.adopt(result)
        self.model = self.strategy.model() or self.model
        self.apply(event := Refitted(job.seen))
        return [event]

    def fail(self, job: Job) -> None:
        """Take note that a job raised an error. It comes due again after the next ask."""
        self._busy.discard(job.kind)
        self._failed.add(job.kind)

    def run(self, job: Job) -> list[Event]:
        """Run a job and finish it, for a caller that has no other threads."""
        return self.finish(job, job.run())

    def snapshot(self) -> Snapshot:
        ledger, config, strategy = self.history.ledger, self.history.config, self.strategy
        propagator = config.propagator or strategy.propagator
        return Snapshot(
            self.geometry,
            config.seed,
            propagator,
            settled(ledger),
            ledger.given(),
            dict(ledger.answers),
            frozenset(ledger.skipped),
            dict(ledger.draws),
            ledger.hints,
            self.model,
            strategy.guesses() if propagator == strategy.propagator else None,
            strategy.inferred(),
            ledger.doubted(),
            config.find,
            ledger.partial(),
        )

    def labeling(self, latest: bool = False) -> Labeling:
        """A label for every row: the certified one if there is one, unless `latest` is wanted."""
        if not latest and (certified := self.history.certified_labeling()) is not None:
            return certified
        evidence = Evidence.of(self.snapshot())
        self.model = evidence.model or self.model
        return evidence.labeling(calibrated=self._estimates)

    def likely(self, row: int) -> list[int]:
        """A few likely labels of an open row, best first, unless an audit may count its answer."""
        if row not in self.history.ledger.draws or self.history.blind(row):
            return []
        return self.history.ledger.among.get(row) or self.strategy.likely(row)

    def notices(self) -> list[str]:
        """What the admin should know."""
        own = self.strategy.notice()
        return ([own] if own else []) + target_notices(self.history, self._idle)

    def _next_step(self, dispatch: Dispatch) -> Event | Pause:
        history, self._idle = self.history, False
        if "order" in self._busy:
            return Pause.COMPUTING
        if (audit := history.running_audit) is not None:
            if history.budget_left == 0:
                return Pause.BUDGET
            step = audit.next_step() or self._tie_break()
            fills = step is None and dispatch.wants_fillers()
            return (audit.next_step(fills=True) if fills else step) or Pause.OTHERS
        if history.certified:
            return Pause.CERTIFIED
        if history.found_nothing:
            return Pause.EXHAUSTED
        if history.budget_left != 0 and (tie := self._tie_break()) is not None:
            return tie
        if "review" in self._busy and timing.has_learned_enough(history):
            return Pause.COMPUTING
        # Seeded by the number of draws, so that a restart does not change the next one.
        rng = np.random.default_rng([history.config.seed, history.ledger.turns])
        choice = Pause.BUDGET if history.budget_left == 0 else self.strategy.propose(rng)
        if choice in (Pause.BUDGET, Pause.EXHAUSTED, Pause.ADMIN):
            self._idle = True
            if timing.last_chance(history):
                return Pause.COMPUTING
        return choice

    def _tie_break(self) -> Rechecked | None:
        row = self.history.ledger.tie_to_break()
        return None if row is None else Rechecked(row, "tie")

    def _refit(self) -> Refit:
        return partial(self.geometry.runner.run, self.strategy.refit())

    def _job(self, kind: Literal["refit", "review", "order"], run: Callable[[], Any]) -> Job:
        self._busy.add(kind)
        return Job(kind, self.history.position, run, self._idle)

    def _is_outdated(self, job: Job) -> bool:
        """The one check of whether a job's result still applies."""
        history = self.history
        if job.kind == "refit":
            return False  # A strategy catches up on what it missed.
        if history.running_audit is not None:
            return True  # Either kind could start an audit, and only one may run.
        if job.kind == "order":
            return history.grown_at > job.seen
        # A review may lag by some answers, unless no later review would make up for it.
        missed_answers = job.idle and history.said_at > job.seen
        return missed_answers or max(history.changed_at, history.ended_at) > job.seen

    def _follow_review(self, findings: Findings) -> list[Event]:
        self.model = findings.model or self.model
        history, ledger = self.history, self.history.ledger
        # People have gone on meanwhile, and may have settled a doubt or spent the budget.
        doubts = [doubt for doubt in findings.rechecks if ledger.has_lone_answer(doubt.row)]
        events: list[Event] = [findings.estimate, *doubts[: history.budget_left]]
        for event in events:
            self.apply(event)
        if findings.terms is None or "order" in self._busy or history.certified:
            return events
        return events + self._start_audit(findings.terms)

    def _start_audit(self, terms: Terms) -> list[Event]:
        ledger = self.history.ledger
        guesses = under_ticks(terms.guesses, ledger.task, ledger.partial(under_answers=True))
        for event in (listed := ledger.listing(guesses.task)):
            self.apply(event)
        # The seed is drawn only now, when the labeling can no longer change.
        self.apply(start := start_of(replace(terms, guesses=guesses), self.history, self._entropy))
        return [*listed, start, *self.settle()]

    def _new_strategy(self) -> Strategy:
        config = self.history.config
        kind = strategy_named(config.strategy, config.task)
        options = kind.Options(**config.strategy_options)
        return kind(self.geometry, self.history.ledger, options, config.seed)

    def _replay(
        self, events: Sequence[Event], saved_refit: Callable[[int], Mapping[str, Array] | None]
    ) -> None:
        begun = {event.seen for event in events if isinstance(event, Refitted)}
        refits: dict[int, Refit] = {}
        saved = None
        if begun and self.strategy.last_refit_suffices:
            begun = {last := max(begun)}
            saved = saved_refit(last)
        for event in events:
            if (position := self.history.position) in begun:
                refits[position] = (
                    self._refit() if saved is None else self.strategy.from_saved(saved)
                )
            if isinstance(event, Refitted) and event.seen in refits:
                self.strategy.adopt(refits.pop(event.seen)())
            self.apply(event)


def _strategy_start(log: Sequence[Event]) -> int:
    """How many events precede the point at which the current strategy is built."""
    start, config = 0, None
    for position, event in enumerate(log, start=1):
        if isinstance(event, Configured):
            if config is None or event.restarts_strategy(config):
                start = position
            config = event
        # A strategy that fits the stack begins again, so no refit is replayed with other views.
        elif isinstance(event, ViewsChanged) and config is not None:
            fits_stack = strategy_named(config.strategy, config.task).propagator == "stack"
            start = position if fits_stack else start
    assert config is not None, "a log opens with Configured"
    return start
