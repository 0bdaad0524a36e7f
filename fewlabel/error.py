"""The client's one error."""


class Error(Exception):
    """The server refused a request, or could not be reached or started.

    `detail` names the cause and the cure. `status` is the HTTP status, if the server replied.
    `reason` is one word for why an answer or an undo was refused.
    """

    def __init__(self, detail: str, status: int | None = None, reason: str | None = None) -> None:
        super().__init__(detail)
        self.detail, self.status, self.reason = detail, status, reason
