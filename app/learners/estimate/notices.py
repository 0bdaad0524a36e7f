"""Warn the admin early when the target looks expensive or out of reach, and say why."""

from math import ceil, sqrt

from app.learners.audit.timing import just_cancelled, still_growing
from app.learners.claims import CONFIDENT, FOUND, POOL_ERROR
from app.learners.history import FIRST_FORECAST, History
from app.learners.knowledge import RowState
from app.learners.rechecks.slips import rejection_rate

OFFER = "If all rows take too long, set scope to confident and a budget, to certify the surest."
EXACT_SETS = (
    "A row counts as wrong unless its whole set of labels is right, which is a strict test. It "
    "takes fewer answers to certify one label's recall and precision (set `find`), or to count "
    "each label's share (set count_labels)."
)
LEAST_CASES = 5
# An audit passes in reasonable time only if the target is this multiple of the share of right
# labels that it rejects. The second multiple is asked of the low end of that share's range.
MARGIN, SURE_MARGIN = 2, 8
LOOSEST_TARGET = 0.5


def target_notices(history: History, idle: bool) -> list[str]:
    """Return the warnings that apply. `idle` says that the strategy has nothing to ask."""
    target, allowed = history.config.target_error, history.allowed_wrong
    advice = _trust(history)
    if history.found_nothing:
        return [_nothing(history)]
    is_unaudited = history.goal is not None and not (history.certified or history.running_audit)
    if is_unaudited and history.ledger.is_growing:
        # A forecast means little yet. The wait is news only if nothing else is left to ask.
        notices = [advice, _budget(history), still_growing(history) if idle else None]
    elif history.goal == FOUND and not history.certified:
        notices = [advice, _budget(history), _stuck(history) if idle else None]
    elif target is None or allowed is None or history.certified:
        notices = [advice, _unfinished(history)]
    else:
        notices = [
            advice,
            _unsettled(history, allowed) if history.goal == POOL_ERROR else None,
            _skips(history, target),
            _slips(history, target) if history.ledger.fallible else _disagreement(history, target),
            _budget(history),
            _stuck(history) if idle else _overlap(history),
            OFFER if history.out_of_reach else None,
            EXACT_SETS if history.out_of_reach and history.ledger.task.is_multi else None,
        ]
    return [notice for notice in notices if notice]


def _nothing(history: History) -> str:
    certificate = history.certificate
    assert certificate is not None
    return (
        f"The search has ended without finding a row. With {100 * certificate.confidence:g}% "
        f"confidence, at most {certificate.missed_at_most:,} of the {certificate.rows:,} rows have "
        "the label. To go on, label an example on the Rows page, or order a larger audit."
    )


def _unsettled(history: History, allowed: int) -> str | None:
    skipped, disputed = len(history.ledger.skipped), len(history.ledger.disputed)
    if history.ledger.fallible or skipped + disputed <= allowed / 2:
        return None
    return (
        f"{skipped:,} skipped and {disputed:,} disputed rows count as wrong, and the target allows "
        f"{allowed:,} wrong rows in all. Answer the skipped rows and settle the conflicts."
    )


def _skips(history: History, target: float) -> str | None:
    skipped = len(history.ledger.rows_in(RowState.SKIPPED))
    asked = skipped + history.ledger.labeled
    if not _clearly_above(skipped, asked, target):
        return None
    return (
        f"Annotators skip {skipped / asked:.0%} of their rows. An audit counts a skipped row as "
        "wrong, so at this rate it will fail. Read their notes: a label may be missing."
    )


def _disagreement(history: History, target: float) -> str | None:
    compared = history.ledger.compared
    conflicts = sum(compared.values())
    if not _clearly_above(conflicts, len(compared), target):
        return None
    return (
        f"Annotators disagree on {conflicts / len(compared):.0%} of the rows that two of them saw. "
        "An audit takes their slips for wrong labels. Clarify the instructions, merge labels that "
        "they confuse, or raise the target."
    )


def _unfinished(history: History) -> str | None:
    if history.running_audit is None or history.budget_left != 0 or history.ledger.is_waiting:
        return None
    return "The budget is spent, and the audit needs more answers. Raise the budget to finish it."


def _trust(history: History) -> str | None:
    if history.ledger.fallible or not history.slips.found:
        return None
    return (
        "People have given different labels to the same row, and this pool takes one answer as the "
        "truth. Its certificate cannot see their slips on answered rows. Set annotators to "
        "fallible to have answers rechecked."
    )


def _slips(history: History, target: float) -> str | None:
    found = history.slips.error()
    if found is None or MARGIN * rejection_rate(found.error) <= target:
        return None
    if SURE_MARGIN * rejection_rate(found.low) <= target:
        return None  # Too few answers were checked to tell.
    floor = rejection_rate(found.error)
    cure = "Clarify the instructions, or merge the labels that the Team page shows them confusing."
    if (reachable := ceil(100 * MARGIN * floor) / 100) <= LOOSEST_TARGET:
        cure += f" As things are, a target of about {reachable:.0%} can be met."
    return (
        f"About {found.error:.0%} of the answers are slips, so an audit would reject about "
        f"{floor:.1%} even of right labels. That leaves too little room under the target. {cure}"
    )


def _budget(history: History) -> str | None:
    left, estimate = history.budget_left, history.estimate
    if left == 0 and not history.ledger.is_waiting:
        return "The budget is spent, and the target is not certified. Raise the budget to go on."
    if left is None or estimate is None or estimate.forecast is None or history.running_audit:
        return None
    needed = estimate.answers + estimate.forecast - history.ledger.labeled
    if estimate.answers < FIRST_FORECAST or needed <= left or history.goal == CONFIDENT:
        return None
    return (
        f"The target may take about {needed:,} more answers, and the budget has {left:,} left. "
        "Raise the budget or the target."
    )


def _overlap(history: History) -> str | None:
    if (estimate := history.estimate) is None or not history.is_dear or history.goal == CONFIDENT:
        return None
    return (
        f"The target may take about {estimate.forecast:,} more answers: the estimated error, "
        f"{estimate.error:.1%}, falls too slowly. The labels may overlap in these features. "
        "Raise the target, merge labels that overlap, or choose other features."
    )


def _stuck(history: History) -> str | None:
    if history.budget_left == 0 or history.ledger.is_waiting or not history.audits:
        return None
    if just_cancelled(history):
        return "The audit was cancelled, and there is nothing else to ask. Order another audit."
    if history.audits[-1].status != "failed":
        return None
    return (
        "The audit found too many wrong labels, and the strategy has nothing more to ask. Correct "
        "the imported or bulk labels, set check_imported to have the doubtful ones asked, choose "
        "another strategy, or raise the target."
    )


def _clearly_above(cases: int, total: int, share: float) -> bool:
    """Whether the cases exceed this share of the total by more than one standard error."""
    return cases >= LEAST_CASES and cases - sqrt(cases) > share * total
