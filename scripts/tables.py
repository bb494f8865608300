"""Markdown tables of results."""

from pathlib import Path

import numpy as np

from spacy_dd.formats.files import write_whole
from spacy_dd.scoring import bootstrap
from spacy_dd.scoring.tasks import Pair


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def intervals(sets: list[list[Pair]], task: str, whole: bool = True) -> list[str]:
    """Each set's headline score with its interval, then their mean's.

    whole: whether singletons and split antecedents count.
    """
    drawn = [
        bootstrap.resample([pairs], task, seed=seed, singletons=whole, split_antecedents=whole)
        for seed, pairs in enumerate(sets)
    ]
    drawn.append((np.mean([s for s, _ in drawn], axis=0), np.mean([r for _, r in drawn], axis=0)))
    return [
        "{:.1f} ({:.0f}–{:.0f})".format(100 * scores[0], *bootstrap.middle(100 * resampled))
        for scores, resampled in drawn
    ]


def report(path: Path, *sections: str) -> None:
    text = "\n".join(sections)
    write_whole(path, text.encode())
    print(text)
