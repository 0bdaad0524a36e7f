"""Another model's labels, confidences and probabilities, as files spell them."""

import json

import numpy as np
import pytest

from app.errors import Invalid
from app.limits import Limits
from app.tables.confidences import column_confidences
from app.tables.label_columns import likely_label_column
from app.tables.layout import ColumnChoices
from app.tables.layout_planning import plan_layout
from app.tables.model_columns import obvious_models
from app.tables.predicted_labels import predicted_labels
from app.tables.probabilities import read_probabilities
from tests.support.samples import as_csv

NAN = float("nan")
LABELS = ["spam", "ham"]
NESTED = json.dumps(
    [
        {"x": n / 7, "meta": {"guess": LABELS[n % 2], "p": 0.5 + n / 50, "size": n / 3}}
        for n in range(20)
    ]
)


def column_of(cells):
    return as_csv(["text", "said"], [[f"row {n}", cell] for n, cell in enumerate(cells)])


def confidences(read):
    found = column_confidences(lambda: read.blocks, read.table, 1)
    return pytest.approx(found.values.tolist(), nan_ok=True), found.unread, found.example


def in_use(layout):
    return [column.name for column in layout.columns if column.role == "feature" or column.shown]


def test_predictions_are_matched_as_known_labels_are_and_the_rest_are_counted(upload):
    cells = [" SPAM ", "['ham']", "1.0", "", "NA", "[]", "-1", "eggs", '["spam", "ham"]', "eggs"]
    read = upload(column_of(cells))
    found = predicted_labels(read.blocks, read.table, 1, [*LABELS, "1"])
    assert found.labels.tolist() == [0, 1, 2] + [-1] * 7
    assert (found.unmatched, found.examples) == (3, ["eggs", '["spam", "ham"]'])


def test_a_class_s_number_stands_for_its_name(upload):
    read = upload(column_of([1, 0, 2]))
    read.table.parts[0].class_names[1] = ["ham", "spam"]
    assert predicted_labels(read.blocks, read.table, 1, LABELS).labels.tolist() == [0, 1, -1]


@pytest.mark.parametrize(
    ("cells", "shares", "unread"),
    [
        (["0.87", "1", "0", "1e-3", "1.00000012"], [0.87, 1, 0, 0.001, 1], []),
        (["0,87", "0,875", "1,000", "", "NA", "[0.5]"], [0.87, 0.875, 1, NAN, NAN, 0.5], []),
        (["87", "100", "5", "87,500", "0"], [0.87, 1, 0.05, 0.875, 0], []),
        (["87%", "0.5 %", "12,5％", "0.5"], [0.87, 0.005, 0.125, 0.5], []),
        (["0.9", "87", "0.8", "0.7", "-0.1"], [0.9, NAN, 0.8, 0.7, NAN], ["87", "-0.1"]),
        (["90", "80", "0.9", "70", "120"], [0.9, 0.8, NAN, 0.7, NAN], ["0.9", "120"]),
        (["0.9", "high", "0.8"], [0.9, NAN, 0.8], ["high"]),
    ],
)
def test_a_confidence_is_a_share_or_a_percentage(upload, cells, shares, unread):
    expected = shares, len(unread), unread[0] if unread else None
    assert confidences(upload(column_of(cells))) == expected


@pytest.mark.parametrize(
    "cells", [[4, 5, 3, 1], [-0.1, -2.3, -0.7], [7.1, 12.4, 3.3], ["high", "low"], [870, 990]]
)
def test_marks_logits_and_words_are_no_confidences(upload, cells):
    with pytest.raises(Invalid, match=f'does not hold confidences: data row 1 has "{cells[0]}"'):
        confidences(upload(column_of(cells)))


def test_each_file_of_a_pool_has_its_own_scale(upload):
    first = upload(column_of([0.9, 0.8, 1]))
    both = first.grown(upload(column_of([90, 60]), like=first.table))
    assert confidences(both) == ([0.9, 0.8, 1, 0.9, 0.6], 0, None)


@pytest.fixture
def ranked(tmp_path):
    def read(array, rows=2, labels="abc"):
        np.save(path := tmp_path / "p.npy", array)
        return read_probabilities(path, rows, labels, 2, Limits())

    return read


