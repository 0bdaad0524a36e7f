"""CAL: keep every hypothesis that agrees with all labels, and ask where two of them disagree.

Cohn, Atlas and Ladner (1994), as told in Dasgupta, "Two faces of active learning", section 2.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from app.arrays import UNKNOWN
from app.learners.hypotheses.line import SWITCHES, LineSpace
from app.learners.hypotheses.runs import Runs
from app.learners.hypotheses.separators import Separators
from app.learners.hypotheses.space import VersionSpace
from app.learners.shape import Shape
from app.learners.strategies.strategy import StrategyOptions
from app.learners.strategies.stream import Selective, check_exact_fit

# With more dimensions, the separators disagree on nearly every row.
LINEAR_DIMENSIONS = 10


class CALOptions(StrategyOptions):
    hypothesis: Literal["linear", "threshold", "interval"] = "linear"
    # This option belongs to DHM. CAL accepts it and ignores it, since it infers only what is
    # certain.
    caution: float | None = Field(default=None, ge=0.5, strict=True)


class ConsistentLines(LineSpace):
    """The thresholds or intervals that agree with every label."""

    _runs: Runs | None = None

    def constraints(self) -> Runs:
        if self._runs is None:
            rows = np.flatnonzero(self.ledger.known != UNKNOWN)
            self._runs = Runs(self.cells[rows], self.ledger.known[rows], self.switches)
        return self._runs

    def forget(self, row: int | None) -> None:
        self._runs = None

    def is_empty(self) -> bool:
        return not self.constraints().is_possible


class CAL(Selective):
    name = "cal"
    Options = CALOptions
    options: CALOptions

    @classmethod
    def check(cls, shape: Shape, options: CALOptions) -> None:
        dimensions = LINEAR_DIMENSIONS if options.hypothesis == "linear" else 1
        check_exact_fit(shape, f'cal with hypothesis "{options.hypothesis}"', dimensions)

    def version_space(self) -> VersionSpace:
        if self.options.hypothesis == "linear":
            return Separators(self.geometry, self.ledger, self.stream)
        switches = SWITCHES[self.options.hypothesis]
        return ConsistentLines(self.geometry, self.ledger, self.stream, switches)

    def notice(self) -> str | None:
        if not self.space.is_empty():
            return None
        return (
            f"The labels contradict every {self.options.hypothesis} hypothesis, so CAL cannot go "
            "on. Every answer is kept. Correct the wrong one, or switch the strategy to dhm: "
            "DHM tolerates noisy answers."
        )
