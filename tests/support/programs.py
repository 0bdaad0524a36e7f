"""Run an example program against a real server, as a reader of the README would."""

import os
import subprocess
import sys

from tests.support.client import ADMIN_TOKEN, records
from tests.support.samples import as_csv

TEXTS = ["Win a free prize now", "See you at lunch", "Claim your cash", "Running late, sorry"]
ALL_SPAM = [(text, "spam") for text in TEXTS]


def labels_from(program, language, server, folder):
    """The texts and labels that the program exports when every answer is spam."""
    (folder / "messages.csv").write_bytes(as_csv(["text"], [[text] for text in TEXTS]))
    command = ["bash", "-e"] if language == "sh" else [sys.executable]
    result = subprocess.run(
        [*command, "-c", program.replace("http://127.0.0.1:8000", server.url)],
        cwd=folder,
        env=os.environ | {"FEWLABEL_ADMIN_TOKEN": ADMIN_TOKEN},
        input="spam\n" * 10,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    export = records((folder / "labeled.csv").read_bytes())
    return [(row["text"], row["final_label"]) for row in export]
