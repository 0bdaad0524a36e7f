from itertools import permutations
from math import ceil, log, prod

import numpy as np
import pytest
from scipy.stats import hypergeom

from app.learners.audit.bounds import Bets, allowed_wrong, fixed_upper, next_share


def test_all_audits_together_spend_less_than_delta():
    for shares in ([], [0.6, 0.15]):  # The second are those of two audits of the first release.
        while len(shares) < 1_000:
            shares.append(next_share(shares))
        assert 0.999 < sum(shares) < 1


@pytest.mark.parametrize(
    ("target", "rows", "allowed"), [(0.29, 100, 29), (0.05, 19, 0), (1e-5, 10**6, 10)]
)
def test_the_target_is_read_as_a_decimal(target, rows, allowed):
    assert allowed_wrong(target, rows) == allowed


@pytest.mark.parametrize(
    ("population", "size", "errors"),
    [(1, 1, 0), (2, 1, 1), (30, 0, 0), (30, 30, 4), (30, 29, 3), (500, 60, 0), (900, 200, 7)],
)
def test_the_fixed_bound_is_the_largest_plausible_count(population, size, errors):
    counts = np.arange(population + 1)
    plausible = counts[hypergeom.cdf(errors, population, counts, size) > 0.03]
    assert fixed_upper(population, size, errors, 0.03) == plausible.max()


def test_the_fixed_bound_of_a_huge_pool_is_the_binomial_one():
    share = fixed_upper(5_000_000, 200, 0, 0.03) / 5_000_000
    assert share == pytest.approx(1 - 0.03 ** (1 / 200), rel=1e-3)


def test_even_weights_give_the_likelihood_ratio():
    wrong = np.array([False, True, False, False, True])
    nulls = [10 / 100, 10 / 99, 9 / 98, 9 / 97, 9 / 96]
    alternatives = [0.4 * p + 0.6 * p * p for p in nulls]
    ratio = prod(
        q / p if is_wrong else (1 - q) / (1 - p)
        for p, q, is_wrong in zip(nulls, alternatives, wrong, strict=True)
    )
    wealth = Bets(100, 700, 7, [0.6], 0.03).log_wealth(10, np.full(5, 7), wrong)
    assert wealth[-1] == pytest.approx(log(ratio))


@pytest.mark.parametrize("wrong_rows", [(0,), (4,), (0, 1), (2, 4), (0, 1, 3)])
def test_the_game_is_fair_wherever_the_wrong_rows_hide(wrong_rows):
    weights = np.array([16, 16, 30, 90, 255])
    bets = Bets(5, int(weights.sum()), 16, [0.3, 0.98], 0.03)
    mean = np.zeros(5)
    for order in map(list, permutations(range(5))):
        chance = prod(weights[row] / weights[order[at:]].sum() for at, row in enumerate(order))
        wrong = np.isin(order, wrong_rows)
        mean += chance * np.exp(bets.log_wealth(len(wrong_rows), weights[order], wrong))
    assert mean == pytest.approx(np.ones(5))


def test_a_clean_run_passes_when_the_arithmetic_says():
    bets = Bets(10**6, 10**6, 1, [0.9], 0.03)
    needed = ceil(log(1 / 0.03) / log(1 + 0.9 * 0.05))
    assert bets.play(50_000, np.ones(200, int), np.zeros(200, bool)).won_after == needed


def test_one_more_wrong_draw_never_lowers_the_sequential_bound():
    rng = np.random.default_rng(0)
    weights, wrong = rng.integers(16, 100, 80), rng.random(80) < 0.05
    bets = Bets(1000, 30_000, 16, [0.4, 0.9], 0.03)
    raised = [bets.upper(weights, wrong | (np.arange(80) == at)) for at in range(80)]
    assert min(raised) == bets.upper(weights, wrong) < max(raised)


def test_a_census_bounds_the_count_exactly():
    wrong = np.arange(10) < 3
    assert Bets(10, 10, 1, [0.5], 0.03).upper(np.ones(10, int), wrong) == 3
