"""The benchmarks' input: real meetings, as raw turns."""

from collections.abc import Iterator
from pathlib import Path

import spacy_dd

Turns = list[tuple[str | None, str]]
HOUR = 9000
"""About how many words are said in one."""


def spoken(text: str) -> list[str]:
    """The words, without a transcriber's marks. The transcripts set punctuation apart."""
    return [word for word in text.split() if not word.startswith("{")]


def count_words(turns: Turns) -> int:
    return sum(word[0].isalnum() for _, text in turns for word in spoken(text))


def _turns(folder: Path) -> Iterator[tuple[str | None, str]]:
    for path in sorted(folder.glob("*.json")):
        yield from ((turn.speaker, turn.text) for turn in spacy_dd.read(path))


def meeting(folder: Path, words: int = HOUR) -> Turns:
    """The folder's meetings, run together until they have this many words."""
    turns: Turns = []
    for turn in _turns(folder):
        turns.append(turn)
        if (words := words - count_words([turn])) <= 0:
            return turns
    raise SystemExit(f"{folder} holds too few meetings.")
