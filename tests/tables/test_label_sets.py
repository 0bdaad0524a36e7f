"""Files in which a row has several labels."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.arrays import UNKNOWN
from app.definition.new_pool import first_definition
from app.definition.options import PoolOptions
from app.errors import Invalid
from app.learners.tasks.multi_label import MultiLabel
from app.limits import Limits
from app.services.pools.file_predictions import said_in_array, said_in_columns
from tests.support.samples import as_csv

ABC = ["a", "b", "c"]
TEXT = "a message of several words"


def table(*cells, columns=("tags",)):
    rows = [[each] if isinstance(each, str) else each for each in cells]
    return as_csv(["text", *columns], [[f"{TEXT} {n}", *row] for n, row in enumerate(rows)])


def lines(*records):
    return "\n".join(json.dumps({"text": f"{TEXT} {n}"} | it) for n, it in enumerate(records))


@pytest.fixture
def read(upload):
    def read(content, name="pool.csv", **options):
        file, options = upload(content, name), PoolOptions(**{"multi_label": True} | options)
        return file, *first_definition(file.table, lambda: file.blocks, options, None, Limits())

    return read


@pytest.fixture
def sets(read):
    def sets(content, name="pool.csv", **options):
        """Each row's labels, and then those left open with a ?. A row that is unknown has None."""
        _, pool, known = read(content, name, **options)
        names, task = pool.labels.names, MultiLabel(len(pool.labels), known.sets)
        return [
            None
            if it == UNKNOWN
            else " ".join([*task.written(it, names), *(f"{names[n]}?" for n in task.unsaid(it))])
            for it in known.labels.tolist()
        ]

    return sets


def in_use(pool):
    return [it.name for it in pool.layout.columns if it.role == "feature" or it.shown]


def test_every_spelling_of_a_set_gives_the_same(sets):
    both = ["a;c", " C ; a;", "a;a;c", '["a","c"]', "['c', 'a']", "['a' 'c']", "[a, c]", "{a,c}"]
    both += ["('a', 'c')", "{'a', 'c'}", 'c("a", "c")', '{"choices": ["a", "c"]}', "[1, 0, 1]"]
    both += ['{"a": 1.0, "b": 0.0, "c": true}', "{'a': True, 'b': False, 'c': 1}", "[1. 0. 1.]"]
    none = ["[]", "[ ]", "()", "{}", "set()", '{"choices": []}', "[0,0,0]"]
    unknown = ["", " ", "NaN", "NA", ";", "[null]"]
    found = sets(table(*both, *none, *unknown, '{"b": 1}'), label_column="tags", labels=ABC)
    assert found == ["a c"] * len(both) + [""] * len(none) + [None] * len(unknown) + ["b a? c?"]


def test_labels_are_found_in_the_cells(read, sets):
    content = table("Cats, big|dogs", "dogs|=sum", "'=sum|Dogs", "nan")
    options = {"label_column": "tags", "label_separator": "|"}
    assert read(content, **options)[1].labels.names == ["=sum", "Cats, big", "dogs"]
    assert sets(content, **options) == ["Cats, big dogs", "=sum dogs", "=sum dogs", None]
    assert sets(table("0;1", "[1, 0]", "2.0"), label_column="tags") == ["0 1", "0 1", "2"]


@pytest.mark.parametrize(
    ("cell", "labels", "words"),
    [
        ("a;d", ABC, '"d" is not among the labels'),
        ("a|b", ABC, 'give "|" as label_separator'),
        ("[0, 1, 0, 0]", ABC, "each of 4 labels"),
        ("[0, 1, 0]", None, "each of 3 labels"),
        ('{"a": 0.7}', ABC, "prediction_column"),
        ('[[0, 4, "a"]]', None, "not a list of labels"),
        ('[{"label": "a"}]', None, "not a list of labels"),
    ],
)
def test_a_cell_that_is_no_set_is_refused_with_its_row(sets, cell, labels, words):
    with pytest.raises(Invalid, match="Data row 2") as refusal:
        sets(table("a", cell), label_column="tags", labels=labels)
    assert words in str(refusal.value)


