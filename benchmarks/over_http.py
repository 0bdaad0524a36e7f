"""Take pendigits through a real server, from upload to export, with a simulated annotator.

python -m benchmarks.over_http DATA_FOLDER
"""

import gzip
import sys
import tempfile
from pathlib import Path
from statistics import mean

from tests.support.client import ok, records
from tests.support.samples import as_csv
from tests.support.server import Server

SEEDS, ANSWERS = 10, 400


def main(data):
    rows = records(gzip.decompress((data / "pendigits.csv.gz").read_bytes()))
    truth = [row.pop("label") for row in rows]
    file = as_csv(list(rows[0]), [list(row.values()) for row in rows])
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        admin, errors = server.admin, []
        for seed in range(SEEDS):
            options = {"labels": sorted(set(truth)), "strategy": "dh", "budget": ANSWERS}
            pool = admin.create(file, seed=seed, **options)
            assert len(admin.label(pool, truth)) == ANSWERS
            export = zip(admin.export(pool), truth, strict=True)
            errors.append(mean(row["final_label"] != label for row, label in export))
            ok(admin.delete(f"/pools/{pool}"))
            print(f"seed {seed}: {errors[-1]:.2%}", flush=True)
    print(f"dh, {ANSWERS} answers, mean of {SEEDS} seeds: {mean(errors):.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
