"""The way of pools that are worked on in blocks, with thresholds so low that few rows take it."""

import errno
import mmap
import os

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from app import large_arrays
from app.arrays import UNKNOWN
from app.geometry import blocks, large_graph, large_search, large_ward, spectral, tree, ward
from app.geometry.inputs import Inputs, Recipe, no_progress
from app.geometry.large_search import LargeSearch
from app.geometry.neighbor_graph import distinct_rows, neighbor_graph, smooth, with_copies
from app.geometry.parallel import HERE
from app.geometry.prepare import prepare
from app.geometry.product_search import closest
from app.geometry.words import word_counts
from app.tables.string_column import PackedStrings, StringColumn


@pytest.fixture(autouse=True)
def low_thresholds(monkeypatch):
    monkeypatch.setattr(blocks, "WHOLE_ROWS", 200)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 130)
    monkeypatch.setattr(large_arrays, "MAPPED_BYTES", 2_000)
    monkeypatch.setattr(tree, "MERGES_AT_ONCE", 30)
    monkeypatch.setattr(ward, "ANCHORS", 8)


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", None), mmap.mmap)


def test_a_full_disk_is_met_when_an_array_is_made(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    with pytest.raises(OSError, match="No space"):
        large_arrays.large_array(1_000, np.float32)


@pytest.mark.parametrize(("candidates", "count"), [(1_001, 1), (1_001, 11), (40, 11), (3, 5)])
def test_products_find_the_nearest_rows_far_from_the_origin(rng, candidates, count):
    queries, others = 100 + rng.random((50, 4), "f4"), 100 + rng.random((candidates, 4), "f4")
    rows, squared = closest(queries, others, count)
    distances = cdist(queries, others, "sqeuclidean")
    expected = np.sort(distances)[:, :count]
    assert np.allclose(squared[:, :candidates], expected, rtol=1e-3, atol=1e-6)
    assert np.allclose(np.take_along_axis(distances, rows[:, :candidates], 1), expected, rtol=1e-3)
    assert (rows[:, candidates:] == -1).all()


def test_cells_within_cells_find_nearly_all_neighbors(rng, monkeypatch):
    monkeypatch.setattr(large_search, "EXACT_CANDIDATES", 50)
    monkeypatch.setattr(large_search, "COMPARISONS", 40)
    points = rng.standard_normal((2_000, 4), "f4")
    for queries in (points, rng.standard_normal((200, 4), "f4")):
        found = LargeSearch(0, HERE, "", 300).nearest(queries, points, 10).rows[:200]
        exact = np.argsort(cdist(queries[:200], points))[:, :10]
        assert np.mean([np.isin(a, b).mean() for a, b in zip(exact, found, strict=True)]) > 0.97


def test_outliers_and_crowds_have_neighbors(rng, monkeypatch):
    monkeypatch.setattr(large_search, "EXACT_CANDIDATES", 100)
    points = np.vstack([rng.standard_cauchy((500, 8)), 1e-9 * rng.random((500, 8))], dtype="f4")
    assert (LargeSearch(0, HERE, "", 30).nearest(points, points, 10).rows >= 0).all()


def test_blocks_give_the_graph_and_the_smoothing_of_the_whole(rng):
    distinct = rng.standard_normal((300, 3), "f4")
    points = distinct[rng.integers(300, size=700)]
    firsts, place_of = distinct_rows(points)
    assert firsts.tolist() == sorted(np.unique(points, axis=0, return_index=True)[1])
    assert np.array_equal(points[firsts][place_of], points)

    distinct = points[firsts]
    whole, graph = neighbor_graph(distinct, 0), large_graph.neighbor_graph(distinct, 0, HERE)
    assert np.allclose(graph.toarray(), whole.toarray(), atol=1e-4)
    smoothed = large_graph.smooth(distinct, graph, no_progress)
    assert np.allclose(smoothed, smooth(distinct, whole), atol=1e-4)
    extended = large_graph.with_copies(whole, firsts, place_of, no_progress)
    assert np.array_equal(extended.toarray(), with_copies(whole, firsts, place_of).toarray())


def test_groups_are_subtrees_even_if_one_is_a_crowd_of_copies(blobs, monkeypatch):
    monkeypatch.setattr(ward, "EXACT_ROWS_IN_CELL", 40)
    monkeypatch.setattr(ward, "ROWS_PER_INNER_ANCHOR", 10)
    points, truth = blobs(900, 3)
    points[truth == 0] = points[0]
    made = large_ward.ward_tree(points, 0, HERE)
    assert sorted(made.children.ravel()) == list(range(2 * 900 - 2))
    under = [frozenset(made.rows_under(node).tolist()) for node in range(len(made.size))]
    assert under[:900] == [{row} for row in range(900)]
    for node, (left, right) in enumerate(made.children, 900):
        assert under[node] == under[left] | under[right]
        assert made.parent[left] == made.parent[right] == node > max(left, right)
    assert {frozenset(np.flatnonzero(truth == group)) for group in range(3)} <= set(under)


@pytest.mark.parametrize("representation", ["spectral", "guided"])
def test_a_pool_lies_in_files_and_is_the_same_on_any_number_of_threads(
    blobs, cut_error, monkeypatch, representation
):
    monkeypatch.setattr(spectral, "WHOLE_GRAPH_ROWS", 200)
    monkeypatch.setattr(spectral, "LANDMARKS", 150)
    points, truth = blobs(600, 4)
    points[500:] = points[:100]
    points.flags.writeable = False
    known = np.where(np.arange(600) < 20, truth, UNKNOWN)
    made = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        recipe = Recipe(representation=representation)
        made.append(prepare(Inputs(600, vectors=points), recipe, known).geometry)
    assert cut_error(made[0].tree, truth, 4) == 0
    one, three = (geometry.to_arrays() for geometry in made)
    assert all(np.array_equal(one[name], three[name]) for name in one)
    assert [name for name in one if not is_mapped(one[name])] == ["graph.shape"]


def test_packed_texts_read_and_count_as_a_list_does():
    texts = [("", "naïve 猫", "a \ud800 b", "cat dog cat")[row % 4] for row in range(700)]
    column = StringColumn()
    for first in range(0, 800, 100):
        column.extend(texts[first : first + 100])
    packed = column.finished()
    assert isinstance(packed, PackedStrings)
    assert (list(packed), packed[-1], packed[650:900]) == (texts, texts[-1], texts[650:])
    assert (packed[::-7], packed[5:2]) == (texts[::-7], [])
    assert word_counts(packed).sum(axis=1).tolist() == [0, 2, 2, 3] * 175
