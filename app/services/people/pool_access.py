"""Who may work on which pool."""

from app.services.context import Context
from app.services.people.accounts import Caller
from app.store import pool_records, user_records


def check_access(context: Context, caller: Caller, pool_id: int) -> None:
    """To an annotator, a pool of which they are no member does not exist."""
    if not caller.is_admin and not user_records.is_member(context.database, caller.id, pool_id):
        raise pool_records.no_such_pool(pool_id)
