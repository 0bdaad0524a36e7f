"""Annotators who make mistakes: verdicts, rechecks and who gets them, and the people's error."""

import random
import time
from collections import Counter
from itertools import pairwise

import pytest
from scipy.stats import hypergeom

from tests.support.client import ok, refused
from tests.support.evidence import verified
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, blobs

FILE, TRUTH = blobs(200, known=200)


@prepared_once
def pool(admin):
    """Every row came with its true label."""
    return admin.create(FILE, label_column="known", annotators="Fallible", strategy="random")


@pytest.fixture
def team(admin, pool):
    """Three people, who are at work."""
    people = [admin.annotator(name, pool) for name in "abc"]
    for person in people:
        person.ask(pool)
    return people


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on by so many seconds."""

    def move(seconds):
        monkeypatch.setattr(time, "time", lambda real=time.time: real() + seconds)

    return move


def other(row, step=1):
    return LABELS[(LABELS.index(TRUTH[row]) + step) % 3]


def order(admin, pool, size):
    return f"/audits/{ok(admin.post(f'/pools/{pool}/audits', size=size))['id']}"


def reply(person, pool, step=0):
    """Answer the next query, wrongly with a step of 1 or 2, or skip it with None."""
    (query,) = person.take(pool)
    answer = {"skip": True} if step is None else {"label": other(query["row"], step)}
    ok(person.answer(query, **answer))
    return query


@pytest.mark.parametrize(
    ("steps", "errors", "stands"),
    [([0], 0, 0), ([1, 0, 0], 0, 0), ([1, 1], 1, 1), ([1, 0, 1], 1, 1), ([1, 2, 2], 1, 2)],
)
def test_a_label_is_wrong_if_two_of_three_reject_it(admin, pool, team, steps, errors, stands):
    audit = order(admin, pool, 1)
    queries = [reply(person, pool, step) for person, step in zip(team, steps, strict=False)]

    (row,) = {query["row"] for query in queries}
    assert len({query["id"] for query in queries}) == len(steps)
    assert {tuple(query["likely"]) for query in queries} == {()}
    assert ok(admin.get(audit))["errors"] == errors
    assert admin.export(pool)[row]["final_label"] == other(row, stands)
    assert (admin.pool(pool)["labeled"], admin.pool(pool)["answers"]) == (1, len(steps))


def test_answered_rows_are_drawn_and_their_earlier_answers_take_no_part(admin, tmp_path):
    content, truth = blobs(12)
    pool = admin.create(content, labels=LABELS, strategy="random")
    admin.label(pool, ["blue"] * 12)
    ok(admin.put(f"/pools/{pool}/rows/0/label", label=truth[0]))
    ok(admin.patch(f"/pools/{pool}", annotators="fallible"))
    audit = order(admin, pool, 100)

    asked = Counter(admin.label(pool, truth))

    wrong = [row for row in range(1, 12) if truth[row] != "blue"]
    assert 0 not in asked and all(asked[row] == 2 for row in wrong)
    certificate = ok(admin.get(audit))["certificate"]
    assert (certificate["audit_size"], certificate["wrong_at_most"]) == (11, len(wrong))
    assert (certificate["annotators"], certificate["on_trust"]) == ("fallible", 1)
    assert [row["final_label"] for row in admin.export(pool)] == truth
    assert "Verified" in verified(admin, pool, tmp_path)


def test_someone_alone_gets_a_row_again_20_rows_later_and_an_agreeing_one_too(admin, pool):
    audit = order(admin, pool, 30)
    rows = [reply(admin, pool, step=number in (2, 29))["row"] for number in range(30)]
    slipped = {rows[2], rows[29]}
    rows += admin.label(pool, TRUTH)

    places = {row: [at for at, it in enumerate(rows) if it == row] for row in rows}
    repeated = {row: at for row, at in places.items() if len(at) > 1}
    assert slipped < repeated.keys() and len(repeated) == 4
    assert all(b - a > 20 for at in repeated.values() for a, b in pairwise(at))
    most = max(wrong for wrong in range(200) if hypergeom.cdf(0, 200, wrong, 30) > 0.045)
    certificate = ok(admin.get(audit))["certificate"]
    assert (certificate["audit_size"], certificate["wrong_at_most"]) == (30, most)


def test_a_recheck_waits_for_a_colleague_at_work_but_not_for_an_absent_one(
    admin, pool, team, later
):
    order(admin, pool, 1)
    row = reply(team[0], pool, 1)["row"]
    assert team[0].ask(pool)["waiting"] == "others"

    later(31)

    assert team[0].label(pool, TRUTH).count(row) == 2
    assert admin.pool(pool)["certificate"]["audit_errors"] == 0


def test_the_row_of_someone_who_has_left_goes_to_whoever_waits(admin, pool, team, later):
    order(admin, pool, 1)
    (held,) = team[0].take(pool)
    assert team[1].ask(pool)["waiting"] == "others"

    later(61)

    assert reply(team[1], pool)["row"] == held["row"]
    assert team[0].answer(held, "red").json()["reason"] == "answered"


def test_an_undone_rejection_still_counts_as_one(admin, pool, team):
    audit = order(admin, pool, 1)
    query = reply(team[0], pool, 1)
    ok(team[0].undo(query))
    ok(team[0].answer(query, TRUTH[query["row"]]))

    reply(team[1], pool, 1)

    assert ok(admin.get(audit))["errors"] == 1


def test_a_recheck_that_everyone_skips_counts_as_wrong(admin, pool, team):
    ok(admin.patch(f"/pools/{pool}", budget=5))  # It leaves no room for rows in between.
    audit = order(admin, pool, 1)
    for person, step in zip([*team, team[0]], (1, None, None, None), strict=True):
        reply(person, pool, step)
    assert ok(admin.get(audit))["errors"] == 1


def test_rechecks_count_against_the_budget(admin, pool, team):
    ok(admin.patch(f"/pools/{pool}", budget=2))
    order(admin, pool, 1)
    reply(team[0], pool, 1)
    reply(team[1], pool)
    assert team[2].ask(pool)["done"] == "budget"
    assert "audit needs more answers" in admin.pool(pool)["warnings"][0]

    ok(admin.patch(f"/pools/{pool}", budget=3))
    reply(team[2], pool)
    assert admin.pool(pool)["certificate"]["audit_errors"] == 0


def test_a_recheck_that_a_ruling_has_overtaken_takes_nothing_of_the_budget(admin, pool, team):
    order(admin, pool, 1)
    row = reply(team[0], pool, 1)["row"]
    (held,) = team[1].take(pool)
    ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=TRUTH[row]))
    assert ok(team[1].answer(held, TRUTH[row]))["answers"] == 1


def test_an_audit_waits_while_no_answer_stands(admin):
    content, truth = blobs(6)
    pool = admin.create(content, labels=LABELS, strategy="random", annotators="fallible")
    first, second = (admin.annotator(name, pool) for name in "ab")
    earlier = {query["row"]: query for query in first.take(pool, 6)}
    for row, query in earlier.items():
        ok(first.answer(query, truth[row]))
    ok(admin.patch(f"/pools/{pool}", target_error=0.9))
    (row,) = second.label(pool, truth)
    for query in earlier.values():
        ok(first.undo(query))

    ok(first.answer(earlier[row], next(label for label in LABELS if label != truth[row])))

    assert ok(admin.get(f"/pools/{pool}/audits"))["items"][0]["status"] == "running"


@pytest.mark.database
def test_a_recheck_is_held_through_a_restart(service, pool, team):
    order(service.admin, pool, 1)
    reply(team[0], pool, 1)
    (held,) = team[1].take(pool)

    service.restart()

    assert reply(team[1], pool, 1)["id"] == held["id"]
    assert service.admin.pool(pool)["certificate"]["audit_errors"] == 1


@pytest.mark.parametrize("before", ["fallible", "trusted"])
def test_no_page_tells_whether_an_answer_agreed_while_an_audit_runs(admin, pool, team, before):
    ok(admin.patch(f"/pools/{pool}", label_column=None, annotators=before))
    team[0].label(pool, TRUTH, 12)
    order(admin, pool, 1)
    reply(team[0], pool)
    ok(admin.patch(f"/pools/{pool}", annotators="fallible"))
    audit = order(admin, pool, 2)
    (query,) = team[0].take(pool)

    def seen():
        views = ("overview", "conflicts", "audits", "tree", "map", "rows?limit=200")
        found = [ok(admin.request("GET", f"/pools/{pool}/{view}")) for view in views]
        team_page, shown = ok(admin.get(f"/pools/{pool}/team")), admin.pool(pool)
        found += [team_page["confusions"], shown["certificate"], shown["warnings"]]
        return [*found, ok(admin.get(audit)), before == "fallible" and admin.export(pool)]

    ok(team[0].answer(query, TRUTH[query["row"]]))
    agreeing = seen()
    ok(team[0].answer(query, other(query["row"])))
    assert seen() == agreeing
    refused(admin.get(f"{audit}/evidence.zip"), 409)


def test_the_team_page_finds_the_careless_person_and_the_labels_that_they_confuse(
    admin, pool, team
):
    order(admin, pool, 45)
    slipped = []
    while admin.pool(pool)["certificate"] is None:
        for person in team:
            for query in person.take(pool):
                slips = person is team[0] and TRUTH[query["row"]] == "red"
                slipped += [query["row"]] * slips
                ok(person.answer(query, "green" if slips else TRUTH[query["row"]]))

    found, ids = ok(admin.get(f"/pools/{pool}/team")), admin.pool(pool)["labels"]
    careless, *careful = (person["error"] for person in found["people"])
    assert careless["low"] < 1 / 3 < careless["high"]
    assert [error["error"] for error in careful] == [0, 0]
    assert found["annotator_error"] == admin.pool(pool)["annotator_error"]
    assert found["annotator_error"]["error"] == pytest.approx(len(slipped) / 45)
    (confusion,) = found["confusions"]
    assert confusion["label_ids"] == [it["id"] for it in ids if it["name"] != "blue"]
    assert confusion["rows"] == len(slipped)
    assert [example["row"] for example in confusion["examples"]] == slipped[:3]


def test_a_trusting_pool_advises_rechecks_once_people_disagree_and_a_third_answer_decides(admin):
    content, truth = blobs(30)
    pool = admin.create(content, labels=LABELS, strategy="random", overlap=1)
    first, second, third = (admin.annotator(name, pool) for name in "abc")
    (query,) = first.take(pool)
    ok(first.answer(query, next(label for label in LABELS if label != truth[query["row"]])))
    assert not any("fallible" in warning for warning in admin.pool(pool)["warnings"])
    second.label(pool, truth, 1)
    assert any("fallible" in warning for warning in admin.pool(pool)["warnings"])

    ok(admin.patch(f"/pools/{pool}", annotators="fallible"))

    assert third.label(pool, truth, 1) == [query["row"]]
    assert admin.export(pool)[query["row"]]["final_label"] == truth[query["row"]]
    assert ok(admin.get(f"/pools/{pool}/conflicts"))["items"] == []


def test_a_certificate_that_trusts_answers_does_not_meet_a_fallible_target(admin, pool):
    ok(admin.patch(f"/pools/{pool}", annotators=None, target_error=0.2))
    answers = len(admin.label(pool, TRUTH))
    certificate = admin.pool(pool)["certificate"]
    assert (certificate["annotators"], certificate["on_trust"]) == ("trusted", answers)

    ok(admin.patch(f"/pools/{pool}", annotators="fallible"))

    assert admin.pool(pool)["certificate"]["stale"]
    assert admin.label(pool, TRUTH)
    assert admin.pool(pool)["certificate"]["annotators"] == "fallible"
    assert "trusted" in refused(admin.patch(f"/pools/{pool}", annotators="perfect"), 422)


def test_the_label_column_cannot_be_shown(admin, pool):
    shown = {"display_columns": ["x", "Known"]}
    assert "blind" in refused(admin.patch(f"/pools/{pool}", **shown), 422)
    assert "blind" in refused(admin.upload(FILE, label_column="known", **shown), 422)


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ({"name": "Crimson"}, False),
        ({"name": "dog", "new_meaning": True}, True),
        ({"name": "blue"}, True),
        ({"name": "blue", "new_meaning": False}, False),
    ],
)
def test_a_label_with_another_meaning_voids_the_certificate(admin, pool, change, stale):
    order(admin, pool, 1)
    reply(admin, pool)
    ids = {label["name"]: label["id"] for label in admin.pool(pool)["labels"]}
    ok(admin.patch(f"/pools/{pool}/labels/{ids['blue']}", name="navy"))

    ok(admin.patch(f"/pools/{pool}/labels/{ids['red']}", **change))

    assert admin.pool(pool)["certificate"]["stale"] == stale


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_whatever_people_do_the_work_ends_and_its_evidence_holds(service, pool, tmp_path, seed):
    admin, chance = service.admin, random.Random(seed)
    annotators = ("fallible", "trusted")[seed % 2]
    ok(admin.patch(f"/pools/{pool}", target_error=0.25, annotators=annotators, overlap=0.2))
    people = [admin.annotator(name, pool) for name in "abc"[: chance.randint(1, 3)]]
    past = []
    for _ in range(60):
        person, coin = chance.choice(people), chance.random()
        if coin < 0.1 and past:
            person, query = chance.choice(past)
            again = {"label": other(query["row"], chance.choice([0, 0, 1]))}
            assert (
                person.undo(query) if coin < 0.05 else person.answer(query, **again)
            ).status_code in (200, 409)
        elif coin < 0.13 and past:
            row = chance.choice(past)[1]["row"]
            ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=TRUTH[row]))
        elif coin < 0.14:
            service.restart()
        else:
            for query in person.take(pool, chance.randint(1, 3))[-1:]:
                step = chance.choices([0, 1, None], [88, 8, 4])[0]
                answer = {"skip": True} if step is None else {"label": other(query["row"], step)}
                ok(person.answer(query, **answer))
                past.append((person, query))
    while sum(len(person.label(pool, TRUTH, 1)) for person in people):
        pass

    assert {person.ask(pool)["done"] for person in people} <= {"certified", "exhausted"}
    if not admin.ask(pool)["certified"]:
        order(admin, pool, 20)
        while sum(len(person.label(pool, TRUTH, 1)) for person in [*people, admin]):
            pass
    assert "Verified" in verified(admin, pool, tmp_path)
