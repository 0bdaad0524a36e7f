"""All that the server holds in memory of one pool. Only the pool's owner may touch it."""

from dataclasses import dataclass, field
from typing import Any, Self

from app.arrays import Array
from app.definition.label_set import LabelSet
from app.definition.pool_definition import PoolDefinition
from app.definition.prepared import PreparationRecord
from app.geometry.geometry import Geometry
from app.learners.events import Event
from app.learners.history import History
from app.learners.loop import Loop
from app.runtime.claim_views import ClaimViews
from app.runtime.query_book import QueryBook
from app.store import pool_records, query_records
from app.store.database import Database
from app.store.schema import Summary
from app.store.stored_events import read_log


@dataclass(eq=False)
class Learner:
    """One lifetime of a pool's loop, which ends with any change that the loop cannot follow.

    Slow work carries the learner that it was begun for. Its result is dropped if that has ended.
    """

    loop: Loop | None = None  # None until it is built
    wanted: bool = False  # whether to build it after the next commit
    missed: list[Event] | None = None  # While it is being built, the events since that began.
    results: dict[str, Any] = field(default_factory=dict)  # kept for the next reader


@dataclass
class PoolState:
    definition: PoolDefinition
    status: str
    prepared: PreparationRecord
    # The history goes on while there is no loop, so that no answer has to wait for one.
    history: History
    queries: QueryBook
    summary: dict[str, Any]  # as stored
    audit_ids: int  # how many of the audits have an id
    learner: Learner = field(default_factory=Learner)
    geometry: Geometry | None = None  # It outlasts a learner, until the pool is prepared anew.
    at_work: dict[int, float] = field(default_factory=dict)  # when each person last asked for rows
    selections: dict[str, Array] = field(default_factory=dict)  # rows that searches found, as bits

    def __post_init__(self) -> None:
        # How many events the log held when the strategy last had nothing more to ask.
        self.exhausted_at: int | None = self.summary.get("exhausted_at")
        self._claims = ClaimViews(self.history)

    @classmethod
    def read(cls, database: Database, pool_id: int) -> Self:
        with database.session() as session:
            record = pool_records.get(session, pool_id)
            return cls(
                PoolDefinition.model_validate(record.setup),
                record.status,
                PreparationRecord.model_validate(record.prepared),
                History(read_log(session, pool_id)),
                QueryBook(query_records.of_pool(session, pool_id)),
                session.get_one(Summary, pool_id).data,
                len(pool_records.audit_ids(session, pool_id)),
            )

    @property
    def loop(self) -> Loop | None:
        return self.learner.loop

    @property
    def claims(self) -> ClaimViews:
        if self._claims.history is not self.history:  # A new loop brings a history of its own.
            self._claims = ClaimViews(self.history)
        return self._claims

    @property
    def done(self) -> str | None:
        """Why nobody has anything left to label, in the words of a reply to a request for rows."""
        history, ledger, budget = self.history, self.history.ledger, self.history.config.budget
        if history.running_audit is None and history.certified:
            return "certified"
        if self.queries.wanting_second and self.definition.options.overlap:
            return None
        if budget is not None and ledger.spent >= budget:
            return "budget"
        last_change = max(history.said_at, history.changed_at, history.ended_at)
        all_asked = ledger.unasked == 0 and not ledger.fallible
        has_nothing = all_asked or (self.exhausted_at or 0) >= last_change
        is_waiting = ledger.is_waiting or history.running_audit
        return "exhausted" if has_nothing and not is_waiting else None

    def rebuild_learner(self) -> None:
        """End the learner. The next is built from the log, as soon as the pool is ready."""
        self.learner = Learner(wanted=True)


def summarize(claims: ClaimViews, labels: LabelSet, notices: list[str]) -> dict[str, Any]:
    """The part of the pool object that comes from the log. Every commit takes it anew."""
    history = claims.history
    config, annotator_error = history.config, history.slips.error()
    return claims.summary(labels) | {
        "labeled": history.ledger.labeled,
        "answers": history.ledger.spent,
        "annotator_error": annotator_error and vars(annotator_error),
        "estimate": history.estimate and vars(history.estimate),
        "notices": notices,
        "hints_alone": history.hints_alone,
        "resolved": {"propagator": config.propagator, "strategy_options": config.strategy_options},
    }
