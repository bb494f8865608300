"""A conversation as the models see it: the spoken words, without labels, marks and white space."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from ..annotations.records import Extent
from .language import WordLists, word_lists
from .memo import Memo
from .structure import structure, token_key


@dataclass
class Utterance:
    start: int
    end: int
    """`start` and `end` count spoken words."""
    characters: Extent
    speaker: int | None
    """Speakers are numbered in order of appearance."""
    turn: int
    """Counts changes of speaker."""


@dataclass
class Layout:
    """The lists from `tokens` on have one entry for each spoken word. Components share a Doc's
    layout, so none may change it."""

    language: WordLists
    length: int = 0
    """The Doc's, in tokens."""
    utterances: list[Utterance] = field(default_factory=list)
    speakers: list[str] = field(default_factory=list)
    """The speakers' names, by number."""
    tokens: list[int] = field(default_factory=list)
    """The word's index in the Doc."""
    spelling: list[tuple[str, bool]] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """Respelled and in lower case."""
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    utterance_of: list[int] = field(default_factory=list)

    @cached_property
    def content(self) -> int:
        """A hash of all that the encoder reads."""
        speakers = tuple((utterance.end, utterance.speaker) for utterance in self.utterances)
        return hash((self.length, tuple(self.tokens), tuple(self.spelling), speakers))

    @cached_property
    def previous_speakers(self) -> list[int | None]:
        """For each utterance, who held the floor before its speaker."""
        previous: list[int | None] = []
        before = current = None
        for utterance in self.utterances:
            if utterance.speaker != current:
                before, current = current, utterance.speaker
            previous.append(before)
        return previous

    def characters(self, extent: Extent) -> Extent:
        return self.starts[extent[0]], self.ends[extent[1] - 1]

    def extents(self, utterances: list[int]) -> list[Extent]:
        return [(self.utterances[index].start, self.utterances[index].end) for index in utterances]

    def touched(self, characters: Extent) -> Extent | None:
        """The words that a range of characters touches, if any."""
        start, end = bisect_right(self.ends, characters[0]), bisect_left(self.starts, characters[1])
        return (start, end) if start < end else None

    def aligned(self, characters: Extent) -> Extent | None:
        """The words that make up exactly this range of characters, if any do."""
        extent = self.touched(characters)
        return extent if extent and self.characters(extent) == characters else None


_MEMO: Memo[Layout] = Memo(size=lambda layout: 300 * layout.length)


def layout_of(doc: Doc) -> Layout:
    turns, utterances = structure(doc)
    starts, names = [turn.extent[0] for turn in turns], [turn.speaker for turn in turns]
    key = (token_key(doc), starts, names, utterances)
    if (layout := _MEMO.get(doc, key)) is None:
        layout = _lay_out(doc, starts, names, utterances)
        _MEMO.put(doc, key, layout)
    return layout


def _lay_out(
    doc: Doc, turn_starts: list[int], names: list[str | None], utterances: list[Extent]
) -> Layout:
    layout = Layout(word_lists(doc.lang_), len(doc))
    columns: list[Any] = doc.to_array(["ORTH", "IDX", "SPACY"]).reshape(-1, 3).tolist()
    texts = {orth: doc.vocab.strings[orth] for orth in {row[0] for row in columns}}
    whole = "".join(
        [texts[orth] + " " * space for orth, _, space in columns]
    )  # as doc.text, faster
    marked = {i for mark in layout.language.marks.finditer(whole) for i in range(*mark.span())}
    tokens = [
        (index, start, texts[orth])
        for index, (orth, start, _) in enumerate(columns)
        if not texts[orth].isspace() and start not in marked
    ]
    token_starts = [start for _, start, _ in tokens]
    token_ends = [start + len(text) for _, start, text in tokens]
    speakers: dict[str, int] = {}
    taken = 0
    for characters in utterances:
        # A token that a host pipeline merged across two utterances goes to the first.
        first = max(taken, bisect_right(token_ends, characters[0]))
        last = bisect_left(token_starts, characters[1])
        if first >= last:
            continue
        taken = last
        turn = bisect_right(turn_starts, characters[0]) - 1
        name = names[turn] if turn >= 0 else None
        speaker = None if name is None else speakers.setdefault(name, len(speakers))
        previous = layout.utterances[-1] if layout.utterances else None
        changes = previous.turn + (previous.speaker != speaker) if previous else 0
        start, count = len(layout.tokens), last - first
        layout.utterance_of += [len(layout.utterances)] * count
        layout.utterances.append(Utterance(start, start + count, characters, speaker, changes))
        layout.tokens += [index for index, _, _ in tokens[first:last]]
        layout.spelling += layout.language.respell([text for _, _, text in tokens[first:last]])
        layout.starts += token_starts[first:last]
        layout.ends += token_ends[first:last]
    layout.speakers = list(speakers)
    layout.words = [word.lower() for word, _ in layout.spelling]
    return layout
