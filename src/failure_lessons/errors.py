"""The errors that a user can act on. The CLI prints each as one line, and exits with 2."""

import errno
import os
from contextlib import suppress

_FREE_SPACE = "Free some space and try again."
_FIX_PERMISSIONS = "Check the permissions of the file and its folder, and try again."
_NEXT_STEPS = {
    errno.ENOSPC: _FREE_SPACE,
    errno.EDQUOT: _FREE_SPACE,
    errno.EFBIG: "Raise the limit on a file's size and try again.",
    errno.EACCES: _FIX_PERMISSIONS,
    errno.EPERM: _FIX_PERMISSIONS,
    errno.EROFS: "Run the command in a writable checkout.",
}


class LessonsError(Exception):
    """Bad usage or input. The message is one line: the cause, then the next step."""


class UnreadablePageError(LessonsError):
    """A page of lessons cannot be read, so any result would be incomplete."""

    def __init__(self, path: str, why: str) -> None:
        super().__init__(f"{path} cannot be read: {why}.")


class NoSpaceError(LessonsError):
    """A disk is full. `place` names it for the user, as in "the temporary directory"."""

    def __init__(self, place: str) -> None:
        super().__init__(f"no space is left on the disk of {place}. {_FREE_SPACE}")


def describe(error: OSError) -> str:
    """Return one line for an error of the operating system: the cause, the file, the next step."""
    step = next_step(error, "Fix that and try again.")
    if not error.filename:
        return f"{error.strerror}. {step}"
    name = str(error.filename)
    with suppress(OSError):  # the current directory may have been deleted
        name = name.removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
    return f"{error.strerror} ({name}). {step}"


def next_step(error: OSError, otherwise: str) -> str:
    """Return what the user can do about `error`, or `otherwise` if we know of nothing."""
    if error.errno is None:
        return otherwise
    return _NEXT_STEPS.get(error.errno, otherwise)
