"""Reading text files as people save them, and writing files whole."""

import codecs
import os
import re
import secrets
from pathlib import Path

from ..errors import FormatError

PARTIAL = f".{'[0-9a-f]' * 16}.part"
"""Matches what a process leaves that is killed in `write_whole`."""


def decode(data: bytes, name: Path | str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Line ends stay as they are."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(name, line, "not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FormatError(name, line, "a NUL character: this is not a text file")
    return text


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FormatError(path, None, f"cannot be read: {error.strerror}") from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The file's lines, numbered from 1."""
    return list(enumerate(re.split(r"\r\n|\r|\n", read_text(path)), start=1))


def write_whole(path: Path, data: bytes, durable: bool = False) -> None:
    """Write beside the target and rename, so that it appears whole or not at all.

    durable: whether that must hold after a power cut too.
    """
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("wb") as stream:
                stream.write(data)
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            os.replace(temporary, path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FormatError(path, None, f"cannot be written: {error.strerror}") from None


def files_under(folder: Path) -> list[Path]:
    """The files in a folder and its subfolders, in order, without hidden ones."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
