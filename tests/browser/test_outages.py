"""Labeling with a bad connection, a frozen server, a second tab or nobody at the desk."""

import json
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import click, log_in, press_unsent, shown_row, wait_until_saved
from tests.support.client import Client, ok, until
from tests.support.samples import LABELS, blobs

OFFLINE = "ERR_INTERNET_DISCONNECTED"
CUT_OFF = """{
  const connected = fetch;
  window.fetch = async (url, options) => {
    const part = sessionStorage.cutOff;
    if (part && url.includes(part)) throw new TypeError("The connection is cut.");
    return connected(url, options);
  };
  null;
}"""


@pytest.fixture
def page(start_labeling, colors):
    return start_labeling(colors)


def cut_off(page, part):
    """Fail each call with `part` in its address, on this page and the next, until `reconnect`.

    Playwright's own routes would not do: a request that they hold gets through if the page is left.
    """
    page.add_init_script(CUT_OFF)
    page.evaluate(CUT_OFF)
    page.evaluate("(part) => { sessionStorage.cutOff = part }", part)


def reconnect(page):
    page.evaluate("delete sessionStorage.cutOff")


def with_a_clock(page):
    page.clock.install()
    page.reload()
    return page


def second_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    shown_row(tab)
    return tab


def test_a_lost_connection_is_shown_and_no_key_labels_an_unseen_row(page, colors, answers_of):
    page.expected.append(OFFLINE)
    page.context.set_offline(True)
    rows = press_unsent(page, "123")
    page.keyboard.press("1")
    expect(page.get_by_text("No row was showing")).to_be_visible()
    expect(page.get_by_text("The connection is lost. 3 answers are safe")).to_be_visible()

    page.context.set_offline(False)
    assert shown_row(page) not in rows
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    assert answers_of(page, colors) == dict(zip(rows, LABELS, strict=True))


def test_a_reload_loses_no_answer_even_if_its_reply_was_lost(page, colors, answers_of):
    def lose_reply(route):
        route.fetch()
        route.abort("internetdisconnected")

    page.expected.append(OFFLINE)
    page.route("**/answer*", lose_reply)
    rows = press_unsent(page, "12")
    expect(page.get_by_text("2 answers are safe")).to_be_visible()
    assert answers_of(page, colors) == {rows[0]: "red"}

    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    page.go_back()
    assert shown_row(page) not in rows
    assert answers_of(page, colors) == {rows[0]: "red", rows[1]: "green"}

    page.keyboard.press("ArrowLeft")
    assert shown_row(page) == rows[1]
    wait_until_saved(page)
    assert answers_of(page, colors) == {rows[0]: "red"}


def test_answers_wait_for_their_owner_after_a_login_ends(page, colors, answers_of):
    page.expected.append("401")
    page.context.clear_cookies()
    rows = press_unsent(page, "31")
    expect(page.get_by_text("You have been logged out. 2 answers are safe")).to_be_visible()

    page.get_by_role("link", name="Log in again").click()
    page.wait_for_url("**/login?*")
    log_in(page, page.user["name"])
    assert shown_row(page) not in rows
    assert answers_of(page, colors) == {rows[0]: "blue", rows[1]: "red"}


def test_leases_are_renewed_only_while_the_person_is_there(page):
    asked = []
    shown_row(with_a_clock(page))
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


def test_waiting_answers_are_counted_by_what_they_come_to(page):
    press_unsent(page, "1")
    wait_until_saved(page)
    cut_off(page, "/answer")
    for keys, words in [
        (["1", "2"], "2 answers are safe"),
        (["ArrowLeft"], "1 answer is safe"),
        (["ArrowLeft"], "The connection is lost. Trying again"),
        (["ArrowLeft"], "1 undo is safe"),
        (["3"], "1 answer is safe"),
    ]:
        press_unsent(page, keys)
        expect(page.locator("#trouble")).to_contain_text(words)


def test_any_page_sends_waiting_answers_and_the_logout_warns_of_them(page, colors, answers_of):
    cut_off(page, "/answer")
    rows = press_unsent(page, "12")
    click(page.get_by_role("link", name="Pools"))
    expect(page.get_by_text("2 answers are not saved yet. Trying again")).to_be_visible()
    click(page.get_by_role("button", name="Log out"))
    expect(page.get_by_role("dialog", name="2 answers are not saved yet")).to_be_visible()
    click(page.get_by_role("button", name="Log out anyway"))
    page.wait_for_url("**/login")
    assert answers_of(page, colors) == {}

    reconnect(page)
    log_in(page, page.user["name"])
    until(lambda: page.wait_for_timeout(20) or len(answers_of(page, colors)) == 2)
    assert answers_of(page, colors) == {rows[0]: "red", rows[1]: "green"}


def test_answers_that_the_first_release_left_in_the_browser_are_sent(
    visit, admin, colors, answers_of
):
    page = visit("/", "annotator", [colors])
    queries = Client(admin.http, page.user["token"]).take(colors, 2)
    changes = [
        {"query": query["id"], "row": query["row"], "revision": 0, "answer": {"label_id": 3}}
        for query in queries
    ]
    outbox = f"fewlabel outbox /tools/fewlabel {page.user['id']} {colors}"
    stored = {
        f"{outbox} {admin.pool(colors)['created_at']}": json.dumps(changes),
        # This one is from an earlier database at the same address, whose ids meant other rows.
        f"{outbox} 2001-01-01T00:00:00Z": json.dumps([changes[0] | {"answer": {"label_id": 1}}]),
    }
    page.evaluate("(stored) => { Object.assign(localStorage, stored) }", stored)
    page.reload()
    until(lambda: page.wait_for_timeout(20) or len(answers_of(page, colors)) == 2)
    assert answers_of(page, colors) == {query["row"]: "blue" for query in queries}


