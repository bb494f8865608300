"""Cross-validates the resolver's thresholds and window on training dialogues."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import spacy
import typer
from spacy.cli.train import train
from spacy.language import Language

from spacy_dd.annotations.records import Record
from spacy_dd.formats import read_records, write_records
from spacy_dd.scoring.tasks import Pair, score
from spacy_dd.training.cache import use_cache

from .evaluate import Runs
from .paths import CACHE
from .tables import report, table

FOLDS = 3
GRID: dict[str, list[float | None]] = {
    "threshold": [0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6],
    "window": [1, 2, 3, 5, None],
    "split_threshold": [0.3, 0.4, 0.5, None],
}


def folds(
    config: str, start: Path, corpus: Path, steps: int
) -> Iterator[tuple[Language, list[Record]]]:
    """A pipeline trained without each fold, and that fold. Steps shrink with the data."""
    records = read_records(corpus)
    for fold in range(FOLDS):
        with tempfile.TemporaryDirectory() as scratch:
            kept = [record for i, record in enumerate(records) if i % FOLDS != fold]
            write_records(kept, Path(scratch, "train.spacy"))
            write_records(records[fold::FOLDS], Path(scratch, "dev.spacy"))
            overrides = {
                "paths.weights": str(start),
                "paths.train": f"{scratch}/train.spacy",
                "paths.dev": f"{scratch}/dev.spacy",
                "paths.cache": str(CACHE),
                "training.max_steps": steps * (FOLDS - 1) // FOLDS,
            }
            train(config, scratch, overrides=overrides)
            yield use_cache(spacy.load(Path(scratch, "model-last")), CACHE), records[fold::FOLDS]


def main(start: Path, corpus: Path, output: Path, steps: int = 240) -> None:
    """Each setting is varied while the others keep their defaults."""
    pairs: dict[tuple[str, float | None], list[Pair]] = defaultdict(list)
    for nlp, held_out in folds("configs/deixis-finetune.cfg", start, corpus, steps):
        resolver, run = nlp.get_pipe("dd_resolver"), Runs(nlp).setting("predicted")
        for setting, values in GRID.items():
            default = getattr(resolver, setting)
            for value in values:
                setattr(resolver, setting, value)
                pairs[setting, value] += map(run, held_out)
            setattr(resolver, setting, default)
    rows = []
    for (setting, value), found in pairs.items():
        scores = score(found, "deixis")
        figures = (scores["conll"], scores["overlap"]["p"], scores["overlap"]["r"])
        rows.append([setting, str(value), *(f"{100 * figure:.1f}" for figure in figures)])
    report(output, table(["setting", "value", "CoNLL", "link precision", "link recall"], rows))


if __name__ == "__main__":
    typer.run(main)
