"""Look for a rare label: ask the likeliest rows, and keep exploring for unlike ones.

docs/find.md describes it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Ints
from app.geometry.geometry import Geometry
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
from app.learners.ledger import Ledger
from app.learners.models.model import Model
from app.learners.models.model_arrays import from_arrays, to_arrays
from app.learners.models.ranking import LISTED_ROWS, READ_POOL, Listed, Ranking, leaves_sure_hits
from app.learners.models.search_fitting import search_model_for
from app.learners.models.search_model import SearchModel
from app.learners.strategies.frontier import Frontier
from app.learners.strategies.refit_start import DUE, RefitStart, held_rows
from app.learners.strategies.sampling import draw
from app.learners.strategies.strategy import Pause, Refit, Strategy

FIRST_CLUSTERS = 20
# The share of the queries that explore lies within these limits. It is halfway between them when
# the best row has this chance of being a hit.
EXPLORING, EVEN_CHANCE = (0.02, 0.5), 0.002
# A large pool has more room for a group to hide in. These are its least shares, before and after
# the machine takes over the sure hits.
LARGE_POOL_EXPLORING = 0.1, 0.25
UNIFORM_SHARE = 0.25  # Of those queries, this share is drawn uniformly, and the rest from clusters.
# Until the first hit, half of the queries explore once the hints have led to so many misses.
PATIENCE = 30
# A refit is due when the labels have grown by this share, or a third of the list may be used up.
GROWTH, LEAST_NEWS = 0.2, 4
MISSED_CHANGE = 25  # A correction brings the refit nearer by as many answers as this.


@dataclass(frozen=True)
class Searched(RefitStart):
    """The result of a refit."""

    model: SearchModel | None = None
    listed: Listed | None = None  # It is None if there is no model, or no row to ask.


class Find(Strategy):
    """In a pool that names no label to look for, it looks for the rarest one so far."""

    propagator = "stack"
    last_refit_suffices = True

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._frontier = Frontier(geometry, ledger.available, FIRST_CLUSTERS)
        self._ranking: Ranking | None = None
        self._last = Searched(ledger.known[:0], 0, ledger.hints)
        self._skips = 0
        self._fitted = 0  # the labels that the last refit saw
        self._has_hit = False  # whether one of them is a hit
        self._news = DUE if ledger.has_labels or ledger.hints else 0  # changes since, in answers

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        available, ranking = self.ledger.available, self._ranking
        row = ranking.best(available) if ranking else None
        if row is None or rng.random() < self._exploring(row):
            is_uniform = self._has_hit and rng.random() < UNIFORM_SHARE
            row = None if is_uniform else self._frontier.central_row(available, rng)
        uniform = row is None
        if row is None and (row := draw(available, rng)) is None:
            return Pause.EXHAUSTED
        asked = Asked(row, "find", uniform=uniform)
        if ranking is None:
            return asked
        # Among several other labels, the ranking does not say which.
        chance, sought = ranking.chance(row), ranking.model.leads.label
        others = ranking.model.classes[ranking.model.classes != sought].tolist()
        label = sought if chance > 0.5 else others[0] if len(others) == 1 else None
        return replace(asked, prediction=label, confidence=max(chance, 1 - chance))

    def observe(self, event: Event, previous: int) -> None:
        match event:
            case Answered(row):
                self._news += self._follow(row, corrected=previous != UNKNOWN)
                if self.ledger.available[row]:
                    self._frontier.start_over(self.ledger.available)
            case Skipped():
                self._skips += 1
                self._news += 1
            case Imported() | BulkLabeled():
                self._frontier.start_over(self.ledger.available)
                self._news = DUE
            case Predicted() | Named():
                self._news = DUE

    def wants_refit(self) -> bool:
        return self._news >= min(LEAST_NEWS + GROWTH * self._fitted, LISTED_ROWS / 3)

    def refit(self) -> Refit:
        ledger = self.ledger
        begun = Searched(ledger.known.copy(), self._skips, ledger.hints)
        now = ledger.find, ledger.available.copy(), list(ledger.draws), held_rows(ledger)
        return partial(_fit, self.geometry, self.seed, begun, self._last.model, *now)

    def adopt(self, result: Searched) -> None:
        """Switch to a new ranking, and tell it what was answered while it was made."""
        ledger, model, self._last = self.ledger, result.model, result
        self._fitted = result.labels
        self._has_hit = model is not None and model.column in model.columns
        self._ranking = None
        if model is not None and result.listed is not None:
            self._ranking = Ranking(model, self.geometry, result.listed)
        self._news = self._skips - result.skips if result.has_hints_of(ledger) else DUE
        for row in np.flatnonzero(result.known != ledger.known).tolist():
            if row not in ledger.answers and ledger.known[row] != UNKNOWN:
                self._news = DUE  # It cannot follow bulk or imported labels.
                break
            self._news += self._follow(row, corrected=result.known[row] != UNKNOWN)

    def to_save(self, result: Searched) -> dict[str, Array] | None:
        if result.model is None or result.listed is None or not result.is_worth_saving:
            return None
        listed = {f"listed.{name}": part for name, part in vars(result.listed).items()}
        return result.to_arrays() | listed | to_arrays(result.model)

    def from_saved(self, arrays: Mapping[str, Array]) -> Refit:
        begun = Searched.saved_in(arrays, self.ledger)
        model = from_arrays(arrays, begun.hints)
        assert isinstance(model, SearchModel)
        listed = Listed(*(arrays[f"listed.{field.name}"] for field in fields(Listed)))
        return partial(replace, begun, model=model, listed=listed)

    def model(self) -> Model | None:
        return None if self.ledger.find is None else self._last.model

    def describe(self) -> dict[str, Any]:
        model = self._last.model
        return {"leaves_sure_hits": model is not None and leaves_sure_hits(model, self.geometry)}

    def _exploring(self, best: int) -> float:
        """Return the chance that the next query explores instead of asking the `best` row."""
        assert self._ranking is not None
        model = self._ranking.model
        if not self._has_hit:
            misses = len(self.ledger.answers)
            return misses / (misses + PATIENCE) if model.follows_hints else 1
        (least, most), chance = EXPLORING, self._ranking.chance(best)
        if leaves_sure_hits(model, self.geometry):
            least, chance = LARGE_POOL_EXPLORING[1], min(chance, 1 - chance)
        elif self.geometry.rows > READ_POOL:
            least = LARGE_POOL_EXPLORING[0]
        return least + (most - least) / (1 + (chance / EVEN_CHANCE) ** 2)

    def _follow(self, row: int, corrected: bool) -> int:
        """Tell the ranking of a row's answer, and return how much nearer that brings a refit."""
        label, ranking = int(self.ledger.known[row]), self._ranking
        if corrected or label == UNKNOWN:
            return MISSED_CHANGE
        is_hit = label == (ranking.model.leads.label if ranking else self.ledger.find)
        was_expected = ranking is not None and ranking.learn(row, label) and self._has_hit
        if not is_hit or was_expected:
            return 1
        # The rows like this one may not be listed, unless the model knew it for a hit.
        return 1 if ranking and self._has_hit and ranking.chance(row) > 0.5 else DUE


def _fit(
    pool: Geometry,
    seed: int,
    begun: Searched,
    last: Model | None,
    label: int | None,
    available: Bools,
    asked: list[int],
    held: Ints,
) -> Searched:
    known = begun.known
    if label is None:
        label = int(np.bincount(known[known != UNKNOWN], minlength=2).argmin())
    model = search_model_for(pool, known, seed, last, begun.hints, label=label, asked=asked)
    if model is None or not available.any():
        return replace(begun, model=model)
    rng = np.random.default_rng([seed, len(asked), len(model.rows)])
    return replace(begun, model=model, listed=Listed.of(model, pool, available, held, rng))
