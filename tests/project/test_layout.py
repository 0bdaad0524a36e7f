"""Rules of the architecture that import-linter cannot state."""

import inspect
import re
from collections import Counter
from pathlib import Path

from fastapi.routing import iter_route_contexts

APP = Path(__file__).parents[2] / "app"
MODULES = sorted(APP.rglob("*.py"))


def test_no_two_modules_have_the_same_name():
    names = Counter(module.name for module in MODULES if module.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_only_the_runtime_and_the_store_have_locks():
    makes_one = re.compile(r"\b(R?Lock|FileLock|(Bounded)?Semaphore|Condition)\(|import threading")
    folders = {
        module.relative_to(APP).parts[0]
        for module in MODULES
        if makes_one.search(module.read_text(encoding="utf-8"))
    }
    assert folders == {"runtime", "store"}


def test_no_route_runs_on_the_event_loop(service):
    routes = [route for route in iter_route_contexts(service.app.routes) if route.endpoint]
    ours = [route for route in routes if route.endpoint.__module__.startswith("app.")]
    assert len(ours) > 50
    assert [
        route.path for route in ours if inspect.iscoroutinefunction(inspect.unwrap(route.endpoint))
    ] == []
