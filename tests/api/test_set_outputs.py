"""Details, predictions and every form of the export, where a row has several labels."""

import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import rispy
from python_calamine import CalamineWorkbook

from app.errors import Unverified
from tests.support.archives import files_of, imported, saved
from tests.support.client import ok, records, refused
from tests.support.evidence import evidence_of, verify
from tests.support.model_pools import Rows, answered, from_route, manifest_of, model_of, predict
from tests.support.samples import LABELS, as_csv, pictures, tagged
from tests.tables.test_tool_exports import features

CONTENT, TRUTH = tagged(64)


def download(admin, pool, format, **options):
    ok(response := admin.get(f"/pools/{pool}/export.{format}", **options))
    return response.content


def lines_of(content):
    return list(map(json.loads, content.splitlines()))


def table_of(content):
    return pq.read_table(io.BytesIO(content))


def with_known(count):
    """The file with a column of so many first rows' sets."""
    cells = [json.dumps(labels) if row < count else "" for row, labels in enumerate(TRUTH)]
    rows = zip(records(CONTENT), cells, strict=True)
    return as_csv([*"xyz", "known"], [[*row.values(), cell] for row, cell in rows])


def create(admin, labels=LABELS):
    return admin.create(with_known(48), labels=labels, multi_label=True, label_column="known")


def test_the_details_have_a_set_and_a_probability_for_each_label_in_every_form(admin):
    pool = create(admin)
    slip, ticked = TRUTH.index(LABELS), TRUTH.index([], 48)
    ok(admin.put(f"/pools/{pool}/rows/{slip}/label", labels=["red"]))
    ok(admin.post(f"/pools/{pool}/bulk-labels", rows=[ticked], label="red"))

    lines = lines_of(download(admin, pool, "jsonl", details=True))

    assert [line["machine_label"] for line in lines] == TRUTH
    assert lines[slip]["final_label"] == lines[ticked]["final_label"] == ["red"]
    chances = [[line[f"probability_{label}"] for label in LABELS] for line in lines]
    assert np.array_equal(np.round(chances), [[it in labels for it in LABELS] for labels in TRUTH])
    for line, own in zip(lines, np.array(chances), strict=True):
        if line["label_source"] == "propagated":
            assert np.maximum(own, 1 - own).min() >= line["label_confidence"] - 1e-4
    joined = [(";".join(it["final_label"]), ";".join(it["machine_label"])) for it in lines]
    rows = admin.export(pool, details=True)
    assert [(row["final_label"], row["machine_label"]) for row in rows] == joined
    book = CalamineWorkbook.from_filelike(io.BytesIO(download(admin, pool, "xlsx", details=True)))
    _, *cells = book.get_sheet_by_index(0).to_python()
    assert [(row[4], row[7]) for row in cells] == joined
    assert [row[8:] for row in cells] == chances
    table = table_of(download(admin, pool, "parquet", details=True))
    for name in ("final_label", "machine_label"):
        assert features(table)[name]["feature"] == {"names": LABELS, "_type": "ClassLabel"}
        found = [[LABELS[at] for at in cell] for cell in table[name].to_pylist()]
        assert found == [line[name] for line in lines]


def test_with_many_labels_the_details_have_the_best_three_as_single_labels(admin):
    labels = [*(f"unused {n}" for n in range(62)), *LABELS]
    pool = create(admin, labels)

    lines = lines_of(download(admin, pool, "jsonl", details=True))

    assert [line["machine_label"] for line in lines] == TRUTH
    for line, truth in zip(lines, TRUTH, strict=True):
        assert {line[f"best_label_{n + 1}"] for n in range(len(truth))} == set(truth)
    best = table_of(download(admin, pool, "parquet", details=True))["best_label_1"]
    assert [labels[at] for at in best.to_pylist()] == [line["best_label_1"] for line in lines]


def test_new_rows_get_sets_and_the_model_file_holds_no_record_of_the_answers(admin, tmp_path):
    pool, (new, truth) = create(admin), tagged(8, seed=1)
    ok(admin.put(f"/pools/{pool}/rows/0/label", labels=(odd := sorted({*LABELS} - {*TRUTH[0]}))))
    rows = Rows(new + CONTENT.splitlines()[1] + b"\n900,-900,900\n", [])
    model = model_of(admin, pool)

    labeled = predict(tmp_path, model, rows, "--details", "--format", "jsonl").stdout_bytes

    assert labeled == from_route(admin, pool, rows, "details=true&format=jsonl")
    *fresh, copy, far = lines_of(labeled)
    assert [(it["final_label"], it["machine_label"]) for it in fresh] == [(t, t) for t in truth]
    assert (sorted(copy["final_label"]), copy["label_confidence"]) == (odd, 1)
    assert [copy[f"probability_{label}"] for label in LABELS] == [it in odd for it in LABELS]
    assert far["label_confidence"] <= 1 / 2**3
    manifest, export = manifest_of(model), admin.export(pool)
    assert manifest["card"]["rows_by_label"] == {
        label: sum(label in row["final_label"] for row in export) for label in LABELS
    }
    own = {
        name.removeprefix("classifier/stack.") for name in manifest["arrays"] if "stack." in name
    }
    assert {name.split(".")[0] for name in own} == {
        *("view", "centers", "signs", "coefficients", "usual", "weights", "offsets")
    }


