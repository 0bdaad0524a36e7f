"""A server, as one user sees it."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from fewlabel import frames, sources
from fewlabel.error import Error
from fewlabel.label_values import key_of, listed, name_of
from fewlabel.pool import Pool, miscounted


class Client:
    """The server at `url`, for the holder of `token`.

    Progress is shown in a terminal and in a notebook, unless `progress` says otherwise.
    """

    def __init__(self, url: str, token: str, *, progress: bool | None = None) -> None:
        # The libraries for HTTP would take most of the time of `import fewlabel`.
        from fewlabel.connection import Connection

        self._connection = Connection(url, token, progress)

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the connection, and stop the server if `local()` started it."""
        self._connection.close()

    @property
    def url(self) -> str:
        return self._connection.url

    def create_pool(self, data: Any, *, wait: bool = True, **options: Any) -> Pool:
        """Upload a frame, a list of dicts or a path with any pool options, and prepare it.

        Unless you say otherwise, annotators are `fallible` and known labels are checked.
        """
        data = sources.settled(data)
        options = _with_defaults(data, options)
        with sources.form_of(data, options) as form:
            view = self._connection.upload("/pools", form.files, form.fields)
        pool = Pool(self._connection, view)
        if form.rows not in (None, view["rows"]):
            pool.delete()
            raise miscounted(form, view["rows"])
        pool._remember(data, options.get("labels", ()), view["options"].get("label_column"))
        if wait:
            pool._await_preparation()
        return pool

    def preview(self, data: Any, **options: Any) -> dict[str, Any]:
        """How `create_pool` would read the rows. Nothing is stored."""
        data = sources.settled(data)
        with sources.form_of(data, _with_defaults(data, options)) as form:
            return dict(self._connection.upload("/previews", form.files, form.fields))

    def import_archive(self, path: str | os.PathLike[str], *, wait: bool = True) -> Pool:
        """Make a pool from the `archive.zip` of another."""
        with sources.form_of(sources.settled(os.fspath(path)), {}) as form:
            pool = Pool(self._connection, self._connection.upload("/archives", form.files, {}))
        if wait:
            pool._await_preparation()
        return pool

    def pools(self) -> list[Pool]:
        return [Pool(self._connection, view) for view in self._connection.items("/pools")]

    def pool(self, which: int | str) -> Pool:
        """The pool with this id or this name."""
        if not isinstance(which, str):
            return Pool(self._connection, self._connection.call("GET", f"/pools/{which}"))
        named = [view for view in self._connection.items("/pools") if view["name"] == which]
        if not named:
            raise Error(f"You have no pool named {which!r}. pools() lists those you have.", 404)
        if len(ids := [view["id"] for view in named]) > 1:
            raise Error(f"The pools {ids} are all named {which!r}. Give the id of one.")
        return Pool(self._connection, named[0])

    def add_user(
        self, name: str, *, role: str = "annotator", pools: Iterable[Pool | int] = ()
    ) -> dict[str, Any]:
        """A new user, with their `token` and a one-time `invite_url`, which come only here."""
        ids = [each.id if isinstance(each, Pool) else each for each in listed(pools)]
        return dict(self.request("POST", "/users", {"name": name, "role": role, "pools": ids}))

    def request(
        self, method: str, path: str, json: Any = None, *, params: Mapping[str, Any] | None = None
    ) -> Any:
        """Call any route under `/api/v1`, and return its JSON or its bytes."""
        if not path.startswith("/") or path.startswith("//"):  # The token stays with this server.
            raise ValueError(f"The path must be like /pools/1/shares, not {path!r}.")
        path = path.removeprefix("/api/v1")
        return self._connection.call(method.upper(), path, frames.plain(json), params)


def _with_defaults(data: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """What the upload page chooses too. The server's defaults are those of its first release."""
    options = {name: value for name, value in given.items() if value is not None}
    options.setdefault("annotators", "fallible")
    if "labels" in options:
        options["labels"] = listed(options["labels"])
    if "label_column" not in options:
        return options
    if "find" not in options and str(options.get("strategy", "auto")).strip().lower() == "auto":
        options.setdefault("check_imported", True)
    if frames.is_frame(data) and "labels" not in options and not options.get("multi_label"):
        name = sources.plain_options({"label_column": options["label_column"]}, data)
        column = frames.column_of(data, name["label_column"])
        if column is not None and column.dtype == "category":
            # A category that no row has yet is a label too.
            labels = {key_of(name_of(it)): it for it in column.cat.categories}
            options["labels"] = [label for key, label in labels.items() if key]
    return options
