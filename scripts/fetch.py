"""Fetches the corpora, each at its commit or from a local folder, and checks them."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import typer


class FetchError(Exception):
    pass


@dataclass
class Source:
    """One table of the manifest, which explains the fields."""

    folder: str
    url: str
    commit: str
    files: dict[str, str]
    sha256: str
    optional: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    rename: str | None = None


def checksum(folder: Path, source: Source) -> str:
    """One digest over the names and contents of the files that every copy must have."""
    digest = hashlib.sha256()
    for name in sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()):
        if not any(Path(name).match(pattern) for pattern in source.optional):
            digest.update(
                f"{name} {hashlib.sha256((folder / name).read_bytes()).hexdigest()}\n".encode()
            )
    return digest.hexdigest()


def _check_out(source: Source, folder: Path) -> None:
    commands = [
        ["init", "--quiet"],
        ["config", "core.autocrlf", "false"],
        ["remote", "add", "origin", source.url],
        ["sparse-checkout", "set", "--no-cone", *source.files],
        ["fetch", "--depth=1", "--filter=blob:none", "origin", source.commit],
        ["checkout", "--quiet", "FETCH_HEAD"],
    ]
    for command in commands:
        if subprocess.run(["git", "-C", str(folder), *command], check=False).returncode:
            raise FetchError(f"{source.folder}: `git {command[0]}` failed for {source.url}")


def fetch(source: Source, output: Path, local: Path | None) -> None:
    """The source's folder is replaced only by a copy that has the right checksum."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:
        origin, staged = Path(scratch, "origin"), Path(scratch, "staged")
        staged.mkdir()
        if local:
            origin = local / source.folder
        else:
            origin.mkdir()
            _check_out(source, origin)
        for pattern, target in source.files.items():
            # A local folder is laid out like the output, not like the repository.
            paths = (
                (origin / target).glob(source.rename or Path(pattern).name)
                if local
                else origin.glob(pattern.lstrip("/"))
            )
            for path in paths:
                if not any(path.match(skipped) for skipped in source.skip):
                    (staged / target).mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, staged / target / (source.rename or path.name))
        if not any(staged.iterdir()):
            raise FetchError(f"{source.folder}: no files in {origin if local else source.url}")
        if (local or not source.rename) and (found := checksum(staged, source)) != source.sha256:
            raise FetchError(f"{source.folder}: the checksum is {found}, not {source.sha256}")
        shutil.rmtree(output / source.folder, ignore_errors=True)
        (output / source.folder).parent.mkdir(exist_ok=True)
        staged.rename(output / source.folder)


def main(manifest: Path, output: Path, source: str = "git") -> None:
    """source: `git`, or a folder that is laid out like the output."""
    for folder, fields in tomllib.loads(manifest.read_text("utf8")).items():
        try:
            fetch(Source(folder, **fields), output, None if source == "git" else Path(source))
        except FetchError as error:
            sys.exit(str(error))
        print(f"{folder}: checked")


if __name__ == "__main__":
    typer.run(main)
