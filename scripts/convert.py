"""Converts the corpora to .spacy files, laid out by protocol.

corpus/general/             GUM train and Pear stories, which both protocols train on first
corpus/general-bridging/    the same with GUMBridge
corpus/speech.spacy         transcribed speech from among those, replayed while finishing identity
corpus/dev*.spacy           GUM's and GUMBridge's dev documents, to watch training with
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


def _bridging_splits(folder: Path, gum: dict[str, list[Record]]) -> dict[str, list[Record]]:
    """GUMBridge, which has no speakers, with GUM's turns wherever the words agree."""
    twins = {record.id: record for records in gum.values() for record in records}
    return {
        split: [
            replace(twin, labels=record.labels, syntax=None)
            if (twin := twins.get(record.id)) and twin.words == record.words
            else record
            for record in read_records(folder / "data" / split)
        ]
        for split in ("train", "dev", "test")
    }


def main(corpora: Path, output: Path, exclude: str = "") -> None:
    """exclude: a regular expression; training documents whose id matches it are left out."""
    for part in ("general", "general-bridging", *_PROTOCOLS):
        shutil.rmtree(output / part, ignore_errors=True)
        (output / part).mkdir(parents=True)

    def write(records: list[Record], name: str) -> None:
        if exclude and "test" not in name:
            records = [record for record in records if not re.search(exclude, record.id)]
        if records:
            write_records(records, output / f"{name}.spacy")
            print(f"{name}\n{census(records)}\n", flush=True)

    gum = _gum_splits(corpora / "gum")
    write(gum["train"], "general/GUM")
    pear = read_records(corpora / "arrau" / "ARRAU2.1_Pear_Stories.zip")
    write(pear, "general/Pear")
    gumbridge = _bridging_splits(corpora / "gumbridge", gum)
    write(gumbridge["train"], "general-bridging/GUMBridge")
    write(pear, "general-bridging/Pear")
    write(gumbridge["dev"], "dev-bridging")
    write(gumbridge["test"], "release/test/GUMBridge")
    write([*pear[::2], *(r for r in gum["train"] if "_conversation_" in r.id)], "speech")
    write(gum["dev"], "dev")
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
