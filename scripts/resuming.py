"""Tells an interrupted step of the workflow, which goes on, from one that starts afresh."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_dd.formats.files import write_whole


@contextmanager
def resumable(output: Path, settings: object) -> Iterator[None]:
    """Empties the folder, unless a run with the same settings left it unfinished."""
    note = output.with_name(f"{output.name}.unfinished")
    wanted = json.dumps(settings, sort_keys=True, default=str).encode()
    if not note.exists() or note.read_bytes() != wanted:
        shutil.rmtree(output, ignore_errors=True)
        write_whole(note, wanted)
    yield
    note.unlink()
