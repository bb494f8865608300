"""`spacy-dd score`"""

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..annotations.records import Labels, Record
from ..errors import FormatError, SpacyDDError


class Task(StrEnum):
    deixis = "deixis"
    identity = "identity"
    bridging = "bridging"


def paired(
    keys: list[Record], responses: list[Record], task: Task, key: Path, response: Path
) -> list[tuple[Labels, Labels]]:
    from ..scoring.tasks import pair_documents

    try:
        return pair_documents(keys, responses, task)
    except SpacyDDError as error:
        raise FormatError(response, None, f"cannot be scored against {key}. {error}") from None


def _table(scores: dict[str, Any], headline: str) -> str:
    lines = [f"{'':<14}{'recall':>10}{'precision':>10}{'F1':>10}"]
    for name, value in scores.items():
        if isinstance(value, dict) and "f" in value:
            lines.append(f"{name:<14}" + "".join(f"{100 * value[side]:>10.2f}" for side in "rpf"))
    if "conll" in scores:
        lines.append(f"{'conll':<14}{100 * scores['conll']:>30.2f}")
    low, high = scores["interval"]
    lines.append(f"\n95% interval of {headline}: {100 * low:.2f} to {100 * high:.2f}")
    if test := scores.get("comparison"):
        low, high = test["interval"]
        lines.append(
            f"Difference from the other response: {100 * test['difference']:+.2f} "
            f"({100 * low:+.2f} to {100 * high:+.2f}), p = {test['p_value']:.4f}"
        )
    return "\n".join(lines)


def score(
    key: Annotated[Path, typer.Argument(help="The gold labels.")],
    response: Annotated[Path, typer.Argument(help="A system's labels for the same documents.")],
    task: Annotated[Task, typer.Option(help="The layer to score.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with scores from 0 to 1.")
    ] = False,
    singletons: Annotated[bool, typer.Option(help="Count entities with one mention.")] = True,
    split_antecedents: Annotated[bool, typer.Option(help="Count split antecedents.")] = True,
    against: Annotated[
        Path | None, typer.Option(help="A second response, for a paired test.")
    ] = None,
) -> None:
    """Score a response against a key, as the Universal Anaphora scorer does."""
    from ..formats import read_records
    from ..scoring import bootstrap, tasks

    keys = read_records(key)
    options = {"singletons": singletons, "split_antecedents": split_antecedents}
    pairs = paired(keys, read_records(response), task, key, response)
    scores = tasks.score(pairs, task, **options)
    scores["interval"] = bootstrap.interval(pairs, task, **options)
    if against:
        others = paired(keys, read_records(against), task, key, against)
        scores["comparison"] = asdict(bootstrap.compare(pairs, others, task, **options))
    headline = "entity F1" if task is Task.bridging else "conll"
    print(json.dumps(scores, indent=2) if as_json else _table(scores, headline))
