"""What a pool works toward, as its settings have it."""

from app.learners.claims import CONFIDENT, FOUND, POOL_ERROR, SHARES
from app.learners.claims.claim import Targets
from app.learners.events import Configured


def targets_of(config: Configured) -> Targets:
    return Targets(config.target_error, config.target_recall, config.target_precision)


def goal_of(config: Configured) -> str | None:
    """The claim that the pool audits by itself, if there is one."""
    if config.target_recall is not None or config.target_precision is not None:
        return FOUND
    if config.target_error is None:
        return SHARES if config.count_labels else None
    # Without a budget, there are answers enough for all rows.
    return CONFIDENT if config.scope == "confident" and config.budget is not None else POOL_ERROR
