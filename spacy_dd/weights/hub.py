"""Finds, checks and loads the base encoder, from the Hugging Face hub or a folder."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer

from ..errors import WeightsError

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
    """SHA-256 of the tokenizer file followed by the weights file."""
    digest = hashlib.sha256()
    for file in FILES[1:]:
        with (folder / file).open("rb") as stream:
            while block := stream.read(1 << 22):
                digest.update(block)
    return digest.hexdigest()


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a `<mask>` that someone typed is text
    return tokenizer


def load_transformer(folder: Path, depth: int) -> Any:
    """The first `depth` layers, frozen."""
    from transformers import AutoConfig, AutoModel

    with _quiet(), torch.random.fork_rng(devices=[]):
        config = AutoConfig.from_pretrained(folder)
        if depth > config.num_hidden_layers:
            raise WeightsError(
                f"`layers` must be from 0 to {config.num_hidden_layers} for this encoder."
            )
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
