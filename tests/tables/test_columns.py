import io
import math
import uuid
from datetime import date

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits

from app.errors import Invalid, TooLarge
from app.limits import Limits
from app.tables.dates import read_date
from app.tables.feature_values import pixel_png, values_for_prediction
from app.tables.known_labels import column_labels
from app.tables.numerals import read_number
from tests.tables.sample_files import SENTENCES, tsv

ROWS = range(40)


def days(year, month, day):
    return (date(year, month, day) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("cell", "value"),
    {
        "1,234.5": 1234.5, "1.234,5": 1234.5, "1\u202f234,5": 1234.5, "1'234.5": 1234.5,
        "1,234,567": 1234567, "1.234.567": 1234567, "12,34,567": 1234567, "0,125": 0.125,
        "$-5": -5, "-$5": -5, "5,50 €": 5.5, "(12)": -12, "12-": -12, "−3": -3, "7%": 7,
        "1,5E3": 1500, ".5": 0.5, " 4 ": 4, "１２": 12, "1.234,50 zł": 1234.5, "R$ 7": 7,
    }.items(),
)  # fmt: skip
def test_a_number_with_one_reading_needs_no_convention(cell, value):
    assert read_number(cell, decimal_comma=False) == read_number(cell, decimal_comma=True) == value


@pytest.mark.parametrize(
    "cell", ["1.2.3", "1,2,3", "192.168.1.1", "555-1234", "(5", "1_0", "1e999", "A17", "3rd"]
)
def test_what_only_resembles_a_number_is_none(cell):
    assert math.isnan(read_number(cell, decimal_comma=False))


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25", "2024/3/25", "25/03/2024", "3/25/24", "25.03.2024", "25-Mar-24",
        "March 25th, 2024", "Mon, 25 Mar 2024 00:00:00 GMT", "2024年3月25日",
        "2024-03-25T02:30:00.000+02:30", "2024-03-24 22:00-02", "3/25/2024 12:00 AM",
        "2024/03/25 1:00:00 AM GMT+1", "25. März 2024", "25 mars 2024", "25Mar2024",
        "Mon Mar 25 00:00:00 +0000 2024", "45376",
    ],
)  # fmt: skip
def test_dates_are_read_in_their_usual_spellings(cell):
    assert read_date(cell, day_first=False) == read_date(cell, day_first=True) == days(2024, 3, 25)


@pytest.mark.parametrize(
    "cell", ["2024-13-01", "31/02/03", "3 marbles 20", "May", "3", "Apr 31, 2024"]
)
def test_what_only_resembles_a_date_is_none(cell):
    assert math.isnan(read_date(cell, day_first=True))


def test_a_year_of_two_digits_is_from_1969_to_2068():
    assert read_date("1/1/69", day_first=True) == days(1969, 1, 1)
    assert read_date("1 Jan 68", day_first=True) == days(2068, 1, 1)


@pytest.mark.parametrize(
    ("cells", "values", "is_doubted"),
    [
        (["1,234", "2,5"], [1.234, 2.5], False),
        (["1,234", "2.5"], [1234, 2.5], False),
        (["1.234", "2,5"], [1234, 2.5], False),
        (["1.234", "5"], [1.234, 5], False),
        (["1,234", "5"], [1234, 5], True),
        (["1", "NA", "?", "", "null", "n/a", "1e300"], [1] + [math.nan] * 6, False),
        (["01/02/2024", "13/02/2024"], [days(2024, 2, 1), days(2024, 2, 13)], False),
        (["01/02/2024", "02/13/2024"], [days(2024, 1, 2), days(2024, 2, 13)], False),
        (["01/02/2024", "03/04/2024"], [days(2024, 1, 2), days(2024, 3, 4)], True),
        (["01.02.2024", "03.04.2024"], [days(2024, 2, 1), days(2024, 4, 3)], True),
        (
            ["2024-01-02", "45292", "45292.5"],
            [days(2024, 1, n) + t for n, t in [(2, 0), (1, 0), (1, 0.5)]],
            True,
        ),
        (["1", "2", "3", "about 4"], [1, 2, 3, math.nan], True),
    ],
)
def test_a_column_settles_its_spelling_or_the_pool_warns(upload, cells, values, is_doubted):
    read = upload(tsv(x=cells, text=SENTENCES[: len(cells)]))
    np.testing.assert_allclose(read.values().numeric[:, 0], values, rtol=1e-6)
    assert any('column "x"' in warning for warning in read.layout().warnings) == is_doubted


