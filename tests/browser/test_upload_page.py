"""The page that makes a pool of a file."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.admin_pages import agree_if_asked, button, choose_file, places
from tests.support.browser import SCREENS, click, in_full_view, press
from tests.support.samples import as_csv

FILE = as_csv(
    ["text", "médecin", "old"],
    [
        [f"note {n} on a visit", f"doctor {'AB'[n % 2]}", ["yes", "no", ""][n % 3]]
        for n in range(30)
    ],
)


def previewed(visit, screen="laptop"):
    page = visit("/upload", screen=screen)
    choose_file(page, "File", "notes.csv", FILE)
    expect(page.get_by_text("30 rows, 3 columns")).to_be_visible()
    return page


def created(page, admin):
    page.wait_for_url(re.compile(r"/pools/\d+$"))
    return admin.pool(page.url.rpartition("/")[2])


def ticks(page):
    expect(page.locator("#reading")).to_be_empty()
    return [box.is_checked() for box in page.locator("#columns [type=checkbox]").all()]


def test_the_first_click_creates_the_pool_and_nothing_moves_on_any_screen(visit, admin):
    page = visit("/upload", viewport={"width": 1920, "height": 1600})
    fields = page.locator("#labels, #target_error, summary, .submit button")
    before = places(fields)
    choose_file(page, "File", "notes.csv", FILE)
    expect(page.get_by_text("30 rows, 3 columns")).to_be_visible()
    page.get_by_label("Labels", exact=True).fill("spam; ham")
    expect(page.locator("#labels-read")).to_have_text("2 labels: spam ham")

    def nothing_has_moved():
        # The press has left the field of labels, which starts another preview.
        expect(page.locator("#reading")).not_to_be_empty()
        assert places(fields) == before

    click(button(page, "Create the pool"), meanwhile=nothing_has_moved)
    assert [label["name"] for label in created(page, admin)["labels"]] == ["spam", "ham"]


@pytest.mark.parametrize("screen", ["phone", "landscape"])
def test_the_preview_fits_a_phone_and_moves_no_field_when_it_arrives(visit, screen):
    page = visit("/upload", screen=screen)
    choose_file(page, "File", "notes.csv", FILE)
    before = places(page.locator("#labels"))
    box = page.get_by_label("Annotators see médecin")
    expect(box).to_be_checked()
    assert places(page.locator("#labels")) == before
    press(box)
    expect(box).not_to_be_checked()
    assert in_full_view(box)
    for part in page.locator("html, #preview, #preview .scroller").all():
        assert part.evaluate("(part) => part.scrollWidth <= part.clientWidth")
    assert page.evaluate("innerWidth") == SCREENS[screen]["viewport"]["width"]


def test_a_hidden_column_stays_hidden_however_the_file_is_read(visit, admin):
    page = previewed(visit)
    page.get_by_label("Annotators see médecin").uncheck()
    page.get_by_label("Role of old").select_option("Known labels")
    expect(page.locator("#labels-read")).to_contain_text("2 labels from the file")
    page.get_by_text("How the file is read").click()

    def read_with(field, value, column):
        page.get_by_label(field).fill(value)
        page.get_by_label(field).blur()
        expect(page.get_by_label(f"Role of {column}")).to_be_visible()

    read_with("Encoding", "cp1252", "mÃ©decin")
    assert ticks(page) == [True, False, False]
    read_with("Header row", "2", "doctor A")
    assert ticks(page) == [True, False, False]
    read_with("Header row", "", "mÃ©decin")
    # The click comes before the preview of this last change.
    page.get_by_label("Encoding").fill("utf-8")
    click(button(page, "Create the pool"))
    columns = created(page, admin)["columns"]
    assert [(each["name"], each["role"], each["shown"]) for each in columns] == [
        ("text", "feature", True),
        ("médecin", "feature", False),
        ("old", "label", False),
    ]


def test_no_box_is_ticked_by_itself_and_refusals_use_the_words_of_the_page(visit):
    page = previewed(visit)
    create, refusal = button(page, "Create the pool"), page.locator("[data-error]")
    page.get_by_label("Role of old").select_option("Leave it out")
    page.get_by_label("Role of old").select_option("Learn from it")
    assert ticks(page) == [True, True, False]
    page.get_by_label("Annotators see text").uncheck()
    page.get_by_label("Annotators see médecin").uncheck()
    page.get_by_label("Labels", exact=True).fill("a, b")
    create.click()
    expect(refusal).to_contain_text("Annotators would see nothing")
    assert ticks(page) == [False, False, False]

    page.get_by_label("Annotators see text").check()
    page.get_by_label("Labels", exact=True).fill("")
    create.click()
    expect(refusal).to_contain_text("The pool needs labels")
    page.get_by_label("Labels", exact=True).fill("spam ham")
    page.get_by_label("Target error").fill("100")
    page.expected.append("422")
    create.click()
    button(page.get_by_role("dialog", name="only one label"), "Create it").click()
    expect(refusal).to_have_text("“Target error” must be less than 100%.")


def test_labels_are_read_as_people_type_them(visit):
    page = visit("/upload")
    for typed, labels in {
        "spam; ham;": ["spam", "ham"],
        "spam | ham": ["spam", "ham"],
        "spam\tham": ["spam", "ham"],
        "spam / ham / n/a": ["spam", "ham", "n/a"],
        "好，坏": ["好", "坏"],
        "spam,\nham,\n": ["spam", "ham"],
        "yes, fully; no": ["yes, fully", "no"],
        "a; b\nc, d": ["a; b", "c, d"],
    }.items():
        page.get_by_label("Labels", exact=True).fill(typed)
        expect(page.locator("#labels-read .badge")).to_have_text(labels)


def test_another_tools_labels_are_preselected_and_its_nested_fields_can_be_shown(visit, admin):
    def task(n):
        choice = {"type": "choices", "from_name": "kind", "value": {"choices": ["ab"[n % 2]]}}
        return {
            "id": n,
            "data": {"text": f"note {n} on a visit"},
            "meta": {"desk": {"city": ["Oslo", "Lima", "Pune"][n % 3]}},
            "annotations": [{"result": [choice]}] if n < 10 else [],
        }

    page = visit("/upload")
    choose_file(page, "File", "tasks.json", json.dumps([task(n) for n in range(30)]).encode())
    expect(page.locator("#labels-read")).to_have_text("2 labels from the file: a b")
    role = page.get_by_label("Role of annotations.kind")
    role.select_option("Leave it out")
    expect(page.locator("#labels-read")).to_be_empty()
    expect(role).to_have_value("ignored")
    role.select_option("Known labels")
    page.get_by_label("Labels", exact=True).fill("a, b, c")
    page.get_by_role("button", name="nested field").click()
    page.get_by_label("Annotators see meta.desk.city").check()
    button(page, "Create the pool").click()
    columns = created(page, admin)["columns"]
    assert {each["name"] for each in columns if each["shown"]} == {"data.text", "meta.desk.city"}
    assert [each["role"] for each in columns].count("label") == 1


def test_a_picture_can_be_shown_without_any_column(visit, admin):
    rows = [[n % 7, n % 5, n % 3, n % 2, f"drawn by {'AB'[n % 2]}"] for n in range(30)]
    page = visit("/upload")
    page.get_by_text("Features", exact=True).click()
    page.get_by_label("Picture size").fill("2x2")
    page.get_by_label("Labels", exact=True).fill("a, b")
    choose_file(page, "File", "pixels.csv", as_csv([*"pqrs", "artist"], rows))
    expect(page.locator("#preview img")).to_have_count(8)
    page.get_by_label("Annotators see artist").uncheck()
    button(page, "Create the pool").click()
    assert not any(each["shown"] for each in created(page, admin)["columns"])


def test_a_labeled_file_is_checked_with_a_model_s_help_and_the_settings_stay_in_step(visit, admin):
    rows = [[n % 7 + 0.5, "ab"[n % 2], "ab"[n % 3 % 2], f"{60 + n}%"] for n in range(30)]
    page = visit("/upload")
    choose_file(page, "File", "old.csv", as_csv(["x", "label", "prediction", "confidence"], rows))
    page.get_by_label("Check my labels").check()
    page.get_by_text("What the labels mean").click()
    page.get_by_label("Description of b").fill("The second.")
    button(page, "Check my labels").click()

    options = (pool := created(page, admin))["options"]
    assert (options["label_column"], options["check_imported"]) == ("label", True)
    assert options["label_descriptions"] == {"b": "The second."}
    assert [(each["name"], each["confidence_column"]) for each in pool["predictors"]] == [
        ("prediction", "confidence")
    ]

    page.goto(f"{page.url}/settings")
    page.get_by_label("Role of label").select_option("Leave it out")
    page.get_by_label("Role of prediction").select_option("Leave it out")
    button(form := page.get_by_role("form", name="Columns and features"), "Save").click()
    agree_if_asked(page, "Save it", form.get_by_text("Saved."))
    expect(page.get_by_label("Ask about known labels")).to_be_disabled()
    pool = admin.pool(pool["id"])
    assert (pool["options"]["check_imported"], pool["predictors"]) == (False, [])
