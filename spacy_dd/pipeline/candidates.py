"""Candidate anaphors: the spans that the tagger gets to choose from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from spacy.util import registry

from ..annotations.records import Extent
from ..dialogue.layout import Layout


@runtime_checkable
class AnaphorCandidates(Protocol):
    def __call__(self, layout: Layout, lexicon: Mapping[str, int]) -> list[Extent]:
        """Spans of words, each within one utterance. The lexicon counts training anaphors."""


def phrase(layout: Layout, extent: Extent) -> str:
    return " ".join(layout.words[extent[0] : extent[1]])


@dataclass(frozen=True)
class LexiconAnaphors:
    min_count: int | None
    pronouns: bool
    phrase_words: int

    def __call__(self, layout: Layout, lexicon: Mapping[str, int]) -> list[Extent]:
        least = self.min_count
        known = {entry for entry, count in lexicon.items() if least is not None and count >= least}
        if self.pronouns:
            known |= layout.language.pronouns
        lengths: dict[str, set[int]] = {}
        for entry in known:
            lengths.setdefault(entry.partition(" ")[0], set()).add(entry.count(" ") + 1)
        found = set()
        for start, word in enumerate(layout.words):
            limit = layout.utterances[layout.utterance_of[start]].end
            for length in lengths.get(word, ()):
                if start + length <= limit and phrase(layout, (start, start + length)) in known:
                    found.add((start, start + length))
            if word in layout.language.phrase_openers:
                for end in range(start + 1, min(start + self.phrase_words, limit) + 1):
                    if not layout.words[end - 1][0].isalnum():
                        break
                    found.add((start, end))
        return sorted(found)


@registry.misc.register("spacy_dd.LexiconAnaphors.v1")
def build_lexicon_anaphors(
    min_count: int | None = 1, pronouns: bool = False, phrase_words: int = 0
) -> LexiconAnaphors:
    """Words and phrases that were anaphors in training. The defaults are the paper's.

    min_count: how often they must have been; null to use none of them.
    pronouns: whether to add *that*, *this*, *it* and *which* in any case.
    phrase_words: also add phrases of up to this many words that open with a word like *that*.
    """
    return LexiconAnaphors(min_count, pronouns, phrase_words)
