"""The figures and the names that the admins' pages show."""

import unicodedata
from collections import Counter

import pytest

from tests.support.admin_pages import (
    certified_pool,
    new_annotator,
    pool_under_audit,
    pool_with_conflicts,
)
from tests.support.client import ok, refused, until
from tests.support.samples import LABELS, as_csv, blobs


def found(admin, pool, **filters):
    return ok(admin.get(f"/pools/{pool}/rows", **filters))["items"]


def file_name(admin, pool, path="export.csv", **params):
    disposition = admin.get(f"/pools/{pool}/{path}", **params).headers["content-disposition"]
    return disposition.rpartition("''")[2]


@pytest.mark.slow
def test_rows_are_found_by_their_number_and_by_text_in_any_normal_form(admin):
    composed, decomposed = (unicodedata.normalize(form, "Café noir") for form in ("NFC", "NFD"))
    texts = [composed, decomposed, "cafe au lait", "ﬁle", "Straße", 'a "b"\\c']
    pool = admin.create(
        as_csv(["text"], [[text] for text in texts]), labels=LABELS, encoder="tfidf"
    )
    for text, rows in {
        composed.upper(): [0, 1],
        decomposed: [0, 1],
        "cafe": [2],
        "file": [3],
        "STRASSE": [4],
        '"b"\\': [5],
        "rows": [],
    }.items():
        assert [item["row"] for item in found(admin, pool, q=text)] == rows, text
    assert [item["row"] for item in found(admin, pool, row=4)] == [4]
    assert found(admin, pool, row=4, q="noir") == found(admin, pool, row=6) == []


def test_only_a_ruling_is_marked_as_one_and_its_undo_restores_the_queue(admin):
    pool, [disputed] = pool_with_conflicts(admin, 1)
    ok(admin.patch(f"/pools/{pool}", overlap=0))
    annotator = new_annotator(admin, pool)
    [query] = annotator.take(pool)
    ok(annotator.answer(query, skip=True))

    def queues():
        overview = ok(admin.get(f"/pools/{pool}/overview"))
        lists = [ok(admin.get(f"/pools/{pool}/{name}"))["items"] for name in ("conflicts", "skips")]
        rows = [[item["row"] for item in items] for items in lists]
        return rows, overview["conflicts"], overview["skipped"]

    assert queues() == ([[disputed], [query["row"]]], 1, 1)
    for row in (disputed, query["row"]):
        assert not found(admin, pool, row=row)[0]["ruled"]
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", label="red"))
        assert found(admin, pool, row=row)[0]["ruled"]
    assert queues() == ([[], []], 0, 0)
    for row in (disputed, query["row"]):
        ok(admin.delete(f"/pools/{pool}/rows/{row}/label"))
    assert queues() == ([[disputed], [query["row"]]], 1, 1)


@pytest.mark.slow
def test_a_certified_pools_report_clusters_and_file_names_agree_with_its_download(admin):
    pool, _, annotator = certified_pool(admin, name="colors.csv")
    exported = admin.export(pool)
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][-1]["id"]
    classes = ok(admin.get(f"/audits/{audit}"))["classes"]
    labels = Counter(row["final_label"] for row in exported)
    assert {each["label"]: each["exported"] for each in classes} == labels

    root, *others = ok(admin.get(f"/pools/{pool}/tree"))["nodes"]
    doubt = sum(1 - float(row["label_confidence"]) for row in exported) / len(exported)
    assert root["expected_error"] == pytest.approx(doubt, abs=1e-3)
    assert max(node["expected_error"] for node in others) < 0.5

    assert file_name(admin, pool) == "colors-certified.csv"
    assert file_name(admin, pool, "export.jsonl", labeling="latest") == "colors-latest.jsonl"
    assert annotator.pool(pool)["done"] == "certified"
    ok(admin.post(f"/pools/{pool}/labels", name="teal"))
    assert file_name(admin, pool) == "colors-labeled.csv"
    assert annotator.pool(pool)["done"] is None
    assert {each["exported"] for each in ok(admin.get(f"/audits/{audit}"))["classes"]} == {None}


def test_a_pool_is_done_when_its_budget_is_spent_or_nothing_is_left_to_ask(admin):
    content, truth = blobs(12)
    pool = admin.create(content, labels=LABELS, strategy="random", budget=5)
    annotator = new_annotator(admin, pool)

    def done():
        return ok(annotator.get("/pools"))["items"][0]["done"]

    annotator.label(pool, truth, 4)
    assert done() is None
    annotator.label(pool, truth, 1)
    assert done() == "budget"
    ok(admin.patch(f"/pools/{pool}", budget=None))
    assert done() is None
    annotator.label(pool, truth)
    assert until(done) == "exhausted"
    ok(admin.delete(f"/pools/{pool}/annotators/{annotator.user['id']}/answers"))
    assert done() is None


@pytest.mark.slow
def test_no_certificate_stands_once_every_answer_is_withdrawn(admin):
    pool, truth, annotator = pool_under_audit(admin, 10)
    annotator.label(pool, truth, 10)
    ok(admin.delete(f"/pools/{pool}/annotators/{annotator.user['id']}/answers"))
    assert admin.pool(pool)["certificate"]["stale"]
    assert {row["final_label"] for row in admin.export(pool)} == {""}
    annotator.label(pool, truth, 25)
    assert not admin.pool(pool)["certificate"]["stale"]


def test_a_list_of_labels_in_one_field_is_refused(admin):
    assert "only label" in refused(admin.upload(blobs(12)[0], labels=["spam; ham"]), 422)
