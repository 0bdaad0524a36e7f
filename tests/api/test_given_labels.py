"""Checking a labeled file over REST: doubts, changes, and what an audit keeps secret."""

import pytest

from tests.support.client import ok, records
from tests.support.evidence import verified
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv, blobs

CONTENT, TRUTH = blobs(60)
PLANTED = [3, 20, 41, 58]
GIVEN = [LABELS[LABELS.index(label) - (row in PLANTED)] for row, label in enumerate(TRUTH)]
# It is an earlier export, so a column of the list of changes has the name of one of its own.
FILE = as_csv(
    ["x", "y", "final_label"],
    [[*cells.values(), label] for cells, label in zip(records(CONTENT), GIVEN, strict=True)],
)


@prepared_once
def pool(admin):
    return admin.create(FILE, labels=LABELS, label_column="final_label", check_imported=True)


def rows(admin, pool, **wanted):
    return ok(admin.get(f"/pools/{pool}/rows", **wanted))["items"]


def changes(admin, pool):
    listed = records(admin.get(f"/pools/{pool}/changes.csv").content)
    return [(int(row["row"]), row["imported_label"], row["final_label"]) for row in listed]


def counts(admin, pool):
    return ok(admin.get(f"/pools/{pool}/overview"))["imported"]


def test_wrong_labels_are_listed_and_asked_first_and_end_in_a_certificate(admin, pool, tmp_path):
    doubtful = rows(admin, pool, order="doubt", limit=4)
    assert {row["row"]: row["machine_label"] for row in doubtful} == {n: TRUTH[n] for n in PLANTED}
    assert all(row["doubt"] > 0.5 > row["confidence"] for row in doubtful)
    assert admin.ask(pool)["rows_left"] == 60

    assert sorted(admin.label(pool, TRUTH, 4)) == PLANTED
    assert changes(admin, pool) == [(row, GIVEN[row], TRUTH[row]) for row in PLANTED]
    assert [row["row"] for row in rows(admin, pool, changed=True)] == PLANTED
    assert counts(admin, pool) == {"rows": 60, "checked": 4, "changed": 4}

    ok(admin.post(f"/pools/{pool}/audits", size=8))
    admin.label(pool, TRUTH, 8)
    export = admin.export(pool)
    assert [row["final_label"] for row in export] == TRUTH
    assert all(0.5 < float(row["label_confidence"]) <= 1 for row in export)
    assert counts(admin, pool) == {"rows": 60, "checked": 12, "changed": 4}
    assert verified(admin, pool, tmp_path)


@pytest.mark.parametrize("annotators", ["trusted", "fallible"])
def test_nothing_tells_during_an_audit_that_an_answer_disagreed(admin, pool, annotators):
    ok(admin.patch(f"/pools/{pool}", annotators=annotators))
    ok(admin.post(f"/pools/{pool}/audits", size=10))
    (query,) = admin.take(pool)
    before = rows(admin, pool, order="doubt")

    ok(admin.answer(query, LABELS[LABELS.index(GIVEN[query["row"]]) - 1]))

    assert counts(admin, pool) == {"rows": 60, "checked": 0, "changed": 0}
    assert changes(admin, pool) == rows(admin, pool, changed=True) == []
    assert rows(admin, pool, row=query["row"])[0]["imported_label_id"] is None
    assert rows(admin, pool, order="doubt") == before
    assert query["row"] not in [row["row"] for row in before]
