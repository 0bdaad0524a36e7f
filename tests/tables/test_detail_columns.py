import numpy as np

from app.arrays import UNKNOWN
from app.tables.column_roles import EXPORTED
from app.tables.detail_columns import DetailFile, detail_columns, exported_details, packed
from app.tables.export_formats import Finals, export_csv
from app.tables.model_columns import obvious_models

ADDED = ["final_label", "label_source", "label_confidence"]


def finals(labels, chances, names=("spam", "=ham"), certified=None):
    labels, numbers = np.array(labels), packed(np.array(labels), np.array(chances))
    sure, sources = np.max(chances, axis=1), np.zeros(len(labels), int)
    return Finals(names, labels, ["propagated"], sources, sure, certified, numbers.__getitem__)


def test_rounded_probabilities_sum_to_one_exactly():
    thirds = packed(np.array([1]), np.full((1, 3), 1 / 3))
    assert thirds.tolist() == [[1, 3334, 3333, 3333]]


def test_past_fifty_labels_the_machine_s_label_leads_the_best_three():
    chances = np.zeros((1, 51))
    chances[0, [7, 50, 3, 9]] = 0.3, 0.3, 0.25, 0.15
    assert packed(np.array([50]), chances).tolist() == [[50, 50, 3000, 7, 3000, 3, 2500]]
    assert [len(detail_columns(["x"] * count)) for count in (50, 51)] == [51, 7]


def test_the_columns_follow_the_three_with_clashes_renamed_and_formulas_guarded(upload):
    read = upload("Machine_Label,probability_spam\na,b\nc,d\n")
    given = finals([1, UNKNOWN], [[0.25, 0.75], [0.5, 0.5]], certified=np.array([True, False]))
    own = ["Machine_Label_input", "probability_spam_input"]
    more = ["label_certified", "machine_label", "probability_spam", "probability_=ham"]

    assert read.csv(verbatim=False, finals=given) == [
        [*own, *ADDED, *more],
        ["a", "b", "'=ham", "propagated", "0.75", "true", "'=ham", "0.25", "0.75"],
        ["c", "d", "", "", "", "false", "", "", ""],
    ]
    assert [[row[name] for name in more] for row in read.jsonl(given)] == [
        [True, "=ham", 0.25, 0.75],
        [False, None, None, None],
    ]
    assert read.csv()[0] == ["Machine_Label", "probability_spam", *ADDED]


def test_an_export_that_is_uploaded_again_teaches_only_its_own_columns(upload):
    read = upload("probability_of_rain\n" + "".join(f"0.{n * 7 % 31}\n" for n in range(40)))
    labels, sure = np.arange(40) % 2, np.linspace(0.6, 0.9, 40)[:, None]
    chances = np.where(np.eye(2)[labels], sure, 1 - sure)
    given = finals(labels, chances, ("spam", "ham"), np.arange(40) < 20)
    again = upload(b"".join(export_csv(read.table, read.blocks, given, verbatim=True)))

    layout = again.layout()
    assert [column.name for column in layout.features] == ["probability_of_rain"]
    assert {(column.reason, column.shown) for column in layout.columns[4:]} == {(EXPORTED, False)}
    assert obvious_models(again.table) == []


def test_a_file_s_own_columns_are_not_taken_for_an_export_s():
    assert exported_details(["probability_a", "machine_label", "label_certified"]) == set()


def test_a_file_of_details_gives_back_any_span(tmp_path):
    numbers = np.arange(30, dtype=np.int32).reshape(10, 3)
    stored = DetailFile.of(tmp_path / "details", [numbers[:4], numbers[4:]])
    assert stored(slice(3, 6)).tolist() == numbers[3:6].tolist()
