"""A frame comes back as it went, with its labels in the program's own values."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

ADDED = ["final_label", "label_source", "label_confidence"]
X = [0.0, 0.1, 0.2, 9.0, 9.1, 9.2]


def test_a_frame_keeps_its_index_its_dtypes_and_its_empty_rows(client):
    frame = pd.DataFrame(
        {
            "x": np.array([*X[:5], np.nan], "float32"),
            "code": ["007", "NA", "=1+1", " padded ", "ü\n", None],
            "big": pd.array([2**53 + 1, 1, 2, 3, 4, None], "Int64"),
            "when": pd.to_datetime(["2024-01-02"] * 5 + [None]).tz_localize("Europe/Oslo"),
            "month": pd.PeriodIndex(["2024-01"] * 5 + [None], freq="M"),
            "mixed": [1, "a", decimal.Decimal("1.10"), datetime.date(2024, 1, 2), [1], None],
            7: pd.Categorical([*"abab", "a", None]),
            "final_label": [*"uvwxy", None],
        }
    ).set_axis(pd.MultiIndex.from_arrays([[*"ccbbaa"], [1] * 6], names=["site", "day"]))
    sent = frame.copy()
    pool = client.create_pool(frame, labels=["low", "high"], feature_columns="x")
    pool.rule(0, "low")
    pool.rule(3, "high")
    frame.iloc[0, 0] = 99

    labeled = pool.to_pandas()

    expected = sent.rename(columns={"final_label": "final_label_input"})
    assert_frame_equal(labeled.drop(columns=ADDED), expected)
    assert labeled.final_label.iloc[[0, 3]].tolist() == ["low", "high"]
    first = pool.to_records()[0]
    assert (first["code"], first["big"], first["month"]) == ("007", 2**53 + 1, "2024-01")


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 1, "Int8"), (0.0, 1.0, "float64"), (False, True, "boolean"), (20, 10, "category")],
)
def test_labels_come_back_in_the_dtype_of_the_label_column(client, low, high, dtype):
    known = pd.Series([low, low, None, high, high, None], dtype=object).astype(dtype)
    pool = client.create_pool(pd.DataFrame({"x": X, "y": known}), label_column="y")
    pool.rule(2, known[0])
    pool.rule(5, high)

    labels = pool.to_pandas().final_label

    assert (labels.tolist(), labels.dtype) == ([low] * 3 + [high] * 3, known.dtype)
    assert sorted(pool.labels) == sorted([low, high])


def test_a_pool_that_is_opened_anew_joins_only_its_own_rows(client):
    frame = pd.DataFrame({"x": X}, index=[*"abcdef"])
    pool = client.create_pool(frame[:4], labels=[0, 1])
    pool.append(frame[4:])
    pool.bulk_label(range(3), 0)
    pool.bulk_label(range(3, 6), 1)
    assert pool.to_pandas().final_label.to_dict() == dict(a=0, b=0, c=0, d=1, e=1, f=1)  # noqa: C408
    assert pool.predict(frame[::-1]).final_label.to_dict()["f"] == 1

    opened = client.pool(pool.id)

    assert opened.to_pandas().x.to_dict() == dict(enumerate(X))
    assert_frame_equal(opened.to_pandas(frame)[["x"]], frame)
    with pytest.raises(ValueError, match=r"Row 0 of the frame has 9\.2"):
        opened.to_pandas(frame[::-1])
    with pytest.raises(ValueError, match="5 rows, which is fewer"):
        opened.to_pandas(frame[:5])

    opened.append([{"x": 5.0}])
    with pytest.warns(UserWarning, match="with a new index"):
        assert pool.to_pandas().x.tolist() == [*X, 5.0]


def test_rows_that_cannot_be_sent_are_refused_with_the_cause(client, tmp_path):
    for rows, kind, cause in [
        ([], ValueError, "no rows"),
        ({"x": X}, TypeError, "not dict"),
        ([(1, 2)], TypeError, "Row 0 is a tuple"),
        ([{1: "a", "1": "b"}], ValueError, "two keys"),
        (pd.DataFrame({"photo": [object()]}), ValueError, "'photo' cannot be sent"),
        (pd.DataFrame(index=[1]), ValueError, "reset_index"),
        (tmp_path, IsADirectoryError, "is a folder"),
        (tmp_path / "missing.csv", FileNotFoundError, "missing.csv"),
    ]:
        with pytest.raises(kind, match=cause):
            client.create_pool(rows, labels=["a", "b"])
    assert client.pools() == []


@pytest.mark.parametrize("kind", [list, set, np.array])
def test_several_labels_come_back_as_lists_of_the_program_s_own_values(client, kind):
    known = [kind([7]), kind([7]), None, kind([7, 30]), kind([7, 30]), None]
    frame = pd.DataFrame({"x": X, "tags": known}, index=[*"fedcba"])
    pool = client.create_pool(frame, label_column="tags", multi_label=True)
    pool.rule(2, [])
    pool.bulk_label([5], [7, 30])
    pool.bulk_label([5], 7, remove=True)

    labeled = pool.to_pandas(details=True)

    assert labeled.index.equals(frame.index) and type(labeled.tags["f"]) is type(known[0])
    assert list(map(sorted, labeled.final_label)) == [[7], [7], [], [7, 30], [7, 30], [30]]
    assert [row["label"] for row in pool.rows()] == labeled.final_label.tolist()
    assert set(labeled.machine_label.explode().dropna()) <= {7, 30}
    assert labeled.probability_30.between(0, 1).all()
    assert pool.predict(frame[["x"]].iloc[1:3]).final_label.to_dict() == {"e": [7], "d": []}
