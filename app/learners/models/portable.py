"""Cut a stack, and the pool's features that it reads, down to what new rows need."""

from dataclasses import replace
from hashlib import blake2b

import numpy as np

from app.arrays import Sparse
from app.geometry.geometry import Geometry, Space
from app.learners.models.model import Model
from app.learners.models.set_model import SetModel
from app.learners.models.views import LinearView, WordView


def portable(
    model: Model | SetModel, pool: Geometry
) -> tuple[Model | SetModel, Sparse | None, dict[str, Space]]:
    """The model, the pool's word counts if it reads them, and the extra views that it reads."""
    model = model.for_new_rows({})
    if isinstance(model, Model):
        model = replace(model, student=None)  # It was checked only on rows like the pool's.
    prior = model.prior if isinstance(model, Model) else None
    bases = [model.basis, *([prior.spread.basis] if prior else [])]
    linear = [v for basis in bases for v in basis.views.values() if isinstance(v, LinearView)]
    read = {view.source.rpartition("/")[0] for view in linear}
    views = {name: view for name, view in pool.views.items() if name in read}
    if pool.words is None or not isinstance(view := model.basis.views.get("words"), WordView):
        return model, None, views
    # The columns are in the order of the words' hashes, from which a dictionary would give the
    # words back. So they are shuffled, by a seed that only the pool's own counts can tell.
    secret = blake2b(pool.words.indices.tobytes()).digest()
    order = np.random.default_rng(list(secret)).permutation(np.flatnonzero(view.rarity))

    def shuffled(counts: Sparse) -> Sparse:
        return counts[:, order].sorted_indices()

    basis = replace(
        model.basis,
        views={**model.basis.views, "words": WordView(view.rarity[order])},
        centers={**model.basis.centers, "words": shuffled(model.basis.centers["words"])},
    )
    return replace(model, basis=basis), shuffled(pool.words), views
