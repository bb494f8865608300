"""Where the workflow keeps things."""

from enum import StrEnum
from pathlib import Path

CACHE = Path("training/cache")
UNLABELLED = Path("assets/corpora/unlabelled")
CHAT_FIELDS = {"conversation_field": "B2", "speaker_field": "B4", "text_field": "Unit"}
"""The columns of the unlabelled Persuasion chats."""


class Model(StrEnum):
    base = "base"
    fast = "fast"
    large = "large"
    """A teacher for deixis and bridging, which is too slow to package."""


class Protocol(StrEnum):
    paper = "paper"
    release = "release"

    def packaged(self, model: Model) -> Path:
        return Path("weights/paper" if self is Protocol.paper else "spacy_dd/weights", model)
