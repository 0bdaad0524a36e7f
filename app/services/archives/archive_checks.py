"""Decide whether an archive is sound, before anything of it is stored. It runs in a worker."""

import logging
import re
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from app.arrays import UNKNOWN
from app.definition.pool_definition import PoolDefinition
from app.errors import Invalid, Problem
from app.geometry.geometry import Geometry
from app.geometry.inputs import Progress
from app.geometry.pretrained import is_folder
from app.learners.history import History
from app.learners.loop import Loop
from app.learners.propagators import propagator_named
from app.learners.strategies import strategy_named
from app.learners.tasks import task_named
from app.learners.tasks.task import Task
from app.runtime.pool_state import PoolState, summarize
from app.runtime.query_book import QueryBook
from app.services.archives import archive_rows
from app.services.archives.archive_arrays import Arrays, check_arrays, models_in
from app.services.archives.archive_format import (
    POOL,
    ArchivedAction,
    ArchivedAudit,
    ArchivedAuthor,
    ArchivedPool,
    ArchivedQuery,
    ArchivedReply,
)
from app.services.archives.archive_log import Replayed, events_in, replay
from app.services.archives.archive_zip import ArchiveReader, Damaged, damaged, newer, reading
from app.services.pools.model_checks import HUB_NAME
from app.settings import Settings
from app.store.query_records import QueryRecord
from app.tables.wording import quoted

logger = logging.getLogger(__name__)

MOST_AUTHORS = 10_000
# The strategy is replayed too if its arrays take at most so many bytes, since it needs them all.
MOST_REHEARSED = 2**24


class Checked(NamedTuple):
    pool: ArchivedPool
    authors: dict[int, str]
    summary: dict[str, Any]


def checked(path: Path, settings: Settings, _progress: Progress) -> Checked:
    with reading(path) as archive:
        archive.check_files(settings, path.stat().st_size)
        try:
            return _contents(archive, settings)
        except Damaged as error:
            raise _explained(error, archive.release) from error
        except (Problem, MemoryError):
            raise
        except Exception as error:  # The learners take their input on trust, and fail in any way.
            logger.warning("An archive was refused", exc_info=True)
            misfit = damaged(f"its parts do not fit together ({type(error).__name__})")
            raise _explained(misfit, archive.release) from error


def _explained(damage: Damaged, release: str) -> Invalid:
    """Files that match their checksums, and that a later release wrote, are just not understood."""
    own = version("fewlabel")
    theirs, ours = ([*map(int, re.findall(r"\d+", name)[:3])] for name in (release, own))
    if theirs > ours:
        return newer(f"release {quoted(release)} wrote it, and release {own} cannot read all of it")
    return damage


def _contents(archive: ArchiveReader, settings: Settings) -> Checked:
    pool = archive.document(ArchivedPool, POOL)
    archive_rows.check_shape(pool.definition, settings)
    _check_methods(pool.definition)
    _check_models(archive, pool, settings)
    authors = _authors(archive)
    replayed = replay(archive, pool, {id_: id_ for id_ in authors}, settings)
    wanting_second = _check_queries(archive, pool, authors, replayed.history)
    _check_other_records(archive, pool, authors, replayed.history)
    archive_rows.check_rows(archive, pool.definition.table, settings)
    archive_rows.check_pictures(archive, pool.definition.table, settings)
    check_arrays(archive, pool, replayed.prepared_rows)
    _rehearse(archive, pool, replayed, settings)
    return Checked(pool, authors, _summary(pool, replayed.history, wanting_second))


def _check_models(archive: ArchiveReader, pool: ArchivedPool, settings: Settings) -> None:
    """As for an upload, only the server's settings may name a folder. Nothing is fetched."""
    offered = vars(settings.offered).values()
    for setting, name in models_in(archive, pool):
        if name not in offered and (not HUB_NAME.fullmatch(name) or is_folder(name)):
            raise Invalid(
                f"The archive's pool reads a model from the folder {name[:500]!r}, and only this "
                f"server's settings can name a folder. Set FEWLABEL_{setting.upper()} to it, "
                "and import the archive again."
            )


def _check_methods(definition: PoolDefinition) -> None:
    options = definition.options
    try:
        task_named(name := definition.task_name)
        own = strategy_named(name := options.strategy).propagator
        if options.propagator is not None and options.propagator != own:
            propagator_named(name := options.propagator)
    except Invalid as error:
        raise newer(f"it uses the method {quoted(name)}") from error


