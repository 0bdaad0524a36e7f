"""The labeling page under fast fingers and a bad connection."""

import io
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import label_rows, log_in, shown_row, wait_until_saved
from tests.support.client import ok, until
from tests.support.samples import LABELS, as_csv, blobs

CONTENT, TRUTH = blobs(300)
KEYS = [str(LABELS.index(label) + 1) for label in TRUTH]
OFFLINE = "ERR_INTERNET_DISCONNECTED"


@pytest.fixture(scope="module")
def pool(server):
    return server.admin.create(CONTENT, labels=LABELS, strategy="random")


@pytest.fixture
def page(visit, pool):
    page = visit(f"/pools/{pool}/label", "annotator", [pool])
    shown_row(page)
    return page


def press_unsent(page, keys):
    """Press each key on a row, without waiting for the server. Returns the rows."""
    rows = []
    for key in keys:
        rows.append(shown_row(page))
        page.keyboard.press(key)
    return rows


def test_fast_keys_with_undos_arrive_in_order(page, pool, answers_of):
    held = []
    page.route("**/answer*", lambda route: held.append(route), times=1)
    first = shown_row(page)
    for key in ["1", "2", "ArrowLeft", "ArrowLeft", "3", "ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    second, third = press_unsent(page, ["1", "ArrowRight"])
    expect(page.get_by_text("Saving…")).to_be_visible()
    assert answers_of(page, pool) == {}

    held[0].continue_()
    wait_until_saved(page)
    assert answers_of(page, pool) == {first: "blue", second: "red", third: None}


def test_a_lost_connection_is_shown_and_no_key_labels_an_unseen_row(page, pool, answers_of):
    page.expected.append(OFFLINE)
    page.context.set_offline(True)
    rows = press_unsent(page, "123")
    page.keyboard.press("1")
    expect(page.get_by_text("No row was showing")).to_be_visible()
    expect(page.get_by_text("The connection is lost. 3 answers are safe")).to_be_visible()

    page.context.set_offline(False)
    assert shown_row(page) not in rows
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    assert answers_of(page, pool) == dict(zip(rows, LABELS, strict=True))


def test_a_reload_loses_no_answer_even_if_its_reply_was_lost(page, pool, answers_of):
    def lose_reply(route):
        route.fetch()
        route.abort("internetdisconnected")

    page.expected.append(OFFLINE)
    page.route("**/answer*", lose_reply)
    rows = press_unsent(page, "12")
    expect(page.get_by_text("2 answers are safe")).to_be_visible()
    assert answers_of(page, pool) == {rows[0]: "red"}

    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.go_back()
    assert shown_row(page) not in rows
    assert answers_of(page, pool) == {rows[0]: "red", rows[1]: "green"}

    page.keyboard.press("ArrowLeft")
    assert shown_row(page) == rows[1]
    wait_until_saved(page)
    assert answers_of(page, pool) == {rows[0]: "red"}


def test_answers_wait_for_their_owner_after_a_login_ends(page, pool, answers_of):
    page.expected.append("401")
    page.context.clear_cookies()
    rows = press_unsent(page, "31")
    expect(page.get_by_text("You have been logged out. 2 answers are safe")).to_be_visible()

    page.get_by_role("link", name="Log in again").click()
    page.wait_for_url("**/login?*")
    log_in(page, page.user["name"])
    assert shown_row(page) not in rows
    assert answers_of(page, pool) == {rows[0]: "blue", rows[1]: "red"}


def test_a_refusal_is_explained_and_the_work_goes_on(page, pool, admin, answers_of):
    page.expected.append("409")
    [row] = label_rows(page, KEYS, 1)
    ok(admin.delete(f"/pools/{pool}/annotators/{page.user['id']}/answers"))
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text(f"Your undo for row {row} was not saved")).to_be_visible()
    [later] = label_rows(page, KEYS, 1)
    assert answers_of(page, pool) == {later: TRUTH[later]}


def test_held_keys_chords_and_a_note_give_no_label(page, pool, admin, answers_of):
    first = shown_row(page)
    for _ in range(3):
        page.keyboard.down("2")  # All but the first are repeats.
    page.keyboard.up("2")
    second = shown_row(page)
    for chord in ["Control+1", "Alt+1", "Meta+1"]:
        page.keyboard.press(chord)
    page.keyboard.press("?")
    page.keyboard.type("1 or 2?")
    page.keyboard.press("Enter")
    shown_row(page, other_than=second)
    wait_until_saved(page)

    assert answers_of(page, pool) == {first: "green", second: None}
    skips = {item["row"]: item for item in ok(admin.get(f"/pools/{pool}/skips"))["items"]}
    assert skips[second]["opinions"][-1]["note"] == "1 or 2?"


def test_leases_are_renewed_only_while_the_person_is_there(page):
    asked = []
    page.clock.install()
    page.reload()
    shown_row(page)
    page.on("request", lambda request: request.url.endswith("/queries") and asked.append(request))

    with page.expect_response("**/queries") as renewal:
        page.clock.fast_forward("00:11")
    assert len(renewal.value.json()["queries"]) == 3  # one shown, and two ahead
    page.wait_for_timeout(300)
    asked.clear()
    page.clock.fast_forward("06:00")
    page.wait_for_timeout(300)
    assert asked == []
    with page.expect_response("**/queries"):
        page.keyboard.press("Shift")


