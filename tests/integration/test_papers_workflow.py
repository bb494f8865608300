"""The comparison of the published systems, on a miniature corpus."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import spacy
from helpers import MARKUP, labelled
from spacy.language import Language
from spacy.util import load_config
from typer.testing import CliRunner

from scripts.papers import grid, systems, table
from scripts.papers.comparing import difference, scores
from scripts.papers.data import TEST, TRAIN, prepare
from scripts.papers.published import CLAIMS, ROWS, SETS
from scripts.papers.responses import combined
from scripts.papers.systems import CONFIGS, Plan, Profile, schedule
from spacy_dd import SpacyDDError
from spacy_dd.annotations.records import Chain, Deixis, Labels, Record, turns_of
from spacy_dd.formats import read_records, write_records
from spacy_dd.papers.combiner import build_compatibility_filter

pytest.importorskip("en_core_web_sm", reason="the published systems need a spaCy parser")
pytestmark = pytest.mark.filterwarnings("ignore::spacy_dd.TrainedOnWarning")

SMALL = {"vars.encoder": "sentence-transformers/all-MiniLM-L6-v2", "vars.layers": [4, 6]}
EPOCH = 8 * 4 + 2
"""Eight dialogues that repeat, a story and a document of GUM."""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("labels.json").write_text(json.dumps([labelled(markup) for markup in MARKUP]))
    records = read_records("labels.json")
    counts = {TRAIN / "LIGHT": 5, TRAIN / "Persuasion": 5, **{TEST / name: 2 for name in SETS}}
    counts |= dict.fromkeys(("corpus/general/GUM", "corpus/general/Pear", "corpus/logged"), 1)
    for path, count in counts.items():
        named = [replace(records[n % 2], id=f"{Path(path).name}{n}") for n in range(count)]
        write_records(named, f"{path}.spacy")
    nlp = spacy.blank("en")
    for word, vector in {"i": (1, 0), "me": (1, 0.1), "the": (1, 0), "table": (0, 1)}.items():
        nlp.vocab.set_vector(word, np.array([*vector, 0.1], "f"))
    nlp.to_disk(tmp_path / "vectors")
    return tmp_path


def command(module, *arguments, **overrides):
    options = [f"--{name}={json.dumps(value)}" for name, value in (SMALL | overrides).items()]
    done = CliRunner().invoke(module.app, [*arguments, *options], catch_exceptions=False)
    assert done.exit_code == 0, done.output


def runs():
    return sorted(path.name.rsplit("-", 1)[0] for path in Path("training/papers/cpu").iterdir())


def ids(path):
    return [record.id for record in read_records(path)]


def test_the_development_set_is_held_out_of_training(project):
    data, other = prepare("dd-utterance"), prepare("dd-utterance", "LIGHT")
    assert ids(data.dev) == ["logged0", "LIGHT4", "Persuasion4"]
    assert ids(data.train) == [f"{name}{n}" for name in ("LIGHT", "Persuasion") for n in range(4)]
    assert ids(other.dev) == ids(TRAIN / "LIGHT.spacy")
    assert ids(other.train) == ids(TRAIN / "Persuasion.spacy")
    (TRAIN / "LIGHT.spacy").unlink()
    assert len(ids(prepare("dd-utterance").train)) == 4
    (TRAIN / "Persuasion.spacy").unlink()
    with pytest.raises(SpacyDDError, match="fetch and convert"):
        prepare("dd-utterance")


@pytest.mark.parametrize(("system", "epochs"), [("dd-utterance", 30), ("coref-hoi", 24)])
def test_a_run_has_the_papers_epochs(system, epochs, project):
    data = prepare(system)
    settings = Plan(Profile.paper, overrides={"vars.repeat": 4}).settings(system, data, 0)
    found = schedule(CONFIGS / f"{system}.cfg", settings, data)
    steps = [found[f"training.{name}"] for name in ("eval_frequency", "patience", "max_steps")]
    assert steps == [EPOCH, 10 * EPOCH, epochs * EPOCH]


@pytest.mark.parametrize("system", sorted(path.stem for path in CONFIGS.glob("*.cfg")))
def test_the_cpu_profile_reads_the_dialogues_as_often_as_the_paper(system, project):
    config, data = CONFIGS / f"{system}.cfg", prepare(system)
    settings = Plan().settings(system, data, 0)
    found = schedule(config, settings, data)
    passes = (
        settings["vars.repeat"] * found["training.max_steps"] / found["training.eval_frequency"]
    )
    assert passes >= load_config(config)["vars"]["epochs"]


def test_an_interrupted_run_goes_on_keeps_its_best_and_stops_early(project, monkeypatch):
    scripted, steps = iter([0.1, 0.9, 0.2, None, 0.5, 0.4, 0.3, 1.0]), []
    update = Language.update

    def evaluate(nlp, examples):
        if (score := next(scripted)) is None:
            raise KeyboardInterrupt
        return {"dd_conll": score}

    monkeypatch.setattr(Language, "evaluate", evaluate)
    monkeypatch.setattr(Language, "update", lambda *a, **k: steps.append(update(*a, **k)))
    plan = Plan(overrides=SMALL | {"training.eval_frequency": 2, "training.patience": 4})
    with pytest.raises(KeyboardInterrupt):
        plan.trained("dd-utterance", 0, {})
    best = plan.load(plan.trained("dd-utterance", 0, {})).meta
    assert (best["performance"]["dd_conll"], best["steps_done"]) == (0.9, 2)
    assert list(scripted) == [1.0] and len(steps) == 7 + 5


def test_a_resumed_run_that_does_better_replaces_the_best(project, monkeypatch):
    scripted = iter([0.1, 0.2, None, 0.2, 0.75, 0.3])

    def evaluate(nlp, examples):
        if (score := next(scripted)) is None:
            raise KeyboardInterrupt
        return {"dd_conll": score}

    monkeypatch.setattr(Language, "evaluate", evaluate)
    plan = Plan(overrides=SMALL | {"training.eval_frequency": 2, "vars.steps": 8})
    with pytest.raises(KeyboardInterrupt):
        plan.trained("dd-utterance", 0, {})
    best = plan.load(plan.trained("dd-utterance", 0, {})).meta
    assert (best["performance"]["dd_conll"], best["steps_done"]) == (0.75, 6)


def test_only_what_is_asked_for_is_trained_and_only_once(project, monkeypatch):
    arguments = ("--only", "^dd-utterance(, window-10)?$", "--seeds", "2")
    command(table, *arguments, **{"vars.steps": 30, "training.dropout": 0.0})
    first = Path("metrics/papers-cpu.md").read_text("utf8")
    assert runs() == ["dd-utterance-11", "dd-utterance-12"]
    assert "| 100.0 (100–100) | 100.0 / 100.0 | 49.5 / 42.3 / 56.1 / 49.3 |" in first
    assert "| +0.4 | +0.0 (+0.0 to +0.0) | +0.0 / +0.0 | cannot be told |" in first
    monkeypatch.delattr(systems, "run")
    monkeypatch.delattr(Plan, "load")
    command(table, *arguments, **{"vars.steps": 30, "training.dropout": 0.0})
    assert Path("metrics/papers-cpu.md").read_text("utf8") == first
    assert CliRunner().invoke(table.app, ["--only", "nothing"]).exit_code == 2


def test_every_row_and_claim_is_reported(project, monkeypatch):
    profile = systems.cpu_profile
    wcs = dict.fromkeys(("vars.glove", "vars.numberbatch"), str(project / "vectors"))
    wcs["vars.masked_lm_layers"] = 6
    monkeypatch.setattr(systems, "cpu_profile", lambda s: profile(s) | (wcs if s == "wcs" else {}))
    command(table, **{"vars.steps": 1})
    lines = Path("metrics/papers-cpu.md").read_text("utf8").splitlines()
    cells = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
    assert [row[0] for row in cells[2 : 2 + len(ROWS)]] == list(ROWS)
    assert [tuple(row[:2]) for row in cells[4 + len(ROWS) :]] == list(CLAIMS)
    assert len(runs()) == 9


def test_the_grid_tunes_on_the_corpus_that_it_leaves_out(project, monkeypatch):
    monkeypatch.setattr(grid, "WEIGHTS", (0.5,))
    monkeypatch.setattr(grid, "WINDOWS", (1, 3))
    monkeypatch.setattr(grid, "SETS", ("LIGHT", "AMI", "AMI"))
    command(grid, "--steps", "30", **{"training.dropout": 0.0})
    text = Path("metrics/papers-grid-cpu.md").read_text("utf8")
    assert "| LIGHT | 0.5 | 3 | 100.0 | 100.0 (100–100) |" in text
    assert "AMI has no training dialogues here" in text


def test_the_filter_compares_a_phrases_head(project):
    words, utterances = "The table broke , so I asked Bo to help me .".split(), [(0, 12)]
    labels = Labels(chains=[Chain([(0, 2), (5, 6), (10, 11)])])
    record = Record("a", words, turns_of(utterances, ["Ana"]), utterances, labels)
    checked = build_compatibility_filter(str(project / "vectors"))
    chains = combined(record, record, checked, "en_core_web_sm").labels.chains
    assert [chain.mentions for chain in chains] == [[(0, 2)], [(5, 6), (10, 11)]]


def run_of(right):
    """Two test sets of 30 documents, of which these are answered rightly."""
    key, wrong = (Labels([Deixis((9, 10), [antecedent])]) for antecedent in ((0, 4), (4, 8)))
    return [[(key, key if number in right else wrong) for number in range(30)]] * 2


def test_pairing_tells_apart_what_separate_intervals_cannot():
    better, worse = [run_of(range(18))] * 2, [run_of(range(14))] * 2
    bounds = [scores(one, "deixis", True)[2].strip(")").split("(")[1] for one in (better, worse)]
    assert int(bounds[0].split("–")[0]) < int(bounds[1].split("–")[1])
    assert difference(better, worse, "deixis", True)[2] == "reproduces"
    assert difference(worse, better, "deixis", True)[2] == "does not reproduce"


def test_seeds_that_disagree_settle_nothing():
    lucky, steady = [run_of(range(30)), run_of(range(13))], [run_of(range(14))] * 2
    interval, by_seed, verdict = difference(lucky, steady, "deixis", True)
    assert "(+" in interval and " / -" in by_seed and verdict == "cannot be told"
