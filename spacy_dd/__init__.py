"""spaCy components that work out what people refer to in conversation."""

from .annotations.groups import refresh
from .annotations.views import BridgingLink, DeixisLink, IdentityChain, Turn, install_extensions
from .dialogue.messages import make_doc
from .errors import FormatError, SpacyDDError, TrainedOnWarning, WeightsError
from .loading import load

__all__ = [
    "BridgingLink",
    "DeixisLink",
    "FormatError",
    "IdentityChain",
    "SpacyDDError",
    "TrainedOnWarning",
    "Turn",
    "WeightsError",
    "load",
    "make_doc",
    "refresh",
]

install_extensions()
