import gzip

import pytest
from pydantic import ValidationError

from app.errors import Invalid
from app.tables.table import ReadOptions

CLEAN = "id,text\n1,Où est ma carte bancaire?\n2,Le café était très bon\n"
GRID = [["id", "text"], ["1", "Où est ma carte bancaire?"], ["2", "Le café était très bon"]]

SAVED = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "Windows code page": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "title": "Support tickets\n" + CLEAN,
    "padded title": "Support tickets,\n,\n" + CLEAN,
    "comments": "# Exported: today\n# By: me\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n2", "\n\n,\n  \n2") + "\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "trailing delimiter on data only": CLEAN.replace("?\n", "?,\n").replace("bon", "bon,"),
    "trailing delimiter on the header only": CLEAN.replace("text", "text,"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "padded names": CLEAN.replace("id,text", " id , text "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_saved_another_way_gives_the_same_rows(upload, way):
    assert upload(SAVED[way]).grid == GRID


@pytest.mark.parametrize(
    ("content", "grid"),
    [
        ('a,b\n1,"x\r\ny, ""z"""\n', [["a", "b"], ["1", 'x\r\ny, "z"']]),
        ('a,b\n1,5" nails\n2,6" nails\n', [["a", "b"], ["1", '5" nails'], ["2", '6" nails']]),
        ("#id,text\n#1,#love it\n", [["#id", "text"], ["#1", "#love it"]]),
        ('a, b\n1, "x, y"\n', [["a", "b"], ["1", "x, y"]]),
        ("1,5|2,5\n3,5|4,5\n", [["column_1", "column_2"], ["1,5", "2,5"], ["3,5", "4,5"]]),
        ("1,5;2,5\n3,5;4,5\n", [["column_1", "column_2"], ["1,5", "2,5"], ["3,5", "4,5"]]),
        ("a;b\n1,5;2,5\n", [["a", "b"], ["1,5", "2,5"]]),
        ("text,tags\nhi,a;b\nyo,c;d\n", [["text", "tags"], ["hi", "a;b"], ["yo", "c;d"]]),
        ("a,a,,a_2\n1,2,3,4\n", [["a", "a_3", "column_3", "a_2"], ["1", "2", "3", "4"]]),
        (",text\n0,hi\n1,yo\n", [["column_1", "text"], ["0", "hi"], ["1", "yo"]]),
        ("text,\nhi,a\nyo,b\n", [["text", "column_2"], ["hi", "a"], ["yo", "b"]]),
        ("text,spam\nhi,spam\nyo,ham\n", [["text", "spam"], ["hi", "spam"], ["yo", "ham"]]),
        ("town,2019,2020\nUlm,5,9\n", [["town", "2019", "2020"], ["Ulm", "5", "9"]]),
        ("0,1\n0.5,7\n", [["0", "1"], ["0.5", "7"]]),
        ("Made:,today\n\na,b,c\n1,2,3\n", [["a", "b", "c"], ["1", "2", "3"]]),
        ("My notes\n\ntext\nhi\nyo\n", [["text"], ["hi"], ["yo"]]),
        ('My notes\n""\ntext\nhi\n', [["text"], ["hi"]]),
        ('text\nhi\n""\nyo\n', [["text"], ["hi"], [""], ["yo"]]),
        ("text\nsame\nsame\n", [["text"], ["same"], ["same"]]),
    ],
)
def test_awkward_tables_are_read_as_meant(upload, content, grid):
    assert upload(content).grid == grid


@pytest.mark.parametrize("name", ["text", "Anliegen"])
@pytest.mark.parametrize(
    "cells",
    [
        ["Hello, world", "Bye, now", "Yes, sure"],
        ["Hi there", "Hello, world", "Bye, now", "Yes, sure"],
        ["one", "two", "a,b"],
        ["a, b, c", "d; e", "f|g", "no mark"],
        ["1,5", "2,25", "3,75"],
        ['"Great," she said', "plain", 'a "b", c'],
        ["#love this, really", "#sad"],
    ],
)
def test_one_column_keeps_its_unquoted_punctuation(upload, name, cells):
    assert upload("\n".join([name, *cells])).grid == [[name], *([cell] for cell in cells)]


@pytest.mark.parametrize(
    "content",
    [
        "5.1,3.5,setosa\n4.9,3.0,setosa\n",
        "1,2,3\n4,5,6\n",
        "1,hello,2\n2,bye,7\n",
        "ham\tSee you at noon\nham\tok\n",
        "fine,no\nawful,no\n",
        "Where is my card, please?\nI lost my phone today\n",
    ],
)
def test_a_first_row_of_data_is_kept_and_reported(upload, content):
    read = upload(content)
    assert (read.table.rows, read.table.columns[0]) == (2, "column_1")
    assert "set header_row to 1" in read.warnings


def test_a_header_that_nothing_confirms_is_reported(upload):
    assert "set header_row to 0" in upload("pear,fruit\nleek,vegetable\n").warnings


def test_a_clean_file_has_no_warnings_and_reports_what_was_detected(upload):
    table = upload(CLEAN).table
    assert table.warnings == []
    assert table.detected == {"encoding": "utf-8", "delimiter": ",", "header_row": 1}


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (SAVED["title"], 'Left out 1 row above the table: "Support tickets"'),
        (SAVED["blank rows"], "Left out 6 blank rows"),
        (SAVED["Windows code page"], "not UTF-8"),
        ("1,a;b\n2,c;d\n", 'Each of ";", "," could divide the cells'),
        (CLEAN + CLEAN, "Line 4 repeats the header"),
        ("name,n\na,1\nb,2\nTotal,3\n", "Line 4 looks like a row of totals"),
        ('id,text\n1,"a\n2,b"\n3,c\n', "joins lines 2 to 3"),
    ],
)
def test_what_was_left_out_or_doubted_is_reported(upload, content, warning):
    assert warning in upload(content).warnings


