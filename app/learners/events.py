"""The entries of a pool's log. Everything that a learner knows is rebuilt from them.

`app/store/stored_events.py` gives each event its stored name and version. A field holds a JSON
value or a numpy array. Labels are class numbers, 0 to `classes` - 1, as of the event. Where a row
has several labels, what a row is given is the number of a set; see `app/learners/tasks`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from app.arrays import Bools, Floats, Ints
from app.learners.claims import POOL_ERROR
from app.learners.knowledge import Opinion
from app.learners.tasks import DEFAULT_TASK
from app.learners.tasks.ticks import Ticks


@dataclass(frozen=True)
class Event:
    pass


@dataclass(frozen=True, kw_only=True)
class Configured(Event):
    """The pool's settings from here on. It opens every log."""

    rows: int
    classes: int
    seed: int
    task: str = DEFAULT_TASK
    strategy: str
    strategy_options: dict[str, Any] = field(default_factory=dict)
    propagator: str | None = None  # None: the strategy's own
    budget: int | None = None
    target_error: float | None = None
    scope: str = "all"  # "confident": the target is for as many rows as the budget allows.
    find: int | None = None  # The label to look for, which the next two targets are about.
    target_recall: float | None = None
    target_precision: float | None = None
    count_labels: bool = False  # Whether most of the budget goes to an audit of the labels' shares.
    confidence: float = 0.95
    # "trusted" takes one answer as the truth. "fallible" rechecks answers, and audits them too.
    annotators: str = "trusted"
    check_imported: bool = False  # Whether imported labels are doubted, and asked about.
    open_labels: bool = False  # Whether annotators may add labels.
    meanings: int = 0  # How many times a label was given another meaning.
    # Rises each time the pool is prepared anew, which voids the cluster numbers logged before.
    preparation: int = 0
    # After a merge of labels: the new class number of each old one.
    relabel: list[int] | None = None

    def restarts_strategy(self, before: "Configured") -> bool:
        """Whether the strategy begins again from the standing answers."""
        if self.only_adds_labels(before):
            return False
        names = ("rows", "classes", "seed", "strategy", "strategy_options", "preparation")
        return self.relabel is not None or any(
            getattr(self, name) != getattr(before, name)
            for name in (*names, "check_imported", "find", "open_labels")
        )

    def only_adds_labels(self, before: "Configured") -> bool:
        """Whether an open set of labels has grown, and no more. A loop follows that as it runs."""
        is_grown = self.open_labels and self.classes > before.classes
        return is_grown and self == replace(before, classes=self.classes, relabel=None)


@dataclass(frozen=True)
class SetsListed(Event):
    """These sets of labels get the next numbers."""

    sets: Ticks


@dataclass(frozen=True)
class Imported(Event):
    """Labels that came with the file."""

    rows: Ints
    labels: Ints
    sets: Ticks | None = None  # Where a row has several labels, `labels` are places in this list.


@dataclass(frozen=True)
class Predicted(Event):
    """What another model says of these rows from here on. Without rows, it is forgotten."""

    source: str  # Which model: a key that whoever logs it chooses.
    rows: Ints
    # Both have a line for each row, with up to `MOST_RANKED` labels, best first. A gap is UNKNOWN,
    # and a confidence is from 0 to 1, or NaN if the model gives none. Where a row has several
    # labels, the line has those that the model gives it, and "none" is any label at confidence 0.
    labels: Ints
    confidence: Floats


@dataclass(frozen=True)
class Named(Event):
    """Where the labels' names lie among the pool's points, until the labels or the points change.

    There is a line for each label, which is NaN if its name says nothing. No lines mean no names.
    """

    points: Floats


@dataclass(frozen=True)
class BulkLabeled(Event):
    """An admin gave many rows one label, or took it off them with UNKNOWN."""

    rows: Ints
    label: int | Ints  # Where a row has several labels, each row has a set of its own.


@dataclass(frozen=True)
class Asked(Event):
    """A row was chosen for a person to label, and why. It stays open until answered or skipped."""

    row: int
    strategy: str  # the strategy's name, or "audit"
    cluster: int | None = None  # drawn uniformly from the available rows under this tree node
    uniform: bool = False  # drawn uniformly from all available rows
    probability: float | None = None  # with which the row was asked, where that is known
    prediction: int | None = None  # the machine's label at that moment
    confidence: float | None = None  # and its confidence in it


@dataclass(frozen=True)
class Narrowed(Event):
    """These rows had a label that was split. They are asked again between its parts."""

    rows: Ints
    labels: list[int]


