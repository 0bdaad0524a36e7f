"""How the search for a pool's labels is going: what is unexplored, and which labels are alike."""

from collections import Counter
from functools import partial
from math import log
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from app.arrays import UNKNOWN, Bools, Ints
from app.definition.alike_names import alike_pairs
from app.definition.pool_definition import PoolDefinition
from app.geometry.geometry import Geometry
from app.geometry.matrices import sample_rows
from app.learners.estimate.unseen_kinds import Unseen, unseen_share
from app.learners.growth import Growth
from app.learners.loop import Loop
from app.learners.mixed_labels import mixed_pairs
from app.learners.strategies.frontier import Frontier, central_first
from app.learners.tasks.task import Task
from app.runtime.pool_state import Learner, PoolState
from app.services.context import Context
from app.services.labeling.row_content import Content, content_of
from app.services.pools import stored_rows

COARSEST_CUT = 20
CLUSTERS, TYPICAL_ROWS, WORDS, MERGES = 6, 3, 5, 10
# A cluster's words are those that are common in so many of its rows, and rare in so many of all.
READ_IN_CLUSTER, READ_IN_POOL = 30, 200
MOST_CHARACTERS = 300  # Longer cells of a typical row are cut.


class UnseenShare(BaseModel):
    share: float
    low: float
    high: float


class Unexplored(BaseModel):
    """A cluster in which no row was asked or labeled."""

    node: int
    size: int
    words: list[str]
    rows: list[Content]  # the most typical


class PossibleMerge(BaseModel):
    label_id: int
    into: int  # the one that more rows have
    reason: Literal["names", "rows"]


class Discovery(BaseModel):
    growing: bool  # so quickly that no audit starts
    recent_labels: int  # how many were added during the recent answers
    recent_answers: int
    unseen: UnseenShare | None  # An estimate, once there are some answers.
    unexplored: list[Unexplored]
    merges: list[PossibleMerge]


class _Copy(NamedTuple):
    learner: Learner
    definition: PoolDefinition
    geometry: Geometry
    task: Task
    known: Ints
    untouched: Bools
    growth: Growth
    is_growing: bool
    unseen: Unseen | None


def discovery(context: Context, pool_id: int) -> Discovery:
    pool = context.pools[pool_id]
    now = pool.read_with_loop(_copy)
    nodes = Frontier(now.geometry, now.untouched, COARSEST_CUT).untouched(CLUSTERS)
    some = sample_rows(now.geometry.rows, READ_IN_POOL, 0)
    read = partial(_word_shares, context, pool_id, now.definition)
    usual = pool.kept(now.learner, "words", partial(read, some))

    def described(node: int) -> Unexplored:
        rows = now.geometry.tree.rows_under(node)
        central = central_first(now.geometry, rows, np.random.default_rng(0))
        words = _telling_words(read(central[:READ_IN_CLUSTER]), usual)
        typical = _contents(context, pool_id, now.definition, central[:TYPICAL_ROWS])
        return Unexplored(node=node, size=len(rows), words=words, rows=typical)

    return Discovery(
        growing=now.is_growing,
        recent_labels=now.growth.labels,
        recent_answers=now.growth.answers,
        unseen=now.unseen and UnseenShare(**now.unseen._asdict()),
        unexplored=[
            pool.kept(now.learner, f"cluster {node}", partial(described, node)) for node in nodes
        ],
        merges=_merges(now),
    )


def _copy(state: PoolState, loop: Loop) -> _Copy:
    ledger, audit = state.history.ledger, state.history.running_audit
    known = ledger.known.copy()
    if audit is not None:
        known[list(audit.sample.places)] = UNKNOWN  # Its answers stay secret until it ends.
    return _Copy(
        state.learner,
        state.definition,
        loop.geometry,
        ledger.task,
        known,
        ledger.available & (ledger.aside.answers == UNKNOWN),
        ledger.growth,
        ledger.is_growing,
        unseen_share(ledger),
    )


def _merges(now: _Copy) -> list[PossibleMerge]:
    labels, counts = now.definition.labels, now.task.totals(now.known)
    reasons: dict[tuple[int, int], Literal["names", "rows"]] = {}
    for pair in alike_pairs(labels.names):
        reasons[pair] = "names"
    for pair in mixed_pairs(now.geometry, now.known, now.task):
        reasons.setdefault(pair, "rows")
    merges = []
    for pair, reason in list(reasons.items())[:MERGES]:
        into, label_id = labels.ids_at(sorted(pair, key=lambda at: -counts[at]))
        merges.append(PossibleMerge(label_id=label_id, into=into, reason=reason))
    return merges


def _word_shares(
    context: Context, pool_id: int, definition: PoolDefinition, rows: Ints
) -> dict[str, float]:
    """For each word of these rows' texts, the share of them that have it."""
    from app.geometry.words import words_of  # It needs scipy, without which the server starts.

    columns, counts = definition.layout.columns, Counter[str]()
    texts = [at for at, it in enumerate(columns) if it.kind == "text" and it.role == "feature"]
    with context.database.session() as session:
        for row in rows.tolist() if texts else ():
            cells = stored_rows.cells(session, pool_id, definition, row)
            counts.update({word for at in texts for word in words_of(cells[at])})
    return {word: count / len(rows) for word, count in counts.items() if count > 1}


def _telling_words(shares: dict[str, float], usual: dict[str, float]) -> list[str]:
    lifts = {word: share / usual.get(word, 1 / READ_IN_POOL) for word, share in shares.items()}
    telling = sorted(word for word, lift in lifts.items() if lift >= 2)
    return sorted(telling, key=lambda word: -shares[word] * log(lifts[word]))[:WORDS]


def _contents(
    context: Context, pool_id: int, definition: PoolDefinition, rows: Ints
) -> list[Content]:
    with context.database.session() as session:
        found = [content_of(context, session, pool_id, definition, row) for row in rows.tolist()]
    for field in (field for content in found for field in content.fields):
        if len(field.value) > MOST_CHARACTERS:
            field.value = field.value[:MOST_CHARACTERS] + "…"
    return found
