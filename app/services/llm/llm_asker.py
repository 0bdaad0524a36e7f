"""Get a row's label from the endpoint, in a form of request that it takes, and with patience."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from app.services.llm.chat_endpoint import ChatEndpoint, HungUp, Refusal, Unanswered
from app.services.llm.llm_prompt import Prompt
from app.tables.wording import counted

REPLY_TOKENS = 1_000  # A model that reasons needs room for that.
# The forms of request, best first: whether with the schema, and the other parameters.
FORMS: list[tuple[bool, dict[str, int]]] = [
    (True, {"temperature": 0, "max_tokens": REPLY_TOKENS}),
    (True, {"max_completion_tokens": REPLY_TOKENS}),
    (False, {"temperature": 0, "max_tokens": REPLY_TOKENS}),
    (False, {}),
]
# The waits after a refusal double, from the first of these up to the second.
WAIT_SECONDS = 1.0, 60.0
# A row itself may crash the endpoint or trip its firewall, so it is given up after so many times.
MOST_CRASHES = 8
# After so many rows in a row without a label, further ones would be a waste.
MOST_FAILURES = 10
FIRST_BATCH, LARGEST_BATCH = 25, 2_000

FAILURES = {
    "garbled": "The LLM's reply named none of the labels for {}. Such replies are left out.",
    "rejected": "The LLM's endpoint rejected {}, perhaps as too long or as against its rules.",
    "lost": "The LLM's reply never came for {}. Such a row is not sent again, lest it cost twice.",
}


class Reply(NamedTuple):
    outcome: str  # labeled | garbled | rejected | lost
    label_id: int | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0


class Asker:
    """It serves one run over one pool."""

    def __init__(
        self,
        endpoint: ChatEndpoint,
        pause: Callable[[float], None],
        abandon: Callable[[], bool] = lambda: False,
    ) -> None:
        self._endpoint, self._pause, self._abandon = endpoint, pause, abandon
        self._form = self._crashes = self._failures = 0
        self._last_problem = ""

    @property
    def why_stop(self) -> str | None:
        if self._failures < MOST_FAILURES:
            return None
        return f"{MOST_FAILURES} rows in a row got no label. {self._last_problem}"

    def insist(
        self, attempt: Callable[[], Reply], refused: Callable[[Refusal, int], None]
    ) -> Reply:
        """Repeat an attempt at `ask` while it is refused. `refused` is told why, and how often."""

        def report(state: RetryCallState) -> None:
            refusal = state.outcome and state.outcome.exception()
            assert isinstance(refusal, Refusal)
            refused(refusal, state.attempt_number)

        retrying = Retrying(
            sleep=self._pause,
            wait=wait_exponential(multiplier=WAIT_SECONDS[0], max=WAIT_SECONDS[1]),
            retry=retry_if_exception_type(Refusal),
            before=lambda _: self._pause(self._endpoint.quiet_seconds),
            before_sleep=report,
        )
        return retrying(attempt)

    def ask(self, prompt: Prompt) -> Reply:
        """Raises a `Refusal` if the row should be asked again later."""
        reply, self._last_problem = self._ask(prompt)
        self._crashes = 0
        self._failures = 0 if reply.label_id is not None else self._failures + 1
        return reply

    def _ask(self, prompt: Prompt) -> tuple[Reply, str]:
        for form in range(self._form, len(FORMS)):
            request = request_for(self._endpoint, prompt, form)
            try:
                text, *tokens = self._endpoint.complete(request, self._abandon)
            except Unanswered as silence:
                return Reply("lost"), str(silence)
            except Refusal as refusal:
                problem = str(refusal)
                if refusal.is_of_request:
                    continue
                self._crashes += refusal.status in (403, 500) or isinstance(refusal, HungUp)
                if self._crashes < MOST_CRASHES:
                    raise
                break
            self._form = form
            if (label := prompt.label_in(text)) is None:
                return Reply("garbled", None, *tokens), "The last reply named none of the labels."
            return Reply("labeled", label.id, *tokens), ""
        return Reply("rejected"), problem


def request_for(endpoint: ChatEndpoint, prompt: Prompt, form: int = 0) -> dict[str, Any]:
    has_schema, parameters = FORMS[form]
    request: dict[str, Any] = {"model": endpoint.model} if endpoint.model else {}
    request |= {"messages": prompt.messages, **parameters}
    return request | ({"response_format": prompt.response_format} if has_schema else {})


def batch_size(sent: int, most: int) -> int:
    """Each batch costs the learner a refit, so it is as large as all earlier ones together."""
    return min(max(sent, FIRST_BATCH), LARGEST_BATCH, most - sent)


def failure_warnings(outcomes: Mapping[str, int]) -> list[str]:
    """What to tell an admin, given how many rows had each outcome."""
    return [
        words.format(counted(outcomes[outcome], "row"))
        for outcome, words in FAILURES.items()
        if outcomes.get(outcome)
    ]
