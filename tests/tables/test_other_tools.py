import json

import pytest

from app.errors import Invalid
from app.tables.feature_values import values_for_prediction
from app.tables.named_columns import obvious_label_column
from tests.tables.sample_files import (
    SENTENCES,
    annotation,
    hugging_face,
    jsonl,
    label_studio,
    picture,
    ris,
)

TASKS = label_studio([[annotation("pos")], [], [annotation("neg")]])
CLASSES = {"label": {"names": ["neg", "pos", "mixed"], "_type": "ClassLabel"}}


def used_and_shown(layout):
    return [c.name for c in layout.features], [c.name for c in layout.columns if c.shown]


def test_a_label_studio_export_gives_its_data_and_nothing_of_its_annotations(upload):
    read = upload(label_studio([[annotation("pos")], []] * 5, stars=4), "a.json")
    assert used_and_shown(read.layout()) == (["data.text", "data.stars"],) * 2
    assert read.values().texts == SENTENCES[:10]
    assert obvious_label_column(read.table) == "annotations.mood"


def test_the_copies_of_nested_fields_are_not_exported(upload):
    read, tasks = upload(TASKS, "a.json"), json.loads(TASKS)
    assert read.csv()[0][:-3] == list(tasks[0])
    assert [dict(list(row.items())[:-3]) for row in read.jsonl()] == tasks


@pytest.mark.parametrize(
    "name",
    [
        "annotations",
        "annotations.mood",
        "mood",
        "annotations.result.value.choices",
        "annotations[0].result[0].value.choices[0]",
    ],
)
def test_label_studios_choices_are_imported(upload, name):
    assert upload(TASKS, "a.json").labels(name) == (["neg", "pos"], ["pos", None, "neg"])


def test_only_annotations_that_stand_and_agree_give_a_label(upload):
    tasks = [
        [annotation("pos"), annotation("pos")],
        [annotation("pos"), annotation("neg")],
        [annotation("pos"), annotation("neg", ground_truth=True)],
        [annotation("neg", was_cancelled=True)],
    ]
    read = upload(label_studio(tasks), "a.json")
    assert read.labels("annotations")[1] == ["pos", None, "neg", None]
    assert "disagree" in read.warnings


def test_annotations_of_several_questions_need_one_named(upload):
    read = upload(label_studio([[annotation("pos"), annotation("cars", question="topic")]]))
    with pytest.raises(Invalid, match=r'"annotations.mood", "annotations.topic"'):
        read.labels("annotations")


def test_a_flat_file_can_be_labeled_by_a_pool_of_nested_ones(upload):
    layout, new = upload(TASKS, "a.json").layout(), upload("text\nhi there\n")
    assert values_for_prediction(new.blocks, new.table, layout).texts == ["hi there"]


@pytest.mark.parametrize(
    ("record", "column"),
    [
        ({"id": 1, "mood": "a", "annotator": 1, "annotation_id": 4, "lead_time": 2.5}, "mood"),
        ({"id": 1, "label": ["a"], "Comments": []}, "label"),
        ({"_input_hash": 7, "_task_hash": 8, "accept": ["a"], "answer": "accept"}, "accept"),
    ],
    ids=["Label Studio JSON-MIN", "doccano", "Prodigy"],
)
def test_a_labeling_tools_own_columns_are_neither_used_nor_shown(upload, record, column):
    ids = [{"id": n} if "id" in record else {} for n in range(9)]
    records = [{"text": SENTENCES[n]} | record | ids[n] for n in range(9)]
    read = upload(jsonl(records), "a.jsonl")
    assert used_and_shown(read.layout()) == (["text"], ["text"])
    assert obvious_label_column(read.table) == column
    assert read.labels(column) == (["a"], ["a"] * 9)


@pytest.mark.parametrize("spell", [str, str.upper])
def test_a_survey_tools_own_columns_are_neither_used_nor_shown(upload, spell):
    names = ["StartDate", "EndDate", "IPAddress", "ResponseId", "Q1", "Remarks"]
    marks = ["{'ImportId': 'x'}"] * 5 + ["mine"]
    rows = [["2024-03-01", "2024-03-02", "a", "b", text, text] for text in SENTENCES]
    read = upload("\n".join(map("\t".join, [map(spell, names), ["Why?"] * 6, marks, *rows])))
    assert read.table.rows == 40
    assert used_and_shown(read.layout()) == (["Q1", spell("Remarks")],) * 2