def test_a_clue_in_the_last_row_settles_the_first(upload):
    assert upload(tsv(x=["1,250"] * 9000 + ["1,5"], y=[1] * 9001)).values().numeric[0, 0] == 1.25


def test_other_columns_and_semicolons_speak_for_decimal_commas(upload):
    assert upload("x\ty\n1,250\t0,5\n").values().numeric.tolist() == [[1.25, 0.5]]
    assert upload("x;y\n1,250;3\n").values().numeric.tolist() == [[1.25, 3]]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("n", ROWS, "identifier"),
        ("n", [n * 7 % 40 + 1 for n in ROWS], "identifier"),
        ("", [n * 3 for n in ROWS], "identifier"),
        ("Unnamed: 0", [n * 3 for n in ROWS], "identifier"),
        ("ticketId", [n * n for n in ROWS], "identifier"),
        ("ref", [uuid.UUID(int=n) for n in ROWS], "identifier"),
        ("ref", [f"{n * n:06}" for n in ROWS], "identifier"),
        ("ref", [2**53 + n * n for n in ROWS], "identifier"),
        ("income", [1000 + n * n for n in ROWS], "numeric"),
        ("paid", [n + 0.5 for n in ROWS], "numeric"),
        ("heat index", [70 + n % 9 for n in ROWS], "numeric"),
        ("constant", [7] * 40, "numeric"),
        ("shop_id", [n % 3 for n in ROWS], "category"),
        ("zip", ["01234", "98765"] * 20, "category"),
        ("children", ["0", "1", "2", "3+"] * 10, "category"),
        ("color", ["red", "dark blue"] * 20, "category"),
        ("day", [date.fromordinal(738000 + n) for n in ROWS], "date"),
        ("order date", [45292 + n for n in ROWS], "date"),
        ("salary", [45292 + n * n for n in ROWS], "numeric"),
        ("said", SENTENCES, "text"),
        ("said", [f"我的银行卡丢了{n}次" for n in ROWS], "text"),
        ("spare", [""] * 40, "empty"),
    ],
)
def test_a_columns_kind_is_inferred(upload, name, cells, kind):
    column = upload(tsv(**{name: cells}, text=SENTENCES)).layout().columns[0]
    assert column.kind == kind
    assert column.role == ("ignored" if kind in ("identifier", "empty") else "feature")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(ROWS, "numeric"), ([f"sku-{n}" for n in ROWS], "text"), (["alike"] * 40, "text")],
)
def test_the_only_column_besides_an_id_is_always_a_feature(upload, cells, kind):
    layout = upload(tsv(id=ROWS, x=cells)).layout()
    assert [(column.name, column.kind) for column in layout.features] == [("x", kind)]


@pytest.mark.parametrize(
    ("labels", "columns", "features"),
    [
        (["spam", "ham"], {"old": ["Spam ", "", "ham", "ham"]}, []),
        (["0", "1"], {"flag": [0, 1, 0, 1], "target": ["1.0", "", "0.0", "1.0"]}, ["flag"]),
        (["yes", "no"], {"a": ["yes", "no"] * 2, "b": ["no", "yes"] * 2}, ["a", "b"]),
        (["3", "5", "8"], {"edge": [3, 3, 3, 5], "which": [3, 5, 8, 8]}, ["edge"]),
    ],
)
def test_a_column_of_the_pools_labels_is_neither_used_nor_shown(upload, labels, columns, features):
    layout = upload(tsv(text=SENTENCES[:4], **columns)).layout(labels)
    assert [column.name for column in layout.features] == ["text", *features]
    assert [column.name for column in layout.columns if column.shown] == ["text", *features]
    assert ("own labels" in "".join(layout.warnings)) == (len(features) < len(columns))


