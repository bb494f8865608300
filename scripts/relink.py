"""Trains the linker alone, on people's labels and the frozen encoder."""

from pathlib import Path

import typer

from . import train
from .paths import CACHE, Model

_OVERRIDES = {
    "components.dd_encoder.model.frozen": True,
    "components.dd_encoder.model.backend": "int8",
    "training.dropout": 0.3,
    "training.eval_frequency": 400,
    "corpora.train.replay_share": 0.6,
    "corpora.train.augment": 0.0,
    "vars.rate": 0.0006,
    "paths.replay": "corpus/general",
    "paths.dev": "corpus/watched.spacy",
    "paths.cache": str(CACHE),
}


def main(model: Model, corpus: Path, start: Path, output: Path, steps: int) -> None:
    """Model-labelled links are too often wrong to leave the linker with."""
    paths = {"paths.train": str(corpus), "paths.weights": str(start / "model-last")}
    frozen = ["dd_resolver"] if model is Model.large else ["dd_resolver", "wcs_clusterer"]
    overrides = {**_OVERRIDES, **paths, "training.frozen_components": frozen}
    train.run(output, steps, {**train.SHAPES[model], **overrides})


if __name__ == "__main__":
    typer.run(main)
