"""Makes a Doc from turns that the caller already has apart."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..annotations import groups, store
from ..annotations.records import TurnRecord
from ..errors import SpacyDDError
from .speakers import trimmed
from .structure import set_structure

Message = Sequence[Any] | Mapping[str, Any]

_SKIPPED_ROLES = ("system", "developer", "tool", "function")


def _take(fields: dict[str, Any], *keys: str) -> Any:
    """Remove and return the first of the keys that has a value."""
    return next((fields.pop(key) for key in keys if fields.get(key) is not None), None)


def _parse(message: Message, number: int) -> tuple[TurnRecord, str] | None:
    if isinstance(message, Mapping):
        fields = dict(message)
    elif isinstance(message, Sequence) and not isinstance(message, str) and len(message) == 2:
        fields = {"speaker": message[0], "text": message[1]}
    else:
        raise SpacyDDError(f"Turn {number} must be a (speaker, text) pair or a message dict.")
    if fields.get("role") in _SKIPPED_ROLES:
        return None
    text = _take(fields, "text", "content")
    if text is None and "content" in fields:  # a message that only calls a tool
        return None
    if isinstance(text, list):
        parts = [part.get("text") if isinstance(part, Mapping) else part for part in text]
        text = "\n".join(part for part in parts if isinstance(part, str))
    if not isinstance(text, str):
        raise SpacyDDError(f"Turn {number} needs a string as its `text` or `content`.")
    speaker = _take(fields, "speaker", "name", "role")
    times = [_take(fields, "start_time", "start"), _take(fields, "end_time", "end")]
    if not all(time is None or isinstance(time, int | float) for time in times):
        raise SpacyDDError(f"Turn {number} must give its times in seconds, as numbers.")
    fields = {key: value for key, value in fields.items() if value is not None}
    if isinstance(fields.get("meta"), Mapping):
        fields = {**fields.pop("meta"), **fields}
    try:
        meta = json.loads(json.dumps(fields))
    except (TypeError, ValueError) as error:
        raise SpacyDDError(f"Turn {number} has a field that cannot be stored: {error}.") from None
    name = None if speaker is None else " ".join(str(speaker).split()) or None
    return TurnRecord(name, (0, 0), times[0], times[1], meta), text


def make_doc(nlp: Language, turns: Iterable[Message]) -> Doc:
    """A Doc to pass to `nlp` or `nlp.pipe`, from `(speaker, text)` pairs or chat messages.

    Its text has one `speaker: text` line for each turn. Nothing inside a turn is taken for a label.
    """
    if isinstance(turns, str | Mapping):
        raise SpacyDDError("make_doc takes a list of turns. Pass a string straight to `nlp`.")
    records, lines, offset = [], [], 0
    for number, message in enumerate(turns, start=1):
        if parsed := _parse(message, number):
            turn, text = parsed
            label = f"{turn.speaker}: " if turn.speaker else ""
            start, end = trimmed(label + text, len(label), len(label + text))
            turn.extent = (offset + start, offset + end)
            records.append(turn)
            lines.append(label + text)
            offset += len(lines[-1]) + 1
    doc = nlp.make_doc("\n".join(lines))
    store.set_turns(doc, records, groups.GIVEN)
    return set_structure(doc)
