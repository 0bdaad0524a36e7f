"""What stays as it was when a pool grows, and what each added file settles for itself."""

import numpy as np
import pytest

from app.tables.feature_values import feature_values, values_for_prediction
from app.tables.layout import ColumnChoices, Layout
from app.tables.layout_planning import plan_layout
from app.tables.table import Table
from tests.tables.sample_files import SENTENCES, jsonl, saved, tsv, workbook

LABELS = ["spam", "ham"]
COMMAS, POINTS = "w;h\n2,075;7,5\n", "w,h\n2.075,7.5\n"
FEBRUARY_FIRST, JANUARY_SECOND = 19_754, 19_724


def replanned(read, layout, before=None, **choices):
    earlier = (layout, ColumnChoices(**before or {}))
    return plan_layout(read.table, ColumnChoices(**choices), LABELS, earlier=earlier)


def roles(layout):
    return {column.name: (column.role, column.shown) for column in layout.columns}


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        (COMMAS, "w,h\n2.075,7.779\n", 2.075),
        (COMMAS, '{"w": 2.075, "h": 7.779}', 2.075),
        (COMMAS, "w;h\n2.075;7,5\n", 2075),
        (COMMAS, "w\th\n2,075\t7\n", 2.075),
        (POINTS, "w;h\n2,075;7,779\n", 2.075),
        (POINTS, 'w,h\n"2,075",7\n', 2075),
        ("w;h\n2.5;7.5\n", "w;h\n2.075;7\n", 2.075),
        ("w,h\n13/02/2024,1\n", "w,h\n01/02/2024,1\n02/13/2024,1\n", JANUARY_SECOND),
        ("w,h\n02/13/2024,1\n", "w,h\n01/02/2024,1\n13/02/2024,1\n", FEBRUARY_FIRST),
        ("w,h\n02/13/2024,1\n", "w,h\n01.02.2024,1\n", FEBRUARY_FIRST),
        ("w,h\n13/02/2024,1\n", "w,h\n01/02/2024,1\n", FEBRUARY_FIRST),
        ("w,h\n2024-05-05,1\n", "w,h\n45323,1\n", FEBRUARY_FIRST),
    ],
)
def test_an_added_or_predicted_file_has_its_own_conventions(upload, first, second, value):
    pool = upload(first)
    layout, both = pool.layout(), pool.grown(upload(second, like=pool.table))
    numbers = feature_values(both.blocks, replanned(both, layout)).numeric
    assert numbers[:2, 0].tolist() == [pool.values().numeric[0, 0], np.float32(value)]
    new = upload(second, like=pool.table, joins=False)
    assert values_for_prediction(new.blocks, new.table, layout).numeric[0, 0] == np.float32(value)


def test_a_mark_that_only_the_pool_puts_in_doubt_is_reported(upload):
    pool = upload(COMMAS)
    both = pool.grown(upload("w,h\n2.075,7\n", like=pool.table))
    assert '"2.075" could set off decimals or thousands, and was read as decimals' in "".join(
        replanned(both, pool.layout()).warnings
    )


def test_a_workbooks_own_numbers_have_points_whatever_its_text_has(upload):
    content = saved(workbook(data=[["a", "b"], [2.075, "1,5"]]).save)
    assert upload(content).values().numeric.tolist() == [[np.float32(2.075), 1.5]]


def test_an_append_changes_no_role_and_its_new_columns_are_hidden_and_unused(upload):
    pool = upload(tsv(text=SENTENCES[:4], old=LABELS * 2, n=[1, 2, 3, 5], spare=[""] * 4))
    odd = [f"odd{n}" for n in range(30)]
    added = upload(tsv(text=odd, old=odd, n=odd, spare=odd, new=odd), like=pool.table)
    both = pool.grown(added)
    layout = replanned(both, pool.layout())
    assert roles(layout) == roles(pool.layout()) | {"new": ("ignored", False)}
    assert layout.columns[2].kind == "numeric"
    assert 'added rows: "spare", "new"' in "".join(layout.warnings)

    # A later choice about one column leaves the others as they are.
    later = replanned(both, layout, ignore_columns=["n"])
    assert roles(later) == roles(layout) | {"n": ("ignored", False)}
    chosen = replanned(both, layout, feature_columns=["text", "new"])
    assert (roles(chosen)["new"], roles(chosen)["old"]) == (("feature", False), ("ignored", False))
    assert roles(replanned(both, layout, display_columns=["new"]))["new"] == ("ignored", True)


def test_a_label_column_that_is_given_up_stays_hidden(upload):
    pool = upload(tsv(text=SENTENCES[:4], v=["a", "b", "c", "d"]))
    layout = replanned(pool, pool.layout(label_column="v"), {"label_column": "v"})
    assert roles(layout)["v"] == ("ignored", False)


def test_an_empty_list_of_shown_columns_never_shows_more(upload):
    pool, before = upload("text,a\nhi,1\n"), {"display_columns": ["text"]}
    assert (
        roles(replanned(pool, pool.layout(**before), before, display_columns=[]))["a"][1] is False
    )
    assert roles(replanned(pool, pool.layout(**before), before))["a"][1] is True
    pictured = pool.layout(image_shape="1x1", display_columns=[])
    assert not any(column.shown for column in pictured.columns)


def test_giving_up_the_picture_shows_its_numbers_and_nothing_else(upload):
    pool, before = upload("text,a\nhi,1\n"), {"image_shape": "1x1"}
    both = pool.grown(upload("text,a,new\nyo,2,x\n", like=pool.table))
    layout = replanned(both, pool.layout(**before), before, feature_columns=["text", "a", "new"])
    assert [column.shown for column in layout.columns] == [True, True, False]


def as_first_released(read):
    """The table and the layout with only what the first release stored."""
    layout = read.layout().model_dump(exclude={"parts"})
    for at, column in enumerate(layout["columns"]):
        column["decimal_comma"] = at in read.table.parts[0].decimal_comma
    read.table = Table(**read.table.model_dump(exclude={"parts", "has_fields", "fields"}))
    return Layout.model_validate(layout)


def test_a_pool_of_the_first_release_keeps_its_marks_and_takes_appends(upload):
    pool = upload(COMMAS)
    layout = as_first_released(pool)
    assert feature_values(pool.blocks, layout).numeric[0, 0] == np.float32(2.075)
    both = pool.grown(upload(jsonl([{"w": 2.075, "more": {"a": 1}}]), "a.jsonl", like=pool.table))
    assert both.table.columns == ["w", "h", "more"]
    numbers = feature_values(both.blocks, replanned(both, layout)).numeric
    assert numbers[:, 0].tolist() == [np.float32(2.075)] * 2
