"""Read an archive's log, and replay it."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, cast, get_type_hints
from zipfile import ZIP_STORED, ZipFile

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from app.arrays import UNKNOWN
from app.errors import Conflict
from app.learners.events import Configured, Event, OpinionsChanged
from app.learners.history import History
from app.limits import Limits
from app.services.archives.archive_arrays import header_of
from app.services.archives.archive_format import ArchivedEvent, ArchivedPool
from app.services.archives.archive_sets import check_sets
from app.services.archives.archive_zip import ArchiveReader, damaged, newer
from app.store.stored_events import decoded
from app.tables.wording import quoted

# Another model's ranked labels take the most room: this is ample for a row of them.
BYTES_A_ROW = 256
BYTES_A_LABEL = 2**16
_LEAST = {"row": 0, "rows": 0, "label": UNKNOWN, "labels": UNKNOWN}  # for any event's fields


class Replayed(NamedTuple):
    history: History
    # The length of the log, and the number of rows, that the pool's arrays last served.
    prepared_events: int
    prepared_rows: int


def events_in(archive: ArchiveReader, limits: Limits) -> Iterator[tuple[Event, float]]:
    """Each event in today's version, with its time."""

    def check_size(size: int) -> None:
        if size > BYTES_A_ROW * limits.max_rows + BYTES_A_LABEL * limits.max_labels:
            raise limits.refusal("max_rows", "An entry of the archive's log has too many rows")

    for line, arrays in archive.records(ArchivedEvent, check_size):
        if arrays:
            _check_plain(arrays)
        try:
            event = decoded(line.kind, line.version, line.data, arrays or None)
        except Conflict as error:
            raise newer(f"its log has {quoted(line.kind)} in version {line.version}") from error
        kinds = _kinds_of_fields(cast("type", type(event))).items()
        typed = {name: kind.validate_python(getattr(event, name)) for name, kind in kinds}
        yield replace(event, **typed), line.at


def with_people(event: Event, ids: Mapping[int, int]) -> Event:
    """The event with other ids for the people that it names, in its opinions or as `person`."""
    changed: dict[str, Any] = {}
    if isinstance(event, OpinionsChanged):
        changed["opinions"] = [said._replace(person=ids[said.person]) for said in event.opinions]
    if (person := getattr(event, "person", None)) is not None:
        changed["person"] = ids[person]
    return replace(event, **changed)


def replay(
    archive: ArchiveReader, pool: ArchivedPool, authors: Mapping[int, int], limits: Limits
) -> Replayed:
    history, old = History(), pool.preparation.superseded
    served = None
    try:
        for event, _ in events_in(archive, limits):
            _check_range(event, history, limits)
            check_sets(event, history.ledger.task)
            history.apply(with_people(event, authors))
            if old is not None and history.position == old.events:
                served = old.events, history.ledger.rows
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise damaged(f"its log cannot be replayed near entry {history.position + 1:,}") from error
    ledger, definition = history.ledger, pool.definition
    if (ledger.rows, ledger.classes) != (definition.table.rows, len(definition.labels)):
        raise damaged("its log is of other rows or labels")
    is_multi = ledger.task.is_multi
    if history.config.task != definition.task_name or definition.options.multi_label != is_multi:
        raise damaged("its log and its options differ in whether a row has several labels")
    if old is not None and (served is None or old.rows > min(served[1], ledger.rows)):
        raise damaged("its log does not lead to its last preparation")
    certified = history.certified_labeling()
    for labels in (ledger.known, *([certified.labels] if certified else [])):
        for answer in np.unique(labels[labels != UNKNOWN]).tolist():
            ledger.task.written(answer, definition.labels.names)  # It fails on an unknown one.
    return Replayed(history, *(served or (history.position, ledger.rows)))


def _check_range(event: Event, history: History, limits: Limits) -> None:
    """The ledger would make room for any number of rows, and count a negative one from the end."""
    if isinstance(event, Configured):
        if event.rows > limits.max_rows:
            raise limits.refusal("max_rows", f"The archive's log has {event.rows:,} rows")
        if event.classes > limits.max_labels:
            raise limits.refusal("max_labels", f"The archive's log has {event.classes:,} labels")
        if history.position and event.task != history.config.task:
            raise ValueError("a pool keeps its task")
        return
    if history.position == 0:
        raise ValueError("a log opens with its settings")
    for name, least in _LEAST.items():
        if _lowest(getattr(event, name, None)) < least:
            raise ValueError(f"there is no such number in {name}")


def _lowest(value: object) -> float:
    """The lowest of 0 and the numbers in a field, whatever its shape."""
    if isinstance(value, list | tuple):
        return min(map(_lowest, value), default=0)
    return float(np.min(value, initial=0)) if isinstance(value, int | np.ndarray) else 0


def _check_plain(arrays: bytes) -> None:
    """Packed arrays could be larger than any limit has seen."""
    with ZipFile(io.BytesIO(arrays)) as zipped:
        entries = zipped.infolist()
        is_packed = any(entry.compress_type != ZIP_STORED for entry in entries)
        if is_packed or sum(entry.file_size for entry in entries) > len(arrays):
            raise damaged("the arrays in its log are packed")
        for entry in entries:
            with zipped.open(entry) as file:
                header_of(file, entry.file_size, ArchivedEvent.FILE)


@cache
def _kinds_of_fields(kind: type) -> dict[str, TypeAdapter[Any]]:
    config = ConfigDict(arbitrary_types_allowed=True)
    return {name: TypeAdapter(hint, config=config) for name, hint in get_type_hints(kind).items()}
