"""What an action would cost. Each test then takes the action, and compares."""

from collections import Counter

import pytest

from tests.support.admin_pages import (
    certified_pool,
    pool_under_audit,
    pool_with_conflicts,
)
from tests.support.client import ok, refused
from tests.support.samples import LABELS, blobs

FREE = {"certificate_after": None, "cancels_audit": False, "prepares": False, "changed": 0}


def cost_of(admin, pool, action, **details):
    """The cost. Asking for it must leave the pool as it was."""

    def state():
        return admin.pool(pool)["certificate"], admin.get(f"/pools/{pool}/answers.csv").text

    before = state()
    cost = ok(admin.post(f"/pools/{pool}/costs", action=action, **details))
    assert state() == before
    return cost


def is_free(cost):
    return {name: cost[name] for name in FREE} == FREE


def labels_of(admin, pool, **params):
    return [row["final_label"] for row in admin.export(pool, **params)]


def foretold(cost):
    name = dict(enumerate(LABELS, start=1))
    return {(name[each["before"]], name[each["after"]]): each["rows"] for each in cost["changes"]}


def happened(before, after):
    return Counter(pair for pair in zip(before, after, strict=True) if pair[0] != pair[1])


@pytest.mark.slow
def test_a_new_label_voids_the_certificate_and_a_new_name_costs_nothing(admin):
    pool, _, _ = certified_pool(admin)
    assert is_free(cost_of(admin, pool, "change_options", options={"name": "Other", "budget": 99}))
    assert cost_of(admin, pool, "change_options", options={"representation": "pca"})["prepares"]
    cost = cost_of(admin, pool, "add_label")
    ok(admin.post(f"/pools/{pool}/labels", name="teal"))
    assert cost["certificate_after"] == admin.pool(pool)["certificate"]
    assert cost["certificate_after"]["stale"]
    assert cost_of(admin, pool, "add_label")["certificate_after"] is None


@pytest.mark.slow
def test_a_bulk_label_is_foretold_with_its_changes_and_its_certificate(admin):
    pool, truth, _ = certified_pool(admin)
    before = labels_of(admin, pool)
    reds = {"filter": {"label_id": 1}}
    assert is_free(cost_of(admin, pool, "bulk_label", **reds, label="red"))
    assert cost_of(admin, pool, "bulk_label", **reds, clear=True)["cleared"] == 0

    cost = cost_of(admin, pool, "bulk_label", **reds, label="blue")
    done = ok(admin.post(f"/pools/{pool}/bulk-labels", **reds, label="blue"))
    assert cost["certificate_after"] == admin.pool(pool)["certificate"]
    assert cost["certificate_after"]["stale"]
    unanswered = sum(row["label_source"] == "bulk" for row in admin.export(pool))
    assert foretold(cost) == {("red", "blue"): unanswered}
    assert cost["changed"] == done["changed"] == unanswered
    cleared = cost_of(admin, pool, "bulk_label", rows=list(range(len(truth))), clear=True)
    assert cleared["cleared"] == before.count("red")


@pytest.mark.slow
def test_overruling_an_audits_answer_and_withdrawing_answers_are_foretold(admin):
    pool, truth, annotator = pool_under_audit(admin, 20)
    assert cost_of(admin, pool, "merge_labels", label_id=1, into=2)["cancels_audit"]
    row = annotator.label(pool, truth, 20)[0]
    own = LABELS.index(truth[row]) + 1
    assert is_free(cost_of(admin, pool, "rule", row=row, label_id=own))

    cost = cost_of(admin, pool, "rule", row=row, label_id=own % 3 + 1)
    ok(admin.put(f"/pools/{pool}/rows/{row}/label", label_id=own % 3 + 1))
    assert cost["certificate_after"] == admin.pool(pool)["certificate"]
    assert cost["certificate_after"]["error_bound"] > cost["certificate"]["error_bound"]

    cost = cost_of(admin, pool, "withdraw", user_id=annotator.user["id"])
    ok(admin.delete(f"/pools/{pool}/annotators/{annotator.user['id']}/answers"))
    assert cost["certificate_after"] == admin.pool(pool)["certificate"]


def test_settling_a_conflict_costs_nothing_whichever_label_is_chosen(admin):
    pool, [row] = pool_with_conflicts(admin, 1)
    assert all(is_free(cost_of(admin, pool, "rule", row=row, label_id=n)) for n in (1, 2, 3))


@pytest.mark.slow
def test_another_strategy_is_foretold_with_the_labels_that_it_changes(admin):
    content, truth = blobs(150)
    pool = admin.create(content, labels=LABELS, strategy="margin", seed=0)
    # Rows that an admin picked are no random draws, so `dh` learns little from them.
    for label in LABELS:
        ok(admin.put(f"/pools/{pool}/rows/{truth.index(label)}/label", label=label))
    admin.label(pool, truth, 1)
    before = labels_of(admin, pool)
    cost = cost_of(admin, pool, "change_options", options={"strategy": "dh"})
    ok(admin.patch(f"/pools/{pool}", strategy="dh"))
    after = admin.export(pool)
    assert foretold(cost) == happened(before, [row["final_label"] for row in after])
    assert cost["changed"] == sum(foretold(cost).values()) > 40
    found = {row["final_label"] for row in after if row["label_source"] == "propagated"}
    assert {LABELS[label_id - 1] for label_id in cost["emptied"]} == set(LABELS) - found != set()


def test_an_action_that_would_be_refused_is_refused_in_the_same_words(admin):
    pool = admin.create(blobs(30)[0], labels=LABELS, strategy="random")
    for options in ({"target_error": 1}, {"strategy": "cal"}):
        asked = admin.post(f"/pools/{pool}/costs", action="change_options", options=options)
        assert refused(asked, 422) == refused(admin.patch(f"/pools/{pool}", **options), 422)
    refused(admin.post(f"/pools/{pool}/costs", action="rule", row=30, label_id=1), 404)
    refused(admin.post(f"/pools/{pool}/costs", action="paint"), 422)
