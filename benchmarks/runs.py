"""Run a strategy on a data set, and print figures as the docs show them."""

from collections.abc import Collection, Sequence
from typing import Any

from app.learners.events import Configured
from app.learners.simulation import Run, simulate
from benchmarks.datasets import Dataset


def run(
    pool: Dataset,
    strategy: str,
    seed: int,
    budget: int | None = None,
    checkpoints: Collection[int] = (),
    **options: Any,
) -> Run:
    config = Configured(
        rows=len(pool.truth),
        classes=pool.classes,
        seed=seed,
        strategy=strategy,
        strategy_options=options,
        budget=budget,
    )
    return simulate(pool.geometry, [config], pool.truth, checkpoints=checkpoints)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
