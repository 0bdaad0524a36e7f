"""Read from /proc what a server uses, together with all the processes below it. Linux only."""

import threading
import time
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path


def family(pid):
    """The folders in /proc of a process and of all below it."""
    found = [Path(f"/proc/{pid}")]
    for process in found:
        with suppress(OSError):  # It has ended meanwhile.
            for listed in process.glob("task/*/children"):
                found += [Path(f"/proc/{child}") for child in listed.read_text().split()]
    return found


def _total(pid, file, read):
    total = 0
    for process in family(pid):
        with suppress(OSError, IndexError):  # It has ended meanwhile.
            total += read((process / file).read_text())
    return total


def _megabytes(pid, file, field):
    return _total(pid, file, lambda text: int(text.split(f"{field}:")[1].split()[0])) / 1024


def resident_megabytes(pid):
    """Pages that the processes share count once."""
    return _megabytes(pid, "smaps_rollup", "Pss")


def held_megabytes(pid):
    """The pages of mapped files do not count, since the system can drop them."""
    return _megabytes(pid, "status", "RssAnon")


def allocated_megabytes(pid):
    """What Linux counts toward RLIMIT_DATA, used or not. Mapped files do not count."""
    return _megabytes(pid, "status", "VmData")


def cpu_seconds(pid):
    def ticks(text):
        return sum(map(int, islice(text.rpartition(")")[2].split(), 11, 15)))

    return _total(pid, "stat", ticks) / 100


@contextmanager
def watching(megabytes, pid, period=0.1):
    """Yield a list that gets a reading of `megabytes` now, and another in each period."""
    readings, over = [megabytes(pid)], threading.Event()

    def watch():
        while not over.wait(period):
            readings.append(megabytes(pid))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        over.set()


@contextmanager
def step(what, server, megabytes, period=0.1):
    """Print the time and the memory that a server needs for what the block does."""
    pid = server.process.pid
    start, cpu = time.perf_counter(), cpu_seconds(pid)
    with watching(megabytes, pid, period) as sizes:
        yield
    seconds, cpu, peak = time.perf_counter() - start, cpu_seconds(pid) - cpu, max(sizes)
    memory = f"at most {peak:,.0f} MB, which is {peak - sizes[0]:,.0f} MB more than before"
    print(f"{what}: {seconds:,.0f} s, {cpu:,.0f} CPU s, {memory}", flush=True)
