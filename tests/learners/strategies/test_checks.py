"""With `check_imported`, `auto` asks blind about the imported labels that look wrong."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from app.arrays import UNKNOWN
from app.learners.estimate.evidence import Evidence, recent_stack
from app.learners.events import Answered, Imported, Named, Refitted
from app.learners.knowledge import Source
from app.learners.labeling import settled
from app.learners.loop import Loop
from app.learners.models.doubts import GOOD_SIGNS, USUAL_WEIGHTS, Judged
from tests.learners.project import two_groups
from tests.learners.strategies.pools import Pool

ROWS = np.arange(200)
TRUTH, PLANTED = ROWS % 2, ROWS[7::15]
GIVEN = np.where(np.isin(ROWS, PLANTED), 1 - TRUTH, TRUTH)


def checking(labeled=200, *more, check_imported=True):
    before = [Imported(ROWS[:labeled], GIVEN[:labeled]), *more]
    return Pool(two_groups(200), TRUTH, "auto", before=before, check_imported=check_imported)


@pytest.mark.parametrize("labeled", [200, 100])
def test_planted_labels_are_asked_first_and_blind(labeled):
    pool, planted = checking(labeled), set(PLANTED[labeled > PLANTED])
    while not planted <= set(pool.ledger.answers):
        (row,) = pool.ask()
        if row < labeled:
            assert row in planted
            assert pool.loop.likely(row) == []
        pool.answer(row)

    assert len(pool.asked) <= len(planted) + 3  # Some queries explore the rows without a label.
    assert np.array_equal(pool.export().labels, TRUTH)


def test_without_the_option_they_are_neither_asked_nor_doubted():
    pool = checking(check_imported=False)

    assert (pool.ask(), pool.pause.value) == ([], "exhausted")
    assert np.all(Evidence.of(pool.loop.snapshot()).labeling().confidence == 1)


def test_the_confidence_of_an_imported_label_and_the_estimate_follow_its_doubt():
    evidence = Evidence.of(checking().loop.snapshot())
    labeling, risk = evidence.labeling(), evidence.risk()

    assert np.array_equal(labeling.labels, GIVEN)
    assert np.all(labeling.sources == Source.IMPORTED)
    assert np.array_equal(np.flatnonzero(~(labeling.confidence > 0.5)), PLANTED)
    assert risk.low < len(PLANTED) / 200 < risk.high


def test_an_imported_label_does_not_keep_the_confidence_of_an_undone_answer():
    pool = checking()
    pool.answer(row := int(PLANTED[0]))
    before = Evidence.of(pool.loop.snapshot()).labeling()
    pool.apply(Answered(row, UNKNOWN))

    after = before.updated(settled(pool.ledger))
    assert np.array_equal(after.confidence, np.where(row == ROWS, 0, before.confidence))


@pytest.mark.parametrize("saves", [False, True])
def test_a_restart_changes_no_query(saves):
    steady, restarted = checking(), checking()
    (job,) = restarted.loop.jobs()
    saved = restarted.strategy.to_save(result := job.run())
    restarted.log += restarted.loop.finish(job, result)
    restarted.run(10)
    assert saved is not None
    assert [event.seen for event in restarted.log if isinstance(event, Refitted)] == [job.seen]
    restarted.loop = Loop(
        two_groups(200),
        restarted.log,
        estimates=False,
        saved_refit=lambda _: saved if saves else None,
    )
    restarted.run(10)

    assert restarted.asked == steady.run(20)


def test_a_stack_is_not_taken_for_recent_once_its_hints_are_gone():
    pool = checking(200, Named(np.array([[-1, -1], [1, 1]], np.float32)))
    pool.work()
    assert recent_stack(pool.loop.snapshot()) is pool.loop.model is not None

    pool.apply(Named(np.empty((0, 0), np.float32)))
    assert recent_stack(pool.loop.snapshot()) is None


def judged(labels):
    rows = np.arange(len(labels))
    return Judged(rows, labels, np.zeros((len(rows), 3)), labels, np.ones(len(rows)))


def test_before_any_check_the_doubts_add_up_to_the_share_that_the_sure_rows_contradict():
    signs = np.random.default_rng(0).normal(0, 0.3, (200, 3))
    best = np.where(ROWS % 10 == 0, 1 - TRUTH, TRUTH)
    best[:100] = 1 - TRUTH[:100]  # the half of which the model is unsure
    labels = replace(judged(TRUTH), signs=signs, best=best, sureness=ROWS / 200)
    chances = labels.chances(offset := labels.first_offset(), np.full(200, UNKNOWN))

    assert chances == pytest.approx(expit(offset + (signs - GOOD_SIGNS) @ USUAL_WEIGHTS))
    assert chances.mean() == pytest.approx(0.1)


def test_checks_teach_how_often_the_rest_is_wrong_label_by_label():
    # All the 40 checks that fail are of the label 1, which has 80 of the 160 checks.
    answers = np.where(ROWS < 160, np.where(ROWS % 4 == 1, 0, TRUTH), UNKNOWN)
    of_zero, of_one = judged(TRUTH).chances(-4, answers)[-2:]

    assert of_zero < 0.15
    assert of_one == pytest.approx(40 / 80, abs=0.05)
