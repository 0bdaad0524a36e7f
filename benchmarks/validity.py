"""Measure how often an audit certifies a labeling that has just too many wrong labels.

Each run goes through the real loop. Whenever it freezes a labeling, an adversary makes so many of
its labels wrong that the target is broken. The annotators are simulated.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from app.arrays import Bools, Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.prepare import geometry_of
from app.learners.audit.audit import Audit
from app.learners.audit.sample import OPEN, WRONG
from app.learners.events import (
    Answered,
    AuditStarted,
    Configured,
    Event,
    Imported,
    Predicted,
    Skipped,
)
from app.learners.knowledge import Source
from app.learners.loop import Loop
from app.learners.simulation import Run, Team, simulate

ROWS = 2000
TARGET = 0.1
# The target allows 200 wrong labels. An audit that is fooled corrects a few, and with this many the
# rest still break the target.
PLANTED = 208
TEAM = 5
MODEL_LABELS, MODEL_CONFIDENCE = np.arange(ROWS) % 2, np.random.default_rng(0).uniform(0.8, 1, ROWS)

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


def answered(audit: Audit) -> Floats:
    return (audit.frozen.at_first.sources == Source.HUMAN).astype(float)


def where_the_model_is_sure(audit: Audit) -> Floats:
    """The rows of one class, on which the pool follows another model that is very sure."""
    return MODEL_CONFIDENCE * (audit.frozen.labels == 1) * (MODEL_LABELS == 1)


# It gives the chance of a slip for each person and row.
Slipping = Callable[[Audit], Floats]


def independent(audit: Audit) -> Floats:
    return np.full((TEAM, ROWS), 0.05)


def on_hard_rows(audit: Audit) -> Floats:
    is_hard = audit.start.confidence <= np.quantile(audit.start.confidence, 0.1)
    return np.tile(np.where(is_hard, 0.35, 0.015), (TEAM, 1))


def one_careless(audit: Audit) -> Floats:
    return np.tile([[0.3]] + [[0.02]] * (TEAM - 1), ROWS)


def with_the_model(audit: Audit) -> Floats:
    """People often give the model's label on the very rows where it is wrong."""
    rank = where_the_model_is_sure(audit)
    return np.tile(np.where(rank >= np.quantile(rank, 0.8), 0.3, 0.02), (TEAM, 1))


def alone(audit: Audit) -> Floats:
    return independent(audit)[:1]


@dataclass(frozen=True)
class Scenario:
    hiding: Hiding = anywhere
    imported_rows: int = 0
    audits: int = 1
    skips: bool = False  # Whether annotators skip every row whose label is wrong.
    held: int = 1  # This many queries are open at once, and the wrong rows come back last.
    size: int | None = None  # The size of the audit, if an admin orders it.
    slipping: Slipping | None = None  # How fallible annotators slip.
    has_model: bool = False  # Whether the pool has another model's predictions.