def test_options_override_detection(upload):
    content = "skip:this\nслово:b\n1:2\n".encode("koi8-r")
    read = upload(content, encoding="koi8-r", delimiter=":", header_row=2)
    assert read.grid == [["слово", "b"], ["1", "2"]]
    assert upload("a,b\n1,2\n", header_row=0).rows == [["a", "b"], ["1", "2"]]
    assert upload("1,2\n3,4\n", header_row=1).rows == [["3", "4"]]


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "hex"}, {"encoding": "idna"}, {"delimiter": "ab"}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_an_accent_far_down_a_plain_file_is_read(upload):
    content = "id,text\n" + f"1,{'plain words ' * 50}\n" * 500 + "2,naïve\n"
    assert upload(content).rows[-1] == ["2", "naïve"]


def test_a_cell_of_200_000_characters_is_kept(upload):
    assert upload(f'id,text\n1,"{"a," * 100_000}"\n').rows == [["1", "a," * 100_000]]


def test_quotes_in_unquoted_tsv_swallow_no_rows(upload):
    read = upload('id\ttext\n1\t"Hi there\n2\tplain\n3\tbye"\n', "pool.tsv")
    assert read.rows == [["1", '"Hi there'], ["2", "plain"], ["3", 'bye"']]
    assert "quote on line 2" in read.warnings


SWALLOWING = 'id,text\n1,"a\n2,b\n3,c"\n4,d\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,ok\n2,"open\n3,x\n', "quote on line 3 is never closed"),
        ('id,text\n1,"open\n2,"x, y"\n', "quote on line 2 closes in mid-cell on line 3"),
        ('text\n"open\nmore\n"x, y"\n', "quote on line 2 closes in mid-cell on line 4"),
        (SWALLOWING, "joins lines 2 to 4"),
        ('id,text\n1,"a\nb"\n2,x,y\n', "Line 4 has 3 cells, but the header on line 1 has 2"),
        ("id,text\n1,a, b\n2,c, d\n", "Line 2 has 3 cells"),
        ("text,label\na, b,x\nc, d,y\n", "Line 2 has 3 cells"),
        ("id,text,label\n1,a,\n2,b,\n3,c, d,\n", "Line 4 has 4 cells"),
        ("id,text,n\n1,a,5\n2,b\n", "Line 3 has 2 cells"),
        ("id,text\n", "only the header"),
        ("", "empty"),
        ("\n,,\n", "no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(upload, content, message):
    with pytest.raises(Invalid, match=message):
        upload(content)


def test_naming_the_delimiter_accepts_a_cell_that_looks_like_rows(upload):
    assert upload(SWALLOWING, delimiter=",").rows == [["1", "a\n2,b\n3,c"], ["4", "d"]]


def test_bytes_outside_the_given_encoding_name_their_line(upload):
    with pytest.raises(Invalid, match="Line 2 is not utf-8"):
        upload(SAVED["Windows code page"], encoding="utf-8")


def test_a_header_row_that_is_not_there_is_refused(upload):
    with pytest.raises(Invalid, match="header_row is 9"):
        upload(CLEAN, header_row=9)


def test_a_text_file_has_one_row_a_line_and_no_header(upload):
    read = upload('Hello, world\r\n\r\n"Bye, now\n a\u2028b, c \n', "notes.txt")
    assert read.grid == [["text"], ["Hello, world"], ['"Bye, now'], [" a\u2028b, c "]]


@pytest.mark.parametrize("content", [CLEAN, CLEAN.replace(",", "\t").encode("utf-16")])
def test_a_table_saved_as_txt_is_still_a_table(upload, content):
    assert upload(content, "pool.txt").grid == GRID


def test_a_column_that_a_spreadsheet_saved_as_txt_loses_its_quotes(upload):
    content = 'text\r\nplain\r\n"two\nlines"\r\n"say ""hi"""\r\n'.encode("utf-16")
    assert upload(content, "a.txt", header_row=1).rows == [["plain"], ["two\nlines"], ['say "hi"']]
    assert "with its quotes" in upload(content, "a.txt").warnings


def test_quotes_that_a_person_typed_in_a_txt_stay(upload):
    assert upload('text\n"Hi"\n"Bye\n', "a.txt", header_row=1).rows == [['"Hi"'], ['"Bye']]


def test_bytes_that_are_no_text_are_refused(upload):
    with pytest.raises(Invalid, match="not text in any known encoding"):
        upload(bytes(range(256)) * 4)
