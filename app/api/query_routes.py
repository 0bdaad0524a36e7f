"""What annotators do: take queries, answer them, and change their minds."""

from typing import Annotated

from pydantic import Field

from app.api.choices import LabelChoice
from app.api.permissions import Anyone, Id, Member, Paged, Service
from app.api.routing import new_router
from app.definition.fields import Name, Prose, Strict, Whole
from app.services.labeling import answers, queries, responses
from app.services.labeling.answers import Outcome
from app.services.labeling.chosen_labels import Given
from app.services.labeling.queries import Queries
from app.services.labeling.responses import PastAnswer
from app.services.paging import Page

router = new_router()


class Wanted(Strict):
    count: Annotated[int, Field(ge=1, le=1_000)] = 1


class Undo(Strict):
    revision: Whole | None = None


class Answer(LabelChoice, Undo):
    new_label: Name | Annotated[list[Name], Field(min_length=1, max_length=100)] | None = Field(
        None, description="With open_labels, a label to add, unless the pool has it; or several."
    )
    skip: bool = False
    note: Prose | None = None
    reclaim: bool = Field(False, description="Answer even if the query was given back.")
    newest_label_id: Whole | None = Field(
        None, description="With multi_label, the answer says nothing of labels with a higher id."
    )
    next: int = Field(0, ge=0, le=1_000, description="Also take so many queries, as `next`.")

    def given(self) -> Given | None:
        """The labels that the pool has already. Only a list of them can come beside a new one."""
        is_beside = self.labels is not None or self.label_ids is not None
        return self.chosen(new_label=self.new_label is not None and not is_beside, skip=self.skip)


@router.post("/pools/{pool_id}/queries")
def take_queries(
    context: Service, caller: Member, pool_id: Id, wanted: Wanted | None = None
) -> Queries:
    """Up to `count` queries: those that the caller holds, with leases renewed, then new ones."""
    count = (wanted or Wanted()).count
    return queries.take(context, caller, pool_id, count)


@router.put("/queries/{query_id}/answer")
def answer_query(context: Service, caller: Anyone, query_id: Id, body: Answer) -> Outcome:
    """Answer or skip. Repeating it changes nothing; another label corrects it."""
    given, note, newest = body.given(), body.note or None, body.newest_label_id
    new = [body.new_label] if isinstance(body.new_label, str) else body.new_label or []
    return answers.answer(
        context, caller, query_id, given, note, body.revision, body.reclaim, newest, new, body.next
    )


@router.delete("/queries/{query_id}/answer")
def undo_answer(
    context: Service,
    caller: Anyone,
    query_id: Id,
    revision: Whole | None = None,
    body: Undo | None = None,
) -> Outcome:
    """The query is open again, with the same holder. `revision` goes in the URL or the body."""
    if body is not None and body.revision is not None:
        revision = body.revision
    return answers.undo(context, caller, query_id, revision)


@router.delete("/queries/{query_id}/lease", status_code=204)
def release_query(context: Service, caller: Anyone, query_id: Id) -> None:
    """Give an unanswered query back."""
    answers.release(context, caller, query_id)


@router.get("/pools/{pool_id}/history")
def own_history(context: Service, caller: Member, pool_id: Id, window: Paged) -> Page[PastAnswer]:
    """The caller's own answers and skips, newest first."""
    return responses.history(context, caller, pool_id, window)
