"""Makes a weights folder from a trained pipeline: its components, in half precision."""

from pathlib import Path

import torch
import typer
from thinc.api import Config

import spacy_dd
from spacy_dd.formats.files import write_whole
from spacy_dd.pipeline.anaphor_tagger import AnaphorTagger
from spacy_dd.scoring.calibration import judged_links

from .held_out import HeldOut
from .paths import Model, Protocol


def package(trained: Path, output: Path, calibration: dict[str, list[float]] | None = None) -> None:
    """Thresholds are tuned after training, so they are taken from the factories' defaults."""
    nlp = spacy_dd.load(trained)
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
        if calibration and name in calibration:
            component.cfg["calibration"] = calibration[name]  # type: ignore[attr-defined]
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
    """Scores are calibrated on GUM dev, the only labelled text that no stage trains on."""
    trained = Path("training", model, protocol, "model-last")
    held_out = HeldOut({trained: Path("corpus/dev.spacy")})
    package(trained, protocol.packaged(model), held_out.calibrate())
    links = judged_links(held_out.pairs("bridging"), "bridging")
    print(f"On GUM dev, {sum(links.right)} of {len(links.right)} bridging links are right.")


if __name__ == "__main__":
    typer.run(main)
