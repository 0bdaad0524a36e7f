"""The admins' pages say what an action costs, what a file holds and where a pool stands."""

import re

from playwright.sync_api import expect

from tests.support.admin_pages import (
    button,
    certified_pool,
    choose_file,
    downloaded,
    entry,
    new_annotator,
    open_tab,
    picture_zip,
)
from tests.support.browser import click, double_click
from tests.support.client import ok
from tests.support.samples import LABELS, as_csv, blobs


def test_whatever_would_void_a_certificate_says_so_first(visit, admin):
    content, truth = blobs(150)
    pool = admin.create(content, labels=LABELS, strategy="random")
    skipper = new_annotator(admin, pool)
    ok(skipper.answer(skipper.take(pool)[0], skip=True))
    ok(admin.patch(f"/pools/{pool}", target_error=0.2))
    audited = skipper.label(pool, truth)[-1]
    certificate = admin.pool(pool)["certificate"]
    page = visit(f"/pools/{pool}/skips")
    dialog = page.get_by_role("dialog")

    def declined(warning="This voids the certificate"):
        expect(dialog).to_contain_text(warning)
        click(button(dialog, "Cancel"))
        assert admin.pool(pool)["certificate"] == certificate

    click(button(page, "Add a label"))
    declined()
    open_tab(page, "Team")
    click(page.get_by_role("button", name="Withdraw the answers"))
    declined()
    open_tab(page, "Settings")
    click(button(page, "Add a label"))
    declined()
    choose_file(page, "File of more rows", "more.csv", blobs(9, seed=1)[0])
    click(button(page, "Preview the rows"))
    declined()

    open_tab(page, "Rows")
    click(button(page, "Bulk-label all 150 rows"))
    dialog.get_by_role("option", name="red").click()
    expect(dialog).to_contain_text(re.compile(r"\d+ from\s*green to\s*red"))
    declined()
    page.get_by_label("Row number").fill(str(audited))
    expect(page.locator("#found")).to_have_text("1 row found")
    expect(button(page, "Take back")).to_have_count(0)
    click(button(page, "Clear bulk labels"))
    expect(page.get_by_text("None of these rows has a bulk label")).to_be_visible()
    click(button(entry(page, audited), "Label"))
    dialog.get_by_role("option", name=LABELS[LABELS.index(truth[audited]) - 1]).click()
    declined(re.compile("This (voids|weakens) the certificate"))


def test_another_strategy_says_which_labels_it_changes(visit, admin):
    content, truth = blobs(150)
    pool = admin.create(content, labels=LABELS, strategy="margin", seed=0)
    for label in LABELS:
        ok(admin.put(f"/pools/{pool}/rows/{truth.index(label)}/label", label=label))
    admin.label(pool, truth, 1)
    page = visit(f"/pools/{pool}/settings")
    form, dialog = page.get_by_role("form", name="Learning"), page.get_by_role("dialog")
    form.get_by_label("Strategy", exact=True).select_option("dh")
    double_click(button(form, "Save"))
    expect(dialog).to_contain_text(re.compile(r"\d+ rows get another label"))
    expect(dialog).to_contain_text("The machine would no longer find any")
    click(button(dialog, "Cancel"))
    expect(form.get_by_text("Not saved.")).to_be_visible()
    assert admin.pool(pool)["strategy"] == "margin"


