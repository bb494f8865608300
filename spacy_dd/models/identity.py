"""The identity network and its architecture. Every extent here counts spoken words."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from spacy.util import registry
from torch import Tensor, nn

from ..annotations.records import Extent
from ..dialogue.layout import Layout
from ..errors import SpacyDDError
from .clustering import CLUSTER_STATES, Clustering, cluster
from .detector import (
    NO_MENTION,
    NON_REFERRING,
    REFERRING,
    MentionDetector,
    UtteranceReader,
    all_spans,
    without_crossing,
)
from .encoder import TokenVectors
from .head import Head, build_head
from .layers import IMPOSSIBLE, as_spans, check_sizes, feed_forward, marginal_loss
from .mentions import Ints, Mention, Origin, describe, in_order, pair_features
from .pairs import MentionEncoder, MentionVectors, PairScorer
from .workspace import Entry, Workspace

_BLOCK_WORDS = 1000
"""Words handled at once. Memory depends on this and not on the conversation's length."""
_STATE_GAIN = 3.0
_FURTHER_PART = 0.5
"""Beyond two, an entity is a part if its share is this fraction of the best one's."""


@dataclass
class IdentityGold:
    scheme: int
    chain_of: dict[Extent, int]
    parts: list[list[int]]
    """For each chain."""
    non_referring: list[Extent]
    masked: list[Extent]
    """Words around gold mentions that do not line up with the tokens."""


@dataclass
class IdentityRequest:
    layout: Layout
    workspace: Workspace
    first_utterance: int = 0
    """Earlier ones are context that the workspace has seen already."""
    mentions: list[Extent] | None = None
    opening: set[Extent | None] = field(default_factory=set)
    """Mentions that must start a cluster."""
    mention_threshold: float = 0.5
    speaker_rules: bool = False
    split_threshold: float | None = None
    gold: IdentityGold | None = None
    """None in training where the document has no identity labels."""


class Clustered(NamedTuple):
    span: Extent
    mention: Mention
    cluster: int
    certainty: float


