"""Find a pool's rows by their number, text, label, source, confidence or cluster."""

from functools import partial
from hashlib import blake2b
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StringConstraints

from app.arrays import UNKNOWN, Bools, Floats, Ints
from app.definition.fields import Strict, Whole
from app.definition.pool_definition import PoolDefinition
from app.errors import Conflict, Invalid
from app.learners.knowledge import Source
from app.runtime.change import Change
from app.runtime.owner import PoolOwner
from app.services.context import Context
from app.services.labeling.row_content import Content, check_row, content_of
from app.services.paging import Page, Window, by_position
from app.services.pools import stored_rows
from app.services.results import current_labels, given_labels
from app.services.results.current_labels import SOURCE_NAMES, LabeledPool
from app.services.results.given_labels import Numbered

KEPT_SELECTIONS = 32

Share = Annotated[float, Field(ge=0, le=1)]


class RowFilter(Strict):
    q: Annotated[str, StringConstraints(max_length=1_000)] = ""
    row: Whole | None = None
    label_id: Whole | None = None
    source: Literal["human", "bulk", "imported", "inferred", "propagated"] | None = None
    min_confidence: Share = 0
    max_confidence: Share = 1
    cluster: Whole | None = None  # a node of the tree
    changed: bool = False  # only the rows whose imported label people have changed


class RowSearch(RowFilter, Window):
    # "confidence" puts the least sure first. "doubt" keeps only the labels that people gave, and
    # puts the likeliest wrong ones first.
    order: Literal["row", "confidence", "doubt"] = "row"
    like: Whole | None = None  # The rows most like this one come first, whatever the order.


class RowView(Content):
    """Each field that names one label has a twin that lists them. Only that serves for sets."""

    label_id: int | None
    label_ids: list[int] | None
    source: str
    confidence: float | None
    # An audit asked this row and has no answer yet, so the machine's label is withheld.
    withheld: bool
    ruled: bool  # An admin gave it this label, which can be taken back.
    imported_label_id: int | None  # the label that it came with
    imported_label_ids: list[int] | None
    # With order=doubt: the chance that its label is wrong, and what the machine would say.
    doubt: float | None = None
    machine_label: str | None = None
    machine_label_id: int | None = None
    machine_label_ids: list[int] | None = None


class Rows(Page[RowView]):
    total: int
    selection: str  # It names exactly the rows that matched, for a bulk label.


def search(context: Context, pool_id: int, wanted: RowSearch) -> Rows:
    pool = context.pools[pool_id]
    now = current_labels.recent(pool)
    definition, labeling = now.definition, now.labeling
    matches, withheld = _matching(context, pool, now, wanted), set(now.withheld)
    from_file, doubts = given_labels.imported(pool, now), None
    if wanted.order == "doubt" and wanted.like is None:
        doubts, machine = given_labels.doubts(pool, now)
        matches &= (labeling.sources >= Source.IMPORTED) & ~np.isnan(doubts)
        matches[given_labels.kept_secret(pool, now)] = False
    rows: Ints = np.flatnonzero(matches)
    selection = _remember(pool, now, matches)
    if wanted.like is not None:
        check_row(definition, wanted.like)
        rows = _nearest_first(now.geometry.points, wanted.like, rows)
    elif wanted.order == "confidence":
        rows = rows[np.argsort(labeling.confidence[rows], kind="stable")]
    elif doubts is not None:
        rows = rows[np.argsort(-doubts[rows], kind="stable")]
    part, cursor = by_position(wanted, len(rows))
    items, shown = [], rows[part].tolist()
    said = pool.read(lambda state: {row: state.queries.of_row(row) for row in shown})

    def ids(numbered: Numbered, row: int) -> list[int] | None:
        answer = numbered.labels.item(row)
        return (
            None if answer == UNKNOWN else definition.labels.ids_at(numbered.task.labels_of(answer))
        )

    def only(label_ids: list[int] | None) -> int | None:
        return label_ids[0] if label_ids and not labeling.task.is_multi else None

    with context.database.session() as session:
        for row in shown:
            own = None if row in withheld else ids(Numbered(labeling.labels, labeling.task), row)
            items.append(
                RowView(
                    **dict(content_of(context, session, pool_id, definition, row)),
                    label_id=only(own),
                    label_ids=own,
                    source=SOURCE_NAMES[labeling.sources[row]],
                    confidence=None if own is None else round(labeling.confidence.item(row), 4),
                    withheld=row in withheld,
                    ruled=any(q.kind == "ruling" and q.state == "answered" for q in said[row]),
                    imported_label_id=only(imported := ids(from_file, row)),
                    imported_label_ids=imported,
                )
            )
            if doubts is not None and (guess := ids(machine, row)) is not None:
                view = items[-1]
                view.doubt = round(doubts.item(row), 4)
                view.machine_label_id, view.machine_label_ids = only(guess), guess
                if (label := definition.labels.of(only(guess))) is not None:
                    view.machine_label = label.name
    return Rows(items=items, next_cursor=cursor, total=len(rows), selection=selection)


