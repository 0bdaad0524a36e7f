"""Other models' predictions and the labels' descriptions, from a file into a pool's log."""

import json

import pytest

from app.runtime.pool_state import PoolState
from app.services.pools.file_predictions import predictions_for_new_rows
from app.services.pools.uploaded_file import Upload, parse
from tests.support.client import ok, refused
from tests.support.prepared import prepared_once
from tests.support.samples import LABELS, as_csv, as_npy

HEADER = ["x", "y", "guess", "sure", "other"]
SAID = [("RED", "90%", "blue"), ("green", "60%", ""), ("pink", "70%", "red"), ("", "", "red")]
FILE = as_csv(HEADER, [[n % 7 + 0.5, n % 5 + 0.5, *SAID[n % 4]] for n in range(24)])
MODEL = {"labels": LABELS, "prediction_column": "guess", "confidence_column": "sure"}
NAN = float("nan")


@prepared_once
def pool(admin):
    return admin.create(FILE, **MODEL)


def logged(service, pool):
    """By source, each row's best label and its confidence, as a fresh server reads them."""
    hints = PoolState.read(service.context.database, pool).history.ledger.hints
    return {
        source: (said.best.tolist(), pytest.approx(said.confidence[:, 0].tolist(), nan_ok=True))
        for source, said in hints.predictions.items()
    }


def counts(shown):
    return [(each["name"], each["predicted"], each["unmatched"]) for each in shown["predictors"]]


GUESS = ([0, 1, -1, -1] * 6, [0.9, 0.6, NAN, NAN] * 6)


def test_predictions_are_a_hint_that_only_admins_hear_of(service, admin, pool):
    shown, annotator = admin.pool(pool), admin.annotator("ann", pool)

    assert logged(service, pool) == {"column:guess": GUESS}
    assert shown["predictors"] == [
        {"source": "column:guess", "name": "guess", "confidence_column": "sure"}
        | {"predicted": 12, "unmatched": 6}
    ]
    assert 'no label matches 6 predictions, such as "pink"' in " ".join(shown["warnings"])
    assert [label["name"] for label in shown["labels"]] == LABELS
    assert annotator.pool(pool)["predictors"] == []
    assert [field["name"] for field in annotator.take(pool)[0]["fields"]] == ["x", "y"]
    assert "imported" not in {row["label_source"] for row in admin.export(pool)}


def test_models_are_added_moved_and_removed_without_a_new_preparation(service, admin, pool):
    other = ([2, -1, 0, 0] * 6, [NAN] * 24)
    both = {"prediction_column": ["other", "guess"]}

    cost = ok(admin.post(f"/pools/{pool}/costs", action="change_options", options=both))
    assert (cost["prepares"], logged(service, pool)) == (False, {"column:guess": GUESS})

    shown = ok(admin.patch(f"/pools/{pool}", **both))
    assert (shown["status"], shown["options"]["confidence_column"]) == ("ready", ["", "sure"])
    assert logged(service, pool) == {"column:guess": GUESS, "column:other": other}

    ok(admin.patch(f"/pools/{pool}", prediction_column="guess", confidence_column=None))
    assert logged(service, pool) == {"column:guess": (GUESS[0], [NAN] * 24)}

    shown = ok(admin.patch(f"/pools/{pool}", prediction_column=None))
    assert (shown["status"], shown["predictors"], logged(service, pool)) == ("ready", [], {})
    assert [c["name"] for c in shown["columns"] if c["shown"] or c["role"] != "ignored"] == [*"xy"]


def test_a_new_label_or_name_fills_gaps_and_moves_no_prediction(service, admin, pool):
    ok(admin.patch(f"/pools/{pool}/labels/1", name="crimson"))
    ok(admin.patch(f"/pools/{pool}/labels/3", name="red"))
    ok(admin.post(f"/pools/{pool}/labels", name="Pink"))

    filled = ([0, 1, 3, -1] * 6, [0.9, 0.6, 0.7, NAN] * 6)
    assert logged(service, pool) == {"column:guess": filled}
    assert counts(admin.pool(pool)) == [("guess", 18, 0)]


def test_added_rows_bring_their_own_predictions_and_take_them_away(service, admin, pool):
    more = as_csv(["SURE", "Guess", "x", "y"], [[0.8, "blue", 1, 2], [0.5, "teal", 3, 4]])
    array = as_npy([[0.1, 0.7, 0.2], [NAN] * 3])

    found = ok(admin.upload(more, path=f"/pools/{pool}/previews", probabilities=array))
    assert counts(found) == [("guess", 1, 1), ("probabilities", 1, 0)]

    shown = ok(admin.upload(more, path=f"/pools/{pool}/rows", probabilities=array))
    assert counts(shown) == [("guess", 13, 7), ("probabilities", 1, 0)]
    assert logged(service, pool) == {
        "column:guess": (GUESS[0] + [2, -1], GUESS[1] + [0.8, NAN]),
        "probabilities": ([-1] * 24 + [1, -1], [NAN] * 24 + [0.7, NAN]),
    }

    assert counts(ok(admin.delete(f"/pools/{pool}/rows", start=24))) == [("guess", 12, 6)]
    ok(admin.upload(b"x,y\n1,2\n", path=f"/pools/{pool}/rows"))
    assert logged(service, pool) == {"column:guess": (GUESS[0] + [-1], GUESS[1] + [NAN])}


