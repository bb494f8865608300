"""The layer through which a component uses the pipeline's `dd_encoder`."""

from collections.abc import Callable
from typing import Protocol

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..errors import SpacyDDError

Output = tuple[list[Floats2d], Callable[[list[Floats2d]], list[Doc]]]


class Upstream(Protocol):
    def serve(self, docs: list[Doc], is_train: bool) -> Output: ...


class EncoderListener(Model[list[Doc], list[Floats2d]]):
    """Not a TransformerListener, so that a host pipeline's transformer does not claim it."""

    def __init__(self, upstream_name: str) -> None:
        super().__init__("dd_encoder_listener", _forward)
        self.upstream_name = upstream_name
        self.upstream: Upstream | None = None


def _forward(model: EncoderListener, docs: list[Doc], is_train: bool) -> Output:
    if model.upstream is None:
        raise SpacyDDError(
            f"This component listens to a dd_encoder (upstream={model.upstream_name!r}), but none "
            "comes before it in the pipeline. Add one, or source it along with the component."
        )
    return model.upstream.serve(docs, is_train)


@registry.architectures.register("spacy_dd.EncoderListener.v1")
def build_listener(upstream: str = "*") -> Model[list[Doc], list[Floats2d]]:
    """upstream: the name of the `dd_encoder` component, or `*` for any."""
    return EncoderListener(upstream)
