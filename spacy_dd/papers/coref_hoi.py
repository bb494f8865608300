"""Span-ranking identity coreference, with Xu and Choi's (2020) cluster merging."""

from functools import partial

import torch
from spacy.util import registry
from torch import Tensor, nn

from ..errors import SpacyDDError
from ..models.encoder.layer import TokenVectors
from ..models.head import Head, build_head
from ..models.identity.loop import Clustered, IdentityAnswer, IdentityRequest
from ..models.layers import marginal_loss
from ..models.mentions.description import Origin, describe
from .ranking import Ranked, RankingSettings, SpanRanker
from .scoring import FineScorer, Sizes, check_features, or_dummy, with_dummy


class CorefHoiNetwork(nn.Module):
    def __init__(self, width: int, settings: RankingSettings, cluster_hidden: int) -> None:
        super().__init__()
        self.ranker = SpanRanker(width, settings)
        shape = (self.ranker.spans.width, cluster_hidden, ["cluster_size"])
        self.merging = FineScorer(*shape) if cluster_hidden else None
        nn.init.eye_(self.ranker.coarse.weight)  # like spans score well from the start

    def _against(self, own: Tensor, means: Tensor, sizes: Tensor) -> Tensor:
        """Each of some spans against one cluster: all three have a row for each pair."""
        assert self.merging is not None
        pairs = torch.arange(len(own), device=own.device)[:, None]
        scores: Tensor = self.merging(own, means, pairs, sizes[:, None, None])[:, 0]
        return scores

    @torch.no_grad()
    def _merge(self, ranked: Ranked) -> tuple[Tensor, Tensor, Tensor]:
        """Left to right, each span joins its best antecedent's cluster, if any beats the dummy.

        Returns each span's cluster, named for its first span; the score of each choice; and for
        each candidate, the last span of its cluster at that time, or -1 if it was alone.
        """
        count, vectors = len(ranked.spans), ranked.vectors
        cluster_of = torch.arange(count, device=vectors.device)
        latest, sizes, sums = cluster_of.clone(), torch.ones_like(cluster_of), vectors.clone()
        scores, states = ranked.scores.clone(), torch.full_like(ranked.candidates, -1)
        for row in range(1, count):
            clusters = cluster_of[ranked.candidates[row]]
            grown = (sizes[clusters] > 1) & ranked.real[row]
            if self.merging and grown.any():
                found, places = clusters[grown].unique(return_inverse=True)
                means = sums[found] / sizes[found][:, None]
                own = vectors[row].expand_as(means)
                scores[row, grown] += self._against(own, means, sizes[found])[places]
                states[row, grown] = latest[clusters[grown]]
            best = scores[row].argmax()
            if scores[row, best] > 0:
                joined = cluster_of[row] = clusters[best]
                latest[joined] = row
                sizes[joined] += 1
                sums[joined] += vectors[row]
        return cluster_of, scores, states

    def loss(self, vectors: Tensor, request: IdentityRequest) -> Tensor:
        gold = request.gold
        if gold is None or not request.layout.utterances:
            return vectors.new_zeros(())
        ranked = self.ranker(vectors, request.layout, gold=gold.chain_of, scheme=gold.scheme)
        scores = ranked.scores
        if self.merging:  # the same scores again, all at once and with gradients
            cluster_of, _, states = self._merge(ranked)
            members = (cluster_of[:, None] == cluster_of).tril().float()
            sizes = members.sum(dim=1)
            rows, columns = (states >= 0).nonzero(as_tuple=True)
            pairs, places = (rows * len(sizes) + states[rows, columns]).unique(return_inverse=True)
            last, means = pairs % len(sizes), members @ ranked.vectors / sizes[:, None]
            own = ranked.vectors[pairs // len(sizes)]
            more = self._against(own, means[last], sizes[last].long())
            scores = scores.index_put((rows, columns), more[places], accumulate=True)
        chains = ranked.candidates.new_tensor([gold.chain_of.get(s, -1) for s in ranked.spans])
        right = (chains[ranked.candidates] == chains[:, None]) & (chains[:, None] >= 0)
        loss: Tensor = marginal_loss(with_dummy(scores), or_dummy(right & ranked.real))
        return loss + torch.as_tensor(ranked.mention_loss)

    def predict(self, vectors: Tensor, request: IdentityRequest) -> IdentityAnswer:
        layout = request.layout
        if request.first_utterance:
            raise SpacyDDError("Span ranking keeps no state, so a Conversation cannot use it.")
        if not layout.utterances or request.mentions == []:
            return IdentityAnswer()
        ranked = self.ranker(vectors, layout, only=request.mentions)
        cluster_of, scores, _ = self._merge(ranked)
        shares = with_dummy(scores).softmax(dim=-1).amax(dim=-1).tolist()
        is_chained = cluster_of.bincount()[cluster_of] > (request.mentions is None)
        mentions = describe(layout, ranked.spans, layout.speakers, Origin())
        numbers = dict[int, int]()
        return IdentityAnswer(
            [
                Clustered(span, mention, numbers.setdefault(cluster, len(numbers)), round(share, 4))
                for span, mention, cluster, share, is_kept in zip(
                    ranked.spans, mentions, cluster_of.tolist(), shares, is_chained, strict=True
                )
                if is_kept
            ]
        )


@registry.architectures.register("spacy_dd.SpanRankingClusterer.v1")
def build_span_ranking_clusterer(
    tok2vec: TokenVectors,
    features: list[str],
    hidden: int = 3000,
    projection: int | None = None,
    longest: int = 30,
    spans_per_word: float = 0.4,
    antecedents: int = 50,
    mention_loss_weight: float = 0.0,
    cluster_hidden: int = 1000,
    marks_gum: bool = False,
    segments: int | None = None,
) -> Head:
    """It finds no singletons. The settings are `spacy_dd.SpanRankingResolver.v1`'s, and:

    cluster_hidden: the width of the scorer of whole clusters; 0 for no cluster merging.
    """
    settings = RankingSettings(
        Sizes(hidden, projection, marks_gum, segments),
        longest,
        spans_per_word,
        antecedents,
        check_features(features),
        mention_loss_weight,
    )
    build = partial(CorefHoiNetwork, settings=settings, cluster_hidden=cluster_hidden)
    return build_head("span_ranking_clusterer", tok2vec, build)
