"""Skipped, withheld and stranded rows during an audit."""

import pytest

from app.services.people import user_management
from tests.support.client import ok
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(60, known=60)


@prepared_once
def pool(admin):
    """Every row has its true label, and an audit of 4 rows has begun."""
    pool = admin.create(FILE, labels=LABELS, label_column="known", strategy="random")
    ok(admin.post(f"/pools/{pool}/audits", size=4))
    return pool


def audit_of(admin, pool):
    return ok(admin.get(f"/pools/{pool}/audits"))["items"][0]


@pytest.mark.parametrize("colleague_at_work", [False, True])
def test_an_admin_s_blind_label_on_a_skipped_audit_row_counts(admin, pool, colleague_at_work):
    skipper, colleague = (admin.annotator(name, pool) for name in ("skipper", "colleague"))
    (query,) = skipper.take(pool)
    held = colleague.take(pool, 3) if colleague_at_work else []
    ok(skipper.answer(query, skip=True))

    row, listed = query["row"], ok(admin.get(f"/pools/{pool}/skips"))["items"]
    assert [item["row"] for item in listed] == [row]
    assert ok(admin.get(f"/pools/{pool}/overview"))["skipped"] == 1
    ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=TRUTH[row]))
    for rest in held or skipper.take(pool, 3):
        ok((colleague if held else skipper).answer(rest, TRUTH[rest["row"]]))

    audit = audit_of(admin, pool)
    assert (audit["status"], audit["answered"], audit["errors"]) == ("complete", 4, 0)
    assert ok(admin.get(f"/pools/{pool}/overview"))["skipped"] == 0


def test_a_second_try_at_a_skipped_audit_row_cannot_undo_the_error(admin, pool):
    (query,) = admin.take(pool)
    ok(admin.answer(query, skip=True))
    path, right = f"/pools/{pool}/rows/{query['row']}/label", TRUTH[query["row"]]

    ok(admin.put(path, label=next(label for label in LABELS if label != right)))
    ok(admin.delete(path))
    ok(admin.put(path, label=right))
    admin.label(pool, TRUTH)

    assert audit_of(admin, pool)["errors"] == 1


def test_an_unanswered_audit_row_stays_withheld_after_the_audit_has_ended(admin, pool):
    first, *rest = admin.take(pool, 4)
    for query in (first, *rest):
        ok(admin.answer(query, TRUTH[query["row"]]))
    ok(admin.undo(first))  # A new answer to it would count.
    assert audit_of(admin, pool)["status"] == "complete"

    rows = ok(admin.get(f"/pools/{pool}/rows"))["items"]
    assert [(r["row"], r["label_id"]) for r in rows if r["withheld"]] == [(first["row"], None)]
    by_label = ok(admin.get(f"/pools/{pool}/rows", label_id=LABELS.index(TRUTH[first["row"]]) + 1))
    assert by_label["total"] == 19
    drawn = ok(admin.get(f"/pools/{pool}/map"))
    assert drawn["label_ids"][drawn["rows"].index(first["row"])] is None


@pytest.mark.parametrize("how", ["disabled", "taken off the pool", "disabled by the command"])
def test_the_rows_of_someone_who_may_no_longer_answer_go_to_others(service, admin, pool, how):
    leaver, stayer = (admin.annotator(name, pool) for name in ("leaver", "stayer"))
    held = {query["row"] for query in leaver.take(pool, 4)}
    assert stayer.ask(pool)["waiting"] == "others"

    if how == "disabled by the command":
        wanted = user_management.UserChange(disabled=True)
        user_management.change(service.context.database, leaver.user["id"], wanted)
    else:
        change = {"disabled": True} if how == "disabled" else {"pools": []}
        ok(admin.patch(f"/users/{leaver.user['id']}", **change))

    assert set(stayer.label(pool, TRUTH, 4)) == held
    assert audit_of(admin, pool)["status"] == "complete"


def test_a_disabled_person_s_rows_come_before_new_ones(admin, pool):
    leaver = admin.annotator("leaver", pool)
    (query,) = leaver.take(pool)
    ok(admin.patch(f"/users/{leaver.user['id']}", disabled=True))
    assert admin.take(pool)[0]["row"] == query["row"]
