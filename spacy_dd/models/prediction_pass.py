"""The encoder's pass in prediction: windows of like length run together, whatever their Doc."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import torch
from thinc.util import get_torch_default_device
from torch import Tensor

from .adapter import LayerMix
from .backbone import Backbone
from .pieces import Window
from .training_pass import word_means
from .transformer import all_layers

Run = Callable[[Tensor, Tensor], Tensor]
"""Takes piece ids (windows, pieces) and each window's length. Gives their mixed vectors."""

_STEP = 16
"""Every window is padded to a multiple of this, so that its company cannot change its result."""
_BATCH_PIECES = {"cpu": 512, "cuda": 16_384}


def torch_run(backbone: Backbone, mix: LayerMix, layers: tuple[int, ...]) -> Run:
    """In half precision on a GPU."""
    device = get_torch_default_device()
    transformer = backbone.transformer(torch.float16 if device.type == "cuda" else torch.float32)

    def run(ids: Tensor, lengths: Tensor) -> Tensor:
        padding = (torch.arange(ids.shape[1]) >= lengths[:, None]).to(device)
        states = all_layers(transformer, mix.adapter, ids.to(device), padding)
        mixed: Tensor = mix(torch.stack([states[layer].flatten(0, 1) for layer in layers]))
        return mixed.view(*ids.shape, -1)

    return run


def read(backbone: Backbone, windows: list[Window], run: Run) -> Iterator[tuple[int, Tensor]]:
    """Each window's index, with its words' vectors."""
    opening, closing = backbone.frame
    blank = backbone.config.get("pad_token_id") or 0
    most = _BATCH_PIECES.get(get_torch_default_device().type, _BATCH_PIECES["cpu"])
    by_length = defaultdict(list)
    for index, window in enumerate(windows):
        by_length[-(-(len(window.ids) + 2) // _STEP) * _STEP].append(index)
    for length, indices in by_length.items():
        size = max(most // length, 1)
        for batch in (indices[start : start + size] for start in range(0, len(indices), size)):
            rows = [[opening, *windows[index].ids, closing] for index in batch]
            ids = torch.tensor([row + [blank] * (length - len(row)) for row in rows])
            mixed = run(ids, torch.tensor([len(row) for row in rows]))
            for index, pieces in zip(batch, mixed, strict=True):
                yield index, word_means(pieces, windows[index])
