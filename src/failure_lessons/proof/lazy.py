"""A cached property for objects that each belong to one thread."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class lazy(Generic[_Value]):
    """Before Python 3.12, all instances of a class share the lock of a `cached_property`.

    One that runs tests would make the threads take turns.
    """

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _Value:
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
