"""The pages of a pool whose rows have several labels."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click, in_full_view, shown_row, tap, wait_until_saved
from tests.support.client import Client, ok, until
from tests.support.samples import LABELS, as_csv, tagged

CONTENT, TRUTH = tagged(80)
MANY = [f"{first}_{second}" for first in ("card", "loan", "fee") for second in "abcdefghijklmnopq"]


@pytest.fixture
def pool(admin):
    return admin.create(CONTENT, labels=LABELS, multi_label=True, strategy="random")


def keys(page, *pressed):
    """Press these keys on one row, which is returned."""
    row = shown_row(page)
    for key in pressed:
        page.keyboard.press(key)
    return row


def ticked(page):
    return expect(page.locator(".ticks bdi"))


def test_keys_tick_and_only_a_key_of_its_own_says_none(start_labeling, pool, admin, answers_of):
    page = start_labeling(pool)
    first = keys(page, "3", "2", "1", "2", "-")
    expect(page.get_by_text("Take the ticks off first")).to_be_visible()
    expect(page.locator(".keypad [aria-pressed=true] bdi")).to_have_text(["red", "blue"])
    keys(page, "Enter")
    none = keys(page, "Enter")
    expect(page.get_by_text("Nothing is ticked")).to_be_visible()
    assert keys(page, "-") == none
    skipped = keys(page, "1", "ArrowRight")
    wait_until_saved(page)
    assert answers_of(page, pool) == {first: ["red", "blue"], none: [], skipped: None}

    page.reload()
    assert keys(page, "ArrowLeft", "ArrowLeft", "ArrowLeft") != first
    ticked(page).to_have_text(["red", "blue"])
    click(page.get_by_role("button", name="Untick red"))
    keys(page, "Enter")
    ticked(page).to_have_count(0)
    wait_until_saved(page)
    assert answers_of(page, pool) == {first: ["blue"]}


def test_labels_change_while_the_page_is_offline(start_labeling, pool, admin, answers_of):
    page = start_labeling(pool)
    page.expected.append("ERR_INTERNET_DISCONNECTED")
    page.clock.install()
    page.reload()
    shown_row(page)
    page.context.set_offline(True)
    unaware = keys(page, "2", "Enter")
    aware = keys(page, "2", "3")
    ok(admin.post(f"/pools/{pool}/labels/2/merge", into=1))
    ok(admin.post(f"/pools/{pool}/labels", name="pink"))
    page.context.set_offline(False)
    wait_until_saved(page)
    until(lambda: page.clock.fast_forward("00:11") or page.locator("#label-4").count())
    ticked(page).to_have_text(["red", "blue"])
    keys(page, "Enter")
    wait_until_saved(page)

    assert answers_of(page, pool) == {unaware: ["red"], aware: ["red", "blue"]}
    # Only the answer that was given with pink in view settles its row.
    export = admin.export(pool)
    assert (
        float(export[unaware]["label_confidence"]) < float(export[aware]["label_confidence"]) == 1
    )


def test_many_labels_are_typed_or_tapped(start_labeling, admin, answers_of):
    pool = admin.create(CONTENT, labels=MANY, multi_label=True, strategy="random")
    page = start_labeling(pool)

    def with_hints(route):
        reply = route.fetch().json()
        reply["queries"] = [query | {"likely": [20, 5]} for query in reply["queries"]]
        route.fulfill(json=reply)

    page.route("**/queries", with_hints)
    page.reload()
    row = keys(page, "2", *"feeq", "Enter", "1", *"loanc", "Enter", *"x-", "Enter", "Enter")
    ticked(page).to_have_text(["card_e", "fee_q"])
    assert keys(page, "Escape", "ArrowDown", "ArrowDown", "ArrowDown", "Enter", "Enter") == row
    wait_until_saved(page)
    page.unroute_all(behavior="wait")
    assert answers_of(page, pool) == {row: ["card_a", "card_e", "fee_q"]}

    phone = start_labeling(pool, screen="phone")
    row = shown_row(phone)
    for name in ("fee_q", "card_b"):
        tap(phone.get_by_role("option", name=name))
    assert in_full_view(phone.locator(".stage .row, .ticks button, .bar-save button, #skip"))
    tap(phone.get_by_role("button", name="Save"))
    none = shown_row(phone, other_than=row)
    tap(phone.get_by_role("button", name="None of these", exact=True))
    shown_row(phone, other_than=none)
    wait_until_saved(phone)
    assert answers_of(phone, pool) == {row: ["card_b", "fee_q"], none: []}


def test_answers_are_changed_and_conflicts_settled_label_by_label(visit, pool, admin, answers_of):
    ok(admin.patch(f"/pools/{pool}", overlap=1))
    page = visit(f"/pools/{pool}/history")
    own, other = Client(admin.http, page.user["token"]), admin.annotator("ticker", pool)
    ok(other.answer(query := other.take(pool)[0], ["red", "blue"]))
    ok(own.answer(own.take(pool)[0], []))
    page.reload()
    expect(page.locator(".entry .label-names")).to_have_text("None of these")
    click(page.get_by_role("button", name="Change"))
    page.get_by_role("combobox").press("Enter")
    expect(page.get_by_text("Nothing is ticked")).to_be_visible()
    page.keyboard.type("re\n\n")
    expect(page.locator(".entry .label-name")).to_have_text("red")
    assert answers_of(page, pool) == {query["row"]: ["red"]}

    page.goto(page.url.replace("history", "team"))
    expect(page.locator("#confusions summary")).to_have_text("blue, given or left out, on 1 row")
    page.goto(page.url.replace("team", "conflicts"))
    expect(page.locator(".side > p")).to_contain_text(["All said red", "also said blue", "no more"])
    click(page.get_by_role("button", name="Keep blue too"))
    expect(page.get_by_text("Settled as red, blue")).to_be_visible()
    click(page.get_by_role("button", name="Choose the labels"))
    ticked(page).to_have_text(["red", "blue"])
    click(page.get_by_role("button", name="None of these"))
    expect(page.get_by_text("Settled as None of these")).to_be_visible()
    settled = admin.export(pool)[query["row"]]
    assert (settled["final_label"], settled["label_source"]) == ("", "human")


def test_one_label_changes_in_bulk_and_the_certificate_speaks_of_sets(visit, pool, admin):
    answered = admin.label(pool, TRUTH, 30)
    ok(admin.post(f"/pools/{pool}/audits", size=10))
    answered += admin.label(pool, TRUTH, 10)
    row = next(at for at, it in enumerate(TRUTH) if it == ["red", "green"] and at not in answered)
    page = visit(f"/pools/{pool}/rows?row={row}")
    for action, label, cost, after in [
        ("Add a label to", "blue", "1 gains blue", LABELS),
        ("Take a label off", "red", "1 loses red", ["green", "blue"]),
    ]:
        page.get_by_role("button", name=action).click()
        page.locator("dialog").get_by_role("option", name=label).click()
        expect(page.locator("dialog .notes")).to_contain_text(cost)
        page.locator("dialog footer button").last.click()
        expect(page.locator(".entry .label-name")).to_have_text(after)

    here = page.url.split("/rows")[0]
    page.goto(f"{here}/download")
    expect(page.locator(".note.good")).to_contain_text("of these sets of labels differ")
    page.goto(f"{here}/settings")
    expect(page.locator("#strategy option:enabled")).to_contain_text(["auto", "random"])
    expect(page.locator("#strategy option:enabled")).to_have_count(2)
    page.get_by_role("button", name="Add a label").click()
    expect(page.locator("dialog")).to_contain_text("unknown on the 40 rows answered so far")
    expect(page.locator("dialog")).to_contain_text("This voids the certificate")


def test_the_upload_page_makes_such_a_pool_with_methods_that_serve(visit, admin):
    page = visit("/upload")
    content = as_csv(["x", "tags"], [[row / 7, "|".join(it)] for row, it in enumerate(TRUTH)])
    file = {"name": "tags.csv", "mimeType": "text/csv", "buffer": content}
    page.locator("#file").set_input_files(file)
    page.get_by_label("Role of tags").select_option("label")
    page.get_by_text("Learning", exact=True).click()
    page.get_by_label("Strategy", exact=True).select_option("dh")
    expect(page.get_by_label("Between labels")).to_be_hidden()
    page.get_by_role("button", name="Allow several").click()
    expect(page.locator("#labels-read")).to_have_text("3 labels from the file: blue green red")
    page.get_by_role("button", name="Create the pool").press("Enter")
    page.wait_for_url("**/pools/*")
    options = admin.pool(page.url.rsplit("/", 1)[1])["options"]
    wanted = {"multi_label": True, "label_separator": "|", "strategy": "auto"}
    assert options | wanted == options
