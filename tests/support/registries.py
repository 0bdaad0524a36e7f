"""Add a class from a test to a registry, as a new file and a new line would."""

import sys
from types import SimpleNamespace


def register(monkeypatch, package, entries, name, kind):
    monkeypatch.setitem(sys.modules, f"{package}.{name}", SimpleNamespace(New=kind))
    monkeypatch.setitem(entries, name, f"{name}:New")
