import json

import numpy as np
import pytest
from typer.testing import CliRunner

from app.cli import commands, curves
from app.errors import Invalid
from app.services.simulation import simulated_project
from tests.support.client import records
from tests.support.samples import LABELS, as_csv, blobs, tagged


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "points.csv").write_bytes(blobs(300, known=300)[0])
    return file


def simulate(file, flags, truth="known"):
    arguments = ["simulate", str(file), "--truth-column", truth, *flags.split()]
    result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["runs"] if "--json" in flags else result.stdout


def test_json_has_a_run_for_each_seed(file):
    runs = simulate(file, "--budget 30 --runs 2 --checkpoints 1,30 --strategy dh --json")

    assert [(run["seed"], run["answers"], run["certificate"]) for run in runs] == [
        (0, 30, None),
        (1, 30, None),
    ]
    # After one answer every row has its label, and that is right for a third of them.
    assert runs[0]["curve"] == {"1": pytest.approx(2 / 3), "30": 0}


@pytest.mark.parametrize(
    ("flag", "left"), [("--check-imported", 0), ("--check-imported false", 2 / 40)]
)
def test_a_flag_alone_turns_its_option_on_and_the_curve_may_start_at_no_answers(
    tmp_path, flag, left
):
    rows = [[n % 2 * 9 + n / 99, "ab"[n % 2], "ab"[(n + (n in (14, 25))) % 2]] for n in range(40)]
    (file := tmp_path / "old.csv").write_bytes(as_csv(["x", "known", "old"], rows))
    (run,) = simulate(file, f"{flag} --label-column old --budget 2 --checkpoints 0,2 --json")

    assert run["curve"] == {"0": 2 / 40, "2": left}


def test_a_seed_gives_the_same_run_alone_or_in_a_series(file):
    flags = "--budget 25 --noise 0.3 --checkpoints 5,10,15 --json"
    series = simulate(file, f"{flags} --seed 4 --runs 2")
    assert series[1:] == simulate(file, f"{flags} --seed 5")
    assert series[0]["curve"] != series[1]["curve"]


@pytest.mark.parametrize(
    ("bound", "stale", "shown"),
    [(1 / 30, False, "≤ 3.34%"), (0.07, False, "≤ 7.00%"), (0.07, True, "no")],
)
def test_the_table_claims_no_more_than_the_certificate(bound, stale, shown):
    certificate = {"error_bound": bound, "stale": stale, "scope": "all"}
    run = {"seed": 0, "curve": {}, "answers": 9, "error": 0, "certificate": certificate}
    (table,) = curves.tables([run])
    assert list(table.columns[-1].cells) == [shown]


def test_a_target_ends_with_a_certificate(file):
    (run,) = simulate(file, "--target-error 0.1 --json")
    assert run["stopped"] == "certified" and run["certificate"]["error_bound"] <= 0.1


def test_a_team_that_slips_is_rechecked(file):
    (run,) = simulate(file, "--target-error 0.1 --annotators fallible --noise 0.1 --team 3 --json")
    assert (run["stopped"], run["certificate"]["annotators"]) == ("certified", "fallible")
    assert run["answers"] > run["labeled"]
    assert run["annotator_error"]["low"] < 0.1 < run["annotator_error"]["high"]


def test_votes_are_matched_to_the_rows_by_a_shared_column_or_in_order(tmp_path):
    rows = [[f"r{at}", at % 2 + at / 100, "ab"[at % 2]] for at in range(20)]
    (file := tmp_path / "rows.csv").write_bytes(as_csv(["id", "x", "known"], rows))
    # People got the first five rows wrong.
    counts = [[f"r{at}", *([9, 0] if at % 2 != (at < 5) else [0, 9])] for at in range(20)]

    def error(header, lines):
        (votes := tmp_path / "votes.csv").write_bytes(as_csv(header, lines))
        return simulate(file, f"--strategy random --votes {votes} --json")[0]["error"]

    assert error(["ID", "B", "a"], counts[::-1]) == 0.25
    assert error(["b", "a"], [line[1:] for line in counts]) == 0.25
    for header, lines, cause in [
        (["id", "b", "a"], counts[1:], "no row whose"),
        (["b", "a"], [line[1:] for line in counts[1:]], "19 rows"),
        (["id", "b", "c"], counts, 'counts for "a"'),
        (["id", "b", "a"], [["r0", 0, 0], *counts[1:]], "no vote"),
        (["id", "b", "a"], [["r0", -1, 2], *counts[1:]], "Give a count"),
    ]:
        with pytest.raises(Invalid, match=cause):
            error(header, lines)


def test_the_learner_never_sees_the_truth(tmp_path):
    rows = [[f"{(at * 0.618) % 1:.6f}", "ab"[hash((at, at**3)) % 2]] for at in range(400)]
    (file := tmp_path / "noise.csv").write_bytes(as_csv(["x", "coin"], rows))

    (run,) = simulate(file, "--budget 40 --json", truth="COIN")

    assert run["error"] > 0.3


