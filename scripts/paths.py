"""Where the workflow keeps things."""

from enum import StrEnum
from pathlib import Path

CACHE = Path("training/cache")


class Protocol(StrEnum):
    paper = "paper"
    release = "release"

    @property
    def packaged(self) -> Path:
        return Path("weights/paper" if self is Protocol.paper else "spacy_dd/weights/base")
