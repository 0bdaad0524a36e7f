"""The labeling page on each screen: the row and its labels are in view, and nothing moves."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    SCREENS,
    click,
    in_full_view,
    press,
    press_unsent,
    shown_row,
    tap,
    wait_until_saved,
)
from tests.support.client import ok
from tests.support.samples import as_csv, pictures

TEN = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
INSTRUCTIONS = "\n\n".join(["Choose the label that fits the main subject of the picture. " * 4] * 3)
TEXTS = as_csv(["text"], [[f"Story {n}. " + "It goes on and on. " * 400] for n in range(30)])


@pytest.fixture(scope="module")
def photos(server):
    options = {"filename": "photos.zip", "encoder": "pixels", "strategy": "random"}
    content = pictures(45, (1000, 800))
    return server.admin.create(content, labels=TEN, instructions=INSTRUCTIONS, **options)


@pytest.fixture(scope="module")
def stories(server):
    """Long texts, and ten labels with long descriptions."""
    pool = server.admin.create(TEXTS, labels=TEN, encoder="tfidf", strategy="random")
    for label in server.admin.pool(pool)["labels"]:
        description = f"Any story in which one {label['name']} or more play the leading part"
        ok(server.admin.patch(f"/pools/{pool}/labels/{label['id']}", description=description))
    return pool


def keys_of(page):
    return page.get_by_role("group", name="Labels").get_by_role("button")


def places(page):
    return [button.bounding_box() for button in keys_of(page).all()]


@pytest.mark.parametrize("screen", SCREENS)
def test_the_row_and_its_labels_are_in_view_and_no_message_moves_them(
    start_labeling, photos, answers_of, screen
):
    page = start_labeling(photos, screen=screen)
    picture, cat = page.locator("#stage img"), page.get_by_role("button", name="cat", exact=True)
    assert in_full_view(picture)
    assert in_full_view(page.locator(".bar button:enabled"))
    assert picture.bounding_box()["height"] >= 140
    before = places(page)
    assert len(before) == 10

    def lose_the_connection():
        page.expected.append("ERR_INTERNET_DISCONNECTED")
        page.route("**/answer*", lambda route: route.abort("internetdisconnected"))
        rows.extend(press_unsent(page, "1"))
        page.get_by_text("The connection is lost").wait_for()
        rows.append(shown_row(page))

    rows = []
    press(cat, meanwhile=lose_the_connection)
    shown_row(page, other_than=rows[-1])
    assert in_full_view(picture)
    rows += press_unsent(page, "2")
    page.keyboard.press("3")
    expect(page.get_by_text("No row was showing")).to_be_visible()
    assert places(page) == before

    page.unroute_all()
    wait_until_saved(page)
    assert answers_of(page, photos) == dict(
        zip(rows, ["airplane", "cat", "automobile"], strict=True)
    )


@pytest.mark.parametrize("screen", ["laptop", "phone", "landscape"])
def test_descriptions_give_way_to_labels_and_a_long_row_scrolls_alone(
    start_labeling, stories, screen
):
    page = start_labeling(stories, screen=screen)
    assert in_full_view(keys_of(page))
    assert in_full_view(keys_of(page).locator("span:visible"))
    described = page.get_by_text("in which one airplane").locator("visible=true")
    expect(described).to_have_count(1)

    page.keyboard.press("Space")
    assert page.locator("#stage").evaluate("(stage) => stage.scrollTop") > 0
    assert in_full_view(keys_of(page))
    shown_row(page, other_than=press_unsent(page, "1")[0])
    assert page.locator("#stage").evaluate("(stage) => stage.scrollTop") == 0


def test_a_click_that_was_aimed_before_the_labels_changed_gives_none(
    start_labeling, admin, stories, answers_of
):
    page = start_labeling(stories)
    page.clock.install()
    page.reload()
    shown_row(page)

    spot = keys_of(page).first.bounding_box()
    ok(admin.patch(f"/pools/{stories}/labels/10", name="lorry"))
    # The page looks for changes, and no time passes between its finding this one and the click.
    page.clock.pause_at(time.time() + 60)
    page.get_by_text("lorry").wait_for()
    page.mouse.click(spot["x"] + 20, spot["y"] + 20)
    expect(page.get_by_text("The labels have just changed")).to_be_visible()
    assert answers_of(page, stories) == {}


def test_a_tapped_label_is_not_lit_on_the_next_row(start_labeling, photos):
    page = start_labeling(photos, screen="phone")
    row = shown_row(page)
    tap(cat := page.get_by_role("button", name="cat", exact=True))
    shown_row(page, other_than=row)
    cat.hover()  # A phone leaves its pointer where the finger was, and the emulation does not.
    looks = "(keys) => keys.map((key) => getComputedStyle(key).backgroundColor)"
    assert len(set(keys_of(page).evaluate_all(looks))) == 1


def test_instructions_stay_folded_and_say_when_they_have_changed(start_labeling, admin, photos):
    page = start_labeling(photos)
    text, fold = page.get_by_text("Choose the label"), page.get_by_text("Instructions")
    expect(text).to_be_visible()
    click(fold)
    press_unsent(page, "1")
    page.reload()
    shown_row(page)
    expect(text).to_be_hidden()
    expect(page.get_by_role("button", name="Instructions", exact=True)).to_be_visible()

    ok(admin.patch(f"/pools/{photos}", instructions=INSTRUCTIONS + " Toys count too."))
    page.reload()
    click(page.get_by_role("button", name="Instructions changed"))
    expect(text).to_contain_text("Toys count too.")


@pytest.mark.parametrize("screen", ["laptop", "phone"])
def test_a_picture_can_be_enlarged_to_its_own_size(start_labeling, photos, answers_of, screen):
    page = start_labeling(photos, screen=screen)
    small = page.locator("#stage img").bounding_box()
    press(page.locator("#stage img"))
    enlarged = page.get_by_role("dialog").get_by_role("img")
    assert enlarged.bounding_box()["width"] > 1.3 * small["width"]
    press(page.get_by_role("button", name="Zoom in"))
    assert enlarged.bounding_box()["width"] >= 1000
    page.keyboard.press("1")
    press(page.get_by_role("button", name="Close"))
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("+")
    expect(enlarged).to_be_visible()
    assert answers_of(page, photos) == {}
