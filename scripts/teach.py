"""Trains a pipeline further on its teachers' lessons, mixed with people's labels."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import torch
import typer
from safetensors.torch import load_file, save
from torch import Tensor, nn

from spacy_dd.annotations.records import Record
from spacy_dd.formats.files import write_whole
from spacy_dd.training.augment import augmented
from spacy_dd.training.corpus import shuffled
from spacy_dd.training.resuming import warmup_linear

from .resuming import resumable
from .student import Emphasis, Student, Teacher

_MOST_WORDS = 1200
_CHECKPOINT_STEPS = 200
_PROBE_DOCS = 20
_DROPOUT = {"lesson": 0.05, "general": 0.2, "dialogue": 0.2}
_AUGMENT = 0.2


def _documents(corpora: dict[str, tuple[Path, float]], seed: int) -> Iterator[tuple[str, Record]]:
    """corpora: each with its share of the steps."""
    streams = {kind: shuffled(str(path), _MOST_WORDS, seed) for kind, (path, _) in corpora.items()}
    random, shares = Random(seed), [share for _, share in corpora.values()]
    while True:
        kind = random.choices(list(streams), shares)[0]
        yield kind, next(streams[kind])


def _losses(student: Student, kind: str, record: Record, random: Random) -> dict[str, Tensor]:
    for module in student.parts.modules():
        if isinstance(module, nn.Dropout):
            module.p = _DROPOUT[kind]
    as_read = augmented(record, random.random(), _AUGMENT)
    if kind == "lesson":
        return student.lesson_losses(record, as_read, random.random() < student.emphasis.labels)
    return student.labelled_losses(record, as_read)


def _train(
    student: Student,
    documents: Iterator[tuple[str, Record]],
    steps: int,
    rate: float,
    checkpoint: Path,
) -> None:
    done, totals, counts = 0, Counter[str](), Counter[str]()
    if checkpoint.exists():
        saved = load_file(checkpoint)
        done = int(saved.pop("done"))
        student.parts.load_state_dict(saved)
    optimizer = torch.optim.AdamW(
        student.parts.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True
    )
    rates = warmup_linear(rate, 30, steps - done, done)
    student.parts.train()
    for step, (kind, record) in islice(enumerate(documents, start=1), steps):
        if kind == "dialogue":
            student.note(record)
        if step <= done:
            continue
        losses = _losses(student, kind, record, Random(step))
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        optimizer.param_groups[0]["lr"] = next(rates)
        optimizer.step()
        optimizer.zero_grad()
        totals.update({f"{kind} {name}": float(x.detach()) for name, x in losses.items()})  # type: ignore[arg-type]
        counts.update(f"{kind} {name}" for name in losses)
        if step % _CHECKPOINT_STEPS == 0:
            write_whole(
                checkpoint, save({**student.parts.state_dict(), "done": torch.tensor(step)})
            )
            print(step, {name: round(totals[name] / n, 1) for name, n in sorted(counts.items())})
            totals, counts = Counter(), Counter()
    student.parts.eval()


def main(
    start: Path,
    output: Path,
    steps: int,
    rate: float,
    teachers: list[Path],
    lessons: Path = Path("training/labelled-by-base"),
    general: Path = Path("corpus/general"),
    dialogues: Path = Path("corpus/paper/train"),
    general_share: float = 0.15,
    dialogue_share: float = 0.05,
    vectors: float = 1.0,
    deixis: float = 2.0,
    bridging: float = 0.0,
    labels: float = 0.0,
) -> None:
    """start, output and the teachers are stages' folders. An interrupted run goes on.

    teachers: their probabilities are averaged, and the first gives the vectors.
    lessons: model-labelled conversations.
    general_share, dialogue_share: the steps on people's labels.
    vectors, deixis, bridging: the weights of a lesson's losses.
    labels: the share of lessons that teach their identity and bridging too.
    """
    settings = dict(locals())
    torch.manual_seed(0)
    members = [Teacher(teacher / "model-last") for teacher in teachers]
    student = Student(start / "model-last", members, Emphasis(vectors, deixis, bridging, labels))
    student.fit_probe(list(islice(shuffled(str(lessons), _MOST_WORDS, 1), _PROBE_DOCS)))
    corpora = {
        "lesson": (lessons, 1 - general_share - dialogue_share),
        "general": (general, general_share),
        "dialogue": (dialogues, dialogue_share),
    }
    with resumable(output, settings):
        checkpoint = output / "checkpoint.safetensors"
        _train(student, _documents(corpora, seed=0), steps, rate, checkpoint)
        student.nlp.to_disk(output / "model-last")
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    typer.run(main)
