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


def reconcile(doc: Doc) -> None:
    """A deictic anaphor opens a chain, so that the mentions after it lead to its utterance.

    Only chains that a component predicted are changed.
    """
    links = {link.anaphor: link for link in store.get_deixis(doc) or []}
    chains, non_referring = store.get_identity(doc)
    if not links or chains is None or store.identity_producer(doc) == groups.GIVEN:
        return
    mentions_given = groups.producer(doc, groups.MENTIONS) == groups.GIVEN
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
    producer = store.identity_producer(doc)
    store.set_identity(doc, [result[index] for index in order], others, producer, mentions_given)
