"""Scores a protocol's packaged weights on its test sets, in every setting."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import typer
from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

import spacy_dd
from spacy_dd.annotations import groups, store
from spacy_dd.annotations.convert import record_to_doc
from spacy_dd.annotations.records import Record
from spacy_dd.formats import read_records
from spacy_dd.pipeline.head import HeadPipe
from spacy_dd.scoring import bootstrap
from spacy_dd.scoring.tasks import Pair, score
from spacy_dd.training.cache import use_cache
from spacy_dd.training.corpus import input_doc

from .baseline import resolve_by_rule
from .paths import CACHE, Protocol
from .tables import report, table
from .typing_style import as_typed

Run = Callable[[Record], Pair]
Results = dict[str, list[Pair]]
"""The pairs of each test set."""


@dataclass
class Runs:
    """Ways to give a document to the pipeline."""

    nlp: Language

    def _pair(self, gold: Record, predicted: Doc) -> Pair:
        return store.get_labels(record_to_doc(gold, self.nlp.vocab)), store.get_labels(predicted)

    def setting(self, name: str) -> Run:
        return lambda record: self._pair(record, self.nlp(input_doc(record, self.nlp.vocab, name)))

    def rule(self, record: Record) -> Pair:
        return self._pair(record, resolve_by_rule(input_doc(record, self.nlp.vocab)))

    def typed(self, apostrophe: str) -> Run:
        """spaCy's tokens of the text as typed, with the gold turns and utterances."""

        def run(record: Record) -> Pair:
            record = as_typed(record, apostrophe).as_transcript(" ")
            gold = record_to_doc(record, self.nlp.vocab)
            doc = self.nlp.make_doc(gold.text)
            store.set_turns(doc, store.get_turns(gold) or [], groups.GIVEN)
            groups.write(
                doc, groups.UTTERANCES, groups.extents(gold, groups.UTTERANCES), groups.GIVEN
            )
            return self._pair(record, self.nlp(doc))

        return run

    def raw(self, record: Record) -> Pair:
        """One string, with a `speaker: text` line for each turn."""
        record = as_typed(record, "'").as_transcript(" ")
        return self._pair(record, self.nlp(record_to_doc(record, self.nlp.vocab).text))


def headline_cells(results: Results, task: str, **options: bool) -> list[str]:
    """Each set's headline score with its interval, then their mean."""
    drawn = [
        bootstrap.resample([pairs], task, seed=seed, **options)  # type: ignore[arg-type]
        for seed, pairs in enumerate(results.values())
    ]
    drawn.append((np.mean([s for s, _ in drawn], axis=0), np.mean([r for _, r in drawn], axis=0)))
    return [
        "{:.1f} ({:.0f} to {:.0f})".format(100 * scores[0], *bootstrap.middle(100 * resampled))
        for scores, resampled in drawn
    ]


def metric_cells(results: Results, task: str, metric: str, side: str = "f") -> list[str]:
    scores = [score(pairs, task).get(metric) for pairs in results.values()]
    values = [100 * one[side] for one in scores if one]
    cells = [f"{100 * one[side]:.1f}" if one else "" for one in scores]
    return [*cells, f"{np.mean(values):.1f}" if values else ""]


def main(protocol: Protocol) -> None:
    nlp = use_cache(spacy_dd.load(protocol.packaged), CACHE)
    sets = {
        p.stem: read_records(p) for p in sorted(Path("corpus", protocol, "test").glob("*.spacy"))
    }
    for _, component in nlp.pipeline:
        if isinstance(component, HeadPipe):
            component.warn_if_trained_on(
                input_doc(r, nlp.vocab) for rs in sets.values() for r in rs
            )
    runs = Runs(nlp)
    ways = {
        "predicted": runs.setting("predicted"),
        "gold mentions": runs.setting("gold-mentions"),
        "gold anaphors": runs.setting("gold-anaphors"),
        "rule baseline": runs.rule,
        "typed with `'`": runs.typed("'"),
        "typed with `’`": runs.typed("’"),
        "raw text": runs.raw,
    }
    results = {
        way: {
            name: list(map(run, tqdm(records, f"{way}, {name}", leave=False)))
            for name, records in sets.items()
        }
        for way, run in ways.items()
    }
    conll = [[way, *headline_cells(results[way], "deixis")] for way in ways if way != "raw text"]
    details = [
        [label, *metric_cells(results[way], "deixis", metric, side)]
        for label, way, metric, side in [
            ("anaphor precision", "predicted", "anaphor", "p"),
            ("anaphor recall", "predicted", "anaphor", "r"),
            ("antecedent F1", "predicted", "antecedent", "f"),
            ("antecedent-overlap F1, gold utterances", "predicted", "overlap", "f"),
            ("antecedent-overlap F1, raw text", "raw text", "overlap", "f"),
            ("clause F1, gold anaphors", "gold anaphors", "clause", "f"),
        ]
    ]
    report(
        Path("metrics", f"{protocol}.md"),
        table(["deixis CoNLL", *sets, "mean"], conll),
        table(["deixis", *sets, "mean"], details),
    )


if __name__ == "__main__":
    typer.run(main)
