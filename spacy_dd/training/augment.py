"""Rewrites a labelled document as a speech recogniser or a hurried typist would give it."""

from dataclasses import replace

from ..annotations.records import Extent, Record

_PUNCTUATION = '.,;:!?"“”()[]-–—…'


def _is_empty(extent: Extent) -> bool:
    return extent[0] >= extent[1]


def lower_cased(record: Record) -> Record:
    return replace(record, words=[word.lower() for word in record.words])


def is_punctuation(word: str) -> bool:
    return not word.strip(_PUNCTUATION)


def unpunctuated(record: Record) -> Record:
    """Without tokens that are only punctuation. Labels that then cover nothing, or the same words
    as another, are dropped."""
    record = record.spoken()
    spaces = record.spaces or [True] * len(record.words)
    kept = [i for i, word in enumerate(record.words) if not is_punctuation(word)]
    follows = set(kept)
    bare = replace(record, labels=replace(record.labels, deixis_grouping=None)).rearranged(
        [(i, spaces[i] or i + 1 not in follows) for i in kept]
    )
    labels, seen = bare.labels, {(0, 0)}
    for chain in labels.chains or []:
        chain.mentions = [m for m in dict.fromkeys(chain.mentions) if m not in seen]
        seen.update(chain.mentions)
    if labels.chains:
        place = {
            old: n for n, old in enumerate(i for i, c in enumerate(labels.chains) if c.mentions)
        }
        labels.chains = [
            replace(c, parts=[place[p] for p in c.parts if p in place], non_referring_parts=[])
            for c in labels.chains
            if c.mentions
        ]
    labels.non_referring = {e: kind for e, kind in labels.non_referring.items() if e not in seen}
    labels.deixis = labels.deixis and [
        replace(
            link,
            antecedents=[a for a in link.antecedents if not _is_empty(a)],
            clause=None if not link.clause or _is_empty(link.clause) else link.clause,
        )
        for link in labels.deixis
        if not _is_empty(link.anaphor)
    ]
    labels.bridging = labels.bridging and [
        b for b in labels.bridging if not _is_empty(b.anaphor) and not _is_empty(b.anchor)
    ]
    return bare


def augmented(record: Record, chance: float, share: float) -> Record:
    """chance: drawn from 0 to 1. Below `share`, the record loses capitals, punctuation or both."""
    record = lower_cased(record) if chance < 0.85 * share else record
    return unpunctuated(record) if 0.15 * share <= chance < share else record
