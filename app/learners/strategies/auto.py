"""Start from the clusters, move to where the stack is unsure, and never stop exploring."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from app.arrays import UNKNOWN, Bools, Ints
from app.geometry.geometry import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported, Skipped
from app.learners.kernels.mixture import fit_mixture
from app.learners.kernels.shortlist import Shortlist
from app.learners.ledger import Ledger
from app.learners.strategies.frontier import Frontier
from app.learners.strategies.sampling import draw, sample
from app.learners.strategies.strategy import Pause, Refit, Strategy

# The first queries, this many or one for each class, all come from clusters.
FIRST_CLUSTERS = 20
# After those, the shares of queries that are drawn uniformly, and from untouched clusters.
UNIFORM_SHARE = 0.06
CLUSTER_SHARE = 0.04
# The clusters' share while a class is missing. It fades, since the class may not exist.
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


class Auto(Strategy):
    propagator = "stack"

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._first = max(FIRST_CLUSTERS, ledger.classes)
        self._size = min(SHORTLIST_ROWS, SHORTLIST_SCORES // max(ledger.classes, 1))
        self._frontier = Frontier(geometry, ledger.available, self._first)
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
            case Skipped():
                self._news += 1
            case Imported() | BulkLabeled():
                self._take_stock()

    def wants_refit(self) -> bool:
        return self._news >= min(LEAST_NEWS + GROWTH * self._fitted, self._size / 2)

    def refit(self) -> Refit:
        known, available = self.ledger.known.copy(), self.ledger.available.copy()
        held = np.fromiter(islice(self.ledger.open, HELD_ROWS), np.int64)
        self._fitted, self._news = int(np.count_nonzero(known != UNKNOWN)), 0
        rng = np.random.default_rng([self.seed, len(self.ledger.draws), self._fitted])

        def work() -> Callable[[], None]:
            shortlist = self._fit(known, available, held[known[held] == UNKNOWN], rng)
            return lambda: self._adopt(shortlist)

        return work

    def likely(self, row: int) -> list[int]:
        return self._shortlist.opinion(row, LIKELY)[0] if self._shortlist else []

    def describe(self) -> dict[str, Any]:
        if self._shortlist is None:
            return {"members": {}, "ridge": None}
        weighing = self._shortlist.model.weighing
        return {"members": weighing.weights, "ridge": weighing.ridge}

    def _choose(self, rng: np.random.Generator) -> int | None:
        """A row to ask, or None for a uniform draw."""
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
        self, known: Ints, available: Bools, held: Ints, rng: np.random.Generator
    ) -> Shortlist | None:
        rows = np.flatnonzero(known != UNKNOWN)
        classes, labels = np.unique(known[rows], return_inverse=True)
        candidates = sample(available, SAMPLE_ROWS, rng)
        if len(classes) < 2 or len(candidates) == 0:
            return None
        model = fit_mixture(self.geometry, rows, labels, rng)
        scale = np.count_nonzero(available) / len(candidates)
        return Shortlist.draw(model, classes, candidates, scale, self._size, held, rng)

    def _adopt(self, shortlist: Shortlist | None) -> None:
        """Switch to a new shortlist, and tell it what was asked and answered while it was made."""
        self._shortlist = shortlist
        if shortlist is None:
            return
        for row in shortlist.rows[~self.ledger.available[shortlist.rows]].tolist():
            if row in self.ledger.answers:
                shortlist.learn(row, self.ledger.answers[row])
            elif row in self.ledger.draws:
                shortlist.hold(row)
