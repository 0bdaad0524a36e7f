"""A pool on a server."""

import dataclasses
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

from fewlabel import frames, results, sources, waiting
from fewlabel.certificate import Certificate
from fewlabel.error import Error
from fewlabel.label_values import LabelValues, key_of, listed, name_of
from fewlabel.query import Query, choice_of, fields_of
from fewlabel.waiting import View

if TYPE_CHECKING:
    import pandas

    from fewlabel.connection import Connection

_EXPORTS = (".csv", ".jsonl", ".xlsx", ".parquet", ".ris", ".zip")
_PREDICTIONS = (".csv", ".jsonl", ".xlsx")
_DOWNLOADS = ("model.zip", "archive.zip", "evidence.zip", "answers.csv", "changes.csv")
# A loop that never answers would otherwise get the same query for ever.
_MOST_IGNORED = 20
_WAITING = {
    "computing": "Choosing the next row",
    "others": "Waiting for the rows that other annotators hold",
    "admin": "Waiting for an admin, who has to change the pool's settings or answers",
}


class Pool:
    """Rows that are being labeled. Each property asks the server, so none is out of date."""

    def __init__(self, connection: "Connection", view: Mapping[str, Any]) -> None:
        self.id: int = view["id"]
        self._connection, self._path, self._name = connection, f"/pools/{self.id}", view["name"]
        self._labels = LabelValues()
        self._frames: list[Any] = []  # those that the rows came from, if all came from frames

    def __repr__(self) -> str:
        return f"Pool(id={self.id}, name={self._name!r})"

    @property
    def info(self) -> dict[str, Any]:
        """The pool object of the REST API: status, counts, estimate, warnings, options."""
        view: View = self._connection.call("GET", self._path)
        self._name = view["name"]
        return view

    @property
    def labels(self) -> list[Any]:
        return [self._labels.value(label["name"]) for label in self.info["labels"]]

    @property
    def done(self) -> str | None:
        """Why nothing is left to label: "certified", "budget" or "exhausted". Until then, None."""
        done: str | None = self.info["done"]
        return done

    @property
    def certificate(self) -> Certificate | None:
        if (found := self.info["certificate"]) is None:
            return None
        return Certificate(**{it.name: found[it.name] for it in dataclasses.fields(Certificate)})

    @property
    def url(self) -> str:
        """A new link to the labeling page. It logs in as you, once and within ten minutes."""
        link = self._connection.call("POST", "/login-links", repeatable=True)
        return f"{self._connection.url}{link['path']}?next={self._path}/label"

    def queries(self, *, timeout: float | None = None) -> Iterator[Query]:
        """The rows to answer, one at a time, until the pool is done.

        It waits when it must, and raises `TimeoutError` if one wait passes `timeout` seconds.
        """
        last, ignored = None, 0
        while found := self._next_queries(timeout):
            query = Query(self._connection, self._labels, found[0])
            ignored = ignored + 1 if last and last.id == query.id and not last._is_touched else 0
            if ignored == _MOST_IGNORED:
                raise Error(
                    "The next row depends on this one's answer. Call answer() or skip() on each "
                    "query before you take the next."
                )
            yield (last := query)

    def history(self) -> Iterator[tuple[Query, Any]]:
        """Your own queries with their answers, newest first. A skip's answer is None."""
        read = self._label_reader()
        for item in self._connection.items(f"{self._path}/history"):
            yield Query(self._connection, self._labels, item), read(item, "label")

    def wait(
        self, until: Literal["done", "ready", "audited"] = "done", *, timeout: float | None = None
    ) -> None:
        """Wait until labeling is done, until the pool is prepared, or until no audit runs."""
        ends: dict[str, Callable[[View], object]] = {
            "done": lambda view: view["done"],
            "ready": waiting.is_ready,
            "audited": self._is_audited,
        }
        if until not in ends:
            raise ValueError(f"until must be 'done', 'ready' or 'audited', not {until!r}.")
        self._await(ends[until], timeout)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Path:
        """Save every row with its label, in the format that the path's suffix names.

        The options are the export routes': `details`, `verbatim` and `labeling`.
        """
        target = Path(path).expanduser()
        self._export(_suffix(target, _EXPORTS), target, options)
        return target

    def to_records(self, **options: Any) -> list[dict[str, Any]]:
        """Every row with its label, as a dict."""
        with _scratch_file() as file:
            self._export(".jsonl", file, options)
            return list(results.records(file, self._labels))

    def to_pandas(
        self, frame: "pandas.DataFrame | None" = None, **options: Any
    ) -> "pandas.DataFrame":
        """Every row with its label. If the pool came from a frame, this is that frame extended.

        A pool that was opened anew has no frame, so pass it. Its rows are checked against the pool.
        """
        pandas = _pandas()
        if frame is not None and (frame := frames.snapshot(frame)) is None:
            raise TypeError("frame must be the pandas frame that the pool was made from.")
        label_column = self.info["options"].get("label_column")
        if frame is not None:
            self._learn_labels(frame, label_column)
        with _scratch_file() as file:
            self._export(".jsonl", file, options)
            try:
                if frame is not None or self._frames:
                    parts = self._frames if frame is None else [frame]
                    whole = parts[0] if len(parts) == 1 else pandas.concat(parts)
                    known = self._known_labels(label_column, parts[0])
                    return results.joined(whole, results.records(file, self._labels), known)
            except results.Mismatch as error:
                if frame is not None:
                    raise ValueError(f"{error} Pass the pool's own rows, in order.") from None
                warnings.warn(f"{error} These are the pool's rows, with a new index.", stacklevel=2)
            return results.new_frame(results.records(file, self._labels))

    def predict(
        self,
        data: Any,
        output: str | os.PathLike[str] | None = None,
        *,
        details: bool = False,
        verbatim: bool = False,
        **options: Any,
    ) -> Any:
        """Label new rows without storing them. No certificate covers them.

        A frame gives a frame, and anything else a list of dicts, unless they go to `output`.
        """
        data, target = sources.settled(data), None if output is None else Path(output).expanduser()
        suffix = ".jsonl" if target is None else _suffix(target, _PREDICTIONS)
        params = {"format": suffix[1:], "details": details, "verbatim": verbatim}
        view = self._await(waiting.is_ready)
        with sources.form_of(data, options) as form, _scratch_file() as file:
            headers = self._connection.download(
                f"{self._path}/predictions", target or file, params, form.files, form.fields
            )
            for warning in json.loads(headers.get("fewlabel-warnings", "[]")):
                warnings.warn(warning, stacklevel=2)
            if target is not None:
                return target
            rows = results.records(file, self._labels)
            if not frames.is_frame(data):
                return list(rows)
            return results.joined(data, rows, self._known_labels(view["options"]["label_column"]))

    def download(self, name: str, path: str | os.PathLike[str] | None = None) -> Path:
        """Save model.zip, archive.zip, evidence.zip, answers.csv or changes.csv."""
        if name not in _DOWNLOADS:
            raise ValueError(f"There is no download {name!r}. Choose from {', '.join(_DOWNLOADS)}.")
        route, target = f"{self._path}/{name}", Path(path or name).expanduser()
        if name == "evidence.zip":
            route = f"/audits/{self._certifying_audit()}/{name}"
        self._connection.download(route, target := target / name if target.is_dir() else target)
        return target

    def rows(self, *, label: Any = None, **filters: Any) -> Iterator[dict[str, Any]]:
        """The rows that match the filters of `GET /pools/{id}/rows`, with their labels."""
        if filters.keys() & {"limit", "cursor"}:
            raise TypeError("rows() turns the pages itself. Use itertools.islice for a few rows.")
        read = self._label_reader()
        filters |= {} if label is None else {"label_id": self._label_id(label)}
        for item in self._connection.items(f"{self._path}/rows", frames.plain(filters)):
            labels = {field: read(item, field) for field in ("label", "machine_label")}
            yield item | labels | {"fields": fields_of(item)}

    def append(self, data: Any, *, wait: bool = True, **options: Any) -> None:
        """Add rows, which prepares the pool anew."""
        data = sources.settled(data)
        with sources.form_of(data, options) as form:
            view = self._connection.upload(f"{self._path}/rows", form.files, form.fields)
        added = view["last_append"]
        if added and form.rows not in (None, added["rows"]):
            self._connection.call("DELETE", f"{self._path}/rows", params={"start": added["start"]})
            raise miscounted(form, added["rows"])
        if frames.is_frame(data) and self._frames:
            self._frames.append(data)
        self._learn_labels(data, view["options"].get("label_column"))
        if wait:
            self._await_preparation()

    def update(self, **options: Any) -> None:
        """Change options, keeping every answer. None restores a default."""
        if options.get("probabilities") is not None:
            if len(options) > 1:  # Two requests could leave one done and the other refused.
                raise ValueError("Give probabilities in a call of their own.")
            with sources.array_file(options["probabilities"]) as file:
                self._connection.upload(f"{self._path}/probabilities", {"file": file}, {}, "PUT")
            return
        changes = sources.plain_options(options, self._frames[0] if self._frames else None)
        self._connection.call("PATCH", self._path, changes)

    def audit(self, size: int) -> None:
        """Freeze the labeling and start an audit of this size. Its rows come as queries."""
        self._connection.call("POST", f"{self._path}/audits", {"size": frames.plain(size)})

    def rule(self, row: int, label: Any) -> None:
        """Label one row above any annotator's answer. None takes the ruling back."""
        method, body = ("DELETE", None) if label is None else ("PUT", choice_of(label))
        self._connection.call(method, f"{self._path}/rows/{row}/label", body)

    def bulk_label(self, rows: Iterable[int], label: Any, *, remove: bool = False) -> None:
        """Give the rows at these positions a bulk label. None clears it.

        With `multi_label`, one label is added, or with `remove` taken out. A list is the whole set.
        """
        positions = frames.plain(listed(rows))
        if any(type(position) is not int for position in positions):
            raise TypeError("rows must be positions. For a mask, use numpy.flatnonzero(mask).")
        choice = {"clear": True} if label is None else choice_of(label)
        choice |= {"remove": True} if remove else {}
        self._connection.call("POST", f"{self._path}/bulk-labels", {"rows": positions} | choice)

    def add_label(self, label: Any, description: str = "") -> None:
        body = {"name": self._labels.learn(label), "description": description}
        self._connection.call("POST", f"{self._path}/labels", body)

    def rename_label(self, label: Any, to: Any) -> None:
        self._connection.call("PATCH", self._label_path(label), {"name": self._labels.learn(to)})

    def merge_label(self, label: Any, into: Any) -> None:
        """Move a label's answers to another, and remove it."""
        body = {"into": self._label_id(into)}
        self._connection.call("POST", f"{self._label_path(label)}/merge", body)

    def split_label(self, label: Any, into: Iterable[Any]) -> None:
        """Put new labels in its place. Its answered rows are asked again."""
        body = {"into": [self._labels.learn(part) for part in listed(into)]}
        self._connection.call("POST", f"{self._label_path(label)}/split", body)

    def delete(self) -> None:
        """Delete the pool and its answers, for good."""
        self._connection.call("DELETE", self._path)

    def _next_queries(self, timeout: float | None) -> list[View]:
        pause = waiting.pauses(timeout)
        with self._connection.progress() as progress:
            while True:
                # A repeat returns the query that the caller holds already.
                reply = self._connection.call("POST", f"{self._path}/queries", repeatable=True)
                if reply["queries"] or reply["done"]:
                    return list(reply["queries"])
                if (view := waiting.unless_failed(self.info))["status"] == "ready":
                    progress.show(_WAITING.get(reply["waiting"], "Waiting"))
                else:
                    progress.show(*waiting.progress_of(view))
                pause(f"a query ({reply['waiting']})", reply["retry_after"] or 1)

    def _await(self, is_over: Callable[[View], object], timeout: float | None = None) -> View:
        pause = waiting.pauses(timeout)
        with self._connection.progress() as progress:
            while not is_over(view := self.info):
                progress.show(*waiting.progress_of(waiting.unless_failed(view)))
                pause(f"the pool ({waiting.progress_of(view)[0]})", 1)
        return view

    def _is_audited(self, view: View) -> bool:
        audits = self._connection.items(f"{self._path}/audits")
        if all(audit["status"] != "running" for audit in audits):
            return True
        if view["done"] == "budget":
            raise Error("The budget is spent, and the audit has not ended. Raise the budget.")
        return False

    def _certifying_audit(self) -> int:
        """A certificate has its audit's number in the pool, while routes take its id."""
        if (certificate := self.info["certificate"]) is None:
            raise Error("The pool has no certificate yet, and so no evidence. Label on.")
        audits = self._connection.items(f"{self._path}/audits")
        return next(int(it["id"]) for it in audits if it["number"] == certificate["audit"])

    def _await_preparation(self) -> None:
        view = self._await(waiting.is_ready)
        self._connection.progress().say(f"Warning: {warning}" for warning in view["warnings"])

    def _export(self, suffix: str, target: Path, options: Mapping[str, Any]) -> None:
        self._await(lambda it: it["status"] != "preparing")
        headers = self._connection.download(f"{self._path}/export{suffix}", target, options)
        if pending := int(headers.get("fewlabel-pending-rows", 0)):
            warnings.warn(f"The export lacks {pending:,} rows that are not prepared.", stacklevel=3)

    def _remember(self, data: Any, labels: Iterable[Any], label_column: str | None) -> None:
        self._frames = [data] if frames.is_frame(data) else []
        for label in labels:
            self._labels.learn(label)
        self._learn_labels(data, label_column)

    def _learn_labels(self, data: Any, label_column: str | None) -> None:
        found: Iterable[Any] = ()
        if frames.is_frame(data) and (column := frames.column_of(data, label_column)) is not None:
            found = frames.labels_in(column)
        elif isinstance(data, list) and label_column:
            cells = (row.get(label_column) for row in data if isinstance(row, Mapping))
            found = (it for cell in cells for it in listed(frames.plain(cell)) if it is not None)
        for label in found:
            if not isinstance(label, str | list | dict):
                self._labels.learn(label)

    def _known_labels(self, label_column: str | None, *others: Any) -> Any:
        """The column whose dtype the labels should get, if a frame has it."""
        columns = (frames.column_of(frame, label_column) for frame in (*others, *self._frames))
        return next((column for column in columns if column is not None), None)

    def _names_by_id(self) -> dict[int, str]:
        return {label["id"]: label["name"] for label in self.info["labels"]}

    def _label_reader(self) -> Callable[[View, str], Any]:
        """Reads an item's `label` or `machine_label`. With `multi_label` each is a list."""
        is_multi, names = self.info["options"].get("multi_label"), dict[int, str]()

        def value(label_id: int) -> Any:
            if label_id not in names:  # Also for a label that was added meanwhile.
                names.update(self._names_by_id())
            return self._labels.value(names.get(label_id))

        def read(item: View, field: str) -> Any:
            if (found := item[f"{field}_ids" if is_multi else f"{field}_id"]) is None:
                return None
            return [value(each) for each in found] if is_multi else value(found)

        return read

    def _label_id(self, label: Any) -> int:
        names = self._names_by_id()
        for label_id, name in names.items():
            if key_of(name) == key_of(name_of(label)):
                return label_id
        raise Error(f"This pool has no label {label!r}. It has {list(names.values())!r:.500}.")

    def _label_path(self, label: Any) -> str:
        return f"{self._path}/labels/{self._label_id(label)}"


def miscounted(form: sources.Form, found: int) -> Error:
    return Error(
        f"{form.rows:,} rows were sent, but the server read {found:,}, so their labels would not "
        "line up. Nothing was kept. Flatten nested rows, or send them as a frame."
    )


def _suffix(path: Path, known: tuple[str, ...]) -> str:
    if (suffix := path.suffix.lower()) not in known:
        raise ValueError(f"{path.name!r} names no format. End it in one of {', '.join(known)}.")
    return suffix


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(prefix="fewlabel-") as folder:
        yield Path(folder, "rows.jsonl")


def _pandas() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("to_pandas() needs pandas. Install it, or use to_records().") from error
    return pandas
