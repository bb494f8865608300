"""Span representation, pair features and losses that all the networks share."""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor, nn

from ..annotations.records import Extent
from ..errors import SpacyDDError

BUCKETS = 10
BUCKET_STARTS = (1, 2, 3, 4, 5, 8, 16, 32, 64)
IMPOSSIBLE = -1e4
"""The score of a masked choice. It is finite, so that gradients stay so."""

_FEWEST_ROWS, _ROWS_STEP, _MOST_PADDED = 112, 64, 2048
"""oneDNN compiles a kernel for each shape. Small products do not repay that, and middling ones are
padded to a few shapes."""


def check_sizes(hidden: int, **counts: int) -> None:
    if hidden < 4 or hidden % 4:
        raise SpacyDDError(f"`hidden` must be a positive multiple of 4, not {hidden}.")
    for name, count in counts.items():
        if count < 1:
            raise SpacyDDError(f"`{name}` must be at least 1, not {count}.")


def bucket(counts: Tensor) -> Tensor:
    """0, 1, 2, 3, 4, 5-7, 8-15, 16-31, 32-63 and 64 or more, as 0 to 9."""
    return torch.bucketize(counts.contiguous(), counts.new_tensor(BUCKET_STARTS), right=True)


def as_spans(extents: Sequence[Extent], like: Tensor) -> Tensor:
    """(spans, 2), on the device of `like`."""
    return torch.tensor(extents, dtype=torch.long, device=like.device).reshape(-1, 2)


def padded(rows: Sequence[Sequence[int]], width: int, like: Tensor, fill: int = 0) -> Tensor:
    """(rows, width), on the device of `like`."""
    values = [[*map(int, row), *[fill] * (width - len(row))] for row in rows]
    return torch.tensor(values, dtype=torch.long, device=like.device).reshape(-1, width)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Predicts through oneDNN, which on AMD's CPUs is twice as quick as PyTorch's default."""
    rows = inputs.shape[:-1].numel()
    is_worthwhile = rows >= _FEWEST_ROWS and inputs.is_cpu and not torch.is_grad_enabled()
    if not (is_worthwhile and torch.backends.mkldnn.is_available()):
        return nn.functional.linear(inputs, weight, bias)
    flat = inputs.reshape(rows, -1)
    if rows < _MOST_PADDED and (spare := -rows % _ROWS_STEP):
        flat = torch.cat([flat, flat[:spare]])
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(flat, weight, bias, "none", [], "")
    return outputs[:rows].view(*inputs.shape[:-1], -1)


class Linear(nn.Linear):
    """For a wide map of many rows."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def gelu(values: Tensor) -> Tensor:
    """Transposed, so that PyTorch uses its own kernel and does not compile one for each shape."""
    return nn.functional.gelu(values.transpose(0, -1)).transpose(0, -1)


