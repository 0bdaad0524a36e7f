import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.arrays import UNKNOWN
from app.tables.export_formats import Finals, csv_lines, csv_rows, guarded
from app.tables.table import Block

ADDED = ["final_label", "label_source", "label_confidence"]
AWKWARD = ["00123", "NA", "null", "9007199254740993", "1.10", "😀", "שלום", " pad ", "=1+1", "#"]
CELLS = st.sampled_from(AWKWARD) | st.text(',;\t"\r\n a1\\', max_size=6) | st.text(max_size=12)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(CELLS, inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.slow
@given(
    cells=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_csv_cell_comes_back_as_it_went_in(upload, cells, delimiter, quoting, encoding):
    rows = [["id", "text", " Note "], *([str(n), *pair] for n, pair in enumerate(cells))]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    read = upload(file.getvalue().encode(encoding))
    assert [row[:-3] for row in read.csv()] == rows
    assert [list(record.values())[:-3] for record in read.jsonl()] == rows[1:]


@given(st.lists(st.dictionaries(CELLS.filter(str.strip), JSON_VALUES, max_size=3), max_size=5))
def test_every_json_value_comes_back_with_its_type(upload, records):
    records = [{"id": 0}, *records]
    exported = upload("\n".join(map(json.dumps, records)), "a.jsonl").jsonl()
    kept = [{key: row[key] for key in row if key not in ADDED} for row in exported]
    assert json.dumps(kept, sort_keys=True) == json.dumps(records, sort_keys=True)


def test_json_numbers_keep_their_spelling(upload):
    read = upload('{"a": 1.10, "b": [1E5], "c": 9007199254740993}', "a.jsonl")
    assert list(read.jsonl(parse_float=str)[0].values())[:3] == ["1.10", ["1E5"], 2**53 + 1]
    assert read.csv()[1][:3] == ["1.10", "[1E5]", "9007199254740993"]


def test_each_row_gets_its_own_label_across_blocks(upload):
    read = upload("n\n" + "".join(f"{n}\n" for n in range(600)))
    rows = np.arange(600)
    finals = Finals(["a", "b", "c"], rows % 3, ["human", "propagated"], rows % 2, rows / 1000)
    assert read.csv(finals=finals) == [
        ["n", *ADDED],
        *([str(n), "abc"[n % 3], finals.source_names[n % 2], str(n / 1000)] for n in range(600)),
    ]


def test_a_row_with_no_label_has_empty_cells(upload):
    read = upload("text\nhi\n")
    finals = Finals(["a"], np.array([UNKNOWN]), ["human"], np.array([0]), np.array([np.nan]))
    assert read.csv(finals=finals)[1] == ["hi", "", "", ""]
    assert read.jsonl(finals) == [{"text": "hi"} | dict.fromkeys(ADDED)]


@pytest.mark.parametrize("cell", ["=1+1", "+a", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "＝1"])
def test_formulas_are_guarded(cell):
    assert guarded(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1.5", "+7", "-1,5", "-1e-3", "-5%", "a=b", "", " pad", "'x"])
def test_numbers_and_plain_text_are_not_guarded(cell):
    assert guarded(cell) == cell


def test_the_guard_covers_cells_headers_and_labels_unless_verbatim(upload):
    read = upload("=name,n\n@cell,-1.5\n")
    finals = read.finals("=label")
    assert [row[:3] for row in read.csv(False, finals)] == [
        ["'=name", "n", "final_label"],
        ["'@cell", "-1.5", "'=label"],
    ]
    assert read.csv(True, finals)[1][:3] == ["@cell", "-1.5", "=label"]
    assert read.jsonl(finals)[0]["=name"] == "@cell"
    assert "would run as formulas" in read.warnings


def test_input_columns_give_way_to_the_exports_own(upload):
    read = upload("id,final_label,final_label_input\n1,a,b\n")
    names = ["id", "final_label_input_input", "final_label_input", *ADDED]
    assert read.csv()[0] == list(read.jsonl()[0]) == names
    assert 'exported as "final_label_input_input"' in read.warnings


def test_repeated_and_empty_names_are_unchanged_in_csv_and_distinct_in_json(upload):
    read = upload(",a,a\n0,1,2\n")
    assert read.csv()[0][:3] == ["", "a", "a"]
    assert list(read.jsonl()[0])[:3] == ["column_1", "a", "a_2"]


def test_an_array_comes_back_at_its_own_precision(upload):
    array = np.random.default_rng(0).normal(size=(5, 3)).astype(np.float32)
    read = upload(array)
    assert np.array_equal(np.float32([row[:3] for row in read.csv()[1:]]), array)
    assert np.array_equal(np.float32([list(row.values())[:3] for row in read.jsonl()]), array)


@given(st.lists(st.tuples(CELLS | st.text("\0 =-1", max_size=4), CELLS), min_size=1, max_size=4))
def test_csv_rows_are_what_the_csv_module_makes_of_the_guarded_cells(upload, rows):
    table, zeros = upload(b"a,b\nx,y\n").table, np.zeros(len(rows), int)
    finals = Finals(['=a,"b"'], zeros, ["human"], zeros, np.ones(len(rows)))
    written = b"".join(csv_rows(table, [Block.of_text(rows, [])], finals, verbatim=False))
    assert written == csv_lines(map(guarded, [*row, '=a,"b"', "human", "1.0"]) for row in rows)
