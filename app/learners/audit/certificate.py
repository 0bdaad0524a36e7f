"""What an audit certifies."""

from dataclasses import dataclass

from app.learners.audit.bounds import allowed_wrong
from app.learners.claims.claim import Targets


@dataclass(frozen=True)
class Certificate:
    """With this confidence, at most a share `error_bound` of the export's labels are wrong."""

    error_bound: float
    confidence: float
    audit_size: int
    audit_errors: int
    stale: bool
    audit: int  # The number of the audit that gave it.
    wrong_at_most: int  # The same bound, as a number of rows.
    rows: int
    reason: str | None = None  # Why it is stale, if it is.
    annotators: str = "trusted"  # Whether one answer was taken as the truth, or else "fallible".
    on_trust: int = 0  # So many rows count as right because a person gave their label.
    corrections: int = 0  # So many labels have been corrected since the freeze, outside the audit.
    # "confident" if it is about only `rows` of the rows, which are those of `tier` and lower tiers.
    scope: str = "all"
    tier: int | None = None
    # For a pool that looks for one label: its place among the labels, the least share of its rows
    # that have it in the export, and the least share of those with it that are right.
    find: int | None = None
    recall_bound: float | None = None
    precision_bound: float | None = None
    missed_at_most: int | None = None

    def reaches(self, targets: Targets) -> bool:
        """Whether its bounds are within these targets, whichever rows and label it is about."""
        error, recall, precision = targets
        return (
            (error is None or self.wrong_at_most <= allowed_wrong(error, self.rows))
            and (recall is None or (self.recall_bound or 0) >= recall)
            and (precision is None or (self.precision_bound or 0) >= precision)
        )
