"""The published systems train from their configs, on the CPU profile with a smaller encoder."""

import json
from dataclasses import replace

import numpy as np
import pytest
import spacy
import torch
from helpers import MARKUP, ROOT, chains, labelled, result
from spacy.cli.train import train
from spacy.util import load_config, load_model_from_config

from scripts.papers.systems import ABLATIONS
from spacy_dd import Conversation, SpacyDDError, make_doc
from spacy_dd.annotations import groups
from spacy_dd.annotations.records import Chain
from spacy_dd.annotations.store import set_identity
from spacy_dd.dialogue.layout import layout_of
from spacy_dd.formats import read_records
from spacy_dd.models.deixis.features import Tagged
from spacy_dd.models.head import network_shim
from spacy_dd.models.layers import FeatureEmbedding
from spacy_dd.papers.optimizer import build_two_rate_adam
from spacy_dd.papers.scoring import Sizes, Spans
from spacy_dd.papers.segments import _segments
from spacy_dd.papers.syntax.constituents import Constituent, build_dependency_constituents
from spacy_dd.papers.syntax.parse import build_spacy_parser
from spacy_dd.training.corpus import build_corpus, to_example

pytest.importorskip("en_core_web_sm", reason="the published systems need a spaCy parser")
pytestmark = pytest.mark.filterwarnings("ignore::spacy_dd.TrainedOnWarning")

