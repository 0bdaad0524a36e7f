import pytest

from app.store import user_records
from tests.support.client import ok
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs()


@prepared_once
def pool(admin):
    return admin.create(FILE, labels=LABELS, overlap=1, seed=0)


@pytest.fixture
def pair(admin, pool):
    return admin.annotator("first", pool), admin.annotator("second", pool)


def disagree(pool, first, second):
    """Both answer one row, red and then blue. Returns their queries."""
    ok(first.answer(one := first.take(pool)[0], "red"))
    ok(second.answer(two := second.take(pool)[0], "blue"))
    assert one["row"] == two["row"]
    return one, two


def conflicts(admin, pool):
    return ok(admin.get(f"/pools/{pool}/conflicts"))["items"]


def test_a_second_opinion_is_blind_and_spends_no_budget(admin, pool, pair):
    ok(admin.patch(f"/pools/{pool}", budget=25))
    answered = pair[0].label(pool, TRUTH)

    queries = pair[1].take(pool, 100)

    assert sorted(query["row"] for query in queries) == sorted(answered)
    assert not any(query["likely"] for query in queries)
    assert admin.annotator("third", pool).ask(pool)["done"] == "budget"


@pytest.mark.slow
def test_overlap_is_a_share_of_the_queries(admin, pool, pair):
    ok(admin.patch(f"/pools/{pool}", overlap=0.25))
    pair[0].label(pool, TRUTH)

    # 30 of 120, give or take three standard deviations.
    assert 16 <= len(pair[1].label(pool, TRUTH)) <= 44


def test_the_first_answer_stands_until_an_admin_rules(admin, pool, pair):
    row = disagree(pool, *pair)[0]["row"]
    (conflict,) = conflicts(admin, pool)
    assert [(o["user"], o["label_id"]) for o in conflict["opinions"]] == [
        ("first", 1),
        ("second", 3),
    ]
    assert admin.export(pool)[row]["final_label"] == "red"

    ok(admin.put(f"/pools/{pool}/rows/{row}/label", label="green"))
    assert (admin.export(pool)[row]["final_label"], conflicts(admin, pool)) == ("green", [])

    ok(admin.delete(f"/pools/{pool}/rows/{row}/label"))
    assert (admin.export(pool)[row]["final_label"], len(conflicts(admin, pool))) == ("red", 1)


def test_the_second_answer_stands_once_the_first_is_undone(admin, pool, pair):
    one, _ = disagree(pool, *pair)

    ok(pair[0].undo(one))

    assert (admin.export(pool)[one["row"]]["final_label"], conflicts(admin, pool)) == ("blue", [])


def test_merging_the_two_labels_ends_a_conflict(admin, pool, pair):
    disagree(pool, *pair)
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=3))
    assert conflicts(admin, pool) == []


def test_the_team_s_figures(admin, pool, pair):
    first, second = pair
    for one, two in (("red", "red"), ("red", "red"), ("blue", "blue"), ("red", "blue")):
        ok(first.answer(first.take(pool)[0], one))
        ok(second.answer(second.take(pool)[0], two))
    ok(first.answer(first.take(pool)[0], skip=True))

    team = ok(admin.get(f"/pools/{pool}/team"))

    figures = [(p["name"], p["answers"], p["skips"], p["agreement"]) for p in team["people"]]
    assert figures == [("first", 4, 1, 0.75), ("second", 4, 0, 0.75)]
    assert team["people"][0]["seconds_per_answer"] > 0
    # 8 answers, 5 red and 3 blue; 2 of 30 possible ordered pairs that differ were observed.
    assert team["alpha"] == pytest.approx(1 - 7 * 2 / 30)


def test_withdrawn_answers_are_asked_again(admin, pool, pair):
    ok(admin.patch(f"/pools/{pool}", overlap=0, budget=10))
    careless, careful = pair
    spoiled = careless.label(pool, ["red"] * 120)

    result = ok(admin.delete(f"/pools/{pool}/annotators/{careless.user['id']}/answers"))

    assert (result["rows"], admin.pool(pool)["labeled"]) == (10, 0)
    assert sorted(careful.label(pool, TRUTH)) == sorted(spoiled)
    assert [row["final_label"] for row in admin.export(pool)] == TRUTH


def test_someone_who_joins_while_the_team_is_read_has_a_name(admin, pool, monkeypatch):
    members_of = user_records.members_of

    def after_a_join(session, pool_id):
        monkeypatch.setattr(user_records, "members_of", members_of)
        admin.annotator("late", pool)
        return members_of(session, pool_id)

    monkeypatch.setattr(user_records, "members_of", after_a_join)
    assert [it["name"] for it in ok(admin.get(f"/pools/{pool}/team"))["people"]] == ["late"]