def test_the_largest_probabilities_are_kept_in_order(ranked, monkeypatch):
    monkeypatch.setattr("app.tables.probabilities._SLAB_CELLS", 21)
    array = np.asfortranarray(np.random.default_rng(0).dirichlet([1, 1, 1], 50))
    labels, confidence = ranked(np.r_[array, [[NAN] * 3, [0] * 3]], 52)

    assert labels.tolist() == np.argsort(-array)[:, :2].tolist() + [[-1, -1]] * 2
    assert confidence[:50] == pytest.approx(-np.sort(-array)[:, :2])
    assert np.isnan(confidence[50:]).all()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        ([[0.2, 0.3, 0.5]] * 3, "a row for each of the file's"),
        ([[0.5, 0.5]] * 3, "Transpose"),
        ([0.5, 0.5], 'a column for each label, in the order "a", "b", "c"'),
        ([[0.2, 0.3, 0.5], [2.5, -1, 0]], "Row 1 .* has 2.5.* logits"),
        ([[0.2, 0.3, 0.5], [np.inf, 0, 0]], "from 0 to 1"),
        ([[0.9, 0.8, 0.1]] * 2, "adds up to 1.8"),
        ([[0.9, NAN, 0.1]] * 2, "NaN for some labels only"),
        ([[NAN] * 3] * 2, "says nothing"),
        ([["a"] * 3] * 2, "not plain numbers"),
    ],
)
def test_an_array_that_holds_no_probabilities_is_refused(ranked, array, cause):
    with pytest.raises(Invalid, match=cause):
        ranked(np.array(array))


@pytest.mark.parametrize(
    "model",
    [
        {"prediction_column": ["guess"], "confidence_column": ["meta.p"]},
        {"prediction_column": ["meta"]},
    ],
)
def test_a_model_s_output_stays_unused_and_unseen_until_it_is_asked_for(upload, model):
    read = upload(NESTED, "pool.json")
    secret = {"meta", "meta.guess", "meta.p"}
    layout, choices = read.layout(**model), ColumnChoices(**model)
    assert not secret.intersection(in_use(layout))

    for later in (ColumnChoices(ignore_columns=["meta.p"]), ColumnChoices()):
        layout, choices = plan_layout(read.table, later, LABELS, earlier=(layout, choices)), later
        assert not secret.intersection(in_use(layout))

    asked = ColumnChoices(feature_columns=["x", "meta.p"])
    assert "meta.p" in in_use(plan_layout(read.table, asked, LABELS, earlier=(layout, choices)))


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"display_columns": ["meta"]}, "holds a model's predictions"),
        ({"feature_columns": ["meta"]}, "Name single fields"),
        ({"feature_columns": ["guess"]}, "both feature_columns and prediction_column"),
        ({"confidence_column": ["guess"]}, "both prediction_column and confidence_column"),
        ({"prediction_column": ["guess", "meta.guess"]}, "twice"),
        ({"prediction_column": ["meta"], "feature_columns": ["p"]}, "part of a model's output"),
        ({"prediction_column": None, "confidence_column": ["p"]}, "no prediction_column"),
    ],
)
def test_a_model_s_column_has_no_other_role(upload, choices, cause):
    with pytest.raises(Invalid, match=cause):
        upload(NESTED, "pool.json").layout(**{"prediction_column": ["guess"]} | choices)


def test_a_model_s_column_does_not_cover_for_the_true_labels(upload):
    read = upload(as_csv(["x", "sick", "guess"], [[n / 7, n % 2, n // 10] for n in range(20)]))
    assert in_use(read.layout(["0", "1"], prediction_column=["guess"])) == ["x"]


@pytest.mark.parametrize(
    ("words", "numbers", "models", "own"),
    [
        (["label", "prediction"], ["confidence"], [("prediction", "confidence")], "label"),
        (
            ["a_pred", "b_pred"],
            ["b_score", "prob"],
            [("a_pred", None), ("b_pred", "b_score")],
            None,
        ),
        (["llm_label", "category"], ["score"], [("llm_label", None)], "category"),
        (["predicted_label"], ["prob_spam", "prob_ham"], [("predicted_label", None)], None),
        (["model", "class", "intent"], ["predicted_price", "confidence"], [], None),
    ],
)
def test_only_obvious_roles_are_suggested(upload, words, numbers, models, own):
    rows = [[LABELS[n % 2]] * len(words) + [n % 4 / 4] * len(numbers) for n in range(20)]
    table = upload(as_csv(words + numbers, rows)).table
    found, names = obvious_models(table), dict(enumerate(table.columns))

    assert [(names[each.prediction], names.get(each.confidence)) for each in found] == models
    assert likely_label_column(table, [], [each.prediction for each in found]) == own
