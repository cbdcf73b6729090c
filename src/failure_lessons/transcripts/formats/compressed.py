"""A zstd file as a stream that ends, rather than fails, where the data is damaged."""

from __future__ import annotations

import io
from collections.abc import Callable
from typing import Any, BinaryIO

MAGIC = b"\x28\xb5\x2f\xfd"


class Decompressed(io.RawIOBase):
    def __init__(self, file: BinaryIO, on_damage: Callable[[], None]) -> None:
        import zstandard

        self._plain = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        self._error, self._on_damage = zstandard.ZstdError, on_damage
        self._damaged = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            # `readinto` would lose what it had already decompressed when it met the damage.
            return 0 if self._damaged else self._plain.readinto1(buffer)
        except self._error:
            self._damaged = True
            self._on_damage()
            return 0
