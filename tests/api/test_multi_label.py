"""Pools whose rows have several labels."""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest

from app.definition.options import FileOptions
from app.errors import Unverified
from app.limits import Limits
from app.services.pools.uploaded_file import Upload
from app.services.results.verification import check_evidence, check_export
from tests.support.client import ok, records, refused
from tests.support.samples import LABELS, blobs, tagged

CONTENT, TRUTH = tagged()


def create(admin, **options):
    return admin.create(CONTENT, labels=LABELS, multi_label=True, **options)


def sets(admin, pool, separator=";"):
    return [list(filter(None, row["final_label"].split(separator))) for row in admin.export(pool)]


def ids(admin, pool):
    return {label["name"]: label["id"] for label in admin.pool(pool)["labels"]}


def verified(admin, pool, folder, change=lambda export: export):
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][-1]["id"]
    (evidence := folder / "e.zip").write_bytes(admin.get(f"/audits/{audit}/evidence.zip").content)
    (export := folder / "e.csv").write_bytes(change(admin.get(f"/pools/{pool}/export.csv").content))
    found, _ = check_evidence(evidence, Limits())
    check_export(
        found, Upload(export, "e.csv", None, Path(mkdtemp(dir=folder))), FileOptions(), Limits()
    )
    return found.terms.certificate


def test_a_pool_is_labeled_and_exported_with_sets(admin):
    pool = create(admin, label_separator="|")
    answered = admin.label(pool, TRUTH, 30)
    assert sets(admin, pool, "|") == TRUTH
    lines = [json.loads(it) for it in admin.get(f"/pools/{pool}/export.jsonl").text.splitlines()]
    assert [line["final_label"] for line in lines] == TRUTH
    assert {at for at, line in enumerate(lines) if line["label_source"] == "human"} == {*answered}
    overview = ok(admin.get(f"/pools/{pool}/overview"))
    assert [each["rows"] for each in overview["classes"]] == [100, 100, 100]
    assert (overview["sources"]["human"], overview["sources"]["propagated"]) == (30, 170)
    red = ids(admin, pool)["red"]
    rows = ok(admin.get(f"/pools/{pool}/rows", label_id=red, order="doubt"))["items"]
    assert {row["row"] for row in rows} == {row for row in answered if "red" in TRUTH[row]}
    assert all(red in row["label_ids"] and row["label_id"] is None for row in rows)
    assert len(ok(admin.get(f"/pools/{pool}/tree"))["nodes"]) > 8
    assert set(ok(admin.get(f"/pools/{pool}/map"))["label_ids"]) == {None, 1, 2, 3}


def test_none_of_these_is_an_answer_and_a_skip_is_not(admin):
    pool = create(admin)
    none, skipped = admin.take(pool, 2)
    outcome = ok(admin.answer(none, label_ids=[]))
    assert (outcome["state"], outcome["labels"], outcome["labeled"]) == ("answered", [], 1)
    assert ok(admin.answer(skipped, skip=True))["labels"] is None
    row = admin.export(pool)[none["row"]]
    assert (row["final_label"], row["label_source"]) == ("", "human")
    assert [it["label_ids"] for it in ok(admin.get(f"/pools/{pool}/history"))["items"]] == [
        None,
        [],
    ]

    assert ok(admin.answer(none, ["blue", "RED", "red"]))["labels"] == ["red", "blue"]
    assert ok(admin.answer(none, ["red", "blue"]))["revision"] == 2
    assert ok(admin.undo(none))["labeled"] == 0
    log = records(admin.get(f"/pools/{pool}/answers.csv").content)
    assert [(it["action"], it["label"]) for it in log[::2]] == [
        ("answer", ""),
        ("answer", "red;blue"),
    ]


def test_a_pool_with_one_label_a_row_takes_a_list_of_one(admin):
    (query,) = admin.take(admin.create(blobs()[0], labels=LABELS))
    assert "multi_label" in refused(admin.answer(query, ["red", "blue"]), 422)
    assert "multi_label" in refused(admin.answer(query, []), 422)
    assert ok(admin.answer(query, ["red"]))["label"] == "red"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"strategy": "dh"}, "strategy dh"),
        ({"propagator": "harmonic"}, "propagator harmonic"),
        ({"label_separator": "e"}, "label_separator"),
    ],
)
def test_what_cannot_serve_is_refused_by_name(admin, options, words):
    assert words in refused(admin.upload(CONTENT, labels=LABELS, multi_label=True, **options), 422)
    assert words in refused(admin.patch(f"/pools/{create(admin)}", **options), 422)


