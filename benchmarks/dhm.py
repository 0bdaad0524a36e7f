"""Repeat the figures of Dasgupta, "Two faces of active learning", for CAL and DHM.

    python -m benchmarks.dhm DATA_FOLDER [--parts lines gaussians bias pools]

Annotators are simulated. It prints the tables of docs/dhm.md and draws its plots.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.inputs import Inputs, Recipe
from app.geometry.prepare import geometry_of, prepare
from app.learners.hypotheses.softmax import features_of, fit_weights
from app.learners.knowledge import Source
from app.learners.simulation import Run
from benchmarks.datasets import Dataset, load
from benchmarks.plots import plot
from benchmarks.runs import print_table, run

ROWS = 10_000
CAUTIONS = (1.0, 0.7, 0.5)
LINE = (np.arange(ROWS) + 0.5) / ROWS


class Case(NamedTuple):
    """One curve of the paper's Figures 9 and 10."""

    width: float | None  # The width of the interval, or None for a threshold.
    noise: str
    level: float

    @property
    def name(self) -> str:
        noise = f"{self.noise} noise {self.level}" if self.level else "no noise"
        return f"width {self.width}, {noise}" if self.width else noise

    @property
    def hypothesis(self) -> str:
        return "interval" if self.width else "threshold"

    @property
    def best(self) -> Ints:
        return (abs(LINE - 0.5) < self.width / 2 if self.width else LINE > 0.5).astype(int)

    def truth(self, seed: int) -> Ints:
        coins = np.random.default_rng(seed).random(ROWS)
        if self.noise == "boundary":
            return (coins < 0.5 + (LINE - 0.5) / (4 * self.level)).astype(int)
        return self.best ^ (coins < self.level)


CASES = (
    Case(None, "random", 0),
    Case(None, "random", 0.1),
    Case(None, "random", 0.2),
    Case(None, "boundary", 0.1),
    Case(None, "boundary", 0.2),
    Case(0.2, "random", 0),
    Case(0.1, "random", 0),
    Case(0.2, "random", 0.1),
    Case(0.1, "random", 0.1),
)


class Outcome(NamedTuple):
    asked: Ints  # The rows that were asked.
    positions: Ints  # Their positions in the stream.
    kept: bool  # Whether the best hypothesis agrees with every inference.
    coefficient: float


