"""What the other components add to deixis, and how time and memory grow with length."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import spacy
import typer

import spacy_dd
from scripts.tables import report, table

from .meetings import HOUR, Turns, count_words, meeting

DEIXIS = ["dd_resolver"]
ALL = ["dd_anaphor_tagger", "dd_resolver", "wcs_clusterer", "bridging_linker"]


def measure(pipelines: list[list[str]], turns: Turns, rounds: int) -> tuple[list[float], float]:
    """Each pipeline's median seconds from turns to links, and the process's peak memory in GB."""
    loaded = [spacy.blank("en") for _ in pipelines]
    for nlp, factories in zip(loaded, pipelines, strict=True):
        for factory in factories:
            nlp.add_pipe(factory)
        nlp(spacy_dd.make_doc(nlp, turns[:30]))
    seconds: list[list[float]] = [[] for _ in loaded]
    for _ in range(rounds):
        for nlp, times in zip(loaded, seconds, strict=True):
            start = time.perf_counter()
            nlp(spacy_dd.make_doc(nlp, turns))
            times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return [median(times) for times in seconds], peak / 1e9


def live(turns: Turns, at: tuple[int, ...], timed: int = 40) -> list[float]:
    """The median seconds for the same turns, added after so many earlier ones."""
    nlp = spacy_dd.load()
    lead_in, measured = turns[: min(at)], turns[min(at) : min(at) + timed]
    conversations = [
        spacy_dd.Conversation(nlp, [*islice(cycle(turns), count - len(lead_in)), *lead_in])
        for count in at
    ]
    seconds: list[list[float]] = [[] for _ in at]
    for speaker, text in measured:
        for conversation, times in zip(conversations, seconds, strict=True):
            start = time.perf_counter()
            conversation.add(speaker, text)
            times.append(time.perf_counter() - start)
    return [median(times) for times in seconds]


def main(folder: Path, output: Path) -> None:
    turns, ten_hours = meeting(folder), meeting(folder, 10 * HOUR)
    words, more = count_words(turns), count_words(ten_hours)
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        (deixis, short), short_peak = pool.submit(measure, [DEIXIS, ALL], turns, 5).result()
        (long,), long_peak = pool.submit(measure, [ALL], ten_hours, 1).result()
    early, late = live(turns, (50, 2000))
    rows = [
        ["deixis alone", f"{words:,}", f"{deixis:.1f}", "", ""],
        [
            "all four",
            f"{words:,}",
            f"{short:.1f}",
            f"{short / deixis:.2f}× deixis alone",
            f"{short_peak:.2f}",
        ],
        [
            "all four",
            f"{more:,}",
            f"{long:.1f}",
            f"{long / more / (short / words):.2f}× the time per word",
            f"{long_peak:.2f}",
        ],
        ["live, a turn after 50", "", f"{early:.2f}", "", ""],
        ["live, a turn after 2,000", "", f"{late:.2f}", f"{late / early:.2f}× that after 50", ""],
    ]
    report(output, table(["components", "words", "seconds", "ratio", "peak GB"], rows))


if __name__ == "__main__":
    typer.run(main)
