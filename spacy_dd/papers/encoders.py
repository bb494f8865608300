"""The papers' encoders."""

from spacy.util import registry
from spacy_transformers.architectures import transformer_tok2vec_v3
from spacy_transformers.span_getters import configure_strided_spans
from thinc.api import reduce_mean

from ..models.encoder.layer import TokenVectors, build_encoder

_ADAPTER_RANK = 16


@registry.architectures.register("spacy_dd.PaperEncoder.v1")
def build_paper_encoder(
    name: str,
    fine_tune: bool,
    layers: list[int],
    window: int,
    backend: str = "auto",
    adapter_from: int | None = None,
) -> TokenVectors:
    """fine_tune: whether it is spacy-transformers' encoder, all of which learns, or ours, frozen,
        whose output can be cached.
    layers: which to average, if it is frozen.
    window: word pieces read at once.
    backend: if it is frozen, `int8` or `torch`, for training and prediction alike.
    adapter_from: if set, our encoder is frozen only below this layer. The rest learn low-rank
        updates, which stand in for fine-tuning on a CPU.
    """
    if not fine_tune:
        ours: TokenVectors = build_encoder(
            name,
            layers,
            window=window,
            context=0,
            frozen=adapter_from is None,
            adapter_rank=0 if adapter_from is None else _ADAPTER_RANK,
            adapter_from=1 if adapter_from is None else adapter_from,
            backend=backend,
        )
        return ours
    words = window * 2 // 3
    spans = configure_strided_spans(words, words)
    stock: TokenVectors = transformer_tok2vec_v3(
        name=name,
        get_spans=spans,
        tokenizer_config={"use_fast": True},
        transformer_config={},
        pooling=reduce_mean(),
    )
    return stock
