"""Bare fp32 encoder passes: lower bounds on what fastcoref and the papers' systems cost."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import BertConfig, BertModel

from spacy_dd.weights import hub

from .meetings import Turns, spoken

_WINDOW, _BATCH = 256, 4


def _pass(model: Any, ids: list[int]) -> None:
    """Windows with no overlap. Tokenising is not counted, and speakers are not read."""
    windows = torch.tensor(ids).split(_WINDOW)
    whole = [window for window in windows if len(window) == _WINDOW]
    with torch.inference_mode():
        for batch in (*torch.stack(whole).split(_BATCH), *(w[None] for w in windows[len(whole) :])):
            model(input_ids=batch)


def baselines(turns: Turns) -> dict[str, Callable[[], None]]:
    folder = hub.locate("distilbert/distilroberta-base")
    # With the space before punctuation closed, so that it costs the baselines no extra pieces.
    words = (word for _, text in turns for word in spoken(text))
    text = "".join(" " * word[0].isalnum() + word for word in words)
    ids = hub.load_tokenizer(folder).encode(text, add_special_tokens=False).ids
    small = hub.load_transformer(folder, 6)
    shape = {"hidden_size": 1024, "num_attention_heads": 16, "intermediate_size": 4096}
    config = BertConfig(vocab_size=max(ids) + 1, num_hidden_layers=24, **shape)  # type: ignore[arg-type]
    large = BertModel(config, add_pooling_layer=False).eval()  # its weights do not affect its speed
    return {
        "distilroberta-base": lambda: _pass(small, ids),
        "24 layers, width 1024": lambda: _pass(large, ids),
    }