def test_a_label_that_was_rejected_in_prodigy_is_not_imported(upload):
    task = {"text": "hi", "_input_hash": 1, "_task_hash": 2, "label": "SPAM"}
    read = upload(jsonl(task | {"answer": each} for each in ("accept", "reject", "ignore")))
    assert read.labels("label")[1] == ["SPAM", None, None]
    assert read.labels("answer")[1] == ["accept", "reject", None]


NESTED = jsonl(
    {"text": text, "meta": {"site": "ab"[n % 2], "gold": ["x", "y", "y"][n % 3]}}
    for n, text in enumerate(SENTENCES[:9])
)


def test_fields_that_nobody_chose_change_nothing(upload):
    layout = upload(jsonl({"text": text, "meta": {"n": 1}} for text in SENTENCES)).layout()
    assert [layout.columns[at].name for at in layout.listed_places] == ["text", "meta"]
    assert used_and_shown(layout) == (["text", "meta"],) * 2


def test_a_field_can_be_named_as_a_feature_or_to_be_shown(upload):
    layout = upload(NESTED).layout(feature_columns=["meta.site"], display_columns=["meta.gold"])
    assert used_and_shown(layout) == (["meta.site"], ["meta.gold"])


@pytest.mark.parametrize(
    "choices", [{"label_column": "meta.gold"}, {"ignore_columns": ["meta.gold"]}, {}]
)
def test_a_cell_that_holds_the_label_in_a_field_is_neither_used_nor_shown(upload, choices):
    assert used_and_shown(upload(NESTED).layout(["x", "y"], **choices)) == (["text"], ["text"])


def test_a_cell_that_holds_the_label_cannot_be_made_a_feature(upload):
    with pytest.raises(Invalid, match="Name single fields"):
        upload(NESTED).layout(label_column="meta.gold", feature_columns=["meta"])


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (lambda n: {"tweet": {"id": str(n), "full_text": SENTENCES[n]}}, ["tweet.full_text"]),
        (lambda n: {"size": {"w": n / 2, "h": n / 4}}, ["size.w", "size.h"]),
    ],
)
def test_the_obvious_fields_are_chosen_unasked(upload, make, names):
    assert used_and_shown(upload(jsonl(map(make, range(9)))).layout()) == (names, names)


def test_a_files_own_column_with_the_name_of_a_field_is_exported(upload):
    pool = upload(jsonl([{"data": {"text": "hi"}}]), "a.jsonl")
    both = pool.grown(upload("data.text\nyo\n", like=pool.table))
    assert [row[:-3] for row in both.csv()] == [
        ["data", "data.text"],
        ['{"text":"hi"}', "hi"],
        ["", "yo"],
    ]


def test_hugging_face_classes_go_by_their_names_and_minus_one_is_unknown(upload):
    read = upload(hugging_face(CLASSES, text=SENTENCES[:3], label=[1, -1, 0]))
    assert read.labels("label") == (["mixed", "neg", "pos"], ["pos", None, "neg"])
    assert read.labels("label", ["0", "1"])[1] == ["1", None, "0"]
    assert [row[1] for row in read.csv()] == ["label", "1", "-1", "0"]
    assert used_and_shown(read.layout(["neg", "pos"])) == (["text"], ["text"])


def test_each_hugging_face_file_numbers_its_classes_its_own_way(upload):
    pool = upload(hugging_face(CLASSES, text=["a"], label=[0]))
    turned = {"label": {"names": ["pos", "neg"], "_type": "ClassLabel"}}
    added = upload(hugging_face(turned, label=[0], text=["b"]), like=pool.table)
    assert pool.grown(added).labels("label")[1] == ["neg", "pos"]


