"""Scores for deixis, identity and bridging, over pairs of key and response documents."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from statistics import mean
from typing import Any

from ..annotations.records import LAYERS, Deixis, Extent, Labels, Record, overlap
from ..errors import SpacyDDError
from .coreference import CONLL_METRICS, METRICS, entities_of
from .counts import Counts, match

Pair = tuple[Labels, Labels]


def _in_characters(record: Record) -> Labels:
    starts = [0, *accumulate(map(len, record.words))]
    return record.labels.moved(lambda extent: (starts[extent[0]], starts[extent[1]]))


def in_words(words: list[str], characters: Extent) -> Extent:
    """The words that an extent of `_in_characters` touches."""
    ends = list(accumulate(map(len, words)))
    return bisect_right(ends, characters[0]), bisect_left(ends, characters[1]) + 1


def differ_in_tokens(first: list[str], second: list[str]) -> bool:
    return first != second and "".join(first) == "".join(second)


def _comparable(key: Record, response: Record) -> Pair:
    """Labels by word or, where the same text is tokenised in two ways, by character."""
    if differ_in_tokens(key.words, response.words):
        return _in_characters(key), _in_characters(response)
    if len(key.words) != len(response.words):
        raise SpacyDDError(
            f"The document {key.id!r} has {len(key.words)} words in the key "
            f"and {len(response.words)} in the response."
        )
    return key.labels, response.labels


def pair_documents(keys: list[Record], responses: list[Record], task: str) -> list[Pair]:
    """Each key document that annotates the task, with its response, which must be there."""
    if task not in LAYERS:
        raise SpacyDDError(f"The task must be one of {', '.join(LAYERS)}, not {task!r}.")
    sides: list[dict[str, Record]] = []
    for side, records in (("key", keys), ("response", responses)):
        sides.append({})
        for record in records:
            if record.id in sides[-1]:
                raise SpacyDDError(f"The {side} has two documents named {record.id!r}.")
            sides[-1][record.id] = record.spoken()
    for side, own, other in (("response", sides[0], sides[1]), ("key", sides[1], sides[0])):
        if missing := [doc_id for doc_id in own if doc_id not in other]:
            raise SpacyDDError(f"The {side} lacks the document {missing[0]!r}.")
    pairs = []
    for doc_id, key in sides[0].items():
        response = sides[1][doc_id]
        if task in key.labels.layers:
            pairs.append(_comparable(key, response))
    if not pairs:
        raise SpacyDDError(f"No document of the key annotates {task}.")
    return pairs


def _overlapping(own: list[Deixis], other: list[Deixis]) -> int:
    """How many links overlap one of the other side's in the anaphor and in an antecedent."""
    return sum(
        any(
            overlap(link.anaphor, peer.anaphor)
            and any(overlap(a, b) for a in link.antecedents for b in peer.antecedents)
            for peer in other
        )
        for link in own
    )


def _words(extent: Extent | None) -> set[int]:
    return set(range(*extent)) if extent else set()


def _deixis_counts(key: list[Deixis], response: list[Deixis]) -> dict[str, Counts]:
    found = {link.anaphor: link for link in response}
    clauses = [
        match(_words(link.clause), _words(found[link.anaphor].clause))
        for link in key
        if link.clause and link.anaphor in found and found[link.anaphor].clause
        if set(link.antecedents) & set(found[link.anaphor].antecedents)
    ]
    counts = {
        "anaphor": match({link.anaphor for link in key}, set(found)),
        "antecedent": match(
            *({a for link in side for a in link.antecedents} for side in (key, response))
        ),
        "overlap": Counts(
            _overlapping(key, response), len(key), _overlapping(response, key), len(response)
        ),
    }
    if clauses:
        counts["clause"] = sum(clauses, Counts())
    return counts


def bridging_outcomes(key: Labels, response: Labels) -> dict[Extent, dict[str, Counts]]:
    """The three bridging counts for each anaphor of either side."""
    entity = {m: index for index, chain in enumerate(key.chains or []) for m in chain.mentions}
    anchors: dict[Extent, tuple[set[Extent], set[Extent]]] = defaultdict(lambda: (set(), set()))
    for side, labels in enumerate((key, response)):
        for link in labels.bridging or []:
            anchors[link.anaphor][side].add(link.anchor)
    outcomes = {}
    for anaphor, (gold, chosen) in anchors.items():
        right = {
            "recognition": bool(gold and chosen),
            "mention": bool(gold & chosen),
            "entity": bool({entity.get(a, a) for a in gold} & {entity.get(a, a) for a in chosen}),
        }
        outcomes[anaphor] = {
            name: Counts(hit, bool(gold), hit, bool(chosen)) for name, hit in right.items()
        }
    return outcomes


def _counts(pair: Pair, task: str, singletons: bool, splits: bool) -> Iterable[dict[str, Counts]]:
    key, response = pair
    if task == "bridging":
        return bridging_outcomes(*pair).values()
    chains = [side.deixis_chains if task == "deixis" else side.chains or [] for side in pair]
    entities = [entities_of(side, singletons, splits) for side in chains]
    counts = {name: metric(*entities) for name, metric in METRICS.items()}
    if task == "deixis":
        return [counts, _deixis_counts(key.deixis or [], response.deixis or [])]
    counts["mention"] = match(*({m for chain in side for m in chain.mentions} for side in chains))
    return [counts, {"non_referring": match(set(key.non_referring), set(response.non_referring))}]


def score(
    pairs: Iterable[Pair], task: str, *, singletons: bool = True, split_antecedents: bool = True
) -> dict[str, Any]:
    """Recall, precision and F1 by metric, from 0 to 1. Deixis and identity also get `conll`."""
    totals: dict[str, Counts] = defaultdict(Counts)
    for pair in pairs:
        for counts in _counts(pair, task, singletons, split_antecedents):
            for name, value in counts.items():
                totals[name] += value
    if task == "bridging":
        return {name: totals[name].as_dict() for name in ("recognition", "mention", "entity")}
    halves = [totals.pop(name, Counts()) for name in ("blanc_links", "blanc_non_links")]
    used = [half.as_dict() for half in halves if half.in_key or half.in_response] or [
        Counts().as_dict()
    ]
    scores: dict[str, Any] = {name: counts.as_dict() for name, counts in totals.items()}
    scores["blanc"] = {side: mean(half[side] for half in used) for side in "rpf"}
    scores["conll"] = mean(totals[name].f for name in CONLL_METRICS)
    return scores
