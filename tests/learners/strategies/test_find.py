"""The search for a rare label, and the estimate of what it has not found."""

from functools import cache

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.geometry.prepare import geometry_of
from app.learners.estimate import evidence as evidence_module
from app.learners.estimate.evidence import Evidence, stack_of
from app.learners.estimate.remaining import remaining
from app.learners.events import Answered, Imported, Named, Predicted, Refitted
from app.learners.loop import Loop
from app.learners.models import ranking, search_fitting
from app.learners.models.ranking import Listed, Ranking
from app.learners.strategies import find, refit_start
from tests.learners.strategies.pools import Pool

ROWS, GROUP = 600, 15
FIRST, SECOND = np.arange(GROUP), np.arange(GROUP, 2 * GROUP)


@cache
def blobs():
    """Forty groups of equal size, in the order of their rows."""
    rng = np.random.default_rng(0)
    centers = rng.normal(size=(ROWS // GROUP, 12))
    centers[1] = -centers[0]
    points = np.repeat(centers, GROUP, axis=0) + 0.2 * rng.normal(size=(ROWS, 12))
    return geometry_of(points.astype(np.float32))


def search(hits, *before, **settings):
    truth = np.isin(np.arange(ROWS), hits).astype(int)
    return Pool(blobs(), truth, "find", before=before, find=1, **settings)


def examples(*rows):
    return Imported(np.array(rows), np.ones(len(rows), int))


def estimate(pool, gather=Evidence.of):
    evidence = gather(pool.loop.snapshot())
    return remaining(evidence, evidence.risk())


def test_one_example_leads_to_the_rows_like_it():
    assert set(search(FIRST, examples(0)).run(GROUP + 2)) >= set(FIRST[1:])


def test_a_second_group_that_is_unlike_the_first_is_found_too():
    assert set(search([*FIRST, *SECOND], examples(0)).run(120)) >= set(SECOND)


def test_from_nothing_it_tries_each_cluster_until_it_has_a_hit():
    assert set(search(FIRST).run(ROWS // GROUP + GROUP + 10)) >= set(FIRST)


def test_a_description_of_the_sought_label_alone_leads_to_it():
    names = np.array([np.full(12, np.nan), blobs().points[FIRST].mean(axis=0)], np.float32)
    assert set(search(FIRST, Named(names)).run(3)) <= set(FIRST)


def test_predictions_lead_to_it_and_wrong_ones_do_not_hide_it():
    def said(hits):
        labels = np.isin(np.arange(ROWS), hits).astype(np.int32)[:, None]
        return Predicted("model", np.arange(ROWS), labels, np.full((ROWS, 1), np.nan))

    assert set(search(FIRST, said(FIRST)).run(3)) <= set(FIRST)
    assert set(search(FIRST, said(SECOND)).run(120)) >= set(FIRST)


def test_known_examples_alone_mark_only_the_rows_like_them():
    pool = search(FIRST, examples(0, 1, 2, 3))
    assert pool.export().labels.tolist() == pool.truth.tolist()


def test_other_labels_are_told_apart_beside_the_sought_one():
    truth = np.arange(ROWS) // GROUP % 3 + 1
    truth[FIRST] = 0
    rows = np.append(np.arange(0, ROWS, 5), 1)
    pool = Pool(blobs(), truth, "find", before=[Imported(rows, truth[rows])], find=0)
    assert set(pool.run(5)) <= set(FIRST)
    assert pool.export().labels.tolist() == truth.tolist()


def test_in_a_large_pool_the_machine_labels_the_sure_hits(monkeypatch):
    monkeypatch.setattr(ranking, "READ_POOL", ROWS - 1)
    monkeypatch.setattr(ranking, "READ_HITS", 10)
    pool = search(hits := np.arange(4 * GROUP), examples(*hits[::5]))
    assert np.isin(pool.run(40), hits).sum() < 20
    assert pool.describe() == {"leaves_sure_hits": True}
    assert pool.export().labels.tolist() == pool.truth.tolist()


def test_hits_outside_the_scored_sample_are_reached(monkeypatch):
    for name in ("SAMPLE_ROWS", "FIRST_ROWS"):
        monkeypatch.setattr(ranking, name, 3)
    pool = search(FIRST, examples(0))
    assert set(pool.run(GROUP + 2)) >= set(FIRST[1:])


def test_an_answer_moves_the_ranking_as_exact_conditioning_does():
    pool, rng = search(FIRST, examples(0, 40)), np.random.default_rng(0)
    model = stack_of(pool.loop.snapshot())
    listed = Listed.of(model, blobs(), pool.ledger.available, np.empty(0, int), rng)
    moved, said = Ranking(model, blobs(), listed), np.array([1, 0, 1])
    for row, label in zip(listed.rows[:3], said, strict=True):
        moved.learn(row, label)
    noisy = listed.covariance[:3, :3] + np.diag(model.noises[said])
    exact = listed.ranks + listed.covariance[:, :3] @ np.linalg.solve(
        noisy, said - listed.ranks[:3]
    )
    chances = [moved.chance(row) for row in listed.rows[:30].tolist()]
    assert chances == pytest.approx(1 / (1 + np.exp(-model.odds.at(exact[:30]))), abs=1e-3)


def test_with_more_labels_than_it_can_fit_it_keeps_every_hit(monkeypatch):
    monkeypatch.setattr(search_fitting, "MAX_CENTERS", 100)
    rows = np.arange(0, ROWS, 2)
    pool = search(FIRST, Imported(rows, (rows < GROUP).astype(int)))
    model = stack_of(pool.loop.snapshot())
    assert len(model.rows) == 100
    assert set(model.rows) >= set(FIRST[::2])
    assert pool.export().labels.tolist() == pool.truth.tolist()


def test_a_saved_refit_gives_the_same_next_row_and_labels(monkeypatch):
    monkeypatch.setattr(refit_start, "SAVED_FROM", 0)
    names = np.array([np.full(12, np.nan), blobs().points[0]], np.float32)
    pool = search(FIRST, examples(0), Named(names))
    (job,) = pool.loop.jobs()
    saved = pool.strategy.to_save(result := job.run())
    pool.log += pool.loop.finish(job, result)
    assert isinstance(pool.log[-1], Refitted)
    monkeypatch.setattr(find.Find, "refit", None)
    again = Loop(blobs(), pool.log, estimates=False, saved_refit=lambda seen: saved)
    assert again.ask(3).events == pool.loop.ask(3).events
    assert np.array_equal(again.labeling().confidence, pool.export().confidence)


@pytest.mark.parametrize("gather", [Evidence.of, Evidence.sketch])
def test_the_estimate_holds_what_is_left_and_falls_as_it_is_found(monkeypatch, gather):
    monkeypatch.setattr(evidence_module, "SKETCH_ABOVE", 0)
    pool = search(FIRST, examples(0, 1, 2))
    before = estimate(pool, gather)
    assert before.low <= GROUP - 3 <= before.high
    assert before.rows == pytest.approx(before.chances.sum() - 3)
    pool.run(50)
    after, known = estimate(pool, gather), pool.ledger.known != UNKNOWN
    assert after.low == 0 < after.rows < 2 < after.high < before.high
    assert after.chances[known].tolist() == pool.truth[known].tolist()


def test_the_estimate_rules_nothing_out_before_a_label_and_is_none_after_the_last():
    pool = search(FIRST)
    assert estimate(pool)[2:] == (0, ROWS)
    pool.apply(Imported(np.arange(1, ROWS), pool.truth[1:]), Answered(0, 1, picked=True))
    assert estimate(pool)[1:] == (0, 0, 0)
