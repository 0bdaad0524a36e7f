"""The claims about one label, about the confident rows and about the labels' shares."""

from dataclasses import replace
from itertools import permutations
from math import prod

import numpy as np
import pytest
from scipy.stats import hypergeom

from app.arrays import UNKNOWN
from app.errors import Unverified
from app.geometry.prepare import geometry_of
from app.learners.audit.record import record_of
from app.learners.audit.recount import Recount
from app.learners.audit.shares import share_intervals
from app.learners.audit.standing import Standing
from app.learners.estimate.rare_labels import rare_labels
from app.learners.events import Answered, BulkLabeled, Configured, Skipped
from app.learners.history import History
from app.learners.knowledge import Opinion
from app.learners.loop import Loop
from app.learners.simulation import simulate
from app.learners.strategies.strategy import Pause
from benchmarks.claim_validity import SCENARIOS, share_false
from tests.learners.project import Project

ROWS = 600


def most_wrong(population, drawn, found, delta):
    return max(
        n for n in range(population + 1) if hypergeom.cdf(found, population, n, drawn) > delta
    )


def answer_all(project, truth=None):
    """Through opinions, as the evidence needs them."""
    truth = project.truth if truth is None else truth
    while project.audit.running:
        for row in project.ask():
            project.hear(row, [Opinion(1, int(truth[row]))])
    return np.array(list(project.audit.sample.places))


def record(history):
    return record_of(history.certifying_audit, history)


def refuted(history, fault, **changes):
    found = record(history)
    terms = found.terms.model_copy(update=changes)
    with pytest.raises(Unverified, match=fault):
        Recount(replace(found, terms=terms)).check()


def finished(truth, gap, **options):
    points = np.random.default_rng(0).normal(size=(ROWS, 2)) + np.outer(truth, [gap, 0])
    options = {"strategy": "auto", "classes": 2} | options
    return simulate(
        geometry_of(points.astype(np.float32)), [Configured(rows=ROWS, seed=0, **options)], truth
    )


