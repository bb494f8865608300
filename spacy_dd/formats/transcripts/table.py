"""CSV and TSV, with whatever separator, and with title rows above the header."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from ...errors import FormatError
from .common import Conversations, Options
from .rows import fields_for, needs_option, to_conversations

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 25


def _rows(text: str, separator: str, name: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t", strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(name, line, f"not valid CSV ({error}); check this row's quotes") from None


def _find_header(text: str, name: str, options: Options) -> tuple[int, str, int, list[str]] | None:
    """How many roles the best header names, its separator, its line and its cells."""
    best = None
    for separator in _SEPARATORS:
        for line, cells in islice(_rows(text[:50_000], separator, name, False), _HEADER_WITHIN):
            roles = sum(
                bool(fields_for(role, cells, options)) for role in ("text", "speaker", "start")
            )
            if fields_for("text", cells, options) and (best is None or roles > best[0]):
                best = (roles, separator, line, cells)
    return best


def looks_like(text: str, name: str, options: Options) -> bool:
    header = _find_header(text, name, options)
    return header is not None and header[0] > 1


def parse(text: str, name: str, options: Options) -> Conversations:
    if not text.strip():
        return [(None, [])]
    found = _find_header(text, name, options)
    if found is None:
        separator = max(_SEPARATORS, key=text[:2000].count)
        line, cells = next(_rows(text[:50_000], separator, name, False), (1, []))
        raise needs_option("text", cells, name, line)
    _, separator, header_line, header = found
    named = [cell for cell in header if cell]
    known = {
        field
        for role in ("text", "start", "end", "conversation")
        for field in fields_for(role, named, options)
    }
    if (
        options.speaker_field is None
        and not fields_for("speaker", named, options)
        and set(named) - known
    ):
        raise needs_option("speaker", named, name, header_line)
    for role in ("text", "speaker"):
        if any(named.count(field) > 1 for field in fields_for(role, named, options)):
            raise FormatError(
                name, header_line, f"two {role} columns have the same name; rename one"
            )
    rows = []
    for line, cells in _rows(text, separator, name, strict=separator != "\t"):
        if line <= header_line or cells == header or (len(cells) == 1 and cells[0].startswith("#")):
            continue
        if any(cells[len(header) :]):
            cause = f"{len(cells)} cells under {len(header)} headings; "
            cause += f"quote text that has a {separator!r}"
            raise FormatError(name, line, cause)
        padded = [*cells, *[""] * len(header)]
        rows.append((line, {key: cell for key, cell in zip(header, padded, strict=False) if key}))
    return to_conversations(list(rows), name, options)
