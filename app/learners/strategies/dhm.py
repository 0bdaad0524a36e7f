"""DHM: infer a row's label when any hypothesis with the other label makes many more errors.

Dasgupta, Hsu and Monteleoni (2007), as told in Dasgupta, "Two faces of active learning", Figure 16
and Equation 1. S holds the inferred rows, and T those that people labeled.
"""

from dataclasses import dataclass
from math import log, sqrt
from typing import Any, Literal

from pydantic import Field, model_validator

from app.arrays import UNKNOWN, Ints
from app.errors import Invalid
from app.geometry.geometry import Geometry
from app.learners.hypotheses.line import SWITCHES, LineSpace
from app.learners.hypotheses.runs import Runs
from app.learners.hypotheses.segments import BINDING, SegmentTree
from app.learners.hypotheses.space import FIRST_WINDOW, VersionSpace
from app.learners.hypotheses.surrogate import Surrogate
from app.learners.ledger import Ledger
from app.learners.shape import Shape
from app.learners.strategies.strategy import StrategyOptions
from app.learners.strategies.stream import Selective, check_exact_fit

DELTA = 0.05
# One look ahead searches for the best hypotheses, the paper's learn(), at most this many times.
PIECE_CALLS = 64


class DHMOptions(StrategyOptions):
    hypothesis: Literal["linear", "threshold", "interval"] = "linear"
    # With less than 0.5, a wrong inference often rules out the best hypothesis for good.
    caution: float = Field(default=1.0, ge=0.5, strict=True)
    # The VC dimension in the bound of an exact learner, if not that of its hypotheses.
    dimension: int | None = Field(default=None, ge=1, strict=True, exclude_if=lambda d: d is None)

    @model_validator(mode="before")
    @classmethod
    def _less_caution_if_exact(cls, given: Any) -> Any:
        is_exact = isinstance(given, dict) and given.get("hypothesis", "linear") != "linear"
        return {"caution": 0.7} | given if is_exact else given


def infer(errors_as_0: int, errors_as_1: int, t: int, dimension: int, caution: float) -> int:
    """Infer the label of the stream's t-th row, or return UNKNOWN if it must be asked.

    The errors are those of the best hypotheses that label it 0 and 1, the paper's h₋ and h₊.
    """
    beta = caution * sqrt((dimension * log(t) + log(1 / DELTA)) / t)
    rate_0, rate_1 = errors_as_0 / t, errors_as_1 / t
    slack = beta * beta + beta * (sqrt(rate_0) + sqrt(rate_1))
    if errors_as_0 >= BINDING or rate_0 - rate_1 > slack:
        return 1
    if errors_as_1 >= BINDING or rate_1 - rate_0 > slack:
        return 0
    return UNKNOWN


@dataclass
class Step:
    """A row that was added to T, or that was added to S and ruled out some hypotheses."""

    position: int
    label: int  # It is UNKNOWN while a row of T waits for its answer.
    weight: int
    runs_before: Runs


class AgnosticLines(LineSpace):
    """The algorithm of Figure 16 for thresholds and intervals, with an exact learn().

    A label can come out of turn: it was imported, set by an admin, or asked by another strategy. It
    joins T only when the stream reaches its row and would have asked about it. So T stays an
    unbiased sample.
    """

    def __init__(
        self, geometry: Geometry, ledger: Ledger, stream: Ints, options: DHMOptions
    ) -> None:
        super().__init__(geometry, ledger, stream, switches := SWITCHES[options.hypothesis])
        # Either label may come first, so the hypotheses shatter one point more than they switch.
        self.dimension = options.dimension or switches + 1
        self.caution = options.caution
        self._learner = SegmentTree(len(self.values), switches)
        self._runs = Runs.none(switches)  # These are the constraints of S.
        self._steps: dict[int, Step] = {}  # The steps by their row, in the order of the stream.

    def constraints(self) -> Runs:
        return self._runs

    def look_ahead(self, start: int) -> tuple[int, bool]:
        found = self._read(start, min(start + self.piece, len(self.stream)), PIECE_CALLS)
        self.rewind(start)
        return found

    def advance(self, start: int, stop: int) -> None:
        self._read(start, stop, None)

    def _read(self, start: int, stop: int, calls: int | None) -> tuple[int, bool]:
        """Put rows in S or T. If `calls` is given, stop after that many, or at a row to ask."""
        window = FIRST_WINDOW
        while start < stop:
            rows = self.stream[start : min(start + window, stop)]
            # The other rows can get only one label without contradicting S, so they change nothing.
            for offset in self.in_doubt(rows).nonzero()[0].tolist():
                position, row = start + offset, rows.item(offset)
                if calls == 0:
                    return position, False
                errors = self._learner.least_errors(self.cells.item(row))
                label = infer(*errors, position + 1, self.dimension, self.caution)
                if label == UNKNOWN:
                    if calls and self.ledger.available[row]:
                        return position, True
                    self._add(row, Step(position, self.ledger.known.item(row), 1, self._runs))
                elif max(errors) < BINDING:
                    self._add(row, Step(position, label, BINDING, self._runs))
                    self._runs = self._runs.plus(self.cells.item(row), label)
                calls = calls and calls - 1
            start, window = start + len(rows), 4 * window
        return stop, False

    def learn(self, row: int) -> None:
        step = self._steps.get(row)
        if step and step.weight != BINDING:
            self._charge(row, step, -1)
            step.label = self.ledger.known.item(row)
            self._charge(row, step, 1)

    def forget(self, row: int | None) -> None:
        # After a change to many labels the stream starts over, and no step is left.
        if row is not None:
            self.learn(row)

    def rewind(self, position: int) -> None:
        if position == 0:
            self._learner = SegmentTree(len(self.values), self.switches)
            self._runs, self._steps = Runs.none(self.switches), {}
        while self._steps and next(reversed(self._steps.values())).position >= position:
            row, step = self._steps.popitem()
            self._charge(row, step, -1)
            self._runs = step.runs_before

    def _add(self, row: int, step: Step) -> None:
        self._steps[row] = step
        self._charge(row, step, 1)

    def _charge(self, row: int, step: Step, sign: int) -> None:
        if step.label != UNKNOWN:
            self._learner.add(self.cells.item(row), step.label, sign * step.weight)


class DHM(Selective):
    name = "dhm"
    Options = DHMOptions
    options: DHMOptions

    @classmethod
    def check(cls, shape: Shape, options: DHMOptions) -> None:
        if options.hypothesis != "linear":
            check_exact_fit(shape, f'The hypothesis "{options.hypothesis}"', dimensions=1)
        elif options.dimension is not None:
            raise Invalid("Linear dhm has no bound with a `dimension` in it. Leave that out.")

    def version_space(self) -> VersionSpace:
        if self.options.hypothesis == "linear":
            return Surrogate(self.geometry, self.ledger, self.stream, self.options.caution)
        return AgnosticLines(self.geometry, self.ledger, self.stream, self.options)