@pytest.mark.parametrize(
    ("name", "cells", "is_hidden"),
    [
        ("label", [0, 1], True),
        ("old_label", ["junk", "fine", "unsure"], True),
        ("class", ["bad", "good"], True),
        ("is_spam", ["true", "false"], True),
        ("v1", ["SPAM!", "ham."], True),
        ("v1", ["spam", "not spam"], True),
        ("v1", ["S", "H"], True),
        ("v1", ["spam", "ham", "hma"], True),
        ("v1", ["['spam']", "['ham']", "[]"], True),
        ("class", ["first", "second", "third"], False),
        ("channel", ["sms", "mail"], False),
        ("lunch", ["ham", "egg", "soup", "fish"], False),
    ],
)
def test_old_labels_in_another_spelling_are_neither_used_nor_shown(upload, name, cells, is_hidden):
    layout = upload(tsv(text=SENTENCES[:12], **{name: (cells * 6)[:12]})).layout(["spam", "ham"])
    column = layout.columns[1]
    assert (column.role, column.shown) == (("ignored", False) if is_hidden else ("feature", True))
    assert (f'labels: "{name}"' in "".join(layout.warnings)) == is_hidden


def test_numbers_with_a_unit_are_reported(upload):
    layout = upload(tsv(text=SENTENCES, mass=[f"{n}.5 kg" for n in ROWS])).layout()
    assert "have a unit" in layout.warnings[0]


def test_no_pixel_of_the_digits_is_taken_for_their_labels(upload):
    digits = load_digits()
    pixels = {f"p{at}": column for at, column in enumerate(digits.data.T.astype(int))}
    for columns in (pixels, pixels | {"shown": digits.target}):
        assert upload(tsv(**columns)).layout(list("0123456789")).dimensions == 64


def test_a_column_of_vectors_is_not_taken_for_text(upload):
    layout = upload(tsv(text=SENTENCES, v=[[n / 7] * 16 for n in ROWS])).layout()
    assert [column.name for column in layout.features] == ["text"]
    assert "send them as vectors" in layout.warnings[0]


def test_choices_override_what_was_inferred(upload):
    read = upload(tsv(id=ROWS, Text=SENTENCES, x=[0.5] * 40, tag=["a"] * 40))
    layout = read.layout(label_column=" TAG", feature_columns=["ID"], display_columns=["text"])
    assert [column.role for column in layout.columns] == ["feature", "ignored", "ignored", "label"]
    assert [column.shown for column in layout.columns] == [False, True, False, False]
    assert (layout.dimensions, layout.has_text, layout.label_column) == (1, False, 3)
    assert [column.name for column in read.layout(ignore_columns=["x"]).features] == ["Text", "tag"]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"label_column": "lable"}, 'no column "lable". Use one of "id", "x", "spare"'),
        ({"label_column": "x", "feature_columns": ["x"]}, "both feature_columns and label_column"),
        ({"ignore_columns": ["x"]}, '"spare": it is empty'),
        ({"image_shape": "2x2"}, "needs 4 numeric columns, but the features have 1"),
        ({"image_shape": "square"}, "such as 28x28"),
        ({"feature_columns": ["x"], "has_vectors": True}, "no effect"),
    ],
)
def test_impossible_choices_are_refused(upload, choices, message):
    with pytest.raises(Invalid, match=message):
        upload("id,x,spare\n1,0.5,\n").layout(**choices)


def test_with_vectors_a_file_of_ids_is_enough(upload):
    layout = upload("id\n1\n2\n").layout(has_vectors=True)
    assert (layout.features, layout.columns[0].shown) == ([], True)


def test_values_join_texts_and_level_the_spelling_of_categories(upload):
    values = upload("title,body,color\nCafe\u0301,a\u00a0b, Red\n,c,red\nd,,\n").values()
    assert values.texts == ["Café\x1fa b", "\x1fc", "d\x1f"]
    assert (values.rows, values.numeric, values.categories) == (3, None, [["red", "red", ""]])


