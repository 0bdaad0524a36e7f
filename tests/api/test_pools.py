import json

import numpy as np
import pytest

from tests.support.client import ok, records, refused
from tests.support.samples import LABELS, as_csv, as_npy, blobs

FILE, TRUTH = blobs()


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["auto", "dh", "dhm", "iwal", "graph", "margin", "random"])
def test_a_few_answers_label_the_whole_pool(admin, strategy):
    uploaded = admin.upload(FILE, labels=LABELS, strategy=strategy, budget=30, seed=1)
    assert (uploaded.status_code, uploaded.json()["status"]) == (202, "preparing")
    pool = admin.prepared(uploaded.json()["id"])["id"]

    answered = admin.label(pool, TRUTH)

    export = admin.export(pool)
    assert list(export[0]) == ["x", "y", "final_label", "label_source", "label_confidence"]
    assert [row["final_label"] for row in export] == TRUTH
    human = [at for at, row in enumerate(export) if row["label_source"] == "human"]
    assert human == sorted(answered)
    assert admin.pool(pool)["labeled"] == len(answered) <= 30
    assert admin.ask(pool)["done"] in ("budget", "exhausted")


def test_the_pool_object_has_the_contract_s_fields(admin):
    pool = admin.pool(admin.create(FILE, filename="C:\\data\\points.csv", labels=LABELS))

    expected = {
        "name": "points.csv",
        "status": "ready",
        "error": None,
        "warnings": [],
        "rows": 120,
        "strategy": "auto",
        "labeled": 0,
        "estimate": None,
        "certificate": None,
    }
    assert {name: pool[name] for name in expected} == expected
    assert [(label["id"], label["name"]) for label in pool["labels"]] == list(enumerate(LABELS, 1))
    assert pool["progress"]["fraction"] == 1
    assert pool["resolved"]["propagator"] == "stack"
    assert isinstance(pool["options"]["seed"], int)


def test_labels_are_empty_while_nothing_is_known(admin):
    export = admin.export(admin.create(FILE, labels=LABELS))
    assert {row["final_label"] for row in export} == {""}


def test_known_labels_alone_give_a_full_labeling(admin):
    file, truth = blobs(known=12)
    pool = admin.create(file, label_column=" KNOWN ")

    export = admin.export(pool)

    assert [row["final_label"] for row in export] == truth
    assert [row["label_source"] for row in export] == ["imported"] * 12 + ["propagated"] * 108
    assert [field["name"] for field in admin.take(pool)[0]["fields"]] == ["x", "y"]


def test_json_lines_come_back_with_their_types(admin):
    rows = [{"n": at, "text": f"word{at % 3} other", "tags": [at], "ok": None} for at in range(9)]
    file = "\n".join(map(json.dumps, rows)).encode()
    pool = admin.create(file, filename="rows.jsonl", labels=LABELS, encoder="tfidf")

    lines = map(json.loads, admin.get(f"/pools/{pool}/export.jsonl").text.splitlines())

    assert [{name: line[name] for name in rows[0]} for line in lines] == rows


def test_formulas_are_guarded_unless_verbatim(admin):
    file = as_csv(["text", "n"], [["=SUM(A1)", "-1.5"], ["plain words", "00123"]])
    pool = admin.create(file, labels=["=a", "b"], encoder="tfidf")
    ok(admin.put(f"/pools/{pool}/rows/0/label", label="=a"))

    assert list(admin.export(pool)[0].values())[:3] == ["'=SUM(A1)", "-1.5", "'=a"]
    assert list(admin.export(pool, verbatim=True)[0].values())[:3] == ["=SUM(A1)", "-1.5", "=a"]
    assert records(admin.get(f"/pools/{pool}/answers.csv").content)[0]["label"] == "'=a"
    assert any("formula" in warning for warning in admin.pool(pool)["warnings"])


def test_a_pool_s_name_stays_text_in_the_download_header(admin):
    pool = admin.create(FILE, labels=LABELS, name='שלום"; x=\r\n../y.csv')

    header = admin.get(f"/pools/{pool}/export.csv").headers["content-disposition"]

    assert header == (
        'attachment; filename="_____x_y-labeled.csv"; '
        "filename*=UTF-8''%D7%A9%D7%9C%D7%95%D7%9D_x_y-labeled.csv"
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"labels": []}, "no labels"),
        ({"labels": "red,green"}, "field of its own"),
        ({"labels": ["red", " RED"]}, "twice"),
        ({"budgit": 5}, "budgit is unknown"),
        ({"budget": "many"}, "budget"),
        ({"budget": [1, 2]}, "twice"),
        ({"target_error": 5}, "target_error"),
        ({"target_error": "nan"}, "target_error"),
        ({"strategy": "magic"}, "dh"),
        ({"propagator": "magic"}, "stack"),
        ({"encoder": "magic"}, "tfidf"),
        ({"representation": "magic"}, "spectral"),
        ({"strategy": "dh", "strategy_options": "{batch: 2}"}, "JSON"),
        ({"strategy": "dh", "strategy_options": '{"bach": 2}'}, "batch"),
        ({"strategy": "dhm", "strategy_options": '{"hypothesis": "threshold"}'}, "linear"),
        ({"label_column": "z"}, "no column"),
        ({"image_shape": "3x3"}, "9 numeric columns"),
        ({"encoding": "klingon"}, "encoding"),
        ({"name": "a\0b"}, "NUL"),
    ],
)
def test_a_bad_option_is_refused_by_name(admin, options, named):
    assert named in refused(admin.upload(FILE, **{"labels": LABELS} | options), 422)
    assert ok(admin.get("/pools"))["items"] == []


