"""Adam, with rates of their own for a fine-tuned encoder and for the pair features."""

from typing import Any

from spacy.util import registry
from thinc.api import Optimizer

_TRANSFORMER_PARTS = ("embeddings.", "encoder.", "pooler.")
_FEATURE_PARTS = (".features.tables.", "ranker.distance.")


class SharedRates(Optimizer):
    encoder_share = feature_share = 1.0

    def __call__(self, key: tuple[int, str], *arrays: Any, lr_scale: float = 1.0) -> Any:
        if key[1].startswith(_TRANSFORMER_PARTS):
            lr_scale *= self.encoder_share
        elif any(part in key[1] for part in _FEATURE_PARTS):
            lr_scale *= self.feature_share
        return super().__call__(key, *arrays, lr_scale=lr_scale)


@registry.optimizers("spacy_dd.TwoRateAdam.v1")
def build_two_rate_adam(
    learn_rate: Any, encoder_share: float, grad_clip: float = 1.0, feature_share: float = 1.0
) -> Optimizer:
    """encoder_share: a fine-tuned transformer's learning rate, as a multiple of `learn_rate`.
    feature_share: the same for the embeddings of distances and other pair features. A step moves a
        hidden unit through one weight of a feature and through hundreds of a span, so at one rate
        a network memorises its training antecedents before it learns that they are near.
    """
    optimizer = SharedRates(learn_rate, L2=0.01, grad_clip=grad_clip, use_averages=False)
    optimizer.encoder_share, optimizer.feature_share = encoder_share, feature_share
    return optimizer
