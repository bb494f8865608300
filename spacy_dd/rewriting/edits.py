"""Spells references out, so that each utterance can be understood by itself."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat

from spacy.tokens import Doc, Span

from ..annotations import groups, store
from ..annotations.records import Extent
from ..annotations.views import DeixisLink, IdentityChain
from ..errors import SpacyDDError, check_probability
from . import KINDS, THRESHOLD
from .grammar import (
    FIRST,
    PLURAL,
    SECOND,
    THIRD,
    VAGUE,
    Change,
    Name,
    Place,
    is_plural,
    norm,
    speaker_name,
    without_stranded_subject,
)
from .names import adds_to, can_name, definite, is_name, namings, tidied

_LONGEST_NOTE = 40


@dataclass(frozen=True)
class Edit:
    """`text` takes the place of the original's characters from `start` to `end`."""

    start: int
    end: int
    text: str
    kind: str
    """One of KINDS, or `agreement` for a verb that changes along with another edit."""
    score: float
    source: Extent | None = None
    """Where the new words come from, unless they name a speaker or several entities."""


@dataclass(frozen=True)
class Rewritten:
    text: str
    edits: list[Edit]
    """In order. They never overlap."""

    def __str__(self) -> str:
        return self.text


def edited(text: str, edits: list[Edit], start: int, end: int) -> str:
    """A stretch of the text, with the edits that lie within it. The edits must be in order."""
    parts, position = [], start
    for index in range(bisect_left(edits, start, key=lambda edit: edit.start), len(edits)):
        edit = edits[index]
        if edit.start > end:
            break
        # A note is inserted after a word, so one at the very start belongs to the stretch before.
        if edit.end <= end and edit.end > start:
            parts += [text[position : edit.start], edit.text]
            position = edit.end
    return "".join([*parts, text[position:end]])


