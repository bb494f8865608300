"""On the dialogues that each fold left out: fits the scores' calibration, then tries settings."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

import spacy_dd
from spacy_dd.annotations.records import Record
from spacy_dd.formats import read_records
from spacy_dd.formats.files import write_whole
from spacy_dd.scoring.calibration import judged_links
from spacy_dd.scoring.counts import Counts
from spacy_dd.scoring.mistakes import CLASSES, verdicts
from spacy_dd.scoring.tasks import Pair, score
from spacy_dd.training.corpus import input_doc

from .folds import FOLDS
from .paths import CALIBRATION
from .pronoun_edits import judge
from .runs import COMPONENTS, Runs
from .tables import report, table

GRID: dict[tuple[str, str], list[float | None]] = {
    ("deixis", "threshold"): [0.2, 0.3, 0.4, 0.5, 0.6],
    ("deixis", "window"): [1, 3, 5, None],
    ("deixis", "split_threshold"): [0.3, 0.5, None],
    ("identity", "mention_threshold"): [0.3, 0.5, 0.7],
    ("identity", "speaker_rules"): [False, True],
    ("bridging", "threshold"): [0.1, 0.2, 0.3, 0.4, 0.5],
}
EDIT_THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.9)
_LINKS = {"deixis": "overlap", "identity": "muc", "bridging": "entity"}
_LEAST_BRIDGE = 0.1
"""Bridging is calibrated on links down to this score, since few reach the default threshold."""


class Folds:
    def __init__(self) -> None:
        self.runs = [Runs(spacy_dd.load(fold)) for fold in FOLDS]
        self.records = [read_records(fold / "held-out.spacy") for fold in FOLDS]
        self.docs = [[input_doc(r, runs.nlp.vocab) for r in own] for runs, own in self]

    def __iter__(self) -> Iterator[tuple[Runs, list[Record]]]:
        return zip(self.runs, self.records, strict=True)

    def pipes(self, task: str) -> list[Any]:
        return [runs.nlp.get_pipe(COMPONENTS[task]) for runs in self.runs]

    def pairs(self, task: str, **settings: float | None) -> list[Pair]:
        before = [{name: getattr(pipe, name) for name in settings} for pipe in self.pipes(task)]
        pairs = []
        for (runs, records), docs, pipe, own in zip(
            self, self.docs, self.pipes(task), before, strict=True
        ):
            vars(pipe).update(settings)
            pairs += [runs.pair(r, runs.nlp(doc)) for r, doc in zip(records, docs, strict=True)]
            vars(pipe).update(own)
        return pairs


def calibrate(folds: Folds) -> dict[str, list[float]]:
    """In the pipeline's order, since the linker's scores build on the clusterer's."""
    lines = {}
    for task, name in COMPONENTS.items():
        settings = {"threshold": _LEAST_BRIDGE} if task == "bridging" else {}
        lines[name] = judged_links(folds.pairs(task, **settings), task).fit()
        for pipe in folds.pipes(task):
            pipe.cfg["calibration"] = lines[name]
    return lines


def settings_table(folds: Folds) -> str:
    """Each setting is varied while the others keep their defaults."""
    rows = []
    for (task, setting), values in GRID.items():
        for value in values:
            scores = score(folds.pairs(task, **{setting: value}), task)
            links = scores[_LINKS[task]]
            figures = (scores.get("conll", links["f"]), links["p"], links["r"])
            name = f"{COMPONENTS[task]}.{setting}"
            rows.append([name, str(value), *(f"{100 * figure:.1f}" for figure in figures)])
    return table(["setting", "value", "score", "link precision", "link recall"], rows)


def mistakes_table(folds: Folds) -> str:
    pairs, rows = folds.pairs("deixis"), []
    for task, classes in CLASSES.items():
        counts = Counter(kind for pair in pairs for kind, _ in verdicts(pair, task))
        ranked = sorted(classes, key=lambda kind: -counts[kind])
        rows.append([task, str(counts["right"]), ", ".join(f"{k} {counts[k]}" for k in ranked)])
    given = [runs.setting("gold-anaphors")(record) for runs, own in folds for record in own]
    linked = f"Bridging with gold anaphors: {100 * score(given, 'bridging')['entity']['f']:.1f}\n"
    return table(["task", "right", "mistakes"], rows) + f"\n{linked}"


def edits_table(folds: Folds) -> str:
    edits: dict[float, Counts] = defaultdict(Counts)
    for runs, records in folds:
        for gold in map(runs.typed_gold, records):
            doc = runs.nlp(gold.text)
            for threshold in EDIT_THRESHOLDS:
                edits[threshold] += judge(gold, doc, threshold)["pronoun"]
    rows = [[str(t), f"{100 * c.p:.1f}", f"{100 * c.r:.1f}"] for t, c in edits.items()]
    return table(["rewrite threshold", "he, she, it, they: right", "edited"], rows)


def main() -> None:
    folds = Folds()
    write_whole(CALIBRATION, json.dumps(calibrate(folds)).encode())
    report(
        Path("metrics/tune.md"), mistakes_table(folds), settings_table(folds), edits_table(folds)
    )


if __name__ == "__main__":
    typer.run(main)
