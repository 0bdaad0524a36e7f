"""A row that is put to an annotator."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fewlabel.label_values import LabelValues, is_several, listed, name_of

if TYPE_CHECKING:
    from fewlabel.connection import Connection


class Query:
    """`row` is the row's position, from 0, and `fields` has what annotators see of it, as text."""

    def __init__(
        self, connection: "Connection", labels: LabelValues, view: Mapping[str, Any]
    ) -> None:
        self.id: int = view["id"]
        self.row: int = view["row"]
        self.fields: dict[str, str] = fields_of(view)
        self._connection, self._labels = connection, labels
        self._image_url: str | None = view["image_url"]
        self._revision: int = view["revision"]
        self._newest_label_id: int | None = view.get("newest_label_id")
        self._is_touched = False

    def __repr__(self) -> str:
        return f"Query(row={self.row}, fields={self.fields!r:.200})"

    def answer(self, label: Any = None, *, new_label: Any = None) -> None:
        """Give the row a label, or with `multi_label` a list of them. Answer again to correct it.

        With `open_labels`, `new_label` adds a label, or a list of them, and answers with it.
        """
        self._is_touched = True
        body = {} if label is None and new_label is not None else choice_of(label)
        if new_label is not None:
            learn, is_list = self._labels.learn, is_several(new_label)
            body["new_label"] = list(map(learn, listed(new_label))) if is_list else learn(new_label)
        if self._newest_label_id is not None:
            body["newest_label_id"] = self._newest_label_id
        self._revise("PUT", body)

    def skip(self, note: str | None = None) -> None:
        """Leave the row to someone else."""
        self._revise("PUT", {"skip": True, "note": note})

    def undo(self) -> None:
        """Take back the answer or the skip, so that the query comes again."""
        self._revise("DELETE", {})

    def release(self) -> None:
        """Give an unanswered query back now, and not only when its lease ends."""
        self._is_touched = True
        self._connection.call("DELETE", f"/queries/{self.id}/lease", repeatable=True)

    def image(self) -> bytes | None:
        """The row's picture as the content of a file, if it has one."""
        if self._image_url is None:
            return None
        content: bytes = self._connection.call("GET", self._image_url.rpartition("/api/v1")[2])
        return content

    def _revise(self, method: str, body: dict[str, Any]) -> None:
        """By the revision, the server knows a repeat from news, and refuses one that comes late."""
        self._is_touched = True
        body |= {"revision": self._revision}
        outcome = self._connection.call(method, f"/queries/{self.id}/answer", body, repeatable=True)
        self._revision = outcome["revision"]


def fields_of(view: Mapping[str, Any]) -> dict[str, str]:
    return {field["name"]: field["value"] for field in view["fields"]}


def choice_of(label: Any) -> dict[str, Any]:
    if is_several(label):
        return {"labels": [name_of(each) for each in listed(label)]}
    return {"label": name_of(label)}
