"""Rewrites corpus documents as people would have typed them.

It shares no code with the package's own respelling, which it is there to test.
"""

from dataclasses import replace

from spacy_dd.annotations.records import Record

_SPLIT_OFF = {"s": "'s", "nt": "n't", "ll": "'ll", "ve": "'ve", "re": "'re", "d": "'d", "m": "'m"}
_FUSED = (
    "it's It's that's That's I'll I'd I'm I've We're we've We've you're You're they're They're "
    "it'll It'll it'd It'd that'll That'll there's There's what's What's he's she's let's Let's"
)
_HALVES = {word.replace("'", ""): word.split("'") for word in _FUSED.split()}


def as_typed(record: Record, apostrophe: str) -> Record:
    """With apostrophes, and without the spaces before punctuation and inside contractions."""
    record = record.spoken()
    words = list(record.words)
    tokens: list[tuple[int | str, bool]] = []
    openers = {start for start, _ in record.utterances}

    def join() -> None:
        tokens[-1] = (tokens[-1][0], False)

    for index, word in enumerate(record.words):
        if word in _HALVES and words[index + 1 : index + 2] != ["own"]:
            words[index], clitic = _HALVES[word]
            tokens += [(index, False), (apostrophe + clitic, True)]
            continue
        if index not in openers:
            if word in _SPLIT_OFF and record.words[index - 1].isalpha():
                words[index] = _SPLIT_OFF[word].replace("'", apostrophe)
                join()
            elif not word.strip(".,;:!?)%-") or word in ("na", "ta"):
                join()
        tokens.append((index, word not in ("(", "$", "-")))
    return replace(record, words=words).rearranged(tokens)
