"""Pools whose labels are found on the way."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support.client import ok, records, refused
from tests.support.evidence import verified
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv, as_npy, blobs, tagged

CONTENT, TRUTH = blobs()


@prepared_once
def pool(admin):
    return admin.create(CONTENT, open_labels=True)


def ids(admin, pool):
    return {label["name"]: label["id"] for label in admin.pool(pool)["labels"]}


def name(admin, pool, count, truth=TRUTH):
    """Answer by typing each label's name. Returns the rows."""
    rows = []
    while len(rows) < count and (queries := admin.take(pool)):
        rows.append(row := queries[0]["row"])
        ok(admin.answer(queries[0], new_label=truth[row]))
    return rows


def finals(admin, pool):
    return [row["final_label"] for row in admin.export(pool)]


def split(admin, pool, label, *into):
    return admin.post(f"/pools/{pool}/labels/{ids(admin, pool)[label]}/split", into=into)


def test_a_pool_starts_without_labels_and_gains_them_with_the_same_learner(pool, admin, service):
    assert "open_labels" in refused(admin.upload(CONTENT), 422)
    assert finals(admin, pool) == [""] * len(TRUTH)
    for view in ("overview", "tree", "map", "team", "shares", "learner", "rows", "discovery"):
        ok(admin.get(f"/pools/{pool}/{view}"))
    assert "Add one" in refused(admin.patch(f"/pools/{pool}", open_labels=False), 422)
    refused(admin.get(f"/pools/{pool}/export.csv", details=True), 409)
    version = admin.ask(pool)["labels_version"]
    loop = service.context.pools[pool].read(lambda state: state.loop)
    name(admin, pool, 1)
    assert len(set(finals(admin, pool))) == 1
    name(admin, pool, 11)
    assert service.context.pools[pool].read(lambda state: state.loop) is loop
    assert admin.ask(pool)["labels_version"] != version
    assert finals(admin, pool) == TRUTH
    service.restart()
    assert finals(admin, pool) == TRUTH

    ok(admin.patch(f"/pools/{pool}", open_labels=False))
    (query,) = admin.take(pool)
    assert "open_labels" in refused(admin.answer(query, new_label="pink"), 422)
    assert ok(admin.answer(query, new_label="RED"))["label"] == "red"
    assert sorted(ids(admin, pool)) == sorted(LABELS)


def test_people_who_name_a_label_at_once_get_one_and_wait_for_no_reader(pool, admin, service):
    people = [admin.annotator(f"person{at}", pool) for at in range(4)]
    assert people[0].pool(pool)["options"]["open_labels"] is True
    queries = [person.take(pool)[0] for person in people]
    names = ["Late refund", " late  refund", "LATE\nREFUND", "other"]

    def answer_together():
        with ThreadPoolExecutor(4) as threads:
            sent = threads.map(lambda p, q, n: ok(p.answer(q, new_label=n)), people, queries, names)
            return [outcome["label_id"] for outcome in sent]

    # This turn is held for as long as a file is being predicted.
    *same, other = service.context.pools[pool].edits.run(answer_together)
    assert len(set(same)) == 1
    assert {label.lower(): id_ for label, id_ in ids(admin, pool).items()} == {
        "late refund": same[0],
        "other": other,
    }
    assert ok(people[3].answer(queries[3], new_label="other", revision=0))["revision"] == 1


def test_an_answer_that_is_refused_adds_no_label(pool, admin, service):
    (query,) = admin.take(pool)
    for body in ({"new_label": " "}, {"new_label": "\u200b"}, {"new_label": "a" * 201}):
        refused(admin.answer(query, **body), 422)
    for body in ({"skip": True}, {"label": "a"}, {"label_ids": [7]}, {"labels": [], "skip": True}):
        refused(admin.answer(query, new_label="a", **body), 422)
    refused(admin.answer(query, new_label="a", revision=5), 409)
    assert ids(admin, pool) == {}
    ok(admin.answer(query, new_label=7))
    assert "multi_label" in refused(admin.answer(query, ["7"], new_label="b"), 422)
    assert "multi_label" in refused(admin.answer(query, new_label=["a", "b"]), 422)
    object.__setattr__(service.context.settings, "max_labels", 1)
    assert "too many labels" in refused(admin.answer(query, new_label="b"), 413)
    assert list(ids(admin, pool)) == ["7"]


