"""A Doc's turns and utterances: those it has, or else those that its text shows."""

from spacy.tokens import Doc

from ..annotations import groups, store
from ..annotations.records import Extent, TurnRecord
from .language import word_lists
from .memo import Memo
from .speakers import find_turns
from .utterances import find_utterances

PRODUCER = "spacy_dd"

Structure = tuple[list[TurnRecord], list[Extent]]

_FOUND: Memo[Structure] = Memo(size=lambda found: 300 * len(found[1]))


def token_key(doc: Doc) -> bytes:
    """Changes whenever the Doc's tokens do."""
    return bytes(doc.to_array(["ORTH", "SPACY"]).tobytes())


def _find(doc: Doc, turns: list[TurnRecord] | None) -> Structure:
    language = word_lists(doc.lang_)
    turns = find_turns(doc.text, language) if turns is None else turns
    if groups.UTTERANCES in doc.spans:
        return turns, sorted(groups.extents(doc, groups.UTTERANCES))
    spans = (groups.span_at(doc, turn.extent) for turn in turns)
    return turns, [extent for span in spans for extent in find_utterances(span, language)]


def structure(doc: Doc) -> Structure:
    """The turns and the utterances, in characters. The Doc is left as it is."""
    turns = store.get_turns(doc)
    if turns is not None or groups.UTTERANCES in doc.spans:
        return _find(doc, turns)
    if (found := _FOUND.get(doc, key := token_key(doc))) is None:
        found = _find(doc, None)
        _FOUND.put(doc, key, found)
    return found


def set_structure(doc: Doc) -> Doc:
    """Store the turns and the utterances, where the Doc lacks them."""
    if groups.read(doc, groups.TURNS) is None or groups.UTTERANCES not in doc.spans:
        turns, utterances = structure(doc)
        if groups.read(doc, groups.TURNS) is None:
            store.set_turns(doc, turns, PRODUCER)
        if groups.UTTERANCES not in doc.spans:
            groups.write(doc, groups.UTTERANCES, utterances, PRODUCER)
    return doc
