"""What an audit has shown."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """With this `confidence`, at most a share `error_bound` of so many `rows` are wrong.

    It is `stale` once the pool has changed so that it no longer holds.
    """

    error_bound: float
    confidence: float
    rows: int
    wrong_at_most: int
    stale: bool
    annotators: str
    scope: str
    audit_size: int
    audit_errors: int
    on_trust: int
    corrections: int
    find: str | None  # the label that the next three are about
    recall_bound: float | None
    precision_bound: float | None
    missed_at_most: int | None
    warning: str | None
