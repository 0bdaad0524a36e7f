"""An archive that is damaged, oversized or newer is refused whole, with the cause."""

import io
import json
import random
import zipfile

import numpy as np
import pytest

from app.errors import Invalid
from app.services.archives.archive_checks import checked
from app.settings import Settings
from tests.support.archives import files_of, saved, sealed, send, stored, zip_of
from tests.support.client import ok, refused
from tests.support.samples import LABELS, as_npy, blobs, pictures

ARCHIVE = saved("llm")
FILES = files_of(ARCHIVE)


def without(name):
    return {other: content for other, content in FILES.items() if other != name}


def replaced(name, old, new, files=FILES):
    assert old in files[name]
    return files | {name: files[name].replace(old, new, 1)}


def with_manifest(files=FILES, **fields):
    return files | {"manifest.json": json.dumps(json.loads(FILES["manifest.json"]) | fields)}


def with_array(name, change):
    file = f"arrays/geometry/{name}.npy"
    return FILES | {file: as_npy(change(np.load(io.BytesIO(FILES[file]))))}


def cause(folder, archive):
    (path := folder / "archive.zip").write_bytes(archive)
    with pytest.raises(Invalid) as refusal:
        checked(path, Settings(), None)
    return str(refusal.value)


DAMAGED = {
    "not a whole zip file": ARCHIVE[: len(ARCHIVE) // 2],
    "it has no manifest.json": zip_of(without("manifest.json")),
    "'queries.jsonl' is missing": zip_of(without("queries.jsonl")),
    "does not match its checksum": zip_of(replaced("rows.records", b"wall", b"ball")),
    "bytes instead of": zip_of(replaced("authors.jsonl", b"Ann", b"Anna")),
    "0 rows instead of 30": sealed(FILES | {"rows.records": b""}),
    "not those of its log": sealed(FILES | {"queries.jsonl": b""}),
    "log cannot be replayed": sealed(FILES | {"authors.jsonl": b""}),
    "record 1 of actions.jsonl": sealed(FILES | {"actions.jsonl": b"{"}),
    "'points' is missing": sealed(without("arrays/geometry/points.npy")),
    "does not fit the pool": sealed(with_array("points", lambda points: points[1:])),
    "pickles are never loaded": sealed(with_array("points", lambda points: points.astype(object))),
    "points outside itself": sealed(with_array("graph.indices", lambda indices: indices + 30)),
    "no tree of its rows": sealed(with_array("tree.children", lambda children: children[::-1])),
    "0 pictures for 6 rows": sealed(files_of(saved("images")) | {"pictures.records": b""}),
}
NEWER = {
    "it has format 999": zip_of(with_manifest(format=999)),
    "a file 'comments.jsonl'": sealed(FILES | {"comments.jsonl": b""}),
    "the field 'mood'": sealed(replaced("queries.jsonl", b"{", b'{"mood": 1, ')),
    "the field 'tempo'": sealed(replaced("pool.json", b'"options":{', b'"options":{"tempo":1,')),
    "'pondered' in version 1": sealed(replaced("log.records", b'"asked"', b'"pondered"')),
    "the method 'oracle'": sealed(
        replaced("pool.json", b'"strategy":"auto"', b'"strategy":"oracle"')
    ),
    "release '999.0' wrote it": sealed(
        with_manifest(FILES | {"rows.records": b""}, fewlabel="999.0")
    ),
}


@pytest.mark.parametrize("why", DAMAGED)
def test_damage_is_named(why, tmp_path):
    said = cause(tmp_path, DAMAGED[why])
    assert said.startswith("The archive is damaged: ")
    assert why in said.replace('"', "'")


@pytest.mark.parametrize("why", NEWER)
def test_what_only_a_newer_release_knows_is_never_dropped(why, tmp_path):
    said = cause(tmp_path, NEWER[why])
    assert said.startswith("The archive is from a newer fewlabel: ")
    assert why in said.replace('"', "'")


def test_a_flipped_bit_in_any_file_is_noticed(tmp_path):
    chance = random.Random(0)
    for name, content in FILES.items():
        if content and name != "manifest.json":
            archive = bytearray(whole := zip_of(FILES))
            start = whole.index(name.encode() + content) + len(name)
            archive[start + chance.randrange(len(content))] ^= 1 << chance.randrange(8)
            assert "checksum" in cause(tmp_path, archive)


def test_a_refusal_stores_nothing_and_points_to_the_right_door(service, admin):
    ok(admin.get("/pools"))  # The first call makes the admin token's user.
    before = stored(service)

    for other in (b"", blobs(9)[0], pictures(2, (8, 8)), zip_of({"manifest.json": "{}"})):
        assert "not a fewlabel archive" in refused(send(admin, other), 422)
    assert "packed again" in refused(send(admin, zip_of(FILES, zipfile.ZIP_BZIP2)), 422)
    assert "damaged" in refused(send(admin, DAMAGED["no tree of its rows"]), 422)
    assert "Send only `file`" in refused(send(admin, ARCHIVE, name="mine"), 422)
    assert "Import an archive" in refused(admin.upload(ARCHIVE, "a.zip", labels=LABELS), 422)

    assert stored(service) == before
    assert [file for file in service.context.scratch.rglob("*") if file.is_file()] == []


@pytest.mark.parametrize(
    ("limit", "value", "name"),
    [
        ("max_upload_bytes", 10_000, "llm"),
        ("max_unpacked_bytes", 10_000, "llm"),
        ("max_rows", 29, "llm"),
        ("max_columns", 2, "llm"),
        ("max_labels", 2, "llm"),
        ("max_cell_characters", 20, "llm"),
        ("max_image_pixels", 63, "images"),
    ],
)
def test_the_server_s_limits_hold_for_an_archive(start_service, limit, value, name):
    service = start_service(**{limit: value})
    assert f"FEWLABEL_{limit.upper()}" in refused(send(service.admin, saved(name)), 413)
    assert stored(service)["pools"] == 0
