"""Finds, checks and loads the base encoder, from the Hugging Face hub or a folder."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer

from ..errors import WeightsError
from . import cache

FILES = ("config.json", "tokenizer.json", "model.safetensors")


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the libraries' load reports, progress bars and retry notices, then restore them."""
    from transformers.utils import logging as reporting

    loggers = {
        logger: logger.level
        for logger in map(logging.getLogger, ("transformers", "huggingface_hub"))
    }
    bars = reporting.is_progress_bar_enabled()
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    if bars:
        reporting.disable_progress_bar()
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        if bars:
            reporting.enable_progress_bar()


def locate(name: str) -> Path:
    """The folder that holds the encoder. The network is used only if the cache lacks a file."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(name).is_dir():
        if missing := [file for file in FILES if not (Path(name) / file).is_file()]:
            raise WeightsError(f"The encoder folder {name} lacks {', '.join(missing)}.")
        return Path(name)
    if name.startswith(("/", ".", "~")) or name.count("/") > 1:
        raise WeightsError(f"The encoder folder {name} does not exist.")
    try:
        paths = [try_to_load_from_cache(name, file) for file in FILES]
        if not all(isinstance(path, str) for path in paths):
            with _quiet():
                paths = [hf_hub_download(name, file) for file in FILES]
    except (OSError, ValueError) as error:
        raise WeightsError(
            f"The base encoder {name} is not cached and could not be downloaded "
            f"({type(error).__name__}). Fetch it with `hf download {name} {' '.join(FILES)}`, "
            "or name a folder that holds those files."
        ) from error
    return Path(str(paths[0])).parent


def checksum(folder: Path) -> str:
    """SHA-256 of the tokenizer file followed by the weights file. It is kept until they change."""
    states = [(folder / file).stat() for file in FILES[1:]]
    marks = [(s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in states]
    key = hashlib.sha256(repr(marks).encode()).hexdigest()[:32]
    with suppress(OSError):
        if kept := cache.find(key):
            return kept.read_text()
    digest = hashlib.sha256()
    for file in FILES[1:]:
        with (folder / file).open("rb") as stream:
            while block := stream.read(1 << 22):
                digest.update(block)
    cache.keep(key, digest.hexdigest().encode())
    return digest.hexdigest()


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a `<mask>` that someone typed is text
    return tokenizer


def load_tensor(folder: Path, name: str) -> torch.Tensor:
    """By its name in a bare encoder. A checkpoint can add a prefix, or use older names."""
    old = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
    with safe_open(folder / "model.safetensors", "pt") as file:
        for key in file.keys():  # noqa: SIM118
            if {key, key.partition(".")[2]} & {name, old}:
                return torch.as_tensor(file.get_tensor(key)).float()
    raise WeightsError(f"The base encoder in {folder} lacks the tensor {name}.")


def load_transformer(folder: Path, depth: int) -> Any:
    """The first `depth` layers, frozen."""
    from transformers import AutoConfig, AutoModel

    with _quiet(), torch.random.fork_rng(devices=[]):
        config = AutoConfig.from_pretrained(folder)
        config.num_hidden_layers = depth
        model, report = AutoModel.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            output_loading_info=True,
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise WeightsError(f"The base encoder in {folder} lacks the tensor {missing[0]}.")
    return model.eval().requires_grad_(False)
