"""What CAL, DHM and IWAL share: they read the pool as a stream, in seeded random order.

The log does not list the rows that were passed without asking. They follow from the queries, and
from notes of how far the stream has come. An inferred row gets the label of the best hypothesis.
With an exact version space, that is the very label that was inferred.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported, Noted
from app.learners.hypotheses.space import VersionSpace
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.shape import Shape
from app.learners.strategies.strategy import Pause, Refit, Strategy

# This key makes the stream's order independent of everything else that the pool's seed decides.
STREAM_KEY = (0, 0)
TRACE_POINTS = 100
# The trace estimates disagreement by the share of rows that were asked, so each of its points needs
# at least this many queries.
TRACE_STEP = 10


class Selective(Strategy):
    """Asks the rows on which the version space disagrees, and passes the others."""

    name: ClassVar[str]
    infers: ClassVar[bool] = True
    propagator = "hypothesis"

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self.rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=STREAM_KEY))
        self.stream = self.rng.permutation(geometry.rows)
        self._positions = np.empty_like(self.stream)
        self._positions[self.stream] = np.arange(geometry.rows)
        self.space = self.version_space()
        self.seen = 0
        # For each position, whether the stream passed it with neither a query nor a label.
        self._passed = np.zeros(geometry.rows, np.bool_)
        self._asked: list[int] = []  # The positions of the rows that were asked.
        self._known = ledger.known.copy()
        # This is where the stream stood when each row's label came. Only later inferences can
        # depend on that label.
        self._arrivals: dict[int, int] = {}

    @abstractmethod
    def version_space(self) -> VersionSpace: ...

    def propose(self, rng: np.random.Generator) -> Asked | Noted | Pause:
        if self.space.is_empty():
            return Pause.ADMIN
        if self.seen == len(self.stream):
            return Pause.EXHAUSTED
        position, in_doubt = self.space.look_ahead(self.seen)
        if in_doubt:
            return self.query(int(self.stream[position]))
        return Noted({"seen": position}) if self._may_pass() else Pause.COMPUTING

    def query(self, row: int) -> Asked:
        label, chance = next(iter(self.space.chances(row).items()), (None, None))
        return Asked(row, self.name, prediction=label, confidence=chance)

    def observe(self, event: Event, previous: int) -> None:
        match event:
            case Asked(row, self.name):
                self._asked.append(position := self._positions.item(row))
                if self._may_pass():
                    self._advance(position + 1)
            case Noted(data):
                self._advance(data["seen"])
            case Answered(row):
                self._follow(row)
            case Imported() | BulkLabeled():
                self._known = self.ledger.known.copy()
                self._revisit(0)
                self.space.forget(None)

    def _may_pass(self) -> bool:
        """Whether rows may be passed. A model that waits for a refit may ask, but not infer."""
        return not (self.infers and self.space.is_stale())

    def _advance(self, stop: int) -> None:
        self._passed[self.seen : stop] = self.ledger.available[self.stream[self.seen : stop]]
        self.space.advance(self.seen, stop)
        self.seen = stop

    def _follow(self, row: int) -> None:
        before, now = self._known.item(row), self.ledger.known.item(row)
        self._known[row] = now
        if before == UNKNOWN != now:
            self._arrivals[row] = self.seen
            self.space.learn(row)
        elif before != now:
            self._revisit(self._arrivals.get(row, 0))
            self.space.forget(row)

    def _revisit(self, position: int) -> None:
        """Withdraw the inferences from this position on. The stream will come to them again."""
        if self.infers and position < self.seen:
            self.space.rewind(position)
            self._passed[position:] = False
            self._arrivals = {row: min(at, position) for row, at in self._arrivals.items()}
            self.seen = position

    def wants_refit(self) -> bool:
        return self.space.wants_refit()

    def refit(self) -> Refit:
        return self.space.refit()

    def adopt(self, result: Any) -> None:
        self.space.adopt(result)

    def guesses(self) -> Callable[[], Guesses]:
        return self.space.hypothesis()

    def inferred(self) -> Callable[[], Ints]:
        rows, hypothesis = self._inferred_rows(), self.space.hypothesis()

        def labels() -> Ints:
            inferred = np.full(len(self.stream), UNKNOWN, np.int32)
            if len(rows):
                inferred[rows] = hypothesis().labels[rows]
            return inferred

        return labels

    def _inferred_rows(self) -> Ints:
        if not self.infers or self.space.is_empty():
            return self.stream[:0]
        rows = self.stream[self._passed]
        return rows.compress(self.ledger.known[rows] == UNKNOWN)

    def likely(self, row: int) -> list[int]:
        return list(self.space.chances(row))

    def describe(self) -> dict[str, Any]:
        asked = np.sort(self._asked)
        behind = asked[asked < self.seen]
        state = {"seen": self.seen + len(asked) - len(behind), "queried": len(asked)}
        space = self.space.describe()
        trace = [*_trace(behind), state | {"disagreement": space["disagreement"]}]
        return state | {"inferred": len(self._inferred_rows()), "trace": trace} | space


def _trace(asked: Ints) -> list[dict[str, float]]:
    step = max(TRACE_STEP, -(-len(asked) // TRACE_POINTS))
    seen = [0, *(asked[step - 1 : -1 : step] + 1).tolist()]
    return [
        {"seen": seen[i], "queried": i * step, "disagreement": step / (seen[i] - seen[i - 1])}
        for i in range(1, len(seen))
    ]


def check_exact_fit(shape: Shape, method: str, dimensions: int) -> None:
    """Refuse an exact version space for a pool with more classes or features than it can take."""
    if shape.classes > 2:
        cause = f"tells 2 labels apart, and the pool has {shape.classes:,}"
    elif shape.dimensions is None:
        cause = "needs numeric columns, and the pool has features of another kind"
    elif shape.dimensions > dimensions:
        allowed = "1 numeric column" if dimensions == 1 else f"up to {dimensions} numeric columns"
        cause = f"takes {allowed} (see feature_columns), and the pool has {shape.dimensions:,}"
    else:
        return
    raise Invalid(f'{method} {cause}. Choose dhm with hypothesis "linear", which fits any pool.')
