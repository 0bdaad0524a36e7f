"""A pool of pictures keeps the encoder and the model that it was prepared with."""

import pytest

from app.geometry.pretrained import REVISIONS
from app.store import array_files
from tests.support.admin_pages import picture_zip
from tests.support.client import ok, records

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_worker_processes")]

MODEL = "facebook/dinov2-small"


def restart_with(service, **settings):
    service.settings = service.settings.model_copy(update=settings)
    service.restart()


def grown(admin, pool):
    ok(admin.upload(picture_zip([7]), "more.zip", f"/pools/{pool}/rows"))
    return admin.prepared(pool)["resolved"]


def stored_side(service, pool):
    folder = service.context.pools[pool].read(lambda state: state.prepared.featurizer_folder)
    return array_files.read_folder(service.context.database, pool, folder)["viewing.side"]


def test_another_model_on_the_server_changes_no_pool_until_it_is_asked(start_service, tmp_path):
    service = start_service(image_model=str(tmp_path), image_side=60)
    admin, options = service.admin, {"filename": "a.zip", "labels": ["dark", "light"]}
    pool = admin.create(picture_zip(range(3)), **options)

    restart_with(service, image_model=MODEL)
    assert grown(admin, pool)["encoder"] == "pixels"
    ok(admin.patch(f"/pools/{pool}", encoder="neural"))
    recorded = admin.prepared(pool)["resolved"]
    assert recorded["image_model"] == f"{MODEL}@{REVISIONS[MODEL]}"
    assert stored_side(service, pool) == 56

    restart_with(service, image_model=str(tmp_path))
    assert grown(admin, pool) == recorded
    for row, label in ((0, "dark"), (3, "light")):
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=label))
    reply = admin.upload(picture_zip([7, 0]), "new.zip", f"/pools/{pool}/predictions")
    assert [row["final_label"] for row in records(reply.content)] == ["light", "dark"]
