"""Reads JSON or JSON Lines into validated objects, with errors that name the line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import FormatError
from .files import read_text

Schema = TypeVar("Schema", bound=BaseModel)

_NOT_SPACE = re.compile(r"\S")


def decode_values(text: str, path: Path | str) -> Iterator[tuple[int, Any]]:
    """Each JSON value of the text, with the line on which it starts."""
    decoder = json.JSONDecoder()
    position = counted = 0
    line = 1
    while found := _NOT_SPACE.search(text, position):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            value, position = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise FormatError(path, error.lineno, f"not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise FormatError(
                path, line, "the JSON is nested too deeply, or a number too long"
            ) from None
        yield line, value


def read_objects(path: Path, schema: type[Schema]) -> Iterator[tuple[int, Schema]]:
    """Each object of the file, and the line on which it, or the array that holds it, starts."""
    for line, value in decode_values(read_text(path), path):
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            try:
                yield line, schema.model_validate(item)
            except ValidationError as error:
                problem = error.errors()[0]
                location = (number, *problem["loc"]) if isinstance(value, list) else problem["loc"]
                where = ".".join(map(str, location)) or "the document"
                raise FormatError(path, line, f"{where}: {problem['msg']}") from None
