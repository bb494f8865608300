"""Tries settings, and classes the mistakes, on the dialogues that each fold left out."""

from collections import Counter, defaultdict
from pathlib import Path

import typer

from spacy_dd.scoring.counts import Counts
from spacy_dd.scoring.mistakes import CLASSES, verdicts
from spacy_dd.scoring.tasks import score

from .folds import FOLDS
from .held_out import HeldOut
from .pronoun_edits import judge
from .runs import COMPONENTS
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


def settings_table(folds: HeldOut) -> str:
    """Each setting is varied while the others keep their defaults."""
    rows = []
    for (task, setting), values in GRID.items():
        for value in values:
            scores = score(folds.pairs(task, False, **{setting: value}), task)
            links = scores[_LINKS[task]]
            figures = (scores.get("conll", links["f"]), links["p"], links["r"])
            name = f"{COMPONENTS[task]}.{setting}"
            rows.append([name, str(value), *(f"{100 * figure:.1f}" for figure in figures)])
    return table(["setting", "value", "score", "link precision", "link recall"], rows)


def mistakes_table(folds: HeldOut) -> str:
    pairs, rows = folds.pairs("deixis"), []
    for task, classes in CLASSES.items():
        counts = Counter(kind for pair in pairs for kind, _ in verdicts(pair, task))
        ranked = sorted(classes, key=lambda kind: -counts[kind])
        rows.append([task, str(counts["right"]), ", ".join(f"{k} {counts[k]}" for k in ranked)])
    given = [runs.setting("gold-anaphors")(record) for runs, own in folds for record in own]
    linked = f"Bridging with gold anaphors: {100 * score(given, 'bridging')['entity']['f']:.1f}\n"
    return table(["task", "right", "mistakes"], rows) + f"\n{linked}"


def edits_table(folds: HeldOut) -> str:
    edits: dict[float, Counts] = defaultdict(Counts)
    for runs, records in folds:
        for gold in map(runs.typed_gold, records):
            doc = runs.nlp(gold.text)
            for threshold in EDIT_THRESHOLDS:
                edits[threshold] += judge(gold, doc, threshold)["pronoun"]
    rows = [[str(t), f"{100 * c.p:.1f}", f"{100 * c.r:.1f}"] for t, c in edits.items()]
    return table(["rewrite threshold", "he, she, it, they: right", "edited"], rows)


def main() -> None:
    folds = HeldOut({fold: fold / "held-out.spacy" for fold in FOLDS})
    folds.calibrate()
    report(
        Path("metrics/tune.md"), mistakes_table(folds), settings_table(folds), edits_table(folds)
    )


if __name__ == "__main__":
    typer.run(main)