def test_a_hugging_face_column_of_images_gives_pictures(upload):
    files = {"a.png": picture("PNG"), "cut.png": b"\x89PNG", None: picture("JPEG")}
    images = [{"bytes": data, "path": path} for path, data in files.items()]
    read = upload(hugging_face(CLASSES, image=images, label=[0, 0, 1]))
    assert (read.table.has_images, read.rows) == (True, [["a.png", "0"], ["", "1"]])
    assert [(each.row, each.data) for each in read.pictures] == [
        (0, files["a.png"]),
        (1, files[None]),
    ]
    assert '1 damaged image: "cut.png"' in read.warnings


@pytest.mark.parametrize("name", ["refs.ris", "refs.txt", "upload"])
def test_each_ris_reference_is_a_row_with_its_title_and_abstract(upload, name):
    read = upload(ris(40), name)
    assert read.table.rows == 40
    assert used_and_shown(read.layout()) == (["title", "abstract"],) * 2


def test_no_line_of_a_ris_reference_is_lost(upload):
    lines = [
        "TY  - JOUR",
        "T1  - Cats",
        "N2\xa0\xa0- One",
        "two.",
        "KW  - a",
        "b",
        "SN  - 1",
        "SN  - 2",
        "ZZ  - z",
    ]
    assert upload("Provider: x\n\n" + "\n".join([*lines, "ER  -"]), "a.txt").grid == [
        ["type_of_reference", "title", "abstract", "keywords", "issn", "ZZ"],
        ["JOUR", "Cats", "One two.", "a; b", "1; 2", "z"],
    ]


@pytest.mark.parametrize("after", ["", ris(1)])
def test_a_ris_reference_with_no_end_is_refused(upload, after):
    with pytest.raises(Invalid, match="line 7 has no end"):
        upload(ris(1) + "TY  - JOUR\nTI  - Cut\n" + after, "a.ris")


UNREAD = {
    "BibTeX": "% Encoding: UTF-8\n\n@article{k0,\n  title = {Cats},\n}\n",
    "HTML": '<table border="1">\n<tr><td>a</td></tr>\n</table>\n',
    "XML": "<rows>\n <row>\n  <text>hi</text>\n </row>\n</rows>\n",
    "MEDLINE": "PMID- 123\nOWN - NLM\nTI  - Cats\n",
    "EndNote": "%0 Journal Article\n%T Cats\n",
    "Web of Science": "FN Clarivate\nVR 1.0\nPT J\n",
    "ARFF": "% Iris\n@RELATION iris\n@ATTRIBUTE a REAL\n@DATA\n1\n",
    "SQL": "-- dump\nCREATE TABLE t (a text);\n",
    "YAML": "- text: hi\n  label: a\n- text: yo\n  label: b\n",
    "mbox": "From a@example.com Mon Mar 25 09:00:00 2024\nSubject: hi\n",
    "subtitles": "1\n00:00:01,000 --> 00:00:02,000\nhi\n",
    "fastText": "__label__a hi\n__label__b yo\n",
    "LIBSVM": "1 1:0.5 3:2\n-1 2:1 4:7\n",
    "JavaScript": 'const rows = [\n  {text: "hi"},\n];\n',
}


@pytest.mark.parametrize("format", UNREAD)
@pytest.mark.parametrize(("name", "encoding"), [("a.xls", "utf-8"), ("a.txt", "utf-16")])
def test_a_format_that_cannot_be_read_is_refused_by_name(upload, format, name, encoding):
    with pytest.raises(Invalid, match=format):
        upload(UNREAD[format].replace("\n", "\r\n").encode(encoding), name)


@pytest.mark.parametrize(
    "content",
    [
        "<p>hi</p>\n<p>yo</p>\n",
        "<div><p><b>hi</b></p></div>\nyo\n",
        "@ana {hi}\n@bo yo\n",
        "- a: b\n- c: d\n",
    ],
)
def test_lines_that_only_resemble_such_a_format_are_rows(upload, content):
    assert upload(content, "a.txt").table.rows == 2


def test_a_header_row_insists_that_each_line_is_a_row(upload):
    assert upload(UNREAD["fastText"], "a.txt", header_row=0).table.rows == 2
