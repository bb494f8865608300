"""MUC, B³, CEAF, LEA and BLANC, with split antecedents as in Paun et al. (arXiv 2205.12323).

A split antecedent is one extra member of its plural's entity. The key's and the response's are
paired one to one, and a paired one counts as a fraction of a mention: how well the two sets of
entities agree under the metric being computed.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import comb

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..annotations.records import Chain, Extent, leaves
from .counts import Counts


@dataclass(frozen=True)
class Entity:
    mentions: frozenset[Extent]
    split: frozenset["Entity"] = frozenset()
    before_split: frozenset[Extent] = field(default=frozenset(), compare=False)
    """The mentions that the official scorer visits before the split antecedent. See `_lea`."""

    def __len__(self) -> int:
        return len(self.mentions) + bool(self.split)


Shared = dict[int, list[float]]
"""For one entity: the other side's entities that hold its members, and each member's credit."""

Pairing = dict[int, tuple[int, float]]
"""For each entity with a paired split antecedent: the other side's entity, and the credit."""

OneWay = Callable[[list[Entity], list[Entity], Pairing], tuple[float, float]]
Metric = Callable[[list[Entity], list[Entity]], Counts]


def _before_split(mentions: list[Extent], parts: list[list[Extent]]) -> frozenset[Extent]:
    """The official scorer keeps an entity in a Python set whose members hash as these do."""

    def words(extents: list[Extent]) -> dict[object, Extent]:
        return {
            frozenset((e[0], e[1] - 1)): e for e in sorted(extents, key=lambda e: (e[0], -e[1]))
        }

    split, members = frozenset(tuple(words(part)) for part in parts), words(mentions)
    order = list(set([*members, split]))  # noqa: C405 (a literal would size the table otherwise)
    return frozenset(members[member] for member in order[: order.index(split)])


def entities_of(chains: list[Chain], singletons: bool = True, splits: bool = True) -> list[Entity]:
    """Chains as the metrics see them. Plurals that stand for the same set are one entity."""
    entities: dict[object, Entity] = {}
    for index, chain in enumerate(chains):
        parts = [chains[part].mentions for part in leaves(chains, index)]
        parts += [[extent] for extent in chain.non_referring_parts]
        if not (splits and parts):
            entities[index] = Entity(frozenset(chain.mentions))
            continue
        split = frozenset(Entity(frozenset(part)) for part in parts)
        mentions = [*(entities[split].mentions if split in entities else ()), *chain.mentions]
        entities[split] = Entity(frozenset(mentions), split, _before_split(mentions, parts))
    return [entity for entity in entities.values() if singletons or len(entity) > 1]


def _shared(own: list[Entity], other: list[Entity], pairing: Pairing) -> Iterator[Shared]:
    home = {mention: index for index, entity in enumerate(other) for mention in entity.mentions}
    for index, entity in enumerate(own):
        shared: Shared = defaultdict(list)
        for mention in entity.mentions:
            if mention in home:
                shared[home[mention]].append(1.0)
        if index in pairing:
            shared[pairing[index][0]].append(pairing[index][1])
        yield shared


def _pair_credit(credits: list[float]) -> float:
    """The sum of the products of all pairs."""
    return (sum(credits) ** 2 - sum(credit**2 for credit in credits)) / 2


def _muc(own: list[Entity], other: list[Entity], pairing: Pairing) -> tuple[float, float]:
    found = sum(
        max(sum(credits) - 1, 0)
        for shared in _shared(own, other, pairing)
        for credits in shared.values()
    )
    return found, sum(len(entity) - 1 for entity in own)


def _muc_with_singletons(
    own: list[Entity], other: list[Entity], pairing: Pairing
) -> tuple[float, float]:
    """MUC inside a split antecedent, where a part with one mention must still count."""
    found, total = _muc(own, other, pairing)
    singletons = [entity for entity in own if len(entity) == 1]
    return found + sum(entity in other for entity in singletons), total + len(singletons)


def _b_cubed(own: list[Entity], other: list[Entity], pairing: Pairing) -> tuple[float, float]:
    found = sum(
        sum(sum(credits) ** 2 for credits in shared.values()) / len(entity)
        for entity, shared in zip(own, _shared(own, other, pairing), strict=True)
    )
    return found, sum(map(len, own))


