"""Jobs, restarts, and random sequences of everything that can happen to a pool."""

import subprocess
import sys

import numpy as np
import pytest

from app.arrays import UNKNOWN
from app.learners.estimate.evidence import Evidence
from app.learners.events import (
    Answered,
    AuditStarted,
    BulkLabeled,
    Configured,
    Disputed,
    Estimate,
    Reopened,
    Skipped,
)
from app.learners.history import History
from app.learners.knowledge import Source
from app.learners.loop import Loop
from app.learners.simulation import simulate
from app.learners.strategies.strategy import Pause
from tests.learners.project import Project, two_groups


def fail(*_):
    raise MemoryError


def test_a_history_needs_no_heavy_library():
    code = "import sys, app.learners.loop; sys.exit(bool({'scipy', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_job_is_handed_out_once():
    loop = Project(target_error=0.1).loop
    assert loop.ask(1).pause is Pause.COMPUTING
    assert (len(loop.jobs()), loop.jobs()) == (1, [])


def test_a_job_that_fails_comes_due_again_after_the_next_ask(monkeypatch):
    project = Project(target_error=0.1)
    project.loop.ask(1)
    with monkeypatch.context() as patch:
        patch.setattr(project.loop.strategy, "guesses", lambda: fail)
        [job] = project.loop.jobs()
    with pytest.raises(MemoryError):
        job.run()
    project.loop.fail(job)
    assert project.loop.jobs() == []
    project.run()
    assert project.pause is Pause.CERTIFIED


def test_a_freeze_that_fails_does_not_block_the_pool(monkeypatch):
    project = Project(imported=False)
    project.run(5)
    monkeypatch.setattr(project.loop.strategy, "guesses", lambda: fail)
    job = project.loop.order_audit(10)
    with pytest.raises(MemoryError):
        job.run()
    project.loop.fail(job)
    assert len(project.ask()) == 1


def test_a_review_that_a_bulk_label_overtook_is_dropped_and_done_again():
    project = Project(target_error=0.1)
    project.loop.ask(1)
    [job] = project.loop.jobs()
    project.apply(BulkLabeled(np.arange(2), 0))
    assert project.loop.run(job) == []
    assert len(project.loop.jobs()) == 1


def test_an_admin_s_audit_takes_the_place_of_one_that_a_review_would_start():
    project = Project(target_error=0.1)
    project.loop.ask(1)
    [review] = project.loop.jobs()
    order = project.loop.order_audit(10)
    events = project.loop.run(review) + project.loop.run(order)
    assert [event.size for event in events if isinstance(event, AuditStarted)] == [10]


def test_a_review_that_ends_after_an_admin_s_audit_has_begun_starts_no_second_one():
    project = Project(target_error=0.1)
    project.loop.ask(1)
    [review] = project.loop.jobs()
    project.order(10)
    assert project.loop.run(review) == []
    assert [audit.start.size for audit in project.history.audits] == [10]


def test_an_ordered_audit_does_not_start_beside_one_that_resumed_meanwhile():
    project = Project(target_error=0.1)
    audited = project.run()
    order = project.loop.order_audit(10)
    project.apply(*(Answered(row, UNKNOWN) for row in audited))
    assert project.audit.running
    assert project.loop.run(order) == []
    assert [audit.running for audit in project.history.audits] == [True]


def test_a_stored_log_with_two_audits_at_once_goes_on_with_the_later_one():
    project = Project()
    project.order(10)
    history = History([*project.log, project.audit.start])
    assert [audit.status for audit in history.audits] == ["cancelled", "running"]


def test_the_strategy_the_estimate_and_the_export_share_one_model(monkeypatch):
    project = Project(imported=False, strategy="auto")
    project.apply(BulkLabeled(np.arange(0, 80, 2), 0), BulkLabeled(np.arange(1, 80, 2), 1))
    project.work()
    monkeypatch.setattr("app.learners.models.fitting.weigh_members", fail)
    assert Evidence.of(project.loop.snapshot()).model is project.loop.strategy.model()
    assert project.export().labels.tolist() == project.truth.tolist()
    project.order(5)
    project.answer(*project.ask())
    with pytest.raises(MemoryError):  # Only new labels call for a new model.
        project.export()


def test_rows_answered_while_the_labeling_is_frozen_are_not_audited():
    project = Project(20)
    job = project.loop.order_audit(20)
    project.answer(0, 1)
    project.loop.run(job)
    assert sorted(project.run()) == list(range(2, 20))


def test_a_simulation_estimates_only_when_someone_needs_it():
    opening = [Configured(rows=400, classes=2, seed=0, strategy="random", budget=100)]
    for wanted in (False, True):
        run = simulate(two_groups(400), opening, np.arange(400) % 2, estimates=wanted)
        assert any(isinstance(event, Estimate) for event in run.log) == wanted


def random_step(project, rng):
    history, ledger = project.history, project.history.ledger
    row, label = int(rng.integers(ledger.rows)), int(rng.integers(ledger.classes))
    asked = int(rng.choice([*ledger.draws, row]))
    events = [
        Answered(asked, UNKNOWN),
        Answered(asked, label),
        Answered(row, label, picked=True),
        Skipped(asked),
        Reopened(asked),
        Disputed(asked, bool(rng.integers(2))),
        BulkLabeled(np.arange(row, min(row + 3, ledger.rows)), int(rng.choice([label, UNKNOWN]))),
    ]
    changes = [
        {"rows": min(ledger.rows + 10, 130)},
        {"classes": 3},
        {"classes": 2, "relabel": [0, 1, 1][: ledger.classes]},
        {"target_error": [0.1, 0.2, None][rng.integers(3)]},
        {"budget": [60, None][rng.integers(2)]},
        {"strategy": ["dh", "random"][rng.integers(2)]},
    ]
    coin = rng.random()
    if coin < 0.5:
        project.ask(3)
        project.answer(*sorted(ledger.open)[1:])
    elif coin < 0.85:
        project.apply(events[rng.integers(len(events))])
    elif coin < 0.93:
        project.configure(**changes[rng.integers(len(changes))])
    elif history.running_audit:
        project.apply(history.cancel_audit(history.running_audit.number))
    elif ledger.answers and history.budget_left is None:
        project.order(8)


@pytest.mark.parametrize("seed", range(6))
def test_after_any_sequence_the_state_equals_a_replay_of_the_log(seed):
    project = Project(100, imported=seed % 2, target_error=0.2, propagator="nearest", seed=seed)
    rng = np.random.default_rng(seed)
    for _ in range(60):
        random_step(project, rng)
        live, replayed = project.history, History(project.log)
        assert (replayed.certificate, replayed.due()) == (live.certificate, None)
        assert [a.summary() for a in replayed.audits] == [a.summary() for a in live.audits]
        assert sum(audit.running for audit in live.audits) <= 1
        export, answers = project.export(), live.ledger.answers
        assert export.labels[list(answers)].tolist() == list(answers.values())
        assert (export.sources == Source.HUMAN).sum() == len(answers)
    assert live.audits
    restarted = Loop(project.loop.geometry, project.log, estimates=False)
    assert np.array_equal(restarted.labeling().labels, export.labels)
