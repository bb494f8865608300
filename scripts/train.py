"""Runs configs/joint.cfg for one stage of one model, going on from its checkpoint if it has one."""

import json
import shutil
from pathlib import Path
from typing import Any

import typer
from spacy.cli.train import train

from spacy_dd.training.resuming import STEPS_DONE

from .paths import CACHE, Model
from .resuming import resumable

_ENCODER = "components.dd_encoder.model"
SHAPES: dict[Model, dict[str, Any]] = {
    Model.base: {},
    Model.fast: {
        f"{_ENCODER}.name": "sentence-transformers/all-MiniLM-L6-v2",
        f"{_ENCODER}.layers": [2, 4, 5, 6],
        f"{_ENCODER}.adapter_rank": 48,
        f"{_ENCODER}.adapter_from": 1,
        f"{_ENCODER}.window": 256,
        f"{_ENCODER}.context": 32,
        "training.eval_frequency": 400,
    },
    Model.large: {
        f"{_ENCODER}.name": "FacebookAI/roberta-large",
        f"{_ENCODER}.layers": [10, 13, 16, 18],
        f"{_ENCODER}.adapter_from": 17,
        "nlp.pipeline": ["dd_encoder", "dd_resolver", "bridging_linker"],
        "corpora.dev.setting": "gold-mentions",
        "corpora.train.augment": 0.0,  # so that every epoch but the first comes from the cache
        "training.eval_frequency": 400,
    },
}


def _steps_done(folder: Path) -> int:
    """0 for a folder that was not written to the end. spaCy saves the vocabulary last."""
    try:
        done = int(json.loads((folder / "meta.json").read_bytes())[STEPS_DONE])
        written = (folder / "meta.json").stat().st_mtime_ns
        return done * ((folder / "vocab" / "strings.json").stat().st_mtime_ns >= written)
    except (OSError, ValueError, KeyError):
        return 0


def run(output: Path, steps: int, overrides: dict[str, Any], gpu: int = -1) -> None:
    """An unfinished run of the same settings goes on. A finished one starts again."""
    last, kept = output / "model-last", output / "resumed"
    with resumable(output, [steps, overrides]):
        if _steps_done(last) > _steps_done(kept):  # spaCy clears model-last when it starts
            shutil.rmtree(kept, ignore_errors=True)
            last.rename(kept)
        if done := _steps_done(kept):
            print(f"Going on from step {done} of {steps}.")
            overrides = {**overrides, "paths.weights": str(kept), "vars.done": done}
        left = {"training.max_steps": max(steps - done, 1)}
        train("configs/joint.cfg", output, use_gpu=gpu, overrides={**overrides, **left})
    shutil.rmtree(kept, ignore_errors=True)


def main(
    model: Model,
    corpus: Path,
    output: Path,
    steps: int,
    rate: float,
    start: Path | None = None,
    replay: Path | None = None,
    dev: Path = Path("corpus/watched.spacy"),
    gpu: int = -1,
) -> None:
    """start: the stage before's output. replay: a corpus to mix in."""
    paths = {"train": corpus, "dev": dev, "replay": replay, "cache": CACHE}
    paths["weights"] = start and start / "model-last"
    overrides = {f"paths.{name}": str(path) for name, path in paths.items() if path}
    run(output, steps, {**SHAPES[model], **overrides, "vars.rate": rate}, gpu)


if __name__ == "__main__":
    typer.run(main)
