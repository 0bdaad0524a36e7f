"""The `fewlabel simulate` command."""

import inspect
import json
from collections.abc import Callable
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from typer.core import TyperCommand

from app.cli.common import Probabilities, Vectors, read_settings
from app.definition.options import LIST_OPTIONS, PoolOptions, validated
from app.errors import Invalid

CHECKPOINTS = [25, 50, 100, 200, 400, 1_000, 2_000, 5_000, 10_000, 20_000]
TRUTH_WORDS = ("true", "false", "yes", "no", "on", "off", "1", "0", "t", "f", "y", "n")


class WithSwitches(TyperCommand):
    """An option that is on or off takes `true` or `false`, and its flag alone turns it on."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names = [name for name, each in PoolOptions.model_fields.items() if each.annotation is bool]
        switches = {f"--{name.replace('_', '-')}" for name in names}
        spelled = [
            f"{word}=true" if word in switches and after.lower() not in TRUTH_WORDS else word
            for word, after in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, spelled)


def _with_pool_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command a flag for each pool option, in place of its `**given`."""
    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())[:-1]
    for name, field in PoolOptions.model_fields.items():
        kind = list[str] | None if name in LIST_OPTIONS else str | None
        flag = typer.Option(help=field.description, rich_help_panel="Pool options", metavar="VALUE")
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
            )
        )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


@_with_pool_options
def simulate(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="As for an upload.")],
    truth_column: Annotated[str, typer.Option(help="The true labels. The learner never sees it.")],
    vectors: Vectors = None,
    probabilities: Probabilities = None,
    runs: Annotated[int, typer.Option(min=1, help="Each with the next seed.")] = 1,
    noise: Annotated[float, typer.Option(min=0, max=1, help="The chance of a wrong answer.")] = 0,
    votes: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Draw answers from these counts by label."),
    ] = None,
    team: Annotated[int, typer.Option(min=1, max=1_000, help="People who take turns.")] = 1,
    lag: Annotated[int, typer.Option(min=0, help="Queries held ahead; the page holds 2.")] = 0,
    checkpoints: Annotated[str, typer.Option(help="Where to measure the error: 100,400.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Draw the learning curve to this file.")] = None,
    **given: Any,
) -> None:
    """Run the real loop on a labeled file, with simulated annotators who go by one column."""
    from app.cli import curves, goal_tables
    from app.services.pools.uploaded_file import Upload
    from app.services.simulation.simulated_goals import outcome
    from app.services.simulation.simulated_project import SimulatedProject

    options = validated(PoolOptions, {"seed": 0} | {k: v for k, v in given.items() if v})
    points = _checkpoints(checkpoints, options.budget)
    if noise and votes:
        raise Invalid(
            "The votes have people's own slips in them. Give --noise or --votes, not both."
        )
    if plot is not None:
        curves.check_target(plot)
    errors = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    bar = Progress(*columns, TimeRemainingColumn(), console=errors, transient=True)
    with bar, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        task = bar.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            bar.update(task, description=stage, completed=done)

        upload = Upload(file, file.name, vectors, Path(scratch), probabilities)
        project = SimulatedProject.prepare(
            upload, truth_column, options, read_settings(), show, votes
        )
        for warning in project.warnings:
            errors.print(f"Note: {warning}", markup=False, highlight=False)
        most = min(options.budget or len(project.truth), len(project.truth))
        results: list[dict[str, Any]] = []

        def answered(count: int) -> None:
            done = (len(results) + min(count / most, 1)) / runs
            show(f"Run {len(results) + 1} of {runs}: {count:,} answers", done)

        for seed in range(first := options.seed or 0, first + runs):
            run = project.run(seed, points, noise, team, lag, answered)
            curve = {n: e for n, e in sorted(run.curve.items()) if checkpoints or n <= run.answers}
            f1_curve = {n: f1 for n, f1 in sorted(run.f1_curve.items()) if n in curve}
            history = run.loop.history
            slips = history.slips.error()
            definition, truth = project.after(run)
            discovered = {
                "labels": definition.labels.names,
                "labels_missed": sorted({*project.names} - {*definition.labels.names}),
                "labels_curve": {n: run.found[n] for n in curve},
            }
            results.append(
                {
                    "seed": seed,
                    "answers": run.answers,
                    "labeled": history.ledger.labeled,
                    "error": run.error,
                    "annotator_error": slips and asdict(slips),
                    "curve": curve,
                    **({} if run.f1 is None else {"micro_f1": run.f1, "micro_f1_curve": f1_curve}),
                    "stopped": run.pause and run.pause.value,
                    **(discovered if options.open_labels else {}),
                    **outcome(definition, run.loop, truth),
                }
            )
            for notice in filter(None, [results[-1]["warning"], *run.loop.notices()]):
                errors.print(f"Seed {seed}: {notice}", markup=False, highlight=False)
    if as_json:
        typer.echo(json.dumps({"runs": results}))
    else:
        Console().print(*curves.tables(results), *goal_tables.tables(results))
    if plot is not None:
        curves.draw(results, f"{file.name}, {options.strategy}", plot)


def _checkpoints(text: str, budget: int | None) -> list[int]:
    if not text:
        return [n for n in CHECKPOINTS if n < budget] + [budget] if budget else CHECKPOINTS
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() for part in parts):
        raise Invalid("--checkpoints takes counts of answers between commas, such as 100,400,1000.")
    points = sorted(map(int, parts))
    if budget is not None and points[-1] > budget:
        raise Invalid(
            f"Checkpoint {points[-1]} lies beyond the budget. Raise --budget, or drop it."
        )
    return points
