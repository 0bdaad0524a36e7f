"""Add, rename and merge a pool's labels."""

from app.api.permissions import ADMINS_ONLY, Id, Service
from app.api.routing import new_router
from app.definition.fields import Name, Prose, Strict, Whole
from app.definition.label_set import Label
from app.services.pools import editing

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
