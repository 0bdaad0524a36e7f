"""An audit of a size that the admin chose, and the traps that would make its claim false."""

import json
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare, hypergeom

from app.arrays import UNKNOWN
from app.errors import Conflict, Invalid, NotFound
from app.learners.events import Answered, BulkLabeled, Disputed, Reopened, Skipped
from app.learners.knowledge import Source
from app.learners.strategies.strategy import Pause
from tests.learners.project import Project


def upper(errors, size=50, population=400, delta=0.9 * 0.05):
    counts = np.arange(population + 1)
    return counts[hypergeom.cdf(errors, population, counts, size) > delta].max()


@pytest.fixture
def asked():
    """A project whose audit has asked all its 50 rows, and those rows."""
    project = Project()
    project.order(50)
    return project, project.ask(50)


@pytest.fixture
def complete(asked):
    project, rows = asked
    project.answer(*rows)
    return project, rows


def test_imported_labels_are_audited_and_corrections_are_subtracted():
    project = Project(wrong=range(40))
    project.order(50)
    errors = sum(row < 40 for row in project.run())
    certificate = project.certificate
    assert (certificate.audit_size, certificate.audit_errors) == (50, errors)
    assert errors > 0
    assert certificate.error_bound == (upper(errors) - errors) / 400


def test_bulk_labels_are_audited():
    project = Project()
    project.apply(BulkLabeled(np.arange(400), 0))
    project.order(400)
    project.run()
    assert project.certificate.audit_errors == 200


def test_there_is_no_peeking_before_the_last_answer(asked):
    project, rows = asked
    project.answer(*rows[1:])
    assert project.certificate is None
    assert (project.ask(), project.pause) == ([], Pause.OTHERS)
    project.answer(rows[0])
    assert project.certificate.wrong_at_most == upper(0)


def test_a_cancelled_audit_spends_its_share_of_delta(asked):
    project, rows = asked
    project.apply(project.history.cancel_audit(1))
    project.answer(*rows)
    assert project.certificate is None
    project.order(50)
    project.run()
    assert project.certificate.wrong_at_most == upper(0, population=350, delta=0.05 * 0.05)


def test_only_a_running_audit_can_be_cancelled(complete):
    project, _ = complete
    with pytest.raises(Conflict, match="already ended"):
        project.history.cancel_audit(1)
    with pytest.raises(NotFound):
        project.history.cancel_audit(0)


def test_the_seed_is_drawn_after_the_freeze_and_decides_the_order():
    orders, seeds = [], [1, 2, 1]
    for left in (2, 1, 0):
        project = Project(entropy=seeds.pop)
        terms = (job := project.loop.order_audit(20)).run()
        assert len(seeds) == left + 1
        project.loop.finish(job, terms)
        orders.append(project.ask(20))
    assert orders[0] == orders[2] != orders[1]


def test_every_unasked_row_is_as_likely_to_be_drawn():
    counts = np.zeros(20)
    for seed in range(150):
        project = Project(20, seed=seed)
        project.answer(0, 1)
        project.order(4)
        counts[project.ask(4)] += 1
    assert counts[:2].sum() == 0
    assert chisquare(counts[2:]).pvalue > 0.01


def test_the_export_is_not_retrained_on_audit_answers():
    project = Project(imported=False)
    project.answer(0, 2)
    project.order(50)
    rows = project.run(50)
    expected = np.zeros(400)
    expected[rows] = project.truth[rows]
    assert np.array_equal(project.export().labels, expected)
    assert np.array_equal(project.export(latest=True).labels, project.truth)


def test_a_skipped_row_is_wrong_and_not_corrected(asked):
    project, rows = asked
    project.apply(Skipped(rows[0]))
    project.answer(*rows[1:])
    assert (project.certificate.audit_errors, project.certificate.wrong_at_most) == (1, upper(1))