@pytest.mark.slow
def test_the_table_and_the_plot(file, tmp_path):
    table = simulate(file, f"--budget 30 --runs 2 --plot {tmp_path}/curve.png")
    assert "Mean" in table and "At 25" in table and "0.00%" in table
    assert (tmp_path / "curve.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--feature-columns known", "must not see"),
        ("--label-column known", "must not see"),
        ("--prediction-column known", "must not see"),
        ("--prediction-column x --confidence-column known", "must not see"),
        ('--label-descriptions {"pink":"Pale."}', "not among the labels"),
        ("--checkpoints 100;400", "commas"),
        ("--checkpoints 100 --budget 50", "beyond the budget"),
        ("--strategy magic", "dh"),
        ("--target-error 5", "target_error"),
        ("--plot curve.txt", ".png"),
        ("--overlap 0.5", "second opinions"),
    ],
)
def test_a_bad_flag_is_refused_by_name(file, flags, named):
    with pytest.raises(Invalid, match=named):
        simulate(file, flags)


def test_a_gap_in_the_truth_is_refused(file):
    file.write_bytes(blobs(30, known=28)[0])
    with pytest.raises(Invalid, match="2 rows, first in data row 29"):
        simulate(file, "")


def test_the_truth_may_be_a_nested_field_and_is_then_kept_from_the_learner(tmp_path):
    rows = [{"x": n % 2 * 9 + n / 99, "meta": {"gold": ["ab"[n % 2]]}} for n in range(40)]
    (file := tmp_path / "nested.json").write_text(json.dumps(rows))
    (run,) = simulate(file, "--budget 10 --checkpoints 10 --strategy dh --json", "meta.gold")
    assert run["curve"] == {"10": 0}
    with pytest.raises(Invalid, match="Name single fields"):
        simulate(file, "--feature-columns meta", "meta.gold")


def test_another_model_s_predictions_open_the_log(tmp_path, monkeypatch):
    rows = [[n % 2 * 9 + n / 99, "ab"[n % 2], "ba?x"[n % 4], 80] for n in range(40)]
    (file := tmp_path / "said.csv").write_bytes(as_csv(["x", "known", "guess", "sure"], rows))
    np.save(array := tmp_path / "p.npy", [[0.25, 0.75]] * 40)
    logs, run = [], simulated_project.simulate

    def noting(geometry, log, *rest, **options):
        logs.append(log)
        return run(geometry, log, *rest, **options)

    monkeypatch.setattr(simulated_project, "simulate", noting)
    flags = f"--prediction-column guess --confidence-column sure --probabilities {array}"
    simulate(file, f"{flags} --budget 2 --json")

    said = [(e.source, len(e.rows), e.labels[0, 0], e.confidence[0, 0]) for e in logs[0][1:3]]
    assert said == [("column:guess", 20, 1, pytest.approx(0.8)), ("probabilities", 40, 1, 0.75)]


def test_each_goal_is_measured_against_the_truth(file):
    (search,) = simulate(file, "--find red --target-recall 0.7 --json")
    assert search["certificate"]["find"] == "red"
    assert search["recall"] >= search["certificate"]["recall_bound"] >= 0.7

    (part,) = simulate(file, "--scope confident --target-error 0.2 --budget 50 --json")
    assert (part["covered"], part["covered_error"]) == (part["certificate"]["rows"], 0)

    table = simulate(file, "--count-labels true --budget 40")
    assert [line.count("33.33%") > 0 for line in table.splitlines() if "certified" in line] == [
        True
    ] * 3


@pytest.fixture
def sets(tmp_path):
    """Each row's set as separated text, as a column for each label, and without "blue"."""
    content, truth = tagged(80)
    old = [";".join(it for it in own if it != "blue") or "[]" for own in truth]
    rows = [
        [*row.values(), ";".join(own), *(int(it in own) for it in LABELS), less]
        for row, own, less in zip(records(content), truth, old, strict=True)
    ]
    names = [*"xyz", "known", *(f"is_{label}" for label in LABELS), "old"]
    (file := tmp_path / "sets.csv").write_bytes(as_csv(names, rows))
    return file


@pytest.mark.parametrize("truth", ["known", "is_*"])
def test_sets_get_a_micro_f1_beside_the_error(sets, truth):
    flags = "--multi-label --label-column old --budget 0 --checkpoints 0"
    (run,) = simulate(sets, f"{flags} --json", truth)
    # Each label is on 40 of the 80 rows, and one of the three is always missed.
    assert (run["error"], run["micro_f1"], run["micro_f1_curve"]) == (0.5, 0.8, {"0": 0.8})
    assert "80.0%" in simulate(sets, flags, truth)


def test_goals_are_measured_for_each_label_of_a_set(sets):
    flags = "--multi-label --label-column old --json"
    (run,) = simulate(sets, f"{flags} --budget 0 --find red")
    assert (run["recall"], run["precision"]) == (1, 1)
    (run,) = simulate(sets, "--multi-label --json --budget 10 --count-labels")
    assert [it["true_share"] for it in run["shares"]] == [0.5] * 3
    (run,) = simulate(sets, "--multi-label --json --budget 70 --scope confident --target-error 0.2")
    assert run["covered"] > 0 and run["covered_error"] == 0
    with pytest.raises(Invalid, match="is the truth"):
        simulate(sets, "--multi-label --label-column is_*", "is_*")


@pytest.mark.parametrize(("flags", "given"), [("", 0), ("--labels pink --labels red", 2)])
def test_with_open_labels_the_annotator_adds_each_when_it_first_occurs(file, flags, given):
    (run,) = simulate(file, f"--open-labels {flags} --budget 10 --checkpoints 0,10 --json")

    assert run["labels"][:given] == ["pink", "red"][:given]
    assert set(run["labels"]) - {"pink"} == set(LABELS)
    assert (run["labels_curve"]["0"], run["labels_missed"], run["error"]) == (given, [], 0)
