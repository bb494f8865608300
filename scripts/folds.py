"""Finishes `base` without each third of the paper protocol's training dialogues."""

from pathlib import Path

import typer

from spacy_dd.formats import read_records, write_records

from . import train
from .package import package
from .paths import Model

FOLDS = [Path("training/base/folds", str(number)) for number in range(3)]


def main(start: Path, steps: int, rate: float, gpu: int = -1) -> None:
    """The steps are those for all of the dialogues, and shrink with the data."""
    records, count = read_records("corpus/paper/train"), len(FOLDS)
    for number, fold in enumerate(FOLDS):
        write_records(records[number::count], fold / "held-out.spacy")
        write_records(
            [r for i, r in enumerate(records) if i % count != number], fold / "train.spacy"
        )
        share = steps * (count - 1) // count
        corpus, output = fold / "train.spacy", fold / "trained"
        train.main(Model.base, corpus, output, share, rate, start, Path("corpus/general"), gpu=gpu)
        package(output / "model-last", fold)


if __name__ == "__main__":
    typer.run(main)
