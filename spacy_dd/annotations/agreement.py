"""Keeps the identity layer in step with the deixis layer, whichever was written first."""

from itertools import repeat

from spacy.tokens import Doc

from . import groups, store
from .records import Chain, Deixis, Extent


def _cut(chain: Chain, links: dict[Extent, Deixis]) -> list[Chain]:
    """The chain, cut before each anaphor that points to something other than what precedes it."""
    pieces = [Chain([], chain.parts, chain.non_referring_parts, chain.speaker)]
    for mention, score in zip(chain.mentions, chain.scores or repeat(1.0), strict=False):
        if mention in links and pieces[-1].mentions:
            opening = links.get(pieces[-1].mentions[0])
            if not opening or opening.antecedents != links[mention].antecedents:
                pieces.append(Chain([]))
        pieces[-1].scores.append(score if pieces[-1].mentions or mention not in links else 1.0)
        pieces[-1].mentions.append(mention)
    if pieces[0].mentions[0] in links:
        pieces[0] = Chain(pieces[0].mentions, scores=pieces[0].scores)
    return pieces


def reconciled(
    deixis: list[Deixis] | None,
    chains: list[Chain],
    non_referring: dict[Extent, str],
    mentions_given: bool,
) -> tuple[list[Chain], dict[Extent, str]]:
    """A deictic anaphor opens a chain, so that the mentions after it lead to its utterance."""
    if not (links := {link.anaphor: link for link in deixis or []}):
        return chains, non_referring
    cut = [_cut(chain, links) for chain in chains]
    chained = {mention for chain in chains for mention in chain.mentions}
    alone = [a for a in links if a not in chained and (a in non_referring or not mentions_given)]
    result = [*(pieces[0] for pieces in cut), *(piece for pieces in cut for piece in pieces[1:])]
    result += [Chain([anaphor], scores=[1.0]) for anaphor in alone]
    order = sorted(range(len(result)), key=lambda index: result[index].mentions[0][0])
    place = {old: new for new, old in enumerate(order)}
    for chain in result:
        chain.parts = sorted(place[part] for part in chain.parts)
    others = {extent: kind for extent, kind in non_referring.items() if extent not in links}
    return [result[index] for index in order], others


def reconcile(doc: Doc) -> None:
    """Only chains that a component predicted are changed."""
    deixis, (chains, non_referring) = store.get_deixis(doc), store.get_identity(doc)
    if deixis and chains is not None and (producer := store.identity_producer(doc)) != groups.GIVEN:
        given = groups.producer(doc, groups.MENTIONS) == groups.GIVEN
        store.set_identity(doc, *reconciled(deixis, chains, non_referring, given), producer, given)
