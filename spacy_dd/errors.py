"""The exceptions and warnings that the package raises."""

from pathlib import Path


class SpacyDDError(ValueError):
    """A problem that the caller can fix. The message is one line and names the cause."""


class FormatError(SpacyDDError):
    """A file that cannot be read as the format it claims to be."""

    def __init__(self, path: Path | str, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        where = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{where}: {self.cause}"


class WeightsError(SpacyDDError):
    """Weights or a base encoder that are missing, damaged or do not fit the model."""


class TrainedOnWarning(UserWarning):
    """A model is being evaluated on documents that it was trained on."""


class AlignmentWarning(UserWarning):
    """Gold spans do not line up with the predicted tokens, and are left out of the loss."""


class LossyFormatWarning(UserWarning):
    """The output format cannot hold some of the annotation."""


def check_probability(name: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise SpacyDDError(f"`{name}` must be from 0 to 1, not {value}.")
