import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.learners.models.fitting import model_for
from app.learners.models.shortlist import Candidates, Shortlist
from tests.learners.strategies.pools import bare

POINTS = np.random.default_rng(0).normal(size=(256, 2))
POOL = bare(POINTS)
LABELED, LISTED = np.arange(20), np.arange(20, 200)
TRUTH = (POINTS[:, 0] > 0).astype(int)


@pytest.fixture(scope="module")
def model():
    return model_for(POOL, np.where(np.isin(np.arange(256), LABELED), TRUTH, UNKNOWN), 0)


@pytest.fixture
def shortlist(model):
    return Shortlist(model, POOL, Candidates.of(model, POOL, LISTED, np.ones(len(LISTED))))


def assert_equals_a_full_fit(shortlist, answers):
    model, basis = shortlist.model, shortlist.model.basis
    rows, labels = np.array([*LABELED, *answers]), np.array([*TRUTH[LABELED], *answers.values()])
    full = basis.around(POOL, rows, basis.views, basis.kernel)
    likeness = full.at(POOL, np.arange(256)).astype(np.float64)
    noisy = likeness[rows] + model.ridge * np.eye(len(rows))
    scores = likeness @ np.linalg.solve(noisy, np.eye(labels.max() + 1)[labels])
    found = [shortlist.opinion(row, 1)[1] for row in LISTED.tolist()]
    np.testing.assert_allclose(found, 1 - model.calibration.risk(scores[LISTED]), atol=0.01)


def test_answers_in_any_order_give_the_scores_of_a_full_fit(shortlist):
    answers = {30: 1, 41: 0, 52: 1, 63: 0}
    for row in answers:
        shortlist.hold(row)
        shortlist.best(np.ones(256, bool))
    for row in (52, 30, 63, 41):
        shortlist.learn(row, answers[row])
    assert_equals_a_full_fit(shortlist, answers)


def test_a_correction_leaves_no_trace_of_the_first_answer(shortlist):
    for row, label in [(30, 0), (41, 0), (30, 1)]:
        shortlist.learn(row, label)
    assert_equals_a_full_fit(shortlist, {30: 1, 41: 0})


def test_an_undo_restores_the_scores(shortlist):
    shortlist.learn(30, 1 - TRUTH[30])
    shortlist.learn(30, UNKNOWN)
    assert_equals_a_full_fit(shortlist, {})


def test_a_class_that_the_model_never_saw_is_learned_at_once(shortlist):
    shortlist.hold(41)
    shortlist.learn(30, 2)
    shortlist.learn(41, 2)
    assert_equals_a_full_fit(shortlist, {30: 2, 41: 2})
    assert sorted(shortlist.opinion(30, 5)[0]) == [0, 1, 2]


def test_a_row_off_the_list_is_not_learned_but_has_an_opinion(shortlist):
    row = 200 + int(POINTS[200:, 0].argmin())
    assert not shortlist.learn(row, 1)
    assert shortlist.opinion(row, 2)[0] == [0, 1]


def test_it_offers_only_available_rows(shortlist):
    assert shortlist.best(np.isin(np.arange(256), [99, 230])) == 99
    assert shortlist.best(np.arange(256) == 230) is None
