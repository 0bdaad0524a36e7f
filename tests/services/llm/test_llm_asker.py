"""One row's way to the endpoint and back, with each fault that it can meet."""

import json
import time
from email.utils import formatdate

import pytest
from pydantic import ValidationError

from app.definition.label_set import LabelSet
from app.services.llm.chat_endpoint import ChatEndpoint
from app.services.llm.llm_asker import MOST_CRASHES, Asker
from app.services.llm.llm_prompt import Prompt
from app.settings import Settings
from tests.support.chat_server import HANG_UP, KEY, completion, error, right
from tests.support.samples import LABELS

PROMPT = Prompt(
    [{"role": "user", "content": json.dumps({"text": "note 1 is green"})}],
    LabelSet().with_added([*LABELS, "7"]),
)
GREEN = "labeled", 2, 100, 7


class Caller:
    """It notes its waits in place of waiting."""

    def __init__(self, url, key=None):
        self.waits, self.refusals = [], []
        self.endpoint = ChatEndpoint.of(Settings(llm_url=url, llm_key=key))
        self.asker = Asker(self.endpoint, self.waits.append)

    def ask(self):
        def refused(refusal, _times):
            self.refusals.append(str(refusal))

        return self.asker.insist(lambda: self.asker.ask(PROMPT), refused)


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/ ", "/v1/chat/completions"),
        ("/api", "/api/v1/chat/completions"),
        ("/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ("/d/chat/completions?api-version=1", "/d/chat/completions?api-version=1"),
    ],
)
def test_the_address_is_taken_as_people_type_it(chat, typed, path):
    assert Caller(chat.url + typed, f"{KEY}\n").ask() == GREEN
    assert (chat.paths, chat.logins) == ([path], [f"Bearer {KEY}"])


@pytest.mark.parametrize(
    "given",
    [
        {"llm_url": f"localhost:8080/{KEY}"},
        {"llm_url": f"http://me:{KEY}/@localhost"},
        {"llm_key": f"{KEY} é"},
        {"llm_url": "http://me:word@localhost", "llm_key": KEY},
    ],
)
def test_a_bad_setting_is_refused_without_being_quoted(given):
    with pytest.raises(ValidationError) as refusal:
        Settings(**given)
    assert KEY[3:9] not in str(refusal.value)


@pytest.mark.parametrize("in_address", [False, True])
def test_no_message_has_any_part_of_a_secret(chat, in_address):
    echo = f"Overloaded, for {KEY} and {KEY[:6]}***{KEY[-4:]}"
    chat.script = [error(401, echo), error(503, echo)]
    url = chat.url.replace("//", f"//me:{KEY}@")
    caller = Caller(url) if in_address else Caller(chat.url, KEY)

    assert caller.ask() == GREEN

    host = f"127.0.0.1:{chat.server_port}"
    assert caller.refusals == [
        f"{host} answered with status 401. Check FEWLABEL_LLM_KEY.",
        f"{host} answered with status 503. The reason given: “Overloaded, for … and …”",
    ]
    assert chat.logins[0].startswith("Basic " if in_address else "Bearer ")


def test_a_redirect_is_not_followed(chat):
    chat.script = [error(307, Location=f"{chat.url}/elsewhere")]
    assert (caller := Caller(chat.url)).ask() == GREEN
    assert set(chat.paths) == {"/v1/chat/completions"}
    assert "Redirects are not followed" in caller.refusals[0]


@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("date", 600), ("soon", 0)])
def test_retry_after_is_waited_out(chat, header, seconds):
    header = formatdate(time.time() + seconds, usegmt=True) if header == "date" else header
    chat.script = [error(429, Retry_After=header)]
    assert (caller := Caller(chat.url)).ask() == GREEN
    assert sum(caller.waits) == pytest.approx(seconds, abs=10)


def test_waits_double_and_only_crashes_cost_a_row(chat):
    chat.script = [error(429), error(503), error(404), HANG_UP] + [error(500)] * (MOST_CRASHES - 1)
    assert (caller := Caller(chat.url)).ask().outcome == "rejected"
    assert [wait for wait in caller.waits if wait][:6] == [0.001, 0.002, 0.004, 0.008, 0.016, 0.02]
    assert len(chat.requests) == 3 + MOST_CRASHES


@pytest.mark.parametrize(
    ("unknown", "status", "holds_to_schema"),
    [("max_tokens", 400, True), ("response_format", 422, False), ("response_format", 500, False)],
)
def test_a_parameter_that_is_rejected_is_left_out_from_then_on(
    chat, unknown, status, holds_to_schema
):
    chat.usual = lambda asked: error(status, unknown) if unknown in asked else right(asked)
    assert (caller := Caller(chat.url)).ask() == GREEN
    chat.requests.clear()
    assert caller.ask() == GREEN
    assert ["response_format" in request for request in chat.requests] == [holds_to_schema]


def test_a_row_that_is_rejected_does_not_cost_later_rows_the_schema(chat):
    chat.script = [error(400, "The prompt is too long.")] * 4
    assert (caller := Caller(chat.url)).ask().outcome == "rejected"
    assert caller.ask() == GREEN
    schema = chat.requests[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["label"]["enum"] == [*LABELS, "7"]


def test_a_reply_that_may_have_been_paid_for_is_never_asked_again(chat, monkeypatch):
    odd_usage = {"choices": [], "usage": {"prompt_tokens": 10**30, "completion_tokens": "7"}}
    bodies = b"<html>", b"[" * 10**5, b" " * 2**21, [], odd_usage
    chat.script = [*((200, {}, body) for body in bodies), completion(None)]
    chat.script += [(200, {"Content_Length": 99}, b"{"), chat.held]
    caller = Caller(chat.url)

    replies = [caller.ask() for _ in range(7)]
    monkeypatch.setattr("app.services.llm.chat_endpoint.REPLY_SECONDS", 0)
    replies.append(caller.ask())

    assert [reply.outcome for reply in replies] == ["garbled"] * 6 + ["lost"] * 2
    assert sum(reply.prompt_tokens + reply.completion_tokens for reply in replies) == 107
    assert caller.refusals == []


def test_a_reply_counts_only_if_it_names_one_label():
    expected = {
        '{"label": "Green"}': "green",
        '```json\n{"label": "red"}\n```': "red",
        '<think>{"label": "red"}?</think>\n{"label": "blue"}': "blue",
        "Blue.": "blue",
        '{"label": 7}': "7",
        "7": "7",
        '{"label": "pink"}': None,
        '{"label": ["red"]}': None,
        '{"label": null}': None,
        "It is not red": None,
        '{"label": "re': None,
        "": None,
    }
    found = {reply: PROMPT.label_in(reply) for reply in expected}
    assert {reply: label and label.name for reply, label in found.items()} == expected