def test_probabilities_are_replaced_and_removed(service, admin, pool):
    def put(rows):
        return admin.request("PUT", f"/pools/{pool}/probabilities", files={"file": as_npy(rows)})

    ok(put([[0.2, 0.3, 0.5]] * 24))
    ok(put([[0.6, 0.3, 0.1], [NAN] * 3] * 12))
    assert "softmax" in refused(put([[2.0, -1.0, 0.5]] * 24), 422)
    assert logged(service, pool)["probabilities"] == ([0, -1] * 12, [0.6, NAN] * 12)

    assert counts(ok(admin.patch(f"/pools/{pool}", probabilities=None))) == [("guess", 12, 6)]
    assert logged(service, pool) == {"column:guess": GUESS}


def test_options_that_do_not_fit_are_refused_and_change_nothing(service, admin, pool):
    before = admin.pool(pool)["options"]
    for change, cause in [
        ({"propagator": "harmonic"}, "Set propagator to stack"),
        ({"strategy": "dh"}, "would be majority"),
        ({"confidence_column": ["sure", "x"]}, "belongs to no prediction_column"),
        ({"confidence_column": "other"}, 'data row 1 has "blue"'),
        ({"label_column": "guess"}, "both label_column and prediction_column"),
        ({"display_columns": ["x", "sure"]}, "Annotators must not see"),
        ({"check_imported": True}, "Name a label_column"),
        (
            {"check_imported": True, "label_column": "other", "strategy": "dh"}
            | {"propagator": "stack"},
            "Only the strategy auto",
        ),
        ({"label_descriptions": {"pink": "Pale."}}, '"pink", which is not among the labels'),
        ({"label_descriptions": {"red": "A.", "RED": "B."}}, "twice"),
        ({"probabilities": "p.npy"}, "PUT /pools/{id}/probabilities"),
    ]:
        assert cause in refused(admin.patch(f"/pools/{pool}", **change), 422)
    assert (admin.pool(pool)["options"], logged(service, pool)) == (before, {"column:guess": GUESS})
    assert ok(admin.patch(f"/pools/{pool}", strategy="dh", propagator="stack"))["strategy"] == "dh"


def test_a_preview_counts_what_an_upload_would_take(admin):
    options = {"prediction_column": ["other", "guess"], "confidence_column": ["", "sure"]}
    found = ok(admin.upload(FILE, path="/previews", labels=LABELS, **options))
    assert [each["confidence_column"] for each in found["predictors"]] == [None, "sure"]

    array = as_npy([[0.5, 0.5]] * 24)
    found = ok(admin.upload(FILE, path="/previews", label_column="other", probabilities=array))
    assert (found["known_rows"], counts(found)) == (18, [("probabilities", 24, 0)])
    assert 'read in the order "blue", "red"' in " ".join(found["warnings"])

    assert "no labels" in refused(admin.upload(FILE, prediction_column="guess"), 422)
    assert "stack" in refused(admin.upload(FILE, **MODEL, strategy="dh"), 422)
    assert ok(admin.get("/pools"))["items"] == []


def test_descriptions_have_one_source(admin):
    given = json.dumps({"RED": "Like blood.", "blue": "Like the sky."})
    pool = ok(admin.upload(FILE, labels=LABELS, label_descriptions=given))["id"]

    ok(admin.patch(f"/pools/{pool}/labels/2", description="Like grass."))
    shown = ok(admin.patch(f"/pools/{pool}", label_descriptions={"blue": ""}))

    assert shown["options"]["label_descriptions"] == {"red": "Like blood.", "green": "Like grass."}
    seen = admin.annotator("ann", pool).pool(pool)["labels"]
    assert [label["description"] for label in seen] == ["Like blood.", "Like grass.", ""]
    shown = ok(admin.patch(f"/pools/{pool}", label_descriptions=None))
    assert shown["options"]["label_descriptions"] == {}


def test_a_file_that_is_only_labeled_gives_its_predictions_by_name(service, pool, tmp_path):
    definition, limits = service.context.pools[pool].definition, service.settings.limits

    def read(content):
        (file := tmp_path / "new.csv").write_bytes(content)
        upload = Upload(file, file.name, None, tmp_path)
        parsed = parse(upload, definition.options, limits, like=definition.table, joins=False)
        return predictions_for_new_rows(definition, parsed, limits), parsed.table.warnings

    ((source, said),) = read(b"sure,y,GUESS,x\n75,1,blue,2\n50,2,,3\n")[0].items()
    assert (source, said.best.tolist(), said.confidence[0, 0]) == ("column:guess", [2, -1], 0.75)
    assert read(b"x,y\n1,2\n") == (
        {},
        ['The file has no column "guess", so that model is left out.'],
    )
