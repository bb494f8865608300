"""Trains a pipeline without each third of the paper protocol's training dialogues."""

import tempfile
from pathlib import Path

import typer
from spacy.cli.train import train

from spacy_dd.annotations.records import LAYERS, Record
from spacy_dd.formats import read_records, write_records

from .package import package
from .paths import CACHE

FOLDS = [Path("training/folds", str(number)) for number in range(3)]
_RATE = "training.optimizer.learn_rate.initial_rate"


def train_on(records: list[Record], steps: dict[str, int], scratch: Path, output: Path) -> None:
    """What the `train-*` and `package` steps of project.yml do, on these dialogues."""
    general = {task: f"training/general/{task}/model-last" for task in LAYERS}
    trained = {task: scratch / task / "model-last" for task in LAYERS}
    encoder = {"paths.encoder": general["deixis"]}
    stages: dict[str, tuple[str, dict[str, object]]] = {
        "deixis": ("deixis-finetune", {}),
        "identity": ("identity", {**encoder, _RATE: 0.001, "paths.replay": "corpus/speech.spacy"}),
        "bridging": (
            "bridging",
            {**encoder, _RATE: 0.0005, "paths.clusterer": str(trained["identity"])},
        ),
    }
    write_records(records, scratch / "train.spacy")
    write_records(records[:1], scratch / "dev.spacy")
    for task, (config, own) in stages.items():
        paths = {"weights": general[task], "cache": CACHE} | {
            s: scratch / f"{s}.spacy" for s in ("train", "dev")
        }
        overrides = {f"paths.{name}": str(path) for name, path in paths.items()}
        train(
            f"configs/{config}.cfg",
            scratch / task,
            overrides={**overrides, **own, "training.max_steps": steps[task]},
        )
    package(list(trained.values()), output)


def main(deixis_steps: int, identity_steps: int, bridging_steps: int) -> None:
    """The steps are those for all of the dialogues, and shrink with the data."""
    count, full = len(FOLDS), (deixis_steps, identity_steps, bridging_steps)
    steps = {task: n * (count - 1) // count for task, n in zip(LAYERS, full, strict=True)}
    records = read_records("corpus/paper/train")
    for number, fold in enumerate(FOLDS):
        write_records(records[number::count], fold / "held-out.spacy")
        with tempfile.TemporaryDirectory() as scratch:
            kept = [record for i, record in enumerate(records) if i % count != number]
            train_on(kept, steps, Path(scratch), fold)


if __name__ == "__main__":
    typer.run(main)
