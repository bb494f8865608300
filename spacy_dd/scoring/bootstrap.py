"""Bootstrap intervals and a paired test for a task's headline score.

That score is CoNLL for deixis and identity, and Entity-F1 for bridging. Documents are resampled
where there are enough of them. A handful of long meetings is too few, so there the unit is a group
of entities that share mentions (for bridging, an anaphor): the counts add up over those as well.
"""

from collections import defaultdict
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from ..annotations.records import Labels
from .coreference import CONLL_METRICS, METRICS, Entity, entities_of
from .counts import Counts
from .tasks import Pair, bridging_outcomes

MIN_DOCUMENTS = 10
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Comparison:
    """The first response's score less the second's, its 95% interval and a two-sided p-value."""

    difference: float
    interval: tuple[float, float]
    p_value: float


def _groups(sides: list[list[Entity]]) -> list[list[list[Entity]]]:
    """The entities of every side, divided so that no mention is in two groups."""
    connected = DisjointSet()
    for entity in (entity for side in sides for entity in side):
        mentions = [*entity.mentions, *(m for part in entity.split for m in part.mentions)]
        for mention in mentions:
            connected.add(mention)
            connected.merge(mentions[0], mention)
    groups: dict[object, list[list[Entity]]] = defaultdict(lambda: [[] for _ in sides])
    for index, side in enumerate(sides):
        for entity in side:
            groups[connected[min(entity.mentions)]][index].append(entity)
    return list(groups.values())


def _units(key: Labels, responses: list[Labels], task: str, **options: bool) -> Floats:
    """One document's counts, shaped (units, responses, metrics, 4)."""
    rows: list[list[list[Counts]]]
    if task == "bridging":
        outcomes = [bridging_outcomes(key, response) for response in responses]
        anaphors = sorted({anaphor for outcome in outcomes for anaphor in outcome})
        rows = [[[o[a]["entity"] if a in o else Counts()] for o in outcomes] for a in anaphors]
    else:
        chains = [
            s.deixis_chains if task == "deixis" else s.chains or [] for s in (key, *responses)
        ]
        rows = [
            [[METRICS[name](gold, side) for name in CONLL_METRICS] for side in others]
            for gold, *others in _groups([entities_of(side, **options) for side in chains])
        ]
    values = [astuple(counts) for row in rows for side in row for counts in side]
    metrics = 1 if task == "bridging" else len(CONLL_METRICS)
    return np.array(values, dtype=float).reshape(len(rows), len(responses), metrics, 4)


def _headline(totals: Floats) -> Floats:
    """The mean F1 of counts shaped (..., metrics, 4)."""
    recall = totals[..., 0] / np.maximum(totals[..., 1], 1)
    precision = totals[..., 2] / np.maximum(totals[..., 3], 1)
    return np.asarray(
        (2 * recall * precision / np.maximum(recall + precision, 1e-12)).mean(axis=-1)
    )


def resample(
    systems: list[list[Pair]],
    task: str,
    *,
    samples: int = 2000,
    seed: int = 0,
    singletons: bool = True,
    split_antecedents: bool = True,
) -> tuple[Floats, Floats]:
    """Each system's score (systems,), and its scores on the same resamples (samples, systems)."""
    documents = [
        _units(
            pairs[0][0],
            [r for _, r in pairs],
            task,
            singletons=singletons,
            splits=split_antecedents,
        )
        for pairs in zip(*systems, strict=True)
    ]
    if len(documents) >= MIN_DOCUMENTS:
        units = np.stack([document.sum(axis=0) for document in documents])
    else:
        units = np.concatenate(documents)
    if not len(units):
        return np.zeros(len(systems)), np.zeros((samples, len(systems)))
    weights = np.random.default_rng(seed).multinomial(
        len(units), [1 / len(units)] * len(units), samples
    )
    return _headline(units.sum(axis=0)), _headline(np.tensordot(weights, units, axes=1))


def middle(values: Floats) -> tuple[float, float]:
    """The range that holds the middle 95% of the values."""
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def interval(pairs: list[Pair], task: str, **options: bool) -> tuple[float, float]:
    """The 95% interval of the headline score. The options are those of `score`."""
    return middle(resample([pairs], task, **options)[1][:, 0])


def compare(first: list[Pair], second: list[Pair], task: str, **options: bool) -> Comparison:
    """A paired bootstrap test between two responses to the same key."""
    scores, resampled = resample([first, second], task, **options)
    difference, differences = scores[0] - scores[1], resampled[:, 0] - resampled[:, 1]
    as_extreme = np.abs(differences - difference) >= abs(difference) - 1e-12
    p_value = (as_extreme.sum() + 1) / (len(differences) + 1)
    return Comparison(float(difference), middle(differences), float(p_value))
