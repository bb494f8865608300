"""The conversations behind the paths on a command line, labelled or not."""

import sys
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from .. import formats
from ..annotations.records import Record
from ..dialogue.messages import SpokenTurn, make_doc
from ..errors import FormatError
from ..formats import transcripts
from ..formats.transcripts.common import MOST_BYTES, Options, check_size
from ..training.corpus import input_doc

Item = Record | tuple[str, list[SpokenTurn]]


def _read_source(path: Path, options: Options, setting: str) -> list[Item]:
    if path.is_file():  # a pipe can be read only once, so its content cannot be looked at first
        check_size(path.stat().st_size, str(path))
        if labelled := formats.detect(path, trust_json_suffix=False):
            return list(labelled.read(path))
    if setting != "predicted":
        raise FormatError(path, None, f"--setting {setting} needs a labelled file")
    if str(path) == "-":
        name, found = (
            "stdin",
            transcripts.parse(sys.stdin.buffer.read(MOST_BYTES + 1), "stdin", options),
        )
    else:
        name, found = str(path), transcripts.read_source(path, options)
    return [(transcripts.qualified(name, key), turns) for key, turns in found]


def read_input(path: Path, options: Options, setting: str) -> list[Item]:
    return [
        item
        for source in transcripts.sources(path)
        for item in _read_source(source, options, setting)
    ]


def to_doc(nlp: Language, item: Item, setting: str) -> Doc:
    if isinstance(item, Record):
        return input_doc(item, nlp.vocab, setting)
    return make_doc(nlp, item[1], id=item[0])