@dataclass
class IdentityAnswer:
    mentions: list[Clustered] = field(default_factory=list)
    non_referring: list[Extent] = field(default_factory=list)
    parts: dict[int, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class ClustererSettings:
    hidden: int
    longest: int
    teacher_forcing: float
    pair_loss_weight: float
    coherence_loss_weight: float


@dataclass
class _Scored:
    """A block's mentions against their candidates."""

    table: list[Entry]
    rows: Ints
    candidates: Ints
    vectors: MentionVectors
    same: Tensor
    """(mentions, candidates)"""
    part: Tensor
    """(mentions, candidates)"""


def _blocks(layout: Layout, first: int) -> Iterator[tuple[int, int, list[int]]]:
    """The start, the end and the utterance lengths of successive runs of utterances."""
    lengths: list[int] = []
    size = 0
    for utterance in layout.utterances[first:]:
        lengths.append(utterance.end - utterance.start)
        size += lengths[-1]
        if size >= _BLOCK_WORDS or utterance is layout.utterances[-1]:
            yield utterance.end - size, utterance.end, lengths
            lengths, size = [], 0


def _advance(workspace: Workspace, layout: Layout, first: int) -> Origin:
    """Move the workspace past the layout's new utterances, and say where the layout lies."""
    opening, last, at = layout.utterances[first], layout.utterances[-1], workspace.position
    opens, closes = (
        None if u.speaker is None else layout.speakers[u.speaker] for u in (opening, last)
    )
    turn = at.turn + (at.word > 0 and opens != workspace.last_speaker)
    origin = Origin(at.word - opening.start, at.utterance - first, turn - opening.turn)
    workspace.position = Origin(
        origin.word + last.end, origin.utterance + len(layout.utterances), origin.turn + last.turn
    )
    workspace.last_speaker = closes
    workspace.speakers = list(dict.fromkeys([*workspace.speakers, *layout.speakers]))
    return origin


class ClustererNetwork(nn.Module):
    def __init__(self, width: int, settings: ClustererSettings) -> None:
        super().__init__()
        self.settings = settings
        self.reader = UtteranceReader(width, settings.hidden)
        self.detector = MentionDetector(settings.hidden, settings.hidden // 2)
        self.mentions = MentionEncoder(settings.hidden)
        self.pairs = PairScorer(settings.hidden, settings.hidden // 2, outputs=2)
        self.is_split = feed_forward(settings.hidden, settings.hidden // 4, 1)
        self.states = nn.Parameter(torch.zeros(CLUSTER_STATES))

    def _score(self, workspace: Workspace, mentions: list[Mention], own: MentionVectors) -> _Scored:
        table, rows, candidates = workspace.admit(mentions)
        device, known = own.learned.device, own
        if others := [*table[: rows[0]], *table[rows[-1] + 1 :]]:
            # A workspace that was saved under other weights has no vectors, only its features.
            blank = tuple(np.zeros(x.shape[1:], np.float32) for x in (own.learned, own.plain))
            earlier = [entry.vectors or blank for entry in others]
            learned, plain = (
                torch.from_numpy(np.stack(x)).to(device) for x in zip(*earlier, strict=True)
            )
            cut = int(rows[0])
            known = MentionVectors(
                torch.cat([learned[:cut], own.learned, learned[cut:]]),
                torch.cat([plain[:cut], own.plain, plain[cut:]]),
            )
        features = pair_features(np.array([entry.mention for entry in table]), rows, candidates)
        indices = torch.from_numpy(candidates).to(device)
        scores = self.pairs(own, known, indices.clamp(min=0), torch.from_numpy(features).to(device))
        scores = scores.masked_fill((indices < 0)[..., None], IMPOSSIBLE)
        return _Scored(table, rows, candidates, own, *scores.unbind(dim=-1))

    def _cluster(
        self, workspace: Workspace, scored: _Scored, forced: dict[int, int], rules: bool = False
    ) -> Clustering:
        scores, states = (
            x.detach().cpu().numpy() for x in (scored.same, _STATE_GAIN * self.states)
        )
        return cluster(
            workspace, scored.table, scored.rows, scored.candidates, scores, states, forced, rules
        )

    def _detect(
        self, words: Tensor, start: int, lengths: list[int], request: IdentityRequest
    ) -> tuple[dict[Extent, float], list[Extent]]:
        """The block's referring mentions, each with its probability, and the non-referring ones."""
        if request.mentions is None:
            spans = all_spans(lengths, self.settings.longest, words)
            shares = self.detector(words, spans).softmax(dim=-1)
            likely = (1 - shares[:, NO_MENTION] >= request.mention_threshold).nonzero()[:, 0]
            likely = likely[shares[likely, NO_MENTION].argsort(stable=True)]
            found = [(first, last) for first, last in (spans[likely] + start).tolist()]
            kept, shares = without_crossing(found), shares[likely]
        else:
            kept = found = [span for span in request.mentions if 0 <= span[0] - start < len(words)]
            scores = self.detector(words, (as_spans(found, words) - start).clamp(max=len(words)))
            scores[:, NO_MENTION] = IMPOSSIBLE
            shares = scores.softmax(dim=-1)
        share = dict(zip(found, shares.tolist(), strict=True))
        refers = {span: share[span][REFERRING] >= share[span][NON_REFERRING] for span in kept}
        referring = {span: share[span][REFERRING] for span in in_order(kept) if refers[span]}
        return referring, [span for span in in_order(kept) if not refers[span]]

    def _parts(
        self, scored: _Scored, clustering: Clustering, threshold: float
    ) -> Iterator[tuple[int, list[int], float]]:
        """The mentions that stand for several earlier clusters, with those and a probability."""
        is_split = self.is_split(scored.vectors.learned)[:, 0].sigmoid().tolist()
        numbers = np.array([entry.cluster.number for entry in scored.table if entry.cluster])
        for step in (step for step in clustering.started if is_split[step] > threshold):
            real = scored.candidates[step] >= 0
            clusters, members = np.unique(
                numbers[scored.candidates[step][real]], return_inverse=True
            )
            if len(clusters) > 1:
                shares = np.bincount(members, scored.part[step].softmax(0).cpu().numpy()[real])
                ranked = np.argsort(-shares, kind="stable")
                chosen = ranked[: max(2, int((shares >= _FURTHER_PART * shares.max()).sum()))]
                yield (
                    step,
                    sorted(clusters[chosen].tolist()),
                    is_split[step] * min(float(shares[chosen].sum()), 1.0),
                )

    def predict(self, vectors: Tensor, request: IdentityRequest) -> IdentityAnswer:
        layout, workspace, answer = request.layout, request.workspace, IdentityAnswer()
        if request.first_utterance >= len(layout.utterances):
            return answer
        origin = _advance(workspace, layout, request.first_utterance)
        for start, end, lengths in _blocks(layout, request.first_utterance):
            words = self.reader(vectors[start:end], lengths, 0)
            referring, non_referring = self._detect(words, start, lengths, request)
            spans = list(referring)
            answer.non_referring += non_referring
            if not spans:
                continue
            mentions = describe(layout, spans, workspace.speakers, origin)
            own = self.mentions(vectors[start:end], words, mentions, origin.word + start, 0)
            scored = self._score(workspace, mentions, own)
            forced = {step: -1 for step, span in enumerate(spans) if span in request.opening}
            clustering = self._cluster(workspace, scored, forced, request.speaker_rules)
            parts = {}
            if request.split_threshold is not None:
                for step, found, probability in self._parts(
                    scored, clustering, request.split_threshold
                ):
                    parts[step], clustering.certainty[step] = found, probability
            kept = zip(own.learned.cpu().numpy(), own.plain.cpu().numpy(), strict=True)
            for step, (learned, plain) in enumerate(kept):
                entry = scored.table[scored.rows[step]]
                assert entry.cluster is not None
                entry.vectors = learned.copy(), plain.copy()
                if step in parts:
                    answer.parts[entry.cluster.number] = parts[step]
                certainty = round(referring[spans[step]] * clustering.certainty[step], 4)
                answer.mentions.append(
                    Clustered(spans[step], entry.mention, entry.cluster.number, certainty)
                )
        return answer

    def _referring_loss(self, words: Tensor, lengths: list[int], gold: IdentityGold) -> Tensor:
        longest = self.settings.longest
        spans = all_spans(lengths, longest, words)
        classes = torch.full((len(words), longest), NO_MENTION, device=words.device)
        for start, end in gold.masked:
            classes[max(start - 1, 0) : end] = -100
        for extents, label in ((gold.non_referring, NON_REFERRING), (gold.chain_of, REFERRING)):
            known = as_spans([(a, b) for a, b in extents if b - a <= longest], words)
            classes[known[:, 0], known[:, 1] - known[:, 0] - 1] = label
        targets = classes[spans[:, 0], spans[:, 1] - spans[:, 0] - 1]
        return nn.functional.cross_entropy(self.detector(words, spans), targets, reduction="sum")

    def _linking_losses(
        self, workspace: Workspace, scored: _Scored, chains: Ints
    ) -> Iterator[Tensor]:
        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(scored.same.device)

        real = scored.candidates >= 0
        mates = (chains[scored.candidates] == chains[:, None]) & real
        taught = np.flatnonzero(torch.rand(len(chains)).numpy() < self.settings.teacher_forcing)
        nearest = np.where(
            mates.any(axis=1), scored.candidates[scored.rows, mates.argmax(axis=1)], -1
        )
        clustering = self._cluster(workspace, scored, {int(step): nearest[step] for step in taught})
        clusters = tensor(clustering.cluster_of[scored.candidates])

        def by_cluster(values: Tensor) -> Tensor:
            """For each candidate, the sum over the candidates in its cluster."""
            totals = values.new_zeros(len(values), int(clusters.max()) + 1)
            return totals.scatter_add(1, clusters, values).gather(1, clusters)

        right, start = tensor(mates), scored.same.new_zeros(len(chains), 1)
        is_new = ~right.any(dim=1, keepdim=True)
        kinds = tensor(np.array([entry.mention.kind for entry in scored.table]))
        scores = scored.same + _STATE_GAIN * self.states[kinds[:, None], tensor(clustering.states)]
        logs = torch.cat([scores, start], dim=1).log_softmax(dim=1)
        # Clustering: a cluster is right to the extent that its mentions are in the gold chain.
        purity = by_cluster(right.float()) / by_cluster(tensor(real).float()).clamp(min=1)
        credit = torch.cat([purity, is_new.float()], dim=1).log().clamp(min=IMPOSSIBLE)
        yield -(logs + credit).logsumexp(dim=1).sum()
        # Coherence: the matrix of which mentions end up together, against the gold one.
        together = by_cluster(logs[:, :-1].exp())
        misses = (together - right.float()).square() * tensor(real)
        yield self.settings.coherence_loss_weight * misses.mean(dim=1).sum()
        ranking = marginal_loss(
            torch.cat([scores, start], dim=1), torch.cat([right, is_new], dim=1)
        )
        yield self.settings.pair_loss_weight * ranking

    def _split_losses(self, scored: _Scored, chains: Ints, gold: IdentityGold) -> Iterator[Tensor]:
        firsts = np.unique(chains, return_index=True)[1]
        targets = scored.same.new_tensor([bool(gold.parts[chains[step]]) for step in firsts])
        logits = self.is_split(scored.vectors.learned[firsts])[:, 0]
        yield nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        for step in firsts:
            for part in gold.parts[chains[step]]:
                right = (chains[scored.candidates[step]] == part) & (scored.candidates[step] >= 0)
                yield marginal_loss(
                    scored.part[step][None], torch.from_numpy(right[None]).to(logits.device)
                )

    def loss(self, vectors: Tensor, request: IdentityRequest) -> Tensor:
        layout, gold = request.layout, request.gold
        if gold is None or not layout.utterances:
            return vectors.new_zeros(())
        lengths = [utterance.end - utterance.start for utterance in layout.utterances]
        words = self.reader(vectors, lengths, gold.scheme)
        losses = [self._referring_loss(words, lengths, gold)]
        if spans := in_order(gold.chain_of):
            mentions = describe(layout, spans, layout.speakers, Origin())
            own = self.mentions(vectors, words, mentions, 0, gold.scheme)
            scored = self._score(request.workspace, mentions, own)
            chains = np.array([gold.chain_of[span] for span in spans])
            losses += self._linking_losses(request.workspace, scored, chains)
            losses += self._split_losses(scored, chains, gold)
        return torch.stack(losses).sum()


@registry.architectures.register("spacy_dd.WorkspaceClusterer.v1")
def build_workspace_clusterer(
    tok2vec: TokenVectors,
    hidden: int = 256,
    longest: int = 30,
    teacher_forcing: float = 0.3,
    pair_loss_weight: float = 1.0,
    coherence_loss_weight: float = 1.0,
) -> Head:
    """A mention detector, and the Workspace Coreference System over pairwise span scores.

    longest: the most words that a detected mention can have.
    teacher_forcing: the share of training steps at which a mention joins its gold cluster.
    pair_loss_weight: the weight of span ranking's loss, which the paper's workspace does not have.
    coherence_loss_weight: the weight of the coherence loss. The other two have 1.
    """
    check_sizes(hidden, longest=longest)
    if not 0 <= teacher_forcing <= 1:
        raise SpacyDDError(f"`teacher_forcing` must be from 0 to 1, not {teacher_forcing}.")
    settings = ClustererSettings(
        hidden, longest, teacher_forcing, pair_loss_weight, coherence_loss_weight
    )
    return build_head("wcs_clusterer", tok2vec, partial(ClustererNetwork, settings=settings))