def selected(context: Context, pool: PoolOwner, wanted: RowFilter, selection: str | None) -> Ints:
    """The rows that a search named `selection`, or without one the rows that match now."""
    packed = pool.read(lambda state: state.selections.get(selection or ""))
    if packed is not None:
        return np.flatnonzero(np.unpackbits(packed))
    now = current_labels.recent(pool)
    matches = _matching(context, pool, now, wanted)
    if selection not in (None, _name_of(now, np.packbits(matches))):
        raise Conflict(
            "These are no longer the rows that match, and nothing was changed. Search again."
        )
    return np.flatnonzero(matches)


def _nearest_first(points: Floats, like: int, rows: Ints) -> Ints:
    distances = np.einsum("ij,ij->i", points, points) - 2 * (points @ points[like])
    distances[like] = -np.inf
    return rows[np.argsort(distances[rows], kind="stable")]


def _remember(pool: PoolOwner, now: LabeledPool, matches: Bools) -> str:
    """Keep the rows that a search found, so that a bulk label can go to exactly those."""
    packed = np.packbits(matches)
    name = _name_of(now, packed)

    def keep(change: Change) -> None:
        selections = change.state.selections
        selections.pop(name, None)
        selections[name] = packed
        if len(selections) > KEPT_SELECTIONS:
            del selections[next(iter(selections))]

    pool.deliver(now.learner, keep)
    return name


def _name_of(now: LabeledPool, packed: Ints) -> str:
    content = f"{now.definition.undone_appends} ".encode() + packed.tobytes()
    return blake2b(content, digest_size=12).hexdigest()


def _matching(context: Context, pool: PoolOwner, now: LabeledPool, wanted: RowFilter) -> Bools:
    labeling, tree = now.labeling, now.geometry.tree
    confidence = labeling.confidence
    keep = (confidence >= wanted.min_confidence) & (confidence <= wanted.max_confidence)
    if wanted.row is not None:
        keep &= np.arange(tree.rows) == wanted.row
    if wanted.label_id is not None:
        keep &= labeling.task.has(labeling.labels, now.definition.labels.number(wanted.label_id))
        keep[now.withheld] = False
    if wanted.source is not None:
        keep &= labeling.sources == SOURCE_NAMES.index(wanted.source)
    if wanted.changed:
        keep &= given_labels.changed(given_labels.imported(pool, now), labeling)
    if wanted.cluster is not None:
        if wanted.cluster > tree.root:
            raise Invalid(f"There is no cluster {wanted.cluster}. Read the pool's tree again.")
        keep &= np.isin(np.arange(tree.rows), tree.rows_under(wanted.cluster), kind="table")
    if wanted.q:
        # The last search is kept, since its further pages follow.
        scan = partial(_containing, context, pool.id, now.definition, wanted.q)
        keep &= pool.kept(now.learner, "search", scan, version=wanted.q)
    return keep


def _containing(context: Context, pool_id: int, definition: PoolDefinition, text: str) -> Bools:
    table = definition.table
    found, first = np.zeros(table.rows, np.bool_), 0
    for block in stored_rows.blocks(context.database, pool_id, definition):
        found[[first + index for index in block.matching(text, len(table.columns))]] = True
        first += block.count
    return found
