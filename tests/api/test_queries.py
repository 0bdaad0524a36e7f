import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import ok, records, refused
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs()


@pytest.fixture
def pool(admin):
    return admin.create(FILE, labels=LABELS, strategy="dh")


@pytest.fixture
def clock(monkeypatch):
    """Moves the wall clock forward by some seconds."""

    def advance(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return advance


def rows(queries):
    return [query["row"] for query in queries]


def test_a_query_shows_its_row(admin, pool):
    query = ok(admin.request("POST", f"/pools/{pool}/queries"))["queries"][0]

    cells = FILE.decode().splitlines()[1 + query["row"]].split(",")
    assert query["fields"] == [{"name": "x", "value": cells[0]}, {"name": "y", "value": cells[1]}]
    assert (query["image_url"], query["revision"]) == (None, 0)


def test_held_queries_come_first_with_renewed_leases(admin, pool, clock):
    first = admin.take(pool, 2)
    clock(100)

    again = admin.take(pool, 3)

    assert [query["id"] for query in again[:2]] == [query["id"] for query in first]
    assert again[0]["expires_at"] > first[0]["expires_at"]
    assert len(set(rows(again))) == 3


def test_annotators_at_once_never_get_the_same_row(admin, pool):
    team = [admin.annotator(f"a{number}", pool) for number in range(4)]

    with ThreadPoolExecutor(4) as threads:
        answered = list(threads.map(lambda person: person.label(pool, TRUTH), team))

    assert sorted(row for own in answered for row in own) == list(range(120))


def test_repeating_an_answer_changes_nothing_and_another_label_corrects_it(admin, pool):
    query = admin.take(pool)[0]

    revisions = [
        ok(admin.answer(query, **body))["revision"]
        for body in ({"label": "red"}, {"label": " RED"}, {"label_id": 1}, {"label_id": 2})
    ]

    assert revisions == [1, 1, 1, 2]
    assert admin.export(pool)[query["row"]]["final_label"] == "green"
    assert admin.pool(pool)["labeled"] == 1


def test_undo_opens_the_query_again_for_its_holder(admin, pool):
    query = admin.take(pool)[0]
    ok(admin.answer(query, "red"))

    assert [ok(admin.undo(query))["revision"] for _ in range(2)] == [2, 2]

    assert admin.pool(pool)["labeled"] == 0
    assert {row["final_label"] for row in admin.export(pool)} == {""}
    assert admin.take(pool)[0]["id"] == query["id"]


def test_a_delayed_retry_cannot_reverse_a_later_change(admin, pool):
    query = admin.take(pool)[0]
    ok(admin.answer(query, "red", revision=0))
    assert ok(admin.answer(query, "red", revision=0))["revision"] == 1
    ok(admin.undo(query, revision=1))

    assert "revision" in refused(admin.answer(query, "red", revision=0), 409)
    ok(admin.answer(query, "blue", revision=2))
    refused(admin.undo(query, revision=1), 409)
    refused(admin.request("DELETE", f"/queries/{query['id']}/answer", json={"revision": 1}), 409)

    assert admin.export(pool)[query["row"]]["final_label"] == "blue"


@pytest.mark.parametrize(
    "body",
    [{}, {"label": "pink"}, {"label_id": 9}, {"label": "red", "skip": True}, {"lable": "red"}],
)
def test_an_unclear_answer_is_refused(admin, pool, body):
    refused(admin.answer(admin.take(pool)[0], **body), 422)
    assert admin.pool(pool)["labeled"] == 0


def test_an_expired_lease_goes_to_someone_else_and_a_late_answer_still_counts(admin, pool, clock):
    slow, other = admin.annotator("slow", pool), admin.annotator("other", pool)
    held = slow.take(pool, 2)
    assert not set(rows(other.take(pool))) & set(rows(held))
    clock(301)

    taken = {query["row"]: query for query in other.take(pool, 3)}
    ok(other.answer(taken[held[0]["row"]], "red"))

    assert "someone else" in refused(slow.answer(held[0], "blue"), 409)
    ok(slow.answer(held[1], "blue"))
    export = admin.export(pool)
    assert [export[row]["final_label"] for row in rows(held)] == ["red", "blue"]


def test_a_query_given_back_goes_to_the_next_person(admin, pool):
    query = admin.take(pool)[0]

    ok(admin.delete(f"/queries/{query['id']}/lease"))

    assert rows(admin.annotator("next", pool).take(pool)) == [query["row"]]
    refused(admin.answer(query, "red"), 409)


def test_leases_reserve_the_budget_and_skips_do_not_spend_it(admin, pool):
    ok(admin.patch(f"/pools/{pool}", budget=3))
    other = admin.annotator("other", pool)
    held = admin.take(pool, 10)
    assert len(held) == 3

    waiting = other.ask(pool)
    assert (waiting["done"], waiting["waiting"], waiting["retry_after"]) == (None, "others", 2)

    ok(admin.answer(held[0], skip=True))
    assert len(admin.label(pool, TRUTH)) == 3
    assert admin.ask(pool)["done"] == other.ask(pool)["done"] == "budget"


def test_a_lowered_budget_is_not_overspent_on_abandoned_rows(admin, pool, clock):
    admin.take(pool, 5)
    ok(admin.patch(f"/pools/{pool}", budget=2))
    clock(301)
    other = admin.annotator("other", pool)

    assert len(other.label(pool, TRUTH)) == 2
    assert other.ask(pool)["done"] == "budget"


def test_a_skipped_row_goes_to_someone_else_and_to_the_admin_s_queue(admin, pool):
    first, second = admin.annotator("first", pool), admin.annotator("second", pool)
    query = first.take(pool)[0]
    ok(first.answer(query, skip=True, note="none of these fits"))

    assert query["row"] not in rows(first.take(pool, 5))
    (entry,) = ok(admin.get(f"/pools/{pool}/skips"))["items"]
    assert [(o["user"], o["note"]) for o in entry["opinions"]] == [("first", "none of these fits")]

    assert second.label(pool, TRUTH, 1) == [query["row"]]
    assert ok(admin.get(f"/pools/{pool}/skips"))["items"] == []


def test_a_row_stops_going_round_after_three_skips(admin, pool):
    seen = []
    for number in range(4):
        person = admin.annotator(f"a{number}", pool)
        ok(person.answer(query := person.take(pool)[0], skip=True))
        seen.append(query["row"])

    assert seen[0] == seen[1] == seen[2] != seen[3]


def test_skipping_every_row_ends_the_pool(admin):
    pool = admin.create(blobs(6)[0], labels=LABELS)
    skipped = 0
    while queries := admin.take(pool):
        ok(admin.answer(queries[0], skip=True))
        skipped += 1

    assert (skipped, admin.ask(pool)["done"]) == (6, "exhausted")


def test_people_review_their_own_history_and_the_admin_gets_the_whole_log(admin, pool):
    person = admin.annotator("person", pool)
    admin.label(pool, TRUTH, 1)
    one, two = person.take(pool, 2)
    ok(person.answer(one, "red"))
    ok(person.answer(two, skip=True))
    ok(person.undo(one))
    ok(person.answer(one, "blue"))

    newest = ok(person.get(f"/pools/{pool}/history", limit=1))
    older = ok(person.get(f"/pools/{pool}/history", cursor=newest["next_cursor"]))

    history = [(past["id"], past["label_id"]) for past in newest["items"] + older["items"]]
    assert history == [(two["id"], None), (one["id"], 3)]
    log = records(admin.get(f"/pools/{pool}/answers.csv").content)
    assert [(line["action"], line["label"]) for line in log if line["user"] == "person"] == [
        ("answer", "red"),
        ("skip", ""),
        ("undo", ""),
        ("answer", "blue"),
    ]


def test_dh_shows_each_answer_before_the_response(admin, pool):
    asked = admin.label(pool, TRUTH, 40)

    clusters = ok(admin.get(f"/pools/{pool}/learner"))["clusters"]

    assert sum(cluster["size"] for cluster in clusters) == 120
    counted = sum((Counter(cluster["counts"]) for cluster in clusters), Counter())
    assert counted == Counter(TRUTH[row] for row in asked)
    assert {cluster["label"] for cluster in clusters} == set(LABELS)


def test_a_contradiction_under_cal_waits_for_the_admin_who_switches_to_dhm(admin):
    file = b"x\n" + b"".join(b"%.2f\n" % (at / 7) for at in range(200))
    truth = ["low"] * 100 + ["high"] * 100
    options = '{"hypothesis": "threshold"}'
    pool = admin.create(file, labels=["low", "high"], strategy="cal", strategy_options=options)
    for row, label in ((10, "low"), (50, "high"), (90, "low"), (190, "high")):
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=label))

    assert admin.ask(pool)["waiting"] == "admin"
    assert "dhm" in " ".join(admin.pool(pool)["warnings"]).lower()

    ok(admin.patch(f"/pools/{pool}", strategy="dhm", strategy_options={"hypothesis": "threshold"}))
    asked = admin.label(pool, truth)
    learner = ok(admin.get(f"/pools/{pool}/learner"))
    assert learner["seen"] == 200 and learner["inferred"] > 0
    assert admin.pool(pool)["labeled"] == 4 + len(asked)
