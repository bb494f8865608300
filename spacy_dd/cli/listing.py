"""The links of a Doc as text for a terminal."""

import re

from spacy.tokens import Doc, Span

from ..annotations import groups, store

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _plain(text: str) -> str:
    """On one line, and without characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", " ".join(text.split()))


def listing(doc: Doc) -> str:
    turns = store.get_turns(doc) or []
    utterances, text = groups.extents(doc, groups.UTTERANCES), doc.text

    def said_by(span: Span) -> str:
        speakers = (t.speaker for t in turns if t.extent[0] <= span.start_char < t.extent[1])
        speaker = next(speakers, None)
        return f"{speaker}: " if speaker else ""

    links = doc._.deixis
    lines = [_plain(f"{store.get_source(doc)[0]}: {len(links)} link{'s' * (len(links) != 1)}")]
    for link in links:
        start, end = groups.extent_of(link.anaphor)
        left, right = next((u for u in utterances if u[0] <= start < u[1]), (start, end))
        marked = f"{text[left:start]}[{text[start:end]}]{text[end:right]}"
        lines += ["", _plain(said_by(link.anaphor) + marked)]
        lines += [f"  points to  {_plain(said_by(span) + span.text)}" for span in link.antecedents]
        lines += [f"  clause     {_plain(link.clause.text)}", f"  score      {link.score:.2f}"]
    return "\n".join([*lines, ""])
