"""Download, import and alter archives."""

import io
import json
import zipfile
from hashlib import sha256
from pathlib import Path

from sqlalchemy import func, select

from app.store.schema import Base
from tests.support.client import ok, records

FORMATS = Path(__file__).parents[1] / "services" / "archives" / "formats"


def saved(name):
    return (FORMATS / f"1-{name}.zip").read_bytes()


def archive_of(admin, pool):
    ok(response := admin.get(f"/pools/{pool}/archive.zip"))
    return response.content


def send(admin, archive, **options):
    return admin.upload(archive, "archive.zip", "/archives", **options)


def imported(admin, archive):
    response = send(admin, archive)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def answer_log(admin, pool):
    return records(admin.get(f"/pools/{pool}/answers.csv").content)


def files_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def zip_of(files, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", method) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return archive.getvalue()


def sealed(files):
    """An archive of these files, whose manifest has their true sizes and checksums."""
    manifest = json.loads(files["manifest.json"])
    manifest["files"] = {
        name: {"bytes": len(content), "sha256": sha256(content).hexdigest()}
        for name, content in files.items()
        if name != "manifest.json"
    }
    return zip_of(files | {"manifest.json": json.dumps(manifest)})


def stored(service):
    """How many records each table has."""
    with service.context.database.session() as session:
        return {
            name: session.scalar(select(func.count()).select_from(table))
            for name, table in Base.metadata.tables.items()
        }
