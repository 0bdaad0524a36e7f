"""Other programs' files on each way in: a preview, a new pool, an append and a prediction."""

import io
import json
from functools import partial

import pytest
from PIL import Image
from python_calamine import load_workbook

from tests.support.client import ok, records, refused
from tests.tables.sample_files import (
    SENTENCES,
    annotation,
    label_studio,
    picture,
    saved,
    tsv,
    workbook,
    zipped,
)

pytestmark = pytest.mark.slow

TASKS = label_studio([[annotation("pos")], [annotation("neg")], [], []] * 3, site="web").encode()


def predict(admin, pool, content, filename="new.csv", format="csv"):
    response = admin.upload(content, filename, f"/pools/{pool}/predictions?format={format}")
    ok(response)
    return response.content, json.loads(response.headers["Fewlabel-Warnings"])


def append(admin, pool, content, filename="more.csv"):
    ok(admin.upload(content, filename, f"/pools/{pool}/rows"))
    return admin.prepared(pool)


def shown(admin, pool):
    return [field["name"] for field in admin.take(pool)[0]["fields"]]


def sheet(content):
    with load_workbook(io.BytesIO(content)) as book:
        return book.get_sheet_by_index(0).to_python()


def test_a_label_studio_export_needs_no_options(admin):
    preview = ok(admin.upload(TASKS, "tasks.json", "/previews"))
    roles = {column["name"]: column["role"] for column in preview["columns"]}
    assert (roles["data.text"], roles["annotations.mood"]) == ("feature", "label")
    assert dict(zip(roles, preview["sample"][0], strict=True))["data.text"] == SENTENCES[0]
    assert (preview["labels"], preview["suggested_label_column"]) == (
        ["neg", "pos"],
        "annotations.mood",
    )
    assert "annotations.result.from_name" in set(preview["nested_fields"]) - set(roles)

    pool = admin.create(TASKS, filename="tasks.json", encoder="tfidf")
    assert append(admin, pool, TASKS, "more.json")["rows"] == 24
    assert shown(admin, pool) == ["data.text", "data.site"]
    exported = admin.export(pool)
    assert [row["final_label"] for row in exported if row["label_source"] == "imported"] == [
        "pos",
        "neg",
    ] * 6
    assert list(exported[0])[:-3] == list(json.loads(TASKS)[0])
    assert len(records(predict(admin, pool, TASKS, "new.json")[0])) == 12


def test_a_preview_says_when_the_header_is_in_doubt(admin):
    assert ok(admin.upload(b"pear,fruit\nleek,vegetable\n", path="/previews"))["header_in_doubt"]
    assert not ok(admin.upload(b"id,text\n1,hi\n", path="/previews"))["header_in_doubt"]


def test_points_after_a_pool_of_decimal_commas_mean_the_same_numbers(admin):
    sizes = ["1,5", "1,125", "1,375", "8,125", "8,375", "8,625"]
    kinds = ["small"] * 3 + ["large"] * 3
    commas = tsv(size=sizes, kind=kinds).replace("\t", ";").encode()
    pool, points = admin.create(commas, label_column="kind"), b"size\n1.250\n8.250\n"

    content, warnings = predict(admin, pool, points)
    assert [row["final_label"] for row in records(content)] == ["small", "large"]
    assert "was read as decimals" in warnings[0]
    append(admin, pool, points)
    assert [row["final_label"] for row in admin.export(pool)[6:]] == ["small", "large"]


def test_neither_an_append_nor_a_later_edit_shows_annotators_more(admin):
    first = tsv(text=SENTENCES[:8], n=[1.5, 2] * 4, old=["spam", "ham"] * 4).encode()
    pool = admin.create(first, labels=["spam", "ham"], encoder="tfidf")
    more = tsv(text=SENTENCES[8:], old=SENTENCES[8:], secret=SENTENCES[8:]).encode()
    columns = append(admin, pool, more)["columns"]
    assert [column["role"] for column in columns] == ["feature", "feature", "ignored", "ignored"]
    assert shown(admin, pool) == ["text", "n"]

    ok(admin.patch(f"/pools/{pool}", ignore_columns=["n"]))
    admin.prepared(pool)
    assert shown(admin, pool) == ["text"]
    ok(admin.patch(f"/pools/{pool}", display_columns=["text", "secret"]))
    assert shown(admin, pool) == ["text", "secret"]


def test_a_workbook_goes_out_and_other_sheets_are_reported_on_the_way_in(service, monkeypatch):
    admin, content = service.admin, tsv(code=["=1+1", "007"] * 2, x=[0.5, 9] * 2, k=[*"abab"])
    pool = admin.create(content.encode(), label_column="k")
    response = admin.get(f"/pools/{pool}/export.xlsx", labeling="latest")
    assert response.headers["content-type"].endswith("spreadsheetml.sheet")
    assert sheet(response.content)[1:3] == [
        ["=1+1", 0.5, "a", "a", "imported", 1],
        ["007", 9, "b", "b", "imported", 1],
    ]

    others = {f"{'猫' * 25}{n}": [["x"]] for n in range(9)}
    book = saved(workbook(data=[["code", "x"], ["007", 9]], **others).save)
    content, warnings = predict(admin, pool, book, "new.xlsx", "xlsx")
    assert sheet(content)[1][:3] == ["007", 9, "b"]
    assert warnings[0].startswith('Read only the sheet "data", and left out "猫')
    assert not list(service.context.scratch.iterdir())

    monkeypatch.setattr("app.api.download_routes._LONGEST_WARNINGS", 200)
    assert len(json.dumps(predict(admin, pool, book, "new.xlsx")[1])) <= 200
    monkeypatch.setattr("app.tables.excel_export.MOST_ROWS", 4)
    assert "Download the CSV" in refused(admin.get(f"/pools/{pool}/export.xlsx"), 413)


def test_pictures_with_a_table_are_told_apart_by_both(admin):
    kinds = ["mole", "dove", "bear", "swan"]

    def zoo(rows):
        """The picture tells light from dark, and only the table tells small from large."""
        files, lines = {}, ["file,size,kind"]
        for row in rows:
            size = ("small", "large")[row // 2 % 2]
            image = Image.new("L", (4, 4), 20 + 200 * (row % 2) + row)
            files[f"{row}.png"] = saved(partial(image.save, format="PNG"))
            lines.append(f"{row}.png,{size}," + (kinds[row % 4] if row < 16 else ""))
        return zipped(files | {"about.csv": "\n".join(lines)})

    options = {"image_table": "auto", "label_column": "kind", "encoder": "pixels"}
    pool = admin.create(zoo(range(24)), filename="a.zip", **options)
    exported = admin.export(pool)
    assert list(exported[0])[:4] == ["path", "file", "size", "kind"]
    assert [row["final_label"] for row in exported] == kinds * 6
    content, _ = predict(admin, pool, zoo(range(24, 28)), "new.zip")
    assert [row["final_label"] for row in records(content)] == kinds
    assert shown(admin, pool) == ["size"]


def test_predictions_name_the_pictures_that_they_left_out(admin):
    images = {f"{n}.png": picture("PNG", (4 + n, 4)) for n in range(4)}
    pool = admin.create(zipped(images), filename="a.zip", labels=["a", "b"], encoder="pixels")
    admin.label(pool, "abab", 2)
    content, warnings = predict(admin, pool, zipped(images | {"cut.png": b"\x89PNG"}), "new.zip")
    assert (len(records(content)), warnings) == (4, ['Left out 1 damaged image: "cut.png".'])
