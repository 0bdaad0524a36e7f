"""Small pools with known labels, and a project on any of them."""

import numpy as np
from scipy.sparse import csr_array

from app.geometry.geometry import Geometry
from app.geometry.tree import Tree
from app.learners.events import Asked, Configured
from app.learners.loop import Loop
from tests.learners.project import Project


def random_tree(rows, rng):
    """Joins random neighbors, so that each node holds a range of row numbers."""
    tops, children = list(range(rows)), []
    while len(tops) > 1:
        place = rng.integers(len(tops) - 1)
        children.append(tops[place : place + 2])
        tops[place : place + 2] = [rows + len(children) - 1]
    return Tree.from_children(children)


def balanced_tree(rows):
    """For a power of two: the root's children hold the lower and the upper half, and so on."""
    return Tree.from_children(np.arange(2 * rows - 2))


def bare(points, tree=None):
    """A geometry for methods that use no graph."""
    points = np.asarray(points, np.float32).reshape(len(points), -1)
    no_links = csr_array((len(points), len(points)), dtype=np.float32)
    return Geometry(points, points, points, no_links, tree or balanced_tree(len(points)))


def on_tree(tree):
    return bare(np.linspace(-1, 1, tree.rows), tree)


class Pool(Project):
    def __init__(self, geometry, truth, strategy, options=None, *, before=(), **settings):
        self.geometry, self.truth = geometry, np.array(truth)
        settings = {"seed": 0, "classes": max(2, int(self.truth.max()) + 1)} | settings
        config = Configured(
            rows=geometry.rows, strategy=strategy, strategy_options=options or {}, **settings
        )
        self.log = [config, *before]
        self.restart()

    def restart(self):
        self.loop = Loop(self.geometry, self.log, estimates=False)

    @property
    def strategy(self):
        return self.loop.strategy

    @property
    def ledger(self):
        return self.history.ledger

    @property
    def asked(self):
        return [event.row for event in self.log if isinstance(event, Asked)]

    def describe(self):
        return self.strategy.describe()
