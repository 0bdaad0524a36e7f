"""The tie between a server and the program that started it with `fewlabel.local()`."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress


class ParentProcess:
    """The program holds the other ends of standard input and output.

    Both are set aside here, so that no worker inherits them and no library prints into a pipe
    that nobody reads. On Windows, a read that waits on standard input would also block imports.
    """

    def __init__(self, gone: Callable[[], None]) -> None:
        """`gone` is called once the program closes its end, as it does however it ends."""
        lifeline, self._report = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        threading.Thread(target=_await_end, args=(lifeline, gone), daemon=True).start()

    def tell(self, line: str) -> None:
        os.write(self._report, f"{line}\n".encode())
        os.close(self._report)


def _await_end(lifeline: int, gone: Callable[[], None]) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
    gone()
