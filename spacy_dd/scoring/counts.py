"""The numerators and denominators behind a score."""

from collections.abc import Set
from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """Counts add up over documents, and only then become scores."""

    recalled: float = 0.0
    in_key: float = 0.0
    correct: float = 0.0
    in_response: float = 0.0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.recalled + other.recalled,
            self.in_key + other.in_key,
            self.correct + other.correct,
            self.in_response + other.in_response,
        )

    @property
    def r(self) -> float:
        return self.recalled / self.in_key if self.in_key else 0.0

    @property
    def p(self) -> float:
        return self.correct / self.in_response if self.in_response else 0.0

    @property
    def f(self) -> float:
        return 2 * self.p * self.r / (self.p + self.r) if self.p + self.r else 0.0

    def as_dict(self) -> dict[str, float]:
        return {"r": self.r, "p": self.p, "f": self.f}


def match(key: Set[object], response: Set[object]) -> Counts:
    shared = len(key & response)
    return Counts(shared, len(key), shared, len(response))
