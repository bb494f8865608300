"""Finishes a model without each third of the paper protocol's training dialogues."""

from pathlib import Path

import typer

from spacy_dd.formats import read_records, write_records

from . import train
from .package import package
from .paths import Model

FOLDS = 3


def folders(model: Model) -> list[Path]:
    return [Path("training", model, "folds", str(number)) for number in range(FOLDS)]


def main(model: Model, start: Path, steps: int, rate: float, gpu: int = -1) -> None:
    """The steps are those for all of the dialogues, and shrink with the data."""
    records = read_records("corpus/paper/train")
    for number, fold in enumerate(folders(model)):
        write_records(records[number::FOLDS], fold / "held-out.spacy")
        write_records(
            [r for i, r in enumerate(records) if i % FOLDS != number], fold / "train.spacy"
        )
        share = steps * (FOLDS - 1) // FOLDS
        corpus, output = fold / "train.spacy", fold / "trained"
        train.main(model, corpus, output, share, rate, start, Path("corpus/general"), gpu=gpu)
        package(output / "model-last", fold)


if __name__ == "__main__":
    typer.run(main)
