"""The labeling page under fast fingers: keys, clicks, notes and the search for a label."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    click,
    double_click,
    label_rows,
    middle_of,
    press_unsent,
    shown_row,
    skip_with_note,
    wait_until_saved,
)
from tests.support.client import ok, until
from tests.support.samples import LABELS, as_csv, blobs, pictures

CONTENT, TRUTH = blobs(300)
KEYS = [str(LABELS.index(label) + 1) for label in TRUTH]
MANY = ["top_up", "pending_top_up", "stop", *(f"other {n}" for n in range(74))]


@pytest.fixture
def page(start_labeling, colors):
    return start_labeling(colors)


def test_fast_keys_with_undos_arrive_in_order(page, colors, answers_of):
    held = []
    page.route("**/answer*", lambda route: held.append(route), times=1)
    first = shown_row(page)
    for key in ["1", "2", "ArrowLeft", "ArrowLeft", "3", "ArrowRight", "ArrowLeft"]:
        page.keyboard.press(key)
    second, third = press_unsent(page, ["1", "ArrowRight"])
    expect(page.get_by_text("Saving…")).to_be_visible()
    assert answers_of(page, colors) == {}

    with page.expect_response(lambda reply: '"next":3' in (reply.request.post_data or "")) as last:
        held[0].continue_()
    assert len(last.value.json()["next"]["queries"]) == 3
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "blue", second: "red", third: None}


def test_a_refusal_is_explained_and_the_work_goes_on(page, colors, admin, answers_of):
    page.expected.append("409")
    [row] = label_rows(page, KEYS, 1)
    ok(admin.delete(f"/pools/{colors}/annotators/{page.user['id']}/answers"))
    page.keyboard.press("ArrowLeft")
    refusal = page.get_by_role("alert").filter(has_text=f"Your undo for row {row} was not saved")
    expect(refusal).to_contain_text("An admin has taken back your answers")
    x, y = CONTENT.decode().split()[1 + row].split(",")
    expect(refusal).to_contain_text(f"x: {x} · y: {y}")
    page.reload()
    click(refusal.get_by_role("button", name="OK"))
    expect(refusal).to_have_count(0)
    [later] = label_rows(page, KEYS, 1)
    assert answers_of(page, colors) == {later: TRUTH[later]}


def test_held_keys_chords_and_a_note_give_no_label(page, colors, admin, answers_of):
    first = shown_row(page)
    for _ in range(3):
        page.keyboard.down("2")  # All but the first are repeats.
    page.keyboard.up("2")
    second = shown_row(page)
    for chord in ["Control+1", "Alt+1", "Meta+1"]:
        page.keyboard.press(chord)
    assert skip_with_note(page, "1 or 2?") == second
    wait_until_saved(page)

    assert answers_of(page, colors) == {first: "green", second: None}
    skips = {item["row"]: item for item in ok(admin.get(f"/pools/{colors}/skips"))["items"]}
    assert skips[second]["opinions"][-1]["note"] == "1 or 2?"


def test_an_annotator_corrects_their_history_by_keyboard_alone(page, colors, admin, answers_of):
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
    assert answers_of(page, colors) == {row: "blue"}

    # Leaving the labeling page gave its rows back, long before their leases ran out.
    until(lambda: waiting in [query["row"] for query in admin.take(colors, 40)], seconds=30)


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
    options = {"filename": "pictures.zip", "encoder": "pixels", "strategy": "random"}
    pool = admin.create(pictures(12, (8, 8)), labels=["warm", "cool"], **options)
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


def test_a_double_click_acts_once(page, colors, answers_of):
    first, second = press_unsent(page, "12")
    third = shown_row(page)
    double_click(page.get_by_role("button", name="blue"), between=lambda: shown_row(page, third))
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "red", second: "green", third: "blue"}

    double_click(page.get_by_role("button", name="Undo"))
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "red", second: "green"}
    double_click(page.get_by_role("button", name="Skip", exact=True))
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "red", second: "green", third: None}


def test_a_double_tap_on_undo_takes_back_one_answer(start_labeling, colors, answers_of):
    page = start_labeling(colors, screen="phone")
    first, _ = press_unsent(page, "12")
    spot = middle_of(page.get_by_role("button", name="Undo"))
    page.touchscreen.tap(*spot)
    page.touchscreen.tap(*spot)
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "red"}


def test_the_search_takes_typing_whatever_came_before(start_labeling, shared_pool, answers_of):
    pool = shared_pool(CONTENT, labels=MANY, strategy="random")
    page = start_labeling(pool)
    expected = {}

    def answer_by_typing():
        expected[shown_row(page)] = "top_up"
        page.keyboard.type("topup")
        expect(page.get_by_role("option")).to_have_text(["top_up", "pending_top_up"])
        page.keyboard.press("Enter")

    expected[skip_with_note(page, "odd")] = None
    answer_by_typing()
    shown_row(page)
    page.keyboard.press("?")
    click(page.get_by_role("button", name="Cancel"))
    answer_by_typing()
    click(page.locator("#stage dd").first)
    answer_by_typing()
    page.keyboard.press("Space")
    expected[press_unsent(page, ["ArrowRight"])[0]] = None
    wait_until_saved(page)
    assert answers_of(page, pool) == expected


def test_a_note_outlasts_the_undoing_of_its_skip(page, colors, admin):
    row = skip_with_note(page, "It is teal")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("Your note: It is teal")).to_be_visible()
    wait_until_saved(page)
    page.reload()
    assert shown_row(page) == row
    page.keyboard.press("?")
    expect(page.get_by_label("What should the admin know?")).to_have_value("It is teal")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("ArrowRight")
    wait_until_saved(page)
    skips = {item["row"]: item for item in ok(admin.get(f"/pools/{colors}/skips"))["items"]}
    assert skips[row]["opinions"][-1]["note"] == "It is teal"


def test_the_change_dialog_shows_the_row_and_its_label(page, colors, answers_of):
    values = page.locator("#stage dd").all_text_contents()
    [row] = label_rows(page, "2" * len(TRUTH), 1)
    click(page.get_by_role("link", name="My answers"))
    double_click(page.get_by_role("button", name="Change"))
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("dd")).to_have_text(values)
    expect(dialog).to_contain_text("Your answer: green")
    click(dialog.get_by_role("option", name="red"))
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert answers_of(page, colors) == {row: "red"}


def test_a_change_to_a_row_that_an_admin_has_labeled_is_not_called_saved(page, colors, admin):
    [row] = label_rows(page, KEYS, 1)
    ok(admin.put(f"/pools/{colors}/rows/{row}/label", label=TRUTH[row]))
    page.keyboard.press("ArrowLeft")
    assert press_unsent(page, "1") == [row]
    expect(page.get_by_text(f"“red” for row {row} changes nothing. An admin")).to_be_visible()
    click(page.get_by_role("button", name="OK"))

    click(page.get_by_role("link", name="My answers"))
    expect(page.get_by_text("Decided by an admin")).to_be_visible()
    click(page.get_by_role("button", name="Change"))
    expect(page.get_by_role("dialog")).to_contain_text("the admin's label is the one that counts")
    click(page.get_by_role("option", name="blue"))
    expect(page.locator("#toasts")).to_contain_text("That changes nothing")


def test_no_more_rows_are_to_go_than_the_pool_has(start_labeling, admin):
    pool = admin.create(blobs(40)[0], labels=LABELS, strategy="random", budget=500)
    page = start_labeling(pool)
    expect(page.locator("#tally")).to_have_text("0 answers · 40 rows to go")
    press_unsent(page, "1")
    expect(page.locator("#tally")).to_have_text("1 answer · 39 rows to go")


def test_a_change_that_would_cost_the_certificate_is_asked_about_first(visit, admin):
    pool = admin.create(CONTENT, labels=LABELS, target_error=0.2, seed=1)
    admin.label(pool, TRUTH, 10)
    page = visit(f"/pools/{pool}/label", "annotator", [pool])
    rows = label_rows(page, KEYS)
    certificate = admin.pool(pool)["certificate"]
    assert not certificate["stale"]

    for key in ["ArrowLeft", "ArrowLeft"]:
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("can cancel that result")
    page.keyboard.press("Enter")  # Cancel has the focus.
    click(page.get_by_role("link", name="Review my answers"))
    click(page.get_by_role("button", name="Change").first)
    click(page.get_by_role("option").filter(has_not_text=TRUTH[rows[-1]]).first)
    expect(page.get_by_role("dialog")).to_contain_text("can cancel that result")
    assert admin.pool(pool)["certificate"] == certificate

    page.goto(page.url.replace("history", "label"))
    assert shown_row(page) is None
    page.keyboard.press("ArrowLeft")
    click(page.get_by_role("button", name="Undo it"))
    assert shown_row(page, pauses=()) == rows[-1]
