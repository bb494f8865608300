"""The text of a Word document. A table's row becomes a line, with tabs between its cells."""

import io
import zlib
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from ...errors import FormatError
from .common import check_size

_BODY = "word/document.xml"
_DAMAGE = (KeyError, ValueError, EOFError, RuntimeError, BadZipFile, zlib.error, expat.ExpatError)


def text_of(data: bytes, name: str) -> str:
    parts: list[str] = []
    inside: list[str] = []

    def start(tag: str, _: dict[str, str]) -> None:
        if inside[-1:] == ["w:r"]:
            parts.append({"w:br": "\n", "w:cr": "\n", "w:tab": "\t"}.get(tag, ""))
        inside.append(tag)

    def end(tag: str) -> None:
        inside.pop()
        in_cell = inside[-1:] == ["w:tc"]
        parts.append({"w:p": " " if in_cell else "\n", "w:tc": "\t", "w:tr": "\n"}.get(tag, ""))

    def refuse(*_: object) -> None:
        raise FormatError(name, None, "a Word document must not declare XML entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: parts.append(text if inside[-1] == "w:t" else "")
    parser.EntityDeclHandler = refuse
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            check_size(archive.getinfo(_BODY).file_size, name)
            parser.Parse(archive.read(_BODY), True)
    except FormatError:
        raise
    except _DAMAGE:
        raise FormatError(name, None, "not a Word document, or a damaged one") from None
    return "".join(parts)
