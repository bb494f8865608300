"""Trains in several processes that update the same weights without locks (Niu et al. 2011).

A step's matrices are too small for threads to gain much. The order of updates varies between runs.
"""

import multiprocessing
from collections.abc import Callable

from torch import nn


class Steps:
    """Hands each step to the first worker that asks for it. They ask in order, from step 1."""

    def __init__(self, done: int) -> None:
        self._last = multiprocessing.Value("q", done)

    def claim(self, step: int) -> bool:
        with self._last.get_lock():
            is_free: bool = step > self._last.value
            self._last.value = max(self._last.value, step)
        return is_free


def in_workers(work: Callable[[], None], weights: nn.Module, count: int) -> None:
    """Runs `work` in this process and in `count - 1` forks of it."""
    if count <= 1:
        return work()
    weights.share_memory()
    context = multiprocessing.get_context("fork")
    forks = [context.Process(target=work, daemon=True) for _ in range(count - 1)]
    for fork in forks:
        fork.start()
    try:
        work()
        for fork in forks:
            fork.join()
    finally:
        for fork in forks:
            fork.kill()
    if codes := [fork.exitcode for fork in forks if fork.exitcode]:
        raise RuntimeError(f"A worker ended with the code {codes[0]}. Run this again to go on.")