SMALL = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "layers": [2, 4, 5, 6]}
HEADLINES = {
    "dd-utterance": "dd_conll",
    "dd-coref-hoi": "dd_conll",
    "dd-utd-nlp": "dd_conll",
    "dd-multitask": "dd_conll",
    "wcs": "identity_conll",
    "coref-hoi": "identity_conll",
    "bridging": "bridging_entity_f",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Labels, and a small table of word vectors."""
    path = tmp_path_factory.mktemp("papers")
    (path / "labels.json").write_text(json.dumps([labelled(markup) for markup in MARKUP]))
    nlp = spacy.blank("en")
    for word, vector in {"i": (1, 0), "me": (1, 0.1), "host": (1, 0.5), "table": (0, 1)}.items():
        nlp.vocab.set_vector(word, np.array([*vector, 0.1], "f"))
    nlp.to_disk(path / "vectors")
    return path


def configured(system, folder, steps=80, encoder=SMALL):
    config = ROOT / "configs" / "papers" / f"{system}.cfg"
    values = dict(load_config(config)["cpu"]) | {"steps": steps, "epochs": 0, "rate": 0.003}
    if system == "wcs":
        values |= dict.fromkeys(("glove", "numberbatch"), str(folder / "vectors"))
        values["masked_lm_layers"] = 6
    overrides = {f"vars.{name}": value for name, value in (values | encoder).items()}
    overrides |= dict.fromkeys(("paths.train", "paths.dev"), str(folder / "labels.json"))
    return config, overrides | {"paths.cache": str(folder / "cache"), "training.dropout": 0.0}


def fit(system, folder, output, steps=80, **more):
    config, overrides = configured(system, folder, steps)
    train(config, output, overrides=overrides | more)
    return spacy.load(output / "model-last")


def untrained(system, folder, encoder=SMALL, **more):
    """The pipeline, its one component, and that component's network."""
    config, overrides = configured(system, folder, encoder=encoder)
    nlp = load_model_from_config(load_config(config, overrides | more, True), auto_fill=True)
    nlp.initialize(lambda: examples(nlp, folder))
    [(_, pipe)] = nlp.pipeline
    return nlp, pipe, network_shim(pipe.model).module


def examples(nlp, folder, setting="predicted"):
    return list(build_corpus(str(folder / "labels.json"), setting)(nlp))


@pytest.mark.parametrize("system", HEADLINES)
def test_overfit_save_and_reload(system, folder, tmp_path):
    nlp = fit(system, folder, tmp_path / "trained")
    setting = "gold-anaphors" if system == "bridging" else "predicted"
    if system == "coref-hoi":  # it finds no singletons
        found = [sorted(chains(nlp(eg.predicted))) for eg in examples(nlp, folder)]
        assert found == [[["I", "you"]], [["Eva", "She"], ["a bicycle", "It"]]]
    else:
        assert nlp.evaluate(examples(nlp, folder, setting))[HEADLINES[system]] == 1
    if system.startswith("dd-"):
        for given in ("gold-mentions", "gold-anaphors"):
            assert nlp.evaluate(examples(nlp, folder, given))["dd_conll"] == 1
    nlp.to_disk(tmp_path / "again")
    both = [
        [result(one(eg.predicted)) for eg in examples(one, folder, setting)]
        for one in (nlp, spacy.load(tmp_path / "again"))
    ]
    assert both[0] == both[1]
    for text in ("", "Yep", "That"):
        doc = nlp.make_doc(text)
        if system == "bridging":
            doc.spans["dd_mentions"] = doc.spans["bridging_anaphors"] = [doc[:]][: len(doc)]
        assert nlp(doc)._.deixis == doc._.bridging == []


@pytest.mark.parametrize("ablation", ["no-features", "dummy"])
def test_the_ablations_train(ablation, folder, tmp_path):
    nlp = fit("dd-utterance", folder, tmp_path, **ABLATIONS[ablation])
    assert nlp.evaluate(examples(nlp, folder))["dd_conll"] == 1


def test_the_papers_profile_fine_tunes_the_encoder(folder, tmp_path):
    def weights(steps):
        nlp = fit("dd-utterance", folder, tmp_path / str(steps), steps, **{"vars.fine_tune": True})
        layers = nlp.get_pipe("dd_resolver").model.walk()
        transformer = next(layer for layer in layers if layer.name == "transformer").transformer
        return transformer.encoder.layer[0].output.dense.weight.detach()

    assert 0 < (weights(1) - weights(4)).abs().max() < 1e-3


@pytest.mark.parametrize("first", [5, None])
def test_an_adapter_learns_in_the_layers_that_have_one(first, folder):
    nlp, pipe, _ = untrained("coref-hoi", folder, **{"vars.adapter_from": first})
    adapter = pipe.model.get_ref("tok2vec").shims[0].module.adapter
    nlp.update(examples(nlp, folder))
    moved = {int(name.partition("_")[0]) for name, one in adapter.items() if one.up.any()}
    assert moved == ({5, 6} if first else set())


def test_the_cpu_profile_predicts_from_the_vectors_that_it_trains_on(folder):
    nlp, pipe, _ = untrained("dd-utterance", folder, encoder={})
    encoder, docs = pipe.model.get_ref("tok2vec"), [examples(nlp, folder)[0].predicted]
    assert "roberta" in encoder.shims[0].backbone.name and encoder.shims[0].backbone.depth == 8
    before = encoder.begin_update(docs)[0][0]
    nlp.update(examples(nlp, folder))
    assert np.array_equal(before, encoder.predict(docs)[0])


@pytest.mark.parametrize("projection", [None, 8])
def test_words_get_dropout_once(projection):
    torch.manual_seed(0)
    spans = Spans(8, Sizes(8, projection)).train()
    spans.dropout.p = 0.3
    if projection:
        spans.project.load_state_dict({"weight": torch.eye(8), "bias": torch.zeros(8)})
    dropped = spans.words(torch.ones(2000, 8)) == 0
    assert dropped.float().mean().item() == pytest.approx(0.3, abs=0.02)


def test_the_anaphors_own_utterance_does_not_win_on_overlap(folder):
    nlp, _, network = untrained("dd-utterance", folder)
    turns = [("Ana", "Move the launch."), ("Bo", "Fine."), ("Ana", "A late launch needs that.")]
    layout = layout_of(make_doc(nlp, turns))
    tags = ["NOUN" if word in ("late", "launch", "needs") else "OTHER" for word in layout.words]
    at, features = layout.words.index("that"), network.settings.features
    rows = features(Tagged(layout, tags), (at, at + 1), [2, 1, 0])
    values = dict(zip(features.names, rows, strict=True))
    assert values["overlap"] == values["has_most_overlap"] == [0, 0, 1]


@pytest.mark.parametrize("system", sorted(set(HEADLINES) - {"wcs"}))
def test_only_gum_documents_are_marked(system, folder):
    nlp, pipe, network = untrained(system, folder)
    [mark] = (part for name, part in network.named_parameters() if name.endswith("gum.weight"))
    for scheme in ("codi-crac", "arrau", "gum"):
        records = [replace(one, scheme=scheme) for one in read_records(folder / "labels.json")]
        pipe.update([to_example(record, nlp.vocab) for record in records])
        assert (mark.grad is not None and bool(mark.grad.any())) == (scheme == "gum")


@pytest.mark.parametrize("system", ["coref-hoi", "dd-coref-hoi", "dd-utd-nlp", "bridging"])
def test_no_segment_distance_is_read_that_excerpts_cannot_train(system, folder):
    nlp, pipe, network = untrained(system, folder)
    features, read = getattr(network, "ranker", network).fine.features, set()
    column = list(features.tables).index("segment_distance")
    features.register_forward_pre_hook(
        lambda _, x: read.update(x[0][..., column].unique().tolist())
    )
    doc = make_doc(nlp, [("Ana", "Yes"), ("Bo", "No")] * 1000)
    doc.spans["dd_mentions"] = [doc[t.i : t.i + 1] for t in doc if t.text in ("Yes", "No")][::50]
    doc.spans["bridging_anaphors"] = doc.spans["dd_anaphors"] = [doc.spans["dd_mentions"][-1]]
    if system.startswith("dd-"):  # it chooses its own spans, so it is made to keep few
        network.ranker.settings = replace(
            network.ranker.settings, antecedents=1000, spans_per_word=0.01
        )
        doc.spans["dd_anaphors"] = list(doc.spans["dd_mentions"])
    pipe(doc)
    assert max(read) == nlp.config["vars"]["most_words"] // 300 - 1


def test_the_workspace_trains_every_position_that_it_can_read(folder):
    setting = {"components.wcs_clusterer.model.positions": 2}
    nlp, pipe, network = untrained("wcs", folder, **setting)
    pipe.update(examples(nlp, folder))
    assert network.position.weight.grad.any(dim=1).all()
    doc = make_doc(nlp, [("Ana", "I saw Eva."), ("Bo", "She left.")] * 10)
    doc.spans["dd_mentions"] = [doc[t.i : t.i + 1] for t in doc if t.text in ("Eva", "She")]
    pipe.mention_threshold = 0
    assert sum(map(len, chains(pipe(doc)))) == 20


def test_the_linker_trains_against_the_non_referring_mentions_too(folder):
    nlp, pipe, _ = untrained("bridging", folder)
    record = read_records(folder / "labels.json")[0]
    at = record.words.index("winter")
    more = replace(record, labels=replace(record.labels, non_referring={(at, at + 1): "idiom"}))
    plain, harder = (pipe.update([to_example(r, nlp.vocab)])[pipe.name] for r in (record, more))
    assert harder > plain


def test_a_fine_tuned_encoder_reads_a_segment_whole(folder):
    nlp, pipe, _ = untrained("dd-multitask", folder, **{"vars.fine_tune": True})
    [transformer] = (layer for layer in pipe.model.walk() if layer.name == "transformer")
    [spans] = transformer.attrs["get_spans"]([nlp.make_doc("word " * pipe.model.attrs["pieces"])])
    assert len(spans) == 1


def test_an_encoder_learns_at_its_own_rate():
    optimizer = build_two_rate_adam(0.1, encoder_share=0.01)
    moved = [
        optimizer((0, name), np.zeros(1, "f"), np.ones(1, "f"))[0][0]
        for name in ("encoder.layer.0.weight", "fine.own.weight")
    ]
    assert moved == pytest.approx([-0.001, -0.1], rel=0.01)


@pytest.mark.parametrize("system", ["dd-utterance", "dd-utd-nlp", "dd-multitask", "coref-hoi"])
def test_the_pair_features_and_nothing_else_learn_at_their_own_rate(system, folder):
    nlp, _, network = untrained(system, folder)
    optimizer, share = nlp.create_optimizer(), nlp.config["vars"]["feature_share"]
    tables = [m for m in network.modules() if isinstance(m, FeatureEmbedding)]
    tables += [network.ranker.distance] if hasattr(network, "ranker") else []
    quick = {id(weight) for table in tables for weight in table.parameters()}
    assert quick and share > 1
    for name, weight in network.named_parameters():
        moved = optimizer((0, name), np.zeros(1, "f"), np.ones(1, "f"))[0][0]
        expected = optimizer.learn_rate * (share if id(weight) in quick else 1)
        assert -moved == pytest.approx(expected, rel=0.01), name


def test_segments_end_with_the_anaphors_utterance_and_fit(folder, tmp_path):
    nlp = fit("dd-multitask", folder, tmp_path, 1)
    turns = [("Ana", "We met again on Monday.")] * 80 + [("Bo", "I liked that a lot. Bye.")]
    doc = make_doc(nlp, [*turns, ("Ana", f"{'antidisestablishment ' * 70}it was")])
    pipe = nlp.get_pipe("dd_resolver")
    request = pipe.request(doc)
    that, it = (doc for doc, _ in _segments(pipe.model, doc, request, request.candidates))
    assert that.text.startswith("We met") and that.text.strip().endswith("that a lot .")
    tokenizer = pipe.model.get_ref("tok2vec").shims[0].backbone.tokenizer
    assert all(230 < len(tokenizer.encode(one.text).ids) <= 256 for one in (that, it))


def test_what_a_system_cannot_do_is_said(folder, tmp_path):
    linker = fit("bridging", folder, tmp_path / "a", 1)
    with pytest.raises(SpacyDDError, match="finds no anaphors"):
        linker(examples(linker, folder, "gold-mentions")[0].predicted)
    with pytest.raises(SpacyDDError, match="keeps no state"):
        live = Conversation(fit("coref-hoi", folder, tmp_path / "b", 1), [("Ana", "Hi.")])
        live.add("Bo", "Hello.")
    with pytest.raises(SpacyDDError, match="no spaCy pipeline 'nowhere'"):
        build_spacy_parser("nowhere")(layout_of(linker.make_doc("Hi")))


def test_constituents_from_a_dependency_parse():
    layout = layout_of(spacy.blank("en")("The old roof needs new tiles."))
    found = build_dependency_constituents(build_spacy_parser())(layout)
    assert found == {
        (0, 3): Constituent.NOMINAL,
        (4, 6): Constituent.NOMINAL,
        (0, 7): Constituent.VERBAL,
        (3, 7): Constituent.VERBAL,
    }


TEXT = "table I me car van bus it host I me"
OURS = [[0, 1, 2], [3, 4], [5], [6], [7, 8, 9]]
THEIRS = [[3, 5], [4, 6], [0]]


@pytest.mark.parametrize(
    ("combination", "expected"),
    [
        ("SingletonsPlusChains", [[3, 5], [4, 6]]),
        ("PronounsPlusNominals", [[0, 1, 2], [3, 5], [6], [7, 8, 9]]),
        ("CompatibilityFilter", [[0], [1, 2], [3, 4], [5], [6], [7, 8, 9]]),
    ],
)
def test_combinations_with_another_systems_span_groups(combination, expected, folder):
    nlp = spacy.blank("en")
    config = {"@misc": f"spacy_dd.{combination}.v1"}
    if combination == "CompatibilityFilter":
        config["vectors"] = str(folder / "vectors")
    nlp.add_pipe("dd_combiner", config={"combination": config})
    doc = nlp.make_doc(TEXT)
    ours = [Chain([groups.extent_of(doc[i : i + 1]) for i in chain]) for chain in OURS]
    set_identity(doc, ours, {}, "wcs_clusterer")
    for number, chain in enumerate(THEIRS, start=2):  # one of ours is left over, at number 1
        doc.spans[f"coref_clusters_{number}"] = [doc[i : i + 1] for i in chain]
    assert [[m.start for m in c.mentions] for c in nlp(doc)._.identity_chains] == expected
