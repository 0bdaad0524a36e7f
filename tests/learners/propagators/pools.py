"""Small pools whose right labels are plain."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.propagators import propagator_named


def with_words(points, truth):
    """A geometry in which the rows of a class also share a word."""
    words = csr_array((np.ones(len(truth), np.float32), (np.arange(len(truth)), truth)))
    return replace(geometry_of(np.asarray(points, np.float32)), words=words)


@cache
def islands(classes=3, size=30):
    """Tight groups far apart, so that the graph is disconnected. Row r is in group r % classes."""
    rng, truth = np.random.default_rng(0), np.arange(classes * size) % classes
    centers = np.eye(classes) if classes <= 10 else rng.normal(size=(classes, 40))
    points = centers[truth] + 0.02 * rng.normal(size=(len(truth), centers.shape[1]))
    return with_words(points, truth), truth


def knowing(truth, rows):
    known = np.full(len(truth), UNKNOWN, np.int32)
    known[rows] = truth[rows]
    return known


def propagate(name, geometry, known, seed=0):
    return propagator_named(name).propagate(geometry, np.asarray(known, np.int32), seed)


def path(rows):
    """A graph that joins each row to the next, with weight 1."""
    return csr_array(np.eye(rows, k=1, dtype=np.float32) + np.eye(rows, k=-1, dtype=np.float32))


def on_graph(graph):
    """A geometry with this graph, whose points lie on a line in the order of the rows."""
    return replace(geometry_of(np.arange(graph.shape[0], dtype=np.float32)[:, None]), graph=graph)
