"""The pages of a pool whose labels are found on the way."""

from playwright.sync_api import expect

from tests.support.admin_pages import button
from tests.support.browser import shown_row, wait_until_saved
from tests.support.samples import blobs


def typed(page, text, *keys):
    """Type on one row, which is returned."""
    row = shown_row(page)
    page.keyboard.type(text)
    for key in keys:
        page.keyboard.press(key)
    return row


def test_labels_are_typed_merged_split_and_closed(visit, admin, server, answers_of):
    pool = admin.create(blobs(60)[0], open_labels=True, strategy="random")
    page = visit(f"/pools/{pool}/label")
    options = page.get_by_role("option")
    first = typed(page, "late refund", "Enter")
    expect(options).to_have_text(["late refund"])
    slip = typed(page, "late refnud")
    expect(options).to_have_text(["late refund", "Add “late refnud”"])
    page.keyboard.press("Enter")
    # A label that merely holds the typed word is offered, but Enter alone does not take it.
    part = typed(page, "refund", "Enter")
    assert typed(page, "", "Shift+Enter") == part
    plural = typed(page, "late refunds", "Shift+Enter")
    wait_until_saved(page)
    given = {first: "late refund", slip: "late refund", part: "refund", plural: "late refunds"}
    assert answers_of(page, pool) == given

    page.goto(f"{server.url}/pools/{pool}")
    button(page.locator("#merges"), "Merge").click()
    button(page.get_by_role("dialog"), "Merge").click()
    expect(page.locator("#growth")).to_contain_text("2 labels so far")
    button(page, "Close the set").click()
    button(page, "Close it").click()
    expect(page.locator("#discovery-card")).to_be_hidden()

    page.goto(f"{server.url}/pools/{pool}/settings")
    button(page, "Split refund").click()
    page.get_by_role("dialog").get_by_label("New labels").fill("cash\ncard")
    button(page, "Next").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 answered row is asked again")
    button(page.get_by_role("dialog"), "Split").click()
    expect(button(page, "Split cash")).to_be_visible()
    other = visit(f"/pools/{pool}/label", "annotator", [pool])
    assert shown_row(other) == part
    expect(other.locator("#among")).to_contain_text("“cash” and “card”")


def test_new_labels_are_ticked_beside_others(start_labeling, admin, answers_of):
    options = {"labels": ["old"], "multi_label": True, "open_labels": True, "strategy": "random"}
    page = start_labeling(pool := admin.create(blobs(60)[0], **options))
    for name in ("7", "old", "constructor"):
        row = typed(page, name, "Enter")
    page.keyboard.press("Enter")
    wait_until_saved(page)
    assert answers_of(page, pool) == {row: ["old", "7", "constructor"]}
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".ticks bdi")).to_have_text(["7", "old", "constructor"])
