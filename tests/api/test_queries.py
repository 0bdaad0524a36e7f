import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import ok, records, refused
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs()


@prepared_once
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


def reason(response):
    refused(response, 409)
    return response.json()["reason"]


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


@pytest.mark.slow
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
    assert reason(admin.answer(query, "red")) == "released"


def test_a_query_given_back_can_be_reclaimed_and_its_row_is_not_asked_twice(admin, pool):
    query = admin.take(pool)[0]
    ok(admin.delete(f"/queries/{query['id']}/lease"))
    again = admin.take(pool)[0]
    assert again["row"] == query["row"]

    assert ok(admin.answer(query, "red", reclaim=True))["labeled"] == 1

    assert query["row"] not in rows(admin.take(pool, 3))
    assert reason(admin.answer(again, "blue", reclaim=True)) == "changed"


def test_each_refusal_names_its_true_reason(admin, pool, clock):
    slow, other = admin.annotator("slow", pool), admin.annotator("other", pool)
    answered, ruled, changed = slow.take(pool, 3)
    ok(slow.answer(changed, "red"))
    clock(301)
    taken = {query["row"]: query for query in other.take(pool, 2)}
    ok(other.answer(taken[answered["row"]], "red"))
    ok(admin.put(f"/pools/{pool}/rows/{ruled['row']}/label", label="red"))

    late = [slow.answer(query, "blue", revision=0) for query in (answered, ruled, changed)]
    assert [reason(response) for response in late] == ["answered", "ruled", "changed"]

    ok(admin.delete(f"/pools/{pool}/annotators/{slow.user['id']}/answers"))
    assert reason(slow.answer(changed, "blue", revision=1)) == "withdrawn"
    assert reason(slow.undo(changed, revision=1)) == "withdrawn"


def test_an_answer_to_a_row_that_was_removed_says_so(admin):
    pool = admin.create(blobs(6)[0], labels=LABELS, strategy="random")
    ok(admin.upload(blobs(6, seed=1)[0], path=f"/pools/{pool}/rows"))
    admin.prepared(pool)
    query = max(admin.take(pool, 12), key=lambda query: query["row"])
    ok(admin.delete(f"/pools/{pool}/rows", start=6))

    assert reason(admin.answer(query, "red")) == "removed"


def test_a_change_under_a_ruling_is_stored_and_said_not_to_count(admin, pool):
    person = admin.annotator("person", pool)
    one, two = person.take(pool, 2)
    assert [ok(person.answer(query, "red"))["overruled"] for query in (one, two)] == [False] * 2
    ok(admin.put(f"/pools/{pool}/rows/{one['row']}/label", label="green"))

    assert ok(person.answer(one, "blue"))["overruled"]

    history = ok(person.get(f"/pools/{pool}/history"))["items"]
    assert [(past["label_id"], past["overruled"]) for past in history] == [(1, False), (3, True)]
    assert admin.export(pool)[one["row"]]["final_label"] == "green"


def test_the_note_of_an_undone_skip_comes_back_with_the_row_to_its_author_alone(admin, pool):
    query = admin.take(pool)[0]
    ok(admin.answer(query, skip=True, note="teal"))
    ok(admin.undo(query))

    for person, note in [(admin, "teal"), (admin.annotator("other", pool), None), (admin, "teal")]:
        [again] = person.take(pool)
        assert (again["row"], again["note"]) == (query["row"], note)
        ok(person.delete(f"/queries/{again['id']}/lease"))


def test_the_rows_left_are_those_that_can_still_be_asked(admin):
    file, truth = blobs(40, known=10)
    pool = admin.create(file, label_column="known", strategy="random", budget=500)
    assert admin.ask(pool)["rows_left"] == 30
    ok(admin.answer(admin.take(pool)[0], skip=True))
    admin.label(pool, truth, 4)

    assert admin.ask(pool)["rows_left"] == 25 == len(admin.label(pool, truth))


def test_a_skipped_row_cannot_be_taken_up_beyond_the_budget(admin, pool):
    ok(admin.patch(f"/pools/{pool}", budget=2))
    skipper, other = admin.annotator("skipper", pool), admin.annotator("other", pool)
    held = other.take(pool, 2)
    ok(other.answer(held[0], skip=True))
    ok(skipper.answer(skipped := skipper.take(pool)[0], skip=True))
    assert len(other.take(pool, 2)) == 2

    # The budget is first reserved for the other person, and then spent by them.
    for _ in range(2):
        assert reason(skipper.answer(skipped, "red")) == reason(skipper.undo(skipped)) == "budget"
        other.label(pool, TRUTH)
    assert admin.pool(pool)["labeled"] == 2

    ok(admin.patch(f"/pools/{pool}", budget=3))
    assert ok(skipper.answer(skipped, "red"))["labeled"] == 3


@pytest.mark.parametrize("undone_first", [False, True])
def test_a_skipped_row_takes_the_place_of_the_last_row_held(admin, pool, undone_first):
    ok(admin.patch(f"/pools/{pool}", budget=2))
    ok(admin.answer(skipped := admin.take(pool)[0], skip=True))
    kept, last = admin.take(pool, 3)

    if undone_first:
        ok(admin.undo(skipped))
    ok(admin.answer(skipped, "red"))

    assert admin.label(pool, TRUTH) == [kept["row"]]
    assert reason(admin.answer(last, "red", reclaim=True)) == "budget"
    assert (admin.pool(pool)["labeled"], admin.ask(pool)["done"]) == (2, "budget")


def test_a_lapsed_lease_is_not_renewed_once_its_part_of_the_budget_is_spent(admin, pool, clock):
    ok(admin.patch(f"/pools/{pool}", budget=1))
    ok(admin.answer(skipped := admin.take(pool)[0], skip=True))
    admin.take(pool)
    clock(301)

    ok(admin.answer(skipped, "red"))

    assert admin.ask(pool)["done"] == "budget"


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


def test_an_answer_can_bring_the_next_queries_and_a_retry_brings_the_same(admin):
    pool = admin.create(blobs()[0], labels=LABELS, budget=3)
    (first,) = admin.take(pool)
    following = ok(admin.answer(first, "red", next=2))["next"]["queries"]
    again = ok(admin.answer(first, "red", next=2))["next"]["queries"]
    assert len({query["row"] for query in [first, *following]}) == 3
    assert [query["id"] for query in again] == [query["id"] for query in following]
    assert ok(admin.answer(following[0], "red"))["next"] is None
    assert ok(admin.answer(following[1], "red", next=1))["next"]["done"] == "budget"
