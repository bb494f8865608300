"""Cross-validates the components' thresholds on the paper protocol's training dialogues."""

from collections import defaultdict
from pathlib import Path

import typer
from tqdm import tqdm

import spacy_dd
from spacy_dd.formats import read_records
from spacy_dd.scoring.counts import Counts
from spacy_dd.scoring.tasks import Pair, score
from spacy_dd.training.cache import use_cache

from .folds import FOLDS
from .paths import CACHE
from .pronoun_edits import judge
from .runs import Runs
from .tables import report, table

GRID: dict[tuple[str, str, str], list[float | None]] = {
    ("deixis", "dd_resolver", "threshold"): [0.2, 0.3, 0.4, 0.5, 0.6],
    ("deixis", "dd_resolver", "window"): [1, 3, 5, None],
    ("deixis", "dd_resolver", "split_threshold"): [0.3, 0.5, None],
    ("identity", "wcs_clusterer", "mention_threshold"): [0.3, 0.5, 0.7],
    ("identity", "wcs_clusterer", "split_threshold"): [0.5, None],
    ("identity", "wcs_clusterer", "speaker_rules"): [False, True],
    ("bridging", "bridging_linker", "speakers_as_anchors"): [False, True],
    ("bridging", "bridging_linker", "threshold"): [0.15, 0.3, 0.4, 0.45, 0.6],
}
EDIT_THRESHOLDS = (0.3, 0.5, 0.7, 0.9)
_LINKS = {"deixis": "overlap", "identity": "muc", "bridging": "entity"}


def main() -> None:
    """Each setting is varied while the others keep their defaults."""
    pairs: dict[tuple[str, str, str, float | None], list[Pair]] = defaultdict(list)
    edits: dict[float, Counts] = defaultdict(Counts)
    for fold in tqdm(FOLDS, unit="fold"):
        runs = Runs(use_cache(spacy_dd.load(fold), CACHE))
        records = read_records(fold / "held-out.spacy")
        for (task, name, setting), values in GRID.items():
            component = runs.nlp.get_pipe(name)
            default = getattr(component, setting)
            for value in values:
                setattr(component, setting, value)
                pairs[task, name, setting, value] += map(runs.setting("predicted"), records)
            setattr(component, setting, default)
        for gold in map(runs.typed_gold, records):
            doc = runs.nlp(gold.text)
            for threshold in EDIT_THRESHOLDS:
                edits[threshold] += judge(gold, doc, threshold)["pronoun"]
    rows = []
    for (task, name, setting, value), found in pairs.items():
        scores = score(found, task)
        links = scores[_LINKS[task]]
        figures = (scores.get("conll", links["f"]), links["p"], links["r"])
        rows.append([f"{name}.{setting}", str(value), *(f"{100 * f:.1f}" for f in figures)])
    header = ["setting", "value", "score", "link precision", "link recall"]
    edit_rows = [[str(t), f"{100 * c.p:.1f}", f"{100 * c.r:.1f}"] for t, c in edits.items()]
    edit_header = ["rewrite threshold", "he, she, it, they: right", "edited"]
    report(Path("metrics/tune.md"), table(header, rows), table(edit_header, edit_rows))


if __name__ == "__main__":
    typer.run(main)
