"""A double click acts once, nothing moves under the pointer, and Back keeps a search."""

import pytest
from playwright.sync_api import expect

from tests.support.admin_pages import button, entry, new_annotator, places, pool_with_conflicts
from tests.support.browser import click, double_click, middle_of, press
from tests.support.client import ok
from tests.support.samples import LABELS, blobs


@pytest.fixture(scope="module")
def conflicts(server):
    """More conflicts than fit on one page. A test undoes what it settles."""
    return pool_with_conflicts(server.admin, 28)


@pytest.fixture
def plain_pool(shared_pool):
    """It has a name of its own, so that the labeling tests' answers do not land in it."""
    return shared_pool(blobs(300)[0], labels=LABELS, strategy="random", name="unanswered")


def disputed(admin, pool):
    return [item["row"] for item in ok(admin.get(f"/pools/{pool}/conflicts"))["items"]]


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_ruling_moves_no_other_conflict_and_can_be_undone(visit, admin, conflicts, screen):
    pool, rows = conflicts
    page = visit(f"/pools/{pool}/conflicts", screen=screen)
    keep = page.get_by_role("button", name="Keep")
    expect(keep).to_have_count(50)
    middle_of(keep.first)
    before = places(keep)

    def settled():
        expect(entry(page, rows[0])).to_contain_text("Settled as")

    if screen == "phone":
        press(keep.first)
        settled()
        press(keep.first)
    else:
        double_click(keep.first, between=settled)
    assert places(keep) == before
    assert disputed(admin, pool) == rows[1:]

    # The row that was settled has left the list, and the next page still skips no row.
    button(page, "Next").click()
    expect(page.locator(".row").first).to_have_attribute("data-row", str(rows[25]))
    ok(admin.delete(f"/pools/{pool}/rows/{rows[0]}/label"))

    keep.first.click()
    page.get_by_role("button", name=f"Undo the ruling on row {rows[25]}").click()
    expect(page.get_by_text("Settled as")).to_have_count(0)
    assert disputed(admin, pool) == rows


def test_the_second_click_of_a_double_click_does_nothing(visit, admin, plain_pool):
    page = visit(f"/pools/{plain_pool}/rows")
    box = page.get_by_label("Select row 0", exact=True)
    double_click(box)
    expect(box).to_be_checked()

    # A dialog opens under the pointer, and the second click would choose a label in it.
    button(entry(page, 0), "Label").click()
    x, y = middle_of(page.get_by_role("dialog").get_by_role("option", name="green"))
    page.mouse.move(x, y)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(entry(page, 0)).not_to_contain_text("human")

    page.goto(page.url.replace("/rows", "/team"))
    name = new_annotator(admin, plain_pool).user["name"]
    button(page, f"Manage {name}").click()
    disabled = page.get_by_label("Disabled")
    double_click(disabled, between=lambda: expect(button(page, "New token")).to_be_visible())
    expect(page.get_by_role("button", name="New link")).to_be_disabled()
    expect(disabled).to_be_checked()


def test_the_button_under_the_pointer_stays_there_while_the_page_grows(visit, admin, conflicts):
    pool, _ = conflicts
    page = visit(f"/pools/{pool}/team", screen="desktop")
    page.get_by_label("Name").fill(f"guest of {pool}")
    invite = button(page, "Create an invite link")

    def someone_joins():
        name = new_annotator(admin, pool).user["name"]
        expect(page.locator("#people")).to_contain_text(name)

    invite.hover()
    before = places(invite)
    click(invite, meanwhile=someone_joins)
    expect(page.get_by_role("dialog", name="Link for guest")).to_be_visible()
    assert places(page.locator("#invite button")) == before


def test_a_refusal_does_not_move_its_button(visit, plain_pool):
    page = visit(f"/pools/{plain_pool}/settings", screen="phone")
    page.expected.append("422")
    form = page.get_by_role("form", name="Name and instructions")
    form.get_by_label("Name").fill("  ")
    save = button(form, "Save")
    middle_of(save)
    before = places(save)
    press(save)
    expect(form.get_by_role("alert")).to_have_text("“Name” cannot be empty.")
    assert places(save) == before


def test_back_returns_to_the_search_and_its_page(visit, plain_pool):
    page = visit(f"/pools/{plain_pool}/rows")
    found, search, first = page.locator("#found"), page.get_by_label("Search"), page.locator(".row")
    expect(found).to_have_text("300 rows found")
    search.fill("12")
    expect(found).not_to_have_text("300 rows found")
    total = found.text_content()
    button(page, "Next").click()
    expect(page.get_by_text("Page 2")).to_be_visible()
    row = first.first.get_attribute("data-row")

    def is_back():
        page.go_back()
        expect(page.get_by_text("Page 2")).to_be_visible()
        expect(search).to_have_value("12")
        expect(found).to_have_text(total)
        expect(first.first).to_have_attribute("data-row", row)

    button(page, "More like this").nth(1).click()
    expect(page.get_by_text("Page 1")).to_be_visible()
    is_back()
    page.get_by_role("link", name="Team").click()
    page.wait_for_url("**/team")
    is_back()


def test_the_team_fits_a_phone(visit, conflicts):
    page = visit(f"/pools/{conflicts[0]}/team", screen="phone")
    expect(page.get_by_role("button", name="Withdraw").first).to_be_visible()
    assert page.locator("#people .scroller").evaluate("(it) => it.scrollWidth <= it.clientWidth")
