"""Throughput against the baselines, start-up time, and what a second worker adds."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import typer
from spacy.language import Language

import spacy_dd
from scripts.tables import report, table

from .baselines import baselines
from .meetings import Turns, count_words, meeting

_RESOLVE = [sys.executable, "-m", "spacy_dd", "resolve"]
_ARCHIVE_MEETINGS = 16


def seconds(runs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median of each. They take turns, so that a change in the machine's load hits them all."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    return {name: median(found) for name, found in times.items()}


def _resolve(nlp: Language, turns: Turns) -> None:
    doc = nlp(spacy_dd.make_doc(nlp, turns))
    if not (doc._.deixis and doc._.identity_chains and doc._.bridging is not None):
        raise SystemExit("The pipeline found nothing.")


def throughput(turns: Turns) -> str:
    pipelines = {name: spacy_dd.load(name) for name in ("base", "fast")}
    pipelines["base, fp32"] = spacy_dd.load(backend="torch")
    for nlp in pipelines.values():
        nlp(spacy_dd.make_doc(nlp, turns[:30]))
    (small, first), (large, second) = baselines(turns).items()
    runs = {name: partial(_resolve, nlp, turns) for name, nlp in pipelines.items()}
    slow: dict[str, Callable[[], object]] = {"base, fp32": runs.pop("base, fp32"), large: second}
    times = seconds({**runs, small: first}, 7) | seconds(slow, 1)
    rows = [
        [
            name,
            f"{count_words(turns) / taken:,.0f}",
            *(f"{times[other] / taken:.2f}×" for other in (small, large)),
        ]
        for name, taken in times.items()
    ]
    return table(["system", "words a second", f"against {small}", f"against {large}"], rows)


def _command(*arguments: object, **environment: str) -> Callable[[], object]:
    command, variables = list(map(str, arguments)), os.environ | environment
    return partial(subprocess.run, command, env=variables, check=True, capture_output=True)


def start_up() -> str:
    runs = {
        "`spacy.blank('en')`": _command(sys.executable, "-c", "import spacy; spacy.blank('en')"),
        "`resolve`, base": _command(*_RESOLVE, "assets/launch.txt"),
        "`resolve`, fast": _command(*_RESOLVE, "assets/launch.txt", "--model", "fast"),
        "`--help`": _command(*_RESOLVE, "--help"),
    }
    times = seconds(runs, 3)
    blank = next(iter(times.values()))
    rows = [[name, f"{taken:.2f}", f"{taken / blank:.2f}×"] for name, taken in times.items()]
    return table(["from process start to the end of", "seconds", "ratio"], rows)


def workers(folder: Path) -> str:
    """A command's start-up is timed on an archive of two short files."""
    meetings = sorted(folder.glob("*.json"))[:_ARCHIVE_MEETINGS]
    with tempfile.TemporaryDirectory() as scratch:
        runs = {}
        for name, files in {"short": [Path("assets/launch.txt")] * 2, "long": meetings}.items():
            (inputs := Path(scratch, name)).mkdir()
            for number, path in enumerate(files):
                shutil.copy(path, inputs / f"{number}{path.suffix}")
            for count in (1, 2):
                options = ("--output", f"{scratch}/{name}-{count}/", "--workers", count)
                runs[f"{name} {count}"] = _command(*_RESOLVE, inputs, *options, OMP_NUM_THREADS="1")
        times = seconds(runs, 1)
    whole = {count: times[f"long {count}"] for count in (1, 2)}
    working = {count: whole[count] - times[f"short {count}"] for count in whole}
    rows = [
        [
            str(count),
            *(f"{one[count]:.0f} s, {one[1] / one[count]:.2f}×" for one in (whole, working)),
        ]
        for count in whole
    ]
    first = f"workers of one thread, on {_ARCHIVE_MEETINGS} meetings"
    return table([first, "the whole command", "after start-up"], rows)


def main(folder: Path, output: Path) -> None:
    report(output, throughput(meeting(folder)), start_up(), workers(folder))


if __name__ == "__main__":
    typer.run(main)
