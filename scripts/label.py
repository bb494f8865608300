"""Has `base` label the unlabelled meetings and chats, for `fast` to learn from."""

from dataclasses import replace
from pathlib import Path
from random import Random

import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

import spacy_dd
from spacy_dd.annotations.convert import doc_to_record
from spacy_dd.dialogue.layout import layout_of
from spacy_dd.formats import read_records, write_records
from spacy_dd.training.corpus import input_doc
from spacy_dd.training.fingerprints import count_known, fingerprint

from .paths import CHAT_FIELDS, UNLABELLED, Model, Protocol

_EXCERPT_WORDS = 900
_BRIDGING_THRESHOLD = 0.15
"""Where the teacher's recall about equals its precision, so that the student sees enough links."""


def conversations(nlp: Language) -> list[Doc]:
    """The chats, and the meetings in excerpts, without any dialogue that has labels."""
    labelled = [r for folder in UNLABELLED.parent.glob("codi-crac-*") for r in read_records(folder)]
    known = [fingerprint(layout_of(input_doc(record, nlp.vocab))) for record in labelled]
    chats = spacy_dd.read_conversations(UNLABELLED / "persuasion.csv", **CHAT_FIELDS)  # type: ignore[arg-type]
    docs = [spacy_dd.make_doc(nlp, turns, f"model-labelled {name}") for name, turns in chats]
    docs = [doc for doc in docs if not count_known([layout_of(doc)], known)]
    print(f"{len(chats) - len(docs)} chats are left out, because they have labels.")
    for name, turns in spacy_dd.read_conversations(UNLABELLED / "ami"):
        start = words = 0
        for index, turn in enumerate(turns, start=1):
            if (words := words + len(turn.text.split())) >= _EXCERPT_WORDS:
                docs.append(spacy_dd.make_doc(nlp, turns[start:index], f"model-labelled {name}"))
                start, words = index, 0
    return docs


def main(protocol: Protocol, output: Path, count: int) -> None:
    """count: how many chats and excerpts to label, drawn at random."""
    nlp = spacy_dd.load(protocol.packaged(Model.base))
    linker = nlp.get_pipe("bridging_linker")
    linker.threshold, linker.speakers_as_anchors = _BRIDGING_THRESHOLD, True  # type: ignore[attr-defined]
    docs = conversations(nlp)
    docs = Random(0).sample(docs, min(count, len(docs)))
    resolved = tqdm(nlp.pipe(docs), total=len(docs), unit="document", mininterval=10)
    records = [replace(r, id=f"{r.id} {n}") for n, r in enumerate(map(doc_to_record, resolved))]
    write_records(records, output)


if __name__ == "__main__":
    typer.run(main)
