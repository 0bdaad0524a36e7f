"""One server and one browser for all these tests. The server runs under a path prefix."""

from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.browser import SCREENS, join_as, launched, shown_row
from tests.support.chat_server import ChatServer
from tests.support.client import ok
from tests.support.samples import LABELS, blobs
from tests.support.server import WITH_WARM_WORKERS, Server

PATIENCE = 50_000  # milliseconds
_names = count(1)


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def chat():
    with ChatServer() as endpoint:
        yield endpoint.listen(poll_seconds=0.2)


@pytest.fixture(scope="session")
def server(tmp_path_factory, chat):
    folder = tmp_path_factory.mktemp("server")
    no_models = dict.fromkeys(("text_model", "image_model"), folder / "no model")
    with Server(
        folder,
        command=WITH_WARM_WORKERS,
        root_path="/tools/fewlabel",
        llm_url=chat.url,
        **no_models,
    ) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, which must have ended before other tests."""
    expect.set_options(timeout=PATIENCE)
    with launched() as browser:
        yield browser


@pytest.fixture(scope="session")
def shared_pool(server):
    """Like `admin.create`, but all who give the same file and options get the same pool.

    A test may add its own users' answers to such a pool, and must change nothing else in it.
    """
    pools = {}

    def shared(content, **options):
        key = content, repr(sorted(options.items()))
        if key not in pools:
            pools[key] = server.admin.create(content, **options)
        return pools[key]

    return shared


@pytest.fixture
def admin(server):
    return server.admin


@pytest.fixture
def open_page(browser):
    """Opens a page with cookies of its own. An error in its console fails the test.

    That includes a breach of the content security policy, and a failed request unless its
    status or its network error is added to the page's `expected`. `screen` is a key of SCREENS.
    """
    contexts, errors = [], []

    def opened(screen="laptop", **options):
        contexts.append(context := browser.new_context(**SCREENS[screen] | options))
        context.set_default_timeout(PATIENCE)
        page = context.new_page()
        page.expected = []

        def note(message):
            if message.type == "error" and not any(part in message.text for part in page.expected):
                errors.append(f"{message.text} at {message.location['url']}")

        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        return page

    yield opened
    found = list(errors)
    for context in contexts:
        context.close()
    assert found == []


@pytest.fixture
def visit(open_page, server):
    """Opens a path as a new user, who is then the page's `user`."""

    def visited(path, role="admin", pools=(), **options):
        page = open_page(**options)
        page.user = join_as(page, server.admin, f"person {next(_names)}", role, pools)
        page.goto(server.url + path)
        return page

    return visited


@pytest.fixture(scope="session")
def colors(shared_pool):
    """The shared pool of `blobs(300)`, whose rows are asked at random."""
    return shared_pool(blobs(300)[0], labels=LABELS, strategy="random")


@pytest.fixture
def start_labeling(visit):
    """Opens a pool's labeling page as a new annotator, and waits for the first row."""

    def started(pool, **options):
        page = visit(f"/pools/{pool}/label", "annotator", [pool], **options)
        shown_row(page)
        return page

    return started


@pytest.fixture
def answers_of(server):
    """What the server has from a page's user in a pool: a label's name, or None, by row.

    Where a row has several labels, it is a list of names.
    """

    def answers(page, pool):
        view = server.admin.pool(pool)
        names = {label["id"]: label["name"] for label in view["labels"]}
        bearer = {"Authorization": f"Bearer {page.user['token']}"}
        history = ok(server.admin.request("GET", f"/pools/{pool}/history", bearer))
        if view["options"]["multi_label"]:
            ids = {past["row"]: past["label_ids"] for past in history["items"]}
            return {row: own and [names[it] for it in own] for row, own in ids.items()}
        return {past["row"]: names.get(past["label_id"]) for past in history["items"]}

    return answers