def test_rows_to_predict_may_order_and_spell_their_columns_another_way(upload):
    layout = upload("id,x,text\n1,0.5,hi\n").layout()
    new = upload("TEXT;Ｘ\nyo;1,250\nho;2,5\n")
    values = values_for_prediction(new.blocks, new.table, layout)
    assert (values.numeric.tolist(), values.texts) == ([[1.25], [2.5]], ["yo", "ho"])
    lacking = upload("text\nyo\n")
    with pytest.raises(Invalid, match='lacks "x"'):
        values_for_prediction(lacking.blocks, lacking.table, layout)


def test_a_row_is_drawn_on_the_scale_of_the_whole_pool(upload):
    read = upload("id,a,b,c,d\n1,0,5,3,\n2,15,0,0,0\n")
    layout = read.layout(image_shape="2x2")
    drawn = Image.open(io.BytesIO(pixel_png(read.rows[0], layout, 0)))
    assert np.array(drawn).tolist() == [[0, 85], [51, 0]]
    assert not any(column.shown for column in layout.columns)


def known(upload, cells, labels=None):
    read = upload(tsv(id=range(len(cells)), label=cells))
    return read.labels("label", labels)


@pytest.mark.parametrize(
    ("cells", "given", "names", "rows"),
    [
        (["spam", " Spam", "spam", "", "ham"], None, ["ham", "spam"], ["spam"] * 3 + [None, "ham"]),
        (
            ["10.0", "2", "NaN", "-1.0", "2.0"],
            None,
            ["-1", "2", "10"],
            ["10", "2", None, "-1", "2"],
        ),
        (["1.10", "1.1", "1.0"], None, ["1.0", "1.1", "1.10"], ["1.10", "1.1", "1.0"]),
        (["v10", "v9"], None, ["v9", "v10"], ["v10", "v9"]),
        (["NA", "EU"], None, ["EU", "NA"], ["NA", "EU"]),
        (["NA", "eu"], ["EU", "NA"], ["EU", "NA"], ["NA", "EU"]),
        (["NA", "1.0"], ["0", "1"], ["0", "1"], [None, "1"]),
        (["'@home"], ["@home"], ["@home"], ["@home"]),
        (["'+", "'-", ""], None, ["+", "-"], ["+", "-", None]),
        (["1", "−1", "0", "-1.0"], ["0", "1"], ["0", "1"], ["1", None, "0", None]),
        (['["b"]', "['a']", "[]", '{"choices": ["a"]}'], None, ["a", "b"], ["b", "a", None, "a"]),
        (["[1]", "[ 2 ]"], None, ["1", "2"], ["1", "2"]),
        (["[removed]", "kept"], None, ["[removed]", "kept"], ["[removed]", "kept"]),
        (["[0, 5]"], ["[0, 5]"], ["[0, 5]"], ["[0, 5]"]),
    ],
)
def test_known_labels_match_as_a_person_would_match_them(upload, cells, given, names, rows):
    assert known(upload, cells, given) == (names, rows)


def test_the_pool_says_how_it_read_na_among_labels(upload):
    read = upload("text,label\nhi,NA\nyo,EU\n")
    assert "read as a label" in read.layout(["EU", "NA"], label_column="label").warnings[0]
    assert "not yet labeled" in read.layout(["EU", "US"], label_column="label").warnings[0]


def test_the_pool_says_how_it_read_minus_one_among_labels(upload):
    read = upload("text,label\nhi,-1\nyo,1\nho,0\n")
    assert "read as a label" in read.layout(["-1", "0", "1"], label_column="label").warnings[0]
    assert "not yet labeled" in read.layout(["0", "1"], label_column="label").warnings[0]


@pytest.mark.parametrize("cell", ['["a", "b"]', "['a', 'b']", "['a' 'b']", "[0, 2]"])
def test_a_list_of_several_labels_names_its_row(upload, cell):
    with pytest.raises(Invalid, match=r"Data row 2 .* only one label"):
        known(upload, ["a", cell])


def test_a_label_outside_the_given_ones_names_its_row(upload):
    with pytest.raises(Invalid, match='Data row 2 has "hma"'):
        known(upload, ["spam", "hma"], ["spam", "ham"])


def test_too_many_labels_are_refused(upload):
    with pytest.raises(TooLarge, match="MAX_LABELS"):
        read = upload("label\na\nb\nc\n")
        column_labels(read.blocks, read.table, 0, None, Limits(max_labels=2))
