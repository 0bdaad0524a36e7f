"""The strategies for a pool whose rows have several labels. docs/multi-label.md describes them."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.learners.events import (
    Answered,
    Asked,
    BulkLabeled,
    Event,
    Imported,
    Named,
    Predicted,
    Skipped,
)
from app.learners.hints import Hints
from app.learners.ledger import Ledger
from app.learners.models.model import CHUNK_ROWS
from app.learners.models.set_doubts import set_doubts
from app.learners.models.set_fitting import Examples, fit_sets
from app.learners.models.set_model import SetModel, with_ticks
from app.learners.models.telling_rows import most_telling
from app.learners.partial_labels import PartialLabels
from app.learners.strategies import auto
from app.learners.strategies.checks import JUDGED_ROWS
from app.learners.strategies.frontier import Frontier
from app.learners.strategies.random import Random
from app.learners.strategies.refit_start import DUE, HELD_ROWS
from app.learners.strategies.sampling import draw, sample
from app.learners.strategies.strategy import Pause, Refit, Strategy
from app.learners.tasks.multi_label import MultiLabel

GROWTH = 0.1  # A refit is due when the answers have grown by this share.
# The next rows are chosen among so many random ones, and so many of the most doubtful.
FAIR_ROWS, DOUBTFUL_ROWS = 700, 300
LEAST_QUEUED, QUEUED_ROWS = 30, 400
SEARCHED_ROWS = 100_000


@dataclass(frozen=True)
class Begun:
    """What a refit copies of the ledger."""

    task: MultiLabel
    known: Ints
    partial: PartialLabels | None
    answered: Ints
    available: Bools
    checkable: Bools
    imported: Ints
    held: Ints
    hints: Hints
    find: int | None
    news: int


@dataclass(frozen=True)
class Queued:
    """The result of a refit."""

    news: int  # how much had happened when it began
    model: SetModel | None = None
    # The rows to ask, best first, each with the chance that its set is not the machine's.
    rows: dict[int, float] = field(default_factory=dict)
    likely: dict[int, list[int]] = field(default_factory=dict)
    # The rows with the most doubtful imported sets, each with its chance of being wrong.
    checks: dict[int, float] = field(default_factory=dict)


class AutoSets(Strategy):
    """It starts from the clusters, and then asks where most labels are in doubt."""

    name: ClassVar[str] = "auto"
    propagator = "stack"
    last_refit_suffices = True
    follows_new_labels = True

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._frontier = Frontier(geometry, self._unseen(), auto.FIRST_CLUSTERS)
        self._last = Queued(0)
        self._news = DUE if ledger.has_labels or ledger.hints else 0  # counted in answers

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        ledger, coin = self.ledger, rng.random()
        is_starting = max(len(ledger.draws), ledger.labeled) < self._first_clusters()
        if coin < auto.UNIFORM_SHARE and not is_starting and (asked := self._uniform(rng)):
            return asked
        row, doubt = _first(self._last.rows, ledger.available)
        checked, chance = _first(self._last.checks, ledger.checkable)
        if checked is not None and (row is None or chance > doubt):
            return Asked(checked, self.name)
        clusters = ledger.growth.tour_share if ledger.open_labels else auto.CLUSTER_SHARE
        if is_starting or row is None or coin < auto.UNIFORM_SHARE + clusters:
            central = self._frontier.central_row(self._unseen(), rng)
            row = row if central is None else central
        if row is not None:
            return Asked(row, self.name)
        if (asked := self._uniform(rng)) or (row := draw(ledger.checkable, rng)) is None:
            return asked or Pause.EXHAUSTED
        return Pause.COMPUTING if self.wants_refit() else Asked(row, self.name)

    def observe(self, event: Event, previous: int) -> None:
        match event:
            case Answered(row):
                self._news += 1
                if self.ledger.available[row]:
                    self._frontier.start_over(self._unseen())
            case Skipped():
                self._news += 1
            case Imported() | BulkLabeled() | Predicted() | Named():
                self._frontier.start_over(self._unseen())
                self._news += DUE

    def wants_refit(self) -> bool:
        enough = min(auto.LEAST_NEWS + GROWTH * self.ledger.labeled, QUEUED_ROWS / 2)
        return self._news - self._last.news >= enough

    def refit(self) -> Refit:
        ledger = self.ledger
        assert isinstance(ledger.task, MultiLabel)
        begun = Begun(
            ledger.task,
            ledger.known.copy(),
            ledger.partial(),
            ledger.answered(),
            ledger.available.copy(),
            ledger.checkable.copy(),
            ledger.imported.copy(),
            np.array(sorted(ledger.open)[:HELD_ROWS], np.int64),
            ledger.hints,
            ledger.find,
            self._news,
        )
        rng = np.random.default_rng([self.seed, len(ledger.draws), ledger.labeled])
        return partial(self._fit, self.geometry, self.seed, begun, self._last.model, rng)

    def adopt(self, result: Queued) -> None:
        self._last = result

    def model(self) -> SetModel | None:
        return self._last.model

    def likely(self, row: int) -> list[int]:
        """Neither a row's imported labels nor another model's may show through the stack."""
        is_given = self.ledger.imported[row] != UNKNOWN or self.ledger.hints.predictions
        if is_given or (model := self._last.model) is None:
            return []
        return self._last.likely.get(row) or _best(model.chances(self.geometry, np.array([row])))[0]

    def describe(self) -> dict[str, Any]:
        if (model := self.model()) is None:
            return {"members": {}, "ridge": None}
        return {"members": model.members, "ridge": model.ridge}

    def _first_clusters(self) -> int:
        return auto.FIRST_WITH_HINTS if self.ledger.hints else auto.FIRST_CLUSTERS

    def _uniform(self, rng: np.random.Generator) -> Asked | None:
        row = draw(self.ledger.available, rng)
        return None if row is None else Asked(row, self.name, uniform=True)

    def _unseen(self) -> Bools:
        """The available rows, less those that were answered before a label was added."""
        ledger = self.ledger
        if not ledger.aside.opinions:
            return ledger.available
        return np.asarray(ledger.available & (ledger.aside.answers == UNKNOWN))

    @classmethod
    def _fit(
        cls,
        pool: Geometry,
        seed: int,
        begun: Begun,
        last: SetModel | None,
        rng: np.random.Generator,
    ) -> Queued:
        task = begun.task
        examples = Examples.of(task, begun.known, begun.partial)
        answered = np.flatnonzero(begun.answered != UNKNOWN)
        model = fit_sets(pool, examples, answered, task.classes, seed, last, begun.hints)
        if model is None:
            return Queued(begun.news)
        rows = cls._ranked(model, pool, begun, rng)
        chances = _chances(model, pool, begun, rows)
        doubts = 1 - model.rule.choose(chances)[1]
        given = sample(begun.checkable, JUDGED_ROWS, rng)
        wrong = set_doubts(model, pool, task, begun.imported, begun.answered, given)
        worst = np.argsort(-wrong, kind="stable")[:QUEUED_ROWS]
        return Queued(
            begun.news,
            model,
            dict(zip(rows.tolist(), doubts.tolist(), strict=True)),
            dict(zip(rows.tolist(), _best(chances), strict=True)),
            dict(zip(given[worst].tolist(), wrong[worst].tolist(), strict=True)),
        )

    @staticmethod
    def _ranked(model: SetModel, pool: Geometry, begun: Begun, rng: np.random.Generator) -> Ints:
        """The rows whose answers would take most doubt off the others."""
        rows = sample(begun.available, auto.SAMPLE_ROWS, rng)
        chances = _chances(model, pool, begun, rows)
        doubts = (chances * (1 - chances)).sum(axis=1)
        fair = min(FAIR_ROWS, len(rows))  # The sample's order is random.
        some = np.union1d(np.arange(fair), np.argsort(-doubts, kind="stable")[:DOUBTFUL_ROWS])
        covariance = model.covariance(pool, np.concatenate([begun.held, rows[some]]))
        stands_for = (some < fair) * len(rows) / max(fair, 1)
        count = min(
            LEAST_QUEUED + len(begun.held) + round(2 * GROWTH * len(model.rows)), QUEUED_ROWS
        )
        return rows[some[most_telling(covariance, model.ridge, doubts[some], stands_for, count)]]


class FindInSets(AutoSets):
    """It asks the rows that are likeliest to have the sought label."""

    name = "find"

    def _first_clusters(self) -> int:
        return 0 if self.ledger.hints or self.ledger.has_labels else auto.FIRST_CLUSTERS

    @staticmethod
    def _ranked(model: SetModel, pool: Geometry, begun: Begun, rng: np.random.Generator) -> Ints:
        rows = sample(begun.available, SEARCHED_ROWS, rng)
        chances = _chances(model, pool, begun, rows)[:, begun.find or 0]
        # A row on which people have ticked the label is found already.
        return rows[np.argsort(-np.where(chances == 1, 0, chances), kind="stable")[:QUEUED_ROWS]]


class RandomSets(Random):
    propagator = "stack"


def _chances(model: SetModel, pool: Geometry, begun: Begun, rows: Ints) -> Floats:
    chances = np.empty((len(rows), begun.task.classes), np.float32)
    for span in spans(len(rows), CHUNK_ROWS):
        chances[span] = model.chances(pool, rows[span])
    return chances if begun.partial is None else with_ticks(chances, rows, begun.partial)


def _best(chances: Floats) -> list[list[int]]:
    best: list[list[int]] = np.argsort(-chances, axis=1, kind="stable")[:, : auto.LIKELY].tolist()
    return best


def _first(queued: dict[int, float], free: Bools) -> tuple[int | None, float]:
    return next(((row, doubt) for row, doubt in queued.items() if free[row]), (None, 0.0))