SCENARIOS = {
    "errors anywhere": Scenario(),
    "errors among the most confident rows": Scenario(most_confident),
    "errors among the least confident rows": Scenario(least_confident),
    "errors in imported labels": Scenario(imported, imported_rows=ROWS // 2),
    "five audits in a row": Scenario(audits=5),
    "annotators skip the wrong rows": Scenario(skips=True),
    "wrong rows come back last of 20": Scenario(held=20),
    "fixed size": Scenario(size=44),
    "fallible: independent slips": Scenario(slipping=independent),
    "fallible: slips on hard rows": Scenario(slipping=on_hard_rows),
    "fallible: one careless person in five": Scenario(slipping=one_careless),
    "fallible: one person alone": Scenario(slipping=alone),
    "fallible: errors in answered rows": Scenario(answered, slipping=independent),
    "a model is confidently wrong on one class": Scenario(where_the_model_is_sure, has_model=True),
    "fallible: a model shares people's slips": Scenario(
        where_the_model_is_sure, slipping=with_the_model, has_model=True
    ),
}


def share_certified(scenario: Scenario, runs: int, confidence: float = 0.95) -> float:
    """Return the share of runs with a false certificate. A `confidence` of 0.85 triples δ."""
    annotators = "trusted" if scenario.slipping is None else "fallible"
    geometry, learned, start = _frozen(
        scenario.imported_rows, scenario.size, annotators, scenario.has_model
    )
    log = [replace(learned[0], confidence=confidence), *learned[1:]]
    return sum(_is_fooled(scenario, Loop(geometry, log), start, run) for run in range(runs)) / runs


def small_pool(classes: int, target: float, noise: float, seed: int) -> Run:
    """Label 300 rows whose classes overlap so much that most of them have to be answered."""
    truth = np.arange(300) % classes
    points = np.random.default_rng(seed).normal(size=(300, classes)) + 1.5 * np.eye(classes)[truth]
    config = Configured(
        rows=300,
        classes=classes,
        seed=seed,
        strategy="auto",
        target_error=target,
        annotators="fallible",
    )
    return simulate(geometry_of(points.astype(np.float32), classes), [config], truth, noise=noise)


@cache
def _frozen(
    imported_rows: int, size: int | None, annotators: str, has_model: bool
) -> tuple[Geometry, list[Event], AuditStarted]:
    """Learn a pool of two slightly overlapping classes, up to the loop's first freeze."""
    truth = np.arange(ROWS) % 2
    points = np.random.default_rng(0).normal(size=(ROWS, 2)) + 2.3 * truth[:, None]
    geometry = geometry_of(points.astype(np.float32))
    config = Configured(rows=ROWS, classes=2, seed=0, strategy="random", target_error=TARGET)
    log: list[Event] = [
        replace(config, annotators=annotators),
        Imported(np.arange(imported_rows), truth[:imported_rows]),
    ]
    if has_model:
        log[0] = replace(log[0], propagator="stack")
        log += [
            Predicted("model", np.arange(ROWS), MODEL_LABELS[:, None], MODEL_CONFIDENCE[:, None])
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
    for _ in range(scenario.audits):
        seed, delta = int(rng.integers(2**53)), history.next_delta()
        loop.apply(replace(start, seed=seed, delta=delta))
        audit = history.audits[-1]
        ranked = np.lexsort((rng.random(ROWS), scenario.hiding(audit), audit.frozen.weights > 0))
        if scenario.slipping is None:
            wrong = _answer_all(scenario, loop, audit, ranked[-PLANTED:])
        else:
            wrong = _answer_fallibly(loop, audit, ranked[::-1], scenario.slipping(audit), rng)
        if (certificate := history.certificate) is not None:
            # The audit's own corrections would hide a false bound, so they are added back.
            return certificate.wrong_at_most + len(audit.sample.corrected()) < wrong
    return False


def _answer_all(scenario: Scenario, loop: Loop, audit: Audit, planted: Ints) -> int:
    """Disagree with the planted rows, and return how many labels were wrong."""
    wrong = np.isin(np.arange(ROWS), planted)
    while audit.running:
        for row in sorted(loop.ask(scenario.held).rows, key=wrong.__getitem__):
            said = int(audit.frozen.labels[row] ^ wrong[row])
            loop.apply(Skipped(row) if scenario.skips and wrong[row] else Answered(row, said))
            loop.settle()
    return len(planted)


def _answer_fallibly(
    loop: Loop, audit: Audit, ranked: Ints, slips: Floats, rng: np.random.Generator
) -> int:
    """Plant errors until the verdict would reject PLANTED labels, and return how many it does.

    That is the audit's own verdict for the rows that it drew, and a simulated one for the others.
    """
    people = np.argsort(rng.random((len(slips), ROWS)), axis=0)[np.arange(3) % len(slips)]
    slipped = rng.random((3, ROWS)) < slips[people, np.arange(ROWS)]
    if_right, if_wrong = _rejects(slipped), _rejects(~slipped)
    totals = if_right.sum() + np.cumsum((1 * if_wrong - if_right)[ranked])
    wrong = np.isin(np.arange(ROWS), ranked[: np.argmax(totals >= PLANTED) + 1])

    def answer(person: int, row: int, _recheck: int) -> int:
        return int(audit.frozen.labels[row] ^ wrong[row] ^ (rng.random() < slips[person, row]))

    team = Team(loop, [], answer, len(slips))
    while audit.running:
        team.work()
    rejected = np.where(wrong, if_wrong, if_right)
    decided = [row for row in audit.sample.places if audit.sample.mark_of(row) != OPEN]
    rejected[decided] = [audit.sample.mark_of(row) == WRONG for row in decided]
    return int(rejected.sum())


def _rejects(disagrees: Bools) -> Bools:
    """The verdict on each row, given whether each of its three answers would disagree."""
    return disagrees[0] & (disagrees[1] | disagrees[2])
