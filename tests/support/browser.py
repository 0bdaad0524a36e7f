"""A real browser, and what a person does on the labeling page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.client import ok

PASSWORD = "correct horse"
# The row on the labeling page, once it has been shown in full, or else why there is none.
_ON_STAGE = """([before, reasons]) => {
  const row = document.querySelector("#stage .row")?.dataset.row;
  if (row && row !== before && !document.querySelector(".bar.idle")) return [Number(row)];
  const reason = document.querySelector("#stage h2")?.textContent;
  return reasons.includes(reason) && [null];
}"""


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own. The headless shell takes far less CPU time."""
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        try:
            yield browser
        finally:
            browser.close()


def join(page, invite_url):
    """Accept an invite, which logs in."""
    page.goto(invite_url)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Pools", exact=True).wait_for()


def join_as(page, admin, name, role="annotator", pools=()):
    user = ok(admin.post("/users", name=name, role=role, pools=list(pools)))
    join(page, user["invite_url"])
    return user


def log_in(page, name):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


def shown_row(page, other_than=None, pauses=("All done",)):
    """Wait for a row to label. None if the page gives one of these reasons for having none."""
    return page.wait_for_function(_ON_STAGE, arg=[str(other_than), pauses]).json_value()[0]


def label_rows(page, keys, count=None, pauses=("All done",)):
    """Press `keys[row]` for each row shown, `count` times or until a pause. Returns the rows."""
    rows = []
    while len(rows) != count and (row := shown_row(page, pauses=pauses)) is not None:
        page.keyboard.press(keys[row])
        rows.append(row)
    wait_until_saved(page)
    return rows


def wait_until_saved(page):
    page.get_by_text("All saved").wait_for()
