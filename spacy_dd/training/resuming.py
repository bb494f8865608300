"""Lets `spacy train` go on from a checkpoint: it records the step, and its schedule can skip."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from spacy.language import Language
from spacy.util import registry

STEPS_DONE = "steps_done"
"""The key in a checkpoint's `meta.json`."""


@registry.schedules("spacy_dd.WarmupLinear.v1")
def warmup_linear(rate: float, warmup: int, steps: int, done: int = 0) -> Iterator[float]:
    """Falls from `rate` to 0 over `done + steps` steps, of which the first `done` are skipped.

    It warms up after the skip too, because a checkpoint does not hold the optimizer's moments.
    """
    for step in count():
        left = max(steps - step, 0) / (done + steps or 1)
        yield rate * left * min((step + 1) / max(warmup, 1), 1)


@registry.callbacks.register("spacy_dd.CountSteps.v1")
def build_step_counter(done: int = 0) -> Callable[[Language, dict[str, Any]], None]:
    """For `[training.before_update]`."""

    def note(nlp: Language, progress: dict[str, Any]) -> None:
        nlp.meta[STEPS_DONE] = done + progress["step"]

    return note
