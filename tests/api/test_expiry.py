"""Invites last 7 days and logins 30. Tokens do not expire."""

import time
from types import SimpleNamespace

import pytest

from tests.support.client import ok, refused

DAY = 24 * 3600
PASSWORD = "long enough"


@pytest.fixture
def pass_days(monkeypatch):
    def move_clock(days):
        clock = SimpleNamespace(time=lambda: time.time() + days * DAY)
        monkeypatch.setattr("app.store.user_records.time", clock)

    return move_clock


def join(service, person):
    invite = person.user["invite_url"].rpartition("/")[2]
    return service.anonymous.post("/join", invite=invite, password=PASSWORD)


def test_an_invite_works_for_seven_days(service, admin, pass_days):
    prompt, late = admin.annotator("prompt"), admin.annotator("late")
    pass_days(6.99)
    ok(join(service, prompt))
    pass_days(7.01)
    assert "expired" in refused(join(service, late), 404)


def test_a_login_ends_after_thirty_days_and_a_token_does_not(service, admin, pass_days):
    person = admin.annotator("someone")
    ok(join(service, person))
    pass_days(29.99)
    assert ok(service.anonymous.get("/me"))["name"] == "someone"
    pass_days(30.01)
    assert "Log in again" in refused(service.anonymous.get("/me"), 401)
    assert ok(person.get("/me"))["name"] == "someone"
