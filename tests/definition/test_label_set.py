"""A pool's labels through renames, splits and merges."""

from app.definition.label_set import LabelSet


def test_each_audit_keeps_the_names_of_the_labels_that_it_judged():
    labels, _ = LabelSet().with_added(["red", "cold"]).with_split(2, ["green", "blue"])
    labels = labels.with_edited(1, "Red", None, new_meaning=False)
    labels = labels.with_edited(4, "grey", None, new_meaning=True)
    assert [labels.as_meant(count).names for count in range(3)] == [
        ["Red", "cold", ""],
        ["Red", "green", "blue"],
        ["Red", "green", "grey"],
    ]
    merged, _ = labels.with_merged(3, into=4)
    assert [merged.as_meant(count).names for count in range(3)] == [
        ["Red", "cold"],
        ["Red", "blue + green"],
        ["Red", "grey"],
    ]
