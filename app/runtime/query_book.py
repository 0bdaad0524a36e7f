"""A pool's queries in memory, so that a command has no need to read the database."""

from collections.abc import Iterable, Iterator

from app.store.query_records import QueryRecord


class QueryBook:
    def __init__(self, stored: Iterable[QueryRecord]) -> None:
        self._by_id: dict[int, QueryRecord] = {}
        self._ids_by_row: dict[int, list[int]] = {}
        # Each of these is by id.
        self.open: dict[int, QueryRecord] = {}
        self.skipped: dict[int, QueryRecord] = {}
        self.wanting_second: dict[int, QueryRecord] = {}
        for query in stored:
            self.put(query)

    def __getitem__(self, query_id: int) -> QueryRecord:
        return self._by_id[query_id]

    def __contains__(self, query_id: int) -> bool:
        return query_id in self._by_id

    def __iter__(self) -> Iterator[QueryRecord]:
        return iter(self._by_id.values())

    def of_row(self, row: int) -> list[QueryRecord]:
        """Oldest first."""
        return [self._by_id[query_id] for query_id in self._ids_by_row.get(row, ())]

    def put(self, query: QueryRecord) -> None:
        """Add or replace a query. Commands use `Change.save`, which also has it stored."""
        if query.id not in self._by_id:
            self._ids_by_row.setdefault(query.row, []).append(query.id)
        self._by_id[query.id] = query
        for index, belongs in (
            (self.open, query.state == "open"),
            (self.skipped, query.state == "skipped"),
            (self.wanting_second, query.wants_second),
        ):
            if belongs:
                index[query.id] = query
            else:
                index.pop(query.id, None)
