"""The last stage of training: a protocol's dialogues, among some of the general corpora."""

from pathlib import Path

import typer

from . import train
from .paths import Model, Protocol


def main(
    model: Model,
    protocol: Protocol,
    start: Path,
    paper_steps: int,
    release_steps: int,
    rate: float,
    gpu: int = -1,
) -> None:
    steps = paper_steps if protocol is Protocol.paper else release_steps
    corpus, output = Path("corpus", protocol, "train"), Path("training", model, protocol)
    train.main(model, corpus, output, steps, rate, start, Path("corpus/general"), gpu=gpu)


if __name__ == "__main__":
    typer.run(main)
