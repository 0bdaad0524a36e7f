"""The default strategy, which starts from the clusters and then asks where the stack is unsure.

A share of its queries always goes to exploring. docs/auto.md describes it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Array, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported, Skipped
from app.learners.knowledge import Source
from app.learners.ledger import Ledger
from app.learners.models.fitting import model_for
from app.learners.models.model import Model
from app.learners.models.model_arrays import from_arrays, to_arrays
from app.learners.models.shortlist import Candidates, Shortlist
from app.learners.strategies.frontier import Frontier
from app.learners.strategies.sampling import draw, sample
from app.learners.strategies.strategy import Pause, Refit, Strategy

# The first queries all come from clusters. There are this many, or one for each class if that is
# more.
FIRST_CLUSTERS = 20
# Of the later queries, these shares are drawn uniformly and from clusters in which nothing was
# asked.
UNIFORM_SHARE = 0.06
CLUSTER_SHARE = 0.04
# While a class has no row yet, the clusters get this share. It falls again after some more than
# SEARCH_QUERIES queries, since the class may not occur at all.
SEARCH_SHARE = 0.5
SEARCH_QUERIES = 100
# A refit is due when the labels have grown by this share, or half the shortlist may be used up.
GROWTH = 0.25
LEAST_NEWS = 5
# A change that the shortlist cannot follow brings the refit nearer by as many answers as this.
MISSED_CHANGE = 25
# Each refit scores a fresh sample of the pool, and shortlists some of it.
SAMPLE_ROWS = 12_000
SHORTLIST_ROWS = 800
SHORTLIST_SCORES = 500_000
HELD_ROWS = 300
LIKELY = 3
# From this many labels on, a refit takes long enough to be worth saving for a restart.
SAVED_FROM = 200


@dataclass(frozen=True)
class Fitted:
    """The result of a refit, with the labels and the count of skips that it began from."""

    known: Ints
    skips: int
    model: Model | None = None  # It is None if there are fewer than two classes, or no rows to ask.
    candidates: Candidates | None = None


class Auto(Strategy):
    propagator = "stack"
    last_refit_suffices = True

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._first = max(FIRST_CLUSTERS, ledger.classes)
        self._size = min(SHORTLIST_ROWS, SHORTLIST_SCORES // max(ledger.classes, 1))
        self._frontier = Frontier(geometry, ledger.available, self._first)
        self._skips = 0
        self._shortlist: Shortlist | None = None
        self._fitted = 0  # the labels that the last refit saw
        self._take_stock()

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        row = self._choose(rng)
        uniform = row is None
        if row is None and (row := draw(self.ledger.available, rng)) is None:
            return Pause.EXHAUSTED
        if self._shortlist is None:
            return Asked(row, "auto", uniform=uniform)
        (label,), confidence = self._shortlist.opinion(row, 1)
        return Asked(row, "auto", uniform=uniform, prediction=label, confidence=confidence)

    def observe(self, event: Event, previous: int) -> None:
        match event:
            case Asked(row) if self._shortlist:
                self._shortlist.hold(row)
            case Answered(row):
                self._follow(row, corrected=previous != UNKNOWN)
                if self.ledger.available[row]:
                    self._frontier.start_over(self.ledger.available)
            case Skipped():
                self._skips += 1
                self._news += 1
            case Imported() | BulkLabeled():
                self._frontier.start_over(self.ledger.available)
                self._take_stock()

    def wants_refit(self) -> bool:
        return self._news >= min(LEAST_NEWS + GROWTH * self._fitted, self._size / 2)

    def refit(self) -> Refit:
        known, available = self.ledger.known.copy(), self.ledger.available.copy()
        held = np.array(sorted(self.ledger.open)[:HELD_ROWS], np.int64)
        labels = int(np.count_nonzero(known != UNKNOWN))
        rng = np.random.default_rng([self.seed, len(self.ledger.draws), labels])
        return partial(self._fit, known, available, held[known[held] == UNKNOWN], self._skips, rng)

    def adopt(self, result: Fitted) -> None:
        """Switch to a new shortlist, and tell it what was asked and answered while it was made."""
        ledger = self.ledger
        self._fitted = int(np.count_nonzero(result.known != UNKNOWN))
        changed = np.flatnonzero(result.known != ledger.known)
        self._news = len(changed) + self._skips - result.skips
        if result.model is None or result.candidates is None:
            self._shortlist = None
            return
        shortlist = self._shortlist = Shortlist(result.model, self.geometry, result.candidates)
        for row in shortlist.rows[~ledger.available[shortlist.rows]].tolist():
            if row in ledger.answers:
                shortlist.learn(row, ledger.answers[row])
            elif row in ledger.draws:
                shortlist.hold(row)
        unlisted = changed[~np.isin(changed, shortlist.rows)]
        corrected = result.known[unlisted] != UNKNOWN
        new_class = ~np.isin(ledger.known[unlisted], shortlist.model.classes)
        self._news += (MISSED_CHANGE - 1) * int(np.count_nonzero(corrected | new_class))
        if np.any((ledger.sources[changed] != Source.HUMAN) & (ledger.known[changed] != UNKNOWN)):
            self._news = max(self._news, self._size)  # It cannot follow bulk or imported labels.

    def to_save(self, result: Fitted) -> dict[str, Array] | None:
        labeled = np.flatnonzero(result.known != UNKNOWN)
        if result.model is None or len(labeled) < SAVED_FROM:
            return None
        begun = {
            "labeled": labeled,
            "labels": result.known[labeled],
            "skips": np.array(result.skips),
        }
        return begun | vars(result.candidates) | to_arrays(result.model)

    def from_saved(self, arrays: Mapping[str, Array]) -> Fitted:
        known = np.full(self.geometry.rows, UNKNOWN, np.int32)
        known[arrays["labeled"]] = arrays["labels"]
        candidates = Candidates(*(arrays[field.name] for field in fields(Candidates)))
        return Fitted(known, int(arrays["skips"]), from_arrays(arrays), candidates)

    def model(self) -> Model | None:
        return self._shortlist.model if self._shortlist else None

    def likely(self, row: int) -> list[int]:
        return self._shortlist.opinion(row, LIKELY)[0] if self._shortlist else []

    def describe(self) -> dict[str, Any]:
        if self._shortlist is None:
            return {"members": {}, "ridge": None}
        return {"members": self._shortlist.model.members, "ridge": self._shortlist.model.ridge}

    def _choose(self, rng: np.random.Generator) -> int | None:
        """Choose a row to ask, or return None if it should be drawn uniformly."""
        available, asked = self.ledger.available, len(self.ledger.draws)
        coin, clusters = rng.random(), CLUSTER_SHARE
        if len(self._seen) < self.ledger.classes:
            patience = SEARCH_QUERIES + self._first
            clusters = max(clusters, SEARCH_SHARE * min(1, patience / (1 + asked)) ** 2)
        starting = max(asked, self._fitted) < self._first
        if coin < UNIFORM_SHARE and not starting:
            return None
        if starting or self._shortlist is None or coin < UNIFORM_SHARE + clusters:
            row = self._frontier.central_row(available, rng)
            if row is not None:
                return row
        return self._shortlist.best(available) if self._shortlist else None

    def _follow(self, row: int, corrected: bool) -> None:
        label = int(self.ledger.known[row])
        followed = self._shortlist is None or self._shortlist.learn(row, label)
        new_class = label != UNKNOWN and label not in self._seen
        if new_class:
            self._seen.add(label)
        self._news += MISSED_CHANGE if (corrected or new_class) and not followed else 1

    def _take_stock(self) -> None:
        """Start over from the ledger's labels: a refit is due, unless there are none to fit."""
        counts = np.bincount(self.ledger.known - UNKNOWN)[1:]
        self._seen = set(np.flatnonzero(counts).tolist())
        self._news = self._size if self._seen or self._fitted else 0

    def _fit(
        self, known: Ints, available: Bools, held: Ints, skips: int, rng: np.random.Generator
    ) -> Fitted:
        """This runs in another thread, so it reads nothing of the strategy that can change."""
        candidates = sample(available, SAMPLE_ROWS, rng)
        model = model_for(self.geometry, known, self.seed) if len(candidates) else None
        if model is None:
            return Fitted(known, skips)
        scale = np.count_nonzero(available) / len(candidates)
        drawn = Candidates.draw(model, self.geometry, candidates, scale, self._size, held, rng)
        return Fitted(known, skips, model, drawn)
