"""`spacy-dd resolve`"""

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from spacy.tokens import Doc
from tqdm import tqdm

from .. import formats
from ..annotations.convert import doc_to_record
from ..annotations.records import Record
from ..errors import FormatError, SpacyDDError
from ..formats.files import write_whole
from ..formats.transcripts.common import Options
from ..loading import load
from ..pipeline.head import warn_if_trained_on
from ..rendering import render
from ..rewriting.edits import KINDS, THRESHOLD, check_options, rewrite
from ..rewriting.passages import chunks
from .inputs import read_input, to_doc
from .listing import listing


class Output(StrEnum):
    text = "text"
    json = "json"
    jsonl = "jsonl"
    html = "html"
    rewrite = "rewrite"
    chunks = "chunks"
    conllua = "conllua"
    conllu = "conllu"


class Setting(StrEnum):
    predicted = "predicted"
    gold_mentions = "gold-mentions"
    gold_anaphors = "gold-anaphors"


def _written(
    docs: Iterable[Doc], kind: Output, max_words: int, colour: bool, **editing: Any
) -> bytes:
    if kind is Output.text:
        return "\n".join(listing(doc, colour) for doc in docs).encode()
    if kind is Output.html:
        return render(docs).encode()
    if kind is Output.rewrite:
        return "\n".join(f"{rewrite(doc, **editing).text}\n" for doc in docs).encode()
    if kind is Output.chunks:
        passages = (asdict(chunk) for doc in docs for chunk in chunks(doc, max_words, **editing))
        return "".join(f"{json.dumps(one, ensure_ascii=False)}\n" for one in passages).encode()
    dump = formats.all_formats()[kind].dump
    assert dump is not None
    return dump([doc_to_record(doc) for doc in docs])


def _renames(pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if not all(pair.partition("="))]:
        raise SpacyDDError(f"--speaker takes OLD=NEW, such as 0=Ana, not {bad[0]!r}.")
    return dict(pair.partition("=")[::2] for pair in pairs)


def _option(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, **settings)


def resolve(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="Transcripts, corpus files, folders, or - for standard input."
        ),
    ],
    output_format: Annotated[Output, _option("What to write.", "--format")] = Output.text,
    model: Annotated[str, _option("A packaged model, or a trained pipeline's folder.")] = "base",
    output: Annotated[Path | None, _option("A file to write, in place of standard output.")] = None,
    conversation_field: Annotated[
        str | None, _option("The column or key that groups turns.")
    ] = None,
    speaker_field: Annotated[
        str | None, _option("The column or key of the speaker, or none.")
    ] = None,
    text_field: Annotated[str | None, _option("The column or key of the text.")] = None,
    speaker: Annotated[
        list[str] | None, _option("Rename a speaker. Can be repeated.", metavar="OLD=NEW")
    ] = None,
    encoding: Annotated[str | None, _option("If not UTF-8, UTF-16 or Windows-1252.")] = None,
    threshold: Annotated[
        float, _option("The least score of an edit in rewritten text.")
    ] = THRESHOLD,
    kinds: Annotated[str, _option("The kinds of edit to make.")] = ",".join(KINDS),
    max_words: Annotated[int, _option("The most words in a chunk.", min=1)] = 200,
    setting: Annotated[
        Setting, _option("Which gold spans of a corpus file to use.")
    ] = Setting.predicted,
    encoder: Annotated[Path | None, _option("A folder that holds the base encoder.")] = None,
) -> None:
    """Find discourse deixis, identity chains and bridging."""
    edits = check_options(threshold, filter(None, kinds.replace(" ", "").split(",")))
    options = Options(
        conversation_field, speaker_field, text_field, _renames(speaker or []), encoding
    )
    items = [item for path in inputs for item in read_input(path, options, setting)]
    if output and output.is_dir():
        raise FormatError(output, None, "is a folder; --output names a file")
    if (
        output
        and output.exists()
        and any(path.exists() and output.samefile(path) for path in inputs)
    ):
        raise FormatError(output, None, "is also an input, and would be overwritten")
    nlp = load(model, encoder=encoder and encoder.absolute())
    nlp.max_length = sys.maxsize
    if labelled := [item for item in items if isinstance(item, Record) and item.labels.layers]:
        warn_if_trained_on(nlp, [to_doc(nlp, item, setting) for item in labelled])
    docs = nlp.pipe(to_doc(nlp, item, setting) for item in items)
    progress = tqdm(docs, total=len(items), unit="conversation", leave=False, disable=None)
    colour = not output and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    data = _written(progress, output_format, max_words, colour, threshold=threshold, kinds=edits)
    if output:
        write_whole(output, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
