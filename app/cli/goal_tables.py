"""Show how simulated runs did on a goal other than the error of all rows."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table
from rich.text import Text

from app.rounding import percent_down, percent_up


def tables(runs: list[dict[str, Any]]) -> Iterator[Table]:
    if "recall" in runs[0]:
        headings = "Found", "True recall", "Certified", "True precision", "Certified"
        yield _table("The label to find", headings, [_of_label(run) for run in runs])
    if "covered" in runs[0]:
        rows = [
            [str(run["seed"]), f"{run['covered']:,}", _true(run["covered_error"])] for run in runs
        ]
        yield _table("The confident rows", ("Rows covered", "Their true error"), rows)
    if "shares" in runs[0]:
        headings = "Label", "True share", "Found", "Interval", "Kind"
        rows = [_of_share(run["seed"], share) for run in runs for share in run["shares"]]
        yield _table("The labels' shares; each interval holds by itself", headings, rows)


def _table(title: str, headings: tuple[str, ...], rows: list[list[str]]) -> Table:
    shown = Table(title=title)
    for heading in ("Seed", *headings):
        shown.add_column(heading, justify="right")
    for row in rows:
        shown.add_row(*map(Text, row))  # A label's name is no markup.
    return shown


def _of_label(run: dict[str, Any]) -> list[str]:
    certificate, cells = run["certificate"], [str(run["seed"]), f"{run['found']:,}"]
    for name in ("recall", "precision"):
        bound = certificate[f"{name}_bound"] if certificate and not certificate["stale"] else None
        cells += [_true(run[name]), "no" if bound is None else f"≥ {percent_down(bound)}%"]
    return cells


def _of_share(seed: int, found: dict[str, Any]) -> list[str]:
    interval = f"{percent_down(found['low'])}% to {percent_up(found['high'])}%"
    kind = "certified" if found["certified"] else "estimate"
    shares = _true(found["true_share"]), _true(found["share"])
    return [str(seed), found["label"], *shares, interval, kind]


def _true(share: float | None) -> str:
    return "none" if share is None else f"{share:.2%}"
