"""A row as a person sees it."""

from pydantic import BaseModel

from app.definition.pool_definition import PoolDefinition
from app.errors import NotFound
from app.services.context import Context
from app.services.people.accounts import Caller
from app.services.pools import stored_rows
from app.store import query_records
from app.store.database import Database, Session
from app.store.schema import RowPicture
from app.tables.feature_values import pixel_png


class RowField(BaseModel):
    name: str
    value: str


class Content(BaseModel):
    row: int
    fields: list[RowField]
    image_url: str | None


def content_of(
    context: Context, source: Session | Database, pool_id: int, definition: PoolDefinition, row: int
) -> Content:
    columns = definition.layout.columns
    fields = []
    if any(column.shown for column in columns):
        cells = zip(columns, stored_rows.cells(source, pool_id, definition, row), strict=True)
        fields = [RowField(name=column.name, value=cell) for column, cell in cells if column.shown]
    url = f"{context.settings.root_path}/api/v1/pools/{pool_id}/rows/{row}/image"
    if definition.undone_appends:  # A browser may have kept the picture that had this number.
        url += f"?version={definition.undone_appends}"
    pictured = definition.table.has_images or definition.layout.image_shape is not None
    return Content(row=row, fields=fields, image_url=url if pictured else None)


def check_row(definition: PoolDefinition, row: int) -> None:
    if row >= definition.table.rows:
        raise NotFound(
            f"There is no row {row}. This pool has rows 0 to {definition.table.rows - 1}."
        )


def image(context: Context, caller: Caller, pool_id: int, row: int) -> tuple[str, bytes]:
    """A row's picture and its media type. Annotators get those of their own queries."""
    definition = context.pools[pool_id].definition
    check_row(definition, row)
    with context.database.session() as session:
        holders = {query.user_id for query in query_records.of_row(session, pool_id, row)}
        if not caller.is_admin and caller.id not in holders:
            raise NotFound(f"Row {row} was not put to you. Use the `image_url` of your queries.")
        if picture := session.get(RowPicture, (pool_id, row)):
            return picture.media_type, picture.data
        if definition.layout.image_shape is None:
            raise NotFound("This pool has no pictures. Set its `image_shape` to draw its numbers.")
        return "image/png", pixel_png(
            stored_rows.cells(session, pool_id, definition, row), definition.layout, row
        )
