"""Parquet, RIS and folders of pictures, each read back by another program than ours."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import rispy
from PIL import Image

from app.arrays import UNKNOWN
from app.tables.export_formats import Finals
from app.tables.folder_export import folder_names, write_folders
from app.tables.labeled_rows import LabeledRows
from app.tables.parquet_export import write_parquet
from app.tables.ris_export import write_ris
from tests.support.archives import files_of, zip_of
from tests.support.samples import as_csv, pictures

LABELS = ["cat", "dog", "unused"]
SETS = [[], ["dog"], ["cat", "dog"]]
REFERENCE = """TY  - JOUR
AU  - Müller, A.
AU  - Doe, J.
T1  - Cats; and dogs
AB  - It runs
over two lines.
KW  - pets
KW  - fur
ZZ  - unheard of
ER  -
"""


def labeled(upload, answers=None, written=LABELS[:2]):
    answers = np.array(answers or [0] * upload.table.rows)
    finals = Finals(list(map(str, written)), answers, ["human"], answers * 0, answers * 0 + 0.5)
    if not isinstance(written[0], str):
        finals.lists, finals.all_labels = written, LABELS
    return LabeledRows(upload.table, lambda: upload.blocks, lambda: upload.pictures, finals, LABELS)


@pytest.fixture
def written(tmp_path):
    def write(writer, rows, *options):
        writer(path := tmp_path / "export", rows, *options)
        return path.read_bytes()

    return write


@pytest.fixture
def parquet(written):
    return lambda *given: pq.read_table(io.BytesIO(written(write_parquet, labeled(*given))))


def features(table):
    return json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]


def own(table):
    return {name: table[name].to_pylist() for name in table.column_names[:-3]}


def test_a_label_is_a_class_of_all_of_the_pool_s_labels(upload, parquet):
    table = parquet(upload("text,final_label\na,x\nb,y\nc,z\n"), [1, UNKNOWN, 0])
    assert table.to_pydict() == {
        "text": ["a", "b", "c"],
        "final_label_input": ["x", "y", "z"],
        "final_label": [1, None, 0],
        "label_source": ["human", None, "human"],
        "label_confidence": [0.5, None, 0.5],
    }
    assert features(table)["final_label"] == {"names": LABELS, "_type": "ClassLabel"}
    assert features(table)["label_confidence"] == {"dtype": "float64", "_type": "Value"}


def test_several_labels_are_a_list_of_classes(upload, parquet):
    table = parquet(upload("text\na\nb\nc\n"), [2, 0, UNKNOWN], SETS)
    assert table["final_label"].to_pylist() == [[0, 1], [], None]
    assert features(table)["final_label"]["feature"] == {"names": LABELS, "_type": "ClassLabel"}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "-3"], [1, None, -3]),
        (["1", "2.5", "1e-300"], [1.0, 2.5, 1e-300]),
        (["9007199254740993", "1", "2"], [9007199254740993, 1, 2]),
        (["1.000000000000000056e-01", "1", "2"], [0.1, 1.0, 2.0]),
        (["9007199254740993", "1.5", "2"], None),
        (["9007199254740993.0", "1.5", "2"], None),
        (["99999999999999999999", "1", "2"], None),
        (["0.12345678901234567890123", "1", "2"], None),
        (["1e999", "1", "2"], None),
        (["007", "12", "13"], None),
        (["1.5", "NA", "2.5"], None),
        (["=1+1", " a ", ""], None),
    ],
)
def test_a_column_is_of_numbers_only_if_no_cell_is_changed(upload, parquet, cells, values):
    found = own(parquet(upload(as_csv(["text", "x"], [["a", cell] for cell in cells]))))["x"]
    assert repr(found) == repr(values or cells)


def test_each_file_s_decimal_mark_holds_across_row_groups(upload, parquet, monkeypatch):
    monkeypatch.setattr("app.tables.parquet_export.GROUP_BYTES", 1)
    first = upload("text;x\na;1,5\nb;1.500\n")
    both = first.grown(upload("text,x,more\nc,2.25,new\nd,1.500,\n", like=first.table))
    table = parquet(both, [0, 1, 1, 0])
    assert own(table)["x"] == [1.5, 1500, 2.25, 1.5]
    assert own(table)["more"][2:] == ["new", ""]
    assert table["final_label"].to_pylist() == [0, 1, 1, 0]


def test_typed_cells_keep_their_types(upload, parquet):
    kept = {
        "code": ["12", "13"],
        "n": [1, None],
        "yes": [True, False],
        "tags": [["a", "1"], []],
        "vector": [[1, 0.5], None],
    }
    other = {"mixed": [1, "a"], "meta": [{"a": 1}, {}], "odd": [[1, "a"], [True]]}
    rows = [{name: cells[at] for name, cells in (kept | other).items()} for at in range(2)]
    assert own(parquet(upload(json.dumps(rows), "pool.json"))) == kept | {
        "mixed": ["1", "a"],
        "meta": ['{"a":1}', "{}"],
        "odd": ['[1,"a"]', "[true]"],
    }


@pytest.mark.parametrize("dtype", ["uint8", "float32", ">f8"])
def test_an_array_keeps_its_numbers(upload, parquet, dtype):
    array = (np.arange(6).reshape(3, 2) * 1.1).astype(dtype)
    assert list(own(parquet(upload(array, "pool.npy"))).values()) == array.T.tolist()


def test_pictures_and_classes_survive_a_second_round(upload, written, parquet, monkeypatch):
    monkeypatch.setattr("app.tables.parquet_export.GROUP_BYTES", 100)
    zipped = pictures(5, (4, 4))
    first = written(write_parquet, labeled(upload(zipped, "pool.zip"), [0, 1, 1, 0, 1]))
    assert pq.read_metadata(io.BytesIO(first)).num_row_groups > 1

    table = parquet(upload(first, "pool.parquet"))

    assert table["image"].to_pylist() == [
        {"bytes": data, "path": f"{row}-{name}"}
        for row, (name, data) in enumerate(files_of(zipped).items())
    ]
    assert features(table)["image"] == {"_type": "Image"}
    assert table["final_label_input"].to_pylist() == [0, 1, 1, 0, 1]
    assert features(table)["final_label_input"]["names"] == LABELS
    assert table.schema.field("path").type == pa.string()


def references(content):
    return rispy.loads(content.decode().replace("\r\n", "\n"))


def test_a_reference_keeps_its_fields_and_gains_its_label(upload, written):
    found = references(written(write_ris, labeled(upload(REFERENCE * 2), [1, UNKNOWN])))
    assert found[1] == {
        "type_of_reference": "JOUR",
        "authors": ["Müller, A.", "Doe, J."],
        "title": "Cats; and dogs",
        "abstract": "It runs over two lines.",
        "keywords": ["pets", "fur"],
        "unknown_tag": {"ZZ": ["unheard of"]},
    }
    assert found[0] == found[1] | {
        "keywords": ["pets", "fur", "final_label: dog"],
        "notes": ["label_source: human", "label_confidence: 0.5"],
    }


def test_an_earlier_export_s_label_is_not_taken_for_the_new_ones(upload, written):
    first = written(write_ris, labeled(upload(REFERENCE)))
    (found,) = references(written(write_ris, labeled(upload(first), [2], SETS)))
    assert found["keywords"][2:] == [
        "final_label_input: cat",
        "final_label: cat",
        "final_label: dog",
    ]
    assert found["notes"][0] == "label_source_input: human; label_confidence_input: 0.5"


def test_no_cell_or_column_of_an_appended_file_becomes_a_tag(upload, written):
    pool = upload(REFERENCE)
    added = upload(as_csv(["title", "ER"], [["a\nER  - \nTY  - BOOK", "b"]]), like=pool.table)
    _, found = references(written(write_ris, labeled(pool.grown(added))))
    assert (found["type_of_reference"], found["title"]) == ("GEN", "a ER  -  TY  - BOOK")
    assert found["notes"][0] == "ER: b"


def test_a_picture_is_in_the_folder_of_each_of_its_labels(upload, written):
    zipped = pictures(4, (4, 4))
    rows = labeled(upload(zipped, "pool.zip"), [2, 1, 0, UNKNOWN], SETS)
    files, given = files_of(written(write_folders, rows, False)), files_of(zipped)
    assert files.pop("export.csv").startswith(b"path,final_label,")
    assert files == {
        "cat/0-0.png": given["0.png"],
        "dog/0-0.png": given["0.png"],
        "dog/1-1.png": given["1.png"],
        "_none/2-2.png": given["2.png"],
        "_unlabeled/3-3.png": given["3.png"],
    }


def test_a_picture_s_name_is_unique_and_tells_its_format(upload, written):
    Image.new("RGB", (4, 4)).save(bitmap := io.BytesIO(), "BMP")
    names = ["a/x.bmp", "b/x.bmp", "c\\..\\what?.v2.bmp"]
    rows = labeled(upload(zip_of(dict.fromkeys(names, bitmap.getvalue())), "pool.zip"))
    rows = replace(rows, labels=["../up"], finals=replace(rows.finals, names=["../up"]))
    with zipfile.ZipFile(io.BytesIO(written(write_folders, rows, False))) as zipped:
        assert zipped.namelist()[:3] == ["_up/0-x.png", "_up/1-x.png", "_up/2-what_.v2.png"]
        assert Image.open(zipped.open("_up/0-x.png")).format == "PNG"


def test_every_label_gets_a_folder_of_its_own_on_any_system():
    expected = {
        "a/b": "a_b_2",
        "a_b": "a_b",
        "Cat": "Cat",
        "cat": "cat_2",
        "..": "_",
        "?": "label_2",
        ".net": "_net",
        "__label__x": "_label__x",
        "etc.": "etc_",
        "NUL": "NUL_",
        "aux.in": "aux_.in",
        "_none": "_none_2",
        "export.csv": "export.csv_2",
        "猫" * 200: "猫" * 33,
    }
    assert folder_names(list(expected)) == expected
