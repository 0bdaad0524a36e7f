"""Sets of labels: their numbers, the ledger, the model and the strategies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.arrays import UNKNOWN
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import prepare
from app.learners import scoring
from app.learners.audit.shares import share_intervals
from app.learners.audit.standing import Standing, said_of
from app.learners.events import Configured, Imported, OpinionsChanged, Predicted
from app.learners.history import History
from app.learners.knowledge import Opinion
from app.learners.loop import Loop
from app.learners.models.telling_rows import most_telling
from app.learners.simulation import simulate, wrong_rows
from app.learners.tasks.multi_label import MultiLabel
from app.learners.tasks.ticks import ticked
from tests.support.far_runner import far

ROWS, CLASSES = 300, 3
SETS = st.lists(st.sets(st.integers(0, 16)).map(sorted), max_size=6)


def configured(**settings):
    usual = {"rows": ROWS, "classes": CLASSES, "seed": 0, "task": "multi_label", "strategy": "auto"}
    return Configured(**usual | settings)


@pytest.fixture(scope="module")
def pool():
    rng = np.random.default_rng(0)
    truth = (rng.random((ROWS, CLASSES)) < [0.5, 0.5, 0.1]).astype(np.int8)
    points = (10 * truth + rng.normal(size=truth.shape)).astype(np.float32)
    return prepare(Inputs(ROWS, vectors=points), Recipe(classes=CLASSES)).geometry, truth


@settings(derandomize=True, max_examples=40, deadline=None)
@given(SETS, SETS, st.lists(st.integers(0, 7), min_size=17, max_size=17))
def test_numbers_keep_their_sets_through_listing_adopting_and_merging(first, second, relabel):
    task, numbers = MultiLabel(17).answers_of(first)
    other, theirs = MultiLabel(17).answers_of(second)
    task, adopted = task.adopt(other, np.append(theirs, UNKNOWN))
    assert adopted[-1] == UNKNOWN
    answers, sets = np.concatenate([numbers, adopted[:-1]]), first + second
    assert [task.labels_of(answer) for answer in answers] == sets
    assert len(set(answers)) == len(task.sets) == len(set(map(tuple, sets)))
    assert task.totals(answers).tolist() == [sum(at in it for it in sets) for at in range(17)]
    assert task.has(answers, 16).tolist() == [16 in it for it in sets]
    assert task.is_whole(answers).all()
    assert not task.after(30, None)[0].is_whole(answers).any()
    merged, new = task.after(8, relabel)
    expected = [sorted({relabel[label] for label in labels}) for labels in sets]
    assert [merged.labels_of(new[answer]) for answer in answers] == expected


def test_an_answer_from_before_a_label_is_paid_for_and_can_still_be_undone():
    history = History([configured()])
    ledger = history.ledger
    task, (answer,) = ledger.task.answers_of([[1]])
    for event in [*ledger.listing(task), OpinionsChanged(5, [Opinion(0, answer)])]:
        history.apply(event)
    history.apply(*ledger.consequences(5))
    history.apply(configured(classes=4))
    assert (ledger.answers, ledger.spent, ledger.available[5]) == ({}, 1, True)
    assert (ledger.partial().rows.tolist(), ledger.task.unsaid(ledger.aside.answers[5])) == (
        [5],
        [3],
    )
    history.apply(OpinionsChanged(5, []))
    assert (ledger.spent, len(ledger.partial().rows)) == (0, 0)


def test_a_draw_on_which_people_differ_counts_against_both_ends_of_that_label_alone():
    task, (frozen, first, second) = MultiLabel(3).answers_of([[0], [0, 1], [0, 1, 2]])
    labels, wrong, none = np.full(10, frozen), np.ones(10, np.bool_), np.empty(0, np.int64)
    said, also = said_of(labels, wrong, [[first, second]] * 10)
    now = Standing(np.arange(10), wrong, said, none, none, none, none > 0, None, also)
    shares = share_intervals(labels, np.ones(10, np.uint8), now, [0.5] * 3, 0.05, task)
    assert [(share.low, share.high) for share in shares] == [(1, 1), (1, 1), (0, 1)]


def test_twins_are_not_asked_together_and_a_lone_row_waits():
    groups = np.array([0, 0, 0, 0, 1, 1, 2, 2, 2, 3])
    covariance = (groups[:, None] == groups).astype(np.float32)
    order = most_telling(covariance, 0.01, np.ones(9), np.ones(9), 3)  # The first row is asked.
    assert groups[1:][order].tolist() == [2, 1, 3]


def test_find_asks_the_rows_with_the_label_first(pool):
    geometry, truth = pool
    run = simulate(geometry, [configured(strategy="find", find=2, budget=65)], truth)
    assert truth[list(run.loop.history.ledger.answers), 2].sum() == truth[:, 2].sum() > 20


def test_sets_that_other_machines_guess_in_blocks_are_the_same(pool, monkeypatch):
    geometry, truth = pool
    here = simulate(geometry, [configured(budget=30)], truth).loop.labeling()
    monkeypatch.setattr(scoring, "LEAST_BLOCK_ROWS", 16)
    there = simulate(far(geometry), [configured(budget=30)], truth).loop.labeling()
    assert np.array_equal(there.task.members(there.labels), here.task.members(here.labels))


def test_imported_sets_that_are_wrong_are_asked_first(pool):
    geometry, truth = pool
    given, wrong = truth == 1, np.arange(0, ROWS, 30)
    given[wrong, wrong % 60 // 30] ^= True
    imported = Imported(np.arange(ROWS), np.arange(ROWS), ticked(given))
    run = simulate(geometry, [configured(check_imported=True, budget=12), imported], truth)
    assert run.error == 0


def test_another_model_s_sets_label_the_pool_before_any_answer(pool):
    geometry, truth = pool
    labels = np.sort(np.where(truth, np.arange(CLASSES), UNKNOWN))[:, ::-1].copy()
    confidence = np.full(labels.shape, np.nan, np.float32)
    labels[~truth.any(axis=1), 0], confidence[~truth.any(axis=1), 0] = 0, 0
    loop = Loop(geometry, [configured(), Predicted("old", np.arange(ROWS), labels, confidence)])
    assert not wrong_rows(loop.labeling(), truth).any()


def test_slips_in_one_label_are_rechecked(pool):
    geometry, truth = pool
    config = configured(annotators="fallible", budget=120)
    runs = [
        simulate(geometry, [each], truth, noise=0.15, team=2)
        for each in (config, configured(budget=120))
    ]
    assert runs[0].error < runs[1].error / 2


def test_a_row_that_is_asked_to_explore_has_likely_labels_too(pool):
    geometry, truth = pool
    loop = simulate(geometry, [configured(budget=40)], truth).loop
    for row in np.flatnonzero(loop.history.ledger.available & (truth.sum(axis=1) == 1)):
        assert loop.strategy.likely(row)[0] == truth[row].argmax()
