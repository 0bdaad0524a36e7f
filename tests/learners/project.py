"""A loop with its log, driven as the server drives it."""

from dataclasses import replace
from functools import cache

import numpy as np

from app.geometry.prepare import geometry_of
from app.learners.events import Answered, Configured, Imported, OpinionsChanged
from app.learners.knowledge import Opinion
from app.learners.loop import Loop


@cache
def two_groups(rows):
    """Even rows lie far from odd ones."""
    points = np.random.default_rng(0).normal(size=(rows, 2))
    points[1::2] += 12
    return geometry_of(points.astype(np.float32))


class Project:
    """The true label of a row is its parity. With `imported`, all rows come with that label,
    and the annotators then disagree with it on the rows in `wrong`."""

    def __init__(self, rows=400, *, imported=True, wrong=(), entropy=None, **settings):
        self.truth = np.arange(rows) % 2
        settings = {"seed": 0, "strategy": "random", "classes": 2} | settings
        self.log = [Configured(rows=rows, **settings)]
        if imported:
            self.log.append(Imported(np.arange(rows), self.truth.copy()))
        self.truth[list(wrong)] ^= 1
        self._entropy = entropy
        self.restart()

    @property
    def history(self):
        return self.loop.history

    @property
    def audit(self):
        return self.history.audits[-1]

    @property
    def certificate(self):
        return self.history.certificate

    def restart(self):
        rows = [event.rows for event in self.log if isinstance(event, Configured)][-1]
        self.loop = Loop(two_groups(rows), self.log, self._entropy, estimates=False)
        self.log += self.loop.settle()

    def configure(self, **changes):
        self.log.append(replace(self.history.config, **{"relabel": None} | changes))
        self.truth = np.resize(self.truth, self.log[-1].rows)
        self.restart()

    def apply(self, *events):
        for event in events:
            self.loop.apply(event)
            self.log += [event, *self.loop.settle()]

    def work(self):
        while jobs := self.loop.jobs():
            for job in jobs:
                self.log += self.loop.run(job)

    def order(self, size):
        self.log += self.loop.run(self.loop.order_audit(size))

    def ask(self, count=1):
        """The rows, once no job is due. `pause` says why there are fewer than `count`."""
        rows = []
        while True:
            self.work()
            turn = self.loop.ask(count - len(rows))
            self.log += turn.events
            rows, self.pause = rows + turn.rows, turn.pause
            if turn.pause is None or turn.pause.value != "computing":
                return rows

    def answer(self, *rows):
        self.apply(*(Answered(row, int(self.truth[row])) for row in rows))

    def contradict(self, row, picked=False):
        self.apply(Answered(row, 1 - int(self.truth[row]), picked))

    def hear(self, row, opinions, picked=False):
        """Replace all that is said of a row, as the server does."""
        ledger = self.history.ledger
        self.loop.apply(heard := OpinionsChanged(row, opinions))
        for event in (consequences := ledger.consequences(row, picked)):
            self.loop.apply(event)
        self.log += [heard, *consequences, *self.loop.settle()]

    def rule(self, row, label):
        said = self.history.ledger.opinions.get(row, ())
        self.hear(row, [*said, Opinion(99, label, ruling=True)], picked=True)

    def run(self, most=10**9):
        """Answer until nothing is asked, or `most` times. Returns the rows."""
        answered = []
        while len(answered) < most and (rows := self.ask()):
            self.answer(*rows)
            answered += rows
        return answered

    def export(self, latest=False):
        return self.loop.labeling(latest)