def test_a_column_for_each_label(read, sets):
    rows = [
        ["1", "0", "yes", "1"],
        ["0", "0.0", "FALSE", "0"],
        ["", "", "", "1"],
        ["1", "", "0", "0"],
    ]
    content = table(*rows, columns=["tag_b", "Tag_a", "tag_c", "urgent"])
    assert sets(content, label_column="tag_*") == ["b c", "", None, "b a?"]
    assert in_use(read(content, label_column="tag_*")[1]) == ["text", "urgent"]
    for option in ("feature_columns", "display_columns"):
        with pytest.raises(Invalid, match="tag_c"):
            read(content, label_column="*", labels=["tag_c"], **{option: ["tag_c"]}, seed=0)
    with pytest.raises(Invalid, match='"tag_c" stands for "c"'):
        read(content, label_column="tag_*", labels=["a", "b"])
    with pytest.raises(Invalid, match="multi_label"):
        read(content, label_column="tag_*", multi_label=False)
    with pytest.raises(Invalid, match='Data row 2 has "2" under "tag_a"'):
        read(table(["1"], ["2"], columns=["tag_a"]), label_column="tag_*")


def test_a_lone_star_goes_by_the_labels_or_else_by_the_cells(read, sets):
    content = table(["1", "0", "7"], ["1", "1", "9"], ["0", "0", "7"], columns=["a", "b", "age"])
    assert sets(content, label_column="*") == ["a", "a b", ""]
    assert sets(content, label_column="*", ignore_columns=["b"]) == ["a", "a", ""]
    assert sets(content, label_column="*", labels=ABC) == ["a c?", "a b c?", "c?"]
    assert (
        'which rows have "c"' in read(content, label_column="*", labels=ABC)[1].layout.warnings[0]
    )


def test_labels_that_are_not_imported_are_neither_used_nor_shown(read):
    labels = [f"topic {n}" for n in "abcde"]
    pairs = [f"{one};{other}" for one in labels for other in labels]
    rows = [[pair, n % 2, n % 3 % 2, n % 2] for n, pair in enumerate(pairs)]
    content = table(*rows, columns=["old", "topic_a", "is_topic_b", "urgent"])
    assert in_use(read(content, labels=labels)[1]) == ["text", "urgent"]
    single = read(content, labels=labels, multi_label=False)[1]
    assert "old" not in in_use(single) and "multi_label" in " ".join(single.layout.warnings)


@pytest.mark.parametrize(("name", "multi_label"), [("feelings", True), ("label", False)])
def test_lists_are_noticed_behind_commoner_cells_with_one_label(read, name, multi_label):
    labels = [f"feeling {n}" for n in "abcdefghijklm"]
    pairs = [f"{one};{other}" for one in labels[:4] for other in labels[4:]]
    content = table(*labels, *labels, *pairs, columns=[name])
    assert in_use(read(content, labels=labels, multi_label=multi_label)[1]) == ["text"]


