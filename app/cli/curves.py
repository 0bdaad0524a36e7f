"""Show simulated runs as a table or a plot."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from rich.table import Table

from app.errors import Invalid
from app.rounding import percent_up

FORMATS = (".png", ".svg", ".pdf", ".jpg")


def tables(runs: list[dict[str, Any]]) -> Iterator[Table]:
    yield _errors(runs)
    if "micro_f1" in runs[0]:
        yield _micro_f1(runs)
    if "labels_curve" in runs[0]:
        yield _labels_found(runs)


def _labels_found(runs: list[dict[str, Any]]) -> Table:
    title = f"Labels found, of {len(runs[0]['labels'] + runs[0]['labels_missed']):,}"
    return _curve_table(
        title, runs, "labels_curve", [len(run["labels"]) for run in runs], "d", ".1f"
    )


def _micro_f1(runs: list[dict[str, Any]]) -> Table:
    ends = [run["micro_f1"] for run in runs]
    return _curve_table("Micro F1 over all rows", runs, "micro_f1_curve", ends, ".1%", ".1%")


def _curve_table(
    title: str, runs: list[dict[str, Any]], curve: str, ends: list[float], form: str, mean_form: str
) -> Table:
    points, shown = _shared_checkpoints(runs), Table(title=title)
    for heading in ("Seed", *(f"At {n:,}" for n in points), "At the end"):
        shown.add_column(heading, justify="right")
    lines = [[*(run[curve][n] for n in points), end] for run, end in zip(runs, ends, strict=True)]
    for run, line in zip(runs, lines, strict=True):
        shown.add_row(str(run["seed"]), *(format(value, form) for value in line))
    if len(runs) > 1:
        shown.add_section()
        means = map(mean, zip(*lines, strict=True))
        shown.add_row("Mean", *(format(value, mean_form) for value in means))
    return shown


def _errors(runs: list[dict[str, Any]]) -> Table:
    points = _shared_checkpoints(runs)
    shown = Table(title=f"Share of all rows with {_fault(runs)}, simulated annotators")
    for heading in ("Seed", *(f"At {n:,}" for n in points), "Answers", "At the end", "Certified"):
        shown.add_column(heading, justify="right")
    for run in runs:
        shown.add_row(
            str(run["seed"]),
            *(f"{run['curve'][n]:.1%}" for n in points),
            f"{run['answers']:,}",
            f"{run['error']:.2%}",
            _certified(run["certificate"]),
        )
    if len(runs) > 1:
        shown.add_section()
        shown.add_row(
            "Mean",
            *(f"{mean(run['curve'][n] for run in runs):.1%}" for n in points),
            f"{mean(run['answers'] for run in runs):,.0f}",
            f"{mean(run['error'] for run in runs):.2%}",
        )
    return shown


def check_target(path: Path) -> None:
    """Refuse a file name that cannot work now, because the runs can take a long time."""
    if path.suffix.lower() not in FORMATS or not path.parent.is_dir():
        raise Invalid(f"--plot needs a file in an existing folder, ending in {', '.join(FORMATS)}.")


def draw(runs: list[dict[str, Any]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    for run in runs:
        curve = dict(sorted((run["curve"] | {run["answers"]: run["error"]}).items()))
        axes.plot(
            list(curve), list(curve.values()), ".-", color="C0", alpha=max(0.25, 1 / len(runs))
        )
    if len(runs) > 1:
        points = _shared_checkpoints(runs)
        means = [mean(run["curve"][n] for run in runs) for n in points]
        axes.plot(points, means, "o-", color="C0", linewidth=2.5, label=f"Mean of {len(runs)} runs")
        axes.legend(frameon=False)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="Answers of simulated annotators", ylabel=f"Rows with {_fault(runs)}", ylim=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def _fault(runs: list[dict[str, Any]]) -> str:
    return "a wrong or missing label" if "micro_f1" in runs[0] else "a wrong label"


def _certified(certificate: dict[str, Any] | None) -> str:
    if certificate is None or certificate["stale"]:
        return "no"
    part = f" of {certificate['rows']:,}" if certificate["scope"] == "confident" else ""
    return f"≤ {percent_up(certificate['error_bound'])}%{part}"


def _shared_checkpoints(runs: list[dict[str, Any]]) -> list[int]:
    return sorted(set.intersection(*(set(run["curve"]) for run in runs)))
