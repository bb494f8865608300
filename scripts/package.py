"""Makes a weights folder from a trained pipeline: its components, in half precision."""

import json
from pathlib import Path

import torch
import typer
from thinc.api import Config

import spacy_dd
from spacy_dd.formats.files import write_whole
from spacy_dd.pipeline.anaphor_tagger import AnaphorTagger

from .paths import CALIBRATION, Model, Protocol


def package(trained: Path, output: Path, calibration: Path | None = None) -> None:
    """Thresholds are tuned after training, so they are taken from the factories' defaults."""
    nlp = spacy_dd.load(trained)
    lines = json.loads(calibration.read_bytes()) if calibration else {}
    components, files = {}, {}
    for name, component in nlp.pipeline:
        settings = dict(nlp.config.interpolate()["components"][name])
        defaults = nlp.get_pipe_meta(name).default_config or {}
        tuned = {key: value for key, value in defaults.items() if isinstance(value, int | float)}
        components[name] = {**settings, **tuned, "weights": None}
        if isinstance(component, AnaphorTagger):
            # Phrases too rare to be candidates would only carry corpus text into the package.
            least = settings["anaphor_candidates"].get("min_count", 1)
            lexicon = component.cfg["lexicon"]
            component.cfg["lexicon"] = {entry: n for entry, n in lexicon.items() if n >= least}
        if name in lines:
            component.cfg["calibration"] = lines[name]  # type: ignore[attr-defined]
        if name == "dd_encoder":
            settings["model"] |= {"frozen": True, "backend": "auto"}
        for file, data in component.files(torch.float16).items():  # type: ignore[attr-defined]
            files[Path(name, file)] = data
    config = Config({"nlp": {"lang": "en", "pipeline": list(components)}, "components": components})
    files[Path("config.cfg")] = f"{config.to_str()}\n".encode()
    for path, data in files.items():
        write_whole(output / path, data)
    print(f"{output}: {sum(map(len, files.values())) / 1e6:.1f} MB")


def main(model: Model, protocol: Protocol) -> None:
    package(Path("training", model, protocol, "model-last"), protocol.packaged(model), CALIBRATION)


if __name__ == "__main__":
    typer.run(main)
