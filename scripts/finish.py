"""Gives a taught model the labelled dialogues that the protocol allows and it has not had yet."""

import shutil
from dataclasses import replace
from pathlib import Path

import typer

from . import teach
from .paths import Model, Protocol


def main(model: Model, protocol: Protocol, steps: int, rate: float, workers: int = 1) -> None:
    """The paper protocol has none. Lessons go on among them, so that they are not forgotten."""
    start, output = Path("training", model, "taught"), Path("training", model, protocol)
    if protocol is Protocol.paper:
        shutil.rmtree(output, ignore_errors=True)
        shutil.copytree(start, output)
        return
    dialogues = Path("corpus", protocol, "train")
    course = replace(
        teach.COURSES[model], dialogues=dialogues, general_share=0.2, dialogue_share=0.55, seed=1
    )
    teach.run(start, output, steps, rate, course, workers)


if __name__ == "__main__":
    typer.run(main)