def _authors(archive: ArchiveReader) -> dict[int, str]:
    authors = list(islice(archive.lines(ArchivedAuthor), MOST_AUTHORS + 1))
    if len(authors) > MOST_AUTHORS:
        raise damaged(f"it has over {MOST_AUTHORS:,} authors")
    if len(names := {author.id: author.name for author in authors}) < len(authors):
        raise damaged("two of its authors have one id")
    return names


def _check_queries(
    archive: ArchiveReader, pool: ArchivedPool, authors: Mapping[int, str], history: History
) -> list[QueryRecord]:
    """The queries must be the log's opinions. Returns those that want a second one."""
    definition, wanting = pool.definition, list[QueryRecord]()
    ledger = history.ledger
    unmatched = Counter(
        (row, said.person, _set_in_log(ledger.task, said.answer))
        for row in ledger.opinions.keys() | ledger.aside.opinions.keys()
        for said in ledger.all_opinions(row)
    )
    for number, query in enumerate(archive.lines(ArchivedQuery), start=1):
        if (
            query.user_id not in authors
            or query.row >= definition.table.rows
            or not _has_the_pool_s_labels(query, definition)
        ):
            raise damaged(f"query {number:,} names an author, row or label that there is not")
        if query.answered_at is not None:
            unmatched[query.row, query.user_id, _set_in_query(query, definition)] -= 1
        if query.wants_second:
            held = {name: value for name, value in query if name in QueryRecord._fields}
            wanting.append(QueryRecord(number, **held))
    if rows := [row for (row, *_), count in unmatched.items() if count]:
        raise damaged(f"its answers to row {rows[0]:,} are not those of its log")
    return wanting


def _has_the_pool_s_labels(query: ArchivedQuery, definition: PoolDefinition) -> bool:
    labels, newest = definition.labels, query.newest_label_id
    if query.label_id is not None and (definition.separator or query.label_id not in labels.by_id):
        return False
    if query.label_ids is None or newest is None:
        return query.label_ids is None and newest is None
    is_known = all(int(id_) in labels.by_id for id_ in query.label_ids.split())
    return is_known and definition.separator is not None and newest <= labels.newest_id


def _set_in_log(task: Task, answer: int) -> frozenset[int] | None:
    """None for a skip, and where a row has one label."""
    return frozenset(task.labels_of(answer)) if task.is_multi and answer != UNKNOWN else None


def _set_in_query(query: ArchivedQuery, definition: PoolDefinition) -> frozenset[int] | None:
    if query.label_ids is None:
        return None
    return frozenset(definition.labels.by_id[int(id_)] for id_ in query.label_ids.split())


def _check_other_records(
    archive: ArchiveReader, pool: ArchivedPool, authors: Mapping[int, str], history: History
) -> None:
    if any(action.user_id not in authors for action in archive.lines(ArchivedAction)):
        raise damaged("its answer log names an author that there is not")
    numbers = [audit.number for audit in archive.lines(ArchivedAudit)]
    if numbers != [audit.number for audit in history.audits]:
        raise damaged("its audits are not those of its log")
    definition = pool.definition
    for number, reply in enumerate(archive.lines(ArchivedReply)):
        is_current = reply.undone_appends == definition.undone_appends
        if (
            reply.number != number
            or (is_current and reply.row >= definition.table.rows)
            or (reply.label_id or 0) > definition.labels.newest_id  # Its label may have been split.
        ):
            raise damaged(f"the LLM's reply {number:,} does not fit the pool")


def _rehearse(
    archive: ArchiveReader, pool: ArchivedPool, replayed: Replayed, settings: Settings
) -> None:
    """Build the learner as the server will."""
    arrays = Arrays(archive, *pool.preparation.geometry_folders)
    if 0 < sum(arrays.sizes.values()) <= MOST_REHEARSED:
        geometry = Geometry.from_arrays({name: arrays.load(name) for name in arrays.headers})
        log = islice(events_in(archive, settings), replayed.prepared_events)
        Loop(geometry, [event for event, _ in log])


def _summary(pool: ArchivedPool, history: History, queries: list[QueryRecord]) -> dict[str, Any]:
    """A certificate is worked out from the log again, and never taken on the archive's word."""
    kept = {"exhausted_at": pool.exhausted_at}
    book, audits = QueryBook(queries), len(history.audits)
    state = PoolState(pool.definition, pool.status, pool.preparation, history, book, kept, audits)
    summary = summarize(state.claims, pool.definition.labels, pool.notices)
    return summary | kept | {"done": state.done}
