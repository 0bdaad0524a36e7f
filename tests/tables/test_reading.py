import gzip

import numpy as np
import pytest

from app.errors import Invalid, TooLarge
from app.limits import HARMLESS_BYTES, Limits
from app.tables.reading import joined
from app.tables.table import Block, Table


@pytest.mark.parametrize(
    ("limit", "most", "name", "make"),
    [
        ("max_upload_bytes", 50, "a.txt", lambda n: "x" * n),
        ("max_unpacked_bytes", 50, "a.csv", lambda n: gzip.compress(b"text\nx".ljust(n, b"\n"))),
        ("max_rows", 5, "a.csv", lambda n: "a,b\n" + '1,"x\ny"\n' * n),
        ("max_rows", 5, "a.jsonl", lambda n: '{"a": 1}\n' * n),
        ("max_rows", 5, "a.npy", np.zeros),
        ("max_columns", 5, "a.csv", lambda n: ",".join("a" * n) + "\n" + ",".join("1" * n)),
        ("max_columns", 5, "a.jsonl", lambda n: "".join(f'{{"{k}": 1}}\n' for k in range(n))),
        ("max_columns", 5, "a.npy", lambda n: np.zeros((1, n))),
        ("max_cell_characters", 50, "a.csv", lambda n: "id,text\n1," + "é" * n),
        ("max_row_characters", 50, "a.txt", lambda n: "x" * n),
        ("max_row_characters", 50, "a.json", lambda n: f'["{"x" * (n - 2)}"]'),
        ("max_json_depth", 5, "a.jsonl", lambda n: '{"a":' * n + "1" + "}" * n),
    ],
)
def test_a_file_at_a_limit_is_read_and_one_past_it_is_refused(upload, limit, most, name, make):
    assert upload(make(most), name, {limit: most}).table.rows > 0
    with pytest.raises(TooLarge, match=f"FEWLABEL_{limit.upper()}"):
        upload(make(most + 1), name, {limit: most})


def test_far_too_many_rows_are_refused_before_a_broken_one_is_reached(upload):
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        upload("a,b\n1,2,3\n" + '1,"2"\n' * 500, limits={"max_rows": 100})


@pytest.mark.parametrize(
    ("keys", "message"), [(20_001, "MAX_COLUMNS"), (19_000, "19,000 different keys")]
)
def test_too_many_keys_are_refused_before_the_rows_grow_wide(upload, monkeypatch, keys, message):
    stored = []
    monkeypatch.setattr(Block, "of_text", lambda rows, types: stored.extend(rows))
    with pytest.raises(TooLarge, match=message):
        upload("".join(f'{{"k{key}": 1}}\n' for key in range(keys)), "a.jsonl")
    assert len(stored) < 1_000


def test_nesting_past_the_interpreter_is_refused_by_the_same_limit(upload):
    with pytest.raises(TooLarge, match="MAX_JSON_DEPTH"):
        upload("[" * 100_000, "a.json")


def test_a_quote_that_never_closes_is_named_when_it_reaches_a_limit(upload):
    with pytest.raises(TooLarge, match="quote on line 2 is never closed"):
        upload('a,b\n1,"x\n' + "2,y\n" * 50, limits={"max_row_characters": 100})


def test_only_a_large_file_is_held_to_the_ratio():
    Limits().check_unpacked(HARMLESS_BYTES, 1)
    Limits().check_unpacked(200 * 10**7, 10**7)
    with pytest.raises(TooLarge, match="MAX_UNPACK_RATIO"):
        Limits().check_unpacked(200 * 10**7 + 1, 10**7)


def test_appended_columns_match_whatever_their_order_case_and_padding(upload):
    pool = upload("id,Text,n\n1,hi,5\n")
    added = upload('{"extra": true, " TEXT ": "yo", "id": 2}', "a.jsonl", like=pool.table)
    pool.table, pool.blocks = joined(pool.table, added.table), pool.blocks + added.blocks
    assert pool.grid == [
        ["id", "Text", "n", "extra"],
        ["1", "hi", "5", ""],
        ["2", "yo", "", "true"],
    ]
    assert (pool.table.rows, pool.table.profiles[0].high) == (2, 2)
    assert 'lacks "n"' in pool.warnings
    assert 'new columns "extra"' in pool.warnings


def test_an_appended_file_without_a_header_is_matched_by_position(upload):
    pool = upload("x,y\n1,2\n").table
    assert upload("3,4\n", like=pool).grid == [["x", "y"], ["3", "4"]]
    assert upload(np.array([[3, 4]]), like=pool).grid == [["x", "y"], ["3", "4"]]
    assert upload("hi\n", "a.txt", like=upload("id,text\n1,a\n").table).rows == [["", "hi"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [("a,b\n1,2\n", "none of the pool's"), (np.zeros((2, 3)), "width of 3 where the pool has 2")],
)
def test_an_appended_file_that_does_not_fit_is_refused(upload, content, message):
    with pytest.raises(Invalid, match=message):
        upload(content, like=upload("x,y\n1,2\n").table)


def test_the_row_limit_holds_for_the_pool_after_an_append(upload):
    with pytest.raises(TooLarge, match="MAX_ROWS"):
        upload("x\n3\n", limits={"max_rows": 2}, like=upload("x\n1\n2\n").table)


def test_a_table_survives_storage_as_json(upload):
    table = upload("n;d;t\n1,5;01.02.2024;=a\nNA;;b\n").table
    assert Table.model_validate_json(table.model_dump_json()) == table


@pytest.mark.parametrize(
    ("needle", "rows"),
    [("STRASSE", [0]), ('"b"\n', [1]), ("\\", [2]), ("rows", []), ('","', []), ("%", [])],
)
def test_search_takes_its_text_literally_and_ignores_case(needle, rows):
    block = Block.of_text([["1", "Straße"], ["2", 'a "B"\nc'], ["3", "d\\e"]], [])
    assert block.matching(needle, 2) == rows


@pytest.mark.parametrize("needle", ["café", "CAFE\u0301"])
def test_search_finds_an_accent_in_either_unicode_form(needle):
    assert Block.of_text([["café"], ["cafe\u0301"], ["tea"]], []).matching(needle, 1) == [0, 1]


def test_search_finds_numbers_in_a_matrix():
    assert Block.of_matrix(np.float32([[0.1, 2], [3, 4]])).matching("0.1", 2) == [0]