@pytest.mark.parametrize("options", [{"strategy": "dh"}, {"find": "red"}])
def test_what_needs_fixed_labels_is_refused(admin, options):
    sent = admin.upload(CONTENT, open_labels=True, labels=LABELS, **options)
    assert "open_labels" in refused(sent, 422)


@pytest.mark.parametrize("annotators", ["trusted", "fallible"])
def test_an_audit_waits_for_the_set_and_counts_a_new_label_as_wrong(
    pool, admin, tmp_path, annotators
):
    name(admin, pool, 8)
    assert "grows quickly" in refused(admin.post(f"/pools/{pool}/audits", size=10), 409)
    while ok(admin.get(f"/pools/{pool}/discovery"))["growing"]:
        name(admin, pool, 6)
    ok(admin.patch(f"/pools/{pool}", annotators=annotators))
    audit = ok(admin.post(f"/pools/{pool}/audits", size=10))["id"]
    truth = list(TRUTH)
    truth[admin.take(pool)[0]["row"]] = "pink"
    name(admin, pool, 1, truth)
    for view in ("overview", "tree", "map", "shares", "rows", "discovery"):
        ok(admin.get(f"/pools/{pool}/{view}"))
    while (report := ok(admin.get(f"/audits/{audit}")))["status"] == "running":
        name(admin, pool, 1, truth)
    assert (report["status"], report["errors"]) == ("complete", 1)
    assert finals(admin, pool) == truth
    assert "pink" in [it["label"] for it in ok(admin.get(f"/pools/{pool}/shares"))["items"]]
    ok(admin.patch(f"/pools/{pool}", open_labels=False))
    verified(admin, pool, tmp_path)

    # The draws of a closed set could not have named a label, so opening it again does not help.
    ok(admin.patch(f"/pools/{pool}", open_labels=True))
    ok(admin.post(f"/pools/{pool}/labels", name="teal"))
    assert admin.pool(pool)["certificate"]["stale"]


def test_a_split_asks_the_answered_rows_again_between_the_parts(pool, admin, service):
    coarse = ["cold" if label != "red" else label for label in TRUTH]
    answered = {row for row in name(admin, pool, 12, coarse) if coarse[row] == "cold"}
    ruled, bulk = [row for row in range(120) if coarse[row] == "cold" and row not in answered][:2]
    ok(admin.put(f"/pools/{pool}/rows/{ruled}/label", label="cold"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[bulk], label="cold"))
    old, again = ids(admin, pool)["cold"], answered | {ruled}
    refused(split(admin, pool, "cold", "green"), 422)
    refused(split(admin, pool, "cold", "green", "RED"), 409)
    action = {"action": "split_label", "label_id": old, "into": ["green", "blue"]}
    cost = ok(admin.post(f"/pools/{pool}/costs", **action))
    assert (cost["asked_again"], cost["cleared"]) == (len(again), 1)

    parts = [it["id"] for it in ok(split(admin, pool, "cold", "green", "blue"))["labels"]]
    assert set(finals(admin, pool)) == {"red"}
    service.restart()
    queries = admin.take(pool, len(again))
    assert {query["row"] for query in queries} == again
    assert all(query["among"] == query["likely"] == parts for query in queries)
    refused(admin.answer(queries[0], label_id=old), 422)
    for query in queries:
        ok(admin.answer(query, TRUTH[query["row"]]))
    assert finals(admin, pool) == TRUTH
    assert admin.take(pool)[0]["among"] == []
    log = records(admin.get(f"/pools/{pool}/answers.csv").content)
    assert {int(it["row"]) for it in log if it["action"] == "withdraw"} == again
    archive = admin.get(f"/pools/{pool}/archive.zip").content
    copy = admin.prepared(ok(admin.upload(archive, "a.zip", "/archives"))["id"])
    assert finals(admin, copy["id"]) == TRUTH


