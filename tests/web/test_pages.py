"""Who may open which page, and what the server itself writes into them."""

import html
import re

import pytest

from app.learners.propagators import PROPAGATORS
from app.web import assets, pages
from app.web.rendering import bound
from tests.support.client import ADMIN_TOKEN, ok
from tests.support.samples import LABELS, blobs
from tests.support.service import Service

CONTENT, TRUTH = blobs(90)
ROOT = "/under/here"
# The status for: an annotator of another pool, an annotator, an admin.
ANYONE, MEMBERS, ADMINS = (200, 200, 200), (404, 200, 200), (403, 403, 200)
OPEN = {"/login": 200, "/join/{secret}": 404, "/enter/{link}": 404}
ACCESS = {
    "/": ANYONE,
    "/upload": ADMINS,
    "/users": ADMINS,
    "/audits/{audit_id}": ADMINS,
    "/pools/{pool_id}": (404, 303, 200),
    "/pools/{pool_id}/label": MEMBERS,
    "/pools/{pool_id}/history": MEMBERS,
    "/pools/{pool_id}/rows": ADMINS,
    "/pools/{pool_id}/conflicts": ADMINS,
    "/pools/{pool_id}/skips": ADMINS,
    "/pools/{pool_id}/team": ADMINS,
    "/pools/{pool_id}/predictions": ADMINS,
    "/pools/{pool_id}/download": ADMINS,
    "/pools/{pool_id}/settings": ADMINS,
    "/pools/{pool_id}/llm": ADMINS,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A service with pool 1, which audit 1 has certified."""
    with Service(tmp_path_factory.mktemp("site"), root_path=ROOT) as service:
        admin = service.admin
        pool = admin.create(CONTENT, labels=LABELS, strategy="dh")
        admin.label(pool, TRUTH, 15)
        ok(admin.post(f"/pools/{pool}/audits", size=20))
        admin.label(pool, TRUTH, 20)
        service.tokens = [admin.annotator("out").token, admin.annotator("in", pool).token]
        yield service


def opened(site, path, token=ADMIN_TOKEN, **params):
    headers = {"Accept": "text/html"} | ({"Authorization": f"Bearer {token}"} if token else {})
    url = ROOT + path.format(pool_id=1, audit_id=1, secret="unknown", link="unknown")
    return site.http.get(url, headers=headers, params=params, follow_redirects=False)


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", response.text)).split())


def test_each_page_lets_in_whom_it_should(site):
    assert {route.path for route in pages.router.routes} == {*OPEN, *ACCESS}
    assert {path: opened(site, path, None).status_code for path in OPEN} == OPEN
    for path, statuses in ACCESS.items():
        found = tuple(
            opened(site, path, token).status_code for token in [*site.tokens, ADMIN_TOKEN]
        )
        assert found == statuses, path
        assert opened(site, path, None).headers["location"].startswith(f"{ROOT}/login"), path


def test_every_address_in_a_page_is_under_the_prefix_and_no_script_is_inline(site):
    for path in ["/login", *ACCESS]:
        page = opened(site, path).text
        assert not re.search(r"<script(?![^>]* src=)", page), path
        for address in re.findall(r' (?:href|src)="([^"#]+)"', page):
            assert address.startswith(f"{ROOT}/"), path
            if "/static/" in address:
                assert "immutable" in site.http.head(address).headers["cache-control"], address


def test_an_error_page_speaks_to_a_person(site):
    invite = ok(site.admin.post("/users", name="Ida"))["invite_url"].rpartition("/")[2]
    ok(site.admin.post("/join", invite=invite, password="correct horse"))
    site.http.cookies.clear()
    for path, token, title in [
        (f"/join/{invite}", None, "This link no longer works"),
        ("/pools/99", ADMIN_TOKEN, "This pool is not here"),
        ("/audits/99", ADMIN_TOKEN, "This report is not here"),
        ("/pools/one", ADMIN_TOKEN, "There is no such page"),
        ("/nowhere", ADMIN_TOKEN, "There is no such page"),
        ("/upload", site.tokens[0], "This page is for admins"),
    ]:
        page = words(opened(site, path, token))
        assert title in page
        assert not re.search("Not Found|Forbidden|openapi|_id|Input should", page)
    assert f'href="{ROOT}/login"' in opened(site, f"/join/{invite}", None).text


def test_a_stranger_comes_back_after_the_login(site):
    login = opened(site, "/pools/1/rows", None, q="a&b").headers["location"]
    assert 'data-next="/pools/1/rows?q=a%26b"' in site.http.get(login).text


@pytest.mark.parametrize(
    "elsewhere", ["//example.org", "/\\example.org", "/\t/example.org", "https://example.org", ""]
)
def test_the_login_leads_to_no_other_site(site, elsewhere):
    assert 'data-next="/"' in opened(site, "/login", None, next=elsewhere).text


def test_static_files_get_another_address_when_one_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "OWN", tmp_path)
    addresses = set()
    for text in ("old", "new"):
        (tmp_path / "page.js").write_text(text)
        addresses.add(assets.prefix.__wrapped__())
    assert len(addresses) == 2


@pytest.mark.parametrize(
    ("share", "shown"), [(0.05, "5%"), (0.07, "7%"), (0.049901, "5%"), (1 / 3, "33.34%"), (0, "0%")]
)
def test_a_bound_is_rounded_up(share, shown):
    assert bound(share) == shown


def test_the_report_states_the_claim_until_it_is_stale(site):
    audit = ok(site.admin.get("/audits/1"))
    claim = f"at most {audit['certificate']['wrong_at_most']} of 90 rows"
    report = words(opened(site, "/audits/1"))
    for part in ("With 95% confidence", claim, str(audit["seed"]), audit["labeling_hash"], *LABELS):
        assert part in report
    assert "labeling=latest" in opened(site, "/pools/1/download").text

    ok(site.admin.post("/pools/1/labels", name="teal"))
    report, download = words(opened(site, "/audits/1")), opened(site, "/pools/1/download")
    assert "no longer holds. A label was added" in report
    assert claim not in report
    assert "The certificate is stale" in words(download)
    assert "labeling=latest" not in download.text


@pytest.mark.parametrize("path", ["/upload", "/pools/{pool_id}/settings"])
def test_each_propagator_is_offered_in_its_family_with_what_it_suits(site, path):
    groups = re.findall(r'<optgroup label="(.*?)">(.*?)</optgroup>', opened(site, path).text, re.S)
    offered = {family: re.findall(r'value="(\w+)".*>\1: \w', options) for family, options in groups}
    assert [name for names in offered.values() for name in names] == list(PROPAGATORS)
    assert "mincut" in offered["Graph-based methods"]
