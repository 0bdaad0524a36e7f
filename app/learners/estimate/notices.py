"""Early word that a target is out of cheap reach, and why."""

from app.learners.history import History


def target_notices(history: History, idle: bool) -> list[str]:
    allowed, skipped = history.allowed_wrong, len(history.ledger.skipped)
    if allowed is None or history.certified or skipped <= allowed:
        return []
    return [f"{skipped:,} skipped rows count as wrong, more than the target allows. Answer them."]
