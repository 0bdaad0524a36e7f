"""The rows worth asking in a search until the next refit, ranked anew after each answer.

As in shortlist.py, an answer moves the other listed rows by a rank-one step.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.blas import sger
from scipy.special import expit

from app.arrays import Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.matrices import spans
from app.learners.models.search_model import SearchModel
from app.learners.strategies.sampling import sample

LISTED_ROWS = 500
# A larger pool is not scored whole. A refit scores a sample of this size, the rows that a linear
# score ranks first, and then the neighbors of the hits and of the best rows so far.
SAMPLE_ROWS = 8_000
FIRST_ROWS = 2_000
CLIMBS, NEIGHBOR_ROWS = 2, 2_000
LINEAR_SHARE = 0.2  # About how fast the kernel rises with the product of two points.
CHUNK_ROWS = 50_000
# In a pool with more rows than this, the machine labels the sure hits once people found so many.
READ_POOL, READ_HITS = 5_000, 100
# A likely hit then waits as long as an unlikely one with log-odds of this many times the size.
HITS_LATER = 2


@dataclass(frozen=True)
class Listed:
    """The listed rows, and what a model says of them before any further answer."""

    rows: Ints
    ranks: Floats
    covariance: Floats

    @classmethod
    def of(
        cls,
        model: SearchModel,
        pool: Geometry,
        available: Bools,
        held: Ints,
        rng: np.random.Generator,
    ) -> Self:
        """List the best of the `available` rows, and the `held` ones, which await their answers."""
        rows = sample(available, SAMPLE_ROWS, rng)
        ranks = model.ranks(pool, rows)
        unscored = available.copy()
        unscored[rows] = False
        for climb in range(CLIMBS + 1 if unscored.any() else 0):
            if climb == 0:
                more = _first_by_line(model, pool, unscored)
            else:
                hits = model.rows[model.columns == model.column]
                near = pool.graph[np.append(hits, rows[_best(model, pool, ranks)])].indices
                near = rng.permutation(np.unique(near[unscored[near]]))
                more = near[:NEIGHBOR_ROWS]
            unscored[more] = False
            rows, ranks = np.append(rows, more), np.append(ranks, model.ranks(pool, more))
        kept = _best(model, pool, ranks)
        rows, ranks = np.append(rows[kept], held), np.append(ranks[kept], model.ranks(pool, held))
        return cls(rows, ranks, model.covariance(pool, rows))


class Ranking:
    """Its state follows from the rows learned, in their order, and from nothing else."""

    def __init__(self, model: SearchModel, pool: Geometry, listed: Listed) -> None:
        self.model, self.rows, self._pool = model, listed.rows, pool
        self._places = {row: place for place, row in enumerate(self.rows.tolist())}
        self._ranks, self._covariance = listed.ranks.copy(), listed.covariance.copy()
        self._learned: set[int] = set()

    def learn(self, row: int, label: int) -> bool:
        """Follow a row's first answer. Return False if it is not listed, or had an answer."""
        if row not in self._places or row in self._learned:
            return False
        self._learned.add(row)
        place, is_hit = self._places[row], label == self.model.leads.label
        column = self._covariance[place].copy()
        variance = max(column[place], 0) + self.model.noises[int(is_hit)]
        self._ranks += column * ((is_hit - self._ranks[place]) / variance)
        # The matrix is symmetric, and BLAS wants it by columns.
        by_columns = self._covariance.T
        self._covariance = sger(-1 / variance, column, column, a=by_columns, overwrite_a=1).T
        return True

    def best(self, available: Bools) -> int | None:
        free = available[self.rows]
        if not free.any():
            return None
        worth = _worth(self.model, self._pool, self._ranks)
        return int(self.rows[np.where(free, worth, -np.inf).argmax()])

    def chance(self, row: int) -> float:
        """Return the chance that a row has the sought label."""
        if row not in self._places:
            return float(self.model.chances(self._pool, np.array([row]))[0])
        return float(expit(self.model.odds.at(self._ranks[[self._places[row]]]))[0])


def leaves_sure_hits(model: SearchModel, pool: Geometry) -> bool:
    found = int(np.count_nonzero(model.columns == model.column))
    return pool.rows > READ_POOL and found >= READ_HITS


def _worth(model: SearchModel, pool: Geometry, ranks: Floats) -> Floats:
    """The likeliest rows come first, or those in most doubt if the machine labels the sure ones."""
    if not leaves_sure_hits(model, pool):
        return ranks
    odds = model.odds.at(ranks)
    return np.minimum(odds, -HITS_LATER * odds)


def _best(model: SearchModel, pool: Geometry, ranks: Floats) -> Ints:
    return np.argsort(-_worth(model, pool, ranks), kind="stable")[:LISTED_ROWS]


def _first_by_line(model: SearchModel, pool: Geometry, unscored: Bools) -> Ints:
    """Go through the whole pool by the leads, and by a linear kernel in place of the model's."""
    pull = model.coefficients[: len(model.rows), model.column]
    direction = LINEAR_SHARE * (pull @ pool.points[model.rows])
    rows = np.flatnonzero(unscored)
    scores = (pool.points @ direction)[rows]
    for span in spans(len(rows) if model.leads.has_hints else 0, CHUNK_ROWS):
        scores[span] += model.leads.at(pool, rows[span]) @ model.lead_weights
    if len(rows) <= FIRST_ROWS:
        return rows
    return rows[np.argpartition(-scores, FIRST_ROWS)[:FIRST_ROWS]]
