"""Label CIFAR-10 photos, with features from their pixels and from DINOv2.

    python -m benchmarks.images DATA_FOLDER

Annotators are simulated. It prints the image table of docs/features.md.
"""

import sys
import time
from pathlib import Path
from unittest.mock import patch

from app.geometry.encoders import images
from benchmarks.datasets import read
from benchmarks.preparation import mean_errors, prepared
from benchmarks.runs import print_table

ANSWERS = [100, 400]


def main(data: Path) -> None:
    inputs, truth = read("cifar10", data)

    def measured(encoder: str) -> list[str]:
        started = time.process_time()
        pool = prepared(inputs, truth, encoder=encoder)
        speed = inputs.rows / (time.process_time() - started)
        return [f"{speed:,.1f}", *(mean_errors(pool, each, ANSWERS) for each in ("auto", "dh"))]

    rows = [["`neural`", *measured("neural")]]
    with patch.object(images, "FULL_SIDE", images.QUICK_SIDE):
        rows.append(["`neural`, as in a large pool", *measured("neural")])
    rows.append(["`pixels`", *measured("pixels")])
    print_table(
        ["Encoder", "Images per CPU second", "auto error at 100 / 400", "DH error at 100 / 400"],
        rows,
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
