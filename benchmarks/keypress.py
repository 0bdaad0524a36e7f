"""Time a key press until the next row is on the screen, in Chromium, with delayed requests.

python -m benchmarks.keypress [--rows 100000]
"""

import argparse
import tempfile

from benchmarks.serving import CLASSES, spread, texts, vectors
from tests.support.browser import join_as, launched, shown_row
from tests.support.server import Server

DELAY_MS = 100
PRESSES = 100
# This is about the shortest time in which a person can read a row and answer.
PAUSE_MS = 300
# A message posted from an animation frame arrives once that frame has been painted.
STOPWATCH = """() => {
  window.waits = [];
  const row = () => document.querySelector("#stage .row")?.dataset.row;
  addEventListener("keydown", (event) => {
    const [before, painted] = [row(), new MessageChannel()];
    painted.port1.onmessage = () => waits.push((performance.now() - event.timeStamp) / 1000);
    const look = () =>
      row() && row() !== before ? painted.port2.postMessage(0) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { capture: true });
}"""


def waits(browser, server, pool, truth):
    page = browser.new_page()
    join_as(page, server.admin, f"annotator {len(browser.contexts)}", pools=[pool])
    page.goto(f"{server.url}/pools/{pool}/label")
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions | {"latency": DELAY_MS})
    page.evaluate(STOPWATCH)
    for _ in range(PRESSES):
        page.keyboard.press(truth[shown_row(page)])
        page.wait_for_timeout(PAUSE_MS)
    page.wait_for_function(f"() => waits.length === {PRESSES}")
    seconds = page.evaluate("waits")
    page.goto(f"{server.url}/")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    file, truth = vectors(rows)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, launched() as browser:
        pool = server.admin.create(texts(rows), vectors=file, labels=CLASSES, seed=0)
        for strategy in ("auto", "dh", "dhm"):
            server.admin.patch(f"/pools/{pool}", strategy=strategy).raise_for_status()
            print(f"{strategy}: {spread(waits(browser, server, pool, truth))}", flush=True)


if __name__ == "__main__":
    main()
