"""Choosing a goal other than labeling everything."""

import re

from playwright.sync_api import expect

from tests.support.admin_pages import button, choose_file
from tests.support.samples import needles


def test_a_search_shows_its_price_and_is_made_with_the_cheaper_target(visit, admin):
    page = visit("/upload")
    choose_file(page, "File", "stack.csv", needles(600, 40)[0])
    page.get_by_label("Labels", exact=True).fill("hay\nneedle")
    page.get_by_label("Count", exact=True).check()
    expect(page.get_by_label("Budget")).to_have_value("500")
    page.get_by_label("Find the rare ones").check()
    page.get_by_label("Label to find").select_option("needle")
    page.get_by_label("Target recall").fill("90")
    page.get_by_label("How many rows do you expect?").fill("40")
    # 560 (1 - 0.05^(1/5)) is 252.4.
    expect(page.locator("#prices .note")).to_contain_text("253 answers")
    button(page, "Take 80% instead").click()
    button(page, "Start the search").click()

    page.wait_for_url(re.compile(r"/pools/\d+$"))
    options = admin.pool(page.url.rsplit("/", 1)[1])["options"]
    names = "strategy", "find", "target_recall", "target_error", "budget", "count_labels"
    assert [options[name] for name in names] == ["find", "needle", 0.8, None, None, False]
