"""Give events stored names and versions, log people's opinions, and record the server"""

import time
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# Events were stored under the names of their classes.
STORED_NAMES = {
    "Configured": "configured",
    "Imported": "imported",
    "BulkLabeled": "bulk_labeled",
    "Asked": "asked",
    "Answered": "answered",
    "Skipped": "skipped",
    "Reopened": "reopened",
    "Disputed": "disputed",
    "Noted": "noted",
    "Refitted": "refitted",
    "Estimate": "estimated",
    "AuditStarted": "audit_started",
    "Forfeited": "forfeited",
    "AuditEnded": "audit_ended",
    "AuditResumed": "audit_resumed",
}
SKIP = -1


def upgrade() -> None:
    op.create_table(
        "servers",
        sa.Column("signature", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("signature", name=op.f("pk_servers")),
    )
    op.add_column("events", sa.Column("version", sa.Integer(), server_default="1", nullable=False))
    tables = sa.MetaData()
    tables.reflect(op.get_bind(), only=["events", "pools", "queries"])
    events, pools, queries = (tables.tables[name] for name in ("events", "pools", "queries"))
    op.execute(events.update().values(kind=sa.case(STORED_NAMES, value=events.c.kind)))
    for pool in op.get_bind().execute(pools.select().where(pools.c.status != "hidden")).all():
        log_opinions(pool, events, queries)
    # A full disk is now waited out, so a pool that failed for one is prepared again.
    op.execute(
        pools.update()
        .where(pools.c.status == "failed", pools.c.error.contains("disk is full"))
        .values(status="preparing", error=None, attempts=0)
    )


def log_opinions(pool: sa.Row[Any], events: sa.Table, queries: sa.Table) -> None:
    """Add to the end of a pool's log what each person says of each row."""
    connection = op.get_bind()
    positions = {
        label_id: position
        for position, label in enumerate(pool.setup["labels"]["labels"])
        for label_id in (label["id"], *label["former_ids"])
    }
    by_row = defaultdict(list)
    for query in connection.execute(
        queries.select()
        .where(queries.c.pool_id == pool.id, queries.c.state.in_(["answered", "skipped"]))
        .order_by(queries.c.answered_at, queries.c.id)
    ):
        answer = SKIP if query.label_id is None else positions[query.label_id]
        by_row[query.row].append([query.user_id, answer, query.kind == "ruling"])
    end = connection.scalar(sa.select(sa.func.count()).where(events.c.pool_id == pool.id)) or 0
    common = {"pool_id": pool.id, "kind": "opinions_changed", "version": 1, "at": time.time()}
    added = [
        common | {"position": position, "data": {"row": row, "opinions": opinions}}
        for position, (row, opinions) in enumerate(by_row.items(), end)
    ]
    if added:
        connection.execute(events.insert(), added)
