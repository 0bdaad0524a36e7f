"""Measure `auto` on texts of several kinds, before and after the extra views have joined.

    python -m benchmarks.text DATA_FOLDER [--parts errors setfit] [--sets sst2] [--seeds 3]

Annotators are simulated, and the learner is not told the labels' names. It prints the text tables
of docs/features.md. SetFit needs `pip install -r benchmarks/requirements.txt`.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from app.geometry.inputs import MULTILINGUAL_MODEL
from benchmarks import datasets
from benchmarks.accuracy import EARLY, cell, errors, measured, run, spread
from benchmarks.datasets import Dataset
from benchmarks.runs import print_table

SETS = ("sst2", "stance", "german-news", "banking77", "agnews")
FIRST_SEEDS = 2  # The first features are only there for comparison.
SETFIT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_TOKENS = 64
TESTED_ROWS = 600


def without_views(pool: Dataset, seed: int) -> list[float]:
    return errors(pool._replace(geometry=replace(pool.geometry, views={})), seed, EARLY, "auto")


def with_views(pool: Dataset, seed: int) -> list[float]:
    return errors(pool, seed, EARLY, "auto")


def beside_setfit(name: str, data: Path, steps: int, pool: Dataset, seed: int) -> list[list[float]]:
    """Train SetFit on the answers that `auto` got, and test both on the same unanswered rows.

    Each line has the two errors, as shares of the whole pool, and SetFit's CPU seconds.
    """
    texts, found = np.array(datasets.read(name, data)[0].texts, object), []
    for answers in EARLY:
        loop = run(pool, seed, answers, "auto").loop
        asked = np.array(list(loop.history.ledger.answers))
        others = np.setdiff1d(np.arange(len(texts)), asked)
        tested = np.random.default_rng(seed).permutation(others)[:TESTED_ROWS]
        started = time.process_time()
        model = MULTILINGUAL_MODEL if name == "german-news" else SETFIT_MODEL
        theirs = _setfit(model, texts[asked], pool.truth[asked], steps, seed)(list(texts[tested]))
        guesses = loop.labeling().labels[tested], np.asarray(theirs)
        wrong = [np.mean(said != pool.truth[tested]) * len(others) / len(texts) for said in guesses]
        found.append([*wrong, time.process_time() - started])
    return found


def _setfit(name: str, texts: np.ndarray, labels: np.ndarray, steps: int, seed: int):
    from datasets import Dataset as Examples
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(name)
    with TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            max_steps=steps,
            num_iterations=20,
            max_length=SETFIT_TOKENS,
            seed=seed,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        examples = Examples.from_dict({"text": list(texts), "label": labels.tolist()})
        Trainer(model=model, args=arguments, train_dataset=examples).train()
    model.model_body.max_seq_length = 128
    return model.predict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=["errors", "setfit"], default=["errors"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--setfit-seeds", type=int, default=1)
    parser.add_argument("--setfit-steps", type=int, default=30, help="Each has 16 pairs of texts.")
    args = parser.parse_args()
    if "errors" in args.parts:
        rows = []
        for name in args.sets:
            first = measured(args.data, "first-features", name, without_views, FIRST_SEEDS)
            joined = measured(args.data, "all-views", name, with_views, args.seeds)
            rows.append([name, cell(first), cell(joined), spread(joined)])
        print_table(["Error % at 100 / 400", "First features", "All views", "Standard error"], rows)
    if "setfit" in args.parts:
        rows, key = [], f"setfit-{args.setfit_steps}"
        for name in args.sets:
            both = partial(beside_setfit, name, args.data, args.setfit_steps)
            runs = measured(args.data, key, name, both, args.setfit_seeds)
            ours, theirs, seconds = runs.transpose(2, 0, 1)
            rows.append([name, cell(ours), cell(theirs), f"{seconds.mean():.0f}"])
        print_table(["Error % at 100 / 400", "`auto`", "SetFit", "SetFit's CPU seconds"], rows)


if __name__ == "__main__":
    main()
