"""Converts the corpora to .spacy files, laid out by protocol.

corpus/general/             GUM train with GUMBridge's bridging, and the Pear stories
corpus/dev.spacy            the same of GUM dev
corpus/watched.spacy        its conversations, for the training logs
corpus/PROTOCOL/train/ and test/
"""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import typer

from spacy_dd.annotations.records import Record
from spacy_dd.formats import read_records, write_records
from spacy_dd.training.census import census

_DIALOGUES = {"light": "LIGHT", "AMI": "AMI", "Persuasion": "Persuasion"}
_PROTOCOLS = {
    "paper/train": ["codi-crac-2022/{}_train*"],
    "paper/test": ["codi-crac-2021/{}_test*"],
    "release/train": ["codi-crac-2022/{}_train*", "codi-crac-2022/{}_dev*"],
    "release/test": ["codi-crac-2022/{}_test*"],
}


def _gum_splits(folder: Path) -> dict[str, list[Record]]:
    _, *sections = re.split(r"^## (\w+)\s*$", (folder / "splits.md").read_text("utf8"), flags=re.M)
    splits = {}
    for split, listing in zip(sections[::2], sections[1::2], strict=True):
        paths = [folder / "dep" / f"{name}.conllu" for name in re.findall(r"\* (\S+)", listing)]
        splits[split] = [record for path in paths if path.exists() for record in read_records(path)]
    return splits


def _with_bridging(gum: list[Record], bridging: list[Record]) -> list[Record]:
    """GUM with GUMBridge's denser bridging layer in place of its own, where the words agree."""
    twins = {record.id: record for record in bridging}
    merged = []
    for record in gum:
        twin = twins.pop(record.id, None)
        links = twin.labels.bridging if twin and twin.words == record.words else None
        merged.append(replace(record, labels=replace(record.labels, bridging=links)))
    return [*merged, *twins.values()]


def _with_turns(bridging: list[Record], gum: list[Record]) -> list[Record]:
    """GUMBridge, which has no speakers, with GUM's turns wherever the words agree."""
    twins = {record.id: record for record in gum}
    return [
        replace(twin, labels=record.labels, syntax=None)
        if (twin := twins.get(record.id)) and twin.words == record.words
        else record
        for record in bridging
    ]


def main(corpora: Path, output: Path, exclude: str = "") -> None:
    """exclude: a regular expression; training documents whose id matches it are left out."""
    for part in ("general", *_PROTOCOLS):
        shutil.rmtree(output / part, ignore_errors=True)
        (output / part).mkdir(parents=True)

    def write(records: list[Record], name: str) -> None:
        if exclude and "test" not in name and name != "watched":
            records = [record for record in records if not re.search(exclude, record.id)]
        if records:
            write_records(records, output / f"{name}.spacy")
            print(f"{name}\n{census(records)}\n", flush=True)

    gum = _gum_splits(corpora / "gum")
    gum = {split: gum[split] for split in ("train", "dev", "test")}
    bridging = {split: read_records(corpora / "gumbridge" / "data" / split) for split in gum}
    write(_with_bridging(gum["train"], bridging["train"]), "general/GUM")
    write(read_records(corpora / "arrau" / "ARRAU2.1_Pear_Stories.zip"), "general/Pear")
    dev = _with_bridging(gum["dev"], bridging["dev"])
    write(dev, "dev")
    write([record for record in dev if "_conversation_" in record.id], "watched")
    write(_with_turns(bridging["test"], gum["test"]), "release/test/GUMBridge")
    write(gum["test"], "release/test/GUM")
    for part, patterns in _PROTOCOLS.items():
        for prefix, name in _DIALOGUES.items():
            records = []
            for pattern in (pattern.format(prefix) for pattern in patterns):
                paths = sorted(corpora.glob(pattern))
                records += [record for path in paths for record in read_records(path)]
                if not paths:
                    print(f"{part}: {pattern} is not present, so it is not used.\n")
            write(records, f"{part}/{name}")


if __name__ == "__main__":
    typer.run(main)
