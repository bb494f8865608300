"""Turns a reference Doc's labels into what the deixis networks train on."""

import warnings

from spacy.tokens import Doc

from ..annotations import store
from ..annotations.records import SCHEMES, Extent, Labels, overlap
from ..dialogue.layout import Layout
from ..errors import AlignmentWarning
from ..models.anaphors import Use
from ..models.deixis import Gold, Link
from ..models.features import PARTS_OF_SPEECH

_UNKNOWN = [True] * len(Use)


def _identity_uses(labels: Labels) -> dict[Extent, Use]:
    uses = dict.fromkeys(labels.non_referring, Use.NON_REFERRING)
    for chain in labels.chains or []:
        for position, mention in enumerate(sorted(chain.mentions)):
            uses[mention] = Use.COREFERENT if position or chain.parts else Use.NEW
    return uses


def _uses(labels: Labels, spans: list[Extent], masked: list[Extent]) -> list[list[bool]]:
    """The uses that the labels allow for each span, which is given in characters."""
    if labels.deixis is None:
        return [_UNKNOWN] * len(spans)
    known = _identity_uses(labels) | {link.anaphor: Use.DEICTIC for link in labels.deixis}
    rows = []
    for span in spans:
        if any(overlap(span, other) for other in masked):
            rows.append(_UNKNOWN)
        elif span in known or labels.chains is not None:
            rows.append([use == known.get(span, Use.NO_MENTION) for use in Use])
        else:
            rows.append([use != Use.DEICTIC for use in Use])
    return rows


def _tags(reference: Doc, layout: Layout) -> list[int | None]:
    if not reference.has_annotation("POS"):
        return []
    index = {tag: i for i, tag in enumerate(PARTS_OF_SPEECH)} | {
        "PROPN": PARTS_OF_SPEECH.index("NOUN")
    }
    tags = {(t.idx, t.idx + len(t)): index.get(t.pos_, 0) for t in reference if t.pos}
    return [tags.get(word) for word in zip(layout.starts, layout.ends, strict=True)]


def gold_links(labels: Labels, layout: Layout) -> tuple[list[Link], list[Extent]]:
    """The links in the layout's words, and the anaphors that do not line up with those words."""
    links, misaligned = [], []
    for link in labels.deixis or []:
        anaphor = layout.aligned(link.anaphor)
        if anaphor is None:
            misaligned.append(link.anaphor)
            continue
        words = [
            i for a in link.antecedents if (extent := layout.touched(a)) for i in range(*extent)
        ]
        clause = layout.touched(link.clause) if link.clause else None
        links.append(Link(anaphor, sorted({layout.utterance_of[i] for i in words}), clause))
    return links, misaligned


def deixis_gold(reference: Doc, layout: Layout, candidates: list[Extent]) -> Gold:
    labels = store.get_labels(reference)
    links, misaligned = gold_links(labels, layout)
    if misaligned:
        warnings.warn(
            f"{len(misaligned)} gold anaphor(s) in a document do not line up with the predicted "
            "tokens and are left out of the loss.",
            AlignmentWarning,
            stacklevel=2,
        )
    uses = _uses(labels, [layout.characters(span) for span in candidates], misaligned)
    return Gold(
        SCHEMES.index(store.get_source(reference)[1]), uses, links, _tags(reference, layout)
    )
