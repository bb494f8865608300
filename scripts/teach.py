"""Trains a pipeline further on its teachers' lessons, mixed with people's labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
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

from .paths import Model
from .resuming import resumable
from .student import Emphasis, Student, Teacher
from .workers import Steps, in_workers

_MOST_WORDS = 1200
_CHECKPOINT_STEPS = 200
_PROBE_DOCS = 20
_DROPOUT = {"lesson": 0.05, "general": 0.2, "dialogue": 0.2}
_AUGMENT = 0.2


@dataclass(frozen=True)
class Course:
    teachers: tuple[Path, ...]
    """Stages' folders. Their probabilities are averaged, and the first gives the vectors."""
    emphasis: Emphasis
    general_share: float
    dialogue_share: float
    """The steps on people's labels. The rest are lessons."""
    lessons: Path = Path("training/labelled-by-base")
    general: Path = Path("corpus/general")
    dialogues: Path = Path("corpus/paper/train")
    seed: int = 0


_SECOND_TEACHERS = (Path("training/large/second-teacher"), Path("training/base/second-teacher"))
COURSES = {
    Model.base: Course(
        _SECOND_TEACHERS,
        Emphasis(vectors=2, deixis=2, bridging=2),
        general_share=0.28,
        dialogue_share=0.08,
    ),
    Model.fast: Course(
        (Path("training/base/taught"),),
        Emphasis(vectors=3, deixis=2, bridging=2, labels=0.25),
        general_share=0.15,
        dialogue_share=0.05,
        lessons=Path("training/labelled-by-taught"),
    ),
}


def _documents(course: Course) -> Iterator[tuple[str, Record]]:
    paths = {"lesson": course.lessons, "general": course.general, "dialogue": course.dialogues}
    streams = {kind: shuffled(str(path), _MOST_WORDS, course.seed) for kind, path in paths.items()}
    labelled = [course.general_share, course.dialogue_share]
    random, shares = Random(course.seed), [1 - sum(labelled), *labelled]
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
    rates: Iterator[float],
    steps: Steps,
    checkpoint: Path,
) -> None:
    """Each worker goes through all the documents, and trains on those that it reaches first."""
    totals, counts = Counter[str](), Counter[str]()
    optimizer = torch.optim.AdamW(
        student.parts.parameters(), betas=(0.9, 0.99), weight_decay=0.05, fused=True
    )
    for step, ((kind, record), rate) in enumerate(zip(documents, rates, strict=False), start=1):
        if kind == "dialogue":
            student.note(record)
        if not steps.claim(step):
            continue
        torch.manual_seed(step)
        losses = _losses(student, kind, record, Random(step))
        torch.autograd.backward(torch.stack(list(losses.values())).sum())
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
        totals.update({f"{kind} {name}": float(x.detach()) for name, x in losses.items()})
        counts.update(f"{kind} {name}" for name in losses)
        if step % _CHECKPOINT_STEPS == 0:
            write_whole(
                checkpoint, save({**student.parts.state_dict(), "done": torch.tensor(step)})
            )
            print(step, {name: round(totals[name] / n, 1) for name, n in sorted(counts.items())})
            totals, counts = Counter(), Counter()


def _restore(student: Student, checkpoint: Path) -> int:
    """How many steps are done."""
    if not checkpoint.exists():
        return 0
    saved = load_file(checkpoint)
    done = int(saved.pop("done"))
    student.parts.load_state_dict(saved)
    return done


def run(
    start: Path, output: Path, steps: int, rate: float, course: Course, workers: int = 1
) -> None:
    """start, output: stages' folders. An unfinished run of the same settings goes on."""
    if workers > 1:
        torch.set_num_threads(1)
    teachers = [Teacher(teacher / "model-last") for teacher in course.teachers]
    student = Student(start / "model-last", teachers, course.emphasis)
    student.fit_probe(list(islice(shuffled(str(course.lessons), _MOST_WORDS, 1), _PROBE_DOCS)))
    checkpoint = output / "checkpoint.safetensors"
    with resumable(output, [start, steps, rate, course]):
        done = _restore(student, checkpoint)
        rates = chain(repeat(0.0, done), warmup_linear(rate, 30, steps - done, done))
        documents = iter(list(islice(_documents(course), steps)))
        work = partial(_train, student, documents, rates, Steps(done), checkpoint)
        in_workers(work, student.parts.train(), workers)
        student.parts.eval()
        student.nlp.to_disk(output / "model-last")
    checkpoint.unlink(missing_ok=True)


def main(
    model: Model, start: Path, output: Path, steps: int, rate: float, workers: int = 1
) -> None:
    run(start, output, steps, rate, COURSES[model], workers)


if __name__ == "__main__":
    typer.run(main)
