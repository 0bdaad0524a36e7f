"""The labels' names label a text pool before anyone has answered."""

import pytest

from app.geometry.label_points import wording
from tests.support.client import ok, records, refused
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv

TRUTH = LABELS * 12
THINGS = ["wall", "door", "car", "hat"]
FILE = as_csv(["text"], [[f"the {THINGS[n % 4]} {n} is {color}"] for n, color in enumerate(TRUTH)])
NEW = as_csv(["text"], [[f"a {color} one"] for color in LABELS])


@prepared_once
def pool(admin):
    return admin.create(FILE, labels=LABELS, encoder="tfidf")


def labels(admin, pool):
    return [row["final_label"] for row in admin.export(pool)]


@pytest.mark.parametrize(
    ("name", "description", "read"),
    [
        ("card_arrival", "", "card arrival"),
        ("LostCard", "It is gone.", "Lost Card: It is gone."),
        ("0", "", ""),
        ("c7", "", ""),
        ("class A", "about sports", "about sports"),
        ("猫", "", "猫"),
    ],
)
def test_a_name_is_read_as_words_unless_it_says_nothing(name, description, read):
    assert wording(name, description) == read


def test_names_label_the_pool_and_new_rows_until_they_are_turned_off(service, admin, pool):
    path = f"/pools/{pool}"
    assert (labels(admin, pool), admin.pool(pool)["hints_alone"]) == (TRUTH, ["names"])
    ok(predicted := admin.upload(NEW, path=f"{path}/predictions"))
    assert [row["final_label"] for row in records(predicted.content)] == LABELS

    off = {"use_label_names": False}
    assert ok(admin.post(f"{path}/costs", action="change_options", options=off))["changed"] == 36
    ok(admin.patch(path, **off))
    assert (labels(admin, pool), admin.pool(pool)["hints_alone"]) == ([""] * 36, [])
    assert "no labels" in refused(admin.upload(NEW, path=f"{path}/predictions"), 409)

    ok(admin.patch(path, use_label_names=True))
    service.restart()
    assert labels(admin, pool) == TRUTH
    admin.label(pool, TRUTH, 1)
    assert admin.pool(pool)["hints_alone"] == []


def test_names_are_read_again_after_each_change_of_the_labels_or_rows(admin, pool):
    path = f"/pools/{pool}/labels"
    red = admin.pool(pool)["labels"][0]["id"]
    ok(admin.patch(f"{path}/{red}", name="1"))
    added = ok(admin.post(path, name="2", description="red"))["id"]
    assert labels(admin, pool) == ["2", "green", "blue"] * 12

    ok(admin.post(f"{path}/{red}/merge", into=added))
    assert labels(admin, pool) == ["2", "green", "blue"] * 12

    ok(admin.upload(NEW, path=f"/pools/{pool}/rows"))
    admin.prepared(pool)
    assert labels(admin, pool) == ["2", "green", "blue"] * 13


def test_a_search_starts_from_the_description_of_its_label_alone(admin, pool):
    path = f"/pools/{pool}"
    for label, name in zip(admin.pool(pool)["labels"], ["0", "1", "relevant"], strict=True):
        ok(admin.patch(f"{path}/labels/{label['id']}", name=name))
    ok(admin.patch(path, find="relevant"))
    assert admin.pool(pool)["hints_alone"] == []

    ok(admin.patch(f"{path}/labels/{label['id']}", description="blue"))
    assert admin.pool(pool)["hints_alone"] == ["names"]


def test_names_that_share_nothing_with_the_texts_label_no_row(admin, pool):
    for label, name in zip(admin.pool(pool)["labels"], ["qqq", "zzz"], strict=False):
        ok(admin.patch(f"/pools/{pool}/labels/{label['id']}", name=name))

    assert (labels(admin, pool), admin.pool(pool)["hints_alone"]) == ([""] * 36, [])
