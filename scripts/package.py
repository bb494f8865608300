"""Makes a weights folder from trained pipelines: their components, in half precision."""

from pathlib import Path

import torch
import typer
from thinc.api import Config

import spacy_dd
from spacy_dd.annotations.records import LAYERS
from spacy_dd.formats.files import write_whole
from spacy_dd.pipeline.anaphor_tagger import AnaphorTagger

from .paths import Protocol


def package(trained: list[Path], output: Path) -> None:
    """The pipelines must share their encoder.

    Thresholds are tuned after training, so they are taken from the factories' defaults.
    """
    components: dict[str, object] = {}
    files: dict[Path, bytes] = {}
    for folder in trained:
        nlp = spacy_dd.load(folder)
        for name, component in nlp.pipeline:
            settings = dict(nlp.config.interpolate()["components"][name])
            defaults = nlp.get_pipe_meta(name).default_config or {}
            tuned = {
                key: value for key, value in defaults.items() if isinstance(value, int | float)
            }
            components.setdefault(name, {**settings, **tuned, "weights": None})
            if isinstance(component, AnaphorTagger):
                # Phrases too rare to be candidates would only carry corpus text into the package.
                least = settings["anaphor_candidates"].get("min_count", 1)
                lexicon = component.cfg["lexicon"]
                component.cfg["lexicon"] = {entry: n for entry, n in lexicon.items() if n >= least}
            for file, data in component.files(torch.float16).items():  # type: ignore[attr-defined]
                if files.setdefault(Path(name, file), data) != data:
                    raise SystemExit(f"{folder} has a {name} that differs from the others'.")
    config = Config({"nlp": {"lang": "en", "pipeline": list(components)}, "components": components})
    files[Path("config.cfg")] = f"{config.to_str()}\n".encode()
    for path, data in files.items():
        write_whole(output / path, data)
    print(f"{output}: {sum(map(len, files.values())) / 1e6:.1f} MB")


def main(protocol: Protocol) -> None:
    package([Path("training", protocol, task, "model-last") for task in LAYERS], protocol.packaged)


if __name__ == "__main__":
    typer.run(main)
