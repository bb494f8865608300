"""A Doc's turns and utterances: those it has, or else those that its text shows."""

from spacy.tokens import Doc

from ..annotations import groups, store
from ..annotations.records import Extent, TurnRecord
from .language import word_lists
from .speakers import find_turns
from .utterances import find_utterances

PRODUCER = "spacy_dd"


def structure(doc: Doc) -> tuple[list[TurnRecord], list[Extent]]:
    """The turns and the utterances, in characters. The Doc is left as it is."""
    language = word_lists(doc.lang_)
    turns = store.get_turns(doc)
    if turns is None:
        turns = find_turns(doc.text, language)
    if groups.UTTERANCES in doc.spans:
        return turns, sorted(groups.extents(doc, groups.UTTERANCES))
    spans = (groups.span_at(doc, turn.extent) for turn in turns)
    return turns, [extent for span in spans for extent in find_utterances(span, language)]


def set_structure(doc: Doc) -> Doc:
    """Store the turns and the utterances, where the Doc lacks them."""
    if groups.read(doc, groups.TURNS) is None or groups.UTTERANCES not in doc.spans:
        turns, utterances = structure(doc)
        if groups.read(doc, groups.TURNS) is None:
            store.set_turns(doc, turns, PRODUCER)
        if groups.UTTERANCES not in doc.spans:
            groups.write(doc, groups.UTTERANCES, utterances, PRODUCER)
    return doc
