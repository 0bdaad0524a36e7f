"""Some systems have no wheel of faiss, fastcluster or onnxruntime. Pools are still prepared."""

import subprocess
import sys

import pytest

SCRIPT = """
import sys
sys.modules.update(faiss=None, fastcluster=None, onnxruntime=None)

from app.geometry.inputs import Recipe
from app.geometry.prepare import prepare
from app.learners.propagators import PROPAGATORS, propagator_named
from tests.geometry.samples import two_groups

pool = prepare(two_groups("text", range(6)), Recipe())
tree = pool.geometry.tree
print(sorted(sorted(tree.rows_under(node).tolist()) for node in tree.split(tree.root)))
print(pool.encoder, *pool.warnings)
for name in PROPAGATORS:
    propagator_named(name)
"""


@pytest.mark.slow
def test_a_pool_is_prepared_without_them_and_is_told_why_it_has_no_text_model():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    halves, encoder = run.stdout.splitlines()
    assert halves == "[[0, 2, 4], [1, 3, 5]]"
    assert encoder.startswith("tfidf") and "Install onnxruntime" in encoder
