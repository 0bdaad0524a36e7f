"""Streamed files."""

import json
import logging
import re
from collections.abc import Iterator
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Query
from fastapi.responses import StreamingResponse
from starlette.types import Send

from app.api.permissions import ADMINS_ONLY, Id, Service
from app.api.routing import new_router
from app.api.uploads import Uploaded, documented
from app.definition.fields import Strict
from app.definition.options import FileOptions
from app.errors import Problem
from app.services.context import Context
from app.services.model_files import model_download
from app.services.results import audit_evidence, audits, exports, given_labels, predictions
from app.services.results.exports import Format
from app.services.results.tool_exports import ToolFormat, labeled_for_tool

logger = logging.getLogger(__name__)
router = new_router(dependencies=ADMINS_ONLY, default_response_class=StreamingResponse)

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/x-ndjson",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
    "ris": "application/x-research-info-systems; charset=utf-8",
    "zip": "application/zip",
}
# Proxies refuse a response whose headers together pass 4 KB.
_LONGEST_WARNINGS = 2_500
_EXTENSIONS = re.compile(
    r"\.(csv|tsv|txt|js|jsonl?|xlsx?|ods|parquet|ris|npy|zip)(\.gz)?$", re.IGNORECASE
)


class _Download(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        """After a failure, as when the pool is deleted meanwhile, the response is left unfinished.

        The server then closes the connection, so that no client takes the part for the whole.
        """
        try:
            await super().stream_response(send)
        except Problem as problem:
            logger.warning("A download was cut off: %s", problem)


class ExportOptions(Strict):
    verbatim: bool = False
    labeling: Literal["latest"] | None = None
    details: bool = False


class PredictionOptions(Strict):
    format: Format = "csv"
    verbatim: bool = False
    details: bool = False


@router.get("/pools/{pool_id}/export.csv")
def export_csv(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """Every row with its label. Cells that a spreadsheet would run get a `'`, unless `verbatim`."""
    return _export(context, pool_id, "csv", options)


@router.get("/pools/{pool_id}/export.jsonl")
def export_jsonl(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """Every row with its label, always verbatim."""
    return _export(context, pool_id, "jsonl", options)


@router.get("/pools/{pool_id}/export.xlsx")
def export_xlsx(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """Every row with its label, for Excel. No cell is a formula, so none needs a guard."""
    return _export(context, pool_id, "xlsx", options)


@router.get("/pools/{pool_id}/export.parquet")
def export_parquet(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """Every row with its label as a class of Hugging Face `datasets`, and with its picture."""
    return _export(context, pool_id, "parquet", options)


@router.get("/pools/{pool_id}/export.ris")
def export_ris(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """Every reference with its label as a keyword, for a pool that came from RIS."""
    return _export(context, pool_id, "ris", options)


@router.get("/pools/{pool_id}/export.zip")
def export_folders(
    context: Service, pool_id: Id, options: Annotated[ExportOptions, Query()]
) -> StreamingResponse:
    """The pictures in a folder for each label, and the CSV export beside them."""
    return _export(context, pool_id, "zip", options)


@router.get("/pools/{pool_id}/answers.csv")
def export_answers(context: Service, pool_id: Id) -> StreamingResponse:
    """The answer log."""
    name = context.pools[pool_id].definition.options.name
    return _download(exports.answer_log(context, pool_id), name, "answers", "csv")


@router.get("/pools/{pool_id}/changes.csv")
def export_changes(context: Service, pool_id: Id) -> StreamingResponse:
    """The rows whose imported label people have changed."""
    name = context.pools[pool_id].definition.options.name
    return _download(given_labels.list_of_changes(context, pool_id), name, "changes", "csv")


@router.get("/pools/{pool_id}/model.zip")
def export_model(context: Service, pool_id: Id) -> StreamingResponse:
    """The fitted model as plain arrays and JSON, for `fewlabel predict`."""
    return _download(*model_download.download(context, pool_id), "model", "zip")


@router.get("/audits/{audit_id}/evidence.zip")
def export_evidence(context: Service, audit_id: Id) -> StreamingResponse:
    """The terms, frozen labels, draws and answers behind a certificate, for `fewlabel verify`."""
    return _download(*audit_evidence.download(context, audit_id), "evidence", "zip")


@router.post("/pools/{pool_id}/predictions", openapi_extra=documented(FileOptions))
def predict(
    context: Service, pool_id: Id, form: Uploaded, options: Annotated[PredictionOptions, Query()]
) -> StreamingResponse:
    """Label a file of new rows without storing them. The result has the export's columns."""
    chunks, warnings = predictions.predictions(
        context,
        pool_id,
        form.upload,
        form.options(FileOptions),
        options.format,
        options.verbatim,
        options.details,
    )
    response = _download(chunks, form.upload.filename, "predicted", options.format)
    response.headers["Fewlabel-Warnings"] = _as_header(warnings)
    return response


def _as_header(warnings: list[str]) -> str:
    """A JSON list in ASCII. If it would be too long, the longest warnings are shortened."""
    longest = max(map(len, warnings), default=0)
    while True:
        cut = [each if len(each) <= longest else each[:longest] + "..." for each in warnings]
        if len(header := json.dumps(cut)) <= _LONGEST_WARNINGS:
            return header
        longest = longest * 3 // 4


def _export(
    context: Context, pool_id: int, format: Format | ToolFormat, options: ExportOptions
) -> StreamingResponse:
    latest = options.labeling == "latest"
    was_certified = audits.is_certified(context, pool_id)
    choices = options.verbatim, latest, options.details
    if format in ("parquet", "ris", "zip"):
        chunks, pending = labeled_for_tool(context, pool_id, format, *choices)
    else:
        chunks, pending = exports.labeled_pool(context, pool_id, format, *choices)
    # The name claims a certificate only if one stood both before and after the labeling was taken.
    is_certified = was_certified and audits.is_certified(context, pool_id)
    what = "latest" if latest else "certified" if is_certified else "labeled"
    response = _download(chunks, context.pools[pool_id].definition.options.name, what, format)
    response.headers["Fewlabel-Pending-Rows"] = str(pending)
    return response


def _download(
    chunks: Iterator[bytes], name: str | None, what: str, format: Format | ToolFormat
) -> StreamingResponse:
    stem = re.sub(r"[^\w\-]+", "_", _EXTENSIONS.sub("", name or ""))[:80]
    filename = f"{stem}-{what}.{format}"
    plain = re.sub(r"[^ -~]", "_", filename)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(filename)}"
    headers = {"Content-Disposition": disposition}
    return _Download(chunks, headers=headers, media_type=MEDIA_TYPES[format])