def test_a_bad_file_names_its_line_and_leaves_nothing(service):
    file = FILE + b"1,2,3,4\r\n"

    assert "122" in refused(service.admin.upload(file, labels=LABELS), 422)

    assert ok(service.admin.get("/pools"))["items"] == []
    assert list(service.context.scratch.iterdir()) == []


def test_a_forgotten_at_sign_in_curl_is_explained(admin):
    response = admin.request("POST", "/pools", data={"file": "pool.csv", "labels": LABELS})
    assert "-F file=@PATH" in refused(response, 422)


def test_blank_form_fields_mean_the_default(admin):
    pool = admin.pool(admin.create(FILE, labels=[*LABELS, ""], budget="", strategy=""))
    assert (pool["options"]["budget"], pool["strategy"], len(pool["labels"])) == (None, "auto", 3)


def test_own_vectors_replace_the_columns(admin):
    vectors = np.array([[LABELS.index(label) * 10, 0] for label in TRUTH]) + np.eye(120, 2)
    file = as_csv(["name"], [[f"item {at}"] for at in range(120)])
    pool = admin.create(file, labels=LABELS, vectors=as_npy(vectors), budget=20)

    admin.label(pool, TRUTH)

    assert [row["final_label"] for row in admin.export(pool)] == TRUTH


def test_numeric_columns_can_be_shown_as_a_picture(admin):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 16), np.uint8)
    pool = admin.create(as_npy(pixels), filename="p.npy", labels=LABELS, image_shape="4x4")

    query = admin.take(pool)[0]
    picture = admin.get(query["image_url"].removeprefix("/api/v1"))

    assert query["fields"] == []
    assert (picture.headers["content-type"], picture.content[1:4]) == ("image/png", b"PNG")


def test_a_preview_shows_roles_and_stores_nothing(admin):
    preview = ok(admin.upload(blobs(known=9)[0], path="/previews", label_column="known"))

    assert [column["role"] for column in preview["columns"]] == ["feature", "feature", "label"]
    assert (preview["rows"], preview["labels"]) == (120, sorted(LABELS))
    assert preview["sample"][0][2] == TRUTH[0]
    assert ok(admin.get("/pools"))["items"] == []


def test_pools_are_listed_in_pages(admin):
    ids = [ok(admin.upload(FILE, labels=LABELS))["id"] for _ in range(3)]

    first = ok(admin.get("/pools", limit=2))
    second = ok(admin.get("/pools", limit=2, cursor=first["next_cursor"]))

    assert [pool["id"] for pool in first["items"] + second["items"]] == ids
    assert second["next_cursor"] is None


def test_a_deleted_pool_is_gone_and_its_id_is_not_used_again(admin):
    pool = admin.create(FILE, labels=LABELS)
    query = admin.take(pool)[0]

    ok(admin.delete(f"/pools/{pool}"))

    refused(admin.get(f"/pools/{pool}"), 404)
    refused(admin.post(f"/pools/{pool}/queries"), 404)
    refused(admin.answer(query, "red"), 404)
    assert admin.create(FILE, labels=LABELS) > pool


def test_new_rows_get_predictions_and_are_not_stored(admin):
    pool = admin.create(FILE, labels=LABELS, budget=20)
    path, (new, truth) = f"/pools/{pool}/predictions", blobs(30, seed=5)
    assert "Answer some rows" in refused(admin.upload(new, path=path), 409)
    admin.label(pool, TRUTH)

    predicted = records(admin.upload(new, path=path).content)

    assert [row["final_label"] for row in predicted] == truth
    assert admin.pool(pool)["rows"] == 120
    assert "y" in refused(admin.upload(b"x,z\n1,2\n3,4\n", path=path), 422)


@pytest.mark.parametrize("strategy", ["auto", "dh", "dhm"])
@pytest.mark.parametrize(
    "file",
    [
        b"x,y\n1,2\n",
        b"x,y\n1,2\n3,4\n",
        b"x,y\n" + b"1,2\n" * 12,
        b"x,y\n" + b"".join(b"%d.5,7\n" % (at * at) for at in range(12)),
    ],
    ids=["one row", "two rows", "all alike", "a constant column"],
)
def test_odd_pools_can_be_labeled_to_the_end(admin, file, strategy):
    pool = admin.create(file, labels=LABELS, strategy=strategy)

    admin.label(pool, ["green"] * 12)

    assert {row["final_label"] for row in admin.export(pool)} == {"green"}
    assert admin.ask(pool)["done"] == "exhausted"
    for view in ("learner", "overview", "tree", "map", "team", "rows"):
        ok(admin.get(f"/pools/{pool}/{view}"))


def test_a_pool_with_every_row_labeled_has_nothing_to_ask(admin):
    pool = admin.create(blobs(known=120)[0], label_column="known")
    assert admin.ask(pool)["done"] == "exhausted"


def test_a_pool_of_empty_cells_says_why_not(admin):
    assert "no rows" in refused(admin.upload(b"x,y\n,\n,\n", labels=LABELS), 422)
