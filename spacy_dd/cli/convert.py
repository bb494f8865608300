"""`spacy-dd convert`"""

from pathlib import Path
from typing import Annotated

import typer


def convert(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A labelled file or a folder.")],
    output: Annotated[
        Path, typer.Argument(help="Ends in .spacy, .conllua, .conllu, .json or .jsonl.")
    ],
) -> None:
    """Convert labelled data, and count its labels."""
    from ..formats import read_records, write_records
    from ..training.census import census

    records = read_records(source)
    write_records(records, output)
    print(f"{output}\n{census(records)}")
