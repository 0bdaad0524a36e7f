from types import SimpleNamespace

from app.learners.models.views import LinearView


def unchanged(**arrays):
    """Features with these arrays, and for each a view that leaves it as it is."""
    return SimpleNamespace(**arrays), {name: LinearView(name, 0, 1.0) for name in arrays}
