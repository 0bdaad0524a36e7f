"""The page on which an admin sees what is sent to the LLM, and turns it on."""

from playwright.sync_api import expect

from tests.support.admin_pages import button
from tests.support.chat_server import notes
from tests.support.samples import LABELS


def test_the_llm_is_turned_on_beneath_its_preview(visit, admin, chat):
    file, vectors, _ = notes()
    pool = admin.create(file, labels=LABELS, vectors=vectors, ignore_columns="private")
    page = visit(f"/pools/{pool}/settings")
    page.get_by_role("link", name="See what is sent").click()
    expect(page.locator("#messages")).to_contain_text("note 0 says that the wall is red")
    expect(page.locator("#destination")).to_contain_text(f"127.0.0.1:{chat.server_port}")
    assert chat.requests == []

    page.get_by_label("Most rows to send").fill("3")
    button(page, "Send rows to the LLM").click()

    expect(page.get_by_role("heading", name="The LLM is done")).to_be_visible()
    expect(page.locator("#counts dd")).to_have_text(["3", "3", "300", "21"])
    button(page, "Turn it off").click()
    expect(page.get_by_role("heading", name="The LLM is off")).to_be_visible()