def test_a_stale_certificate_keeps_the_name_of_the_label_that_it_was_about(admin):
    content, truth = blobs(known=30)
    pool = admin.create(content, label_column="known", find="red")
    ok(admin.post(f"/pools/{pool}/audits", size=5))
    admin.label(pool, truth, 5)
    (red,) = (label["id"] for label in admin.pool(pool)["labels"] if label["name"] == "red")
    ok(admin.patch(f"/pools/{pool}/labels/{red}", name="dog", new_meaning=True))
    certificate = admin.pool(pool)["certificate"]
    assert (certificate["stale"], certificate["find"]) == (True, "red")


def test_a_split_ends_a_certificate_and_clears_imported_labels(admin):
    content, truth = blobs(known=30)
    pool = admin.create(content, label_column="known")
    audit = ok(admin.post(f"/pools/{pool}/audits", size=5))["id"]
    admin.label(pool, truth, 5)
    before = ok(admin.get(f"/audits/{audit}"))["classes"]
    ok(split(admin, pool, "red", "pink", "red"))
    after = ok(admin.get(f"/audits/{audit}"))["classes"]
    assert [(it["label"], it["rows"]) for it in after] == [
        (it["label"], it["rows"]) for it in before
    ]
    assert admin.pool(pool)["certificate"]["stale"]
    imported = [row["label_source"] == "imported" for row in admin.export(pool)[:30]]
    assert not any(it for it, label in zip(imported, truth, strict=False) if label == "red")
    assert any(imported)


def test_with_several_labels_a_row_a_new_one_comes_beside_the_others(admin):
    pool = admin.create(tagged()[0], multi_label=True, open_labels=True)
    none, first, second = admin.take(pool, 3)
    assert ok(admin.answer(none, []))["labeled"] == 1
    assert ok(admin.answer(first, new_label="red"))["labels"] == ["red"]
    refused(admin.answer(second, new_label="a;b"), 422)
    red = ids(admin, pool)["red"]
    outcome = ok(admin.answer(second, label_ids=[red], new_label="blue"))
    assert outcome["labels"] == ["red", "blue"]
    lines = admin.get(f"/pools/{pool}/export.jsonl").text.splitlines()
    assert "red" in json.loads(lines[first["row"]])["final_label"]
    assert admin.pool(pool)["labeled"] == 3
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[0], labels=["red", "blue"]))
    ok(admin.get(f"/pools/{pool}/discovery"))

    ok(split(admin, pool, "red", "pink", "rust"))
    queries = admin.take(pool, 2)
    assert {query["row"] for query in queries} == {first["row"], second["row"]}
    ok(admin.answer(queries[0], ["rust", "blue"]))
    rows = finals(admin, pool)
    assert rows[queries[0]["row"]] == "blue;rust"
    assert "blue" in rows[0]
    ok(admin.upload(admin.get(f"/pools/{pool}/archive.zip").content, "a.zip", "/archives"))


def test_a_typed_label_says_nothing_of_one_that_a_colleague_has_just_added(admin):
    pool = admin.create(tagged(24)[0], multi_label=True, open_labels=True)
    first, unaware, aware = admin.take(pool, 3)
    ok(admin.answer(first, new_label="red", newest_label_id=0))
    ok(admin.answer(aware, new_label="red", newest_label_id=0))
    assert ok(admin.get(f"/pools/{pool}/overview"))["sources"]["human"] == 2
    ok(admin.answer(unaware, new_label="blue", newest_label_id=0))
    ok(admin.answer(aware, new_label="blue", newest_label_id=1))
    rows = [admin.export(pool)[query["row"]] for query in (unaware, aware)]
    assert [float(row["label_confidence"]) == 1 for row in rows] == [False, True]
    assert "blue" in rows[0]["final_label"]


