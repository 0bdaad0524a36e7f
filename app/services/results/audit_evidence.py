"""Gather what a stranger needs in order to check a certificate."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from app.definition.pool_definition import Blocks, PoolDefinition
from app.geometry.inputs import Progress
from app.learners.audit.record import AuditRecord, record_of
from app.learners.events import EvidenceIssued
from app.runtime.change import Change
from app.runtime.pool_state import PoolState
from app.services.context import Context
from app.services.results.audits import find_audit
from app.services.results.evidence_zip import AuditEvidence, EvidenceTerms, write_evidence
from app.services.results.exports import stored_blocks, written_to_file
from app.tables.column_names import export_names
from app.tables.export_formats import file_rows
from app.tables.fingerprints import Fingerprints


def download(context: Context, audit_id: int) -> tuple[Iterator[bytes], str | None]:
    """The content of evidence.zip, and the pool's name."""
    audit = find_audit(context, audit_id)

    def copy(state: PoolState) -> tuple[PoolDefinition, AuditRecord]:
        return state.definition, record_of(state.history.audits[audit.number - 1], state.history)

    pool = context.pools[audit.pool_id]
    definition, record = pool.read(copy)
    blocks = partial(stored_blocks, context.settings, audit.pool_id, definition)
    started_at = datetime.fromtimestamp(audit.started_at, UTC)

    def write(path: Path) -> None:
        work = partial(_write, definition, record, blocks, started_at, path)
        pool.call(partial(_note, EvidenceIssued(audit.number, context.in_file_worker(work))))

    return written_to_file(context, write), definition.options.name


def _note(issued: EvidenceIssued, change: Change) -> None:
    if issued.digest not in change.state.history.audits[issued.number - 1].evidence_hashes:
        change.apply(issued)


def _write(
    definition: PoolDefinition,
    record: AuditRecord,
    blocks: Blocks,
    started_at: datetime,
    path: Path,
    _progress: Progress,
) -> str:
    table = definition.table
    fingerprints = Fingerprints(len(table.file_columns))
    for block in blocks():
        fingerprints.add(file_rows(table, block)[0])
    terms = EvidenceTerms(
        **dict(record.terms),
        pool=definition.options.name or "",
        started_at=started_at,
        labels=definition.labels.names,
        label_separator=definition.separator,
        columns=export_names([table.columns[at] for at in table.file_columns]),
        column_sums=fingerprints.column_sums,
        sha256={},
    )
    return write_evidence(path, AuditEvidence(terms, record, fingerprints.rows))
