import random
import secrets

import pytest


@pytest.fixture(autouse=True)
def _without_workers(no_worker_processes):
    """The other folders' tests have real ones."""


@pytest.fixture(autouse=True)
def _same_draws_each_time(monkeypatch):
    """Pools and audits get seeds that nobody can foresee, and a rare one would fail a test."""
    seeds = random.Random(0)
    monkeypatch.setattr(secrets, "randbits", seeds.getrandbits)
    monkeypatch.setattr(secrets, "randbelow", seeds.randrange)
