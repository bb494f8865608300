"""The workspace's step: each mention in turn joins a cluster or starts one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .mentions import KIND, KINDS, NOBODY, Ints
from .workspace import Entry, Workspace

_SIZE_CLASSES = np.array([0, 0, 1, 2, 2, 3, 3, 3, 4])
_SIZES = 5
CLUSTER_STATES = (len(KINDS), 4 * _SIZES)
"""A mention's kind, by whom a cluster stands for (nobody, the mention's speaker, the speaker
before, another) and how large it is."""


@dataclass
class Clustering:
    cluster_of: Ints
    """(table,): numbered within this table."""
    states: Ints
    """(mentions, candidates): the state of each candidate's cluster when the mention arrived."""
    started: list[int]
    """The mentions that started a cluster."""


def cluster(
    workspace: Workspace,
    table: list[Entry],
    rows: Ints,
    candidates: Ints,
    scores: NDArray[Any],
    state_scores: NDArray[Any],
    forced: dict[int, int],
) -> Clustering:
    """A cluster's share is the sum of its candidates' shares. Starting a cluster scores 0.

    forced: for some mentions, the row to join, or -1 to start a cluster.
    """
    clusters = list(dict.fromkeys(entry.cluster for entry in table if entry.cluster))
    index = {known: i for i, known in enumerate(clusters)}
    cluster_of = np.array([index[entry.cluster] if entry.cluster else 0 for entry in table])
    speakers, sizes = np.zeros((2, len(clusters) + len(rows)), dtype=np.int64)
    for i, known in enumerate(clusters):
        speakers[i], sizes[i] = known.speaker, _SIZE_CLASSES[min(known.size, 8)]
    result = Clustering(cluster_of, np.zeros_like(candidates), [])
    for step, row in enumerate(rows):
        mention, options = table[row].mention, cluster_of[candidates[step]]
        who = speakers[options]
        role = (who != NOBODY) * (
            3 - 2 * (who == mention.speaker) - (who == mention.previous_speaker)
        )
        states = result.states[step] = role * _SIZES + sizes[options]
        if step in forced:
            chosen = cluster_of[forced[step]] if forced[step] >= 0 else -1
        else:
            shares = np.bincount(
                options, np.exp(np.minimum(scores[step] + state_scores[mention.kind, states], 60))
            )
            chosen = int(shares.argmax())
            chosen = chosen if shares[chosen] > 1 else -1
        if chosen < 0:
            chosen = len(clusters)
            clusters.append(workspace.new_cluster())
            result.started.append(step)
        joined = table[row].cluster = clusters[chosen]
        joined.size += 1
        if mention.kind == KIND["i"] and joined.speaker == NOBODY:
            joined.speaker = mention.speaker
        cluster_of[row] = chosen
        speakers[chosen], sizes[chosen] = joined.speaker, _SIZE_CLASSES[min(joined.size, 8)]
    return result
