"""JSON and JSON Lines: speech-to-text segments, chat messages, or many conversations of either."""

from collections.abc import Mapping
from typing import Any

from ...errors import FormatError
from ..json_input import decode_values
from . import plain
from .common import DEEPEST, Conversations, Options
from .rows import Row, fields_for, to_conversations

_CONTAINERS = (
    "messages segments utterances turns meeting_transcripts transcript conversation conversations "
    "dialogue dialog results data"
).split()


def looks_like(text: str) -> bool:
    start = "".join(text[:200].split())
    return start.startswith(('{"', "[{", '[["', "[]"))


def check_depth(value: Any, name: str, line: int | None) -> None:
    level = [value]
    for _ in range(DEEPEST):
        nested = (item for item in level if isinstance(item, dict | list))
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
        if not level:
            return
    raise FormatError(name, line, f"the JSON is nested more than {DEEPEST} levels deep")


def _container(value: Any, options: Options) -> Any:
    """What holds the turns, if this object is a conversation and not a turn."""
    if not isinstance(value, Mapping):
        return None
    by_name = {key.lower(): item for key, item in value.items()}
    held = next((by_name[key] for key in _CONTAINERS if isinstance(by_name.get(key), list)), None)
    if held is not None or fields_for("text", value, options):
        return held
    lists = [
        item
        for item in value.values()
        if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    inner = next((by_name[key] for key in _CONTAINERS if isinstance(by_name.get(key), dict)), None)
    return _container(inner, options) or (lists[0] if len(lists) == 1 else None)


def _conversations(
    items: list[tuple[int | None, Any]], name: str, options: Options
) -> Conversations:
    found: Conversations = []
    rows: list[Row] = []
    for line, item in items:
        if (held := _container(item, options)) is not None:
            keys = [*fields_for("conversation", item, options), "id"]
            own = next((str(item[k]) for k in keys if isinstance(item.get(k), str | int)), None)
            inner = Options(
                None if own else options.conversation_field,
                options.speaker_field,
                options.text_field,
            )
            found += [
                (key or own, turns)
                for key, turns in _conversations([(line, x) for x in held], name, inner)
            ]
        elif isinstance(item, Mapping):
            rows.append((line, item))
        elif isinstance(item, list) and len(item) == 2 and isinstance(item[1], str):
            rows.append((line, {"speaker": item[0], "text": item[1]}))
        elif isinstance(item, list):
            found += _conversations([(line, inner) for inner in item], name, options)
        else:
            raise FormatError(name, line, "a turn must be an object or a [speaker, text] pair")
    return found + (to_conversations(rows, name, options) if rows or not found else [])


def parse(text: str, name: str, options: Options) -> Conversations:
    values = list(decode_values(text, name))
    for line, value in values:
        check_depth(value, name, line)
    if len(values) > 1:
        return _conversations(list(values), name, options)
    value = values[0][1] if values else []
    if isinstance(value, dict) and _container(value, options) is None:
        texts = [value[key] for key in fields_for("text", value, options)]
        if texts and isinstance(texts[0], str) and not fields_for("speaker", value, options):
            return [(None, plain.parse(texts[0]))]
    return _conversations(
        [(None, item) for item in (value if isinstance(value, list) else [value])], name, options
    )
