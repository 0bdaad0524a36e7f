"""The rows of a pool that were sent to the LLM, and what came of each.

After an append is undone, a row's number may come to mean another row. A reply then goes by the
digest of its row's cells, so it serves again if those are appended again.
"""

import json
from collections.abc import Mapping
from functools import lru_cache, partial
from hashlib import blake2b

import numpy as np

from app.arrays import UNKNOWN
from app.definition.pool_definition import PoolDefinition
from app.errors import StorageFull, Unavailable
from app.learners.events import Predicted
from app.learners.hints import Hints
from app.runtime.preparer import PreparationRun
from app.services.llm.llm_asker import Reply
from app.services.pools import stored_rows
from app.services.pools.background_work import patiently
from app.store import llm_replies
from app.store.database import Database
from app.store.llm_replies import OUT, WAITING
from app.store.schema import LlmReply

SOURCE = "llm"
CACHED_ROWS = 64  # The examples are the same for row after row.


class ReplyBook:
    def __init__(
        self, database: Database, pool_id: int, definition: PoolDefinition, run: PreparationRun
    ) -> None:
        self._database, self._pool_id, self._definition = database, pool_id, definition
        self._run = run
        self.cells = lru_cache(CACHED_ROWS)(lambda row: patiently(run, partial(self._cells, row)))
        self.by_row: dict[int, LlmReply] = {}
        self.waiting: int | None = None  # the row that was refused, and is to be sent again
        self._removed: dict[str, LlmReply] = {}  # those whose rows are gone, by digest
        records = patiently(run, partial(llm_replies.of_pool, database, pool_id))
        self._count = len(records)
        for record in records:
            self._take_over(record)

    @property
    def sent(self) -> int:
        return self._count - (self.waiting is not None)

    def labels(self) -> dict[int, int]:
        """Today's class number for each row that got a label."""
        numbers = self._definition.labels.by_id  # A label that was split is no longer among them.
        return {r: numbers[e.label_id] for r, e in self.by_row.items() if e.label_id in numbers}

    def note(self, row: int, reply: Reply) -> None:
        if row not in self.by_row:
            place = {"pool_id": self._pool_id, "number": self._count}
            self.by_row[row] = LlmReply(**place, digest=self._digest(row))
            self._count += 1
        self.waiting = row if reply.outcome == WAITING else None
        self._save(self.by_row[row], **self._place(row), **reply._asdict())

    def recover(self, row: int) -> bool:
        """Give the row the reply that it had before it was removed, if there is one."""
        if row in self.by_row or (record := self._removed.pop(self._digest(row), None)) is None:
            return False
        self.by_row[row] = record
        self._save(record, **self._place(row))
        return True

    def _take_over(self, record: LlmReply) -> None:
        row, definition = record.row, self._definition
        is_there = row not in self.by_row and (
            record.undone_appends == definition.undone_appends
            or (row < definition.table.rows and record.digest == self._digest(row))
        )
        if record.outcome == OUT or (record.outcome == WAITING and not is_there):
            self._save(record, outcome="lost")  # It may have been paid for.
        if is_there:
            self.by_row[row] = record
            self.waiting = row if record.outcome == WAITING else self.waiting
        else:
            self._removed[record.digest] = record

    def _place(self, row: int) -> dict[str, int]:
        return {"row": row, "undone_appends": self._definition.undone_appends}

    def _save(self, record: LlmReply, **values: object) -> None:
        for name, value in values.items():
            setattr(record, name, value)
        save = partial(llm_replies.save, self._database, record)
        try:
            save()  # A reply is stored even if the run has been cancelled meanwhile.
        except (StorageFull, Unavailable):
            patiently(self._run, save)

    def _cells(self, row: int) -> list[str]:
        with self._database.session() as session:
            return stored_rows.cells(session, self._pool_id, self._definition, row)

    def _digest(self, row: int) -> str:
        """An append may add empty columns to a row, and may find its own in another order."""
        named = zip(self._definition.table.columns, self.cells(row), strict=True)
        filled = sorted(pair for pair in named if pair[1])
        return blake2b(json.dumps(filled).encode(), digest_size=16).hexdigest()


def unjoined(labels: Mapping[int, int], hints: Hints) -> dict[int, int]:
    if (joined := hints.predictions.get(SOURCE)) is None:
        return dict(labels)
    return {row: number for row, number in labels.items() if joined.best[row] == UNKNOWN}


def predicted(labels: Mapping[int, int]) -> Predicted:
    rows, numbers = np.array([*labels], np.int32), np.array([*labels.values()], np.int32)[:, None]
    return Predicted(SOURCE, rows, numbers, np.full(numbers.shape, np.nan, np.float32))
