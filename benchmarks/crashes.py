"""Kill the server at random moments, and check that nothing acknowledged is lost.

python -m benchmarks.crashes [KILLS] [--seed SEED] [--phase PHASE]...

The annotators and the LLM are simulated, and the text models are tiny ones with random weights.
"""

import argparse
import compileall
import itertools
import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.crash_harness import Harness
from benchmarks.crash_phases import PHASES, WORDS
from benchmarks.crash_starter import Starter
from tests.support.chat_server import ChatServer
from tests.support.samples import LABELS
from tests.support.server import Server
from tests.support.text_models import tiny_model


def crash_repeatedly(folder, kills, seed, phases=tuple(PHASES)):
    """Return counts of kills and answers. Raise an error if anything is lost or stuck."""
    settings = {
        "extra_views": "auto",
        "text_model": tiny_model(folder / "first", WORDS),
        "second_text_model": tiny_model(folder / "second", LABELS + WORDS, seed=1),
    }
    chat = ChatServer()
    server = Server(folder, llm_url=chat.url, **settings)
    with chat.listen(0.1), Starter(server), server:
        harness = Harness(server, chat)
        for number, phase in zip(range(kills), itertools.cycle(phases)):
            start, earlier = time.monotonic(), {*harness.rows}
            harness.random.seed(seed + number)
            try:
                is_inside = PHASES[phase](harness)
                harness.check()
                # Each pool lives through one more kill than its own.
                for pool in earlier & harness.rows.keys():
                    harness.delete(pool)
            except BaseException as error:
                error.add_note(f"Failed in --phase {phase} --seed {seed + number}. See {folder}.")
                raise
            harness.counts[f"kills for {phase}"] += 1
            harness.counts[f"kills inside {phase}"] += is_inside
            where, seconds = "inside" if is_inside else "outside", time.monotonic() - start
            print(f"{number + 1} of {kills}: {where} {phase}, {seconds:.1f} s", flush=True)
    return harness.counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kills", type=int, nargs="?", default=100)
    parser.add_argument("--seed", type=int, default=1, help="Each further kill takes the next.")
    parser.add_argument(
        "--phase", action="append", choices=PHASES, help="By default all take turns."
    )
    given = parser.parse_args()
    folder, phases = Path(tempfile.mkdtemp(prefix="crashes-")), given.phase or PHASES
    os.environ["TMPDIR"] = str(folder)  # A killed Python leaves the folder of its sockets there.
    # Where Python is told to keep no bytecode, each start would compile all of it again.
    compileall.compile_dir(Path(__file__).parents[1] / "app", quiet=1)
    counts = crash_repeatedly(folder, given.kills, given.seed, phases)
    shutil.rmtree(folder, ignore_errors=True)  # After a failure it stays.
    print("\n| Phase | Kills | Inside its work |\n| --- | --- | --- |")
    for phase in dict.fromkeys(phases):
        kills, inside = (counts.pop(f"kills {word} {phase}", 0) for word in ("for", "inside"))
        print(f"| {phase} | {kills} | {inside} |")
    print("\nNothing lost, nothing stuck:", ", ".join(f"{n:,} {it}" for it, n in counts.items()))


if __name__ == "__main__":
    main()
