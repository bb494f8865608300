"""Remembers what was worked out for the last few Docs, so that components can share it."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from spacy.tokens import Doc

Value = TypeVar("Value")

MOST_DOCS = 64
_MOST_BYTES = 64 << 20


class Memo(Generic[Value]):
    """Nothing is stored on the Doc. An entry goes with its Doc, or when newer ones need room.

    size: about how many bytes a value holds.
    """

    def __init__(self, size: Callable[[Value], int]) -> None:
        self._size = size
        self._entries: OrderedDict[int, tuple[weakref.ref[Doc], object, list[Value]]]
        self._entries = OrderedDict()
        self._lock = threading.Lock()

    def get(self, doc: Doc, key: object) -> Value | None:
        """The Doc's value, if it was put under an equal key."""
        entry = self._entries.get(id(doc))
        return entry[2][0] if entry and entry[0]() is doc and entry[1] == key else None

    def put(self, doc: Doc, key: object, value: Value) -> None:
        held = [value]
        with self._lock:
            self._entries.pop(id(doc), None)
            self._entries[id(doc)] = (weakref.ref(doc, lambda _: held.clear()), key, held)
            while len(self._entries) > MOST_DOCS or self._beside_largest() > _MOST_BYTES:
                self._entries.popitem(last=False)

    def _beside_largest(self) -> int:
        sizes = [self._size(value) for _, _, held in self._entries.values() for value in held]
        return sum(sizes) - max(sizes, default=0)
