import numpy as np
import pytest

from app.geometry import spectral
from app.geometry.neighbor_graph import neighbor_graph
from app.geometry.parallel import HERE
from app.geometry.prepare import geometry_of


@pytest.mark.parametrize("islands", [1, 12])
def test_iteration_finds_the_eigenpairs_of_a_dense_solver(blobs, islands):
    graph = neighbor_graph(blobs(720, islands)[0], seed=0)
    degrees = graph.sum(axis=1) + 0.01 * graph.sum(axis=1).mean()
    matrix = graph.toarray() / np.sqrt(np.outer(degrees, degrees))

    values, vectors = spectral.graph_spectrum(graph, 30, 0, HERE)
    assert np.allclose(values, np.linalg.eigvalsh(matrix)[::-1][:30], atol=1e-3)
    assert np.allclose(matrix @ vectors, vectors * values, atol=1e-2)
    assert np.allclose(vectors.T @ vectors, np.eye(30), atol=1e-3)


def test_landmarks_keep_the_clusters_of_a_large_pool(blobs, cut_error, monkeypatch):
    monkeypatch.setattr(spectral, "WHOLE_GRAPH_ROWS", 500)
    monkeypatch.setattr(spectral, "LANDMARKS", 200)
    points, truth = blobs(1_000, 4)
    geometry = geometry_of(points)
    alike = geometry.embedding @ geometry.embedding.T > 0.5
    assert np.mean(alike == (truth[:, None] == truth)) > 0.99
    assert cut_error(geometry.tree, truth, 4) == 0


def test_a_long_line_is_embedded_from_a_coarser_graph(rng, monkeypatch):
    monkeypatch.setattr(spectral, "FINE_ROWS", 1_000)
    monkeypatch.setattr(spectral, "COARSE_LANDMARKS", 200)
    points = np.sort(rng.random((4_000, 1), "f4"), axis=0)
    vectors = spectral.spectrum_of(points, neighbor_graph(points, 0), 20, 0, HERE)(
        slice(None)
    ).vectors
    # A line's 20 smoothest waves are at least a tenth of it long, or 400 rows.
    assert np.sum(vectors[:-50] * vectors[50:]) / np.sum(vectors**2) > np.cos(2 * np.pi * 50 / 400)
