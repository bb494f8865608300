"""Reads JSON or JSON Lines into validated objects, with errors that name the line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..errors import FormatError
from .files import read_text

Schema = TypeVar("Schema", bound=BaseModel)

_SPACE = re.compile(r"\s*")


def read_objects(path: Path, schema: type[Schema]) -> Iterator[tuple[int, Schema]]:
    """Each object of the file, and the line on which it, or the array that holds it, starts."""
    text, decoder = read_text(path), json.JSONDecoder()
    position = counted = 0
    line = 1
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise FormatError(path, error.lineno, f"not valid JSON: {error.msg}") from None
        except RecursionError:
            raise FormatError(path, line, "the JSON is nested too deeply") from None
        for number, item in enumerate(value if isinstance(value, list) else [value]):
            try:
                yield line, schema.model_validate(item)
            except ValidationError as error:
                problem = error.errors()[0]
                location = (number, *problem["loc"]) if isinstance(value, list) else problem["loc"]
                where = ".".join(map(str, location)) or "the document"
                raise FormatError(path, line, f"{where}: {problem['msg']}") from None
