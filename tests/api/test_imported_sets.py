"""Sets of labels that come with a pool's files."""

import io

import numpy as np

from tests.support.client import ok, records, refused
from tests.support.samples import LABELS, as_csv, tagged

CONTENT, TRUTH = tagged(80)
POINTS = [list(row.values()) for row in records(CONTENT)]
TICKS = [[int(label in labels) for label in LABELS] for labels in TRUTH]
LISTS = [";".join(labels) or "[]" for labels in TRUTH]
FLAGS = [f"is_{label}" for label in LABELS]
SETTLED = "imported", "1.0"


def file(columns, cells):
    return as_csv(["x", "y", "z", *columns], [a + b for a, b in zip(POINTS, cells, strict=False)])


def imported(admin, pool):
    return [
        row["final_label"] if (row["label_source"], row["label_confidence"]) == SETTLED else None
        for row in admin.export(pool)
    ]


def test_every_export_is_read_back_as_the_same_sets(admin):
    names = {"red": "-1", "green": "=green", "blue": "NA"}
    cells = [[";".join(map(names.get, labels)) or "[]"] for labels in TRUTH]
    options = {"multi_label": True, "labels": list(names.values())}
    pool = admin.create(file(["tags"], cells), label_column="tags", **options)
    wanted = imported(admin, pool)
    assert set(wanted) >= {"", "'-1;=green;NA"} and None not in wanted
    options = {"multi_label": True, "label_column": "final_label"}
    for form in ("jsonl", "xlsx", "parquet"):
        export = admin.get(f"/pools/{pool}/export.{form}").content
        preview = ok(admin.upload(export, f"e.{form}", "/previews", **options))
        assert (preview["known_rows"], preview["labels"]) == (80, ["-1", "=green", "NA"])
    again = admin.create(admin.get(f"/pools/{pool}/export.csv").content, **options)
    assert imported(admin, again) == wanted


def test_columns_of_labels_follow_appends_renames_merges_and_a_change(service, admin):
    cells = [[*ticks, "green"] for ticks in TICKS[:78]] + [[1, "", "", ""], ["", "", "", ""]]
    pool = admin.create(file([*FLAGS, "old"], cells), multi_label=True, label_column="is_*")
    assert imported(admin, pool) == [*map(";".join, TRUTH[:78]), None, None]
    assert "red" in admin.export(pool)[78]["final_label"]
    assert "is_red" not in str(admin.take(pool))

    ok(admin.patch(f"/pools/{pool}/labels/1", name="rose"))
    ok(admin.post(f"/pools/{pool}/labels/3/merge", into=2))
    more = file([*FLAGS, "is_pink"], [[1, 0, 1, 0], [0, 0, 0, 1], [0, 0, "", 0]])
    assert '"pink"' in refused(admin.upload(more, path=f"/pools/{pool}/rows"), 422)
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    ok(admin.upload(more, path=f"/pools/{pool}/rows"))
    columns = admin.prepared(pool)["columns"]
    assert [it["name"] for it in columns if it["role"] == "label"] == [*FLAGS, "is_pink"]
    assert imported(admin, pool) == [None] * 80 + ["rose;green", "pink", None]

    ok(admin.patch(f"/pools/{pool}", label_column="old"))
    columns = admin.prepared(pool)["columns"]
    assert [it["name"] for it in columns if it["shown"] or it["role"] == "feature"] == [*"xyz"]
    service.restart()
    assert imported(service.admin, pool) == ["green"] * 78 + [None] * 5


def test_a_wrong_imported_set_is_asked_first(admin):
    cells = [[it] for it in LISTS]
    cells[wrong := TRUTH.index(["red"])] = ["red;blue"]
    options = {"multi_label": True, "label_column": "tags", "check_imported": True}
    pool = admin.create(file(["tags"], cells), labels=LABELS, **options)
    assert admin.label(pool, TRUTH, 1) == [wrong]
    (change,) = records(admin.get(f"/pools/{pool}/changes.csv").content)
    assert (change["imported_label"], change["final_label"]) == ("red;blue", "red")


def test_another_model_s_sets_label_a_pool_that_has_no_answers(admin):
    def exported():
        return [row["final_label"] or "[]" for row in admin.export(pool)]

    content = file(["model"], [[it.replace(";", "|")] for it in LISTS])
    pool = admin.create(content, multi_label=True, labels=LABELS, prediction_column="model")
    assert admin.pool(pool)["predictors"][0]["unmatched"] == 40
    ok(admin.patch(f"/pools/{pool}", label_separator="|"))
    assert admin.pool(pool)["predictors"][0]["predicted"] == 80
    ok(admin.patch(f"/pools/{pool}", label_separator=";"))
    assert exported() == LISTS

    ok(admin.patch(f"/pools/{pool}", prediction_column=None))
    np.save(array := io.BytesIO(), 0.05 + 0.9 * np.array(TICKS))
    files = {"file": ("p.npy", array.getvalue())}
    ok(admin.request("PUT", f"/pools/{pool}/probabilities", files=files))
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=3))
    merged = [{"blue" if it == "red" else it for it in labels} for labels in TRUTH]
    assert exported() == [";".join(sorted(it, reverse=True)) or "[]" for it in merged]
