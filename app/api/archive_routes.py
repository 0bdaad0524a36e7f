"""A whole pool out of one server, and into another."""

from fastapi.responses import StreamingResponse

from app.api.download_routes import _download
from app.api.permissions import ADMINS_ONLY, Admin, Id, Service
from app.api.routing import new_router
from app.api.uploads import Uploaded, documented
from app.definition.fields import Strict
from app.errors import Invalid
from app.services.archives import archive_export, archive_import
from app.services.pools import pool_catalog
from app.services.pools.pool_catalog import PoolView

router = new_router(dependencies=ADMINS_ONLY)


@router.get("/pools/{pool_id}/archive.zip", response_class=StreamingResponse)
def export_archive(context: Service, pool_id: Id) -> StreamingResponse:
    """The whole pool as of one moment, for `POST /archives`. It holds no password or token."""
    return _download(*archive_export.download(context, pool_id), "archive", "zip")


@router.post("/archives", status_code=202, openapi_extra=documented(Strict, ("file",)))
def import_archive(context: Service, admin: Admin, form: Uploaded) -> PoolView:
    """Make a new pool from an archive. One that is not sound is refused whole."""
    if form.fields or form.upload.vectors or form.upload.probabilities:
        raise Invalid(
            "An archive brings its own options. Send only `file`, and change the pool afterwards."
        )
    return pool_catalog.show(context, admin, archive_import.restore(context, form.upload.file))