class _Rewriter:
    def __init__(self, doc: Doc, threshold: float) -> None:
        self.doc, self.text, self.threshold = doc, doc.text, threshold
        self.chains: list[IdentityChain] = doc._.identity_chains
        self.turns = store.get_turns(doc) or []
        self.utterances = [groups.span_at(doc, e) for e in groups.extents(doc, groups.UTTERANCES)]
        self.speakers = {turn.speaker for turn in self.turns if turn.speaker}
        self.openers = {m.start for chain in self.chains for m in chain.mentions if len(m) > 1}
        self.edits: list[Edit] = []

    def _utterance(self, span: Span) -> Span:
        index = bisect_right(self.utterances, span.start, key=lambda utterance: utterance.start) - 1
        return self.utterances[index] if index >= 0 else span

    def _turn(self, span: Span) -> int:
        return bisect_right(self.turns, span.start_char, key=lambda turn: turn.extent[0]) - 1

    def _add(
        self, changes: list[Change] | None, kind: str, score: float, source: Span | None
    ) -> None:
        """Keep all of the changes, or none if one of them meets an earlier edit."""
        if not changes or score < self.threshold:
            return
        origin = groups.extent_of(source) if source is not None else None
        new = [Edit(*changes[0], kind, round(score, 4), origin)]
        new += [Edit(*change, "agreement", round(score, 4)) for change in changes[1:]]
        for edit in new:
            at = bisect_left(self.edits, edit.start, key=lambda other: other.start)
            for other in self.edits[max(at - 1, 0) : at + 2]:
                same_place = (other.start, other.end) == (edit.start, edit.end)
                if same_place or (other.start < edit.end and edit.start < other.end):
                    return
        for edit in new:
            self.edits.insert(
                bisect_left(self.edits, (edit.start, edit.end), key=lambda e: (e.start, e.end)),
                edit,
            )

    def _quote(self, span: Span) -> str:
        """A span's words with the names that were put into them, but without notes."""
        first = bisect_left(self.edits, span.start_char, key=lambda edit: edit.start)
        last = bisect_left(self.edits, span.end_char, key=lambda edit: edit.start)
        names = [edit for edit in self.edits[first:last] if edit.kind not in ("deixis", "bridging")]
        return " ".join(edited(self.text, names, span.start_char, span.end_char).split())

    def _name(self, mention: Span) -> str:
        return definite(
            self._quote(mention),
            mention,
            mention.start == self._utterance(mention).start,
            self.text,
        )

    def _replace(self, pronoun: Span, name: Name) -> list[Change] | None:
        return Place(pronoun[0], self._utterance(pronoun)).replace(
            name, pronoun.start in self.openers
        )

    def _addressee(self, pronoun: Span, chain: IdentityChain) -> str | None:
        """Clear if there are two speakers, or if the one whom the chain stands for answers."""
        at = self._turn(pronoun)
        own = self.turns[at].speaker
        answers = next((t.speaker for t in self.turns[at : at + 20] if t.speaker != own), None)
        asks = self._utterance(pronoun).text.endswith("?")
        is_clear = len(self.speakers) == 2 or (asks and answers == chain.speaker)
        return chain.speaker if is_clear and chain.speaker != own else None

    def _is_quoted(self, span: Span) -> bool:
        before = self.text[self.turns[self._turn(span)].extent[0] : span.start_char]
        return before.count('"') % 2 == 1 or before.count("“") > before.count("”")

    def name_speakers(self) -> None:
        for chain in self.chains if self.speakers else []:
            for mention, score in zip(
                chain.mentions, chain.scores or [1.0] * len(chain.mentions), strict=True
            ):
                word = norm(mention[0]) if len(mention) == 1 else ""
                if word not in FIRST | SECOND or self._is_quoted(mention):
                    continue
                who = (
                    self.turns[self._turn(mention)].speaker
                    if word in FIRST
                    else self._addressee(mention, chain)
                )
                if name := speaker_name(who):
                    self._add(
                        self._replace(mention, Name(name)),
                        "speaker",
                        1.0 if word in FIRST else score,
                        None,
                    )

    def name_pronouns(self) -> None:
        found = [
            (mention, naming)
            for chain in self.chains
            for mention, naming in zip(chain.mentions, namings(chain), strict=True)
            if naming and len(mention) == 1 and norm(mention[0]) in THIRD
        ]
        # In order, so that `her manager` is `Tia's manager` by the time it names a later pronoun.
        for mention, naming in sorted(found, key=lambda pair: pair[0].start):
            source, stands_for_many = naming.mention, norm(mention[0]) in PLURAL
            plural = is_plural(source)
            if is_name(source):  # `the Smiths` are several, `Save the Children` and `James` are not
                plural &= stands_for_many and (source.text.endswith("s") or " and " in source.text)
            if not plural or stands_for_many:
                self._add(
                    self._replace(mention, Name(self._name(source), plural)),
                    "pronoun",
                    naming.score,
                    source,
                )
        self._name_plurals()

    def _name_plurals(self) -> None:
        """*They* for *Tom* and *Eva*, until the chain has a name of its own."""
        for chain in self.chains:
            parts = [
                speaker_name(p.speaker) or (can_name(p.main) and self._name(p.main))
                for p in chain.parts
            ]
            if len(parts) < 2 or not all(parts) or len(set(parts)) < len(parts):
                continue
            name, score = Name(f"{', '.join(map(str, parts[:-1]))} and {parts[-1]}", True), 1.0
            for mention, step in zip(chain.mentions, chain.scores or repeat(1.0), strict=False):
                score *= step
                if len(mention) == 1 and norm(mention[0]) in PLURAL:
                    self._add(self._replace(mention, name), "pronoun", score, None)

    def _note(self, after: Span, source: Span, kind: str, score: float) -> None:
        if len(source) <= _LONGEST_NOTE and (words := tidied(self._quote(source))):
            place = Place(after[-1], self._utterance(after))
            note = (after.end_char, after.end_char, f" [{words}]")
            self._add(
                [
                    note,
                    *(place.spell_out(must=True) if len(after) == 1 and kind == "deixis" else []),
                ],
                kind,
                score,
                source,
            )

    def _pointing(self) -> Iterator[tuple[Span, DeixisLink, float]]:
        """Each anaphor, and each pronoun that is chained to one."""
        yield from ((link.anaphor, link, link.score) for link in self.doc._.deixis)
        for chain in self.chains:
            score = chain.deixis.score if chain.deixis else 0.0
            for mention, step in zip(chain.mentions[1:], chain.scores[1:], strict=False):
                score *= step
                if (
                    chain.deixis
                    and norm(mention[0]) in ("it", "that", "this")
                    and len(mention) == 1
                ):
                    yield mention, chain.deixis, score

    def note_deixis(self) -> None:
        for anaphor, link, score in self._pointing():
            clause = link.clause or (link.antecedents[-1] if link.antecedents else None)
            if clause is not None:
                self._note(anaphor, without_stranded_subject(clause), "deixis", score)

    def note_bridging(self) -> None:
        better = {
            (mention.start, mention.end): naming.mention
            for chain in self.chains
            for mention, naming in zip(chain.mentions, namings(chain), strict=True)
            if naming
        }
        for link in self.doc._.bridging:
            anchor = link.anchor
            if all(norm(token) in VAGUE for token in anchor):
                anchor = better.get((anchor.start, anchor.end))
            if anchor is not None and adds_to(anchor, link.anaphor):
                self._note(link.anaphor, anchor, "bridging", link.score)


def check_options(threshold: float, kinds: Iterable[str]) -> list[str]:
    """Returns the kinds as a list."""
    wanted = [kinds] if isinstance(kinds, str) else list(kinds)
    if unknown := [kind for kind in wanted if kind not in KINDS]:
        raise SpacyDDError(f"Unknown kind of edit {unknown[0]!r}. Choose from: {', '.join(KINDS)}.")
    check_probability("threshold", threshold)
    return wanted


def rewrite(doc: Doc, *, threshold: float = THRESHOLD, kinds: Iterable[str] = KINDS) -> Rewritten:
    """The Doc's text with its references spelled out. The Doc must have been through the pipeline.

    threshold: edits that are less sure than this are not made.
    kinds: which of `pronoun`, `speaker`, `deixis` and `bridging` to make.
    """
    wanted = check_options(threshold, kinds)
    rewriter = _Rewriter(doc, threshold)
    # Names come first, so that the notes can quote them.
    steps = {
        "speaker": rewriter.name_speakers,
        "pronoun": rewriter.name_pronouns,
        "deixis": rewriter.note_deixis,
        "bridging": rewriter.note_bridging,
    }
    for kind, step in steps.items():
        if kind in wanted:
            step()
    return Rewritten(edited(doc.text, rewriter.edits, 0, len(doc.text)), rewriter.edits)
