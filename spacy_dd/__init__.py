"""spaCy components that work out what people refer to in conversation."""

from .annotations.groups import refresh
from .annotations.views import BridgingLink, DeixisLink, IdentityChain, Turn, install_extensions
from .dialogue.messages import SpokenTurn, make_doc
from .errors import FormatError, SpacyDDError, TrainedOnWarning, WeightsError
from .formats.transcripts import read, read_conversations
from .live.conversation import Conversation, TurnResult
from .loading import load
from .rendering import render
from .rewriting.edits import Edit, Rewritten, rewrite
from .rewriting.passages import Chunk, chunks

__all__ = [
    "BridgingLink",
    "Chunk",
    "Conversation",
    "DeixisLink",
    "Edit",
    "FormatError",
    "IdentityChain",
    "Rewritten",
    "SpacyDDError",
    "SpokenTurn",
    "TrainedOnWarning",
    "Turn",
    "TurnResult",
    "WeightsError",
    "chunks",
    "load",
    "make_doc",
    "read",
    "read_conversations",
    "refresh",
    "render",
    "rewrite",
]

install_extensions()
