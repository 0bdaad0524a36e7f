import numpy as np
import pytest
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from app.geometry import neighbors
from app.geometry.neighbor_graph import neighbor_graph, smooth
from app.geometry.neighbors import nearest

pytestmark = pytest.mark.usefixtures("either_search")


def test_neighbors_among_few_rows_are_exact(rng):
    queries, candidates = rng.random((2_100, 4), "f4"), rng.random((300, 4), "f4")
    found = nearest(queries, candidates, 3, seed=0)
    distances = cdist(queries, candidates, "sqeuclidean")
    expected = np.sort(distances)[:, :3]
    assert np.allclose(found.squared_distances, expected, atol=1e-6)
    assert np.allclose(np.take_along_axis(distances, found.rows, 1), expected, atol=1e-6)


def test_distances_do_not_depend_on_the_number_of_threads(rng):
    queries, candidates = rng.standard_normal((2_000, 64), "f4"), rng.random((3_000, 64), "f4")
    found = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(nearest(queries, candidates, 11, seed=0).squared_distances)
    assert np.array_equal(*found)


def test_missing_neighbors_are_marked():
    points = np.array([[0.0], [1.0]], "f4")
    assert nearest(points, points, 3, seed=0).rows.tolist() == [[0, 1, -1], [1, 0, -1]]


def test_search_by_cells_finds_nearly_all_neighbors(rng, monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 100)
    points = rng.standard_normal((3_000, 6), "f4")
    for queries in (points, rng.standard_normal((200, 6), "f4")):
        found = nearest(queries, points, 10, seed=0).rows[:200]
        exact = np.argsort(cdist(queries[:200], points))[:, :10]
        assert np.mean([np.isin(a, b).mean() for a, b in zip(exact, found, strict=True)]) > 0.97


def test_an_outlier_alone_in_its_cell_has_neighbors(rng, monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 100)
    points = rng.standard_cauchy((2_000, 8)).astype("f4")
    assert (nearest(points, points, 10, seed=0).rows >= 0).all()


def test_graph_and_smoothing_follow_their_formulas(rng):
    points = rng.standard_normal((60, 3), "f4")
    squared = cdist(points, points, "sqeuclidean") + np.diag([np.inf] * 60)
    tenth = np.sort(squared)[:, 9:10]
    weights = np.where(squared <= tenth, np.exp(-4 * squared / tenth), 0)
    weights = (weights + weights.T) / 2
    expected = points
    for _ in range(4):
        expected = 0.25 * points + 0.75 * weights @ expected / weights.sum(axis=1, keepdims=True)

    graph = neighbor_graph(points, seed=0)
    assert np.allclose(graph.toarray(), weights, atol=1e-5)
    assert np.allclose(smooth(points, graph), expected, atol=1e-4)