def test_an_annotator_corrects_their_history_by_keyboard_alone(page, pool, admin, answers_of):
    [row] = label_rows(page, "1" * len(TRUTH), 1)
    waiting = shown_row(page)

    def tab_to(name):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reaches {name}")

    tab_to("My answers")
    page.get_by_role("button", name="Change").wait_for()
    tab_to("Change")
    page.keyboard.type("bl")
    page.keyboard.press("Enter")
    expect(page.locator(".entry .label-name")).to_have_text("blue")
    expect(page.get_by_role("button", name="Change")).to_be_focused()
    assert answers_of(page, pool) == {row: "blue"}

    # Leaving the labeling page gave its rows back, long before their leases ran out.
    until(lambda: waiting in [query["row"] for query in admin.take(pool, 40)], seconds=30)


def test_keys_keep_their_meaning_as_labels_change_and_grow_to_a_thousand(visit, admin, answers_of):
    texts = ["שלום עולם, זו שורה", "word " * 8_000, "a short one"]
    content = as_csv(["text"], [[f"{text} {n}"] for n in range(8) for text in texts])
    pool = admin.create(content, labels=["a cat", "1", "a dog"], encoder="tfidf", strategy="random")
    page = visit(f"/pools/{pool}/label", "annotator", [pool])
    page.clock.install()
    page.reload()

    def after_a_while(condition):
        until(lambda: page.clock.fast_forward("00:11") or condition.count())

    # The label "1" has its own digit, so the first label takes a free one.
    expected = dict(zip(press_unsent(page, "123"), ["1", "a cat", "a dog"], strict=True))
    ok(admin.post(f"/pools/{pool}/labels/1/merge", into=2))
    ok(admin.patch(f"/pools/{pool}/labels/3", name="a hound"))
    ok(admin.post(f"/pools/{pool}/labels", name="a bird", description="It has feathers"))
    after_a_while(page.get_by_role("button", name="a bird It has feathers"))
    row = shown_row(page)
    page.keyboard.press("2")  # This was the merged label's.
    assert shown_row(page) == row
    expected = dict(zip([*expected], ["1", "1", "a hound"], strict=True))
    expected |= dict(zip(press_unsent(page, "34"), ["a hound", "a bird"], strict=True))

    many = [f"Área_{n}" for n in range(997)]
    ok(admin.patch(f"/pools/{pool}", labels=["1", "a hound", "a bird", *many]))
    after_a_while(page.get_by_placeholder("one of 1,000 labels"))
    page.keyboard.press("Enter")  # Nothing is chosen in advance.
    for typed, label in [("ar 996", "Área_996"), ("area_9", "Área_9"), ("feath", "a bird")]:
        expected[shown_row(page)] = label
        page.keyboard.type(typed)
        page.keyboard.press("ArrowLeft")  # It moves the caret, and undoes nothing.
        page.keyboard.press("Enter")
    wait_until_saved(page)
    assert answers_of(page, pool) == expected

    # Each kind of text is shown as what it is, on a phone too.
    page.set_viewport_size({"width": 360, "height": 640})
    kinds = set()
    while (row := shown_row(page)) is not None and len(kinds) < 3:
        kinds.add(row % 3)
        text = page.locator("#stage .text p")
        expect(text).to_have_css("direction", "ltr" if row % 3 else "rtl")
        if row % 3 == 1:
            page.get_by_role("button", name="Show all").click()
        assert text.text_content() == f"{texts[row % 3]} {row // 3}"
        expect(page.get_by_role("combobox")).to_be_in_viewport()
        page.get_by_role("option", name="a hound").click()
    assert len(kinds) == 3


def test_a_picture_is_loaded_ahead_and_cannot_be_labeled_before_it_shows(visit, admin, answers_of):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as pictures:
        for n in range(12):
            with pictures.open(f"{n}.png", "w") as file:
                Image.new("RGB", (8, 8), (20 * n, 0, 255 - 20 * n)).save(file, "PNG")
    options = {"filename": "pictures.zip", "encoder": "pixels", "strategy": "random"}
    pool = admin.create(archive.getvalue(), labels=["warm", "cool"], **options)
    page = visit("/", "annotator", [pool])
    held = []
    page.route("**/image", lambda route: held.append(route))
    page.get_by_role("link", name="Label: pictures.zip").click()
    until(lambda: page.wait_for_timeout(20) or len(held) == 3)

    page.keyboard.press("1")
    expect(page.get_by_text("No row was showing")).to_be_visible()
    for route in held[:3]:
        route.continue_()
    row = shown_row(page)
    picture = page.get_by_alt_text(f"The picture in row {row}")
    expect(picture).to_have_css("image-rendering", "pixelated")
    assert picture.bounding_box()["width"] >= 200
    page.keyboard.press("2")
    wait_until_saved(page)
    assert answers_of(page, pool) == {row: "cool"}