def test_a_skipped_row_that_someone_else_takes_counts_by_their_answer(asked):
    project, rows = asked
    project.apply(Skipped(rows[0]), Reopened(rows[0]))
    project.answer(*rows[1:])
    assert project.certificate is None
    project.answer(rows[0])
    assert project.certificate.audit_errors == 0


def test_no_likely_labels_are_shown_on_audit_rows_even_after_the_end():
    project = Project(imported=False, strategy="dh")
    project.run(30)
    [learning] = project.ask()
    project.order(5)
    rows = project.run(4) + project.ask()
    assert project.loop.likely(learning)
    assert project.history.auditing(rows[-1])
    assert not project.history.auditing(learning)
    project.answer(rows[-1])
    assert not any(map(project.loop.likely, rows))


def test_rows_open_at_the_freeze_are_never_drawn_and_count_as_wrong_until_answered():
    project = Project(imported=False)
    project.run(10)
    held = project.ask(3)
    project.order(400)
    assert not set(held) & set(project.run())
    assert project.certificate.wrong_at_most == 3
    project.answer(*held)
    assert project.certificate.wrong_at_most == 0


def test_an_answer_given_with_the_guess_on_show_never_counts_as_agreement(asked):
    project, rows = asked
    project.contradict(rows[1])
    project.answer(rows[2])
    project.apply(*(Answered(row, row % 2, picked=True) for row in rows[:3]))
    project.answer(*rows[3:])
    # The third only repeats a blind agreement.
    assert (project.certificate.audit_errors, project.certificate.wrong_at_most) == (2, upper(2))


def test_clearing_a_disagreement_in_the_row_browser_gives_no_second_try(asked):
    project, rows = asked
    project.contradict(rows[0])
    project.apply(Answered(rows[0], UNKNOWN, picked=True))
    project.answer(*rows)
    assert project.certificate.audit_errors == 1


def test_a_row_picked_before_its_turn_is_not_asked_and_counts_as_wrong():
    project = Project(20)
    project.order(20)
    project.apply(Answered(7, 1, picked=True))
    assert sorted(project.run()) == [row for row in range(20) if row != 7]
    assert (project.certificate.audit_errors, project.certificate.error_bound) == (1, 0)


@pytest.mark.parametrize(("rules", "errors"), [(2, 1), (1, 0)])
def test_an_undone_disagreement_counts_unless_the_audit_is_of_the_first_release(rules, errors):
    project = Project()
    project.order(50)
    project.log[-1] = replace(project.log[-1], rules=rules)
    project.restart()
    rows = project.ask(50)
    project.contradict(rows[0])
    project.apply(Answered(rows[0], UNKNOWN))
    project.answer(*rows)
    assert (project.certificate.audit_errors, project.certificate.wrong_at_most) == (
        errors,
        upper(errors),
    )


def test_a_running_audit_reports_the_same_whether_or_not_its_answers_agreed():
    reports = []
    for wrong in ((), range(400)):
        project = Project(wrong=wrong)
        project.order(50)
        project.run(20)
        reports.append(project.audit.report())
    assert reports[0] == reports[1]
    assert (reports[0]["answered"], reports[0]["errors"]) == (20, None)


