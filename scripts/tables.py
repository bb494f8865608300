"""Markdown tables of results."""

from pathlib import Path

from spacy_dd.formats.files import write_whole


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def report(path: Path, *sections: str) -> None:
    text = "\n".join(sections)
    write_whole(path, text.encode())
    print(text)
