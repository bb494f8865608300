"""Between Records, which count words, and Docs, which store characters."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from . import groups, store
from .records import Extent, Move, Record, Syntax


def to_characters(doc: Doc) -> Move:
    """Translates token extents of the Doc into character extents."""
    starts = [*(token.idx for token in doc), len(doc.text)]
    ends = [token.idx + len(token) for token in doc]

    def move(extent: Extent) -> Extent:
        start, end = extent
        return starts[start], (ends[end - 1] if end > start else starts[start])

    return move


def to_tokens(doc: Doc) -> Move:
    """Translates character extents into the extents of the tokens that cover them."""
    starts = [token.idx for token in doc]
    ends = [token.idx + len(token) for token in doc]

    def move(extent: Extent) -> Extent:
        first = bisect_right(ends, extent[0])
        return first, (bisect_left(starts, extent[1]) if extent[0] < extent[1] else first)

    return move


def record_to_doc(record: Record, vocab: Vocab) -> Doc:
    syntax = record.syntax or []
    columns: dict[str, list[Any]] = {
        "lemmas": [word.lemma for word in syntax],
        "pos": [word.pos for word in syntax],
        "tags": [word.tag for word in syntax],
        "morphs": [word.morph for word in syntax],
        "heads": [word.head for word in syntax],
        "deps": [word.dep for word in syntax],
    }
    if not all(columns["deps"]):
        del columns["heads"], columns["deps"]
    given: dict[str, Any] = {name: values for name, values in columns.items() if values}
    doc = Doc(vocab, words=record.words, spaces=record.spaces, **given)
    move = to_characters(doc)
    store.set_source(doc, record.id, record.scheme)
    store.set_turns(doc, [replace(t, extent=move(t.extent)) for t in record.turns], groups.GIVEN)
    groups.write(doc, groups.UTTERANCES, map(move, record.utterances), groups.GIVEN)
    store.set_labels(doc, record.labels.moved(move))
    return doc


def doc_to_record(doc: Doc) -> Record:
    """The Doc as plain data. It must have its turns and utterances."""
    move = to_tokens(doc)
    doc_id, scheme = store.get_source(doc)
    syntax = None
    if doc.has_annotation("POS") or doc.has_annotation("DEP"):
        syntax = [Syntax(t.lemma_, t.pos_, t.tag_, str(t.morph), t.head.i, t.dep_) for t in doc]
    return Record(
        doc_id,
        [token.text for token in doc],
        [replace(turn, extent=move(turn.extent)) for turn in store.get_turns(doc) or []],
        [move(extent) for extent in groups.extents(doc, groups.UTTERANCES)],
        store.get_labels(doc).moved(move),
        scheme,
        [bool(token.whitespace_) for token in doc],
        syntax,
    )
