"""Learning that expects slips, and the warning when people disagree too much."""

import numpy as np
import pytest
from scipy.stats import binomtest

from app.learners.events import Configured, Rechecked
from app.learners.knowledge import Opinion
from app.learners.models.fitting import model_for
from app.learners.rechecks.slips import rejection_rate
from app.learners.rechecks.suspects import Suspects
from app.learners.simulated_people import slipping, voting
from app.learners.simulation import simulate
from benchmarks.validity import small_pool
from tests.learners.project import Project, two_groups

TRUTH = np.arange(400) % 2


def run(answering=None, team=3, noise=0, **settings):
    config = Configured(
        rows=400, classes=2, seed=0, strategy="random", annotators="fallible", **settings
    )
    return simulate(two_groups(400), [config], TRUTH, answering=answering, team=team, noise=noise)


def test_the_answers_that_the_model_contradicts_are_rechecked_and_outvoted():
    result = run(
        lambda person, row, recheck: TRUTH[row] ^ (row % 11 == 0 and not recheck), budget=120
    )
    ledger = result.loop.history.ledger
    early_slips = [row for row in list(ledger.answers)[:60] if row % 11 == 0]
    doubted = [e.row for e in result.log if isinstance(e, Rechecked) and e.purpose == "doubt"]
    assert early_slips and all(row % 11 == 0 for row in doubted)
    for row in early_slips:
        assert ledger.answers[row] == TRUTH[row]
        assert sorted(said.person for said in ledger.opinions[row]) == [0, 1, 2]
    assert result.answers == 120 == sum(map(len, ledger.opinions.values()))


def test_many_unchecked_answers_do_not_hide_that_a_fifth_of_them_slipped():
    project, geometry = Project(imported=False, annotators="fallible"), two_groups(400)
    given = TRUTH ^ (np.arange(400) % 5 == 0)
    for row in range(400):
        project.hear(row, [Opinion(1, int(given[row]))])
    suspects = Suspects(project.history)
    suspects.judge(model_for(geometry, given, seed=0), geometry)
    assert [doubt.row % 5 for doubt in suspects.rechecks(None)] == [0] * 5


def test_the_machine_does_not_overrule_people_who_insist():
    result = run(lambda person, row, recheck: TRUTH[row] ^ (row % 23 == 0), budget=100)
    ledger, labels = result.loop.history.ledger, result.loop.labeling().labels
    odd = [row for row in ledger.answers if row % 23 == 0]
    assert max(len(ledger.opinions[row]) for row in odd) == 2
    assert all(labels[row] != TRUTH[row] for row in odd)


def test_people_who_disagree_too_much_are_warned_of_early_with_a_target_that_can_be_met():
    result = run(noise=0.2, target_error=0.03, budget=200)
    (notice,) = (notice for notice in result.loop.notices() if "slips" in notice)
    offered = float(notice.partition("target of about ")[2].partition("%")[0]) / 100
    assert offered > rejection_rate(0.2)
    assert not any("slips" in it for it in run(noise=0.03, target_error=0.1).loop.notices())


def test_the_error_s_range_is_wilson_s_and_a_tie_counts_half():
    project = Project(imported=False)
    for row in range(20):
        project.hear(row, [Opinion(1, 0), Opinion(2, int(row < 4))])
    found, wilson = project.history.slips.error(), binomtest(4, 40).proportion_ci(method="wilson")
    assert (found.error, found.low, found.high) == pytest.approx((0.1, *wilson), abs=1e-4)

    for row in range(4):
        project.rule(row, 0)
    assert [project.history.slips.error(person).error for person in (1, 2)] == [0, 0.2]


@pytest.mark.slow
def test_a_small_pool_with_many_slips_gets_no_certificate_that_is_false():
    result = small_pool(classes=2, target=0.02, noise=0.1, seed=0)
    assert len(result.loop.history.ledger.answers) == 300
    assert result.error <= 0.02 or not result.loop.history.certified


def test_simulated_answers_are_independent_when_a_row_is_asked_again():
    noisy, voted = slipping(np.zeros(1, int), 3, 0.3, 0), voting(np.array([[7, 3, 0]]), 0)
    for answer in (noisy, voted):
        wrong = sum(answer(0, 0, recheck) != 0 for recheck in range(1, 1001))
        assert binomtest(wrong, 1000, 0.3).pvalue > 0.01