def test_a_frozen_server_is_reported_within_seconds(page, colors, answers_of):
    shown_row(with_a_clock(page))
    held = []
    page.route("**/answer*", lambda route: held.append(route), times=1)
    [row] = press_unsent(page, "1")
    until(lambda: page.wait_for_timeout(20) or held)
    page.clock.fast_forward("00:04")
    expect(page.get_by_text("The server is slow to answer. 1 answer is safe")).to_be_visible()
    held[0].continue_()
    wait_until_saved(page)
    expect(page.get_by_text("The server is slow")).to_be_hidden()
    assert answers_of(page, colors) == {row: "red"}

    page.route("**/history?*", lambda route: held.append(route))
    click(page.get_by_role("link", name="My answers"))
    until(lambda: page.wait_for_timeout(20) or len(held) == 2)
    page.clock.fast_forward("00:04")
    expect(page.get_by_text("The server is slow to answer")).to_be_visible()
    held[1].continue_()


def test_a_lost_connection_is_shown_until_the_server_answers(page):
    shown_row(with_a_clock(page))
    cut_off(page, "/api/")
    notice = page.get_by_text("The connection is lost")
    until(lambda: page.clock.fast_forward("00:11") or notice.count())
    for _ in range(3):
        page.clock.fast_forward("06:00")
        page.wait_for_timeout(100)
    assert notice.is_visible()
    reconnect(page)
    until(lambda: page.clock.fast_forward("00:11") or not notice.count())


def test_a_waiting_page_goes_on_by_itself_however_long_it_takes(visit, admin):
    pool = admin.create(blobs(30)[0], labels=LABELS, strategy="random", budget=1)
    [held] = admin.take(pool)
    page = with_a_clock(visit(f"/pools/{pool}/label", "annotator", [pool]))
    assert shown_row(page, pauses=["Waiting for the others"]) is None
    page.clock.fast_forward("10:00")
    page.wait_for_timeout(300)
    ok(admin.delete(f"/queries/{held['id']}/lease"))
    until(lambda: page.clock.fast_forward("00:03") or page.locator("#stage .row").count())
    assert shown_row(page) == held["row"]


def test_leaving_a_second_tab_takes_nothing_from_the_first(page, colors, admin, answers_of):
    row, tab = shown_row(page), second_tab(page)
    click(tab.get_by_role("link", name="My answers"))
    tab.get_by_text("You have not answered anything").wait_for()
    assert row not in [query["row"] for query in admin.annotator("Tabitha", colors).take(colors, 5)]
    assert press_unsent(page, "1") == [row]
    wait_until_saved(page)
    assert answers_of(page, colors) == {row: "red"}


def test_a_tab_moves_on_from_a_row_that_was_answered_in_another(page, colors, answers_of):
    tab = second_tab(page)
    [first] = press_unsent(tab, "1")
    wait_until_saved(tab)
    second = shown_row(page, other_than=first)
    page.keyboard.press("2")
    shown_row(tab, other_than=second)
    wait_until_saved(page)
    assert answers_of(page, colors) == {first: "red", second: "green"}


def test_a_row_that_another_browser_gave_back_can_still_be_answered(
    page, colors, admin, answers_of
):
    elsewhere = Client(admin.http, page.user["token"])
    for query in elsewhere.take(colors, 3):
        ok(elsewhere.delete(f"/queries/{query['id']}/lease"))
    rows = press_unsent(page, "1231")
    wait_until_saved(page)
    assert answers_of(page, colors) == dict(zip(rows, [*LABELS, "red"], strict=True))
    assert len(set(rows)) == 4


def test_a_key_meant_for_a_row_that_a_refusal_took_away_labels_no_other(
    page, colors, admin, answers_of
):
    shown_row(with_a_clock(page))
    press_unsent(page, "1")
    wait_until_saved(page)
    ok(admin.delete(f"/pools/{colors}/annotators/{page.user['id']}/answers"))
    page.expected.append("409")
    page.clock.pause_at(time.time() + 60)
    page.keyboard.press("ArrowLeft")
    page.get_by_text("was not saved").wait_for()
    page.keyboard.press("2")
    expect(page.get_by_text("so that did nothing")).to_be_visible()
    assert answers_of(page, colors) == {}


def test_leaving_gives_back_the_rows_that_an_undo_pushed_aside(start_labeling, admin):
    pool = admin.create(blobs(30)[0], labels=LABELS, strategy="random", budget=4)
    page = start_labeling(pool)
    for key in ("1", "ArrowLeft"):
        with page.expect_response("**/queries"):
            press_unsent(page, [key])
    click(page.get_by_role("link", name="My answers"))
    until(lambda: page.wait_for_timeout(20) or len(admin.take(pool, 4)) == 4, seconds=30)
