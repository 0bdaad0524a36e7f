"""The stored form of a pool's log. An event's class can be renamed, but its stored name cannot."""

import io
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, TypeAlias

import numpy as np
from sqlalchemy import insert, select

from app.errors import Conflict
from app.learners import events
from app.learners.events import Event
from app.store.database import Session, Write
from app.store.schema import LogEntry

Fields: TypeAlias = dict[str, Any]

STORED_NAMES: dict[type[Event], str] = {
    events.Configured: "configured",
    events.SetsListed: "sets_listed",
    events.Imported: "imported",
    events.Predicted: "predicted",
    events.Named: "named",
    events.BulkLabeled: "bulk_labeled",
    events.Asked: "asked",
    events.Narrowed: "narrowed",
    events.OpinionsChanged: "opinions_changed",
    events.Rechecked: "rechecked",
    events.RecheckSkipped: "recheck_skipped",
    events.Answered: "answered",
    events.Skipped: "skipped",
    events.Reopened: "reopened",
    events.Disputed: "disputed",
    events.Noted: "noted",
    events.ViewsChanged: "views_changed",
    events.Refitted: "refitted",
    events.Estimate: "estimated",
    events.AuditStarted: "audit_started",
    events.Forfeited: "forfeited",
    events.AuditEnded: "audit_ended",
    events.EvidenceIssued: "evidence_issued",
    events.AuditResumed: "audit_resumed",
}
# To change an event's fields, add a step that turns the last version's fields into the new ones.
# The first step leads from version 1 to version 2. Stored events are upgraded as they are read.
UPGRADES: dict[str, list[Callable[[Fields], Fields]]] = {
    "configured": [
        lambda old: old | {"task": "single_label"},
        lambda old: old | {"annotators": "trusted", "meanings": 0} | _with_old_dimension(old),
        lambda old: old | {"check_imported": False, "scope": "all", "count_labels": False},
        lambda old: old | {"open_labels": False},
    ],
    "imported": [lambda old: old | {"sets": None}],
    "opinions_changed": [lambda old: old | {"opinions": [[*said, 0] for said in old["opinions"]]}],
    "audit_started": [
        lambda old: old | {"claim": "pool_error"},
        lambda old: old | {"rules": 1},
        lambda old: old | {"parts": []},
    ],
    "estimated": [lambda old: old | {"rare": []}],
}

_CLASSES = {name: kind for kind, name in STORED_NAMES.items()}
_ADD = insert(LogEntry)


def _with_old_dimension(configured: Fields) -> Fields:
    """Exact `dhm` took the VC dimension to be one less, and its log replays only with that."""
    options = configured.get("strategy_options", {})
    dimension = {"threshold": 1, "interval": 2}.get(options.get("hypothesis"))
    is_exact_dhm = configured["strategy"] == "dhm" and dimension
    return {"strategy_options": options | {"dimension": dimension}} if is_exact_dhm else {}


def appending(pool_id: int, start: int, log: Iterable[Event]) -> Write:
    """The write that adds events to a pool's log, from position `start` on."""
    return _ADD, [
        {"pool_id": pool_id, "position": position, **encoded(event)}
        for position, event in enumerate(log, start)
    ]


def read_log(session: Session, pool_id: int, end: int | None = None) -> list[Event]:
    """A pool's events, or the first `end` of them."""
    columns = select(LogEntry.kind, LogEntry.version, LogEntry.data, LogEntry.arrays)
    found = columns.where(LogEntry.pool_id == pool_id).order_by(LogEntry.position).limit(end)
    return [decoded(*entry) for entry in session.execute(found)]


def encoded(event: Event) -> Fields:
    data: Fields = {field.name: getattr(event, field.name) for field in fields(event)}
    large: Fields = {
        name: data.pop(name) for name in list(data) if isinstance(data[name], np.ndarray)
    }
    packed = io.BytesIO()
    if large:
        np.savez(packed, allow_pickle=False, **large)
    kind = STORED_NAMES[type(event)]
    version = 1 + len(UPGRADES.get(kind, ()))
    return {"kind": kind, "version": version, "data": data, "arrays": packed.getvalue() or None}


def decoded(kind: str, version: int, data: Fields, arrays: bytes | None) -> Event:
    upgrades = UPGRADES.get(kind, [])
    if kind not in _CLASSES or version > 1 + len(upgrades):
        raise Conflict(
            f"This pool's log has an entry from a newer fewlabel ({kind}, version {version}). "
            "Upgrade fewlabel to open it."
        )
    if arrays is not None:
        with np.load(io.BytesIO(arrays), allow_pickle=False) as large:
            data = data | dict(large)
    for upgrade in upgrades[version - 1 :]:
        data = upgrade(data)
    return _CLASSES[kind](**data)
