"""What an audit knows at one moment. The server and `fewlabel verify` both work from this."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from app.arrays import UNKNOWN, Bools, Ints
from app.learners.knowledge import Opinion


class Basis(IntEnum):
    """How the bound accounts for a row's label."""

    AUDITED = 0  # The draws speak for it.
    ON_TRUST = 1  # It counts as right, because a person's word is final for it.
    ASSUMED_WRONG = 2


@dataclass(frozen=True)
class Standing:
    # The draws that count, in order; whether each counts as wrong; and the label that people gave
    # it, which is UNKNOWN if it could be any.
    drawn: Ints
    wrong: Bools
    said: Ints
    # Every row that is not simply audited under its frozen label, with its label in the export.
    listed: Ints
    final: Ints
    basis: Ints
    corrected: Bools  # Whether the audit drew that row, and an answer put its label right.
    # If the draws were asked out of turn, this is their order, with those that were not asked.
    order: Ints | None = None


def said_instead(frozen: int, final: int, heard: Iterable[Opinion]) -> int:
    """The label of a draw that counts as wrong, if all that was ever said of it leaves just one."""
    others = {said.answer for said in heard} - {frozen, UNKNOWN}
    return final if others == {final} else UNKNOWN
