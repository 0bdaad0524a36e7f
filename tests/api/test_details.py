"""The probabilities in exports and predictions."""

import io
import json

import pytest
from python_calamine import CalamineWorkbook

from tests.support.client import ok, records
from tests.support.samples import LABELS, blobs

CONTENT, TRUTH = blobs(90)
COLUMNS = [f"probability_{label}" for label in LABELS]


def check_agreement(rows):
    for row in rows:
        chances = [float(row[name]) for name in COLUMNS]
        assert sum(chances) == pytest.approx(1, abs=1e-9)
        if row["label_source"] == "propagated":
            assert row["machine_label"] == row["final_label"]
            assert row[f"probability_{row['final_label']}"] == row["label_confidence"]


@pytest.mark.parametrize("propagator", ["stack", "nearest"])
def test_the_details_agree_with_the_labels_in_every_form(admin, propagator):
    pool = admin.create(CONTENT, labels=LABELS, strategy="random", propagator=propagator, seed=0)
    admin.label(pool, TRUTH, 20)
    slip = next(label for label in LABELS if label != TRUTH[0])
    ok(admin.put(f"/pools/{pool}/rows/0/label", label=slip))

    plain, rows = admin.export(pool), admin.export(pool, details=True)
    assert list(rows[0]) == [*plain[0], "machine_label", *COLUMNS]
    assert [{name: row[name] for name in plain[0]} for row in rows] == plain
    check_agreement(rows)
    assert (rows[0]["final_label"], rows[0]["machine_label"]) == (slip, TRUTH[0])

    numbers = [[float(row[name]) for name in COLUMNS] for row in rows]
    lines = admin.get(f"/pools/{pool}/export.jsonl", details=True).text.splitlines()
    assert [[json.loads(line)[name] for name in COLUMNS] for line in lines] == numbers
    book = io.BytesIO(admin.get(f"/pools/{pool}/export.xlsx", details=True).content)
    _, *cells = CalamineWorkbook.from_filelike(book).get_sheet_by_index(0).to_python()
    assert [row[-3:] for row in cells] == numbers

    new, truth = blobs(12, seed=1)
    reply = admin.upload(new, path=f"/pools/{pool}/predictions?details=true")
    check_agreement(predicted := records(reply.content))
    assert [row["machine_label"] for row in predicted] == truth


def test_the_details_are_empty_while_nothing_is_known(admin):
    rows = admin.export(admin.create(CONTENT, labels=LABELS), details=True)
    assert {row[name] for row in rows for name in ("machine_label", *COLUMNS)} == {""}
