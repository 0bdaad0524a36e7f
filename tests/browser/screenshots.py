"""The README's pictures: the demo pool, with a simulated annotator."""

import tempfile
from pathlib import Path

from sklearn.datasets import load_digits

from tests.support.browser import join_as, label_rows, launched, shown_row
from tests.support.server import Server

PICTURES = Path(__file__).parents[2] / "docs" / "img"
POOL = 1


def main():
    truth = [str(digit) for digit in load_digits().target]
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--demo") as server:
        server.admin.prepared(POOL)
        with launched() as browser:
            page = browser.new_page(viewport={"width": 1100, "height": 660})
            join_as(page, server.admin, "admin", "admin")
            page.goto(f"{server.url}/pools/{POOL}/label")
            label_rows(page, truth, 60)
            shown_row(page)
            page.screenshot(path=PICTURES / "labeling.png")
            label_rows(page, truth)
            page.set_viewport_size({"width": 1280, "height": 1100})
            page.goto(f"{server.url}/pools/{POOL}")
            page.locator("#map .point").first.wait_for()
            page.screenshot(path=PICTURES / "dashboard.png")


if __name__ == "__main__":
    main()
