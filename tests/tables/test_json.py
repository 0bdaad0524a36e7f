import gzip
import json

import pandas as pd
import pytest

from app.errors import Invalid

RECORDS = [{"text": "hi", "n": 1}, {"text": "yo", "n": 2}]
GRID = [["text", "n"], ["hi", "1"], ["yo", "2"]]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (LINES, "a.jsonl"),
        (LINES, "a.json"),
        (LINES, "upload"),
        (gzip.compress(LINES.encode("utf-16")), "A.JSONL.GZ"),
        ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), "a.ndjson"),
        (json.dumps(RECORDS, indent=2), "a.json"),
        (json.dumps(RECORDS), "a.jsonl"),
        (f"```json\n{json.dumps(RECORDS)}\n```\n", "a.json"),
        (f"window.YTD.tweets.part0 = {json.dumps(RECORDS, indent=2)}", "tweets.js"),
        (json.dumps({"data": RECORDS, "meta": {}}) + '\n{"meta": {"result_count": 0}}', "a.jsonl"),
        (json.dumps({"version": 1, "data": RECORDS}), "a.json"),
        (json.dumps({"text": ["hi", "yo"], "n": [1, 2]}), "a.json"),
        ('["text","n"]\n["hi",1]\n["yo",2]\n', "a.jsonl"),
        (pd.DataFrame(RECORDS).to_json(), "a.json"),
        (pd.DataFrame(RECORDS).to_json(orient="split"), "a.json"),
        (pd.DataFrame(RECORDS).to_json(orient="table", index=False), "a.json"),
    ],
)
def test_the_usual_shapes_of_json_give_the_same_rows(upload, content, name):
    assert upload(content, name).grid == GRID


def test_records_that_hold_lists_of_records_are_not_taken_for_pages(upload):
    assert (
        upload((json.dumps({"items": RECORDS, "total": 3}) + "\n") * 3, "a.jsonl").table.rows == 3
    )


def test_a_list_of_strings_is_a_text_column(upload):
    assert upload('["hi", "yo"]', "a.json").grid == [["text"], ["hi"], ["yo"]]


def test_keys_may_come_late_missing_or_in_another_order(upload):
    read = upload('{"a": "x"}\n' * 300 + '{"b": null, "a": "y"}\n{"b": [1, 2.50]}\n', "a.jsonl")
    assert read.table.columns == ["a", "b"]
    assert read.rows[299:] == [["x", ""], ["y", ""], ["", "[1,2.50]"]]


@pytest.mark.parametrize("piece", [1, 2, 3, 7, 50])
def test_values_that_straddle_two_reads_are_whole(upload, monkeypatch, piece):
    monkeypatch.setattr("app.tables.formats.json_values._PIECE", piece)
    values = [123456789.25e-30, "😀" * 9, True, None, -7] * 4
    exported = upload(json.dumps(values), "a.json").jsonl()
    assert [record["text"] for record in exported] == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": oops}\n', "Line 2 is not valid JSON"),
        ('{"a": 1}\n{"a": "cut', "Line 2 is not valid JSON"),
        ('{"a": 1\n{"a": 2}\n', "starts on line 1"),
        ('[{"a": 1},\n{"a": 2}', "Line 2 is not valid JSON"),
        ('[{"a": 1}]\n{"a": 2}', "More follows"),
        ('{"a": 1}\n{"a": "\\ud83d"}\n', "Line 2 has half of a character"),
        ('{"a": 1}\n{"\\udc00": 1}\n', "Line 2 has half of a character"),
        ('{"a": 1}\n{"a": {"b": ["\\ud83d"]}}\n', "Line 2 has half of a character"),
        ('{"a": 1}\n{"a": 1, "a": 2}\n', 'line 2 has the key "a" twice'),
        ('{"a": 1}\n"text"\n', "Line 2 holds another kind"),
        ('[["a", "b"], [1, 2], [3]]', "Record 3 has 1 value"),
        ('{"train": [{"a": 1}], "test": [{"a": 2}]}', '"train", "test"'),
        ("[]", "no rows"),
        ('{"data": []}', "no rows"),
    ],
)
def test_broken_json_is_refused_with_its_line(upload, content, message):
    with pytest.raises(Invalid, match=message):
        upload(content, "a.json")


def test_an_option_that_cannot_apply_is_refused(upload):
    with pytest.raises(Invalid, match="delimiter does not apply"):
        upload(LINES, "a.jsonl", delimiter=";")