def test_new_rows_do_not_borrow_the_words_of_pool_rows(admin, monkeypatch):
    chosen = []

    def words_if_any(_pool, views, *_):
        chosen.append("words" if "words" in views else "main")
        return {chosen[-1]: 1.0}, 0.15

    monkeypatch.setattr("app.learners.models.set_fitting.weigh_for", words_if_any)
    manifest = manifest_of(model_of(admin, answered(admin, "sets")[0]))
    assert "words" in chosen
    assert [name for name in manifest["arrays"] if "words" in name] == []


def test_another_model_s_sets_alone_give_a_model(admin, tmp_path):
    options = {"labels": LABELS, "multi_label": True, "prediction_column": "known"}
    pool = admin.create(with_known(64), **options)
    rows = Rows(b"x,y,z,known\n12,0,12,red;blue\n", [])
    (row,) = records(predict(tmp_path, model_of(admin, pool), rows).stdout_bytes)
    assert row["final_label"] == "red;blue"


def test_references_get_a_keyword_for_each_label(admin):
    topics = ["cats purr", "dogs bark", "cats chase dogs", "rain falls"]
    file = "".join(f"TY  - JOUR\nTI  - {topic}\nER  - \n" for topic in topics).encode()
    pool = admin.create(file, labels=["cat", "dog"], multi_label=True, encoder="tfidf")
    truth = [["cat"], ["dog"], ["cat", "dog"], []]
    admin.label(pool, truth)

    found = rispy.loads(download(admin, pool, "ris", details=True).decode().replace("\r\n", "\n"))

    keywords = [[f"final_label: {label}" for label in labels] for labels in truth]
    assert [each.get("keywords", []) for each in found] == keywords
    assert all("label_source: human" in each["notes"] for each in found)


def test_a_row_with_none_of_the_labels_differs_from_one_of_which_nothing_is_known(admin):
    pool = admin.create(pictures(3, (8, 8)), labels=LABELS, multi_label=True, encoder="pixels")
    unlabeled = {f"_unlabeled/{row}-{row}.png" for row in range(3)}
    assert files_of(download(admin, pool, "zip")).keys() == {*unlabeled, "export.csv"}
    table = table_of(download(admin, pool, "parquet", details=True))
    assert features(table)["final_label"]["feature"]["names"] == LABELS
    for name in ("final_label", "machine_label", "probability_red"):
        assert table[name].to_pylist() == [None] * 3
    assert "no labels to learn from" in refused(admin.get(f"/pools/{pool}/model.zip"), 409)

    admin.label(pool, [[], ["blue"], ["red", "blue"]])

    folders = {"_none/0-0.png", "blue/1-1.png", "blue/2-2.png", "red/2-2.png", "export.csv"}
    assert files_of(download(admin, pool, "zip")).keys() == folders
    assert table_of(download(admin, pool, "parquet"))["final_label"].to_pylist() == [
        [],
        [2],
        [0, 2],
    ]


def test_an_export_whose_labels_are_lists_is_verified(admin, tmp_path):
    pool = imported(admin, saved("sets"))
    evidence = evidence_of(admin, pool)
    exports = {it: download(admin, pool, it, details=True) for it in ("jsonl", "parquet", "xlsx")}
    for format, export in exports.items():
        assert "Verified" in verify(tmp_path, evidence, export, f"export.{format}")

    def changed(old, new):
        old, new = (b'"final_label": ' + cell for cell in (old, new))
        assert old in exports["jsonl"]
        export = exports["jsonl"].replace(old, new, 1)
        return verify(tmp_path, evidence, export, "export.jsonl")

    assert "Verified" in changed(b'["blue", "pink"]', b'["pink", "blue"]')
    with pytest.raises(Unverified, match=r'in 1 row.*"\[blue\]" for "\[blue\|pink\]"'):
        changed(b'["blue", "pink"]', b'["blue"]')
    with pytest.raises(Unverified, match=r'in 1 row.*"" for "\[\]"'):
        changed(b"[]", b"null")
    table = table_of(exports["parquet"])
    at, cells = table.column_names.index("final_label"), table["final_label"].to_pylist()
    cells[12] = [1]
    pq.write_table(table.set_column(at, table.field(at), [cells]), file := io.BytesIO())
    with pytest.raises(Unverified, match=r'in 1 row.* row 12 .*"\[blue\]" for'):
        verify(tmp_path, evidence, file.getvalue(), "export.parquet")
