from functools import cache

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.events import Answered, Asked, BulkLabeled, Imported
from app.learners.strategies import auto
from tests.learners.strategies.pools import Pool


@cache
def square():
    """Uniform rows, so that clusters say nothing of the boundary, which is x = 0."""
    points = np.random.default_rng(0).uniform(-1, 1, (600, 2)).astype(np.float32)
    return geometry_of(points), (points[:, 0] > 0).astype(int), points


def on_square(**settings):
    return Pool(*square()[:2], "auto", **settings)


def with_imported(count=60):
    return on_square(before=[Imported(np.arange(count), square()[1][:count])])


def off_boundary(rows):
    return np.median(np.abs(square()[2][rows, 0]))


def error(pool):
    return np.mean(pool.loop.labeling().labels != pool.truth)


def chosen(pool):
    return [event for event in pool.log if isinstance(event, Asked)]


@pytest.fixture(scope="module")
def trained():
    pool = on_square()
    pool.run(120)
    return pool


def test_the_first_queries_meet_every_group_however_small():
    truth = np.repeat(np.arange(6), [300, 150, 15, 15, 15, 15])
    points = np.eye(6)[truth] + 0.02 * np.random.default_rng(0).normal(size=(len(truth), 6))
    pool = Pool(geometry_of(points.astype(np.float32), 6), truth, "auto")
    assert set(truth[pool.run(auto.FIRST_CLUSTERS)]) == set(range(6))


def test_it_closes_in_on_the_boundary(trained):
    # Uniform draws lie at a median distance of 0.5.
    assert off_boundary(trained.asked[30:70]) < 0.1
    assert error(trained) == 0


def test_it_keeps_drawing_uniformly_and_says_which_queries_those_are(trained):
    uniform = [event.row for event in chosen(trained) if event.uniform]
    assert 2 <= len(uniform) <= 15
    assert off_boundary(uniform) > 0.25


def test_queries_record_the_prediction_and_the_confidence_of_the_moment(trained):
    events = chosen(trained)[auto.FIRST_CLUSTERS :]
    wrong = np.array([event.prediction != trained.truth[event.row] for event in events])
    confidence = np.array([event.confidence for event in events])
    assert 0 < wrong.mean() < 0.3
    assert confidence[wrong].mean() < confidence[~wrong].mean()


def test_it_describes_the_weights_of_the_members(trained):
    assert sum(trained.describe()["members"].values()) == pytest.approx(1)


def test_imported_labels_spare_it_the_start_from_clusters():
    assert off_boundary(with_imported().run(10)) < 0.15


def test_bulk_labels_steer_the_next_queries():
    pool = on_square()
    for label in (0, 1):
        pool.apply(BulkLabeled(np.flatnonzero(pool.truth == label)[:30], label))
    assert off_boundary(pool.run(10)) < 0.15


def test_open_queries_spread_along_the_whole_boundary():
    heights = square()[2][with_imported().ask(8), 1]
    assert np.histogram(heights, 3, (-1, 1))[0].min() > 0


def test_it_follows_an_answer_its_correction_and_its_undo_without_a_refit():
    pool = with_imported()
    (row,) = pool.ask()
    before = pool.strategy.likely(row)
    for label, likely in [(0, [0, 1]), (1, [1, 0]), (UNKNOWN, before)]:
        pool.apply(Answered(row, label))
        assert pool.strategy.likely(row) == likely


def test_correcting_an_answer_that_the_model_was_fitted_on_calls_for_a_refit():
    pool = on_square()
    first, *_ = pool.run(30)
    pool.work()
    pool.contradict(first)
    assert pool.strategy.wants_refit()


def test_answers_given_during_a_refit_are_not_lost_by_it():
    pool = with_imported()
    (row,) = pool.ask()
    other = pool.strategy.likely(row)[1]
    work = pool.strategy.refit()
    pool.apply(Answered(row, other))
    pool.strategy.adopt(work())
    assert pool.strategy.likely(row)[0] == other


def test_it_goes_on_asking_while_a_refit_is_late_and_the_shortlist_is_used_up(monkeypatch):
    monkeypatch.setattr(auto, "SHORTLIST_ROWS", 10)
    pool = with_imported()
    pool.work()
    assert len(set(pool.loop.ask(300).rows)) == 300


def test_it_finds_a_small_far_class_that_the_imported_labels_lack():
    points, truth = square()[2].copy(), square()[1].copy()
    points[-6:], truth[-6:] = 0.02 * points[-6:] + [3, 0], 2
    before = [Imported(np.arange(60), truth[:60])]
    pool = Pool(geometry_of(points, 3), truth, "auto", before=before)
    assert 2 in truth[pool.run(30)]


def test_wrong_answers_spoil_little_beyond_their_own_rows():
    pool = on_square()
    for turn in range(120):
        (row,) = pool.ask()
        pool.contradict(row) if turn % 10 == 5 else pool.answer(row)
    assert error(pool) < 2 * 12 / 600
