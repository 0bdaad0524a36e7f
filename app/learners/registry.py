"""Look up a method by name, importing it only then: the server starts without scikit-learn."""

from collections.abc import Callable, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from app.errors import Invalid

# A program with threads puts a function here that imports one module at a time.
importer: Callable[[str], ModuleType] = import_module


def look_up(kind: str, name: str, package: str, entries: Mapping[str, str]) -> Any:
    """The class that `entries` names as "module:Class" within `package`."""
    if name not in entries:
        raise Invalid(f"There is no {kind} {name!r}. Choose one of: {', '.join(entries)}.")
    return load(f"{package}.{entries[name]}")


def load(path: str) -> Any:
    """What `path` names as "module:attribute"."""
    module, _, attribute = path.partition(":")
    return getattr(importer(module), attribute)
