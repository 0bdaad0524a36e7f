"""Screen one set with ASReview's default model, and print the rows in the order of asking.

python benchmarks/asreview_peer.py FILE HITS START_ROW ...

It stops once HITS relevant rows are known. It imports nothing of this project, so it can run in an
environment of its own.
"""

import json
import sys
from importlib import import_module


def screen(path: str, hits: int, start: list[int]) -> list[int]:
    asreview, models = import_module("asreview"), import_module("asreview.models.models")
    table = import_module("pandas").read_csv(path, keep_default_na=False)
    truth = (table["label"] == "relevant").to_numpy(int)
    cycle = asreview.ActiveLearningCycle.from_meta(models.get_ai_config("elas_u4")["value"])
    features, known = cycle.transform(table), list(start)
    while truth[known].sum() < hits:
        cycle.fit(features[known], truth[known])
        seen = set(known)
        known.append(next(int(row) for row in cycle.rank(features) if row not in seen))
    return known[len(start) :]


if __name__ == "__main__":
    print(json.dumps(screen(sys.argv[1], int(sys.argv[2]), list(map(int, sys.argv[3:])))))
