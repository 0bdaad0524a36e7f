import numpy as np
import pytest
from scipy.spatial.distance import cdist

from app.geometry.featurizer import Featurizer
from app.geometry.inputs import Inputs, Recipe


def points_of(*numeric, categories=(), **others):
    matrix = np.column_stack(numeric).astype("f4") if numeric else None
    rows = len((numeric or categories)[0])
    inputs = Inputs(rows, matrix, categories=categories, **others)
    return Featurizer.unfitted(Recipe()).transform(inputs)


def test_columns_in_different_units_become_their_z_scores(rng):
    age, salary = rng.normal(40, 10, 500), rng.uniform(2e4, 9e4, 500)
    expected = [(column - column.mean()) / column.std() / np.sqrt(2) for column in (age, salary)]
    assert np.allclose(points_of(age, salary).T, expected, atol=1e-4)


@pytest.mark.parametrize("size", [1e-30, 1e30])
def test_the_size_of_the_unit_does_not_matter(rng, size):
    values = rng.standard_normal((100, 3))
    assert np.allclose(points_of(values * size), points_of(values), atol=1e-4)


def test_a_faint_pixel_stays_faint(rng):
    pixels = rng.integers(0, 256, (300, 64)).astype(float)
    pixels[:, 0] /= 100
    spreads = points_of(pixels).std(axis=0)
    assert spreads[0] / spreads[1] == pytest.approx(0.01, rel=0.2)


def test_one_wild_value_does_not_flatten_its_column(rng):
    group = np.arange(1_000) % 2
    column = rng.normal(10 * group, 1)
    column[0] = 1e9
    points = points_of(column, rng.standard_normal(1_000))[1:]
    assert points[group[1:] == 1, 0].mean() - points[group[1:] == 0, 0].mean() > 0.3


def test_a_heavy_tail_is_pulled_in_and_keeps_its_order(rng):
    prices = np.sort(rng.lognormal(0, 2.5, 2_000))
    points = points_of(prices)[:, 0]
    assert (np.diff(points) >= 0).all()
    assert points[1_500] - points[500] > 0.5 > 10 * (prices[1_500] - prices[500]) / prices.std() / 2


def test_a_gap_is_the_median_and_a_feature_of_its_own():
    points = points_of([1, 2, 9, np.nan])
    assert points[3, 0] == points[1, 0]
    assert points[3, 1] > points[0, 1] == points[1, 1] == points[2, 1]


def test_constant_and_empty_columns_change_no_distance(rng):
    column = rng.standard_normal(50)
    plain, padded = points_of(column), points_of(column, np.full(50, 0.1), np.full(50, np.nan))
    assert np.allclose(cdist(plain, plain), cdist(padded, padded), atol=1e-5)


def test_categories_are_equally_far_apart_whatever_their_case_and_padding():
    points = points_of(categories=[["red", " RED ", "green", ""]])
    distances = cdist(points, points)
    assert distances[0, 1] == 0
    assert distances[0, 2] == pytest.approx(distances[0, 3]) == distances[2, 3] > 1


def test_a_thousand_values_stay_apart_in_few_dimensions():
    points = points_of(categories=[[f"shop {row % 1_000}" for row in range(2_000)]])
    assert points.shape[1] <= 64
    assert np.array_equal(points[:1_000], points[1_000:])
    assert len(np.unique(points, axis=0)) > 980


def test_one_number_beside_text_has_a_ninth_of_the_weight(rng):
    texts = [" ".join(rng.choice(list("abcdefgh"), 3)) for _ in range(100)]
    points = points_of(rng.standard_normal(100), texts=texts)
    assert points[:, -1].var() == pytest.approx(1 / 9, rel=1e-3)
