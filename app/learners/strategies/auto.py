"""The default strategy, which starts from the clusters and then asks where the stack is unsure.

A share of its queries always goes to exploring. docs/auto.md describes it.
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
from app.learners.knowledge import Source
from app.learners.ledger import Ledger
from app.learners.models.doubts import Judged
from app.learners.models.fitting import model_for
from app.learners.models.model import Model
from app.learners.models.model_arrays import from_arrays, to_arrays
from app.learners.models.shortlist import Candidates, Shortlist
from app.learners.strategies.checks import LISTED_ROWS, Checks
from app.learners.strategies.frontier import Frontier
from app.learners.strategies.refit_start import DUE, RefitStart, held_rows
from app.learners.strategies.sampling import draw, sample
from app.learners.strategies.strategy import Pause, Refit, Strategy

# The first queries all come from clusters. There are this many, or one for each class if that is
# more.
FIRST_CLUSTERS = 20
# So many suffice as long as the answers bear the hints out.
FIRST_WITH_HINTS = 10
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
LIKELY = 3


@dataclass(frozen=True)
class Fitted(RefitStart):
    """The result of a refit."""

    model: Model | None = None  # It is None if there are fewer than two classes, or no rows to ask.
    candidates: Candidates | None = None  # It is None if all rows have a label.
    checks: Checks | None = None


class Auto(Strategy):
    propagator = "stack"
    last_refit_suffices = True
    follows_new_labels = True

    def __init__(self, geometry: Geometry, ledger: Ledger, options: Any, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self._first = max(FIRST_CLUSTERS, ledger.classes)
        self._size = min(SHORTLIST_ROWS, SHORTLIST_SCORES // max(ledger.classes, 1))
        self._frontier = Frontier(geometry, ledger.available, self._first)
        self._skips = 0
        self._shortlist: Shortlist | None = None
        self._last = Fitted(ledger.known[:0], 0, ledger.hints)
        self._fitted = 0  # the labels that the last refit saw
        self._news = 0  # how much has changed since, in answers
        self._take_stock()

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        ledger, row = self.ledger, self._choose(rng)
        uniform = row is None
        if row is None:
            row = draw(ledger.available, rng)
        asked = None if row is None else Asked(row, "auto", uniform=uniform)
        if asked is not None and self._shortlist is not None:
            (label,), confidence = self._shortlist.opinion(asked.row, 1)
            asked = replace(asked, prediction=label, confidence=confidence)
        if not ledger.checks_imported or (asked is not None and uniform):
            return asked or Pause.EXHAUSTED
        return self._check(asked, rng)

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
            case Predicted() | Named():
                self._news = DUE

    def wants_refit(self) -> bool:
        only_checks = self._last.checks is not None and self._shortlist is None
        listed = LISTED_ROWS if only_checks else self._size
        return self._news >= min(LEAST_NEWS + GROWTH * self._fitted, listed / 2)

    def refit(self) -> Refit:
        begun = Fitted(self.ledger.known.copy(), self._skips, self.ledger.hints)
        available, held = self.ledger.available.copy(), held_rows(self.ledger)
        rng = np.random.default_rng([self.seed, len(self.ledger.draws), begun.labels])
        checked = None
        if self.ledger.checkable.any():
            checked = self.ledger.imported.copy(), self.ledger.answered()
        fixed = self.geometry, self.seed, self._size
        return partial(_fit, *fixed, begun, self.model(), available, held, checked, rng)

    def adopt(self, result: Fitted) -> None:
        """Switch to a new shortlist, and tell it what was asked and answered while it was made."""
        ledger, self._last = self.ledger, result
        self._fitted = result.labels
        changed = np.flatnonzero(result.known != ledger.known)
        self._news = len(changed) + self._skips - result.skips
        if not result.has_hints_of(ledger):
            self._news = DUE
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
        # Checks overturn imported labels all the time, and each is only one label of many.
        is_check = ledger.checks_imported & (result.known[unlisted] == ledger.imported[unlisted])
        corrected = (result.known[unlisted] != UNKNOWN) & ~is_check
        new_class = ~np.isin(ledger.known[unlisted], shortlist.model.classes)
        self._news += (MISSED_CHANGE - 1) * int(np.count_nonzero(corrected | new_class))
        if np.any((ledger.sources[changed] != Source.HUMAN) & (ledger.known[changed] != UNKNOWN)):
            self._news = DUE  # It cannot follow bulk or imported labels.

    def to_save(self, result: Fitted) -> dict[str, Array] | None:
        if result.model is None or not result.is_worth_saving:
            return None
        begun = result.to_arrays()
        if result.candidates is not None:
            begun |= {f"listed.{name}": part for name, part in vars(result.candidates).items()}
        if result.checks is not None:
            begun |= {f"judged.{name}": part for name, part in vars(result.checks.judged).items()}
            begun["first_offset"] = np.array(result.checks.first_offset)
        return begun | to_arrays(result.model)

    def from_saved(self, arrays: Mapping[str, Array]) -> Refit:
        begun, model = Fitted.saved_in(arrays, self.ledger), from_arrays(arrays, self.ledger.hints)
        candidates = checks = None
        if "listed.rows" in arrays:
            candidates = Candidates(*(arrays[f"listed.{f.name}"] for f in fields(Candidates)))
        if "judged.rows" in arrays:
            judged = Judged(*(arrays[f"judged.{field.name}"] for field in fields(Judged)))
            checks = Checks(judged, float(arrays["first_offset"]))
        return partial(replace, begun, model=model, candidates=candidates, checks=checks)

    def model(self) -> Model | None:
        return self._last.model

    def likely(self, row: int) -> list[int]:
        """Neither a row's imported label nor another model's may show through the stack."""
        is_given = self.ledger.imported[row] != UNKNOWN or self.ledger.hints.predictions
        if self._shortlist is None or is_given:
            return []
        return self._shortlist.opinion(row, LIKELY)[0]

    def describe(self) -> dict[str, Any]:
        if (model := self.model()) is None:
            return {"members": {}, "ridge": None}
        return {"members": model.members, "ridge": model.ridge}

    def _check(self, other: Asked | None, rng: np.random.Generator) -> Asked | Pause:
        """Ask about an imported label, if it is likelier wrong than the guess for the other row."""
        found = self._last.checks and self._last.checks.most_doubtful(self.ledger)
        if other is not None and not (found and found[1] > 1 - (other.confidence or 0)):
            return other
        if found:
            return Asked(found[0], "auto")
        if (row := draw(self.ledger.checkable, rng)) is None:
            return Pause.EXHAUSTED
        return (
            Pause.COMPUTING
            if self._last.checks is None and self.wants_refit()
            else Asked(row, "auto")
        )

    def _choose(self, rng: np.random.Generator) -> int | None:
        """Choose a row to ask, or return None if it should be drawn uniformly."""
        available, asked = self.ledger.available, len(self.ledger.draws)
        coin, clusters = rng.random(), CLUSTER_SHARE
        is_guided = self._shortlist is not None and self._shortlist.model.follows_hints
        if len(self._seen) < self.ledger.classes and not is_guided:
            patience = SEARCH_QUERIES + self._first
            clusters = max(clusters, SEARCH_SHARE * min(1, patience / (1 + asked)) ** 2)
        if self.ledger.open_labels:
            clusters = max(clusters, self.ledger.growth.tour_share)
        starting = max(asked, self._fitted) < (FIRST_WITH_HINTS if is_guided else self._first)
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
        self._news = DUE if self._seen or self._fitted or self.ledger.hints else 0


def _fit(
    pool: Geometry,
    seed: int,
    size: int,
    begun: Fitted,
    last: Model | None,
    available: Bools,
    held: Ints,
    checked: tuple[Ints, Ints] | None,
    rng: np.random.Generator,
) -> Fitted:
    """`checked` has each row's imported label and its answer, if there are labels left to check."""
    candidates = sample(available, SAMPLE_ROWS, rng)
    if not len(candidates) and checked is None:
        return begun
    if (model := model_for(pool, begun.known, seed, last, begun.hints)) is None:
        return begun
    drawn = None
    if len(candidates):
        scale = np.count_nonzero(available) / len(candidates)
        drawn = Candidates.draw(model, pool, candidates, scale, size, held, rng)
    checks = checked and Checks.of(model, pool, *checked, rng)
    return replace(begun, model=model, candidates=drawn, checks=checks)
