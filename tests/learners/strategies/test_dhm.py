from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from app.arrays import UNKNOWN
from app.errors import Invalid
from app.learners.events import Answered, Asked, Imported, Noted
from app.learners.knowledge import Source
from app.learners.shape import Shape
from app.learners.strategies.dhm import DHM, DHMOptions
from app.learners.strategies.strategy import Pause
from tests.learners.hypotheses.brute_force import hypotheses, learn
from tests.learners.strategies.pools import Pool, bare

CELLS, ROWS = 14, 150
HYPOTHESES = {1: "threshold", 2: "interval"}


def figure_16(stream, cells, truth, switches, caution):
    """The rows that the paper's algorithm asks, and the labels that it infers."""
    candidates, inferred, asked = hypotheses(CELLS, switches), {}, []
    # The VC dimension is the most points on which the hypotheses give every labeling.
    dimension = max(
        n for n in range(1, 6) if len(np.unique(hypotheses(n, switches), axis=0)) == 2**n
    )
    for t, row in enumerate(stream.tolist(), start=1):
        s = [(cells[other], label) for other, label in inferred.items()]
        answers = [(cells[other], truth[other]) for other in asked]
        minus, plus = (learn(candidates, [*s, (cells[row], y)], answers) for y in (0, 1))
        if minus is None or plus is None:
            inferred[row] = int(minus is None)
            continue
        beta = caution * sqrt((dimension * log(t) + log(20)) / t)
        if abs(minus - plus) / t > beta**2 + beta * (sqrt(minus / t) + sqrt(plus / t)):
            inferred[row] = int(plus < minus)
        else:
            asked.append(row)
    return asked, inferred


def noisy_line(seed, switches, **settings):
    rng = np.random.default_rng(seed)
    cells = rng.permutation(ROWS) % CELLS
    truth = rng.choice(hypotheses(CELLS, switches))[cells] ^ (rng.random(ROWS) < 0.1)
    options = {"hypothesis": HYPOTHESES[switches], "caution": 0.5}
    return Pool(bare(cells), truth, "dhm", options, seed=seed, **settings), cells


def inferences(pool):
    labeling = pool.export()
    rows = np.flatnonzero(labeling.sources == Source.INFERRED)
    return dict(zip(rows.tolist(), labeling.labels[rows].tolist(), strict=True))


def gaussians(rows=500, classes=2, **settings):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=rows)
    points = rng.normal(size=(rows, 10)) + 4 * (np.eye(10)[truth] - 1 / classes)
    return Pool(bare(points / np.sqrt((points**2).sum(axis=1).mean())), truth, "dhm", **settings)


@pytest.mark.slow
@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(1, 2))
def test_it_asks_and_infers_exactly_what_figure_16_does(seed, switches):
    pool, cells = noisy_line(seed, switches)
    asked, inferred = figure_16(pool.strategy.stream, cells, pool.truth, switches, 0.5)
    assert pool.run() == asked
    assert inferences(pool) == inferred
    state = pool.describe()
    assert (state["seen"], state["queried"], state["inferred"]) == (ROWS, len(asked), len(inferred))


@pytest.mark.slow
@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(1, 2), st.booleans())
def test_after_a_correction_it_infers_as_if_the_mistake_had_never_been(seed, switches, undo):
    pool, cells = noisy_line(seed, switches)
    row = int(np.random.default_rng(seed).choice(pool.run()))
    if undo:
        pool.apply(Answered(row, UNKNOWN))
    pool.truth[row] ^= 1
    pool.answer(row)
    pool.run()
    _, inferred = figure_16(pool.strategy.stream, cells, pool.truth, switches, 0.5)
    assert inferences(pool) == {r: y for r, y in inferred.items() if r not in pool.ledger.answers}


def test_imported_labels_stand_in_for_answers_and_do_not_bias_the_sample():
    plain, _ = noisy_line(3, switches=1)
    asked = plain.run()
    positive = np.flatnonzero(plain.truth == 1)
    pool, _ = noisy_line(3, switches=1, before=[Imported(positive, plain.truth[positive])])
    assert pool.run() == [row for row in asked if row not in positive]


