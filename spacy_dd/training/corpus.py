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
from ..annotations.records import Extent, Labels, Record
from ..errors import SpacyDDError
from ..formats import read_records

SETTINGS = ("predicted", "gold-mentions", "gold-anaphors")


def input_doc(record: Record, vocab: Vocab, setting: str = "predicted") -> Doc:
    """The words, utterances and speakers, with only the gold spans that the setting allows."""
    if setting not in SETTINGS:
        raise SpacyDDError(f"The setting must be one of {', '.join(SETTINGS)}, not {setting!r}.")
    doc = record_to_doc(replace(record, labels=Labels(), syntax=None), vocab)
    labels, move = record.labels, to_characters(doc)
    given: dict[str, list[Extent]] = {}
    if setting == "gold-anaphors" and labels.deixis is not None:
        given[groups.ANAPHORS] = [link.anaphor for link in labels.deixis]
    if setting == "gold-anaphors" and labels.bridging is not None:
        given[groups.BRIDGING_ANAPHORS] = sorted({link.anaphor for link in labels.bridging})
    # As in the shared task, bridging anaphors come with all the mentions.
    if labels.chains is not None and (
        setting == "gold-mentions" or groups.BRIDGING_ANAPHORS in given
    ):
        given[groups.MENTIONS] = labels.mentions
    if setting != "predicted" and not given:
        raise SpacyDDError(f"The document {record.id!r} has no labels for the setting {setting}.")
    for key, extents in given.items():
        groups.write(doc, key, map(move, extents), groups.GIVEN)
    return doc


def to_example(record: Record, vocab: Vocab, setting: str = "predicted") -> Example:
    return Example(input_doc(record, vocab, setting), record_to_doc(record, vocab))


@registry.readers.register("spacy_dd.Corpus.v1")
def build_corpus(
    path: str | None, setting: str = "predicted", replay: str | None = None
) -> Callable[[Language], Iterator[Example]]:
    """path: a labelled file or a folder of them, in any format that `spacy-dd convert` reads.
    setting: which gold spans the pipeline is given.
    replay: a second file or folder, whose documents are added.
    """

    @cache
    def records() -> list[Record]:
        if not path:
            raise SpacyDDError("No corpus is set. Pass --paths.train and --paths.dev.")
        return [record for one in (path, replay) if one for record in read_records(Path(one))]

    def corpus(nlp: Language) -> Iterator[Example]:
        return (to_example(record, nlp.vocab, setting) for record in records())

    return corpus
