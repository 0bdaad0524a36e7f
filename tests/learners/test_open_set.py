"""The learner with a set of labels that grows."""

from dataclasses import replace

import numpy as np
import pytest

from app.definition.alike_names import alike_pairs
from app.geometry.prepare import geometry_of
from app.learners.estimate.unseen_kinds import unseen_share
from app.learners.events import Answered, Asked, AuditStarted, Configured
from app.learners.growth import Growth
from app.learners.history import History
from app.learners.loop import Loop
from app.learners.mixed_labels import mixed_pairs
from app.learners.simulation import simulate
from app.learners.tasks.single_label import SingleLabel

# Two large kinds and ten small ones, far apart.
TRUTH = np.repeat(np.arange(12), [200, 200, *[12] * 10])
OPEN = Configured(rows=len(TRUTH), classes=0, seed=0, strategy="auto", open_labels=True)


@pytest.fixture(scope="module")
def geometry():
    noise = np.random.default_rng(0).normal(size=(len(TRUTH), 12))
    return geometry_of((20 * np.eye(12)[TRUTH] + noise).astype(np.float32), classes=0)


def test_the_tour_finds_small_kinds_and_a_restart_goes_on_alike(geometry):
    run = simulate(geometry, [replace(OPEN, budget=35)], TRUTH, lag=2)
    assert (len(run.naming.found), run.error) == (12, 0)
    more = [replace(run.loop.history.config, budget=None)]
    run.loop.apply(more[0])
    assert Loop(geometry, run.log + more).ask(5).rows == run.loop.ask(5).rows


def test_no_audit_starts_by_itself_while_the_set_grows_quickly(geometry):
    run = simulate(geometry, [replace(OPEN, target_error=0.3)], TRUTH)
    start = next(at for at, event in enumerate(run.log) if isinstance(event, AuditStarted))
    ledger = History(run.log[:start]).ledger
    assert (ledger.classes, ledger.is_growing, run.loop.history.certified) == (12, False, True)


@pytest.mark.parametrize(
    ("added_at", "answers", "growth", "is_quick"),
    [
        ([], 0, (0, 0), False),
        ([0], 1, (1, 1), True),
        ([0, 1, 2], 21, (2, 20), True),
        ([0, 1, 2], 22, (1, 20), False),
        ([*range(294, 306)], 400, (6, 100), True),
    ],
)
def test_growth_counts_the_labels_of_the_recent_answers(added_at, answers, growth, is_quick):
    found = Growth.of(added_at, answers)
    assert (found, found.is_quick) == (growth, is_quick)


@pytest.mark.parametrize(("uniform", "share"), [(True, 4 / 20), (False, 4 / (4 + 3 * 16))])
def test_the_unseen_share_follows_the_labels_with_one_row(uniform, share):
    log = [replace(OPEN, rows=100, classes=5)]
    for row in range(20):
        log += [Asked(row, "auto", uniform=uniform), Answered(row, min(row, 4))]
    found = unseen_share(History(log).ledger)
    assert found.share == pytest.approx(0.8 * share)
    assert 0 < found.low < found.share < found.high < 0.8


def test_only_labels_whose_rows_lie_among_each_other_are_mixed(geometry):
    known = np.where((TRUTH == 1) & (np.arange(len(TRUTH)) % 2 == 0), 12, TRUTH)
    assert mixed_pairs(geometry, known, SingleLabel(13)) == [(1, 12)]


@pytest.mark.parametrize(
    ("first", "second", "is_alike"),
    [
        ("refund", "Refunds", True),
        ("refund", "refnud", True),
        ("fee", "fees", True),
        ("lost card", "card_lost", True),
        ("top-up", "topup", True),
        ("café", "cafe", True),
        ("cat", "car", False),
        ("class a", "class b", False),
        ("level 10001", "level 10002", False),
        ("1", "-1", False),
        ("1.5", "15", False),
        ("C", "C++", False),
        ("spam", "not spam", False),
    ],
)
def test_names_are_alike_but_for_a_slip(first, second, is_alike):
    assert alike_pairs([first, "other", second]) == [(0, 2)] * is_alike
