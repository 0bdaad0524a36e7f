import numpy as np
import pytest
from sklearn.datasets import load_digits, make_circles, make_swiss_roll

from app.arrays import UNKNOWN
from app.errors import Invalid
from app.geometry import representations
from app.geometry.flat_map import flat_map
from app.geometry.inputs import REPRESENTATIONS, Inputs, Recipe
from app.geometry.isomap import isomap
from app.geometry.prepare import geometry_of, prepare


def numbers(values):
    return Inputs(len(values), np.array(values, "f4").reshape(len(values), -1))


ALIKE = {
    "one number": numbers([0.1] * 40),
    "wide rows": numbers(np.tile(np.arange(1_100) / 7, (40, 1))),
    "one vector": Inputs(90, vectors=np.tile(np.arange(200, dtype="f4") / 7, (90, 1))),
    "one text": Inputs(40, texts=["the same"] * 40),
    "empty texts": Inputs(3, texts=["", " ", "\t"]),
    "empty cells": Inputs(3, np.full((3, 2), np.nan, "f4"), categories=[[""] * 3]),
    "no columns": Inputs(3),
}
ODD = ALIKE | {
    "one row": Inputs(1, np.ones((1, 2), "f4"), categories=[["a"]], texts=["a"]),
    "two rows": numbers([1, 2]),
    "two texts": Inputs(2, texts=["yes", "no"]),
    "many copies": numbers(np.r_[np.zeros(500), np.arange(130)]),
    "a far outlier": Inputs(130, vectors=np.r_[np.arange(129), 1e12].astype("f4")[:, None]),
    "many islands": numbers(np.arange(180) // 12 * 1_000 + np.arange(180) % 12),
}


def odd_pool(inputs, **choices):
    known = np.where(np.arange(inputs.rows) < 2, np.arange(inputs.rows), UNKNOWN)
    return prepare(inputs, Recipe("tfidf" if inputs.texts else "auto", **choices), known)


@pytest.mark.parametrize("representation", REPRESENTATIONS[1:])
@pytest.mark.parametrize("name", ODD)
def test_odd_pools_get_a_whole_geometry(name, representation):
    rows = ODD[name].rows
    classes = 1_000 if representation == "spectral" else 2
    geometry = odd_pool(ODD[name], representation=representation, classes=classes).geometry
    for view in (geometry.points, geometry.smoothed, geometry.embedding):
        assert len(view) == rows and view.dtype == np.float32 and np.isfinite(view).all()
    assert np.allclose(np.linalg.norm(geometry.embedding, axis=1), 1)
    graph = geometry.graph.toarray()
    assert np.array_equal(graph, graph.T) and not graph.diagonal().any()
    assert rows == 1 or (graph.sum(axis=1) > 0).all()
    assert sorted(geometry.tree.rows_under(geometry.tree.root)) == list(range(rows))


@pytest.mark.parametrize("name", ALIKE)
def test_rows_that_are_all_alike_get_a_warning_and_one_place_on_the_map(name):
    pool = odd_pool(ALIKE[name])
    assert "all alike" in pool.warnings[0]
    assert np.array_equal(flat_map(pool.geometry, 3, seed=0)[1], np.zeros((3, 2)))


def test_copies_of_a_row_share_its_views_and_form_one_cluster(rng):
    points = np.repeat(rng.standard_normal((50, 3), "f4"), 20, axis=0)
    geometry = geometry_of(points)
    assert np.array_equal(geometry.embedding[::20], geometry.embedding[19::20])
    assert (np.ptp(geometry.tree.order.reshape(50, 20), axis=1) == 19).all()
    assert geometry.graph[[0]].nnz >= 19 + 10  # the copies, and still ten other rows


@pytest.mark.parametrize("representation", ["raw", "pca", "spectral", "isomap", "lle", "mvu"])
def test_separate_groups_are_subtrees(blobs, cut_error, representation, monkeypatch):
    monkeypatch.setattr(representations, "ISOMAP_ROWS", 200)
    monkeypatch.setattr(representations, "LLE_ROWS", 200)
    monkeypatch.setattr(representations, "MVU_ROWS", 100)
    points, truth = blobs(400, 4)
    tree = geometry_of(points, 4, representation).tree
    assert cut_error(tree, truth, 12 if representation == "lle" else 4) == 0


def test_more_islands_than_eigenvectors_stay_apart(blobs, cut_error):
    points, truth = blobs(100 * 12, 100)
    assert cut_error(geometry_of(points).tree, truth, 100) < 0.01


def test_the_default_tree_follows_rings_that_the_raw_one_cuts_across(cut_error):
    points, truth = make_circles(600, noise=0.01, factor=0.8, random_state=0)
    assert cut_error(geometry_of(points).tree, truth, 16) == 0
    assert cut_error(geometry_of(points, representation="raw").tree, truth, 16) > 0.2


def test_isomap_unrolls_a_swiss_roll():
    points, along = make_swiss_roll(1_000, random_state=0)
    assert abs(np.corrcoef(isomap(points.astype("f4"), 1, seed=0)[:, 0], along)[0, 1]) > 0.98


def test_known_labels_guide_the_tree_across_a_shapeless_cloud(rng, cut_error):
    points = rng.standard_normal((500, 10), "f4")
    truth = (points[:, 0] > 0).astype(int)
    known = np.where(np.arange(500) < 100, truth, UNKNOWN)
    guided = prepare(Inputs(500, vectors=points), Recipe(representation="guided"), known)
    assert cut_error(guided.geometry.tree, truth, 2) < 0.15
    assert cut_error(geometry_of(points).tree, truth, 2) > 0.3


def test_digits_fall_into_their_classes_with_progress_and_a_map(cut_error):
    pixels, truth = load_digits(return_X_y=True)
    reports = []
    pool = prepare(numbers(pixels), Recipe(classes=10), None, lambda *step: reports.append(step))
    assert (pool.encoder, pool.representation, pool.warnings) == ("auto", "spectral", [])
    assert cut_error(pool.geometry.tree, truth, 30) < 0.05
    assert np.square(pool.geometry.points).sum(axis=1).mean() == pytest.approx(1, abs=1e-4)
    assert len(dict(reports)) == 4 and all(0 <= done <= 1 for _, done in reports)

    rows, places = flat_map(pool.geometry, 200, seed=0)
    nearest = np.square(places[:, None] - places).sum(axis=2).argsort(axis=1)[:, 1]
    assert len(set(rows)) == 200 and np.mean(truth[rows] == truth[rows[nearest]]) > 0.9


@pytest.mark.parametrize(
    ("inputs", "recipe", "message"),
    [
        (numbers([1]), Recipe("bert"), "Choose one of: auto, tfidf"),
        (numbers([1]), Recipe(representation="umap"), "Choose one of: auto, raw"),
        (numbers([1]), Recipe("tfidf"), "needs a text column"),
        (numbers([1]), Recipe("neural"), "needs a text column or a zip"),
        (Inputs(1, texts=["a"]), Recipe("pixels"), "needs a zip of images"),
        (Inputs(1, texts=["a"], vectors=np.ones((1, 2))), Recipe("tfidf"), "vectors replace"),
        (numbers([1]), Recipe(representation="guided"), "needs some known labels"),
        (Inputs(0), Recipe(), "no rows"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(inputs, recipe, message):
    with pytest.raises(Invalid, match=message):
        prepare(inputs, recipe, np.full(inputs.rows, UNKNOWN))
