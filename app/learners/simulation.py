"""Drive the loop with a simulated annotator who knows the true labels."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from app.arrays import Ints
from app.geometry.geometry import Geometry
from app.learners.audit.audit import Certificate
from app.learners.events import Event, OpinionsChanged
from app.learners.knowledge import Opinion
from app.learners.loop import Loop
from app.learners.strategies.strategy import Pause


@dataclass
class Run:
    loop: Loop
    log: list[Event]
    answers: int = 0
    error: float = 1.0  # the share of all rows whose exported label differs from the truth
    curve: dict[int, float] = field(default_factory=dict)  # error with at most so many answers
    pause: Pause | None = None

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
    lag: int = 0,
    estimates: bool = False,
    on_answer: Callable[[Loop], None] = lambda loop: None,
) -> Run:
    """Answer until the loop has no more to ask.

    `opening` is the log so far: `Configured`, and `Imported` if there are known labels. With
    probability `noise`, a row's answer is another label. `lag` queries are held ahead. The error
    is estimated along the way only if there is a target, or with `estimates`.
    """
    loop = Loop(geometry, opening, estimates=estimates)
    config, ledger = loop.history.config, loop.history.ledger
    said = _with_noise(truth, config.classes, noise, config.seed)
    run = Run(loop, list(opening))
    held: deque[int] = deque()

    def error() -> float:
        return float(np.mean(loop.labeling().labels != truth))

    while True:
        while jobs := loop.jobs():
            for job in jobs:
                run.log += loop.run(job)
        turn = loop.ask(lag + 1 - len(held))
        run.log += turn.events
        held += turn.rows
        if held:
            row = held.popleft()
            loop.apply(heard := OpinionsChanged(row, [Opinion(0, int(said[row]))]))
            for event in (consequences := ledger.consequences(row)):
                loop.apply(event)
            run.log += [heard, *consequences, *loop.settle()]
            if len(ledger.answers) in checkpoints:
                run.curve[len(ledger.answers)] = error()
            on_answer(loop)
        elif turn.pause is not Pause.COMPUTING:
            break
    run.answers, run.error, run.pause = len(ledger.answers), error(), turn.pause
    for checkpoint in sorted(checkpoints):
        if run.answers <= checkpoint <= (config.budget or config.rows):
            run.curve[checkpoint] = run.error
    return run


def _with_noise(truth: Ints, classes: int, noise: float, seed: int) -> Ints:
    if classes < 2:
        return truth
    rng = np.random.default_rng(np.random.SeedSequence(seed).spawn(1)[0])
    other = (truth + rng.integers(1, classes, len(truth))) % classes
    return np.where(rng.random(len(truth)) < noise, other, truth)