class TestOneLabel:
    @pytest.fixture
    def project(self):
        """The 200 odd rows have the label. 20 of them should not, and 10 even rows should."""
        project = Project(wrong=[*range(0, 20, 2), *range(1, 40, 2)], find=1)
        project.order(160)
        return project

    def test_recall_and_precision_follow_from_two_hypergeometric_bounds(self, project):
        drawn = answer_all(project)

        even, odd = drawn[drawn % 2 == 0], drawn[drawn % 2 == 1]
        found, dropped = int(np.sum(even < 20)), int(np.sum(odd < 40))
        missed = most_wrong(200, len(even), found, 0.045 / 2) - found
        with_label = 200 + found - dropped
        right = with_label - (most_wrong(200, len(odd), dropped, 0.045 / 4) - dropped)
        certificate = project.certificate
        assert found and dropped and certificate.missed_at_most == missed
        assert certificate.recall_bound == right / (right + missed)
        assert certificate.precision_bound == right / with_label
        assert History(project.log).certificate == certificate

    def test_its_evidence_is_recounted_and_a_better_recall_is_not_believed(self, project):
        answer_all(project)
        Recount(record(project.history)).check()
        better = replace(project.certificate, recall_bound=project.certificate.recall_bound + 0.01)
        refuted(project.history, "bound the recall", certificate=better)
        refuted(project.history, "label or its parts", certificate=replace(better, find=None))
        parts = [part._replace(share=0.5) for part in record(project.history).terms.parts]
        refuted(project.history, "larger chance", parts=parts)

    def test_a_row_that_gets_the_label_unseen_counts_against_the_precision(self, project):
        drawn, before = answer_all(project), project.certificate
        rows = np.setdiff1d(np.arange(100, 400, 2), drawn)[:7]
        project.apply(BulkLabeled(rows, 1))
        with_label = np.sum(project.export().labels == 1)
        right = round(before.precision_bound * (with_label - 7))
        assert project.certificate.precision_bound == right / with_label

    def test_a_confusion_of_two_other_labels_is_no_miss_but_a_skip_may_be_one(self):
        project = Project(classes=3, find=1)
        project.order(100)
        truth = np.where(np.arange(400) % 4 == 0, 2, project.truth)
        even = np.count_nonzero(answer_all(project, truth) % 2 == 0)
        assert project.certificate.missed_at_most == most_wrong(200, even, 0, 0.045 / 2)

        row = next(row for row in project.audit.sample.places if row % 4 == 2)
        project.apply(Answered(row, UNKNOWN), Skipped(row))
        assert project.certificate.missed_at_most == most_wrong(200, even, 1, 0.045 / 2)

    def test_a_bulk_label_does_not_speak_for_a_skipped_draw(self):
        project = Project(classes=3, find=1)
        project.order(40)
        rows = project.ask(40)
        skipped = next(row for row in rows if row % 2 == 0)
        project.apply(Skipped(skipped))
        project.answer(*set(rows) - {skipped})
        before = project.certificate.missed_at_most
        project.apply(BulkLabeled(np.array([skipped]), 2))
        assert project.certificate.missed_at_most == before + 1

    def test_a_small_ordered_audit_does_not_end_a_search(self):
        project = Project(imported=False, wrong=range(1, 400, 2), find=1)
        project.answer(0, 1, 2)
        project.order(5)
        answer_all(project)
        assert project.certificate.precision_bound is None and project.ask()

    def test_a_precision_fails_once_no_row_has_the_label(self):
        project = Project(40, imported=False, wrong=range(3, 40, 2), find=1, target_precision=0.9)
        project.answer(1, 2)
        project.run()
        assert project.history.certified
        project.contradict(1)
        assert project.audit.status == "failed" and not project.history.certified

    @pytest.mark.parametrize(
        "goal", [{"find": 1}, {"scope": "confident", "target_error": 0.1, "budget": 60}]
    )
    def test_rows_that_are_all_skipped_start_no_audit(self, goal):
        project = Project(30, imported=False, **goal)
        while rows := project.ask(10):
            project.apply(*map(Skipped, rows))
        assert not project.history.audits

    @pytest.mark.parametrize(("merge", "stands"), [([1, 0, 1], True), ([0, 1, 1], False)])
    def test_it_outlasts_a_merge_of_other_labels_only(self, merge, stands):
        project = Project(classes=3, find=1)
        project.order(60)
        answer_all(project)
        project.configure(classes=2, relabel=merge, find=merge[1])
        assert project.certificate.stale != stands
        assert not stands or project.certificate.find == 0

    @pytest.mark.parametrize("annotators", ["trusted", "fallible"])
    def test_a_confusion_of_two_other_labels_is_still_no_miss_once_they_are_merged(
        self, annotators
    ):
        project = Project(classes=3, find=1, annotators=annotators)
        project.order(24)
        ledger, truth = project.history.ledger, np.where(np.arange(400) % 4 == 0, 2, project.truth)
        while project.audit.running:
            for row in project.ask():
                number = ledger.rechecks.latest(row)
                said = Opinion(number, int(truth[row]), recheck=number)
                project.hear(row, [*ledger.opinions.get(row, ()), said])
        drawn = np.array(list(project.audit.sample.places))[:24]
        confused, even = sorted(drawn[drawn % 4 == 0].tolist()), np.count_nonzero(drawn % 2 == 0)
        project.configure(classes=2, relabel=[0, 1, 0])
        assert project.certificate.audit_errors == len(confused) > 0
        assert project.certificate.missed_at_most == most_wrong(200, even, 0, 0.045 / 2)
        Recount(record(project.history)).check()

        project.hear(confused[0], [])
        assert project.certificate.missed_at_most == most_wrong(200, even, 1, 0.045 / 2)
        refuted(project.history, "no merge", merged_draws=confused)

    @pytest.mark.parametrize("annotators", ["trusted", "fallible"])
    def test_a_search_ends_with_its_targets_certified(self, annotators):
        truth, targets = 1 * (np.arange(ROWS) % 8 == 0), {"target_recall": 0.8}
        run = finished(truth, 5, strategy="find", find=1, annotators=annotators, **targets)
        has = run.loop.labeling().labels == 1
        assert run.pause.value == "certified" and run.answers < ROWS / 2
        assert 0.8 <= run.certificate.recall_bound <= has[truth == 1].mean()
        assert run.certificate.precision_bound <= truth[has].mean()
        Recount(record(run.loop.history)).check()

    def test_a_search_that_is_planned_from_a_sample_takes_as_many_answers(self, monkeypatch):
        monkeypatch.setattr("app.learners.estimate.evidence.SKETCH_ABOVE", ROWS - 1)
        monkeypatch.setattr("app.learners.estimate.remaining.SKETCH_ROWS", 300)
        truth = 1 * (np.arange(ROWS) % 8 == 0)
        assert finished(truth, 5, strategy="find", find=1, target_recall=0.8).answers < ROWS / 3

    def test_a_label_that_no_row_has_ends_in_a_bound(self):
        run = finished(np.zeros(ROWS, int), 0, strategy="find", find=1, target_recall=0.9)
        learned = run.answers - 300
        assert run.pause.value == "exhausted" and 100 <= learned < 130
        most = most_wrong(ROWS - learned, 300, 0, 0.045 * 0.4 * 0.99)
        assert (run.certificate.missed_at_most, run.certificate.precision_bound) == (most, None)
        assert f"at most {most} of the 600 rows" in run.loop.notices()[0]


