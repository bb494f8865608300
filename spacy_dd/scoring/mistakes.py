"""Sorts a response's mistakes into classes, to show what is most worth mending."""

from collections.abc import Iterator
from typing import NamedTuple

from ..annotations.records import Chain, Extent, Labels, overlap
from .tasks import Pair, bridging_outcomes

RIGHT = "right"
CLASSES = {
    "deixis": (
        "missed anaphor",
        "false anaphor",
        "anaphor boundary",
        "wrong utterance",
        "split antecedent",
    ),
    "identity": (
        "missed mention",
        "false mention",
        "mention boundary",
        "missed link",
        "false link",
        "wrong entity",
    ),
    "bridging": ("missed anaphor", "false anaphor", "wrong anchor"),
}


class Verdict(NamedTuple):
    kind: str
    extent: Extent
    """The anaphor or the mention."""


def _unmatched(key: set[Extent], response: set[Extent], noun: str) -> Iterator[Verdict]:
    """A span that only one side has. Two of those that overlap are one mistake, of boundary."""
    spare = sorted(response - key)
    for extent in sorted(key - response):
        if near := [other for other in spare if overlap(other, extent)]:
            spare.remove(min(near, key=lambda o: abs(o[0] - extent[0]) + abs(o[1] - extent[1])))
        yield Verdict(f"{noun} boundary" if near else f"missed {noun}", extent)
    yield from (Verdict(f"false {noun}", extent) for extent in spare)


def _deixis(key: Labels, response: Labels) -> Iterator[Verdict]:
    gold, found = ({k.anaphor: set(k.antecedents) for k in s.deixis or []} for s in (key, response))
    yield from _unmatched(set(gold), set(found), "anaphor")
    for anaphor in gold.keys() & found.keys():
        partly = "split antecedent" if gold[anaphor] & found[anaphor] else "wrong utterance"
        yield Verdict(RIGHT if gold[anaphor] == found[anaphor] else partly, anaphor)


def _earlier(chains: list[Chain], among: set[Extent]) -> dict[Extent, list[Extent]]:
    ordered = (sorted(among.intersection(chain.mentions)) for chain in chains)
    return {mention: chain[:index] for chain in ordered for index, mention in enumerate(chain)}


def _identity(key: Labels, response: Labels) -> Iterator[Verdict]:
    """Links are judged among the mentions that both sides have, so that no mistake counts twice."""
    sides = [key.chains or [], response.chains or []]
    mentions = [{m for chain in side for m in chain.mentions} for side in sides]
    yield from _unmatched(mentions[0], mentions[1], "mention")
    gold, found = (_earlier(side, mentions[0] & mentions[1]) for side in sides)
    for mention, before in gold.items():
        if not found[mention]:
            yield Verdict("missed link" if before else RIGHT, mention)
        elif not before:
            yield Verdict("false link", mention)
        else:
            yield Verdict(RIGHT if found[mention][-1] in before else "wrong entity", mention)


def _bridging(key: Labels, response: Labels) -> Iterator[Verdict]:
    for anaphor, outcome in bridging_outcomes(key, response).items():
        counts = outcome["entity"]
        if counts.in_key and counts.in_response:
            yield Verdict(RIGHT if counts.p else "wrong anchor", anaphor)
        else:
            yield Verdict("missed anaphor" if counts.in_key else "false anaphor", anaphor)


def verdicts(pair: Pair, task: str) -> list[Verdict]:
    """One for each anaphor or mention of either side, in order."""
    judge = {"deixis": _deixis, "identity": _identity, "bridging": _bridging}[task]
    return sorted(judge(*pair), key=lambda verdict: verdict.extent)
