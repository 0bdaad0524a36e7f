"""model.zip, as a pool hands it out. tests/cli/test_predict.py has the command's own side."""

import io
import shutil

import numpy as np
import pytest

from app.geometry.pretrained import ModelUnavailable
from tests.services import test_extra_views as viewed
from tests.store.test_migrate import RELEASES, unpacked
from tests.support.client import ok, records, refused
from tests.support.model_pools import (
    POOLS,
    Rows,
    answered,
    files_of,
    from_route,
    manifest_of,
    model_of,
    predict,
)
from tests.support.samples import LABELS, as_csv, blobs
from tests.support.service import Service
from tests.support.text_models import tiny_model


@pytest.mark.parametrize("name", POOLS)
def test_the_file_labels_new_rows_as_the_route_does_and_holds_no_cell(admin, tmp_path, name):
    pool, rows = answered(admin, name)
    model = model_of(admin, pool)

    labeled = predict(tmp_path, model, rows, "--details").stdout_bytes

    assert labeled == from_route(admin, pool, rows)
    assert [row["final_label"] for row in records(labeled)] == rows.truth
    assert manifest_of(model)["kind"] == (name if name in ("vote", "search", "sets") else "stack")
    files = files_of(model)
    for cell in (b"whisper", b"tomato", b"hue-of"):
        assert [name for name, content in files.items() if cell in content] == []
    del files["card.txt"], files["model.json"]
    kinds = {np.load(io.BytesIO(each), allow_pickle=False).dtype.kind for each in files.values()}
    assert kinds <= set("biuf")


def test_the_card_tells_the_training_and_whose_rows_the_certificate_covers(admin):
    file, truth = blobs(60, known=6)
    pool = admin.create(file, labels=LABELS, label_column="known", name="Three groups")
    assert "The pool had no certificate" in files_of(model_of(admin, pool))["card.txt"].decode()
    ok(admin.post(f"/pools/{pool}/audits", size=20))
    answers = len(admin.label(pool, truth, 20))
    certificate = admin.pool(pool)["certificate"]

    response = admin.get(f"/pools/{pool}/model.zip")

    assert 'filename="Three_groups-model.zip"' in response.headers["content-disposition"]
    card, text = manifest_of(response.content)["card"], files_of(response.content)["card.txt"]
    assert card["rows_by_label"] == dict.fromkeys(LABELS, 20)
    assert card["rows_by_source"]["human"] == answers
    assert card["pool_certificate"]["error_bound"] == certificate["error_bound"]
    assert b"No certificate covers the labels that this model gives to new rows" in text


def test_a_pool_that_has_learned_nothing_has_no_model(admin):
    pool = admin.create(blobs(12)[0], labels=LABELS)
    assert "no labels to learn from" in refused(admin.get(f"/pools/{pool}/model.zip"), 409)


@pytest.mark.slow
def test_a_model_from_a_folder_is_known_by_its_weights(start_service, tmp_path, monkeypatch):
    first = tiny_model(tmp_path / "first", viewed.FILLERS)
    second = tiny_model(tmp_path / "second", viewed.LABELS + viewed.FILLERS, seed=1)
    admin = start_service(extra_views="auto", text_model=first, second_text_model=second).admin
    pool, rows = admin.create(viewed.FILE, labels=viewed.LABELS), Rows(*viewed.sample(10, seed=1))
    viewed.joined(admin, pool)
    for row in range(24):
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=viewed.TRUTH[row]))
    model, expected = model_of(admin, pool), from_route(admin, pool, rows, "")
    assert [name for name, held in files_of(model).items() if tmp_path.name.encode() in held] == []

    monkeypatch.setenv("FEWLABEL_TEXT_MODEL", str(shutil.move(first, tmp_path / "moved")))
    monkeypatch.setenv("FEWLABEL_SECOND_TEXT_MODEL", tiny_model(tmp_path / "other", ["a"]))
    with pytest.raises(ModelUnavailable, match="set FEWLABEL_SECOND_TEXT_MODEL to it"):
        predict(tmp_path, model, rows)
    monkeypatch.setenv("FEWLABEL_SECOND_TEXT_MODEL", second)
    assert predict(tmp_path, model, rows).stdout_bytes == expected
    assert [row["final_label"] for row in records(expected)] == rows.truth


@pytest.mark.slow
def test_the_pools_of_the_first_release_have_models_too(tmp_path):
    unpacked(RELEASES[0], tmp_path / "old")
    numbers, texts = Rows(*blobs(6, seed=1)), Rows(as_csv(["text"], [["red things"]]), [])
    with Service(tmp_path / "old") as service:
        for pool, rows in ((1, numbers), (2, texts)):
            labeled = predict(tmp_path, model_of(service.admin, pool), rows, "--details")
            assert labeled.stdout_bytes == from_route(service.admin, pool, rows)
