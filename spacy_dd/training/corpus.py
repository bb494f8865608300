"""A corpus reader that gives the predicted Doc its turns and utterances."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..annotations import groups
from ..annotations.convert import record_to_doc, to_characters
from ..annotations.records import Labels, Record
from ..errors import SpacyDDError
from ..formats import read_records

SETTINGS = ("predicted", "gold-mentions", "gold-anaphors")


def input_doc(record: Record, vocab: Vocab, setting: str = "predicted") -> Doc:
    """The words, utterances and speakers, with only the gold spans that the setting allows."""
    if setting not in SETTINGS:
        raise SpacyDDError(f"The setting must be one of {', '.join(SETTINGS)}, not {setting!r}.")
    doc = record_to_doc(replace(record, labels=Labels(), syntax=None), vocab)
    labels = record.labels
    needs = {"gold-mentions": "identity", "gold-anaphors": "deixis"}.get(setting)
    if needs and needs not in labels.layers:
        raise SpacyDDError(
            f"The setting {setting} needs {needs} labels, which {record.id!r} lacks."
        )
    if setting == "gold-mentions":
        groups.write(doc, groups.MENTIONS, map(to_characters(doc), labels.mentions), groups.GIVEN)
    if setting == "gold-anaphors":
        anaphors = [link.anaphor for link in labels.deixis or []]
        groups.write(doc, groups.ANAPHORS, map(to_characters(doc), anaphors), groups.GIVEN)
    return doc


def to_example(record: Record, vocab: Vocab, setting: str = "predicted") -> Example:
    return Example(input_doc(record, vocab, setting), record_to_doc(record, vocab))


@registry.readers.register("spacy_dd.Corpus.v1")
def build_corpus(
    path: str | list[str] | None, setting: str = "predicted"
) -> Callable[[Language], Iterator[Example]]:
    """path: labelled files or folders, in any format that `spacy-dd convert` reads.
    setting: which gold spans the pipeline is given.
    """

    @cache
    def records() -> list[Record]:
        if not path:
            raise SpacyDDError("No corpus is set. Pass --paths.train and --paths.dev.")
        paths = [path] if isinstance(path, str) else path
        return [record for one in paths for record in read_records(Path(one))]

    def corpus(nlp: Language) -> Iterator[Example]:
        return (to_example(record, nlp.vocab, setting) for record in records())

    return corpus