def test_the_task_stays_and_no_label_gets_the_separator(admin):
    pool = create(admin)
    assert "upload" in refused(admin.patch(f"/pools/{pool}", multi_label=False), 422)
    assert '"a;b"' in refused(admin.post(f"/pools/{pool}/labels", name="a;b"), 422)
    assert '"a;b"' in refused(admin.patch(f"/pools/{pool}/labels/1", name="a;b"), 422)


def test_people_who_differ_in_one_label_are_in_conflict(admin):
    pool = create(admin, overlap=1)
    ann, bob = admin.annotator("ann", pool), admin.annotator("bob", pool)
    for first, second in [(["red"], ["red"]), (["red", "blue"], ["red"]), (["red"], ["green"])]:
        ok(ann.answer(query := ann.take(pool)[0], first))
        ok(bob.answer(bob.take(pool)[0], second))
    conflicts = ok(admin.get(f"/pools/{pool}/conflicts"))["items"]
    assert sorted([it["label_ids"] for it in row["opinions"]] for row in conflicts) == [
        [[1], [2]],
        [[1, 3], [1]],
    ]
    team = ok(admin.get(f"/pools/{pool}/team"))
    assert [it["label_ids"] for it in team["confusions"]] == [[3, None], [1, 2]]
    ok(admin.put(f"/pools/{pool}/rows/{query['row']}/label", labels=[]))
    assert len(ok(admin.get(f"/pools/{pool}/conflicts"))["items"]) == 1
    assert sets(admin, pool)[query["row"]] == []


def test_a_bulk_change_of_one_label_leaves_the_others_to_be_learned(admin):
    pool = create(admin)
    answered = admin.label(pool, TRUTH, 30)
    plain, full = (
        next(row for row, labels in enumerate(TRUTH) if labels == wanted and row not in answered)
        for wanted in (["green"], LABELS)
    )
    cost = ok(admin.post(f"/pools/{pool}/costs", action="bulk_label", rows=[plain], label="red"))
    assert cost["changes"] == [{"before": None, "after": 1, "rows": 1}]
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[plain], label="red"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[full], label="red", remove=True))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[full], label="blue", remove=True))
    assert [sets(admin, pool)[row] for row in (plain, full)] == [["red", "green"], ["green"]]
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[plain], labels=["blue"]))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[full], clear=True))
    assert [sets(admin, pool)[row] for row in (plain, full)] == [["blue"], LABELS]


def test_a_later_label_is_unknown_on_the_rows_answered_before(admin):
    pool = admin.create(CONTENT, labels=LABELS[:2], multi_label=True)
    before = admin.label(pool, [[it for it in labels if it != "blue"] for labels in TRUTH], 40)
    ok(admin.post(f"/pools/{pool}/labels", name="blue"))
    assert admin.pool(pool)["labeled"] == 40
    again = admin.label(pool, TRUTH, 30)
    assert admin.pool(pool)["labeled"] == 70
    assert any("blue" in TRUTH[row] for row in set(before) - set(again))
    assert sets(admin, pool) == TRUTH


def test_a_merge_joins_the_sets_and_settles_no_old_answer(admin):
    pool = create(admin)
    both, neither = admin.take(pool, 2)
    ok(admin.answer(both, ["red", "green"]))
    ok(admin.answer(neither, ["blue"]))
    ok(admin.post(f"/pools/{pool}/labels/2/merge", into=1))
    assert [sets(admin, pool)[it["row"]] for it in (both, neither)] == [["red"], ["blue"]]
    added = ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/labels/{added['id']}/merge", into=1))
    assert admin.ask(pool)["rows_left"] == len(TRUTH)
    assert sets(admin, pool)[both["row"]] == ["red"]


def test_a_merge_does_not_revive_an_answer_that_was_overruled(admin):
    pool = create(admin, budget=1)
    ok(admin.answer(query := admin.take(pool)[0], ["red", "blue"]))
    ok(admin.put(f"/pools/{pool}/rows/{query['row']}/label", labels=["green"]))
    added = ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/labels/{added['id']}/merge", into=1))
    assert set(sets(admin, pool)[query["row"]]) - {"red"} == {"green"}
    assert ok(admin.undo(query))["answers"] == 1


