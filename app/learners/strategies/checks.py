"""The imported labels that are most worth asking about until the next refit."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.arrays import UNKNOWN, Ints
from app.learners.ledger import Ledger
from app.learners.models.doubts import Judged, judge_given
from app.learners.models.model import Model
from app.learners.models.views import Features
from app.learners.strategies.sampling import sample

# Each refit judges a fresh sample of the imported labels, and lists the most doubtful.
JUDGED_ROWS = 30_000
LISTED_ROWS = 3_000


@dataclass(frozen=True)
class Checks:
    judged: Judged
    first_offset: float

    @classmethod
    def of(
        cls, model: Model, pool: Features, imported: Ints, answers: Ints, rng: np.random.Generator
    ) -> Self:
        some = sample(imported != UNKNOWN, JUDGED_ROWS, rng)
        judged, offset = judge_given(model, pool, imported, answers, some)
        is_checked = answers[judged.rows] != UNKNOWN
        chances = judged.chances(offset, answers[judged.rows])
        order = np.argsort(-np.where(is_checked, np.inf, chances), kind="stable")
        return cls(judged.part(order[: np.count_nonzero(is_checked) + LISTED_ROWS]), offset)

    def most_doubtful(self, ledger: Ledger) -> tuple[int, float] | None:
        """The likeliest wrong label that nobody was asked about: its row, and that chance."""
        rows = self.judged.rows
        if not (free := ledger.checkable[rows]).any():
            return None
        chances = self.judged.chances(self.first_offset, ledger.answered(rows))
        best = np.where(free, chances, -1).argmax()
        return int(rows[best]), float(chances[best])
