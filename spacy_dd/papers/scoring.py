"""The span vectors, pair features and fine scorer of Lee et al. (2018), which all systems use."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..annotations.records import SCHEMES
from ..dialogue.layout import Layout
from ..errors import SpacyDDError
from ..models.deixis.features import SEGMENT_WORDS
from ..models.layers import (
    Dropout,
    FeatureEmbedding,
    SpanEncoder,
    SpanIndex,
    check_sizes,
    small_embedding,
)


@dataclass(frozen=True)
class Sizes:
    hidden: int
    """The width of each feed-forward network."""
    projection: int | None
    """Token vectors are first reduced to this width, if it is set. The papers do not do so."""
    marks_gum: bool = False
    """Whether a learned vector is added to the words of documents that follow GUM's guidelines.
    The papers' corpora all follow ARRAU's, so on those it changes nothing."""
    segments: int | None = None
    """How many segments a training document has. Greater distances count as the greatest there."""

    def __post_init__(self) -> None:
        counts = {"projection": self.projection, "segments": self.segments}
        check_sizes(self.hidden, **{name: n for name, n in counts.items() if n is not None})


class Spans(nn.Module):
    """A span's first word, last word, attention-weighted mean and length, side by side."""

    def __init__(self, width: int, sizes: Sizes, length_width: int = 20) -> None:
        super().__init__()
        self.word_width = sizes.projection or width
        self.project = nn.Linear(width, self.word_width) if sizes.projection else nn.Identity()
        self.encode = SpanEncoder(self.word_width, length_width)
        self.gum = small_embedding(1, self.word_width) if sizes.marks_gum else None
        self.dropout = Dropout()
        self.width = 3 * self.word_width + length_width

    def words(self, vectors: Tensor, scheme: int = 0) -> Tensor:
        words: Tensor = self.project(self.dropout(vectors))
        return words + self.gum.weight if self.gum and SCHEMES[scheme] == "gum" else words

    def forward(self, words: Tensor, spans: Tensor) -> Tensor:
        encoded: Tensor = self.encode(words, SpanIndex(spans))
        return encoded


class FineScorer(nn.Module):
    """FFNN(x, y, x * y, context, features). Its first layer is applied to each part by itself,
    which gives the same sum for a third of the work."""

    def __init__(self, width: int, hidden: int, features: Sequence[str], context: int = 0) -> None:
        super().__init__()
        self.own = nn.Linear(width + context, hidden)
        self.other = nn.Linear(width, hidden, bias=False)
        self.product = nn.Linear(width, hidden, bias=False)
        self.features = FeatureEmbedding(features, hidden)
        self.output = nn.Sequential(nn.ReLU(), Dropout(), nn.Linear(hidden, 1))

    def forward(
        self,
        own: Tensor,
        table: Tensor,
        candidates: Tensor,
        counts: Tensor,
        context: Tensor | None = None,
    ) -> Tensor:
        """own (rows, width); candidates (rows, count) index the table; counts are (rows, count,
        features). Returns (rows, count)."""
        rows = nn.functional.embedding
        query = own if context is None else torch.cat([own, context], dim=-1)
        hidden = self.product(own[:, None] * rows(candidates, table)) + self.features(counts)
        hidden = hidden + self.own(query)[:, None] + rows(candidates, self.other(table))
        scores: Tensor = self.output(hidden)[..., 0]
        return scores


SPAN_FEATURES = (
    "same_speaker",
    "segment_distance",
    "utterance_distance",
    "word_distance",
    "span_distance",
)


def check_features(names: Sequence[str]) -> tuple[str, ...]:
    if not names or not set(names) <= set(SPAN_FEATURES):
        raise SpacyDDError(f"`features` must list some of: {', '.join(SPAN_FEATURES)}.")
    return tuple(dict.fromkeys(names))


def span_features(
    layout: Layout,
    spans: Tensor,
    rows: Tensor,
    candidates: Tensor,
    names: Sequence[str],
    segments: int | None = None,
) -> Tensor:
    """rows (rows,) and candidates (rows, count) index the spans: (rows, count, features)."""
    starts = spans[:, 0]
    utterances = starts.new_tensor(layout.utterance_of)[starts]
    speakers = [-1 if u.speaker is None else u.speaker for u in layout.utterances]
    who = starts.new_tensor(speakers)[utterances]

    def gap(values: Tensor) -> Tensor:
        return (values[rows][:, None] - values[candidates]).abs()

    columns = {
        "same_speaker": (gap(who) == 0).long().masked_fill(who[candidates] < 0, 2),
        "segment_distance": gap(starts // SEGMENT_WORDS).clamp(0, segments and segments - 1),
        "utterance_distance": gap(utterances),
        "word_distance": gap(starts),
        "span_distance": (rows[:, None] - candidates).abs(),
    }
    return torch.stack([columns[name] for name in names], dim=-1)


def with_dummy(scores: Tensor) -> Tensor:
    """A last column of zeros: the score of having no antecedent."""
    return nn.functional.pad(scores, (0, 1))


def or_dummy(right: Tensor) -> Tensor:
    """A last column that is true where no candidate is right."""
    return torch.cat([right, ~right.any(dim=-1, keepdim=True)], dim=-1)
