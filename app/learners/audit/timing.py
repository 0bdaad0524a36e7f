"""Decide when the labeling is reviewed, and whether an audit may start."""

from app.errors import Conflict, Invalid
from app.learners.claims import CONFIDENT, SHARES
from app.learners.history import History

FIRST_REVIEW = 20  # The first review comes after this many answers.
LEAST_STEP = 8
# Between two reviews, the number of answers grows by a share within these limits. The share gets
# smaller as an audit draws near.
GROWTH = 0.06, 0.25


def review_is_due(history: History, idle: bool) -> bool:
    """Whether to review now. `idle` says that the strategy has no row or no budget to ask."""
    ledger, last = history.ledger, history.estimate
    if history.running_audit is not None:
        return False
    if idle and not ledger.is_waiting and _unreviewed(history):
        return True
    answers = ledger.labeled
    if last is None:
        return answers >= FIRST_REVIEW
    if max(history.changed_at, history.ended_at, history.views_at) > history.estimated_at:
        return True
    least, most = (max(share * last.answers, LEAST_STEP) for share in GROWTH)
    step = most if last.learning is None else min(max(last.learning / 2, least), most)
    return abs(answers - last.answers) >= step


def has_learned_enough(history: History) -> bool:
    """Whether more answers would take from the part of the budget that is meant for an audit."""
    if history.goal not in (CONFIDENT, SHARES):
        return False
    if (last := history.estimate) is None:
        return True
    return last.learning is not None and history.ledger.labeled >= last.answers + last.learning


def last_chance(history: History) -> bool:
    """Whether an audit or a recheck may yet come, although there is nothing more to learn."""
    allowed, ledger = history.allowed_wrong, history.ledger
    if ledger.is_waiting or (history.goal is None and not ledger.fallible):
        return False
    needs_no_draw = allowed is not None and not ledger.fallible and ledger.unconfirmed <= allowed
    return (history.budget_left != 0 or needs_no_draw) and _unreviewed(history)


def just_cancelled(history: History) -> bool:
    """Whether an admin cancelled the last audit, and nothing was answered or changed since."""
    return (
        bool(history.audits)
        and history.audits[-1].status == "cancelled"
        and history.ended_at > max(history.said_at, history.changed_at)
    )


def check_order(history: History, size: int, ordered: bool) -> None:
    """Refuse an audit of `size` rows if it cannot start.

    `ordered` says that another audit has been ordered and is about to start.
    """
    if size < 1:
        raise Invalid(f"An audit cannot have {size} rows. Give a size of at least 1.")
    if ordered or history.running_audit is not None:
        raise Conflict("An audit is already running. Wait for its end, or cancel it.")
    if not history.ledger.has_labels and not history.hints_alone:
        raise Conflict("No row has a label yet, so there is nothing to audit. Answer some first.")
    ledger, left = history.ledger, history.budget_left
    if ledger.is_growing:
        raise Conflict(still_growing(history))
    needed = min(size, ledger.rows - len(ledger.ruled) if ledger.fallible else ledger.unasked)
    if left is not None and needed > left:
        raise Conflict(
            f"The audit needs {needed:,} answers, and the budget has {left:,} left. "
            "Raise the budget, or order a smaller audit."
        )


def still_growing(history: History) -> str:
    labels, answers = history.ledger.growth
    return (
        f"No audit starts while the set of labels grows quickly: it gained {labels:,} during the "
        f"last {answers:,} answers. Go on labeling, or close the set by turning open_labels off."
    )


def _unreviewed(history: History) -> bool:
    """Whether the pool needs a last review, because it has changed or was still learning."""
    last = history.estimate
    changed_at = max(history.said_at, history.changed_at, history.ended_at)
    if last is None or last.learning or last.answers != history.ledger.labeled:
        return True
    return changed_at > history.estimated_at
