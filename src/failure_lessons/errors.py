"""The errors that a user can act on."""


class LessonsError(Exception):
    """Bad usage or input. The message is one line: the cause, then the next step."""
