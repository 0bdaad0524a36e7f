"""Create, read, change and delete pools."""

from typing import Annotated, Any

from fastapi import Body

from app.api.permissions import ADMINS_ONLY, Admin, Anyone, Id, Member, Paged, Service
from app.api.routing import new_router
from app.api.uploads import Uploaded, documented
from app.definition.fields import Strict, Whole
from app.definition.options import FileOptions, PoolOptions
from app.services.paging import Page
from app.services.pools import (
    append_preview,
    appending,
    editing,
    pool_catalog,
    previews,
    probability_files,
)
from app.services.pools.append_preview import AppendPreview
from app.services.pools.pool_catalog import PoolView
from app.services.pools.previews import Preview

router = new_router()

_Changes = Annotated[dict[str, Any], Body(json_schema_extra=PoolOptions.model_json_schema())]


@router.post("/pools", status_code=202, openapi_extra=documented(PoolOptions))
def create_pool(context: Service, form: Uploaded) -> PoolView:
    """Upload a file as a pool. It is prepared in the background."""
    return pool_catalog.create(context, form.upload, form.options(PoolOptions))


@router.post("/previews", openapi_extra=documented(PoolOptions))
def preview_file(context: Service, form: Uploaded) -> Preview:
    """Show how a file would be read with these options. Nothing is stored."""
    return previews.preview(context, form.upload, form.options(PoolOptions))


@router.get("/pools")
def list_pools(context: Service, caller: Anyone, window: Paged) -> Page[PoolView]:
    return pool_catalog.listing(context, caller, window)


@router.get("/pools/{pool_id}")
def read_pool(context: Service, caller: Member, pool_id: Id) -> PoolView:
    return pool_catalog.show(context, caller, pool_id)


@router.patch("/pools/{pool_id}")
def change_pool(context: Service, admin: Admin, pool_id: Id, changes: _Changes) -> PoolView:
    """Change options, keeping every answer. A null restores the default."""
    editing.change_options(context, pool_id, changes)
    return pool_catalog.show(context, admin, pool_id)


@router.put("/pools/{pool_id}/probabilities", openapi_extra=documented(Strict, ("file",)))
def set_probabilities(context: Service, admin: Admin, pool_id: Id, form: Uploaded) -> PoolView:
    """Give the pool a model's probabilities for all of its rows, in place of any that it has."""
    form.options(Strict)
    probability_files.replace(context, pool_id, form.upload)
    return pool_catalog.show(context, admin, pool_id)


@router.delete("/pools/{pool_id}", status_code=204, dependencies=ADMINS_ONLY)
def delete_pool(context: Service, pool_id: Id) -> None:
    pool_catalog.delete(context, pool_id)


@router.post("/pools/{pool_id}/rows", status_code=202, openapi_extra=documented(FileOptions))
def append_rows(context: Service, admin: Admin, pool_id: Id, form: Uploaded) -> PoolView:
    """Append a file of rows. The pool is prepared anew."""
    appending.append_rows(context, pool_id, form.upload, form.options(FileOptions))
    return pool_catalog.show(context, admin, pool_id)


@router.post("/pools/{pool_id}/previews", openapi_extra=documented(FileOptions))
def preview_append(context: Service, pool_id: Id, form: Uploaded) -> AppendPreview:
    """Show what appending a file would do. Nothing is stored."""
    return append_preview.preview(context, pool_id, form.upload, form.options(FileOptions))


@router.delete("/pools/{pool_id}/rows", status_code=202)
def undo_append(context: Service, admin: Admin, pool_id: Id, start: Whole) -> PoolView:
    """Remove the rows of the last append, which began at row `start`."""
    appending.undo_append(context, pool_id, start)
    return pool_catalog.show(context, admin, pool_id)