@pytest.mark.parametrize("hypothesis", ["threshold", "interval", "linear"])
def test_an_undo_withdraws_the_inferences_made_after_that_answer(hypothesis):
    x = np.linspace(-1.7, 1.7, 600)
    pool = Pool(bare(x), x > 0, "dhm", {"hypothesis": hypothesis, "caution": 0.5})
    pool.run(8)
    while not inferences(pool):
        pool.run(1)
    (row,) = pool.ask()
    earlier = set(inferences(pool))
    pool.answer(row)
    pool.run()
    assert len(inferences(pool)) > len(earlier)
    pool.apply(Answered(row, UNKNOWN))
    assert set(inferences(pool)) == earlier


def test_rows_ahead_of_the_stream_get_the_current_hypothesis_as_propagated():
    x = np.linspace(0, 1, 2000)
    pool = Pool(bare(x), x < 0.3, "dhm", {"hypothesis": "threshold"})
    pool.run(60)
    state, labeling = pool.describe(), pool.export()
    assert 0 < state["disagreement"] < 0.5
    assert state["disagreement_coefficient"] == pytest.approx(2, abs=0.1)
    assert np.sum(labeling.sources == Source.PROPAGATED) == 2000 - state["seen"] > 0
    assert np.mean(labeling.labels != pool.truth) < 0.02


def test_a_long_run_of_inferences_goes_in_a_few_pieces_between_other_requests():
    x = np.arange(2**17) % 2
    pool = Pool(bare(x), x, "dhm", {"hypothesis": "threshold"})
    pool.strategy.space.piece = 2**13
    pool.run(5)
    while (turn := pool.loop.ask(1)).rows:
        pool.answer(*turn.rows)
    assert turn.pause is Pause.COMPUTING
    assert {type(event) for event in turn.events} == {Noted}
    assert pool.describe()["seen"] < 2**17
    pool.run()
    assert pool.describe()["seen"] == 2**17
    assert sum(isinstance(event, Noted) for event in pool.log) < 20


def test_an_audit_answer_replaces_one_inference_and_leaves_the_others():
    pool, _ = noisy_line(3, switches=1)
    pool.run()
    inferred = inferences(pool)
    row, label = inferred.popitem()
    pool.apply(Asked(row, "audit"))
    assert inferences(pool)[row] == label
    pool.apply(Answered(row, 1 - label))
    assert inferences(pool) == inferred


def test_linear_separators_infer_most_rows_of_many_classes():
    pool = gaussians(rows=1000, classes=5)
    assert len(pool.run()) < 250
    assert np.mean(pool.export().labels != pool.truth) < 0.02
    trace = pool.describe()["trace"]
    assert trace[0]["disagreement"] > 0.8 > 0.2 > trace[-1]["disagreement"]
    assert trace[-1]["queried"] == len(pool.asked)


def test_until_the_refit_after_a_correction_it_asks_but_infers_nothing():
    pool = gaussians()
    answered = pool.run(25)
    pool.contradict(answered[-1])
    earlier = set(inferences(pool))
    assert len(pool.loop.ask(3).rows) == 3
    assert set(inferences(pool)) == earlier
    pool.run(1)
    assert set(inferences(pool)) > earlier


def test_answers_that_arrive_during_a_refit_are_not_lost():
    pool = gaussians()
    pool.answer(*pool.ask())
    (job,) = pool.loop.jobs()
    (row,) = pool.loop.ask(1).rows
    pool.answer(row)
    pool.loop.run(job)
    twin = gaussians()
    twin.run(2)
    assert np.array_equal(pool.strategy.space.model.weights, twin.strategy.space.model.weights)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (Shape(100, 3, 1, False), "the pool has 3"),
        (Shape(100, 2, 5, False), "the pool has 5"),
        (Shape(100, 2, None, True), "needs numeric columns"),
    ],
)
def test_a_threshold_that_does_not_fit_is_refused_with_the_alternative(shape, cause):
    with pytest.raises(Invalid, match=f'{cause}.* dhm with hypothesis "linear"'):
        DHM.check(shape, DHMOptions(hypothesis="threshold"))
    DHM.check(shape, DHMOptions())


def test_caution_has_a_default_for_each_class_and_a_floor():
    assert DHMOptions().model_dump() == {"hypothesis": "linear", "caution": 1}
    assert DHMOptions(hypothesis="interval").caution == 0.7
    with pytest.raises(ValidationError, match=r"0\.5"):
        DHMOptions(hypothesis="threshold", caution=0.25)
    with pytest.raises(ValidationError) as refusal:
        DHMOptions(hypothesis="circle")
    assert [error["loc"] for error in refusal.value.errors()] == [("hypothesis",)]
