"""Errors that a user can act on. The message names the cause and the cure."""


class Problem(Exception):
    """Base of every error that is shown to a user, with the HTTP status that it maps to."""

    status = 500


class Unauthorized(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413


class Invalid(Problem):
    status = 422


class TooFrequent(Problem):
    status = 429


class Unavailable(Problem):
    status = 503


class StorageFull(Problem):
    status = 507
