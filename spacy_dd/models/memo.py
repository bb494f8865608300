"""Remembers the vectors of the last few Docs, so that components share one encoder pass."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Hashable

from spacy.tokens import Doc
from thinc.types import Floats2d


class Memo:
    """Nothing is stored on the Doc. An entry goes with its Doc, or when newer ones need room."""

    def __init__(self, most_bytes: int = 64 << 20, most_docs: int = 32) -> None:
        self.most_bytes, self.most_docs = most_bytes, most_docs
        self._entries: OrderedDict[int, tuple[weakref.ref[Doc], Hashable, list[Floats2d]]]
        self._entries = OrderedDict()
        self._lock = threading.Lock()

    def get(self, doc: Doc, key: Hashable) -> Floats2d | None:
        entry = self._entries.get(id(doc))
        return entry[2][0] if entry and entry[0]() is doc and entry[1] == key else None

    def put(self, doc: Doc, key: Hashable, vectors: Floats2d) -> None:
        held = [vectors]
        with self._lock:
            self._entries.pop(id(doc), None)
            self._entries[id(doc)] = (weakref.ref(doc, lambda _: held.clear()), key, held)
            while len(self._entries) > 1 and (
                len(self._entries) > self.most_docs or self._size() > self.most_bytes
            ):
                self._entries.popitem(last=False)

    def _size(self) -> int:
        return sum(4 * vectors.size for _, _, held in self._entries.values() for vectors in held)