def test_the_dashboard_tells_of_unexplored_clusters_and_alike_labels(admin):
    topics = ["parcel courier tracking", "invoice payment receipt", "password login account"]
    texts = [[f"Please help with the {topics[row % 3]} number {row}"] for row in range(150)]
    pool = admin.create(as_csv(["text"], texts), open_labels=True, encoder="tfidf")
    for label in ("parcel", "Parcels", "bill", "invoice"):
        ok(admin.post(f"/pools/{pool}/labels", name=label))
    for start, label in ((0, "parcel"), (1, "invoice")):
        ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[*range(start, 150, 3)], label=label))
    found, known = ok(admin.get(f"/pools/{pool}/discovery")), ids(admin, pool)
    assert found["unseen"] is None
    assert found["merges"] == [
        {"label_id": known["Parcels"], "into": known["parcel"], "reason": "names"}
    ]
    largest = found["unexplored"][0]
    assert set(largest["words"]) == set(topics[2].split())
    assert all(topics[2] in row["fields"][0]["value"] for row in largest["rows"])


def test_a_new_label_ends_a_certificate_that_trusts_answers_from_a_closed_set(admin):
    pool = admin.create(CONTENT, labels=LABELS)
    admin.label(pool, TRUTH, 9)
    ok(admin.patch(f"/pools/{pool}", open_labels=True))
    ok(admin.post(f"/pools/{pool}/audits", size=5))
    admin.label(pool, TRUTH, 5)
    assert not admin.pool(pool)["certificate"]["stale"]
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    assert admin.pool(pool)["certificate"]["stale"]


def test_evidence_holds_after_a_label_from_the_audit_is_merged_away(admin, tmp_path):
    pool = admin.create(CONTENT, labels=LABELS, open_labels=True)
    name(admin, pool, 9)
    ok(admin.post(f"/pools/{pool}/audits", size=5))
    ok(admin.answer(query := admin.take(pool)[0], new_label="pink"))
    admin.label(pool, TRUTH, 4)
    known = ids(admin, pool)
    ok(admin.post(f"/pools/{pool}/labels/{known['pink']}/merge", into=known[TRUTH[query["row"]]]))
    assert verified(admin, pool, tmp_path)


def test_rows_that_lacked_a_label_lack_its_parts(admin):
    content, truth = tagged(80)
    pool = admin.create(content, multi_label=True, labels=LABELS)
    answered = admin.label(pool, truth, 16)
    bulk = next(row for row in range(80) if truth[row] == ["blue"] and row not in answered)
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[bulk], labels=["blue"]))
    ok(split(admin, pool, "red", "pink", "rust"))
    rusty = [[label.replace("red", "rust") for label in labels] for labels in truth]
    admin.label(pool, rusty, sum("red" in truth[row] for row in answered))
    export = admin.export(pool)
    for row in [*answered, bulk]:
        assert set(export[row]["final_label"].split(";")) - {""} == set(rusty[row])
        assert export[row]["label_confidence"] == "1.0"
    ok(admin.upload(admin.get(f"/pools/{pool}/archive.zip").content, "a.zip", "/archives"))


def test_a_split_keeps_the_probabilities_of_rows_that_had_another_best_label(admin):
    chances = np.where(np.equal.outer(TRUTH, LABELS), 0.9, 0.05)
    pool = admin.create(CONTENT, labels=LABELS, probabilities=as_npy(chances))
    ok(split(admin, pool, "red", "pink", "rust"))
    assert ok(admin.get(f"/pools/{pool}/overview"))["models"][0]["predicted"] == 80
    assert admin.pool(pool)["predictors"][0]["predicted"] == 80
