"""Builds the whole pipeline from packaged or trained weights."""

from pathlib import Path

import spacy
from spacy.language import Language
from spacy.util import load_config

from . import weights
from .pipeline.stored import StoredPipe


def load(name: str | Path = "base", *, encoder: str | Path | None = None) -> Language:
    """The pipeline of a packaged model, or of a folder that training or `nlp.to_disk` wrote.

    encoder: a folder that holds the base encoder, to use in place of the Hugging Face hub's copy.
    """
    folder = weights.locate(name)
    config = load_config(folder / "config.cfg")
    for component in config["components"].values():
        model = component.get("model", {})
        for layer in (model, model.get("tok2vec", {})):
            if encoder and layer.get("@architectures") == "spacy_dd.Transformer.v1":
                layer["name"] = str(encoder)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    if (folder / "tokenizer").exists():
        return nlp.from_disk(folder)
    for _, component in nlp.components:
        if isinstance(component, StoredPipe):
            component.weights = str(folder)
    return nlp
