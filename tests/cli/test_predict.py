"""`fewlabel predict`, on the model files that were released. It needs no server."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook

from app.errors import Invalid, Problem, TooLarge
from app.learners.classifier_arrays import KINDS
from app.services.model_files import trained_model
from app.services.model_files.model_format import FORMAT
from tests.support.client import records
from tests.support.model_pools import Rows, files_of, manifest_of, plane, predict
from tests.support.samples import as_csv, as_npy

RELEASED = {
    path.stem: files_of(path.read_bytes())
    for path in sorted(Path(__file__).parent.glob("released_models/*.zip"))
}
MODEL, ROWS = RELEASED["1-vote"]["model.zip"], plane(12, 1)
SETS = RELEASED["1-sets"]["model.zip"]


def zipped(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, held in files.items():
            if held is not None:
                archive.writestr(name, held)
    return content.getvalue()


def with_file(name, content, model=MODEL):
    return zipped(files_of(model) | {name: content})


def with_fields(model=MODEL, **fields):
    return with_file("model.json", json.dumps(manifest_of(model) | fields), model)


def with_array(name, change, model=MODEL):
    """The manifest lists the changed array, so only its meaning is wrong."""
    files, manifest = files_of(model), manifest_of(model)
    array = change(np.load(io.BytesIO(files[f"{name}.npy"])))
    manifest["arrays"][name] = {"dtype": array.dtype.name, "shape": array.shape}
    np.save(content := io.BytesIO(), array)
    return zipped(files | {f"{name}.npy": content.getvalue(), "model.json": json.dumps(manifest)})


def with_a_flipped_bit():
    content = bytearray(MODEL)
    content[MODEL.index(files_of(MODEL)["classifier/points.npy"]) + 200] ^= 1
    return bytes(content)


def cells(content):
    """The labels exactly, and the probabilities as numbers, which another CPU may round apart."""
    return [
        float(cell) if name.startswith(("probability_", "label_confidence")) else cell
        for row in records(content)
        for name, cell in row.items()
    ]


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_model_labels_its_rows_as_it_did(tmp_path, name):
    case = RELEASED[name]
    file = "rows.csv" if "rows.csv" in case else "rows.zip"
    rows = Rows(case[file], [], file, case.get("vectors.npy"))

    labeled = predict(tmp_path, case["model.zip"], rows, "--details").stdout_bytes

    assert list(records(labeled)[0]) == list(records(case["expected.csv"])[0])
    assert cells(labeled) == pytest.approx(cells(case["expected.csv"]), abs=2e-3)


def test_every_kind_of_the_current_format_has_a_released_model():
    manifests = [manifest_of(case["model.zip"]) for case in RELEASED.values()]
    assert {each["kind"] for each in manifests if each["format"] == FORMAT} == KINDS.keys()


POINTS = "classifier/points.npy"
FAULTS = {
    "rows for a model": (ROWS.content, "not a fewlabel model"),
    "another zip": (zipped({"a.txt": "a"}), "not a fewlabel model"),
    "cut off": (MODEL[:-100], "damaged: it is not a whole zip"),
    "a flipped bit": (with_a_flipped_bit(), "damaged: .*points.npy.* checksum"),
    "an array is gone": (with_file(POINTS, None), "damaged: .*points.npy. is missing"),
    "another array": (with_file(POINTS, as_npy(np.ones((2, 2)))), "is not the array"),
    "a pickle": (with_file(POINTS, pickle.dumps([1.0])), "does not begin as an array"),
    "objects": (with_array("classifier/labels", lambda a: a.astype(object)), "other than numbers"),
    "too few labels": (with_array("classifier/labels", lambda a: a[1:]), "a row for each label"),
    "no such label": (with_array("classifier/labels", lambda a: a + 1), "that it does not name"),
    "no numbers": (with_array("classifier/points", lambda a: a * np.nan), "damaged: .* not finite"),
    "too sure": (with_array("classifier/confidence", lambda a: a + 1), "damaged: .* from 0 to 1"),
    "no JSON": (with_file("model.json", "{"), "damaged: model.json is not JSON"),
    "the wrong kind": (with_fields(kind="search"), "not of the kind search"),
    "a newer format": (with_fields(format=FORMAT + 1), f"newer fewlabel.* format {FORMAT + 1}"),
    "a newer kind": (with_fields(kind="spans", labels=[]), 'newer fewlabel.* kind "spans"'),
    "a newer task": (with_fields(task="boxes"), 'newer fewlabel.* task "boxes"'),
    "a newer field": (with_fields(thresholds=[0.5]), 'newer fewlabel.* field "thresholds"'),
    "a vote on sets": (with_fields(task="multi_label"), "vote cannot do the task multi_label"),
    "no separator": (with_fields(SETS, label_separator=None), "damaged: .* needs one"),
    "a separator in a label": (with_fields(SETS, label_separator="e"), "damaged: .* label holds"),
    "no such set": (with_array("classifier/labels", lambda a: a + 1, SETS), "does not name"),
    "narrow sets": (with_array("classifier/sets", lambda a: a[:, 1:], SETS), "to each label"),
    "one offset": (with_array("classifier/stack.offsets", lambda a: a[:1], SETS), "do not fit the"),
    "no weights": (
        with_array("classifier/stack.weights", lambda a: a * np.nan, SETS),
        "not finite",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unsound_model_is_refused_with_the_cause_and_the_output_stays(tmp_path, fault):
    (model, cause), output = FAULTS[fault], tmp_path / "labeled.csv"
    output.write_text("earlier work")

    with pytest.raises(Invalid, match=cause):
        predict(tmp_path, model, ROWS, "--output", output)

    assert output.read_text() == "earlier work"
    assert {path.name for path in tmp_path.iterdir()} == {"model.zip", "rows.csv", "labeled.csv"}


def test_a_model_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWLABEL_MAX_UNPACKED_BYTES", "1000")
    with pytest.raises(TooLarge, match=r"The model unpacks .* FEWLABEL_MAX_UNPACKED_BYTES"):
        predict(tmp_path, MODEL, ROWS)


def test_a_model_that_was_unpacked_and_zipped_again_still_works(tmp_path):
    again = zipped({f"model/{n}": c for n, c in files_of(MODEL).items()}, zipfile.ZIP_DEFLATED)
    labeled = records(predict(tmp_path, again, ROWS).stdout_bytes)
    assert [row["final_label"] for row in labeled] == ROWS.truth


def test_the_output_s_extension_gives_its_format(tmp_path):
    predict(tmp_path, MODEL, ROWS, "--output", tmp_path / "labeled.jsonl")
    predict(tmp_path, MODEL, ROWS, "--output", tmp_path / "labeled.xlsx")

    lines = (tmp_path / "labeled.jsonl").read_text().splitlines()
    assert [json.loads(line)["final_label"] for line in lines] == ROWS.truth
    header, *rows = load_workbook(tmp_path / "labeled.xlsx").active.values
    assert [row[header.index("final_label")] for row in rows] == ROWS.truth


@pytest.mark.parametrize(
    ("output", "cause"),
    [("rows.csv", "one of the inputs"), ("a.txt", "give --format"), ("no/a.csv", "no folder")],
)
def test_an_output_that_cannot_be_right_is_refused(tmp_path, output, cause):
    with pytest.raises(Invalid, match=cause):
        predict(tmp_path, MODEL, ROWS, "--output", tmp_path / output)
    assert (tmp_path / "rows.csv").read_bytes() == ROWS.content


def test_columns_are_matched_by_name_and_a_missing_feature_is_refused(tmp_path):
    swapped = as_csv(["y", "note", "x"], [[r["y"], "=1+1", r["x"]] for r in records(ROWS.content)])

    labeled = records(predict(tmp_path, MODEL, Rows(swapped, [])).stdout_bytes)

    assert [(r["note"], r["final_label"]) for r in labeled] == [("'=1+1", t) for t in ROWS.truth]
    with pytest.raises(Problem, match='"y"'):
        predict(tmp_path, MODEL, Rows(as_csv(["x", "z"], [[1, 2]]), []))


def test_a_feature_without_any_value_gets_a_warning(tmp_path):
    assert 'a value in "y"' in predict(tmp_path, MODEL, Rows(b"x,y\n1,\n2,NA\n", [])).stderr
    assert "a value in" not in predict(tmp_path, MODEL, Rows(b"x,y\n1,\n2,3\n", [])).stderr


@pytest.mark.parametrize("name", ["1-vote", "1-records"])
def test_rows_unlike_the_pool_get_the_confidence_of_a_blind_guess(tmp_path, name):
    case = RELEASED[name]
    far = b"x,y\n900,-900\n" if name == "1-vote" else b"size;day;shade\n9000;13/01/1900;new\n"

    result = predict(tmp_path, case["model.zip"], Rows(far, []))

    (row,) = records(result.stdout_bytes)
    assert float(row["label_confidence"]) == pytest.approx(1 / 3, abs=1e-3)
    assert "1 of 1 rows is unlike any in the pool" in result.stderr


def test_a_file_of_many_batches_gets_the_labels_of_one(tmp_path, monkeypatch):
    rows, sizes, label = plane(600, 1), [], trained_model.Classifier.label
    whole = predict(tmp_path, MODEL, rows, "--details").stdout_bytes

    def counting(classifier, points, *rest):
        sizes.append(len(points))
        return label(classifier, points, *rest)

    monkeypatch.setattr(trained_model, "BATCH_ROWS", 1)
    monkeypatch.setattr(trained_model.Classifier, "label", counting)
    in_batches = predict(tmp_path, MODEL, rows, "--details").stdout_bytes

    assert max(sizes) < sum(sizes) == 600
    assert cells(in_batches) == pytest.approx(cells(whole), abs=2e-3)
