"""With a target, the loop audits by itself, and stops once it is certified."""

import numpy as np
import pytest
from scipy.stats import chisquare

from app.arrays import UNKNOWN
from app.learners.events import Answered, AuditStarted, BulkLabeled, Disputed, Skipped
from app.learners.strategies import STRATEGIES
from app.learners.strategies.strategy import Pause
from tests.learners.project import Project


@pytest.fixture
def certified():
    project = Project(target_error=0.1)
    rows = project.run()
    assert project.pause is Pause.CERTIFIED
    return project, rows


@pytest.mark.slow
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_ends_certified_on_an_easy_pool(strategy):
    project = Project(imported=False, strategy=strategy, target_error=0.1)
    answers = project.run()
    assert project.pause is Pause.CERTIFIED
    assert len(answers) < 200
    assert (
        np.mean(project.export().labels != project.truth) <= project.certificate.error_bound <= 0.1
    )


@pytest.mark.parametrize("imported", [False, True])
@pytest.mark.parametrize("rows", [1, 2, 5])
def test_a_tiny_pool_is_certified_by_answering_every_row(rows, imported):
    project = Project(rows, imported=imported, wrong=[0], target_error=0.05, budget=rows)
    assert sorted(project.run()) == list(range(rows))
    assert (project.pause, project.certificate.error_bound) == (Pause.CERTIFIED, 0)


def test_bad_imported_labels_are_not_certified_and_the_admin_is_told():
    project = Project(wrong=range(150), target_error=0.05)
    assert len(project.run()) < 100
    assert (project.pause, project.certificate) == (Pause.EXHAUSTED, None)
    assert "imported" in " ".join(project.loop.notices())


def test_a_failed_audit_sends_the_loop_back_to_learning():
    project = Project(imported=False, target_error=0.1)
    while not project.history.audits:
        project.run(1)
    while project.audit.running:
        project.contradict(*project.ask())
    assert project.audit.status == "failed"
    assert not project.history.blind(*project.ask())


def test_rows_are_drawn_in_proportion_to_their_weights():
    weights = np.array([16, 16, 32, 64, 128, 255], np.uint8)
    firsts = []
    for seed in range(400):
        project = Project(6, target_error=0.1)
        frozen = {"labels": project.truth, "inferred": np.zeros(6, bool), "confidence": np.ones(6)}
        project.apply(AuditStarted(**frozen, weights=weights, seed=seed, delta=0.03, stakes=[0.5]))
        firsts += project.ask()
    assert chisquare(np.bincount(firsts), weights / 511 * 400).pvalue > 0.01


def test_answers_after_a_gap_do_not_count_and_no_more_are_asked_than_may_be_needed(certified):
    project = Project(target_error=0.1)
    [slow] = project.ask()
    assert [slow, *project.run()] == certified[1]
    assert (project.pause, project.certificate) == (Pause.OTHERS, None)
    project.contradict(slow)
    assert project.certificate is None
    assert project.run()
    assert project.certificate.audit_errors == 1


def test_the_order_of_arrival_does_not_change_the_certificate():
    certificates = []
    for batch in (1, 7):
        project = Project(wrong=range(0, 400, 20), target_error=0.15)
        while rows := project.ask(batch):
            project.answer(*sorted(rows, reverse=True))
        certificates.append(project.certificate)
    assert certificates[0] == certificates[1]
    assert certificates[0].audit_errors > 0


def test_skipping_the_wrong_rows_does_not_hide_them():
    project = Project(wrong=range(150), target_error=0.05)
    while rows := project.ask():
        project.apply(Skipped(*rows)) if rows[0] < 150 else project.answer(*rows)
    assert project.certificate is None


def test_an_undo_just_after_the_pass_waits_for_that_answer_alone(certified):
    project, rows = certified
    before = project.certificate
    project.apply(Answered(rows[-1], UNKNOWN))
    assert project.certificate.stale
    assert (project.ask(), project.pause) == ([], Pause.OTHERS)
    project.answer(rows[-1])
    assert project.certificate == before


@pytest.mark.parametrize("change", ["correction", "dispute", "bulk"])
def test_a_change_that_breaks_the_target_resumes_the_same_audit(certified, change):
    project, rows = certified
    if change == "bulk":
        project.apply(BulkLabeled(np.arange(20), 0))
    elif change == "dispute":
        project.apply(Disputed(rows[0], True))
    else:
        project.contradict(rows[0])
    assert project.certificate.stale
    assert not project.history.certified
    assert project.run()
    assert (project.pause, project.certificate.audit) == (Pause.CERTIFIED, 1)
    assert project.certificate.error_bound <= 0.1


