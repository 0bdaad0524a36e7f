import numpy as np
from scipy.sparse import csr_array

from app.learners.events import Imported
from app.learners.strategies import graph
from tests.learners.propagators.pools import islands, on_graph, path
from tests.learners.strategies.pools import Pool


def started(geometry, truth, rows):
    pool = Pool(geometry, truth, "graph", before=[Imported(np.array(rows), truth[rows])])
    pool.work()
    return pool


def test_the_first_choice_has_the_least_risk_found_by_trying_every_answer(monkeypatch):
    monkeypatch.setattr(graph, "DAMPING", 0)

    def field(weights, rows, labels):
        free = np.setdiff1d(np.arange(15), rows)
        return graph.gaussian_field(weights, free, np.array(rows), np.array(labels))

    for seed in range(5):
        upper = np.triu(np.random.default_rng(seed).random((15, 15)) ** 8, 1)
        weights = csr_array(upper + upper.T)
        sizes, green, chances = field(weights, [0, 1, 2], [0, 1, 2])
        risks = [
            sum(
                chance * np.sum(1 - np.sum(after**2, axis=1))
                for label, chance in enumerate(chances[row - 3])
                for after in [field(weights, [0, 1, 2, row], [0, 1, 2, label])[2]]
            )
            for row in range(3, 15)
        ]
        doubt = 1 - np.sum(chances**2, axis=1)
        assert next(graph.most_informative(green, sizes, doubt)) == np.argmin(risks)


def test_between_two_labels_on_a_path_it_asks_the_middle():
    assert started(on_graph(path(21)), np.arange(21) // 15, [0, 20]).ask(1) == [10]


def test_queries_at_the_same_time_go_to_different_unlabeled_groups():
    geometry, truth = islands(classes=6)
    assert sorted(truth[started(geometry, truth, [0]).ask(5)]) == [1, 2, 3, 4, 5]


def test_a_refit_keeps_away_from_queries_that_are_still_open():
    geometry, truth = islands(classes=6)
    pool = started(geometry, truth, [0])
    asked = pool.ask(4)
    pool.answer(asked[0])
    pool.work()
    assert sorted(truth[[*asked, *pool.ask(1)]]) == [1, 2, 3, 4, 5]


def test_it_finds_every_group_from_a_sample_of_candidates(monkeypatch):
    monkeypatch.setattr(graph, "CANDIDATES", 40)
    geometry, truth = islands(classes=6)
    pool = Pool(geometry, truth, "graph")
    pool.run(6)
    assert pool.export().labels.tolist() == truth.tolist()


def test_a_query_records_the_harmonic_guess_where_a_label_reaches():
    pool = started(on_graph(path(9)), np.full(9, 3), [0])
    draw = pool.ledger.draws[pool.ask(1)[0]]
    assert (draw.prediction, draw.confidence) == (3, 1)
    pool = started(*islands(), [0])
    assert pool.ledger.draws[pool.ask(1)[0]].prediction is None
