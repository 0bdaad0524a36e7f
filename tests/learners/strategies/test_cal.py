import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from app.errors import Invalid
from app.learners.events import Answered
from app.learners.knowledge import Source
from app.learners.shape import Shape
from app.learners.strategies.cal import CAL, CALOptions
from app.learners.strategies.strategy import Pause
from tests.learners.hypotheses.brute_force import consistent, hypotheses
from tests.learners.strategies.pools import Pool, bare

HYPOTHESES = ["threshold", "interval", "linear"]


def separable(points, labels):
    signed = np.column_stack([points, np.ones(len(points))]) * (2 * np.array(labels)[:, None] - 1)
    free = np.zeros(signed.shape[1])
    return linprog(free, A_ub=-signed, b_ub=-np.ones(len(points)), bounds=(None, None)).success


def line(hypothesis):
    x = np.linspace(-1, 1, 300)
    return Pool(bare(x), x > 0.2, "cal", {"hypothesis": hypothesis})


@given(st.integers(0, 10**6), st.integers(1, 2))
def test_on_a_line_it_asks_exactly_where_consistent_hypotheses_disagree(seed, switches):
    rng, left = np.random.default_rng(seed), hypotheses(20, switches)
    cells = rng.integers(20, size=60)
    truth = rng.choice(left)[cells]
    pool = Pool(bare(cells), truth, "cal", {"hypothesis": HYPOTHESES[switches - 1]}, seed=seed)
    expected = []
    for row in pool.strategy.stream.tolist():
        if np.ptp(left[:, cells[row]]):
            expected.append(row)
            left = consistent(left, [(cells[row], truth[row])])
    assert pool.run() == expected
    assert pool.export().labels.tolist() == truth.tolist()


@pytest.mark.parametrize("kind", ["line", "plane", "space", "grid", "flat"])
def test_with_separators_it_asks_exactly_where_a_linear_program_allows_both_labels(kind):
    rng = np.random.default_rng(1)
    points = {
        "line": rng.normal(size=(50, 1)),
        "plane": rng.normal(size=(50, 2)),
        "space": rng.normal(size=(50, 4)),
        "grid": rng.integers(-2, 3, size=(50, 2)),
        "flat": rng.integers(-9, 9, size=(50, 1)) * [1, 2, 0],
    }[kind].astype(np.float32)
    truth = (points.sum(axis=1) > 0.5).astype(int)
    pool, expected = Pool(bare(points), truth, "cal"), []
    for row in pool.strategy.stream.tolist():
        if separable(points[[*expected, row]], [*truth[expected], 1 - truth[row]]):
            expected.append(row)
    assert pool.run() == expected
    assert pool.export().labels.tolist() == truth.tolist()


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_with_several_queries_open_it_infers_no_wrong_label(seed):
    points = np.random.default_rng(seed).normal(size=(3000, 2)).astype(np.float32)
    pool = Pool(bare(points), points @ [1, -2] > 0.3, "cal", seed=seed)
    while rows := pool.ask(4):
        pool.answer(*reversed(rows))
    assert len(pool.asked) < 100
    assert pool.export().labels.tolist() == pool.truth.tolist()


def test_the_disagreement_region_of_thresholds_is_the_gap_between_the_labels():
    pool = line("threshold")
    pool.apply(Answered(100, 0), Answered(251, 1))
    assert pool.describe()["disagreement"] == 150 / 300


@pytest.mark.parametrize("hypothesis", HYPOTHESES)
def test_a_contradiction_waits_for_the_admin_until_it_is_corrected(hypothesis):
    pool = line(hypothesis)
    answered = pool.run()
    pool.apply(Answered(0, 0), Answered(1, 1), Answered(2, 0))
    assert pool.ask() == []
    assert pool.pause is Pause.ADMIN
    assert "switch the strategy to dhm" in pool.loop.notices()[0]
    labeling = pool.export()
    assert set(labeling.sources) == {Source.HUMAN, Source.PROPAGATED}
    assert np.mean(labeling.labels != pool.truth) < 0.1
    assert labeling.labels[answered].tolist() == pool.truth[answered].tolist()
    pool.answer(1)
    pool.run()
    assert (pool.pause, pool.loop.notices()) == (Pause.EXHAUSTED, [])
    assert set(pool.export().sources) == {Source.HUMAN, Source.INFERRED}


def test_after_a_contradiction_dhm_goes_on_with_every_answer():
    pool = line("threshold")
    answered = pool.run()
    pool.contradict(0)
    pool.configure(strategy="dhm")
    assert not set(pool.run()) & set(answered)
    assert np.flatnonzero(pool.export().labels != pool.truth).tolist() == [0]


@pytest.mark.parametrize("hypothesis", HYPOTHESES)
def test_a_correction_repairs_the_inferences_that_rested_on_the_mistake(hypothesis):
    pool = line(hypothesis)
    pool.run(2)
    (mistake,) = pool.ask()
    pool.contradict(mistake)
    pool.run()
    assert np.sum(pool.export().labels != pool.truth) > 1
    pool.answer(mistake)
    pool.run()
    assert pool.export().labels.tolist() == pool.truth.tolist()


@pytest.mark.parametrize("shape", [Shape(9, 3, 2, False), Shape(9, 2, 11, False)])
def test_separators_are_refused_for_many_classes_or_dimensions(shape):
    CAL.check(Shape(9, 2, 10, False), CALOptions())
    with pytest.raises(Invalid, match="Choose dhm"):
        CAL.check(shape, CALOptions())
