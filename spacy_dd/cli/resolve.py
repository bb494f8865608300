"""`spacy-dd resolve`"""

import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from .. import formats
from ..annotations import store
from ..annotations.convert import doc_to_record
from ..annotations.records import Record
from ..dialogue.structure import set_structure
from ..errors import FormatError
from ..formats.files import decode, read_text, write_whole
from ..loading import load
from ..pipeline.head import HeadPipe
from ..training.corpus import input_doc
from .listing import listing

_NOT_PLAIN_TEXT = (".csv", ".tsv", ".vtt", ".srt", ".docx", ".pdf", ".html")


class Output(StrEnum):
    text = "text"
    json = "json"
    jsonl = "jsonl"
    conllua = "conllua"
    conllu = "conllu"


class Setting(StrEnum):
    predicted = "predicted"
    gold_mentions = "gold-mentions"
    gold_anaphors = "gold-anaphors"


@dataclass
class _Text:
    id: str
    text: str


def _read(path: Path, setting: Setting) -> list[_Text | Record]:
    if path.is_dir():
        files = formats.files_under(path)
        if not files:
            raise FormatError(path, None, "the folder holds no files")
        return [item for file in files for item in _read(file, setting)]
    if path.suffix.lower() in _NOT_PLAIN_TEXT and not formats.detect(path):
        raise FormatError(path, None, f"cannot read {path.suffix} files; give `Name: text` lines")
    # A pipe can be read only once, so its content cannot be looked at first.
    if path.is_file() and (labelled := formats.detect(path)):
        return list(labelled.read(path))
    if setting is not Setting.predicted:
        raise FormatError(path, None, f"--setting {setting} needs a labelled file, not plain text")
    if str(path) == "-":
        return [_Text("stdin", decode(sys.stdin.buffer.read(), "standard input"))]
    return [_Text(str(path), read_text(path))]


def _to_doc(nlp: Language, item: _Text | Record, setting: Setting) -> Doc:
    if isinstance(item, Record):
        return input_doc(item, nlp.vocab, setting)
    nlp.max_length = max(nlp.max_length, len(item.text))
    doc = nlp.make_doc(item.text)
    store.set_source(doc, item.id)
    return set_structure(doc)


def resolve(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="Text files, corpus files, folders, or - for standard input."
        ),
    ],
    output_format: Annotated[Output, typer.Option("--format", help="What to write.")] = Output.text,
    model: Annotated[
        str, typer.Option(help="A packaged model, or a trained pipeline's folder.")
    ] = "base",
    output: Annotated[
        Path | None, typer.Option(help="A file to write, in place of standard output.")
    ] = None,
    setting: Annotated[
        Setting, typer.Option(help="Which gold spans of a corpus file to use.")
    ] = Setting.predicted,
    encoder: Annotated[
        Path | None, typer.Option(help="A folder that holds the base encoder.")
    ] = None,
) -> None:
    """Find what that, this and it point to."""
    items = [item for path in inputs for item in _read(path, setting)]
    if output and output.is_dir():
        raise FormatError(output, None, "is a folder; --output names a file")
    if output and any(
        output.exists() and path.exists() and output.samefile(path) for path in inputs
    ):
        raise FormatError(output, None, "is also an input, and would be overwritten")
    nlp = load(model, encoder=encoder and encoder.absolute())
    docs = [_to_doc(nlp, item, setting) for item in items]
    labelled = [
        d
        for d, item in zip(docs, items, strict=True)
        if isinstance(item, Record) and item.labels.layers
    ]
    for _, component in nlp.pipeline:
        if isinstance(component, HeadPipe):
            component.warn_if_trained_on(labelled)
    resolved = tqdm(nlp.pipe(docs), total=len(docs), unit="document", leave=False, disable=None)
    if output_format is Output.text:
        data = "\n".join(map(listing, resolved)).encode()
    else:
        dump = formats.all_formats()[output_format].dump
        assert dump is not None
        data = dump([doc_to_record(doc) for doc in resolved])
    if output:
        write_whole(output, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
