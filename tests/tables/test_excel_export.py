import numpy as np
import openpyxl
import pytest
from python_calamine import load_workbook

from app.arrays import UNKNOWN
from app.errors import TooLarge
from app.tables.excel_export import LONGEST_CELL, check_fits_excel, write_xlsx
from app.tables.export_formats import Finals
from tests.tables.sample_files import jsonl


@pytest.fixture
def exported(tmp_path):
    def sheets(read, finals=None):
        write_xlsx(tmp_path / "a.xlsx", read.table, read.blocks, finals or read.finals())
        with load_workbook(tmp_path / "a.xlsx") as book:
            return [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]

    return sheets


def test_users_text_stays_text(upload, exported, tmp_path):
    cells = [
        "=1+1",
        "{=A1}",
        "@x",
        "00123",
        "1/2",
        "http://a.example",
        "<r><t>x</t></r>",
        "é😀\r\n",
        "_x0041_",
        " \x01",
    ]
    read = upload(jsonl({"=name": cell} for cell in cells))
    (rows,) = exported(read, read.finals("=label"))
    assert rows[0] == ["=name", "final_label", "label_source", "label_confidence"]
    assert rows[1:] == [[cell, "=label", "human", 1] for cell in cells]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for row in sheet["A:B"] for cell in row} == {"s"}


def test_numbers_are_numbers_by_their_own_files_marks_and_codes_stay_text(upload, exported):
    pool = upload("x;n\n2,075;9007199254740993\n-1,50;007\nNA;12\n")
    (rows,) = exported(pool.grown(upload("x,n\n2.075,1e3\n", like=pool.table)))
    assert [row[:2] for row in rows[1:]] == [
        [2.075, "9007199254740993"],
        [-1.5, "007"],
        ["NA", 12],
        [2.075, 1000],
    ]


def test_a_row_with_no_label_has_empty_cells(upload, exported):
    finals = Finals(["a"], np.array([UNKNOWN]), ["human"], np.array([0]), np.array([np.nan]))
    assert exported(upload("text\nhi\n"), finals)[0][1] == ["hi", "", "", ""]


def test_a_cell_that_is_too_long_says_so_and_is_whole_on_a_second_sheet(upload, exported):
    fitting, long = "x" * LONGEST_CELL, "😀" * LONGEST_CELL
    rows, rest = exported(upload(jsonl([{"text": fitting}, {"text": long}])))
    assert rows[1][0] == fitting
    assert rows[2][0].endswith('on the sheet "Long cells"]')
    assert (rest[1][:2], "".join(rest[1][2:])) == ([3, "text"], long)
    assert max(len(cell.encode("utf-16-le")) for cell in [rows[2][0], *rest[1][2:]]) <= 2 * 32_767


def test_more_rows_than_excel_opens_are_refused(upload):
    table = upload("text\nhi\n").table
    check_fits_excel(table.model_copy(update={"rows": 1_048_575}))
    with pytest.raises(TooLarge, match="Excel opens at most 1,048,576"):
        check_fits_excel(table.model_copy(update={"rows": 1_048_576}))
