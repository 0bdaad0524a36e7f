"""Every page, on a pool whose every text is markup."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.admin_pages import agree_if_asked
from tests.support.browser import shown_row
from tests.support.client import Client, ok, refused
from tests.support.samples import LABELS, as_csv, blobs

# Wherever this was read as HTML, an element with this target would appear.
MARKUP = "<a href='/marked' target='marked'>&amp;</a>"
MARKED = "a[target=marked]"
NAMES = {label: f"{label} {MARKUP}" for label in LABELS}
CONTENT, COLORS = blobs(150)
TRUTH = [NAMES[color] for color in COLORS]
FILE = as_csv(
    ["x", "y", MARKUP],
    [
        [*line.split(","), MARKUP + ("needle" if row < 7 else "")]
        for row, line in enumerate(CONTENT.decode().split()[1:])
    ],
)


@pytest.fixture(scope="module")
def pool(server):
    """It has answers, a certificate, a conflict and a skipped row."""
    admin = server.admin
    options = {"name": MARKUP, "instructions": MARKUP, "feature_columns": ["x", "y"]}
    options["display_columns"] = ["x", "y", MARKUP]
    pool = admin.create(FILE, labels=list(NAMES.values()), strategy="dh", **options)
    ok(admin.patch(f"/pools/{pool}/labels/1", description=MARKUP))
    first, second = (admin.annotator(f"{MARKUP} {n}", pool) for n in (1, 2))
    first.label(pool, TRUTH, 25)
    ok(admin.post(f"/pools/{pool}/audits", size=20))
    first.label(pool, TRUTH, 20)
    ok(admin.patch(f"/pools/{pool}", overlap=1))
    [row] = first.label(pool, TRUTH, 1)
    second.label(pool, {row: next(name for name in TRUTH if name != TRUTH[row])}, 1)
    ok(admin.patch(f"/pools/{pool}", overlap=0))
    ok(second.answer(second.take(pool)[0], skip=True, note=MARKUP))
    return pool


def faults(page):
    """What axe finds serious in either theme, markup that was obeyed, and overflow on a phone."""
    found = []
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        # Nothing but the colors differs between the themes.
        only = {"runOnly": ["color-contrast", "link-in-text-block"]} if theme == "dark" else {}
        results = Axe().run(
            page, {"exclude": [[".chart *"]]}, {"resultTypes": ["violations"]} | only
        )
        found += [
            f"{theme}: {violation['id']}: {violation['nodes'][0]['html'][:200]}"
            for violation in results.response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
    if page.locator(MARKED).count():
        found.append("markup was obeyed")
    page.set_viewport_size({"width": 360, "height": 720})
    # Charts take a moment to follow the window.
    page.wait_for_function(
        "() => [...document.querySelectorAll('.main-svg')].every((svg) => svg.clientWidth < 360)"
    )
    if page.evaluate("document.documentElement.scrollWidth") > 360:
        found.append("wider than a phone")
    page.set_viewport_size({"width": 1280, "height": 720})
    return found


@pytest.mark.thorough
def test_every_page_is_accessible_fits_a_phone_and_keeps_text_as_text(visit, server, admin, pool):
    page = visit(f"/pools/{pool}/conflicts")
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][0]["id"]
    invite = ok(admin.post("/users", name=f"{MARKUP} 3"))["invite_url"].removeprefix(server.url)
    page.expected.append("404")
    found = {}

    def check(path, ready):
        if path.startswith("/"):
            page.goto(server.url + path)
        expect(page.locator(ready).first).to_contain_text(MARKUP)
        found[path] = faults(page)

    check(f"/pools/{pool}/conflicts", ".entry .side")
    page.get_by_role("button", name="Another label").click()
    check("the choice of a label", "dialog li")
    check(f"/pools/{pool}/skips", ".entry q")
    check(f"/pools/{pool}/label", "#stage dd >> nth=2")
    page.keyboard.press("ArrowRight")
    page.get_by_text("All saved").wait_for()
    check(f"/pools/{pool}/history", ".entry .row")
    check(f"/pools/{pool}/rows", ".entry .side")
    check(f"/pools/{pool}/team", "#people")
    page.get_by_role("button", name="Manage").first.click()
    check("an account", "dialog")
    check(f"/pools/{pool}/settings", "#labels")
    check(f"/pools/{pool}/download", ".crumb")
    check(f"/pools/{pool}/predictions", ".crumb")
    check(f"/audits/{audit}", ".by-label")
    check("/users", "#people")
    check("/", "#pools")
    check(invite, "h1")
    page.goto(f"{server.url}/upload")
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "marked.csv", "mimeType": "text/csv", "buffer": FILE}
    )
    for fold in page.locator("summary").all():
        fold.click()
    check("the preview", "#columns")
    for path in ("/login", "/pools/999999"):
        page.goto(server.url + path)
        found[path] = faults(page)
    page.goto(f"{server.url}/pools/{pool}")
    page.locator("#map .point").first.hover(force=True)
    expect(page.locator("#map .hovertext")).to_contain_text(MARKUP)
    check("the dashboard", "#tree")

    assert {path: some for path, some in found.items() if some} == {}


def test_a_cluster_leads_to_its_rows_which_can_be_found_and_labeled(visit, admin, pool):
    page = visit(f"/pools/{pool}")
    node = ok(admin.get(f"/pools/{pool}/tree"))["nodes"][1]
    page.locator("#tree .slice").nth(1).click()
    page.wait_for_url("**/rows?cluster=*")
    sizes = (node["size"], 150 - node["size"])
    expect(page.locator("#found")).to_have_text(re.compile(rf"^({sizes[0]}|{sizes[1]}) rows found"))
    page.get_by_role("button", name="In cluster").click()

    def choose(color):
        page.get_by_role("combobox", name="Find a label").fill(color)
        page.keyboard.press("Enter")

    def labeled(source):
        rows = enumerate(admin.export(pool, verbatim=True))
        return {at: row["final_label"] for at, row in rows if row["label_source"] == source}

    answered = labeled("human")
    page.get_by_label("Search").fill("NEEDLE")
    page.get_by_role("button", name="Bulk-label all 7 rows").click()
    choose("gre")
    page.get_by_role("button", name="Label them").click()
    expect(page.get_by_text("Done for 7 rows")).to_be_visible()
    bulk = {row: NAMES["green"] for row in range(7) if row not in answered}
    assert labeled("bulk") == bulk

    one, other, *_ = bulk
    page.get_by_label(f"Select row {one}", exact=True).check()
    page.get_by_role("button", name="Clear bulk labels").click()
    page.get_by_role("button", name="Clear them").click()
    expect(page.get_by_text("Done for 1 row.")).to_be_visible()
    entry = page.locator(".entry", has=page.locator(f"[data-row='{other}']"))
    entry.get_by_role("button", name="Label", exact=True).click()
    choose("blu")
    expect(entry).to_contain_text("set by an admin")
    assert labeled("human") == answered | {other: NAMES["blue"]}
    assert labeled("bulk").keys() == bulk.keys() - {one, other}
    entry.get_by_role("button", name="Take back").click()
    agree_if_asked(page, "Take it back", entry.get_by_text("· bulk"))

    page.get_by_label("Search").fill("")
    expect(page.locator("#found")).to_have_text("150 rows found")
    entry.get_by_role("button", name="More like this").click()
    expect(page.locator(".row").first).to_have_attribute("data-row", str(other))
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Page 2")).to_be_visible()
    alike = [int(row.get_attribute("data-row")) for row in page.locator(".row").all()]
    assert {TRUTH[row] for row in alike[:20]} == {TRUTH[other]}


def test_the_report_prints_on_one_sheet(visit, admin, pool):
    audit = ok(admin.get(f"/pools/{pool}/audits"))["items"][0]["id"]
    page = visit(f"/audits/{audit}")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1


def test_an_admin_manages_a_person(visit, server, admin, pool):
    worker = admin.annotator("Wanda", pool)
    worker.label(pool, TRUTH, 2)
    page = visit(f"/pools/{pool}/team")
    page.get_by_role("button", name="Withdraw the answers of Wanda").click()
    page.get_by_role("button", name="Withdraw", exact=True).click()
    expect(page.get_by_text("Withdrew the answers on 2 rows")).to_be_visible()
    assert ok(worker.get(f"/pools/{pool}/history"))["items"] == []

    page.get_by_role("button", name="Manage Wanda").click()
    page.get_by_role("button", name="Revoke").click()
    page.get_by_role("dialog", name="Revoke the token?").get_by_text("Revoke", exact=True).click()
    expect(page.get_by_text("None.", exact=True)).to_be_visible()
    refused(worker.get("/me"), 401)
    page.get_by_role("button", name="New token").click()
    worker = Client(server.http, page.get_by_role("textbox", name="New token").input_value())
    assert ok(worker.get("/me"))["name"] == "Wanda"
    page.keyboard.press("Escape")
    page.get_by_label("Disabled").check()
    expect(page.get_by_role("button", name="New link")).to_be_disabled()
    refused(worker.get("/me"), 401)


def test_an_admin_changes_a_pool_in_mid_project_and_deletes_it(visit, admin):
    pool = admin.create(CONTENT, labels=[*LABELS, "crimson"], strategy="random", name="Changing")
    admin.label(pool, COLORS, 12)
    page = visit(f"/pools/{pool}")
    page.get_by_label("Rows to audit").fill("10")
    page.get_by_role("button", name="Order an audit").click()
    expect(page.get_by_role("heading", name="An audit is running")).to_be_visible()
    admin.label(pool, COLORS, 4)
    expect(page.get_by_role("cell", name="4 of 10")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Cancel the audit").click()
    expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()

    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Merge red").click()
    page.get_by_role("dialog").get_by_role("option", name="crimson").click()
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("button", name="Edit blue").click()
    page.get_by_role("dialog").get_by_label("Name").fill("navy")
    page.keyboard.press("Enter")
    expect(page.locator("#labels .label-name")).to_have_text(["green", "navy", "crimson"])

    page.expected.append("422")
    learning = page.get_by_role("form", name="Learning")
    learning.get_by_label("Strategy", exact=True).select_option("cal")
    learning.get_by_role("button", name="Save").click()
    expect(learning.get_by_role("alert")).to_contain_text("the pool has 3")
    learning.get_by_label("Strategy", exact=True).select_option("dh")
    learning.get_by_label("Strategy options").fill('{"batch": 5}')
    learning.get_by_role("button", name="Save").click()
    agree_if_asked(page, "Save it", learning.get_by_text("Saved.", exact=True))
    features = page.get_by_role("form", name="Columns and features")
    features.get_by_label("Annotators see y").uncheck()
    features.get_by_role("button", name="Save").click()
    expect(features.get_by_text("Saved.")).to_be_visible()
    changed = admin.pool(pool)
    assert (changed["strategy"], changed["options"]["strategy_options"]) == ("dh", {"batch": 5})
    assert ([column["shown"] for column in changed["columns"]], changed["labeled"]) == ([1, 0], 16)

    page.get_by_role("button", name="Delete the pool").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("heading", name="Pools", exact=True).wait_for()
    refused(admin.get(f"/pools/{pool}"), 404)


@pytest.mark.thorough
def test_a_pool_that_failed_says_why_and_can_be_tried_again(visit, admin):
    content = as_csv(["text"], [[f"some words, number {n}"] for n in range(10)])
    pool = admin.prepared(ok(admin.upload(content, labels=LABELS, encoder="neural"))["id"])
    assert pool["status"] == "failed"
    page = visit(f"/pools/{pool['id']}/label")
    assert shown_row(page, pauses=["Waiting for an admin"]) is None
    page.get_by_role("link", name="Open the dashboard").click()
    expect(page.locator(".note.bad")).to_have_text(pool["error"])
    assert faults(page) == []
    with page.expect_response(lambda response: response.request.method == "PATCH") as retry:
        page.get_by_role("button", name="Retry").click()
    assert retry.value.ok

    page.get_by_role("link", name="Change the settings").click()
    features = page.get_by_role("form", name="Columns and features")
    features.get_by_label("Encoder").select_option("tfidf")
    features.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Save it").click()
    expect(page.get_by_role("link", name="Label rows")).to_be_visible()
