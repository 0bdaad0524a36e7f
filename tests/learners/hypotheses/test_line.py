"""The three exact tools for a line, each against a list of all hypotheses."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.learners.hypotheses.runs import Runs
from app.learners.hypotheses.segments import BINDING, SegmentTree
from app.learners.hypotheses.sweep import RADII, best_labeling, disagreement_coefficient
from tests.learners.hypotheses.brute_force import consistent, errors, hypotheses, learn

CELLS = 11
EXAMPLE = st.tuples(st.integers(0, CELLS - 1), st.integers(0, 1))
SWITCHES = st.integers(1, 2)


@pytest.mark.slow
@settings(max_examples=150)
@given(SWITCHES, st.lists(EXAMPLE, max_size=3), st.lists(EXAMPLE, max_size=25), st.lists(EXAMPLE))
def test_learn_finds_the_least_error_under_constraints(switches, constraints, examples, undone):
    tree, candidates = SegmentTree(CELLS, switches), hypotheses(CELLS, switches)
    for weight, group in [(1, undone), (BINDING, constraints), (1, examples), (-1, undone)]:
        for cell, label in group:
            tree.add(cell, label, weight)
    for cell in range(CELLS):
        found = [None if count >= BINDING else count for count in tree.least_errors(cell)]
        assert found == [learn(candidates, [*constraints, (cell, y)], examples) for y in (0, 1)]


@settings(max_examples=200)
@given(SWITCHES, st.lists(EXAMPLE, max_size=6))
def test_a_cell_is_open_when_two_consistent_hypotheses_disagree_on_it(switches, examples):
    runs = Runs.none(switches)
    for example in examples:
        runs = runs.plus(*example)
    left = consistent(hypotheses(CELLS, switches), examples)
    assert runs.is_possible == (len(left) > 0)
    assert np.array_equal(runs.leaves_open(np.arange(CELLS)), left.any(axis=0) & ~left.all(axis=0))


@given(SWITCHES, st.lists(EXAMPLE, max_size=30))
def test_the_best_labeling_is_a_hypothesis_with_the_least_error(switches, examples):
    costs = np.zeros((2, CELLS))
    for cell, label in examples:
        costs[1 - label, cell] += 1
    best = best_labeling(costs, switches)
    assert np.count_nonzero(np.diff(best)) <= switches
    assert errors(best[None], examples) == learn(hypotheses(CELLS, switches), [], examples)


@given(SWITCHES, st.integers(0, 10**6))
def test_the_disagreement_coefficient_follows_its_definition(switches, seed):
    rng, candidates = np.random.default_rng(seed), hypotheses(CELLS, switches)
    best, sizes = rng.choice(candidates), rng.integers(1, 1000, CELLS)
    mass, differs = sizes / sizes.sum(), candidates != best
    ratios = [differs[differs @ mass <= r].any(axis=0) @ mass / r for r in RADII]
    assert disagreement_coefficient(best, sizes, switches) == pytest.approx(max(ratios))


@pytest.mark.parametrize(
    ("switches", "start", "stop", "expected"),
    [(1, 5000, 10_000, 2), (2, 3000, 7000, 4), (2, 4500, 5500, 10)],
)
def test_the_coefficients_are_those_of_the_paper(switches, start, stop, expected):
    labels = np.zeros(10_000, int)
    labels[start:stop] = 1
    found = disagreement_coefficient(labels, np.ones(10_000, int), switches)
    assert found == pytest.approx(expected, rel=0.05)
