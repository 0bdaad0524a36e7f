"""Measure how often an audit certifies a labeling that has just too many wrong labels.

Each run goes through the real loop. Whenever it freezes a labeling, an adversary makes the
simulated annotators disagree with exactly the smallest number of its labels that breaks the target.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.prepare import geometry_of
from app.learners.audit.audit import Audit
from app.learners.claims import claim_named
from app.learners.events import Answered, AuditStarted, Configured, Event, Imported, Skipped
from app.learners.loop import Loop
from app.learners.simulation import simulate

ROWS = 2000
TARGET = 0.1
PLANTED = 201  # This is the smallest number of wrong labels that breaks the target.

# It ranks the rows of a frozen labeling. The errors are put where the rank is highest.
Hiding = Callable[[Audit], Floats]


def anywhere(audit: Audit) -> Floats:
    return np.zeros(ROWS)


def most_confident(audit: Audit) -> Floats:
    return audit.start.confidence


def least_confident(audit: Audit) -> Floats:
    return -audit.start.confidence


def imported(audit: Audit) -> Floats:
    return (np.arange(ROWS) < ROWS // 2).astype(float)


@dataclass(frozen=True)
class Scenario:
    hiding: Hiding = anywhere
    imported_rows: int = 0
    audits: int = 1
    skips: bool = False  # Whether annotators skip every row whose label is wrong.
    held: int = 1  # This many queries are open at once, and the wrong rows come back last.
    size: int | None = None  # The size of the audit, if an admin orders it.


SCENARIOS = {
    "errors anywhere": Scenario(),
    "errors among the most confident rows": Scenario(most_confident),
    "errors among the least confident rows": Scenario(least_confident),
    "errors in imported labels": Scenario(imported, imported_rows=ROWS // 2),
    "five audits in a row": Scenario(audits=5),
    "annotators skip the wrong rows": Scenario(skips=True),
    "wrong rows come back last of 20": Scenario(held=20),
    "fixed size": Scenario(size=65),
}


def share_certified(scenario: Scenario, runs: int, confidence: float = 0.95) -> float:
    """Return the share of runs with a false certificate. A `confidence` of 0.85 triples δ."""
    geometry, learned, start = _frozen(scenario.imported_rows, scenario.size)
    log = [replace(learned[0], confidence=confidence), *learned[1:]]
    return sum(_is_fooled(scenario, Loop(geometry, log), start, run) for run in range(runs)) / runs


@cache
def _frozen(imported_rows: int, size: int | None) -> tuple[Geometry, list[Event], AuditStarted]:
    """Learn a pool of two slightly overlapping classes, up to the loop's first freeze."""
    truth = np.arange(ROWS) % 2
    points = np.random.default_rng(0).normal(size=(ROWS, 2)) + 2.3 * truth[:, None]
    geometry = geometry_of(points.astype(np.float32))
    log: list[Event] = [
        Configured(rows=ROWS, classes=2, seed=0, strategy="random", target_error=TARGET),
        Imported(np.arange(imported_rows), truth[:imported_rows]),
    ]
    log = simulate(geometry, log, truth).log
    at, start = next(pair for pair in enumerate(log) if isinstance(pair[1], AuditStarted))
    if size is not None:
        loop = Loop(geometry, log[:at])
        start = loop.run(loop.order_audit(size))[0]
    return geometry, log[:at], start


def _is_fooled(scenario: Scenario, loop: Loop, start: AuditStarted, run: int) -> bool:
    """Repeat the freeze with fresh seeds, whether or not the loop would have tried again."""
    history, rng = loop.history, np.random.default_rng(run)
    for number in range(1, scenario.audits + 1):
        delta = claim_named(start.claim).delta(number, history.config.confidence)
        loop.apply(replace(start, seed=int(rng.integers(2**53)), delta=delta))
        audit = history.audits[-1]
        _answer_all(scenario, loop, audit, _planted(audit, scenario.hiding, rng))
        if (certificate := history.certificate) is not None:
            # The audit's own corrections would hide a false bound, so they are added back.
            return certificate.wrong_at_most + audit.sample.corrected() < PLANTED
    return False


def _planted(audit: Audit, hiding: Hiding, rng: np.random.Generator) -> Ints:
    """Return the label that the annotators will give each row."""
    ranked = np.lexsort((rng.random(ROWS), hiding(audit), audit.frozen.weights > 0))
    said = audit.frozen.labels.copy()
    said[ranked[-PLANTED:]] ^= 1
    return said


def _answer_all(scenario: Scenario, loop: Loop, audit: Audit, said: Ints) -> None:
    wrong = said != audit.frozen.labels
    while audit.running:
        for row in sorted(loop.ask(scenario.held).rows, key=wrong.__getitem__):
            skips = scenario.skips and wrong[row]
            loop.apply(Skipped(row) if skips else Answered(row, int(said[row])))
            loop.settle()
