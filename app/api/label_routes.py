"""Add, rename, merge and split a pool's labels."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from app.api.permissions import ADMINS_ONLY, Admin, Id, Service
from app.api.routing import new_router
from app.definition.fields import Name, Prose, Strict, Whole
from app.definition.label_set import Label
from app.services.pools import editing, splitting

router = new_router(prefix="/pools/{pool_id}/labels", dependencies=ADMINS_ONLY)


class NewLabel(Strict):
    name: Name
    description: Prose = ""


class LabelChange(Strict):
    name: Name | None = None
    description: Prose | None = None
    new_meaning: bool | None = None  # whether it now means something else, which voids certificates


class Merge(Strict):
    into: Whole


class Split(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    into: Annotated[list[Name], Field(min_length=2, max_length=100, description="New names.")]


class Parts(BaseModel):
    labels: list[Label]


@router.post("", status_code=201)
def add_label(context: Service, pool_id: Id, new: NewLabel) -> Label:
    return editing.add_label(context, pool_id, new.name, new.description)


@router.patch("/{label_id}")
def change_label(context: Service, pool_id: Id, label_id: Id, change: LabelChange) -> Label:
    return editing.edit_label(
        context, pool_id, label_id, change.name, change.description, change.new_meaning
    )


@router.post("/{label_id}/merge", status_code=204)
def merge_label(context: Service, pool_id: Id, label_id: Id, merge: Merge) -> None:
    """Move every answer with this label to another, and remove it."""
    editing.merge_labels(context, pool_id, label_id, merge.into)


@router.post("/{label_id}/split")
def split_label(context: Service, admin: Admin, pool_id: Id, label_id: Id, split: Split) -> Parts:
    """Put new labels in this one's place, and ask its answered rows again."""
    return Parts(labels=splitting.split_label(context, admin, pool_id, label_id, split.into))
