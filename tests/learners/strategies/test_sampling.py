import numpy as np
import pytest
from scipy.stats import chisquare

from app.learners.strategies.sampling import draw, sample


@pytest.mark.parametrize("every", [2, 100])
def test_draws_are_uniform_whether_many_or_few_rows_are_left(every):
    available, rng = np.arange(20 * every) % every == 0, np.random.default_rng(0)
    counts = np.bincount([draw(available, rng) for _ in range(2000)], minlength=len(available))
    assert counts[~available].sum() == 0
    assert chisquare(counts[available]).pvalue > 0.01


def test_a_sample_larger_than_what_is_left_is_all_that_is_left():
    available, rng = np.arange(500) % 100 == 0, np.random.default_rng(0)
    assert sorted(sample(available, 9, rng)) == [0, 100, 200, 300, 400]
    assert draw(np.zeros(500, bool), rng) is None
