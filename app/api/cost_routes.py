"""Ask what an action would cost, without taking it."""

from typing import Annotated, Any, Literal, assert_never

from fastapi import Body

from app.api.label_routes import Split
from app.api.permissions import Admin, Id, Service
from app.api.routing import new_router
from app.api.row_routes import BulkLabel
from app.definition.fields import Strict, Whole
from app.services.results import costs
from app.services.results.costs import Cost

router = new_router(prefix="/pools/{pool_id}")


class OptionsAction(Strict):
    action: Literal["change_options"]
    options: dict[str, Any]


class NewLabelAction(Strict):
    action: Literal["add_label"]


class MergeAction(Strict):
    action: Literal["merge_labels"]
    label_id: Whole
    into: Whole


class SplitAction(Split):
    action: Literal["split_label"]
    label_id: Whole


class BulkAction(BulkLabel):
    action: Literal["bulk_label"]


class RulingAction(Strict):
    action: Literal["rule"]
    row: Whole
    label_id: Whole | None = None  # Without this or the next, the ruling is taken back.
    label_ids: list[Whole] | None = None


class WithdrawalAction(Strict):
    action: Literal["withdraw"]
    user_id: Whole


Action = Annotated[
    OptionsAction
    | NewLabelAction
    | MergeAction
    | SplitAction
    | BulkAction
    | RulingAction
    | WithdrawalAction,
    Body(discriminator="action"),
]


@router.post("/costs")
def foresee_cost(context: Service, admin: Admin, pool_id: Id, body: Action) -> Cost:
    """What an action would do to the certificate, an audit and the labels. Nothing is changed."""
    match body:
        case OptionsAction():
            return costs.of_options(context, pool_id, body.options)
        case NewLabelAction():
            return costs.of_new_label(context, pool_id)
        case MergeAction():
            return costs.of_merge(context, pool_id, body.label_id, body.into)
        case SplitAction():
            return costs.of_split(context, admin, pool_id, body.label_id, body.into)
        case BulkAction():
            rows, wanted = body.wanted_rows(), body.wanted_change()
            return costs.of_bulk_label(context, pool_id, rows, body.selection, wanted)
        case RulingAction():
            given = body.label_id if body.label_ids is None else body.label_ids
            return costs.of_ruling(context, admin, pool_id, body.row, given)
        case WithdrawalAction():
            return costs.of_withdrawal(context, admin, pool_id, body.user_id)
    assert_never(body)
