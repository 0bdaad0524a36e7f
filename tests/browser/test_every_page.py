"""What all pages share: they speak their own words, and they notice a deleted pool."""

from playwright.sync_api import expect

from tests.support.browser import shown_row
from tests.support.client import ok
from tests.support.samples import LABELS, blobs

CONTENT, _ = blobs(30)
# Sends a change through the pages' own client, and gives the message that a form would show.
REFUSAL = """async ([path, body]) => {
  const shell = document.querySelector("script[src$='shell.js']").src;
  const { call } = await import(new URL("api.js", shell));
  const { nameFields } = await import(new URL("page-words.js", shell));
  nameFields({ labels: "Labels", label_column: "Known labels" });
  return call("PATCH", path, body).catch((problem) => problem.message);
}"""


def test_refusals_name_fields_and_amounts_as_the_page_does(visit, colors):
    pool = colors
    page = visit(f"/pools/{pool}/settings")
    page.expected.append("422")
    page.get_by_label("Budget", exact=True).fill("1.5")
    for change, words in [
        ({"target_error": 1}, "“Target error” must be less than 100%."),
        ({"confidence": 0.2}, "“Confidence” must be at least 50%."),
        ({"budget": 1.5}, "“Budget” must be a whole number."),
        ({"name": " "}, "“Name” cannot be empty."),
        ({"instructions": "x" * 20_001}, "“Instructions” can have at most 20,000 characters."),
        ({"labels": [*LABELS, ""]}, "Entry 4 of “Labels” cannot be empty."),
        ({"strategy_options": "[]"}, "“Strategy options” must be a JSON object."),
        (
            {"budget": -1, "overlap": 2},
            "“Budget” must be at least 0. “Overlap” must be at most 100%.",
        ),
        (
            {"strategy": "dh", "strategy_options": {"batch": 0}},
            "In “Strategy options”, “batch” must be at least 1.",
        ),
    ]:
        assert page.evaluate(REFUSAL, [f"/pools/{pool}", change]) == words
    # What the user typed is quoted as it is, even if it is the name of a field.
    quoting = page.evaluate(REFUSAL, [f"/pools/{pool}", {"label_column": "target_error"}])
    assert "target_error" in quoting


def test_open_pages_of_a_pool_say_that_it_is_gone(visit, admin):
    pool = admin.create(CONTENT, labels=LABELS, strategy="random")
    polling, resting = visit(f"/pools/{pool}/team"), visit(f"/pools/{pool}/download")
    labeling = visit(f"/pools/{pool}/label", "annotator", [pool])
    for page in (polling, resting, labeling):
        page.expected.append("404")
    closed = labeling.get_by_role("heading", name="This pool is no longer open to you")

    def come_back_to(page):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    shown_row(labeling)
    ok(admin.patch(f"/users/{labeling.user['id']}", pools=[]))
    labeling.keyboard.press("1")
    expect(closed).to_be_visible()
    ok(admin.patch(f"/users/{labeling.user['id']}", pools=[pool]))
    come_back_to(labeling)
    expect(labeling.get_by_role("button", name="red", exact=True)).to_be_visible()

    ok(admin.delete(f"/pools/{pool}"))
    come_back_to(resting)
    come_back_to(labeling)
    expect(closed).to_be_visible()
    for page in (polling, resting):
        expect(page.get_by_role("heading")).to_have_text(["This pool was deleted"])
        expect(page.locator("#toasts")).to_be_empty()
