"""Draw some of the pool's rows on a plane, so that similar rows lie close together."""

import numpy as np
from sklearn.manifold import TSNE

from app.arrays import Floats, Ints
from app.geometry.geometry import Geometry
from app.geometry.landmarks import embed_by_landmarks
from app.geometry.matrices import principal_components, sample_rows
from app.geometry.neighbor_graph import distinct_rows

TSNE_ROWS = 1_000
FEW_ROWS = 30


def flat_map(geometry: Geometry, size: int, seed: int) -> tuple[Ints, Floats]:
    """Return at most `size` random rows and their t-SNE coordinates, between -1 and 1."""
    rows = sample_rows(geometry.rows, size, seed)
    features = np.hstack([geometry.smoothed[rows], geometry.embedding[rows]])
    firsts, place_of = distinct_rows(features)

    def embed(points: Floats) -> Floats:
        if len(points) <= FEW_ROWS:
            return principal_components(points - points.mean(axis=0), 2)
        perplexity = min(30, len(points) / 4)
        tsne = TSNE(perplexity=perplexity, max_iter=400, angle=0.8, random_state=seed % 2**32)
        return np.asarray(tsne.fit_transform(points))

    places = embed_by_landmarks(embed, features[firsts], TSNE_ROWS, seed)
    places -= (places.max(axis=0) + places.min(axis=0)) / 2
    return rows, places[place_of] / (np.abs(places).max() or 1)
