"""Drive the loop with simulated annotators."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.audit.audit import Certificate
from app.learners.events import Event, OpinionsChanged
from app.learners.knowledge import Opinion
from app.learners.labeling import Labeling
from app.learners.loop import Loop
from app.learners.rechecks.dispatch import Taker
from app.learners.simulated_naming import Naming, classes_in
from app.learners.simulated_people import Answering, slipping
from app.learners.strategies.strategy import Pause


@dataclass
class Run:
    loop: Loop
    log: list[Event]
    naming: Naming
    answers: int = 0  # with rechecks
    error: float = 1.0  # the share of all rows whose exported label differs from the truth
    curve: dict[int, float] = field(default_factory=dict)  # error with at most so many answers
    found: dict[int, int] = field(default_factory=dict)  # how many labels the pool had by then
    pause: Pause | None = None
    # Where a row has several labels: the micro F1 over all rows, at the end and along the curve.
    f1: float | None = None
    f1_curve: dict[int, float] = field(default_factory=dict)

    @property
    def certificate(self) -> Certificate | None:
        return self.loop.history.certificate


def simulate(
    geometry: Geometry,
    opening: Sequence[Event],
    truth: Ints,
    *,
    checkpoints: Collection[int] = (),
    noise: float = 0.0,
    answering: Answering | None = None,
    team: int = 1,
    lag: int = 0,
    estimates: bool = False,
    on_answer: Callable[[Loop], None] = lambda loop: None,
) -> Run:
    """Answer until the loop has no more to ask.

    `opening` is the log so far: `Configured`, and `Imported` if there are known labels. An answer
    is another label with chance `noise`, unless `answering` gives the answers. The people of the
    `team` take turns, and each holds `lag` queries ahead. The error is estimated along the way
    only if the loop needs that, or with `estimates`. With open labels, `truth` may have higher
    numbers than the pool, and people add each such label when they first answer with it.
    """
    loop = Loop(geometry, opening, estimates=estimates)
    config, ledger = loop.history.config, loop.history.ledger
    run = Run(loop, list(opening), Naming(config.classes))

    def measure(*points: int) -> None:
        labeling = loop.labeling()
        right = run.naming.renumbered(truth) if config.open_labels else truth
        run.error = float(np.mean(wrong_rows(labeling, right)))
        run.found |= dict.fromkeys(points, ledger.classes)
        run.curve |= dict.fromkeys(points, run.error)
        if truth.ndim == 2:
            run.f1 = micro_f1(labeling, right)
            run.f1_curve |= dict.fromkeys(points, run.f1)

    classes = max(config.classes, classes_in(truth)) if config.open_labels else config.classes
    answering = answering or slipping(truth, classes, noise, config.seed)
    people = Team(loop, run.log, answering, team, lag, run.naming if config.open_labels else None)
    if 0 in checkpoints:
        measure(0)
    while people.work():
        if ledger.spent in checkpoints:
            measure(ledger.spent)
        on_answer(loop)
    run.answers, run.pause = ledger.spent, people.pause
    measure(*(n for n in sorted(checkpoints) if run.answers <= n <= (config.budget or config.rows)))
    return run


def wrong_rows(labeling: Labeling, truth: Ints) -> Bools:
    """`truth` has each row's label, or a 0 or 1 for each label where a row has several."""
    if truth.ndim == 1:
        return np.asarray(labeling.labels != truth)
    had, known = labeling.task.members(labeling.labels), labeling.task.classes
    differs = (had != truth[:, :known]).any(axis=1) | truth[:, known:].any(axis=1)
    return np.asarray(differs | (labeling.labels == UNKNOWN))


def micro_f1(labeling: Labeling, truth: Ints) -> float:
    """The F1 over all pairs of a row and a label."""
    given, true = labeling.task.members(labeling.labels), truth == 1
    either = int(given.sum() + true.sum())
    return 2 * int((given & true[:, : given.shape[1]]).sum()) / either if either else 1.0


class Team:
    """People who take turns at a loop, as they would through the server."""

    def __init__(
        self,
        loop: Loop,
        log: list[Event],
        answering: Answering,
        size: int = 1,
        lag: int = 0,
        naming: Naming | None = None,
    ) -> None:
        self.pause: Pause | None = None  # Why the last person to ask got no more rows.
        self._loop, self._log, self._answering, self._lag = loop, log, answering, lag
        self._naming = naming
        # What each person holds: rows, each with the number of its recheck or 0.
        self._hands: list[deque[tuple[int, int]]] = [deque() for _ in range(size)]
        self._turns = cycle(range(size))

    def work(self) -> bool:
        """Have the next person who has a row answer it. Returns False if nobody has one."""
        idle = 0
        while idle < len(self._hands):
            self._fill(person := next(self._turns))
            if self._hands[person]:
                self._answer(person, *self._hands[person].popleft())
                return True
            idle = 0 if self.pause is Pause.COMPUTING else idle + 1
        return False

    def _fill(self, person: int) -> None:
        loop, hand = self._loop, self._hands[person]
        while jobs := loop.jobs():
            for job in jobs:
                self._log += loop.run(job)
        held = {row for other in self._hands for row, _ in other}
        taker = Taker(person, set(range(len(self._hands))) - {person}, held)
        turn = loop.ask(self._lag + 1 - len(hand), taker)
        self._log += turn.events
        hand.extend((row, turn.rechecks.get(row, 0)) for row in turn.rows)
        self.pause = turn.pause

    def _answer(self, person: int, row: int, recheck: int) -> None:
        loop, ledger = self._loop, self._loop.history.ledger
        labels = self._answering(person, row, recheck)
        labels = labels if isinstance(labels, list) else [labels]
        if self._naming is not None:
            labels, added = self._naming.answer(labels, loop.history.config)
            for event in added:
                loop.apply(event)
            self._log += added
        task, (answer,) = ledger.task.answers_of([labels])
        said = Opinion(person, int(answer), recheck=recheck)
        heard = [*ledger.listing(task), OpinionsChanged(row, [*ledger.all_opinions(row), said])]
        for event in heard:
            loop.apply(event)
        for event in (consequences := ledger.consequences(row)):
            loop.apply(event)
        self._log += [*heard, *consequences, *loop.settle()]
