"""DH: sample the clusters of a pruning, and split those that turn out mixed.

Dasgupta, "Two faces of active learning" (2011), section 3 and Figure 14. Its rules of querying:
1. The learner names a cluster, and the row is drawn uniformly from it.
2. Clusters split and never merge, not even after an undo.
3. How a cluster splits is fixed by the tree, which was built before any draw.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from app.arrays import UNKNOWN
from app.geometry.geometry import Geometry
from app.learners.events import Answered, Asked, BulkLabeled, Event, Imported
from app.learners.labeling import Guesses
from app.learners.ledger import Ledger
from app.learners.strategies.boundary import Boundary
from app.learners.strategies.pruning import Pruning
from app.learners.strategies.strategy import Pause, Refit, Strategy, StrategyOptions
from app.learners.tallies import Tallies, drawn_from, spread

# The classifier of the third select rule is refitted when the answers have grown by this factor.
REFIT_GROWTH = 1.2


class DHOptions(StrategyOptions):
    select: Literal["size", "bound", "classifier"] = "bound"
    batch: int = Field(default=1, ge=1, strict=True)
    beta: float | None = Field(default=None, ge=1, strict=True)


class DH(Strategy):
    Options = DHOptions
    propagator = "majority"
    options: DHOptions

    def __init__(self, geometry: Geometry, ledger: Ledger, options: DHOptions, seed: int) -> None:
        super().__init__(geometry, ledger, options, seed)
        self.tree = geometry.tree
        self.tallies = Tallies(self.tree, ledger.classes, options.beta)
        self._boundary, self._fitted = Boundary.unknown(), 0
        self.pruning = Pruning(self.tree, ledger.available, self._weight)
        # For each counted row, its label and the cluster that it was drawn from.
        self._counted: dict[int, tuple[int, int]] = {}
        # The cluster of each answer since the pruning was last refined.
        self._batch: list[int] = []
        for row, label in ledger.answers.items():
            self._count(row, label)

    def propose(self, rng: np.random.Generator) -> Asked | Pause:
        cluster = self.pruning.select(rng)
        if cluster is None:
            return Pause.EXHAUSTED
        vote = self.tallies.vote(cluster)
        return Asked(
            self.pruning.draw(cluster, rng),
            "dh",
            cluster=cluster,
            uniform=cluster == self.tree.root,
            prediction=vote.label if vote.answers else None,
            confidence=vote.confidence if vote.answers else None,
        )

    def observe(self, event: Event, previous: int) -> None:
        if isinstance(event, Imported | BulkLabeled):
            self.pruning.recount(self.ledger.available)
        if isinstance(event, Asked | Answered):
            self.pruning.mark(event.row, bool(self.ledger.available[event.row]))
        if isinstance(event, Answered) and event.label != previous:
            self._count(event.row, event.label)

    def _count(self, row: int, label: int) -> None:
        """Update the counts on the row's path, and at the end of a batch refine the pruning."""
        cluster = drawn_from(self.tree, self.ledger.draws.get(row))
        if earlier := self._counted.pop(row, None):
            self.tallies.count(row, *earlier, step=-1)
        elif cluster is None:
            return
        if cluster is not None and label != UNKNOWN:
            self._counted[row] = label, cluster
            self.tallies.count(row, label, cluster)
        self._batch.append(self.pruning.cluster_of(row))
        if len(self._batch) >= self.options.batch:
            for node in dict.fromkeys(self._batch):
                self.pruning.refine(node, self.tallies.best_pruning(node))
            self._batch.clear()

    def _weight(self, node: int) -> float:
        """Return a cluster's weight for each of its rows, by one of the rules of section 3.3."""
        if self.options.select == "bound":
            return self.tallies.error(node)
        if self.options.select == "classifier":
            return self._boundary.minority(self.tree, node)
        return 1.0

    def wants_refit(self) -> bool:
        due = len(self._counted) > REFIT_GROWTH * self._fitted + 4
        return due and self.options.select == "classifier"

    def refit(self) -> Refit:
        return partial(_fit_boundary, self.geometry, self._spread(), self.seed, len(self._counted))

    def adopt(self, result: tuple[Boundary, int]) -> None:
        self._boundary, self._fitted = result
        self.pruning.reweigh(self.pruning)

    def guesses(self) -> Callable[[], Guesses] | None:
        # Until a row has been drawn from the whole pool, some cluster may have no label to inherit.
        # The propagator is then used instead, since it can also use labels that were not random
        # draws.
        return self._spread() if self.tallies.vote(self.tree.root).answers else None

    def _spread(self) -> Callable[[], Guesses]:
        """Return a function for the labeling that DH would give if the current batch ended now."""
        nodes = [part for node in self.pruning for part in self.tallies.best_pruning(node)]
        return partial(spread, self.tree, [(node, self.tallies.vote(node)) for node in nodes])

    def likely(self, row: int) -> list[int]:
        label = self.tallies.vote(self.pruning.cluster_of(row)).label
        return [] if label == UNKNOWN else [label]

    def describe(self) -> dict[str, Any]:
        nodes = sorted(self.pruning, key=self.tree.start.item)
        return {"clusters": [self._describe(node) for node in nodes]}

    def _describe(self, node: int) -> dict[str, Any]:
        vote = self.tallies.vote(node)
        return {
            "node": node,
            "size": self.tree.size.item(node),
            "counts": dict(sorted(self.tallies.counts.get(node, {}).items())),
            "label": vote.label if vote.answers else None,
            "error_estimate": self.tallies.error(node),
        }


def _fit_boundary(
    geometry: Geometry, guess: Callable[[], Guesses], seed: int, answers: int
) -> tuple[Boundary, int]:
    return Boundary.fit(geometry, guess().labels, seed), answers
