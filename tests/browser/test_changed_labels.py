"""From the dashboard of a labeled file to the labels that look wrong and those that changed."""

from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.samples import blobs


def test_the_dashboard_leads_to_doubtful_and_changed_labels(visit, admin):
    file, truth = blobs(30, known=30)
    pool = admin.create(file, label_column="known", check_imported=True)
    other = next(label for label in truth if label != truth[4])
    ok(admin.put(f"/pools/{pool}/rows/4/label", label=other))
    page = visit(f"/pools/{pool}")
    expect(page.locator("#imported")).to_contain_text("checked 1 and changed 1")

    page.get_by_role("link", name="See what changed").click()
    expect(page.locator(".entry .side")).to_contain_text([f"The file said {truth[4]}"])
    expect(page.locator("#found")).to_have_text("1 row found")

    page.get_by_label("Order").select_option("doubt")
    expect(page.locator(".entry .side")).to_contain_text(f"The machine says {truth[4]}")
