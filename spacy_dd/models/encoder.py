"""The encoder layer: Docs in, one vector for each token out."""

from collections.abc import Callable
from functools import partial

import torch
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d
from torch import Tensor, nn

from ..dialogue.layout import Layout, layout_of
from ..errors import SpacyDDError, WeightsError
from .backbone import Backbone, OutputCache, Reading, survive_fork
from .memo import Memo
from .shim import ModuleShim

TokenVectors = Model[list[Doc], list[Floats2d]]

_MEMO = Memo()
_STATISTICS_WORDS = 20_000
_MIX_GAIN = 10.0
"""Lets a handful of mixing weights move far enough at the learning rate of the heads."""


class LayerMix(nn.Module):
    """A learned average of layers, standardised because a few dimensions dwarf the rest."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(count))
        self.register_buffer("mean", torch.zeros(count, 1, width))
        self.register_buffer("deviation", torch.ones(count, 1, width))

    def forward(self, layers: Tensor) -> Tensor:
        """(layers, words, width) -> (words, width)"""
        standard = layers.float().sub_(self.mean).div_(self.deviation)
        shares = (_MIX_GAIN * self.weights).softmax(dim=0)
        mixed: Tensor = torch.tensordot(shares, standard, dims=1)
        return mixed


class EncoderShim(ModuleShim):
    """The trained mix, and the base encoder that it was trained against."""

    def __init__(self, name: str, reading: Reading) -> None:
        super().__init__(partial(LayerMix, len(reading.layers)))
        self.name, self.reading = name, reading
        self.cache: OutputCache | None = None
        self._backbone: Backbone | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_backbone": None}

    @property
    def backbone(self) -> Backbone:
        if self._backbone is None:
            backbone = Backbone.shared(self.name, max(self.reading.layers))
            if self.facts.get("checksum", backbone.checksum) != backbone.checksum:
                raise WeightsError(
                    f"The base encoder {self.name} is not the one that these weights were trained "
                    f"against: its checksum is {backbone.checksum}, not {self.facts['checksum']}."
                )
            self._backbone = backbone
        return self._backbone

    def from_bytes(self, bytes_data: bytes, prefix: str = "") -> "EncoderShim":
        super().from_bytes(bytes_data, prefix)
        self._backbone = None
        if tuple(self.facts["layers"]) != self.reading.layers:
            raise WeightsError(f"trained on the layers {self.facts['layers']}, not the config's")
        return self

    def fit(self, docs: list[Doc]) -> None:
        """Start from an even mix, standardised on a sample of the training data."""
        self.facts = {}
        sample: list[Tensor] = []
        for doc in docs:
            if sum(part.shape[1] for part in sample) < _STATISTICS_WORDS:
                sample += self.backbone.read(layout_of(doc), self.reading, self.cache)
        if not sample:
            raise SpacyDDError("The encoder needs at least one Doc with words to initialize.")
        layers = torch.cat(sample, dim=1).float()
        self.create(layers.shape[2])
        self.facts |= {"checksum": self.backbone.checksum, "layers": list(self.reading.layers)}
        self.module.mean.copy_(layers.mean(dim=1, keepdim=True))
        self.module.deviation.copy_(layers.std(dim=1, keepdim=True, correction=0).clamp(min=0.01))

    def encode(self, layout: Layout, length: int) -> Tensor:
        """(tokens, width). Speaker labels and white space get zeros."""
        vectors: Tensor = self.module.mean.new_zeros(length, self.facts["width"])
        if not layout.tokens:
            return vectors
        mixed = [self.module(part) for part in self.backbone.read(layout, self.reading, self.cache)]
        vectors[layout.tokens] = torch.cat(mixed)
        return vectors

    def predict_doc(self, doc: Doc) -> Floats2d:
        layout = layout_of(doc)
        mix = tuple(tensor.cpu().numpy().tobytes() for tensor in self.module.state_dict().values())
        speakers = tuple((utterance.end, utterance.speaker) for utterance in layout.utterances)
        content = hash((len(doc), tuple(layout.tokens), tuple(layout.spelling), speakers))
        key = (self.backbone.checksum, self.reading, hash(mix), content)
        vectors = _MEMO.get(doc, key)
        if vectors is None:
            with torch.no_grad():
                vectors = torch2xp(self.encode(layout, len(doc)))  # type: ignore[assignment]
            _MEMO.put(doc, key, vectors)  # type: ignore[arg-type]
        return vectors  # type: ignore[return-value]


def _forward(
    model: TokenVectors, docs: list[Doc], is_train: bool
) -> tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]:
    survive_fork()
    shim = encoder_shim(model)
    assert shim is not None
    if not is_train or model.attrs["frozen"]:
        return [shim.predict_doc(doc) for doc in docs], lambda _: []
    outputs = [shim.encode(layout_of(doc), len(doc)) for doc in docs]

    def backprop(gradients: list[Floats2d]) -> list[Doc]:
        for output, gradient in zip(outputs, gradients, strict=True):
            if output.requires_grad:
                torch.autograd.backward(output, xp2torch(gradient))
        return []

    return [torch2xp(output.detach()) for output in outputs], backprop  # type: ignore[misc]


def _initialize(model: TokenVectors, X: list[Doc] | None = None, Y: object = None) -> None:
    shim = encoder_shim(model)
    assert shim is not None
    shim.fit(X or [])


def encoder_shim(model: Model[object, object] | TokenVectors) -> EncoderShim | None:
    """The layer's shim, if the layer is our encoder."""
    return next((shim for shim in model.shims if isinstance(shim, EncoderShim)), None)


@registry.architectures.register("spacy_dd.Transformer.v1")
def build_encoder(
    name: str,
    layers: list[int],
    window: int = 384,
    context: int = 48,
    speaker_markers: bool = True,
    frozen: bool = False,
) -> TokenVectors:
    """A learned mix of a frozen transformer's layers. Layers above the highest are never run.

    name: a model on the Hugging Face hub, or a folder.
    layers: which layers to mix; 0 is the embeddings.
    window: word pieces read at once.
    context: how many of those repeat the end of the window before.
    speaker_markers: whether the transformer is told where the speaker changes.
    frozen: whether the mix stays as it is in training.
    """
    if not layers or min(layers) < 0 or max(layers) < 1:
        raise SpacyDDError("`layers` must list layer numbers, such as [4, 6, 8].")
    if not 16 <= window <= 512:
        raise SpacyDDError(f"`window` must be from 16 to 512, not {window}.")
    if not 0 <= context <= window // 2:
        raise SpacyDDError(f"`context` must be from 0 to {window // 2}, not {context}.")
    shim = EncoderShim(name, Reading(tuple(layers), window, context, speaker_markers))
    return Model(
        "dd_transformer", _forward, init=_initialize, shims=[shim], attrs={"frozen": frozen}
    )
