"""Events keep their stored names and versions, whatever becomes of their classes."""

import json
from dataclasses import fields

import numpy as np
import pytest

from app.errors import Conflict
from app.learners import events
from app.store.stored_events import STORED_NAMES, decoded, encoded

# To change an event's fields, add an upgrade step, and then its new version here.
STORED = {
    ("configured", 5): "rows classes seed task strategy strategy_options propagator budget "
    "target_error scope find target_recall target_precision count_labels confidence annotators "
    "check_imported open_labels meanings preparation relabel",
    ("sets_listed", 1): "sets",
    ("imported", 2): "rows labels sets",
    ("predicted", 1): "source rows labels confidence",
    ("named", 1): "points",
    ("bulk_labeled", 1): "rows label",
    ("asked", 1): "row strategy cluster uniform probability prediction confidence",
    ("narrowed", 1): "rows labels",
    ("rechecked", 1): "row purpose odds hides",
    ("recheck_skipped", 1): "row",
    ("opinions_changed", 2): "row opinions",
    ("answered", 1): "row label picked",
    ("skipped", 1): "row",
    ("reopened", 1): "row",
    ("disputed", 1): "row disputed",
    ("noted", 1): "data",
    ("views_changed", 1): "names",
    ("refitted", 1): "seen",
    ("estimated", 2): "error low high answers forecast learning rare remaining",
    ("audit_started", 4): "claim labels inferred confidence weights seed delta size stakes "
    "expected rules parts find tiers",
    ("forfeited", 1): "row",
    ("audit_ended", 1): "number status",
    ("evidence_issued", 1): "number digest",
    ("audit_resumed", 1): "number",
}


def test_every_event_has_the_name_version_and_fields_that_databases_hold():
    found = {}
    for kind in [it for it in events.Event.__subclasses__() if it.__module__ == events.__name__]:
        names = [field.name for field in fields(kind)]
        stored = encoded(kind(**dict.fromkeys(names, 0)))
        found[stored["kind"], stored["version"]] = " ".join(names)
    assert found == STORED
    assert len(set(STORED_NAMES.values())) == len(STORED_NAMES)


def test_arrays_come_back_with_their_values_and_types():
    stored = encoded(events.BulkLabeled(np.array([3, 70_000], np.int32), 2))
    event = decoded(**stored | {"data": json.loads(json.dumps(stored["data"]))})
    assert (event.rows.tolist(), event.rows.dtype, event.label) == ([3, 70_000], np.int32, 2)


def test_an_older_version_keeps_its_meaning():
    old = {"rows": 5, "classes": 2, "seed": 0, "strategy": "dh"}
    assert decoded("configured", 1, old, None).task == "single_label"
    assert decoded("configured", 2, old | {"task": "other"}, None).task == "other"
    assert decoded("configured", 1, old, None).annotators == "trusted"


@pytest.mark.parametrize(
    ("strategy", "hypothesis", "added"),
    [("dhm", "interval", {"dimension": 2}), ("dhm", "linear", {}), ("cal", "threshold", {})],
)
def test_a_stored_exact_dhm_keeps_the_dimension_that_its_log_followed(strategy, hypothesis, added):
    options = {"hypothesis": hypothesis}
    old = {"rows": 5, "classes": 2, "seed": 0, "strategy": strategy, "strategy_options": options}
    assert decoded("configured", 1, old, None).strategy_options == options | added


@pytest.mark.parametrize(("kind", "version"), [("skipped", 2), ("teleported", 1)])
def test_an_event_from_a_newer_fewlabel_is_refused(kind, version):
    with pytest.raises(Conflict, match="newer fewlabel"):
        decoded(kind, version, {"row": 0}, None)
