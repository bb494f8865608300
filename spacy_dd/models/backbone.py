"""The frozen base encoder, loaded once for each process and shared by everything that uses it."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np
import torch
from thinc.util import get_torch_default_device
from torch import Tensor

from ..dialogue.layout import Layout
from ..errors import WeightsError
from ..weights import hub
from .pieces import Window, to_pieces, to_windows

_LOADED: "WeakValueDictionary[tuple[str, int, str], Backbone]" = WeakValueDictionary()
_LOADING = threading.Lock()
_FIRST_PROCESS = os.getpid()


class OutputCache(Protocol):
    def get(self, key: str) -> np.ndarray[Any, Any] | None: ...

    def put(self, key: str, output: np.ndarray[Any, Any]) -> None: ...


@dataclass(frozen=True)
class Reading:
    """How a conversation is fed to the encoder, and which layers are kept."""

    layers: tuple[int, ...]
    window: int
    context: int
    speaker_markers: bool


def survive_fork() -> None:
    """A forked child hangs in its parent's thread pool, unless it uses one thread."""
    if os.getpid() != _FIRST_PROCESS and torch.get_num_threads() > 1:
        torch.set_num_threads(1)


class Backbone:
    def __init__(self, name: str, depth: int) -> None:
        self.name, self.depth = name, depth
        self.folder = hub.locate(name)
        self.checksum = hub.checksum(self.folder)
        self._parts: tuple[Any, Any] | None = None

    @staticmethod
    def shared(name: str, depth: int) -> "Backbone":
        key = (name, depth, str(get_torch_default_device()))
        with _LOADING:
            backbone = _LOADED[key] = _LOADED.get(key) or Backbone(name, depth)
        return backbone

    def _load(self) -> tuple[Any, Any]:
        """The tokenizer and the transformer. They load after the checksum has had its say."""
        if self._parts is None:
            with _LOADING:
                if self._parts is None:
                    transformer = hub.load_transformer(self.folder, self.depth)
                    transformer.to(get_torch_default_device())
                    self._parts = hub.load_tokenizer(self.folder), transformer
        return self._parts

    def _run(self, window: Window, layers: tuple[int, ...]) -> Tensor:
        tokenizer, transformer = self._load()
        opening, closing = tokenizer.encode("").ids
        device = transformer.device
        with torch.no_grad():
            ids = torch.tensor([[opening, *window.ids, closing]], device=device)
            states = transformer(input_ids=ids, output_hidden_states=True).hidden_states
            bounds = torch.tensor(window.words, device=device) + 1
            position = torch.arange(ids.shape[1], device=device)
            member = ((position >= bounds[:, :1]) & (position < bounds[:, 1:])).float()
            mean = member / member.sum(dim=1, keepdim=True)
            # Half precision here too, so that a cached result equals a fresh one.
            return torch.stack([mean @ states[layer][0] for layer in layers]).half()

    def read(self, layout: Layout, reading: Reading, cache: OutputCache | None) -> Iterator[Tensor]:
        """Layer outputs for successive runs of words, each shaped (layers, words, width)."""
        tokenizer, transformer = self._load()
        longest = min(transformer.config.max_position_embeddings, 512)
        if reading.window > longest:
            raise WeightsError(f"`window` must be at most {longest} for this encoder.")
        pieces = to_pieces(layout, tokenizer, reading.speaker_markers)
        for window in to_windows(pieces, reading.window - 2, reading.context):
            if cache is None:
                yield self._run(window, reading.layers)
                continue
            key = sha256(repr((self.checksum, reading.layers, window)).encode()).hexdigest()
            output = cache.get(key)
            if output is None:
                output = self._run(window, reading.layers).cpu().numpy()
                cache.put(key, output)
            yield torch.from_numpy(output).to(transformer.device)
