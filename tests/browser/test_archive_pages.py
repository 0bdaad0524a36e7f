"""A pool's archive, in and out on the pages."""

from playwright.sync_api import expect

from tests.support.admin_pages import button, choose_file, open_tab
from tests.support.archives import files_of, saved


def test_an_admin_imports_an_archive_and_downloads_it_again(visit):
    page, archive = visit("/"), saved("certified")
    page.expected.append("422")
    button(page, "Import an archive").click()
    choose_file(page, "Archive", "cut.zip", archive[:-100])
    button(page, "Import").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("archive is damaged")

    choose_file(page, "Archive", "whole.zip", archive)
    button(page, "Import").click()
    open_tab(page, "Download")
    with page.expect_download() as download:
        page.get_by_role("link", name="Archive", exact=True).click()

    assert download.value.suggested_filename.endswith("-archive.zip")
    files = files_of(download.value.path().read_bytes())
    assert files["rows.records"] == files_of(archive)["rows.records"]
