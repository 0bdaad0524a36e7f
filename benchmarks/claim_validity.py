"""Measure how often a claim about one label, the confident rows or the shares is false.

Each run goes through the real loop. Once it has frozen a labeling, an adversary makes just enough
of its labels wrong. The annotators are simulated.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.prepare import geometry_of
from app.learners.audit.audit import Audit
from app.learners.claims.found_rows import allowed_false_hits, allowed_misses
from app.learners.events import AuditStarted, Configured, Event
from app.learners.loop import Loop
from app.learners.simulation import Team, simulate

ROWS = 3_000
TRUTH = (np.arange(ROWS) % 5 == 0).astype(int)
RECALL = PRECISION = 0.8
EXTRA = 4  # A fooled audit corrects a few rows. With so many more, the rest still break the target.
SLIPS = 0.03

# It chooses the rows whose label is made wrong, in the order in which it would take them.
Planting = Callable[[Audit, np.random.Generator], Ints]
# It says whether what the audit states is false, given the rows that people reject.
Judging = Callable[[Audit, Bools], bool]


def _ranked(audit: Audit, among: Bools, rank: Floats | int, rng: np.random.Generator) -> Ints:
    order = np.lexsort((rng.random(ROWS), -rank * np.ones(ROWS)))
    return order[(among & (audit.frozen.weights > 0))[order]]


def misses(hide: bool) -> Planting:
    def plant(audit: Audit, rng: np.random.Generator) -> Ints:
        has = audit.frozen.labels == 1
        rows = _ranked(audit, ~has, audit.start.confidence if hide else 0, rng)
        return rows[: allowed_misses(RECALL, int(has.sum())) + EXTRA]

    return plant


def false_hits(audit: Audit, rng: np.random.Generator) -> Ints:
    has = audit.frozen.labels == 1
    return _ranked(audit, has, 0, rng)[: allowed_false_hits(PRECISION, int(has.sum())) + EXTRA]


def in_tiers(first: int) -> Planting:
    def plant(audit: Audit, rng: np.random.Generator) -> Ints:
        planted: list[int] = []
        for tier, part in list(enumerate(audit.start.parts))[first:]:
            rows = _ranked(audit, audit.start.tiers == tier, 0, rng)
            planted += rows[: max(part["limit"] + 1 - len(planted), 0)].tolist()
        return np.array(planted)

    return plant


def one_sided(audit: Audit, rng: np.random.Generator) -> Ints:
    """A tenth of the pool lacks the rare label, where the machine is surest."""
    return _ranked(audit, audit.frozen.labels == 0, audit.start.confidence, rng)[: ROWS // 10]


def _left(audit: Audit, rejected: Bools, rows: Bools) -> int:
    """How many of these rows are still wrong, as the certificate counts them."""
    return int(np.sum(rejected & rows)) - sum(rows[row] for row in audit.sample.corrected())


def too_few_misses(audit: Audit, rejected: Bools) -> bool:
    return audit.certificate().missed_at_most < _left(audit, rejected, audit.frozen.labels == 0)


def too_precise(audit: Audit, rejected: Bools) -> bool:
    has = audit.frozen.labeling().labels == 1
    right = has & (~rejected | (audit.frozen.labels == 0))
    return audit.certificate().precision_bound > right.sum() / has.sum() + 1e-12


def too_few_wrong(audit: Audit, rejected: Bools) -> bool:
    certificate = audit.certificate()
    return certificate.wrong_at_most < _left(audit, rejected, audit.start.tiers <= certificate.tier)


def share_outside(audit: Audit, rejected: Bools) -> bool:
    _, low, high = audit.shares()[1]
    return not low - 1e-12 <= np.mean(audit.frozen.labels ^ rejected) <= high + 1e-12


@dataclass(frozen=True, eq=False)
class Scenario:
    planting: Planting
    judging: Judging
    options: dict[str, Any] = field(default_factory=dict)
    gap: float = 5  # between the two classes' means


FALLIBLE = {"annotators": "fallible"}
FIND = {"find": 1, "target_recall": RECALL}
PART = {"target_error": 0.1, "scope": "confident", "budget": 160}
COUNT = {"count_labels": True, "budget": 200}
SCENARIOS = {
    "recall: misses anywhere": Scenario(misses(False), too_few_misses, FIND),
    "recall: misses at the bottom of the ranking": Scenario(misses(True), too_few_misses, FIND),
    "recall, fallible": Scenario(misses(False), too_few_misses, FIND | FALLIBLE),
    "precision": Scenario(false_hits, too_precise, {"find": 1, "target_precision": PRECISION}),
    "confident rows: every tier is just too wrong": Scenario(in_tiers(0), too_few_wrong, PART, 1.8),
    "confident rows: only from the third on": Scenario(in_tiers(2), too_few_wrong, PART, 1.8),
    "confident rows, fallible": Scenario(in_tiers(0), too_few_wrong, PART | FALLIBLE, 1.8),
    "shares": Scenario(one_sided, share_outside, COUNT, 1.8),
    "shares, fallible": Scenario(one_sided, share_outside, COUNT | FALLIBLE, 1.8),
}


def share_false(scenario: Scenario, runs: int, confidence: float = 0.95) -> float:
    """Return the share of runs with a false statement. A `confidence` of 0.85 triples δ."""
    geometry, learned, start = _frozen(scenario)
    log = [replace(learned[0], confidence=confidence), *learned[1:]]
    return sum(_is_fooled(scenario, geometry, log, start, run) for run in range(runs)) / runs


@cache
def _frozen(scenario: Scenario) -> tuple[Geometry, list[Event], AuditStarted]:
    points = np.random.default_rng(0).normal(size=(ROWS, 2)) + scenario.gap * TRUTH[:, None] * [
        1,
        0,
    ]
    geometry = geometry_of(points.astype(np.float32))
    config = Configured(rows=ROWS, classes=2, seed=0, strategy="random", **scenario.options)
    log = simulate(geometry, [config], TRUTH).log
    at, start = next(pair for pair in enumerate(log) if isinstance(pair[1], AuditStarted))
    return geometry, log[:at], start


def _is_fooled(
    scenario: Scenario, geometry: Geometry, log: list[Event], start: AuditStarted, run: int
) -> bool:
    loop, rng = Loop(geometry, log, estimates=False), np.random.default_rng(run)
    loop.apply(replace(start, seed=int(rng.integers(2**53)), delta=loop.history.next_delta()))
    audit = loop.history.audits[-1]
    wrong = np.isin(np.arange(ROWS), scenario.planting(audit, rng))
    # Fallible people call a right label wrong now and then. Each row has three answers in store.
    rejects = wrong | (rng.random((3, ROWS)) < SLIPS * audit.frozen.fallible)

    def answer(_person: int, row: int, recheck: int) -> int:
        asked = audit.sample.asked.get(row, [])
        turn = min(asked.index(recheck), 2) if recheck in asked else 0
        return int(audit.frozen.labels[row] ^ rejects[turn, row])

    team = Team(loop, [], answer, 3 if audit.frozen.fallible else 1)
    while audit.running and team.work():
        pass
    if (certificate := audit.certificate()) is None or certificate.stale:
        return False
    return bool(scenario.judging(audit, rejects[0] & (rejects[1] | rejects[2])))