def test_a_withdrawn_answer_does_not_live_on_in_a_bulk_label(admin):
    pool = create(admin)
    admin.label(pool, TRUTH, 30)
    ann = admin.annotator("ann", pool)
    (query,) = ann.take(pool)
    ok(ann.answer(query, [label for label in LABELS if label not in TRUTH[query["row"]]]))
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[query["row"]], label="pink"))
    ok(admin.delete(f"/pools/{pool}/annotators/{ann.user['id']}/answers"))
    assert sets(admin, pool)[query["row"]] == [*TRUTH[query["row"]], "pink"]


@pytest.mark.parametrize("annotators", ["trusted", "fallible"])
def test_exact_sets_are_certified_and_a_stranger_can_check_it(admin, tmp_path, annotators):
    pool = create(admin, target_error=0.1, annotators=annotators)
    admin.label(pool, TRUTH)
    assert admin.ask(pool)["done"] == "certified"
    assert verified(admin, pool, tmp_path, lambda csv: csv.replace(b"red;blue", b"blue; red"))
    with pytest.raises(Unverified, match='"red" for "red;blue"'):
        verified(admin, pool, tmp_path, lambda csv: csv.replace(b"red;blue", b"red", 1))
    for share in ok(admin.get(f"/pools/{pool}/shares"))["items"]:
        assert share["certified"] and 0.3 < share["low"] <= 0.5 <= share["high"] < 0.7
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][-1]["id"]
    assert [it["exported"] for it in ok(admin.get(f"/audits/{audit}"))["classes"]] == [100] * 3

    ok(admin.post(f"/pools/{pool}/labels/2/merge", into=1))
    assert verified(admin, pool, tmp_path).error_bound <= 0.1
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    assert admin.pool(pool)["certificate"]["stale"]


def test_a_bulk_change_counts_against_a_certificate_only_where_it_changes_a_set(admin):
    pool = create(admin)
    answered = admin.label(pool, TRUTH, 20)
    ok(admin.post(f"/pools/{pool}/audits", size=20))
    answered += admin.label(pool, TRUTH, 20)
    bound = admin.pool(pool)["certificate"]["wrong_at_most"]
    rows = [row for row, labels in enumerate(TRUTH) if "red" in labels]
    other = next(row for row in range(len(TRUTH)) if row not in rows + answered)
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[*rows, other], label="red"))
    assert admin.pool(pool)["certificate"]["wrong_at_most"] == bound + 1
    assert sets(admin, pool)[other] == ["red", *TRUTH[other]]
    assert ok(admin.get(f"/pools/{pool}/rows", row=other))["items"][0]["confidence"] < 1


def test_one_label_s_recall_is_certified_although_the_others_are_noise(admin, tmp_path):
    truth = [["red"] * ("red" in it) + ["green"] * (row % 2) for row, it in enumerate(TRUTH)]
    pool = create(admin, find="red", target_recall=0.8)
    assert len(admin.label(pool, truth)) < 150
    certificate = verified(admin, pool, tmp_path)
    assert certificate.recall_bound >= 0.8 and certificate.audit_errors > 0
    assert admin.pool(pool)["found"] > 0


def test_a_restart_gives_the_same_export(service, admin):
    pool = create(admin)
    admin.label(pool, TRUTH, 12)
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[0, 1], label="pink"))
    admin.label(pool, TRUTH, 12)
    export = admin.export(pool)
    service.restart()
    assert service.admin.export(pool) == export


@pytest.mark.parametrize("annotators", ["trusted", "fallible"])
def test_an_answer_says_nothing_of_a_label_that_its_person_has_not_seen(admin, annotators):
    content, truth = tagged(24)
    pool = admin.create(content, labels=LABELS, multi_label=True, annotators=annotators)
    late, informed = admin.take(pool, 2)
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    for _ in range(2):
        assert ok(admin.answer(late, label_ids=[1], newest_label_id=3))["revision"] == 1
    ok(admin.answer(informed, label_ids=[1], newest_label_id=4))
    export = admin.export(pool)
    assert [float(export[it["row"]]["label_confidence"]) == 1 for it in (late, informed)] == [
        False,
        True,
    ]
    assert late["row"] in admin.label(pool, truth)
    assert admin.ask(pool)["done"] == "exhausted"
