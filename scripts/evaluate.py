"""Scores a protocol's packaged weights on its test sets, in every setting."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import typer
from tqdm import tqdm

import spacy_dd
from spacy_dd.annotations.records import LAYERS, Record
from spacy_dd.formats import read_records
from spacy_dd.pipeline.head import warn_if_trained_on
from spacy_dd.scoring import bootstrap
from spacy_dd.scoring.counts import Counts
from spacy_dd.scoring.tasks import Pair, score
from spacy_dd.training.cache import use_cache
from spacy_dd.training.corpus import SETTINGS, input_doc

from .paths import CACHE, Protocol
from .pronoun_edits import judge
from .runs import Runs
from .tables import report, table


@dataclass(frozen=True)
class Row:
    """Without a metric, the task's headline score with its interval."""

    label: str
    way: str
    metric: str | None = None
    side: str = "f"
    singletons_and_splits: bool = True


ROWS = {
    "deixis": [
        Row("CoNLL, predicted", "predicted"),
        Row("CoNLL, rule baseline", "rule"),
        Row("CoNLL, gold mentions", "gold-mentions"),
        Row("CoNLL, gold anaphors", "gold-anaphors"),
        Row("CoNLL, typed with `'`", "straight"),
        Row("CoNLL, typed with `’`", "curly"),
        Row("anaphor precision", "predicted", "anaphor", "p"),
        Row("anaphor recall", "predicted", "anaphor", "r"),
        Row("antecedent F1", "predicted", "antecedent"),
        Row("antecedent-overlap F1, gold utterances", "predicted", "overlap"),
        Row("antecedent-overlap F1, raw text", "raw", "overlap"),
        Row("antecedent-overlap F1, live", "live", "overlap"),
        Row("clause F1, gold anaphors", "gold-anaphors", "clause"),
    ],
    "identity": [
        Row("CoNLL, predicted", "predicted"),
        Row("CoNLL, no singletons or split antecedents", "predicted", singletons_and_splits=False),
        Row("CoNLL, gold mentions", "gold-mentions"),
        Row("CoNLL, raw text", "raw"),
        Row("CoNLL, live", "live"),
        Row("mention F1", "predicted", "mention"),
        Row("non-referring F1", "predicted", "non_referring"),
    ],
    "bridging": [
        Row("Entity-F1, gold anaphors", "gold-anaphors"),
        Row("Entity-F1, predicted", "predicted"),
        Row("Entity-F1, raw text", "raw"),
        Row("Entity-F1, live", "live"),
        Row("precision, predicted", "predicted", "entity", "p"),
        Row("recall, predicted", "predicted", "entity", "r"),
    ],
}
_LAYERS_OF = {"GUM": ("deixis", "identity"), "GUMBridge": ("bridging",)}
"""The two hold the same documents. Each is scored on what it is the authority for."""


def cells(row: Row, sets: list[list[Pair]], task: str) -> list[str]:
    """Each set's figure, then their mean."""
    if row.metric:
        scores = [score(pairs, task).get(row.metric) for pairs in sets]
        values = [100 * one[row.side] for one in scores if one]
        figures = [f"{100 * one[row.side]:.1f}" if one else "" for one in scores]
        return [*figures, f"{np.mean(values):.1f}" if values else ""]
    whole = row.singletons_and_splits
    drawn = [
        bootstrap.resample([pairs], task, seed=seed, singletons=whole, split_antecedents=whole)
        for seed, pairs in enumerate(sets)
    ]
    drawn.append((np.mean([s for s, _ in drawn], axis=0), np.mean([r for _, r in drawn], axis=0)))
    return [
        "{:.1f} ({:.0f}–{:.0f})".format(100 * scores[0], *bootstrap.middle(100 * resampled))
        for scores, resampled in drawn
    ]


def edit_table(sets: dict[str, list[Record]], runs: Runs) -> str:
    totals: list[dict[str, Counts]] = []
    for records in sets.values():
        judged = [judge(gold, runs.nlp(gold.text)) for gold in map(runs.typed_gold, records)]
        totals.append({kind: sum((one[kind] for one in judged), Counts()) for kind in judged[0]})
    rows = []
    for label, kinds in (
        ("he, she, it, they", ["pronoun"]),
        ("I, you", ["speaker"]),
        ("all", ["pronoun", "speaker"]),
    ):
        counts = [sum((total[kind] for kind in kinds), Counts()) for total in totals]
        counts += [sum(counts, Counts())] * (len(sets) > 1)
        rows.append(
            [
                label,
                *(
                    f"{100 * c.p:.1f} of {c.in_response:.0f} ({100 * c.r:.0f}% edited)"
                    if c.in_response
                    else "none"
                    for c in counts
                ),
            ]
        )
    return table(["pronoun edits that are right, %", *sets, "together"][: len(rows[0])], rows)


def main(protocol: Protocol, live: bool = True) -> None:
    """live: whether to resolve turn by turn as well, which takes the longest."""
    nlp = use_cache(spacy_dd.load(protocol.packaged), CACHE)
    paths = sorted(Path("corpus", protocol, "test").glob("*.spacy"))
    sets = {path.stem: read_records(path) for path in paths}
    warn_if_trained_on(nlp, [input_doc(r, nlp.vocab) for records in sets.values() for r in records])
    runs = Runs(nlp)
    ways = {name: runs.setting(name) for name in SETTINGS}
    ways |= {
        "rule": runs.rule,
        "straight": runs.typed("'"),
        "curly": runs.typed("’"),
        "raw": runs.raw,
        "live": runs.live,
    }

    @cache
    def pairs(way: str, name: str) -> list[Pair]:
        return list(map(ways[way], tqdm(sets[name], f"{way}, {name}", leave=False)))

    tables = []
    for task, rows in ROWS.items():
        names = [name for name in sets if task in _LAYERS_OF.get(name, LAYERS)]
        lines = [
            [row.label, *cells(row, [pairs(row.way, n) for n in names], task)]
            for row in rows
            if live or row.way != "live"
        ]
        lines = [line[:-1] if len(names) == 1 else line for line in lines if line[-1]]
        tables.append(table([task, *names, "mean"][: len(lines[0])], lines))
    tables.append(edit_table({name: sets[name] for name in sets if name != "GUMBridge"}, runs))
    report(Path("metrics", f"{protocol}.md"), *tables)


if __name__ == "__main__":
    typer.run(main)