def _lea(own: list[Entity], other: list[Entity], pairing: Pairing) -> tuple[float, float]:
    found = 0.0
    for position, (entity, shared) in enumerate(
        zip(own, _shared(own, other, pairing), strict=True)
    ):
        if len(entity) == 1:
            found += any(len(other[index]) == 1 for index in shared)
            continue
        links = sum(map(_pair_credit, shared.values()))
        if position in pairing:
            # The official scorer also gives only the split antecedent's credit to a link from a
            # mention that it visits before the split to one after. We match its figures.
            for index in shared:
                common = entity.mentions & other[index].mentions
                crossing = len(common & entity.before_split) * len(common - entity.before_split)
                links -= crossing * (1 - pairing[position][1])
        found += len(entity) * links / comb(len(entity), 2)
    return found, sum(map(len, own))


def _links(own: list[Entity], other: list[Entity], pairing: Pairing) -> tuple[float, float]:
    found = sum(_pair_credit(c) for shared in _shared(own, other, pairing) for c in shared.values())
    return found, sum(comb(len(entity), 2) for entity in own)


def _non_links(own: list[Entity], other: list[Entity], pairing: Pairing) -> tuple[float, float]:
    """Pairs that both sides keep apart: all shared pairs, less those that either side links."""
    by_other: Shared = defaultdict(list)
    linked_in_own = 0.0
    for shared in _shared(own, other, pairing):
        linked_in_own += _pair_credit([credit for credits in shared.values() for credit in credits])
        for index, credits in shared.items():
            by_other[index] += credits
    linked_in_other = sum(map(_pair_credit, by_other.values()))
    linked_in_both, own_links = _links(own, other, pairing)
    pairs = _pair_credit([credit for credits in by_other.values() for credit in credits])
    found = pairs - linked_in_own - linked_in_other + linked_in_both
    return found, comb(sum(map(len, own)), 2) - own_links


def _pair_splits(
    key: list[Entity], response: list[Entity], metric: Metric
) -> list[tuple[int, int, Counts]]:
    """The one-to-one pairing of split antecedents with the best total F1."""
    rows = [index for index, entity in enumerate(key) if entity.split]
    cols = [index for index, entity in enumerate(response) if entity.split]
    if not rows or not cols:
        return []
    table = [[metric(list(key[r].split), list(response[c].split)) for c in cols] for r in rows]
    chosen = linear_sum_assignment([[cell.f for cell in row] for row in table], maximize=True)
    return [(rows[r], cols[c], table[r][c]) for r, c in zip(*chosen, strict=True) if table[r][c].f]


def _both_ways(one_way: OneWay, inside_splits: Metric | None = None) -> Metric:
    def metric(key: list[Entity], response: list[Entity]) -> Counts:
        pairs = _pair_splits(key, response, inside_splits or metric)
        recall = one_way(key, response, {k: (r, counts.r) for k, r, counts in pairs})
        precision = one_way(response, key, {r: (k, counts.p) for k, r, counts in pairs})
        return Counts(*recall, *precision)

    return metric


def _ceaf(by_entity: bool) -> Metric:
    def metric(key: list[Entity], response: list[Entity]) -> Counts:
        pairing = {k: (r, counts.f) for k, r, counts in _pair_splits(key, response, metric)}
        similarity = np.zeros((len(key), len(response)))
        for row, shared in enumerate(_shared(key, response, pairing)):
            for column, credits in shared.items():
                scale = 2 / (len(key[row]) + len(response[column])) if by_entity else 1
                similarity[row, column] = sum(credits) * scale
        best = float(similarity[linear_sum_assignment(similarity, maximize=True)].sum())
        if by_entity:
            return Counts(best, len(key), best, len(response))
        return Counts(best, sum(map(len, key)), best, sum(map(len, response)))

    return metric


METRICS: dict[str, Metric] = {
    "muc": _both_ways(_muc, inside_splits=_both_ways(_muc_with_singletons)),
    "bcub": _both_ways(_b_cubed),
    "ceafe": _ceaf(by_entity=True),
    "ceafm": _ceaf(by_entity=False),
    "lea": _both_ways(_lea),
    "blanc_links": _both_ways(_links),
    "blanc_non_links": _both_ways(_non_links),
}
CONLL_METRICS = ("muc", "bcub", "ceafe")
