"""Divides a turn into utterances, by punctuation and line breaks, without a parser."""

from collections.abc import Iterator

from spacy.tokens import Span, Token

from ..annotations.records import Extent
from .language import WordLists

LONGEST = 80
"""Longer stretches, as in speech without punctuation, are cut before a connective."""
_SHORTEST_CUT = 12
_FINAL = ".!?…。！？"
_CLOSING = "\"'”’)]}»"
_WRAPPED_WIDTH = 50


def _ends_sentence(token: Token, following: Token) -> bool:
    if token.text[-1] not in _FINAL + _CLOSING:
        return False
    if following.text.strip(_FINAL) == "" or (following.text in _CLOSING and not token.whitespace_):
        return False
    while token.text in _CLOSING and token.i and not token.nbor(-1).whitespace_:
        token = token.nbor(-1)
    if token.text.strip(_FINAL):
        return False
    trails_off = token.text.startswith(("..", "…"))
    return not trails_off or following.text[0].isupper()


def _sentences(turn: Span) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    breaks, line_start = 0, turn.start_char
    for token in turn:
        if token.is_space:
            breaks += token.text.count("\n") or token.text.count("\r")
            continue
        if sentence:
            # One line break after a full line is a text editor's wrapping, not the speaker's.
            wrapped = (
                breaks == 1 and token.idx - line_start >= _WRAPPED_WIDTH and not token.is_title
            )
            if (breaks and not wrapped) or _ends_sentence(sentence[-1], token):
                yield sentence
                sentence = []
        if breaks:
            breaks, line_start = 0, token.idx
        sentence.append(token)
    if sentence:
        yield sentence


def _pieces(sentence: list[Token], language: WordLists) -> Iterator[list[Token]]:
    start = 0
    if len(sentence) > LONGEST:
        for index in range(len(sentence) - _SHORTEST_CUT // 2):
            at_connective = sentence[index].lower_ in language.connectives
            if index - start >= (_SHORTEST_CUT if at_connective else LONGEST // 2):
                yield sentence[start:index]
                start = index
    yield sentence[start:]


def find_utterances(turn: Span, language: WordLists) -> list[Extent]:
    """The character offsets of the turn's utterances."""
    return [
        (piece[0].idx, piece[-1].idx + len(piece[-1]))
        for sentence in _sentences(turn)
        for piece in _pieces(sentence, language)
    ]
