"""Browse a pool's rows, and label them directly."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, Field, StringConstraints

from app.api.choices import LabelChoice
from app.api.permissions import ADMINS_ONLY, Admin, Id, Member, Service
from app.api.routing import new_router
from app.definition.fields import Whole
from app.errors import Invalid
from app.services.labeling import bulk_labels, row_content, rulings
from app.services.labeling.bulk_labels import BulkChange, BulkResult
from app.services.results import row_search
from app.services.results.row_search import RowFilter, Rows, RowSearch

router = new_router(prefix="/pools/{pool_id}")


class BulkLabel(LabelChoice):
    rows: list[Whole] | None = None
    filter: RowFilter | None = None
    selection: Annotated[str, StringConstraints(max_length=100)] | None = None
    clear: bool = False
    remove: bool = Field(False, description="With multi_label, take the label out of the rows.")

    def wanted_change(self) -> BulkChange:
        return BulkChange(self.chosen(clear=self.clear), self.remove)

    def wanted_rows(self) -> list[int] | RowFilter:
        chosen = self.filter if self.rows is None else self.rows
        if chosen is None or (self.rows is not None and self.filter is not None):
            raise Invalid("Send exactly one of: rows, filter.")
        if self.selection is not None and self.filter is None:
            raise Invalid("A selection goes with the filter that found it. Send both.")
        return chosen


class Affected(BaseModel):
    rows: int


@router.get("/rows", dependencies=ADMINS_ONLY)
def search_rows(context: Service, pool_id: Id, wanted: Annotated[RowSearch, Query()]) -> Rows:
    return row_search.search(context, pool_id, wanted)


@router.get("/rows/{row}/image", response_class=Response)
def row_image(context: Service, caller: Member, pool_id: Id, row: Id) -> Response:
    media_type, data = row_content.image(context, caller, pool_id, row)
    return Response(data, headers={"Cache-Control": "private, max-age=600"}, media_type=media_type)


@router.put("/rows/{row}/label", status_code=204)
def rule_on_row(context: Service, admin: Admin, pool_id: Id, row: Id, body: LabelChoice) -> None:
    """Label one row, above any annotator's answer. This settles a conflict or a skip."""
    rulings.rule(context, admin, pool_id, row, body.chosen())


@router.delete("/rows/{row}/label", status_code=204)
def take_back_ruling(context: Service, admin: Admin, pool_id: Id, row: Id) -> None:
    rulings.rule(context, admin, pool_id, row, None)


@router.post("/bulk-labels")
def label_in_bulk(context: Service, admin: Admin, pool_id: Id, body: BulkLabel) -> BulkResult:
    """Give the listed or matching rows a bulk label, or `clear` it.

    With the `selection` of an earlier search beside its `filter`, it acts on exactly those rows.
    """
    chosen, wanted = body.wanted_rows(), body.wanted_change()
    return bulk_labels.label_in_bulk(context, admin, pool_id, chosen, body.selection, wanted)


@router.delete("/annotators/{user_id}/answers")
def withdraw_answers(context: Service, admin: Admin, pool_id: Id, user_id: Id) -> Affected:
    """Take back all of one person's answers and skips. Their rows are asked again."""
    return Affected(rows=rulings.withdraw(context, admin, pool_id, user_id))
