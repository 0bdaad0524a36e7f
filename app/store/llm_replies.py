"""The records of the rows that were sent to the LLM."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from app.store import pool_records
from app.store.database import Database, Session
from app.store.schema import LlmReply, Pool

OUT = "out"  # The request is under way, or was when the server died.
WAITING = "waiting"  # It was refused, and will be repeated.


def of_pool(database: Database, pool_id: int) -> Sequence[LlmReply]:
    """Those that were placed since the latest undone append come first."""
    found = select(LlmReply).where(LlmReply.pool_id == pool_id)
    with database.session() as session:
        return session.scalars(found.order_by(LlmReply.undone_appends.desc())).all()


def save(database: Database, record: LlmReply) -> None:
    try:
        with database.write() as session:
            session.merge(record)
    except IntegrityError:
        raise pool_records.no_such_pool(record.pool_id) from None


def totals(session: Session, pool_id: int) -> tuple[Counter[str], int, int]:
    """How many rows had each outcome, and the tokens of all prompts and of all completions."""
    sums = func.count(), func.sum(LlmReply.prompt_tokens), func.sum(LlmReply.completion_tokens)
    found = select(LlmReply.outcome, *sums).where(LlmReply.pool_id == pool_id)
    groups = session.execute(found.group_by(LlmReply.outcome)).all()
    outcomes = Counter({group[0]: group[1] for group in groups})
    return outcomes, sum(group[2] for group in groups), sum(group[3] for group in groups)


def pools_in_use(session: Session) -> list[int]:
    """The pools that have replies, or that may send rows."""
    have_some = set(session.scalars(select(LlmReply.pool_id).distinct()))
    pools = session.execute(select(Pool.id, Pool.setup).where(Pool.status != pool_records.HIDDEN))
    return [id_ for id_, setup in pools if id_ in have_some or setup["options"].get("llm_rows")]
