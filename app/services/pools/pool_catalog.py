"""Create, show and delete pools."""

import logging
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic import BaseModel

from app.definition.goal_options import TARGETS
from app.definition.known_sets import Known
from app.definition.label_set import Label
from app.definition.new_pool import first_definition, opening
from app.definition.options import PoolOptions
from app.definition.pool_definition import PoolDefinition
from app.definition.predictors import PredictorView, warnings_of
from app.definition.prepared import PreparationRecord
from app.errors import Problem
from app.geometry.inputs import Progress
from app.learners.events import Predicted
from app.learners.history import History
from app.learners.rechecks.slips import AnnotatorError
from app.limits import Limits
from app.runtime.claim_views import CertificateView, ClaimViews, EstimateView, Remaining
from app.runtime.pool_state import summarize
from app.runtime.preparer import Stage
from app.services.context import Context
from app.services.llm.llm_checks import check_llm
from app.services.llm.llm_views import LlmProgress, llm_progress
from app.services.paging import Page, Window, by_key
from app.services.people.accounts import Caller
from app.services.pools import stored_rows
from app.services.pools.file_predictions import said_in_file, with_said
from app.services.pools.model_checks import check_models
from app.services.pools.preparation import start_preparation
from app.services.pools.uploaded_file import Parsed, Upload, parse
from app.store import pool_records, user_records
from app.store.database import Session
from app.store.schema import Pool, Summary
from app.store.stored_events import appending
from app.tables.layout import Layout

logger = logging.getLogger(__name__)

ANNOTATORS_SEE = {"budget", *TARGETS, "scope", "find", "count_labels", "confidence", "annotators"}
ANNOTATORS_SEE |= {"multi_label", "open_labels"}


class ColumnView(BaseModel):
    name: str
    kind: str
    role: str
    shown: bool
    reason: str | None


class Append(BaseModel):
    start: int  # the first of its rows
    rows: int


class ExtraViews(BaseModel):
    names: list[str]  # those that have joined
    progress: Stage | None  # while others are being made


class PoolView(BaseModel):
    id: int
    name: str
    status: str
    progress: Stage
    error: str | None
    warnings: list[str]
    rows: int
    exportable_rows: int  # fewer than `rows` while new rows are being prepared
    has_pictures: bool
    labels: list[Label]
    merged_labels: dict[int, int]  # from the id of each merged label to the id that it has now
    strategy: str
    labeled: int
    answers: int  # what counts against the budget: `labeled`, and the rechecks
    done: str | None  # "certified", "budget" or "exhausted", once nothing is left to label
    estimate: EstimateView | None
    certificate: CertificateView | None
    certified: bool  # whether that stands, and meets the pool's goal
    found: int | None  # With `find`, the rows that people gave the label.
    remaining: Remaining | None
    instructions: str
    created_at: datetime
    options: dict[str, Any]  # as given
    resolved: dict[str, Any]  # what the defaults and `auto` came to
    # For admins only, like `warnings`: they can quote columns that annotators must not see.
    annotator_error: AnnotatorError | None
    notices: list[str]  # those of the warnings that the learner or the LLM raised
    rare_labels: list[int]  # the ids of the labels that one of those calls too rare for the target
    out_of_reach: bool  # whether the target seems so for all rows, and `scope` could help
    detected: dict[str, str | int]
    columns: list[ColumnView]
    predictors: list[PredictorView]  # the other models whose predictions came with the rows
    hints_alone: list[str]  # "names" or "predictions", while all labels come from those
    extra_views: ExtraViews
    llm: LlmProgress | None
    last_append: Append | None  # if it can still be undone


def create(context: Context, upload: Upload, options: PoolOptions) -> PoolView:
    """Store a file as a pool and start preparing it. A failure leaves nothing behind."""
    options = options.model_copy(update={"name": options.name or upload.filename[:200]})
    check_models(options, context.settings)
    parsed, definition, known, predicted = context.in_file_worker(
        partial(_read, upload, options, context.settings.limits)
    )
    check_llm(definition, context.llm.endpoint)
    log = opening(definition, known, predicted)
    database = context.database
    with database.write() as session:
        session.add(
            record := Pool(status=pool_records.HIDDEN, setup=definition.model_dump(mode="json"))
        )
    try:
        stored_rows.store_rows(database, record.id, 0, parsed)
        with database.write() as session:
            session.connection().execute(*appending(record.id, 0, log))
            summary = summarize(ClaimViews(History(log)), definition.labels, [])
            session.add(Summary(pool_id=record.id, data=summary))
            record = session.get_one(Pool, record.id)
            record.status = "preparing"
    except BaseException:
        with suppress(Problem):  # If this fails too, the next start erases it.
            pool_records.erase(database, record.id)
        raise
    logger.info("Pool %d was created with %d rows", record.id, definition.table.rows)
    pool = context.pools[record.id]
    start_preparation(context, pool)
    with database.session() as session:
        return _view(context, session, record, admin=True)


def _read(
    upload: Upload, options: PoolOptions, limits: Limits, _progress: Progress
) -> tuple[Parsed, PoolDefinition, Known, list[Predicted]]:
    parsed = parse(upload, options, limits)
    definition, known = first_definition(
        parsed.table, parsed.blocks, options, parsed.dimensions, limits
    )
    said = said_in_file(
        parsed,
        definition.layout,
        definition.labels,
        definition.separator,
        limits,
        bool(options.labels),
    )
    definition, predicted = with_said(definition, said)
    return parsed, definition, known, predicted


