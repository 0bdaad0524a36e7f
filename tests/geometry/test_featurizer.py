import gzip
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from app.errors import Invalid
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import Geometry
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from tests.geometry.samples import stored, two_groups
from tests.support.samples import blobs

RELEASE = Path(__file__).parents[1] / "store" / "releases" / "0.1.0.db.gz"


def mixed(rows):
    numeric = np.array([[row**3, np.nan if row % 7 == 0 else row % 5] for row in rows], "f4")
    categories = [[f"kind {row % 60}" for row in rows], [f"size {row % 70}" for row in rows]]
    texts = [f"word{row % 9} and word{row % 4}" for row in rows]
    return Inputs(len(rows), numeric, categories=categories, texts=texts)


def wide(rows):
    return Inputs(len(rows), vectors=np.sin(np.outer(rows, np.arange(1_100))).astype("f4"))


@pytest.mark.parametrize(("inputs", "encoder"), [(mixed, "tfidf"), (wide, "auto")])
def test_a_stored_featurizer_puts_a_row_where_the_pool_has_it(inputs, encoder):
    pool = prepare(inputs(range(200)), Recipe(encoder))
    featurizer = Featurizer.from_arrays(stored(pool.featurizer.to_arrays()))
    for rows in ([14], [150, 3, 77]):
        assert np.allclose(
            featurizer.transform(inputs(rows)), pool.geometry.points[rows], atol=1e-5
        )


def test_new_values_and_new_gaps_land_among_the_pools_rows():
    featurizer = prepare(mixed(range(200)), Recipe("tfidf")).featurizer
    new = Inputs(1, np.array([[np.nan, 2]], "f4"), categories=[["?"], [""]], texts=["unheard"])
    assert np.linalg.norm(featurizer.transform(new)) < 2


def test_rows_of_another_kind_are_refused():
    featurizer = prepare(wide(range(5)), Recipe()).featurizer
    with pytest.raises(Invalid, match=r"vectors of length 1100, but .* 2 numeric columns"):
        featurizer.transform(mixed([1]))


def test_a_stored_geometry_comes_back_the_same():
    geometry = prepare(mixed(range(40)), Recipe("tfidf")).geometry
    back = Geometry.from_arrays(stored(geometry.to_arrays()))
    for name in ("points", "smoothed", "embedding"):
        assert np.array_equal(getattr(back, name), getattr(geometry, name))
    for name in ("graph", "words"):
        assert np.array_equal(getattr(back, name).toarray(), getattr(geometry, name).toarray())
    for name, array in vars(geometry.tree).items():
        assert np.array_equal(getattr(back.tree, name), array)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Reads a folder of arrays from the database that version 0.1.0 wrote."""
    file = tmp_path_factory.mktemp("release") / "fewlabel.db"
    file.write_bytes(gzip.decompress(RELEASE.read_bytes()))
    with closing(sqlite3.connect(file)) as database:
        query = "SELECT name, data FROM arrays WHERE pool_id = ? AND folder = ?"
        yield lambda *folder: {
            name: np.load(io.BytesIO(data)) for name, data in database.execute(query, folder)
        }


def test_the_featurizers_and_geometries_of_version_0_1_0_still_agree(released):
    file, truth = blobs(60, known=3)
    numeric = np.loadtxt(io.BytesIO(file), "f4", delimiter=",", skiprows=1, usecols=(0, 1))
    texts = [f"{label} things, take {at}" for at, label in enumerate(truth)]
    for pool, inputs in ((1, Inputs(60, numeric)), (2, Inputs(60, texts=texts))):
        points = Featurizer.from_arrays(released(pool, "featurizer")).transform(inputs)
        expected = Geometry.from_arrays(released(pool, "geometry")).points[:60]
        assert np.allclose(points, expected, atol=1e-5)


@pytest.mark.slow
def test_a_featurizer_of_version_0_1_0_that_names_a_model_goes_on_using_it():
    inputs = two_groups("text", range(6))
    pool = prepare(inputs, Recipe("neural"))
    arrays = pool.featurizer.to_arrays()
    fitted = [f"text.{name}" for name in ("mean", "axes", "unit", "size", "offset", "factor")]
    old = {name: arrays[name] for name in ("text_model", "image_model", "seed", "shape", *fitted)}
    assert np.array_equal(Featurizer.from_arrays(old).transform(inputs), pool.geometry.points)
