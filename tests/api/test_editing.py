import numpy as np
import pytest

from tests.support.client import ok, refused
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv, as_npy, blobs

FILE, TRUTH = blobs()


@prepared_once
def pool(admin):
    """With 20 answers."""
    pool = admin.create(FILE, labels=LABELS, seed=0)
    admin.label(pool, TRUTH, 20)
    return pool


def human(admin, pool):
    export = enumerate(admin.export(pool))
    return {at: row["final_label"] for at, row in export if row["label_source"] == "human"}


@pytest.mark.parametrize(
    "change",
    [
        {"strategy": "dh"},
        {"strategy": "dhm"},
        {"propagator": "harmonic"},
        {"budget": 25, "target_error": 0.2},
        {"feature_columns": ["x"]},
        {"representation": "raw"},
        {"labels": [*LABELS, "pink"]},
    ],
)
def test_a_change_keeps_every_answer_and_open_query(admin, pool, change):
    before, held = human(admin, pool), admin.take(pool)[0]

    ok(admin.patch(f"/pools/{pool}", **change))
    ok(admin.answer(held, "red"))

    assert admin.prepared(pool)["status"] == "ready"
    assert human(admin, pool) == before | {held["row"]: "red"}
    result = admin.ask(pool)
    assert result["queries"] or result["done"] == "exhausted"  # DHM infers all the rest


def test_only_other_features_prepare_a_pool_anew(admin, pool):
    shown = ok(admin.patch(f"/pools/{pool}", display_columns=["y"], name="New", strategy="dh"))
    assert (shown["status"], shown["name"]) == ("ready", "New")
    assert [field["name"] for field in admin.take(pool)[0]["fields"]] == ["y"]

    assert ok(admin.patch(f"/pools/{pool}", ignore_columns=["x"]))["status"] == "preparing"


def test_null_restores_a_default_and_a_new_strategy_drops_the_old_one_s_options(admin, pool):
    ok(admin.patch(f"/pools/{pool}", budget=50, strategy="dh", strategy_options={"batch": 3}))

    options = ok(admin.patch(f"/pools/{pool}", budget=None, strategy=None))["options"]

    assert (options["budget"], options["strategy"], options["strategy_options"]) == (
        None,
        "auto",
        {},
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"budgit": 1}, "unknown"),
        ({"labels": ["red", "green"]}, "blue"),
        ({"delimiter": ";"}, "upload the file again"),
        ({"strategy": "cal", "strategy_options": {"hypothesis": "interval"}}, "dhm"),
        ({"encoder": "neural"}, "text"),
        ({"ignore_columns": ["x", "y"]}, "No column"),
        ({"name": None}, "name"),
    ],
)
def test_a_refused_change_changes_nothing(admin, pool, change, named):
    before = admin.pool(pool)

    assert named in refused(admin.patch(f"/pools/{pool}", budget=99, **change), 422)

    after = admin.pool(pool)
    assert (after["options"], after["status"]) == (before["options"], "ready")


def test_a_label_column_can_be_named_later(admin):
    file, truth = blobs(known=12)
    pool = admin.create(file, labels=LABELS)

    ok(admin.patch(f"/pools/{pool}", label_column="known"))

    admin.prepared(pool)
    assert [row["final_label"] for row in admin.export(pool)] == truth


def test_a_renamed_label_keeps_its_id_and_its_answers(admin, pool):
    held = admin.take(pool)[0]

    ok(admin.patch(f"/pools/{pool}/labels/1", name="crimson", description="Near the origin"))

    assert ok(admin.answer(held, "red"))["label"] == "crimson"
    assert set(human(admin, pool).values()) == {"crimson", "green", "blue"}
    assert admin.pool(pool)["labels"][0] == {
        "id": 1,
        "name": "crimson",
        "description": "Near the origin",
    }
    assert "merge" in refused(admin.patch(f"/pools/{pool}/labels/1", name="BLUE"), 409)


def test_a_merged_label_s_answers_move_and_its_id_is_not_used_again(admin, pool):
    before, held = human(admin, pool), admin.take(pool)[0]

    ok(admin.post(f"/pools/{pool}/labels/3/merge", into=2))
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=2))
    added = ok(admin.post(f"/pools/{pool}/labels", name="pink"))

    assert human(admin, pool) == dict.fromkeys(before, "green")
    assert ok(admin.answer(held, label_id=3))["label"] == "green"
    assert added["id"] == 4


def test_appended_rows_follow_the_old_ones_whatever_their_column_order(admin, pool):
    before = human(admin, pool)
    more = as_csv([" Y", "x"], [["12.1", "0.2"], ["0.3", "11.8"]])

    assert admin.upload(more, path=f"/pools/{pool}/rows").status_code == 202

    assert admin.prepared(pool)["rows"] == 122
    export = admin.export(pool)
    assert [row["final_label"] for row in export] == [*TRUTH, "blue", "green"]
    assert (export[120]["x"], human(admin, pool)) == ("0.2", before)


def test_appended_labels_may_use_a_label_s_former_name(admin):
    pool = admin.create(blobs(known=12)[0], label_column="known", labels=LABELS)
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=3))
    path = f"/pools/{pool}/rows"

    assert "pink" in refused(admin.upload(b"x,y,known\n1,1,pink\n", path=path), 422)
    ok(admin.upload(b"x,y,known\n1,1,Red\n", path=path))

    assert admin.prepared(pool)["rows"] == 121
    assert list(admin.export(pool)[120].values())[2:5] == ["Red", "blue", "imported"]


def test_a_pool_of_own_vectors_needs_them_for_new_rows_too(admin):
    vectors = np.repeat(np.eye(3) * 9, 10, axis=0) + np.random.default_rng(0).random((30, 3))
    file = as_csv(["name", "known"], [[f"r{at}", LABELS[at // 10]] for at in range(30)])
    pool = admin.create(file, label_column="known", vectors=as_npy(vectors))
    path, more = f"/pools/{pool}/rows", b"name,known\nr30,\n"

    assert "3 numbers" in refused(admin.upload(more, path=path), 422)
    ok(admin.upload(more, path=path, vectors=as_npy(vectors[15:16])))

    admin.prepared(pool)
    assert admin.export(pool)[30]["final_label"] == "green"
