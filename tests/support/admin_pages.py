"""What an admin does on the pages, and pools in the states that those pages are about."""

import io
import zipfile
from itertools import count

from PIL import Image
from playwright.sync_api import expect

from tests.support.client import ok, records, until
from tests.support.samples import LABELS, blobs

_names = count(1)


def choose_file(page, label, name, content):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def open_tab(page, name):
    tab = page.get_by_role("navigation", name="This pool").get_by_role("link", name=name)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")
    page.wait_for_load_state()


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return records(download.value.path().read_bytes())


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def agree_if_asked(page, action, outcome):
    """Wait for the outcome of an action whose cost depends on the random draws."""
    outcome.or_(agree := button(page, action)).first.wait_for()
    if agree.is_visible():
        agree.click()
    outcome.wait_for()


def entry(page, row):
    """A row's place in a list, with its buttons."""
    return page.locator(".entry", has=page.locator(f"[data-row='{row}']"))


def places(targets):
    """Where these elements are in the window. It looks again if the page has just redrawn one."""
    script = """(all) => all.every((one) => one.isConnected)
        && all.map((one) => one.getBoundingClientRect()).map(({ x, y }) => [x, y])"""
    return until(lambda: targets.evaluate_all(script))


def new_annotator(admin, pool):
    return admin.annotator(f"annotator {next(_names)}", pool)


def pool_with_conflicts(admin, conflicts):
    """A pool in which two annotators differ on so many rows. Returns it with those rows."""
    content, truth = blobs(60)
    pool = admin.create(content, labels=LABELS, strategy="random", overlap=1)
    rows = new_annotator(admin, pool).label(pool, truth, conflicts)
    others = [LABELS[LABELS.index(label) - 1] for label in truth]
    new_annotator(admin, pool).label(pool, others, conflicts)
    assert ok(admin.get(f"/pools/{pool}/overview"))["conflicts"] == conflicts
    return pool, sorted(rows)


def certified_pool(admin, rows=150, **options):
    """A pool that is certified at 20%. Returns it with its true labels and its one annotator."""
    content, truth = blobs(rows)
    options = {"labels": LABELS, "strategy": "random", "target_error": 0.2, "seed": 0} | options
    pool = admin.create(content, **options)
    (annotator := new_annotator(admin, pool)).label(pool, truth)
    assert not admin.pool(pool)["certificate"]["stale"]
    return pool, truth, annotator


def pool_under_audit(admin, size):
    """A pool with 15 answers and an audit just ordered. Returns what `certified_pool` does."""
    content, truth = blobs(150)
    pool = admin.create(content, labels=LABELS, strategy="random")
    (annotator := new_annotator(admin, pool)).label(pool, truth, 15)
    ok(admin.post(f"/pools/{pool}/audits", size=size))
    return pool, truth, annotator


def picture_zip(pictures, damaged=0, captioned=False):
    """A zip of small pictures that all differ, and of files that only claim to be pictures."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number in pictures:
            with archive.open(f"{number}.png", "w") as file:
                Image.new("RGB", (300, 200), (number * 20 % 256, 90, 200)).save(file, "PNG")
        if captioned:
            lines = [f"{number}.png,A wall in shade number {number}\n" for number in pictures]
            archive.writestr("metadata.csv", "file_name,caption\n" + "".join(lines))
        for number in range(damaged):
            archive.writestr(f"damaged{number}.png", b"\x89PNG\r\n\x1a\n cut short")
    return content.getvalue()
