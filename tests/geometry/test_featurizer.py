import io

import numpy as np
import pytest

from app.errors import Invalid
from app.geometry.featurizer import Featurizer
from app.geometry.geometry import Geometry
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare


def stored(arrays):
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    return dict(np.load(io.BytesIO(file.getvalue())))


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