@pytest.mark.parametrize("label_column", ["cats", "cats.*"])
def test_the_fields_of_an_object_of_labels_stay_hidden(read, sets, label_column):
    cats = [{"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 0, "b": 0}]
    content = "\n".join(
        json.dumps({"x": {"size": n % 2 + 0.5}, "cats": it}) for n, it in enumerate(cats)
    )
    assert sets(content, "p.jsonl", label_column=label_column) == ["a", "a b", ""]
    assert in_use(read(content, "p.jsonl", label_column=label_column)[1]) == ["x.size"]


def test_a_sequence_of_hugging_face_classes(sets):
    feature = {"feature": {"names": ABC, "_type": "ClassLabel"}, "_type": "Sequence"}
    about = {"huggingface": json.dumps({"info": {"features": {"labels": feature}}})}
    columns = {"text": [TEXT] * 5, "labels": [[0, 1], [2], [], None, [-1]]}
    pq.write_table(pa.table(columns, metadata=about), file := io.BytesIO())
    assert sets(file.getvalue(), "p.parquet") == ["a b", "c", "", None, None]


def test_doccano_cannot_tell_none_from_unseen(read, sets):
    content = lines(*({"id": 1, "label": it, "Comments": []} for it in (["a", "b"], [], ["C#"])))
    assert sets(content, "all.jsonl") == ["a b", None, "C#"]
    assert "doccano" in read(content, "all.jsonl")[1].layout.warnings[-1]
    rows = [[1, "a#b", ""], [2, "", ""], [3, "C#", ""]]
    assert sets(table(*rows, columns=["id", "label", "Comments"])) == ["a b", None, "C#"]


def test_label_studio(sets):
    def chose(*choices, **more):
        result = [{"from_name": "topic", "value": {"choices": choices}}] if choices else []
        return {"result": result, **more}

    tasks = [[chose("b", "a")], [chose("a")], [chose()], [], [chose(was_cancelled=True)]]
    tasks += [[chose("a"), chose("a", "b")]]
    content = json.dumps([{"data": {"text": TEXT}, "annotations": each} for each in tasks])
    assert sets(content, "p.json") == ["a b", "a", "", None, None, None]


def test_prodigy(sets):
    def answered(key, *pairs):
        hashes = {"_input_hash": 1, "_task_hash": 2}
        return sets(lines(*(hashes | {key: it, "answer": how} for it, how in pairs)), "p.jsonl")

    chosen = (["a", "b"], "accept"), ([], "accept"), ([], "ignore"), (["a"], "reject")
    assert answered("accept", *chosen) == ["a b", "", None, None]
    judged = ("a", "accept"), ("b", "reject"), ("a", "ignore")
    assert answered("label", *judged) == ["a b?", "a?", None]


@pytest.mark.parametrize(
    ("cells", "is_warned"),
    [
        (["a;b", "a", "b"], True),
        (["a, b", "b, c", "a, c"], True),
        (["[a, b]", "[a]", "[b]"], True),
        (["Sci/Tech", "Arts, crafts", "Sports"], False),
        (["bill|late", "bill|wrong", "card|lost"], False),
        (["very good", "very bad", "good", "bad"], False),
    ],
)
def test_one_label_a_row_warns_of_cells_that_look_like_lists(read, cells, is_warned):
    pool = read(table(*cells), label_column="tags", multi_label=False)[1]
    assert any("multi_label" in each for each in pool.layout.warnings) == is_warned


@pytest.mark.parametrize("cell", ["a;b", '["a", "b"]'])
def test_one_label_a_row_refuses_a_list_and_names_the_option(read, cell):
    with pytest.raises(Invalid, match="multi_label"):
        read(table("a", cell), label_column="tags", labels=ABC, multi_label=False)


def test_doubtful_readings_get_a_warning(read):
    def warning(content, label_column="tags"):
        (only,) = read(content, label_column=label_column)[1].layout.warnings
        return only

    assert '"|" as label_separator' in warning(table("a|b", "a", "b"))
    assert "none of the labels" in warning(table("[]", "[]", "a"))
    assert "never say 0" in warning(table(["x", ""], ["", "x"], columns=["t_a", "t_b"]), "t_*")


def chances(said):
    rows = np.arange(len(said.predictions.best))
    found = said.predictions.chances(rows, 3).astype(float).round(3).tolist()
    return [None if said.predictions.best[row] == UNKNOWN else found[row] for row in rows]


@pytest.fixture
def predicted(read):
    def predicted(*rows):
        options = {"labels": ABC, "prediction_column": "model", "confidence_column": "sure"}
        file, pool, _ = read(table(*rows, columns=["model", "sure"]), **options)
        (model,) = pool.layout.models
        return said_in_columns(lambda: file.blocks, file.table, model, pool.labels, ";")

    return predicted


def test_predicted_sets_with_one_confidence(predicted):
    rows = [["a;c", "0.2"], ["['b']", ""], ["[]", "0.9"], ["", "1"], ["a;d", "1"]]
    said = predicted(*rows, ['{"a": 0.25, "c": 0.75}', ""])
    assert chances(said) == [[0.6, 0, 0.6], [0, 1, 0], [0, 0, 0], None, None, [0.25, 0, 0.75]]
    assert (said.predictor.predicted, said.predictor.unmatched_examples) == (4, ["a;d"])


def test_predicted_sets_with_a_confidence_for_each_label(predicted):
    said = predicted(["c;a", "[0.9, 0.3]"], ["a;b", "0.7;0.7"], ["b", "[0.4]"], ["a;b", "[0.6]"])
    assert chances(said) == [[0.3, 0, 0.9], [0.7, 0.7, 0], [0, 0.4, 0], [1, 1, 0]]
    assert (said.predictor.unread, said.predictor.unread_example) == (1, "[0.6]")
    with pytest.raises(Invalid, match="a confidence for each"):
        predicted(["a;b", "[2.5, -1]"], ["a", "[7]"])


def test_probabilities_are_independent_and_zeros_mean_none(read, tmp_path):
    def said(array, labels):
        np.save(path := tmp_path / "p.npy", np.array(array))
        pool = read(table("a"), labels=labels)[1]
        return said_in_array(path, len(array), pool.labels, ";", Limits())

    array = [[0.9, 0.8, 0.1], [0, 0, 0], [np.nan] * 3]
    assert chances(said(array, ABC)) == [*array[:2], None]
    wide = said([[0.9] * 7 + [0.1], [0.1] * 8], list("abcdefgh")).predictions
    assert (wide.labels != UNKNOWN).sum(axis=1).tolist() == [7, 5]
    with pytest.raises(Invalid, match="expit"):
        said([[2.0, -1, 0]], ABC)
