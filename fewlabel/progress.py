"""One line that says what the client is waiting for, in a terminal or a notebook."""

import shutil
import sys
import time
from collections.abc import Iterable
from typing import Any, Self

# Short waits show nothing, and long ones are redrawn only so often.
QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.2


class Progress:
    """Use it in a `with`, which removes the line again. `wanted=None` asks if anyone is looking."""

    def __init__(self, wanted: bool | None) -> None:
        self._notebook = _notebook()
        self._terminal = self._notebook is None and sys.stderr is not None and sys.stderr.isatty()
        self._is_on = bool(self._notebook or self._terminal) if wanted is None else wanted
        self._due = time.monotonic() + QUIET_SECONDS
        self._shown = ""
        self._display: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._draw("")

    def show(self, text: str, fraction: float | None = None, *, at_once: bool = False) -> None:
        """`at_once` is for the last word before a wait that cannot be followed."""
        if not self._is_on or (time.monotonic() < self._due and not at_once):
            return
        if fraction is not None:
            filled = round(20 * min(fraction, 1))
            text = f"[{'#' * filled:<20}] {min(fraction, 1):4.0%} {text}"
        if text != self._shown:
            self._draw(_printable(text))
        self._due = time.monotonic() + REDRAW_SECONDS

    def say(self, lines: Iterable[str]) -> None:
        """Lines that stay."""
        if self._is_on:
            for line in lines:
                print(_printable(line), file=sys.stderr)

    def _draw(self, text: str) -> None:
        if self._notebook and self._display:
            self._display.update({"text/plain": text}, raw=True)
        elif self._notebook:
            self._display = self._notebook({"text/plain": text}, raw=True, display_id=True)
        elif self._terminal:
            text = text[: shutil.get_terminal_size().columns - 1]
            blank = " " * len(self._shown)
            print(f"\r{blank}\r{text}", end="", file=sys.stderr, flush=True)
        elif text:
            print(text, file=sys.stderr, flush=True)
        self._shown = text


def _notebook() -> Any:
    """IPython's `display`, if this is a notebook's kernel."""
    ipython: Any = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return ipython.display.display if hasattr(shell, "kernel") else None


def _printable(text: str) -> str:
    """A warning can quote a cell, whose control characters a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