def test_a_large_bulk_change_ends_the_certificate_for_good(certified):
    project, _ = certified
    project.apply(BulkLabeled(np.arange(400), 0), BulkLabeled(np.arange(400), UNKNOWN))
    assert project.certificate.stale
    project.run()
    assert project.certificate.audit == 2


def test_a_withdrawn_annotator_s_rows_must_be_answered_again():
    project = Project(imported=False, target_error=0.1)
    rows = project.run()
    project.apply(*(Answered(row, UNKNOWN) for row in rows))
    assert project.certificate.stale
    assert project.history.ledger.open == set(rows)
    project.answer(*rows)
    assert project.history.certified


@pytest.mark.parametrize(
    "change", [{"rows": 420}, {"classes": 3}, {"target_error": 0.05}, {"confidence": 0.99}]
)
def test_a_certificate_that_no_longer_serves_sends_the_loop_back_to_work(certified, change):
    project, _ = certified
    project.configure(**change)
    assert not project.history.certified
    assert project.run()
    assert (project.pause, project.certificate.audit) == (Pause.CERTIFIED, 2)
    assert project.audit.start.delta == pytest.approx(
        0.05 * (1 - project.history.config.confidence)
    )


@pytest.mark.parametrize("change", [{"target_error": 0.2}, {"confidence": 0.9}, {"strategy": "dh"}])
def test_a_certificate_serves_looser_terms_and_other_strategies(certified, change):
    project, _ = certified
    project.configure(**change)
    assert (project.ask(), project.pause) == ([], Pause.CERTIFIED)


@pytest.mark.parametrize(
    "change", [{"target_error": 0.2}, {"target_error": None}, {"confidence": 0.9}]
)
def test_other_terms_cancel_a_running_audit(change):
    project = Project(target_error=0.1)
    project.run(5)
    project.configure(**change)
    assert project.history.audits[0].status == "cancelled"


def test_an_audit_is_not_resumed_across_a_merge(certified):
    project, rows = certified
    project.configure(relabel=[0, 1])
    project.contradict(rows[0])
    project.run()
    assert project.certificate.audit == 2


def test_a_cancelled_audit_is_not_started_again_until_something_changes():
    project = Project(target_error=0.1)
    project.run(5)
    project.apply(project.history.cancel_audit(1))
    assert (project.ask(), project.pause) == ([], Pause.EXHAUSTED)
    assert "cancelled" in " ".join(project.loop.notices())
    project.configure(budget=300)
    project.run()
    assert project.certificate.audit == 2


def test_a_small_clean_audit_does_not_displace_the_certificate(certified):
    project, _ = certified
    project.order(5)
    assert project.history.certified
    assert len(project.run()) == 5
    assert (project.pause, project.certificate.audit) == (Pause.CERTIFIED, 1)


def test_an_audit_that_finds_more_errors_than_the_target_does(certified):
    project, _ = certified
    project.order(5)
    for row in project.ask(5):
        project.contradict(row)
    assert (project.certificate.audit, project.history.certified) == (2, False)


def test_the_labels_that_an_audit_corrects_count_toward_its_target():
    """Of 200 rows, 40 may be wrong. Without the corrections, 44 could never be certified."""
    project = Project(200, wrong=range(44), target_error=0.2)
    frozen = {"labels": np.arange(200) % 2, "inferred": np.zeros(200, bool)}
    terms = {"weights": np.full(200, 16, np.uint8), "delta": 0.045, "expected": 400}
    project.apply(AuditStarted(**frozen, **terms, confidence=np.ones(200), seed=1, stakes=[0.2]))
    answers = project.run()
    left = np.count_nonzero(project.export().labels != project.truth)
    assert left <= project.certificate.wrong_at_most <= 40
    assert len(answers) < 120


def test_an_audit_stops_at_the_budget_and_goes_on_when_it_is_raised(certified):
    project = Project(target_error=0.1, budget=10)
    assert len(project.run()) == 10
    assert (project.pause, project.certificate) == (Pause.BUDGET, None)
    assert "budget" in " ".join(project.loop.notices())
    project.configure(budget=None)
    project.run()
    assert project.certificate == certified[0].certificate


def test_a_budget_too_short_for_an_audit_goes_to_learning():
    project = Project(imported=False, target_error=0.02, budget=40)
    assert len(project.run()) == 40
    assert (project.pause, project.history.audits) == (Pause.BUDGET, [])


def test_being_certified_does_not_wait_for_rows_that_are_still_open():
    project = Project(imported=False, target_error=0.1)
    [held] = project.ask()
    project.run()
    while project.pause is Pause.OTHERS:
        project.apply(Skipped(held))
        project.run()
    project.apply(Answered(held, UNKNOWN))
    assert held in project.history.ledger.open
    assert (project.ask(), project.pause) == ([], Pause.CERTIFIED)
