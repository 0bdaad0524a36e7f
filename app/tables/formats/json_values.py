"""Streams the values of a JSON or JSON Lines file, each with the line on which it starts.

Python's own decoder parses each value. ijson cannot take its place: it respells numbers such as
1e-07, refuses the NaN that Python writes, and passes over a repeated key and half of an emoji.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, TextIO

from app.errors import Invalid
from app.tables.formats.text import has_surrogate, undecodable
from app.tables.formats.typed_cells import Numeral, too_deep
from app.tables.source import Source
from app.tables.wording import quoted

_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_PIECE = 2**18
# The longest token that can fail to parse only because a piece ends within it: \ud83d\ude00.
_CUT_TOKEN = 16
# Each value of a list takes far more memory than its few characters.
_COMMA_WEIGHT = 10


class _RepeatedKeyError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise _RepeatedKeyError(next(a for a, b in pairwise(keys) if a == b))
    return content


_DECODER = json.JSONDecoder(
    parse_float=Numeral, parse_int=Numeral, parse_constant=Numeral, object_pairs_hook=_object
)


class Scanner:
    """A window on the file that holds at least the value being read."""

    def __init__(self, source: Source, file: TextIO) -> None:
        self.source, self.file = source, file
        self.text, self.at, self.line = "", 0, 1
        self.is_fenced = False  # whether a Markdown code fence may end the file

    def _line_at(self, position: int) -> int:
        return self.line + self.text.count("\n", self.at, position)

    def _advance(self, position: int) -> None:
        self.line, self.at = self._line_at(position), position

    def _extend(self) -> bool:
        held, limits = len(self.text) - self.at, self.source.limits
        try:
            piece = self.file.read(max(_PIECE, min(held, limits.max_row_characters + 1 - held)))
        except UnicodeError:
            raise undecodable(self.source, self.line) from None
        self.text, self.at = self.text[self.at :] + piece, 0
        if has_surrogate(piece):
            bad = next(at for at, line in enumerate(self.text.split("\n")) if has_surrogate(line))
            raise undecodable(self.source, self.line + bad)
        return bool(piece)

    def _check_length(self, end: int) -> None:
        limits = self.source.limits
        weight = end - self.at + (_COMMA_WEIGHT - 1) * self.text.count(",", self.at, end)
        if weight > limits.max_row_characters:
            raise limits.refusal(
                "max_row_characters",
                f"The value on line {self.line:,} has too many characters "
                "(a long file must be a plain list of records, or JSON Lines)",
            )

    def peek(self) -> str:
        """The next character that is not a space; empty at the end of the file."""
        while True:
            space = _SPACE.match(self.text, self.at)
            assert space is not None
            self._advance(space.end())
            if self.is_fenced and self.text.startswith("`", self.at):
                self.at += 1
            elif self.at < len(self.text) or not self._extend():
                return self.text[self.at : self.at + 1]

    def skip(self, pattern: re.Pattern[str]) -> bool:
        """Passes over what the pattern matches at the start of the file, if it does."""
        self.peek()
        if found := pattern.match(self.text, self.at):
            self._advance(found.end())
        return found is not None

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self) -> tuple[int, Any]:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                line = self._line_at(error.pos)
                is_cut = error.pos > len(self.text) - _CUT_TOKEN or "Unterminated" in error.msg
                if is_cut:
                    self._check_length(len(self.text))
                if not (is_cut and self._extend()):
                    raise self.broken(error.msg.removesuffix(" at"), line) from None
            except RecursionError:
                raise too_deep(self.source, self.line) from None
            except _RepeatedKeyError as error:
                raise Invalid(
                    f"The record on line {self.line:,} has the key {quoted(str(error))} twice. "
                    "Rename or remove one."
                ) from None
            else:
                length, line = end - self.at, self.line
                self._check_length(end)
                # A number at the end of the window may go on in the next piece.
                if end <= len(self.text) - _CUT_TOKEN or not self._extend():
                    self._advance(self.at + length)
                    return line, value

    def broken(self, fault: str, line: int) -> Invalid:
        start = f", in the record that starts on line {self.line:,}" if line != self.line else ""
        return Invalid(
            f"Line {line:,} is not valid JSON{start}: {fault}. Correct or remove the record."
        )

    def elements(self) -> Iterator[tuple[int, Any]]:
        """The values of the list whose opening bracket was just taken."""
        while not self.take("]"):
            yield self.value()
            if not self.take(",") and self.peek() != "]":
                raise self.broken("Expecting ',' or ']'", self.line)

    def sequence(self) -> Iterator[tuple[int, Any]]:
        """The values up to the end of the file, as in JSON Lines."""
        while self.peek():
            yield self.value()
            self.take(",")
