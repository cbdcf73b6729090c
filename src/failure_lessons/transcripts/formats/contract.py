"""What a format tells the registry."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from failure_lessons.transcripts.events import Event
from failure_lessons.transcripts.formats.fields import Record
from failure_lessons.transcripts.formats.source import Source


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Source], Iterator[Event]]
    #: Whether one of a file's first JSON objects is of this format. It may raise `Malformed`.
    owns_record: Callable[[Record], bool] = lambda record: False
    #: Whether the start of a file that is not JSON is.
    owns_text: Callable[[str], bool] = lambda text: False
    #: Where the file is, if a directory can stand for it.
    inside: tuple[str, ...] = ()