def lines(seeds: int) -> None:
    """Repeat Figures 9 to 11. The cautions other than the default get a fifth of the seeds."""
    geometry = _line(LINE)
    table, outcomes = [], {}
    for case in CASES:
        cells = []
        for caution in CAUTIONS:
            count = seeds if caution == 0.7 else max(seeds // 5, 1)
            found = [_line_run(geometry, case, caution, seed) for seed in range(count)]
            outcomes[case, caution] = found
            cells.append(f"{np.mean([len(one.asked) for one in found]):,.0f}")
        default = outcomes[case, 0.7]
        kept = f"{sum(one.kept for one in default)} of {seeds}"
        coefficient = f"{np.mean([one.coefficient for one in default]):.2f}"
        table.append([f"{case.hypothesis}, {case.name}", *cells, kept, coefficient])
    print_table(["Queries", *(f"caution {c}" for c in CAUTIONS), "Kept", "θ"], table)
    clean = Dataset(geometry, CASES[0].best, 2)
    cal = [run(clean, "cal", seed, hypothesis="threshold").answers for seed in range(seeds)]
    print(f"CAL on the threshold without noise: {np.mean(cal):.1f} queries\n")
    _plot_lines({case: outcomes[case, 1.0] for case in CASES})


def _line(values: Floats) -> Geometry:
    return geometry_of(values[:, None].astype(np.float32), representation="raw")


def _line_run(geometry: Geometry, case: Case, caution: float, seed: int) -> Outcome:
    pool = Dataset(geometry, case.truth(seed), 2)
    done = run(pool, "dhm", seed, hypothesis=case.hypothesis, caution=caution)
    labeling = done.loop.labeling()
    kept = np.all((labeling.labels == case.best)[labeling.sources == Source.INFERRED])
    coefficient = done.loop.strategy.describe()["disagreement_coefficient"]
    return Outcome(_answered(done), _positions(done), bool(kept), coefficient)


def _answered(done: Run) -> Ints:
    return np.array(list(done.loop.history.ledger.answers))


def _positions(done: Run) -> Ints:
    return np.argsort(done.loop.strategy.stream)[_answered(done)]


def _queries_by(seen: Ints, runs: list[Ints]) -> Floats:
    return np.mean([np.searchsorted(positions, seen) for positions in runs], axis=0)


def _plot_lines(outcomes: dict[Case, list[Outcome]]) -> None:
    seen = np.arange(0, ROWS + 1, 50)
    with plot("dhm-lines", columns=3) as (thresholds, intervals, places):
        for case, found in reversed(outcomes.items()):
            queries = _queries_by(seen, [one.positions for one in found])
            (intervals if case.width else thresholds).plot(seen, queries, label=case.name)
        thresholds.set(title="Thresholds (Figure 9)", xlabel="Rows seen", ylabel="Queries")
        intervals.set(title="Intervals (Figure 10)", xlabel="Rows seen")
        for name, part in (("first 200", slice(200)), ("last 200", slice(-200, None))):
            asked = np.concatenate([one.asked[part] for one in outcomes[CASES[7]]])
            places.hist(LINE[asked], 50, range=(0, 1), density=True, alpha=0.7, label=name)
        places.set(title="Where it asks (Figure 11)", xlabel="x", ylabel="Density of queries")
        for panel in (thresholds, intervals, places):
            panel.set_ylim(0, 1.3 * panel.get_ylim()[1])
            panel.legend(loc="upper left", fontsize=8)


def gaussians(seeds: int) -> None:
    """Repeat Figure 12: two Gaussian classes in 10 dimensions, with a least error of 5%."""
    sizes = np.arange(5, 61, 5)
    positions, errors, active, passive = [], [], [], []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        truth = rng.integers(2, size=20_500)
        values = rng.normal(size=(len(truth), 10)).astype(np.float32)
        values += (2 * truth[:, None] - 1) * norm.ppf(0.95) / np.sqrt(10)
        prepared = prepare(Inputs(500, values[:500]), Recipe(representation="raw"))
        points = prepared.featurizer.transform(Inputs(len(truth), values))
        done = run(Dataset(prepared.geometry, truth[:500], 2), "dhm", seed, caution=0.5)
        asked, stream = _answered(done), done.loop.strategy.stream
        positions.append(_positions(done))
        errors.append(
            [_test_error(points, truth, rows) for rows in (asked, stream[: len(asked)], stream)]
        )
        active.append([_test_error(points, truth, asked[:size]) for size in sizes])
        passive.append([_test_error(points, truth, stream[:size]) for size in sizes])
    queries = f"{np.mean([len(one) for one in positions]):.1f}"
    header = ["Queries of 500", "Test error", "Random rows, same number", "All 500 labels"]
    print_table(header, [[queries, *(f"{error:.2%}" for error in np.mean(errors, axis=0))]])
    with plot("dhm-gaussians", columns=2) as (left, right):
        left.plot(_queries_by(np.arange(501), positions))
        left.set(title="Queries (Figure 12)", xlabel="Rows seen", ylabel="Queries")
        right.plot(sizes, 100 * np.mean(active, axis=0), label="DHM")
        right.plot(sizes, 100 * np.mean(passive, axis=0), label="random")
        right.set(title="Test error", xlabel="Answers", ylabel="%")
        right.legend()


def _test_error(points: Floats, truth: Ints, rows: Ints) -> float:
    """Fit DHM's linear learner to these rows, and test it on the rows after the pool's 500."""
    features = features_of(points)
    start = np.zeros((2, features.shape[1]))
    weights = fit_weights(features[rows], truth[rows], np.ones(len(rows)), start)
    return float(np.mean((features[500:] @ weights.T).argmax(axis=1) != truth[500:]))


def bias(seeds: int) -> None:
    """Label four groups on a line, where the widest gap is not the best threshold."""
    groups = [(-10, -7, 4500), (-6.5, -6, 500), (-1.5, 1.5, 500), (7, 10, 4500)]
    values = np.concatenate([np.linspace(*group) for group in groups])
    second = (values > -7) & (values < -2)
    pool = Dataset(_line(values), (second | (values > 0)).astype(int), 2)
    methods = {"margin": {}, "dh": {}, "dhm": {"hypothesis": "threshold"}}
    table = []
    with plot("dhm-bias", columns=3) as panels:
        for (name, options), panel in zip(methods.items(), panels, strict=True):
            runs = [run(pool, name, seed, budget=400, **options) for seed in range(seeds)]
            labels = np.array([done.loop.labeling().labels for done in runs])
            found = np.sum(labels[:, second].mean(axis=1) > 0.9)
            error = np.mean([done.error for done in runs])
            table.append([f"`{name}`", f"{error:.2%}", f"{found} of {seeds}"])
            truth = [values[pool.truth == label] for label in (0, 1)]
            bins = np.arange(-10, 10.1, 0.25)
            panel.hist(truth, bins, stacked=True, label=["negative", "positive"])
            wrong = np.mean(labels != pool.truth, axis=0)
            panel.hist(values, bins, weights=wrong, color="black", label="labeled wrongly")
            panel.set(title=f"{name}: {error:.1%} wrong", xlabel="x", ylim=(0, 600))
        panels[0].set_ylabel("Rows")
        panels[0].legend(loc="upper right")
    print_table(["400 answers", "Error", "Runs that found the second group"], table)


def pools(data: Path, seeds: int) -> None:
    """Run linear DHM and IWAL to the end of the stream, and `random` with as many answers."""
    table = []
    for name in ("mnist10k", "pendigits", "sms-spam"):
        pool = load(name, data)
        for strategy in ("dhm", "iwal"):
            figures = []
            for seed in range(seeds):
                done = run(pool, strategy, seed)
                peer = run(pool, "random", seed, budget=done.answers)
                figures.append([done.answers, done.error, peer.error])
            answers, error, peer_error = np.mean(figures, axis=0)
            wins = f"{sum(own < other for _, own, other in figures)} of {seeds}"
            cells = [f"{answers:,.0f}", f"{error:.2%}", f"{peer_error:.2%}", wins]
            table.append([name, f"`{strategy}`", *cells])
    print_table(["Pool", "Strategy", "Answers", "Error", "`random`, same answers", "Wins"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--few-seeds", type=int, default=10, help="for real pools")
    parts = {
        "lines": lambda: lines(given.seeds),
        "gaussians": lambda: gaussians(given.seeds),
        "bias": lambda: bias(2 * given.few_seeds),
        "pools": lambda: pools(given.data, given.few_seeds),
    }
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for part in given.parts:
        parts[part]()


if __name__ == "__main__":
    main()
