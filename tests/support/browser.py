"""A real browser, a person's hands, and what a person does on the labeling page."""

import os
from contextlib import contextmanager
from shutil import which

from playwright.sync_api import sync_playwright

from tests.support.client import ok

PASSWORD = "correct horse"
BROWSER = os.environ.get("TEST_BROWSER", "chromium")
_PHONE = {"has_touch": True, "is_mobile": "firefox" not in BROWSER}  # Firefox has no such mode.
# Options for a browser's context. The sizes are those of the page, without the browser's own bars.
SCREENS = {
    "desktop": {"viewport": {"width": 1920, "height": 1080}},
    "laptop": {"viewport": {"width": 1366, "height": 650}},
    "phone": {"viewport": {"width": 390, "height": 664}, **_PHONE},
    "landscape": {"viewport": {"width": 750, "height": 342}, **_PHONE},
}
# How long a finger stays down, and how long it is up within a double click, in milliseconds.
PRESS, BETWEEN_CLICKS = 90, 120
# Whether all of an element is on the screen, with nothing over it and nothing cut off.
_IN_FULL_VIEW = """(element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const points = [[x, y], [left + 1, y], [right - 2, y], [x, top + 1], [x, bottom - 2]];
  return points.every((point) => element.contains(document.elementFromPoint(...point)));
}"""
# The row on the labeling page, once it has been shown in full, or else why there is none.
_ON_STAGE = """([before, reasons]) => {
  const row = document.querySelector("#stage .row")?.dataset.row;
  if (row && row !== before && !document.querySelector(".bar.idle")) return [Number(row)];
  const reason = document.querySelector("#stage h2")?.textContent;
  return reasons.includes(reason) && [null];
}"""


@contextmanager
def launched():
    """The browser that TEST_BROWSER names.

    `chromium`, the default, is the one on PATH or else Playwright's own. `firefox` and `webkit` are
    Playwright's own. `moz-firefox` is the Firefox on PATH, which is driven through WebDriver BiDi.
    """
    with sync_playwright() as playwright:
        if BROWSER == "chromium":
            # The headless shell takes far less CPU time than the whole browser.
            program = which("chromium-headless-shell") or which("chromium")
            browser = playwright.chromium.launch(executable_path=program)
        elif BROWSER == "moz-firefox":
            browser = playwright.firefox.launch(executable_path=which("firefox"), channel=BROWSER)
        else:
            browser = getattr(playwright, BROWSER).launch()
        try:
            yield browser
        finally:
            browser.close()


def middle_of(target):
    """The point that a person aims at. The target is scrolled into view first."""
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click(target, meanwhile=lambda: None):
    """Click as a person does, who aims once and hits whatever is there when the button comes up.

    Playwright's own click is over at once and follows a target that moves, which hides the faults
    of a page that shifts. `meanwhile` is called while the button is down.
    """
    mouse = target.page.mouse
    mouse.move(*middle_of(target))
    mouse.down()
    meanwhile()
    target.page.wait_for_timeout(PRESS)
    mouse.up()


def double_click(target, between=lambda: None):
    """Two clicks on one spot, slow enough for the page to change. `between` is called between."""
    page = target.page
    click(target)
    between()
    page.wait_for_timeout(BETWEEN_CLICKS)
    page.mouse.down(click_count=2)
    page.wait_for_timeout(PRESS)
    page.mouse.up(click_count=2)


def tap(target, meanwhile=lambda: None):
    """Touch the screen as a finger does. `meanwhile` is called between the aim and the touch."""
    page, (x, y) = target.page, middle_of(target)
    meanwhile()
    page.wait_for_timeout(PRESS)
    page.touchscreen.tap(x, y)


def press(target, meanwhile=lambda: None):
    """Tap on a touch screen, and click on any other."""
    is_touched = target.page.evaluate("matchMedia('(pointer: coarse)').matches")
    (tap if is_touched else click)(target, meanwhile)


def in_full_view(targets):
    """Whether a person sees all of each of these elements without scrolling."""
    seen = targets.evaluate_all(f"(elements) => elements.map({_IN_FULL_VIEW})")
    return bool(seen) and all(seen)


def join(page, invite_url):
    """Accept an invite, which logs in."""
    page.goto(invite_url)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("heading", name="Pools", exact=True).wait_for()


def join_as(page, admin, name, role="annotator", pools=()):
    """Log in as a new user. It goes through the API, which spares the browser two pages."""
    user = ok(admin.post("/users", name=name, role=role, pools=list(pools)))
    site, _, invite = user["invite_url"].rsplit("/", 2)
    joined = page.request.post(f"{site}/api/v1/join", data={"invite": invite, "password": PASSWORD})
    assert joined.ok, joined.text()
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


def press_unsent(page, keys):
    """Press each key on a row, without waiting for the server. Returns the rows."""
    rows = []
    for key in keys:
        rows.append(shown_row(page))
        page.keyboard.press(key)
    return rows


def skip_with_note(page, note):
    """Returns the row that was skipped."""
    row = shown_row(page)
    page.keyboard.press("?")
    page.keyboard.type(note)
    page.keyboard.press("Enter")
    shown_row(page, other_than=row)
    return row


def wait_until_saved(page):
    page.get_by_text("All saved").wait_for()
