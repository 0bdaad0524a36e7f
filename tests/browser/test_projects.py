"""Whole projects, as people play them in the browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.admin_pages import choose_file, downloaded, open_tab
from tests.support.browser import PASSWORD, join, label_rows, log_in, shown_row, wait_until_saved
from tests.support.client import records
from tests.support.evidence import verify
from tests.support.samples import LABELS, as_csv, blobs
from tests.support.server import Server


def export(page):
    open_tab(page, "Download")
    return downloaded(page, page.get_by_role("link", name="CSV for programs", exact=True))


def keys_for(truth):
    return [str(LABELS.index(label) + 1) for label in truth]


@pytest.fixture
def new_server(tmp_path):
    with Server(tmp_path) as server:
        yield server


def test_the_first_admin_uploads_labels_undoes_and_downloads(new_server, open_page):
    server, page = new_server, open_page()
    page.goto(server.first_admin_link)
    page.get_by_label("Name").fill("Ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("heading", name="Pools", exact=True).wait_for()
    page.get_by_role("button", name="Log out").click()
    page.wait_for_url("**/login")
    page.goto(f"{server.url}/upload")
    page.expected.append("401")
    log_in(page, "nobody")
    expect(page.get_by_role("alert")).to_contain_text("The name or the password is wrong")
    log_in(page, "Ada")

    content, truth = blobs(90, known=6)
    choose_file(page, "File", "colors.csv", content)
    expect(page.get_by_text("90 rows, 3 columns")).to_be_visible()
    page.get_by_label("Role of known").select_option("Known labels")
    expect(page.get_by_label("Annotators see known")).not_to_be_checked()
    page.get_by_label("Labels", exact=True).fill(", ".join(LABELS))
    page.get_by_label("Target error").fill("")
    page.get_by_text("Learning", exact=True).click()
    page.get_by_label("Strategy", exact=True).select_option("dh")
    page.get_by_role("button", name="Create the pool").click()
    page.get_by_role("link", name="Label rows").click()

    keys = keys_for(truth)
    rows = label_rows(page, keys, 20)
    expect(page.locator("#stage dt")).to_have_text(["x", "y"])
    slip = shown_row(page)
    page.keyboard.press(str(int(keys[slip]) % 3 + 1))
    page.keyboard.press("ArrowLeft")
    assert label_rows(page, keys, 1) == [slip]
    undone = shown_row(page)
    page.keyboard.press(keys[undone])
    page.keyboard.press("ArrowLeft")
    wait_until_saved(page)

    exported = export(page)
    assert [row["final_label"] for row in exported] == truth
    assert [row["x"] for row in exported] == [row["x"] for row in records(content)]
    human = {at for at, row in enumerate(exported) if row["label_source"] == "human"}
    assert human == {*rows, slip}
    assert {exported[at]["label_source"] for at in set(range(6)) - human} == {"imported"}

    open_tab(page, "Predictions")
    new_content, new_truth = blobs(9, seed=1)
    choose_file(page, "File of new rows", "new.csv", new_content)
    predicted = downloaded(page, page.get_by_role("button", name="Label and download"))
    assert [row["final_label"] for row in predicted] == new_truth


@pytest.mark.thorough
def test_a_dhm_pool_is_labeled_to_its_end(visit, admin):
    values = np.random.default_rng(0).permutation(300)
    truth = ["high" if value >= 180 else "low" for value in values]
    pool = admin.create(
        as_csv(["size"], [[value / 10] for value in values]),
        labels=["low", "high"],
        strategy="dhm",
        strategy_options='{"hypothesis": "threshold"}',
    )
    page = visit(f"/pools/{pool}/label")
    rows = label_rows(page, ["2" if label == "high" else "1" for label in truth])
    expect(page.get_by_text("There is nothing left to ask you")).to_be_visible()
    assert len(rows) < 150

    open_tab(page, "Dashboard")
    counts = f"300 rows seen: {len(rows)} asked, and {300 - len(rows)} inferred"
    expect(page.get_by_text(counts)).to_be_visible()
    expect(page.locator("#region .scatterlayer .trace")).to_have_count(1)

    exported = export(page)
    assert [row["final_label"] for row in exported] == truth
    sources = ["human" if row in rows else "inferred" for row in range(300)]
    assert [row["label_source"] for row in exported] == sources


@pytest.mark.thorough
def test_a_team_plays_a_whole_project(visit, open_page, tmp_path):
    content, truth = blobs(150)
    more, more_truth = blobs(30, seed=1)
    keys = keys_for(truth + more_truth)

    boss = visit("/upload")
    choose_file(boss, "File", "team.csv", content)
    boss.get_by_label("Labels", exact=True).fill("\n".join(LABELS))
    boss.get_by_label("Target error").fill("")
    boss.get_by_text("Budget and team").click()
    expect(annotators := boss.get_by_label("Annotators", exact=True)).to_have_value("fallible")
    annotators.select_option("trusted")
    boss.get_by_label("Overlap").fill("100")
    boss.get_by_role("button", name="Create the pool").click()
    open_tab(boss, "Team")

    def invited(name):
        boss.get_by_label("Name").fill(name)
        boss.get_by_role("button", name="Create an invite link").click()
        page = open_page()
        join(page, boss.get_by_role("textbox", name=f"Link for {name}").input_value())
        boss.get_by_role("button", name="Done").click()
        page.get_by_role("link", name="team.csv", exact=True).click()
        shown_row(page)
        return page

    # They label at once. Ben gets Ann's rows after his own, and slips on the first of them.
    ann, ben = invited("Ann"), invited("Ben")
    anns, bens, disputed = [], [], None
    while disputed is None:
        anns += label_rows(ann, keys, 1)
        bens.append(row := shown_row(ben))
        disputed = row if row in anns else None
        ben.keyboard.press(keys[row] if disputed is None else str(int(keys[row]) % 3 + 1))
        wait_until_saved(ben)
    expect(boss.get_by_text("Krippendorff's alpha is")).to_be_visible()
    expect(boss.locator(f"#confusions [data-row='{disputed}']")).to_be_visible()
    open_tab(boss, "Conflicts")
    expect(boss.get_by_text(f"Ann said {truth[disputed]}")).to_be_visible()
    boss.get_by_role("button", name=f"Keep {truth[disputed]}").click()
    expect(boss.get_by_text("No conflicts to settle")).to_be_visible()

    # Ann finds that no label fits a row, and the admin adds the missing one.
    while (odd := shown_row(ann)) in bens:
        label_rows(ann, keys, 1)
    ann.keyboard.press("?")
    ann.keyboard.type("It is rather teal")
    ann.keyboard.press("Enter")
    shown_row(ann, other_than=odd)
    wait_until_saved(ann)
    open_tab(boss, "Skipped")
    expect(boss.get_by_text("It is rather teal")).to_be_visible()
    boss.get_by_role("button", name="Add a label").click()
    boss.get_by_label("Name").fill("teal")
    boss.keyboard.press("Enter")
    expect(boss.get_by_text("No skipped rows are waiting")).to_be_visible()
    truth[odd], keys[odd] = "teal", "4"

    open_tab(boss, "Settings")
    terms = boss.get_by_role("form", name="Target, budget and team")
    terms.get_by_label("Target error").fill("20")
    terms.get_by_label("Overlap").fill("0")
    terms.get_by_label("Annotators").select_option("fallible")
    terms.get_by_role("button", name="Save").click()
    expect(terms.get_by_text("Saved.")).to_be_visible()
    choose_file(boss, "File of more rows", "more.csv", more)
    boss.get_by_role("button", name="Preview the rows").click()
    boss.get_by_role("button", name="Add the rows").click()
    expect(boss.get_by_text("Added 30 rows.")).to_be_visible()
    open_tab(boss, "Dashboard")
    expect(boss.get_by_text("of 180 rows")).to_be_visible()
    open_tab(boss, "Team")

    expect(ben.get_by_role("button", name="teal")).to_be_visible()
    pauses = ("All done", "Waiting for the others")
    while not all(page.get_by_text("the labels are good enough").count() for page in (ann, ben)):
        for page in (ann, ben):
            label_rows(page, keys, 5, pauses)

    open_tab(boss, "Dashboard")
    expect(boss.get_by_role("heading", name="Certified: at most")).to_be_visible()
    boss.get_by_role("link", name="Open the report").click()
    expect(boss.locator(".claim")).to_contain_text("rejected by two of three answers")
    exported = export(boss)
    with boss.expect_download() as evidence:
        boss.get_by_role("link", name="Evidence").click()
    assert "Verified" in verify(tmp_path, evidence.value.path().read_bytes())
    wrong = sum(r["final_label"] != t for r, t in zip(exported, truth + more_truth, strict=True))
    assert wrong <= 0.2 * 180
    for row in (disputed, odd):
        assert (exported[row]["final_label"], exported[row]["label_source"]) == (
            truth[row],
            "human",
        )

    open_tab(boss, "Settings")
    boss.get_by_role("button", name="Edit teal").click()
    (dialog := boss.get_by_role("dialog")).get_by_label("Name").fill("unsure")
    expect(meaning := dialog.get_by_label("Does it mean the same")).to_have_attribute(
        "required", ""
    )
    meaning.select_option("new")
    expect(dialog.get_by_text("This voids the certificate")).to_be_visible()
    dialog.get_by_role("button", name="Save").click()
    expect(boss.get_by_role("button", name="Edit unsure")).to_be_visible()
    open_tab(boss, "Dashboard")
    expect(boss.get_by_text("The certificate is stale. A label was given another")).to_be_visible()