def test_added_rows_are_previewed_and_can_be_removed(visit, admin):
    rows = [[n, f"message number {n} about the weather"] for n in range(20)]
    content = as_csv(["id", "text"], rows)
    pool = admin.create(content, labels=LABELS, strategy="random", encoder="tfidf")
    page = visit(f"/pools/{pool}/download", screen="phone")
    expect(page.get_by_text("No row has a label yet")).to_be_visible()
    open_tab(page, "Settings")
    dialog = page.get_by_role("dialog")

    choose_file(page, "File of more rows", "more.csv", as_csv(["id", "body"], [[20, "new words"]]))
    button(page, "Preview the rows").click()
    expect(dialog).to_contain_text('The file has no column "text"')
    expect(dialog).to_contain_text("new words")
    assert dialog.evaluate("(it) => it.scrollWidth <= it.clientWidth")
    button(dialog, "Cancel").click()

    choose_file(page, "File of more rows", "again.csv", content)
    button(page, "Preview the rows").click()
    expect(dialog).to_contain_text("All 20 rows are in the pool already")
    double_click(button(dialog, "Add them anyway"))
    expect(page.get_by_text("The last file added 20 rows")).to_be_visible()
    assert admin.pool(pool)["rows"] == 40
    button(page, "Remove them").click()
    button(dialog, "Remove them").click()
    expect(page.get_by_text("Removed 20 rows.")).to_be_visible()
    assert admin.prepared(pool)["rows"] == 20

    # This server has no model, so the preparation fails. The rows can still be downloaded.
    ok(admin.put(f"/pools/{pool}/rows/0/label", label="red"))
    ok(admin.patch(f"/pools/{pool}", encoder="neural"))
    assert admin.prepared(pool)["status"] == "failed"
    open_tab(page, "Dashboard")
    page.get_by_role("link", name="Download the 20 earlier rows").click()
    expect(page.get_by_text("The pool could not be prepared anew.")).to_be_visible()
    exported = downloaded(page, page.get_by_role("link", name="CSV for programs"))
    assert (len(exported), exported[0]["final_label"]) == (20, "red")


def test_a_zip_shows_its_pictures_and_predictions_say_what_they_left_out(visit, admin):
    page = visit("/upload")
    choose_file(page, "File", "pictures.zip", picture_zip(range(10), captioned=True))
    pictures = page.locator("#preview img")
    expect(pictures).to_have_count(8)
    expect(pictures.first).not_to_have_js_property("naturalWidth", 0)
    expect(page.get_by_label("Role of caption")).to_have_value("feature")
    page.get_by_label("Labels", exact=True).fill("dark, light")
    button(page, "Create the pool").click()
    page.get_by_role("link", name="Label rows").wait_for()
    pool = page.url.rpartition("/")[2]
    for row, label in ((0, "dark"), (9, "light")):
        ok(admin.put(f"/pools/{pool}/rows/{row}/label", label=label))

    open_tab(page, "Predictions")
    choose_file(page, "File of new rows", "new.zip", picture_zip(range(3), 1, captioned=True))
    with page.expect_download():
        button(page, "Label and download").click()
    expect(page.locator("#left-out")).to_contain_text("damaged0.png")


def test_a_finished_pool_says_so_until_its_answers_are_withdrawn(visit, admin):
    pool, _, annotator = certified_pool(admin, name="done.csv")
    theirs = visit("/", "annotator", [pool])
    expect(theirs.locator(".pool .badge")).to_have_text("Finished")

    page = visit(f"/pools/{pool}")
    expect(page.locator("#headline")).to_contain_text("Labeling is finished")
    errors = page.locator("#clusters td:last-child")
    errors.first.wait_for(state="attached")
    assert max(float(text.strip("%")) for text in errors.all_text_contents()) < 50
    page.get_by_role("link", name="Open the report").click()
    expect(page.locator(".by-label tbody td:first-of-type")).to_have_text(["50"] * 3)

    open_tab(page, "Download")
    names = []
    for link in ("Excel workbook", "Latest, Excel workbook"):
        with page.expect_download() as download:
            page.get_by_role("link", name=link, exact=True).click()
        names.append(download.value.suggested_filename)
    assert names == ["done-certified.xlsx", "done-latest.xlsx"]

    ok(admin.delete(f"/pools/{pool}/annotators/{annotator.user['id']}/answers"))
    open_tab(page, "Dashboard")
    expect(page.locator("#headline")).to_contain_text("0 rows checked so far")
    expect(page.locator("#figures")).not_to_contain_text(re.compile(r"likely 0%"))
    page.get_by_role("link", name="Open the report").click()
    report = page.locator("article")
    expect(report).to_contain_text("The audit is running again")
    expect(report).to_contain_text(re.compile(r"Rows audited0\s*People who answered1\s*Limits"))
