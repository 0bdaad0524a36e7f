import pytest

from tests.tables.sample_files import SENTENCES, saved, workbook

TEXTS = "".join(f"{text},{'ab'[n % 2]}\n" for n, text in enumerate(SENTENCES[:6]))
NUMBERS = "".join(f"{n}.5,{n * 7}\n" for n in range(6))
THREE = "".join(f"{n * 3},{text},{'ab'[n % 2]}\n" for n, text in enumerate(SENTENCES[:6]))
COLUMN = "".join(f"{text}\n" for text in SENTENCES[:6])


@pytest.mark.parametrize(
    ("above", "header", "data"),
    [
        ("Support tickets,March 2024\n", "text,label", TEXTS),
        ("Support tickets,Spring\n", "text,label", TEXTS),
        ("Exported by:,Ana\nProject:,Inbox\n", "text,label", TEXTS),
        ("Report,2024-03-01\n", "Anliegen,Art", TEXTS),
        ("Report,Spring\n\n", "width,height", NUMBERS),
        ("Station:,North\n", "width,height", NUMBERS),
        ("Report,Spring\n", "id,text,label", THREE),
        ("Report,Spring,\n", "id,text,label", THREE),
        ("Report,,Spring\n", "Nummer,Anliegen,Art", THREE),
        ("Tickets\n", "text", COLUMN),
        ("Tickets\n\n", "Anliegen", COLUMN),
        ("Tickets\n", "text,label", TEXTS),
        ("Review\n", "text,label", TEXTS),
        ("Review,\n", "text,label", TEXTS),
    ],
)
@pytest.mark.parametrize("as_workbook", [False, True])
def test_a_title_above_a_narrow_table_is_left_out(upload, above, header, data, as_workbook):
    content = f"{above}{header}\n{data}"
    if as_workbook:
        content = saved(workbook(data=[line.split(",") for line in content.splitlines()]).save)
    read = upload(content)
    assert (read.table.columns, read.table.rows) == (header.split(","), 6)
    assert "above the table" in read.warnings


@pytest.mark.parametrize(
    "content",
    [
        "Anliegen,Art\nquestion,c\n" + TEXTS,
        "text,label\nComment,c\n" + TEXTS,
        "text\nok\n" + COLUMN,
        "text\ncomment\n" + COLUMN,
        "word\ntitle\npear\nleek\nplum\n",
        "width,height\nNA,?\n" + NUMBERS,
    ],
)
def test_an_odd_first_row_of_data_is_kept(upload, content):
    assert upload(content).grid == [line.split(",") for line in content.splitlines()]


@pytest.mark.parametrize("units", ["cm,kg", "[m/s],(count)", "°C,", "-,%"])
def test_a_row_of_units_is_left_out_unless_the_header_is_given(upload, units):
    content = f"width,height\n{units}\n{NUMBERS}"
    read = upload(content)
    assert (read.table.columns, read.table.rows) == (["width", "height"], 6)
    assert "row of units" in read.warnings
    assert upload(content, header_row=1).table.rows == 7


@pytest.mark.parametrize(
    "content",
    ["Report,Spring\nwidth,height\n" + NUMBERS, "Review\ntext\n" + COLUMN, "a,b\n-,\n" + NUMBERS],
)
def test_a_second_row_that_may_be_a_header_is_reported(upload, content):
    read = upload(content)
    assert read.table.detected["header_in_doubt"]
    assert "set header_row to 2" in read.warnings


@pytest.mark.parametrize(
    "head",
    [
        'Q1,Q2\nWhy?,Which one?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        "Q1,Q2\n,Open-Ended Response\n",
        "Q1,Q2\n---,---\n",
    ],
)
@pytest.mark.parametrize("options", [{}, {"header_row": 1}])
def test_the_further_header_lines_of_a_survey_are_left_out(upload, head, options):
    read = upload(head + TEXTS, **options)
    assert (read.table.columns, read.table.rows) == (["Q1", "Q2"], 6)
    assert "as more of the header" in read.warnings