def delete(context: Context, pool_id: int) -> None:
    pool = context.pools[pool_id]
    pool.edits.run(lambda: pool.call(lambda change: change.set_status(pool_records.HIDDEN)))
    context.preparer.stop(pool_id)
    context.view_maker.stop(pool_id)
    context.llm.stop(pool_id)
    pool_records.erase(context.database, pool_id)
    user_records.forget_authors(context.database)
    logger.info("Pool %d was deleted", pool_id)


def show(context: Context, caller: Caller, pool_id: int) -> PoolView:
    with context.database.session() as session:
        return _view(context, session, pool_records.get(session, pool_id), caller.is_admin)


def listing(context: Context, caller: Caller, window: Window) -> Page[PoolView]:
    with context.database.session() as session:
        member = None if caller.is_admin else caller.id
        found = pool_records.page(session, member, window.start, window.limit + 1)
        views = [_view(context, session, record, caller.is_admin) for record in found]
    return by_key(window, views, [view.id for view in views])


def has_labels(context: Context, pool_id: int) -> bool:
    """Whether any row has an answer, a bulk label or an imported one, for the machine to go by."""
    return context.pools[pool_id].read(lambda state: state.history.ledger.has_labels)


def counts(context: Context) -> dict[str, int]:
    """How many pools have each status."""
    with context.database.session() as session:
        return {
            status: len(pool_records.ids_with(session, status)) for status in pool_records.STATUSES
        }


def columns_of(layout: Layout) -> list[ColumnView]:
    return [
        ColumnView.model_validate(layout.columns[at], from_attributes=True)
        for at in layout.listed_places
    ]


def _meets_target_error(summary: dict[str, Any], options: PoolOptions) -> bool:
    """For a summary of release 0.1.0, which does not say so itself."""
    found, target = summary["certificate"], options.target_error
    if not found or found["stale"] or target is None:
        return False
    return bool(found["error_bound"] <= target and found["confidence"] >= options.confidence)


def _view(context: Context, session: Session, record: Pool, admin: bool) -> PoolView:
    if (kept := session.get(Summary, record.id)) is None:
        raise pool_records.no_such_pool(record.id)
    definition, summary = PoolDefinition.without_profiles(record.setup), kept.data
    prepared, rows = PreparationRecord.model_validate(record.prepared), definition.table.rows
    old_rows = prepared.superseded.rows if prepared.superseded else 0
    start = definition.before_append.table.rows if definition.before_append and admin else None
    progress = context.preparer.stage(record.id)
    if record.status != "preparing":
        progress = Stage(stage=record.status.capitalize(), fraction=record.status == "ready")
    llm = llm_progress(context, session, record, definition) if admin else None
    rare = [warning] if (warning := summary.get("rare_warning")) else []
    notices = rare + summary["notices"] + (llm.warnings if llm else []) if admin else []
    of_file = definition.table.warnings + definition.layout.warnings
    of_file += warnings_of(definition.predictors) + prepared.warnings
    options = definition.options.model_copy(
        update={"label_descriptions": definition.labels.descriptions}
    )
    detected = {"format": definition.table.format, **definition.table.detected}
    if prepared.languages:
        detected["language"] = ", ".join(prepared.languages)
    resolved = summary["resolved"] | prepared.resolved
    if prepared.views.second_model:
        resolved["second_text_model"] = prepared.views.second_model
    is_due = record.status == "ready" and prepared.views_due is not None
    return PoolView(
        id=record.id,
        name=definition.options.name or "",
        status=record.status,
        progress=progress,
        error=record.error if admin else None,
        warnings=notices + of_file + prepared.views.warnings if admin else [],
        rows=rows,
        exportable_rows=rows if record.status == "ready" else old_rows,
        has_pictures=definition.table.has_images or definition.layout.image_shape is not None,
        labels=list(definition.labels.labels),
        merged_labels={old: it.id for it in definition.labels.labels for old in it.former_ids},
        strategy=definition.options.strategy,
        labeled=summary["labeled"],
        answers=summary.get("answers", summary["labeled"]),
        annotator_error=summary.get("annotator_error") if admin else None,
        done=summary.get("done") if record.status == "ready" else None,
        estimate=summary["estimate"],
        # A summary that release 0.1.0 wrote does not count the rows on trust.
        certificate=summary["certificate"]
        and {"on_trust": summary["labeled"]} | summary["certificate"],
        certified=summary.get("certified", _meets_target_error(summary, definition.options)),
        found=summary.get("found"),
        remaining=summary.get("remaining"),
        instructions=definition.options.instructions,
        created_at=datetime.fromtimestamp(record.created_at, UTC),
        options=options.model_dump(exclude={"labels"}, include=None if admin else ANNOTATORS_SEE),
        resolved=resolved if admin else {},
        notices=notices,
        rare_labels=summary.get("rare_labels", []) if admin else [],
        out_of_reach=admin and summary.get("out_of_reach", False),
        detected=detected if admin else {},
        columns=columns_of(definition.layout) if admin else [],
        predictors=list(definition.predictors) if admin else [],
        hints_alone=summary.get("hints_alone", []) if admin else [],
        extra_views=ExtraViews(
            names=prepared.views.names,
            progress=context.view_maker.stage(record.id) if is_due else None,
        ),
        llm=llm,
        last_append=None if start is None else Append(start=start, rows=rows - start),
    )
