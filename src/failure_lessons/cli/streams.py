"""Standard streams that may be closed. A command's work and exit code do not depend on a reader."""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import Any

# Windows reports a closed pipe as EINVAL.
_UNREAD = (errno.EPIPE, errno.EINVAL, errno.EBADF)


class _Outlet(io.FileIO):
    """After a write has failed, the rest is dropped."""

    _broken = False

    def write(self, data: Any, /) -> int:
        if not self._broken:
            try:
                return super().write(data)
            except OSError as error:
                self._broken = True
                # A result that is lost to a full disk is an error. Stderr has nowhere to say so.
                if error.errno not in _UNREAD and self.name == "standard output":
                    raise OSError(error.errno, error.strerror, self.name) from None
        return len(data)


def prepare() -> None:
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    sys.stdout = _forgiving(sys.stdout, "standard output")
    sys.stderr = _forgiving(sys.stderr, "standard error")


def _forgiving(stream: Any, name: str) -> Any:
    if stream is None:
        return open(os.devnull, "w", errors="backslashreplace")  # noqa: PTH123
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():  # a Windows console is no ordinary file
        stream.reconfigure(errors="backslashreplace")
        return stream
    outlet = _Outlet(stream.fileno(), "w", closefd=False)
    outlet.name = name
    return io.TextIOWrapper(
        io.BufferedWriter(outlet), stream.encoding, "backslashreplace", line_buffering=True
    )