@dataclass(frozen=True)
class Rechecked(Event):
    """A row is put to people once more. A row's rechecks are numbered from 1."""

    row: int
    # "audit": for the verdict on a draw. "doubt": the model contradicts the row's answer. "tie":
    # its answers tie. "decoy": so that being asked again does not tell a person anything.
    purpose: str
    # For a doubt: by what factor the model's scores raise the odds that the answer is a slip.
    odds: float | None = None
    hides: int | None = None  # For a decoy: the row whose recheck it goes with.


@dataclass(frozen=True)
class RecheckSkipped(Event):
    """Nobody at hand can answer this row's open recheck."""

    row: int


@dataclass(frozen=True)
class OpinionsChanged(Event):
    """All that people now say of a row, oldest first.

    What follows from it is logged as `Answered` and `Disputed`, so that a later rule for weighing
    opinions cannot change the outcome of an audit that has ended.
    """

    row: int
    opinions: Sequence[Opinion]


@dataclass(frozen=True)
class Answered(Event):
    """A row's standing individual answer is now `label`; UNKNOWN takes it back.

    Any row can be answered at any time: asked or not, skipped or not, answered before or not.
    """

    row: int
    label: int
    # Given in the row browser, where the machine's label is on show, and not to a query.
    picked: bool = False


@dataclass(frozen=True)
class Skipped(Event):
    """Nobody at hand can answer this open row."""

    row: int


@dataclass(frozen=True)
class Reopened(Event):
    """A skipped row is open again: its skip was undone, or someone else now holds it."""

    row: int


@dataclass(frozen=True)
class Disputed(Event):
    """A second annotator disagrees with a row's standing answer, or agrees, or it is settled."""

    row: int
    disputed: bool


@dataclass(frozen=True)
class Noted(Event):
    """A step that the strategy took without asking, in its own terms."""

    data: dict[str, Any]


@dataclass(frozen=True)
class ViewsChanged(Event):
    """From here on, the stack reads these extra views of the rows."""

    names: list[str]


@dataclass(frozen=True)
class Refitted(Event):
    """The strategy adopted a refit that began when the log held `seen` events."""

    seen: int


@dataclass(frozen=True, kw_only=True)
class Estimate(Event):
    """The estimated share of wrong labels after so many answers, and its range. No guarantee."""

    error: float
    low: float
    high: float
    answers: int
    # Answers still needed to certify the target, audit included. None without a target.
    forecast: int | None = None
    # How many of those go to learning, before the audit.
    learning: int | None = None
    # The labels that are so rare that the target error could be met with most of their rows wrong.
    rare: list[int] = field(default_factory=list)
    # With `find`: how many rows have that label and no person's word, and the ends of its range.
    remaining: list[float] | None = None


@dataclass(frozen=True, kw_only=True)
class AuditStarted(Event):
    """The labeling is frozen, and the terms of its audit are fixed."""

    claim: str = POOL_ERROR
    # The machine's part of the labeling. People's labels lie over it.
    labels: Ints
    inferred: Bools
    confidence: Floats
    # A row is drawn in proportion to its weight, 1 to 255.
    weights: Ints
    seed: int
    delta: float
    # A fixed-size audit has a size. A sequential one has stakes, and tests the pool's target.
    size: int | None = None
    stakes: list[float] = field(default_factory=list)
    # The draws that a sequential audit should take. It gives up when it falls far behind.
    expected: int | None = None
    # Under rules 1, numpy's generator makes the draws, and an answer that is undone is forgotten.
    # Under rules 2, SHA-256 makes them, and an answer that disagreed counts even if it is undone.
    rules: int = 2
    # A claim with several parts has terms for each, as in `PartTerms`.
    parts: list[dict[str, Any]] = field(default_factory=list)
    find: int | None = None  # For a claim about one label.
    # For a claim about nested sets of rows: the first set that each row is in.
    tiers: Ints | None = None


@dataclass(frozen=True)
class Forfeited(Event):
    """The audit drew a row that can no longer get a blind answer. It counts as wrong."""

    row: int


@dataclass(frozen=True)
class AuditEnded(Event):
    number: int
    status: str  # "passed" (sequential), "complete" (fixed-size), "failed" or "cancelled"


@dataclass(frozen=True)
class EvidenceIssued(Event):
    """An audit's evidence was downloaded. The report shows this hash of it."""

    number: int
    digest: str


@dataclass(frozen=True)
class AuditResumed(Event):
    """A later change took a passed audit's bound over its target, so it draws on."""

    number: int
