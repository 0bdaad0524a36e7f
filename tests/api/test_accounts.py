import time

import pytest
from pydantic import SecretStr
from sqlalchemy import select

from app.services.people.accounts import first_admin_invite
from app.store.schema import Credential, User
from tests.support.client import Client, ok, refused

PASSWORD = "correct horse"


def secret(url):
    return url.rpartition("/join/")[2]


@pytest.fixture
def browser(service):
    """Calls without a token. It keeps cookies."""
    return service.anonymous


@pytest.fixture
def person(admin, browser):
    """An annotator who has set a password and is logged in in `browser`."""
    person = admin.annotator("Ann")
    ok(browser.post("/join", invite=secret(person.user["invite_url"]), password=PASSWORD))
    return person


def test_the_first_admin_comes_from_a_link_that_works_once(service, browser):
    outdated, invite = (first_admin_invite(service.context.database) for _ in range(2))
    refused(browser.post("/join", invite=outdated, name="Root", password=PASSWORD), 404)
    assert "8 characters" in refused(browser.post("/join", invite=invite, password="short"), 422)

    ok(browser.post("/join", invite=invite, name="Root", password=PASSWORD))

    assert ok(browser.get("/me"))["role"] == "admin"
    refused(browser.post("/join", invite=invite, name="Second", password=PASSWORD), 404)
    assert first_admin_invite(service.context.database) is None


def test_an_invite_works_once_and_expires(admin, browser, person, monkeypatch):
    used = secret(person.user["invite_url"])
    assert "used already" in refused(browser.post("/join", invite=used, password=PASSWORD), 404)

    fresh = secret(ok(admin.post(f"/users/{person.user['id']}/invites"))["invite_url"])
    later = time.time() + 8 * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    refused(browser.post("/join", invite=fresh, password=PASSWORD), 404)


def test_logout_ends_every_copy_of_the_cookie(service, browser, person):
    cookie = {"Cookie": f"fewlabel_login={service.http.cookies['fewlabel_login']}"}
    ok(browser.request("GET", "/me", headers=cookie))

    ok(browser.post("/logout"))

    refused(browser.request("GET", "/me", headers=cookie), 401)
    login = browser.post("/login", name=" ann", password=PASSWORD)
    assert ok(login)["name"] == "Ann"
    assert {"HttpOnly", "SameSite=lax"} <= set(login.headers["set-cookie"].split("; "))


@pytest.mark.slow
def test_failed_logins_are_limited_by_name(start_service):
    service = start_service(max_failed_logins_per_minute=2)
    browser, invite = service.anonymous, service.admin.annotator("Ann").user["invite_url"]
    ok(browser.post("/join", invite=secret(invite), password=PASSWORD))
    for _ in range(3):
        ok(browser.post("/login", name="Ann", password=PASSWORD))
    for name in ("Ann", "ANN", "Nobody"):
        refused(browser.post("/login", name=name, password="a wrong guess"), 401)

    blocked = browser.post("/login", name="Ann", password=PASSWORD)

    assert "Wait a minute" in refused(blocked, 429)
    assert blocked.headers["retry-after"] == "60"


def test_a_disabled_user_is_shut_out_until_enabled(admin, browser, person):
    path = f"/users/{person.user['id']}"

    ok(admin.patch(path, disabled=True))

    refused(person.get("/me"), 401)
    refused(browser.get("/me"), 401)
    refused(browser.post("/login", name="Ann", password=PASSWORD), 401)
    ok(admin.patch(path, disabled=False))
    ok(person.get("/me"))


def test_a_revoked_token_stops_working_and_others_do_not(admin):
    person = admin.annotator("Ann")
    second = ok(admin.post(f"/users/{person.user['id']}/tokens"))

    ok(admin.delete(f"/tokens/{person.user['tokens'][0]['id']}"))

    assert "revoked" in refused(person.get("/me"), 401)
    ok(Client(admin.http, second["token"]).get("/me"))
    (listed,) = ok(admin.get("/users"))["items"]
    assert [token["id"] for token in listed["tokens"]] == [second["id"]]


def test_one_kind_of_secret_does_not_pass_for_another(service, admin):
    user = admin.annotator("Ann").user
    refused(Client(service, secret(user["invite_url"])).get("/me"), 401)
    refused(service.anonymous.post("/join", invite=user["token"], password=PASSWORD), 404)


def test_secrets_are_stored_only_as_hashes(service, person):
    with service.context.database.session() as session:
        stored = " ".join(
            str(session.execute(select(model.__table__)).all()) for model in (Credential, User)
        )

    assert "$argon2id$" in stored
    for plain in (person.token, PASSWORD, service.http.cookies["fewlabel_login"]):
        assert plain not in stored


def test_names_are_unique_and_pools_must_exist(admin):
    admin.annotator("Ann")
    refused(admin.post("/users", name=" ANN "), 409)
    refused(admin.post("/users", name="admin-token"), 409)
    assert "no pool 7" in refused(admin.post("/users", name="Bob", pools=[7]), 422)
    assert [user["name"] for user in ok(admin.get("/users"))["items"]] == ["Ann"]


def test_an_admin_cannot_lock_themselves_out(admin):
    user = ok(admin.post("/users", name="Root", role="admin"))
    refused(Client(admin.http, user["token"]).patch(f"/users/{user['id']}", disabled=True), 409)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://testserver"}, 403),
        ({"Origin": "http://testserver:81"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.example"}, 201),
        ({"Origin": "http://testserver"}, 201),
    ],
)
def test_cross_site_writes_are_refused(admin, headers, status):
    assert admin.request("POST", "/users", headers, json={"name": "Ann"}).status_code == status
    ok(admin.request("GET", "/users", headers))


def link_of(caller):
    return ok(caller.post("/login-links"))["path"]


def test_a_login_link_works_once_and_only_soon(service, admin, browser, monkeypatch):
    ann = admin.annotator("Ann")
    link, late = link_of(ann), link_of(ann)

    entered = service.http.get(link, params={"next": "//elsewhere"}, follow_redirects=False)

    assert entered.headers["location"] == "/"
    assert ok(browser.get("/me"))["name"] == "Ann"
    assert service.http.get(link).status_code == 200  # A second click, in the same browser.
    assert "Only a token" in refused(browser.post("/login-links"), 403)
    ok(browser.post("/logout"))
    assert "no longer works" in service.http.get(link, headers={"Accept": "text/html"}).text
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    assert service.http.get(late).status_code == 404


def test_a_link_and_its_login_end_with_the_token_that_asked_for_it(service, admin, browser):
    ann = admin.annotator("Ann")
    unused = link_of(ann)
    ok(service.http.get(link_of(ann)))

    ok(admin.delete(f"/tokens/{ann.user['tokens'][0]['id']}"))
    ok(admin.post(f"/users/{ann.user['id']}/tokens"))

    refused(browser.get("/me"), 401)
    assert service.http.get(unused).status_code == 404

    ok(service.http.get(link_of(admin)))
    cookie = {"Cookie": f"fewlabel_login={service.http.cookies['fewlabel_login']}"}
    service.restart()
    assert ok(browser.request("GET", "/me", headers=cookie))["role"] == "admin"
    service.settings = service.settings.model_copy(update={"admin_token": SecretStr("a new one")})
    service.restart()
    refused(browser.request("GET", "/me", headers=cookie), 401)