class TestConfidentRows:
    TRUTH = np.arange(ROWS) % 2

    @pytest.fixture(scope="class")
    @classmethod
    def run(cls):
        return finished(cls.TRUTH, 2, target_error=0.1, scope="confident", budget=160)

    def test_the_surest_rows_are_certified_where_all_cannot_be(self, run):
        history, export = run.loop.history, run.loop.labeling()
        rows, wrong = history.certified_rows(), export.labels != self.TRUTH
        assert run.pause.value == "certified" and run.answers <= 160
        assert run.certificate.rows == rows.sum() > ROWS / 4 and not rows.all()
        assert wrong[rows].mean() <= run.certificate.error_bound <= 0.1 < wrong[~rows].mean()
        guessed = export.confidence < 1
        assert export.confidence[rows & guessed].min() >= export.confidence[~rows & guessed].max()

    def test_its_evidence_is_recounted_and_a_further_tier_is_not_believed(self, run):
        history = run.loop.history
        Recount(record(history)).check()
        more = replace(run.certificate, tier=run.certificate.tier + 1)
        refuted(history, "says otherwise", certificate=more)
        refuted(history, "says otherwise", seed=1)

    @pytest.mark.parametrize("change", [{"budget": 300}, {"scope": "all"}])
    def test_a_larger_budget_or_scope_has_the_pool_go_on(self, run, change):
        history = History([*run.log, replace(run.log[0], **change)])
        assert not history.certified and history.certificate == run.certificate
        assert History([*run.log, replace(run.log[0], budget=170)]).certified


class TestShares:
    @pytest.mark.parametrize("stake", [0.3, 0.9])
    def test_over_all_orders_of_draws_an_interval_misses_within_its_chance(self, stake):
        frozen, truth = np.array([0, 0, 0, 0, 0, 1]), np.array([1, 1, 1, 0, 0, 0])
        weights, none, missed, widths = np.array([2, 2, 2, 3, 3, 2]), np.zeros(0, int), 0, set()
        for order in map(np.array, permutations(range(6), 4)):
            chance = prod(weights[order] / (14 - np.cumsum(weights[order]) + weights[order]))
            now = Standing(order, (frozen != truth)[order], truth[order], none, none, none, none)
            _, low, high = share_intervals(frozen, weights, now, [stake] * 2, 0.9)[1]
            missed += chance * (not low <= 0.5 <= high)
            widths.add(high - low)
        assert missed <= 0.9 and min(widths) < 0.5 + (stake < 0.5) / 3

    def test_an_audit_of_every_row_gives_the_true_shares(self):
        project = Project(40, wrong=range(0, 12, 2))
        project.order(40)
        answer_all(project)
        assert project.audit.shares() == [(0.35,) * 3, (0.65,) * 3]

    def test_a_count_spends_its_budget_on_one_audit_that_a_larger_one_continues(self):
        truth = 1 * (np.arange(ROWS) % 4 == 0)
        run = finished(truth, 3, count_labels=True, budget=150)
        history = run.loop.history
        (audit,), (_, low, high) = history.audits, history.audits[0].shares()[1]
        assert run.pause.value == "budget" and len(audit.sample) > 110
        assert low < 0.25 < high < low + 2 * 1.96 * (0.25 * 0.75 / 150) ** 0.5
        Recount(record(history)).check()
        refuted(history, "shares", shares=[(0.75, 0.74, 0.76), (0.25, 0.24, 0.26)])
        assert History([*run.log, replace(run.log[0], budget=200)]).due().number == 1
        log = [*run.log, replace(run.log[0], budget=200, annotators="fallible")]
        again = simulate(run.loop.geometry, log, truth).loop.history
        assert again.certifying_audit.number == 2 and again.certifying_audit.shares()

    def test_a_count_by_one_fallible_person_ends_with_its_budget(self):
        truth = 1 * (np.arange(ROWS) % 4 == 0)
        for budget in (70, 71, 72):
            run = finished(truth, 1.5, count_labels=True, budget=budget, annotators="fallible")
            assert (run.answers, run.loop.history.audits[0].status) == (budget, "complete")


def test_a_label_is_rare_if_the_target_allows_most_of_it_to_be_wrong():
    assert rare_labels(np.array([2503, 41]), 127) == [1]
    assert rare_labels(np.array([820, 180]), 100) == [1]
    assert rare_labels(np.array([790, 210]), 100) == []
    assert rare_labels(np.full(10, 95), 50) == []
    assert rare_labels(np.full(40, 25), 50) == list(range(40))


@pytest.mark.slow
def test_a_precision_at_its_boundary_is_overstated_about_as_seldom_as_its_confidence_says():
    assert 0 < share_false(SCENARIOS["precision"], runs=20, confidence=0.5) <= 0.5


@pytest.mark.parametrize(
    "goal", [{"scope": "confident", "target_error": 0.3}, {"count_labels": True}]
)
def test_fast_answers_cannot_spend_the_audit_s_budget_while_a_review_runs(goal):
    points = np.random.default_rng(0).normal(size=(100, 2)).astype(np.float32)
    config = Configured(rows=100, classes=2, seed=0, strategy="random", budget=40, **goal)
    loop = Loop(geometry_of(points, 2), [config])
    for row in loop.ask(20).rows:
        loop.apply(Answered(row, int(points[row, 0] > 0)))
    (review,) = loop.jobs()
    assert loop.ask(1).pause is Pause.COMPUTING
    loop.run(review)
    assert loop.history.auditing(*loop.ask(1).rows)
