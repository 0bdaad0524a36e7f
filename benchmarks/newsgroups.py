"""Naive Bayes on 20 Newsgroups, with and without unlabeled documents, after Nigam et al. (2000).

python -m benchmarks.newsgroups DATA_FOLDER
"""

import argparse
import csv
import gzip
import sys
from pathlib import Path

import numpy as np

from app.arrays import Ints, Sparse
from app.geometry.words import word_counts
from app.learners.propagators.em import fit_em
from app.learners.propagators.em_naive_bayes import naive_bayes, weighted_words
from app.learners.propagators.samples import rank_in_class
from benchmarks.plots import plot

LABELS_PER_GROUP = (1, 2, 5, 15, 50, 125)
UNLABELED, HELD_OUT = 10_000, 4_000
SEEDS = range(5)


def load(data: Path) -> tuple[Sparse, Ints]:
    csv.field_size_limit(sys.maxsize)
    with gzip.open(data / "20newsgroups.csv.gz", "rt", encoding="utf-8", newline="") as file:
        posts = list(csv.DictReader(file))
    counts = word_counts([post["text"] for post in posts])
    truth = np.unique([post["label"] for post in posts], return_inverse=True)[1]
    return weighted_words(counts, counts.shape[1]), truth


def accuracy(texts: Sparse, truth: Ints, per_group: int, unlabeled: int, seed: int) -> float:
    """Return the accuracy in percent, on documents that the fit never saw."""
    rng = np.random.default_rng(seed)
    held_out, others, rest = np.split(rng.permutation(len(truth)), [HELD_OUT, HELD_OUT + UNLABELED])
    labeled = rest[rank_in_class(truth[rest], rng) < per_group]
    model = fit_em(texts[labeled], truth[labeled], texts[others[:unlabeled]], naive_bayes)
    return 100 * float(np.mean(model.scores(texts[held_out]).argmax(axis=1) == truth[held_out]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts, truth = load(parser.parse_args().data)
    labeled = [20 * count for count in LABELS_PER_GROUP]
    print(f"| Accuracy % with so many labels | {' | '.join(f'{count:,}' for count in labeled)} |")
    print("| --- " * (len(labeled) + 1) + "|")
    with plot("newsgroups") as (axes,):
        for unlabeled, name in ((UNLABELED, f"{UNLABELED:,}"), (0, "No")):
            means = [
                np.mean([accuracy(texts, truth, count, unlabeled, seed) for seed in SEEDS])
                for count in LABELS_PER_GROUP
            ]
            print(f"| {name} unlabeled documents | {' | '.join(f'{m:.1f}' for m in means)} |")
            axes.plot(labeled, means, "o-", label=f"{name} unlabeled documents")
        axes.set(xscale="log", xlabel="Labeled documents", ylabel="Accuracy %", ylim=(0, 100))
        axes.set_xticks(labeled, [f"{count:,}" for count in labeled])
        axes.set_title("Naive Bayes on 20 Newsgroups")
        axes.legend(loc="lower right")


if __name__ == "__main__":
    main()