def test_the_draws_are_those_that_the_documented_rule_gives(asked):
    project, rows = asked
    expected = []
    while len(expected) < 50:
        texts = (f"{project.audit.start.seed} {len(expected)} {attempt}" for attempt in range(99))
        points = (int(sha256(text.encode()).hexdigest(), 16) % (400 * 255) for text in texts)
        expected.append(next(point // 255 for point in points if point // 255 not in expected))
    assert rows == expected


def test_corrections_beyond_ten_widen_the_bound_and_too_many_refute_it(complete):
    project, rows = complete
    others = [row for row in range(400) if row not in rows]
    for count, row in enumerate(others[: upper(0)], start=1):
        project.rule(row, 1 - row % 2)
        assert project.certificate.wrong_at_most == upper(0) + max(count - 10, 0)
    assert (project.certificate.corrections, project.certificate.stale) == (upper(0), False)
    project.rule(others[-1], 1 - others[-1] % 2)
    assert "found wrong" in project.certificate.reason


def test_rulings_that_confirm_labels_cost_nothing(complete):
    project, _ = complete
    for row in range(100):
        project.rule(row, row % 2)
    assert (project.certificate.wrong_at_most, project.certificate.stale) == (upper(0), False)


def test_changing_many_earlier_answers_widens_the_bound():
    project = Project()
    project.answer(*range(30))
    project.order(50)
    project.run()
    for row in range(15):
        project.contradict(row)
    assert project.certificate.wrong_at_most == upper(0, population=370) + 5


@pytest.mark.parametrize("errors", [0, 1])
def test_a_one_row_audit_displaces_no_better_certificate(complete, errors):
    project, _ = complete
    project.order(1)
    (project.contradict if errors else project.answer)(*project.ask())
    assert (project.certificate.audit, project.certificate.wrong_at_most) == (1, upper(0))


def test_a_later_audit_with_a_narrower_bound_takes_over(complete):
    project, _ = complete
    project.order(200)
    project.run()
    assert project.certificate.audit == 2


@pytest.mark.parametrize(("errors", "stale"), [(2, False), (9, True)])
def test_a_later_audit_that_contradicts_a_certificate_makes_it_stale(complete, errors, stale):
    project, _ = complete
    project.order(40)
    rows = project.ask(40)
    for row in rows[:errors]:
        project.contradict(row)
    project.answer(*rows[errors:])
    first = project.history.audits[0].certificate()
    assert (first.stale, project.certificate.audit) == (stale, 2 if stale else 1)


def test_merging_the_labels_that_an_audit_corrected_does_not_widen_the_bound():
    project = Project(classes=3)
    project.truth[:100] = np.where(project.truth[:100] == 0, 2, 1)
    project.order(100)
    project.run()
    before = project.certificate
    project.configure(classes=2, relabel=[0, 1, 0])
    assert before.audit_errors > 0
    assert project.certificate == before


def test_an_undo_after_the_end_widens_the_bound_until_the_row_is_answered_again(complete):
    project, rows = complete
    project.apply(Answered(rows[-1], UNKNOWN))
    assert project.certificate.wrong_at_most == upper(1)
    project.answer(rows[-1])
    assert project.certificate.wrong_at_most == upper(0)


def test_a_correction_after_the_end_widens_the_bound(complete):
    project, rows = complete
    project.contradict(rows[3])
    assert project.certificate.wrong_at_most == upper(1) - 1
    assert project.export().labels[rows[3]] != project.truth[rows[3]]


def test_a_second_look_at_the_errors_alone_cannot_narrow_the_bound(asked):
    project, rows = asked
    project.contradict(rows[0])
    project.answer(*rows[1:])
    project.answer(rows[0])
    assert project.certificate.wrong_at_most == upper(1)


def test_a_disputed_audit_row_is_wrong_until_it_is_settled(complete):
    project, rows = complete
    project.apply(Disputed(rows[0], True))
    assert project.certificate.wrong_at_most == upper(1) + 1
    project.apply(Answered(rows[0], rows[0] % 2), Disputed(rows[0], False))
    assert project.certificate.wrong_at_most == upper(0)


@pytest.mark.parametrize("event", [Answered(0, UNKNOWN), Disputed(0, True)])
def test_an_earlier_answer_in_doubt_widens_the_bound_by_its_row(event):
    project = Project()
    project.answer(0, 1)
    project.order(50)
    project.run()
    project.apply(event)
    assert project.certificate.wrong_at_most == upper(0, population=398) + 1


def test_a_withdrawn_answer_is_no_longer_exported_as_human():
    project = Project()
    project.contradict(0)
    project.order(50)
    project.run()
    project.apply(Answered(0, UNKNOWN))
    assert (project.export().labels[0], project.export().sources[0]) == (0, Source.IMPORTED)


def test_a_bulk_label_after_the_freeze_is_exported_and_widens_by_the_rows_it_changes(complete):
    project, rows = complete
    changed = len(set(range(1, 20, 2)) - set(rows))
    project.apply(BulkLabeled(np.arange(20), 0))
    assert project.certificate.wrong_at_most == upper(0) + changed
    assert (project.export().labels != project.truth).sum() == changed
    project.apply(BulkLabeled(np.arange(20), UNKNOWN))
    assert project.certificate.wrong_at_most == upper(0)


@pytest.mark.parametrize("change", [{"rows": 420}, {"classes": 3}, {"relabel": [0, 0]}])
def test_new_rows_or_a_new_label_make_it_stale(complete, change):
    project, _ = complete
    project.configure(**change)
    assert project.certificate.stale
    assert "added" in project.certificate.reason
    assert len(project.export().labels) == project.history.config.rows
    assert project.audit.report()["status"] == "complete"


@pytest.mark.parametrize(
    "change", [{"rows": 420}, {"classes": 3}, {"classes": 1, "relabel": [0, 0]}]
)
def test_a_change_of_rows_or_labels_cancels_a_running_audit(asked, change):
    project, rows = asked
    project.configure(**change)
    project.apply(*(Answered(row, 0) for row in rows))
    assert (project.audit.status, project.certificate) == ("cancelled", None)


def test_a_merge_keeps_the_certificate_and_renumbers_its_labels():
    project = Project(imported=False, classes=3)
    project.truth *= 2
    project.run(10)
    project.order(50)
    project.run(50)
    before = project.certificate
    project.configure(classes=2, relabel=[0, 0, 1])
    assert project.certificate == before
    assert np.array_equal(project.export().labels, np.arange(400) % 2)


def test_another_strategy_or_preparation_leaves_an_audit_running(asked):
    project, rows = asked
    project.configure(strategy="dh", propagator="nearest", preparation=1, confidence=0.5)
    project.answer(*rows)
    assert (project.certificate.wrong_at_most, project.certificate.confidence) == (upper(0), 0.95)


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_an_audit_of_all_that_is_left_gives_a_bound_of_zero(rows):
    project = Project(rows, wrong=[0])
    for size in (rows, 0):
        project.order(100)
        project.run()
        assert (project.certificate.audit_size, project.certificate.error_bound) == (size, 0)


def test_an_audit_that_cannot_start_is_refused_at_once():
    with pytest.raises(Conflict, match="nothing to audit"):
        Project(imported=False).order(10)
    project = Project(budget=30)
    with pytest.raises(Invalid, match="at least 1"):
        project.order(0)
    with pytest.raises(Conflict, match="budget has 30 left"):
        project.order(31)
    job = project.loop.order_audit(30)
    assert project.loop.ask(1).pause is Pause.COMPUTING
    for step in (lambda: project.loop.run(job), lambda: None):
        with pytest.raises(Conflict, match="already running"):
            project.order(5)
        step()


def test_the_report_has_exact_intervals_for_each_class_and_the_hash_of_the_labeling():
    project = Project(wrong=range(0, 160, 2))
    project.order(60)
    even = [row for row in project.run() if row % 2 == 0]
    errors = sum(row < 160 for row in even)
    report = json.loads(json.dumps(project.audit.report()))
    first, second = report["classes"]
    assert (first["rows"], first["audited"], first["errors"]) == (200, len(even), errors)
    exact = binomtest(errors, len(even)).proportion_ci(0.95)
    assert (first["low"], first["high"]) == pytest.approx(tuple(exact))
    assert second["high"] == pytest.approx(1 - 0.025 ** (1 / (60 - len(even))))
    lines = "".join(f"{row},{row % 2},255\n" for row in range(400))
    assert (
        report["labeling_hash"] == sha256(f"row,label_number,weight\n{lines}".encode()).hexdigest()
    )
