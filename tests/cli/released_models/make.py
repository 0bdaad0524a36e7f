"""Save model files of the current format, with rows and their labels, for every later version.

python -m tests.cli.released_models.make [NAME ...]

It never replaces a file. Add the new files' hashes to tests/project/released.sha256.
"""

import sys
import tempfile
import zipfile
from pathlib import Path

from app.services.model_files.model_format import FORMAT
from tests.support.model_pools import POOLS, answered, from_route, model_of
from tests.support.service import Service


def main(names):
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder)) as service:
        for name in names:
            if (path := Path(__file__).with_name(f"{FORMAT}-{name}.zip")).exists():
                continue
            pool, rows = answered(service.admin, name)
            with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as case:
                case.writestr("model.zip", model_of(service.admin, pool))
                case.writestr(rows.name, rows.content)
                case.writestr("expected.csv", from_route(service.admin, pool, rows))
                if rows.vectors:
                    case.writestr("vectors.npy", rows.vectors)


if __name__ == "__main__":
    main(sys.argv[1:] or POOLS)