class _Gelu(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return gelu(values)


class Dropout(nn.Dropout):
    """For many rows. On a CPU, uniform numbers are drawn far more quickly than Bernoulli ones."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 1):
            return super().forward(input)
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p)


def feed_forward(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Linear(inputs, hidden), _Gelu(), Dropout(), nn.Linear(hidden, outputs))


def small_embedding(count: int, width: int) -> nn.Embedding:
    """An embedding that starts out too small to drown the vectors it is added to."""
    embedding = nn.Embedding(count, width)
    nn.init.normal_(embedding.weight, std=0.05)
    return embedding


class SpanIndex:
    """The words of spans (spans, 2), worked out once for all the members of an ensemble."""

    def __init__(self, bounds: Tensor) -> None:
        self._bounds, self._lengths = bounds, bounds[:, 1] - bounds[:, 0]
        self._offsets = self._lengths.cumsum(0) - self._lengths
        self._owner = torch.repeat_interleave(self._lengths)
        places = torch.arange(len(self._owner), device=bounds.device)
        self._words = places + (bounds[:, 0] - self._offsets)[self._owner]

    @cached_property
    def ends(self) -> Tensor:
        """The first word and the last: (spans, 2)."""
        return self._bounds - self._bounds.new_tensor([0, 1])

    @cached_property
    def length_buckets(self) -> Tensor:
        return bucket(self._lengths)

    def pool(self, vectors: Tensor, attention: Tensor | None = None) -> Tensor:
        """Each span's mean vector, weighted by `attention` (words,) if given: (spans, width)."""
        if attention is None:
            return nn.functional.embedding_bag(self._words, vectors, self._offsets, mode="mean")
        weights = attention.clamp(-15, 15).exp_().index_select(0, self._words)
        totals = weights.new_zeros(self._lengths.shape).index_add_(0, self._owner, weights)
        shares = weights / totals.index_select(0, self._owner)
        return nn.functional.embedding_bag(
            self._words, vectors, self._offsets, mode="sum", per_sample_weights=shares
        )


def pool(vectors: Tensor, spans: Tensor) -> Tensor:
    """Each span's mean vector: (spans, width)."""
    return SpanIndex(spans).pool(vectors)


class SpanEncoder(nn.Module):
    """A span as its first word, its last word, an attention-weighted mean and its length.

    length_width: if given, the four stand side by side, as in the papers. Else they are combined.
    """

    def __init__(self, width: int, length_width: int | None = None) -> None:
        super().__init__()
        self.attention = nn.Linear(width, 1)
        self.combine = None if length_width else Linear(3 * width, width)
        self.length = small_embedding(BUCKETS, length_width or width)

    def forward(self, words: Tensor, spans: SpanIndex) -> Tensor:
        """(words, width) -> (spans, width), or wider if side by side"""
        ends = nn.functional.embedding(spans.ends, words).flatten(1)
        inside = spans.pool(words, self.attention(words).squeeze(-1))
        length = self.length(spans.length_buckets)
        if self.combine is None:
            return torch.cat([ends, inside, length], dim=-1)
        encoded: Tensor = self.combine(torch.cat([ends, inside], dim=-1)) + length
        return encoded


def refined(
    gate: nn.Linear, own: Tensor, table: Tensor, candidates: Tensor, scores: Tensor
) -> Tensor:
    """Each span's vector, mixed with that of its expected antecedent (Lee et al. 2018)."""
    expected = nn.functional.embedding_bag(
        candidates, table, mode="sum", per_sample_weights=scores.softmax(dim=1)
    )
    share = gate(torch.cat([own, expected], dim=1)).sigmoid()
    mixed: Tensor = share * own + (1 - share) * expected
    return mixed


class FeatureEmbedding(nn.Module):
    """The sum of an embedding of each named count, so that weights fit only their own features."""

    def __init__(self, names: Sequence[str], width: int) -> None:
        super().__init__()
        self.width = width
        self.tables = nn.ModuleDict({name: small_embedding(BUCKETS, width) for name in names})

    def forward(self, counts: Tensor) -> Tensor:
        """(..., features) -> (..., width)"""
        if not self.tables:
            return torch.zeros(*counts.shape[:-1], self.width, device=counts.device)
        table = torch.cat([one.weight for one in self.tables.values()])  # type: ignore[misc]
        rows = bucket(counts) + torch.arange(0, len(table), BUCKETS, device=counts.device)
        total = nn.functional.embedding_bag(rows.view(-1, len(self.tables)), table, mode="sum")
        return total.view(*counts.shape[:-1], self.width)


def marginal_loss(scores: Tensor, right: Tensor) -> Tensor:
    """The summed negative log probability of choosing any right answer. Both are (rows, choices).

    A row with no right answer, or with nothing but right answers, adds nothing.
    """
    rows = right.any(dim=-1) & ~right.all(dim=-1)
    scores, right = scores[rows], right[rows]
    return (
        scores.logsumexp(dim=-1) - scores.masked_fill(~right, IMPOSSIBLE).logsumexp(dim=-1)
    ).sum()
