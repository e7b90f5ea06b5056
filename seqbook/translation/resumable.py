"""Training that can be stopped or killed at any moment, and then ends with the same weights."""

import contextlib
import hashlib
import json
import shlex
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tensorboardX import SummaryWriter
from tqdm import tqdm

from seqbook.errors import SeqbookError
from seqbook.seq2seq.batches import Example
from seqbook.seq2seq.losses import mean_loss
from seqbook.seq2seq.training import Trainer
from seqbook.translation.capitals import learn_capitals
from seqbook.translation.checkpoints import Point, restore_checkpoint, save_checkpoint
from seqbook.translation.format_1 import WordTranslator
from seqbook.translation.kinds import kind_of
from seqbook.translation.report import report_on
from seqbook.translation.settings import Settings
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.subword_training import TrainableTranslator, new_subword_translator
from seqbook.translation.training_folder import Run, TrainingFolder
from seqbook.translation.translator import Translator, new_translator

CHECKPOINT_SECONDS = 10.0
_WORK_PER_SAVE = 50  # a large model is saved less often, so that saving takes 2% of the time
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def start_run(
    folder: TrainingFolder,
    splits: Splits,
    files: list[Path],
    reverse: bool,
    settings: Settings,
    seed: int,
) -> Run:
    """Records a new run, or returns the folder's own if that is the one asked for."""
    design, recipe, merges = settings
    digest = hashlib.sha256(json.dumps(splits).encode()).hexdigest()
    earlier = folder.unfinished_run()
    if earlier is None:
        # JSON takes valid Unicode only.
        names = [file.name.encode(errors="replace").decode() for file in files]
        run = Run(
            kind=kind_of(design),
            design=design,
            recipe=recipe,
            merges=merges,
            seed=seed,
            file=names[0],
            second_file=names[1] if names[1:] else None,
            reverse=reverse,
            splits_sha256=digest,
        )
        folder.write_run(run)
        return run
    same_pairs = earlier.splits_sha256 == digest
    asked = kind_of(design), recipe.epochs, seed
    if same_pairs and (earlier.kind, earlier.recipe.epochs, earlier.seed) == asked:
        return earlier
    what = "with other settings" if same_pairs or earlier.reverse != reverse else "on other pairs"
    options = f"--model {earlier.kind} --epochs {earlier.recipe.epochs} --seed {earlier.seed}"
    named = shlex.join(filter(None, (earlier.file, earlier.second_file)))
    raise SeqbookError(
        f"{folder.root} holds an interrupted run {what}. To finish it, train on "
        f"{named} as it was then, with {options}"
        f"{' --reverse' if earlier.reverse else ' and no --reverse'}. "
        "To start afresh, give --out another folder."
    )


def finish_run(
    folder: TrainingFolder, run: Run, splits: Splits, tell: Callable[[str], None]
) -> TrainableTranslator | WordTranslator:
    """Trains from the checkpoint, if there is one. Ctrl-C saves another and is then raised."""
    translator, examples = _untrained(run, splits.training)
    trainer = Trainer(translator.model, examples, run.recipe, run.seed)
    tell(_describe(translator, run))
    points: list[Point] = []
    if folder.checkpoint_file.exists():
        points = restore_checkpoint(folder.checkpoint_file, trainer)
        tell(f"Carrying on from step {trainer.step:,} of {trainer.steps:,}.")
    due = time.monotonic() + CHECKPOINT_SECONDS
    with (
        _stop_requests() as stop,
        _curves(folder.curves_folder, points) as writer,
        tqdm(None, "Training", trainer.steps, False, initial=trainer.step, disable=None) as bar,
    ):
        while trainer.step < trainer.steps:
            for loss in trainer.epoch():
                values = {"loss/batch": loss}
                bar.update()
                if trainer.step % trainer.steps_per_epoch == 0:
                    values |= _measure(translator, trainer, splits)
                    with bar.external_write_mode():
                        tell(_describe_epoch(trainer, values))
                for tag, value in values.items():
                    points.append(Point(tag, value, trainer.step, time.time()))
                    writer.add_scalar(*points[-1])
                # Read once: a signal that comes later is for the next step to answer.
                stopping, now = bool(stop), time.monotonic()
                if stopping or now >= due or trainer.step == trainer.steps:
                    save_checkpoint(folder.checkpoint_file, trainer, points)
                    due = now + max(CHECKPOINT_SECONDS, _WORK_PER_SAVE * (time.monotonic() - now))
                if stopping:
                    raise KeyboardInterrupt
    translator.model.cpu().eval()
    return translator


def _untrained(
    run: Run, pairs: list[Pair]
) -> tuple[TrainableTranslator | WordTranslator, list[Example]]:
    if run.format > 1:
        return new_subword_translator(pairs, run.design, run.merges, run.seed)
    words = new_translator(pairs, run.design, run.min_count, run.seed, run.merges)
    capitals = learn_capitals(target for _, target in pairs)
    return WordTranslator(words.model, words.source, words.target, capitals), words.examples(pairs)


def _measure(translator: Translator, trainer: Trainer, splits: Splits) -> dict[str, float]:
    sample = trainer.examples[:: max(1, len(trainer.examples) // len(splits.validation))]
    return {
        "loss/training": mean_loss(trainer.model, sample),
        "loss/validation": mean_loss(trainer.model, translator.examples(splits.validation)),
        "bleu/validation": report_on(translator, splits.validation, width=1).score.bleu,
    }


def _describe(translator: Translator, run: Run) -> str:
    size = sum(parameter.numel() for parameter in translator.model.parameters())
    return (
        f"Model: {run.kind}, {size:,} parameters, vocabularies of {len(translator.source):,} and "
        f"{len(translator.target):,} {'subwords' if run.merges else 'words'}. "
        f"Epochs: {run.recipe.epochs}, in batches of {run.recipe.batch_size}."
    )


def _describe_epoch(trainer: Trainer, values: dict[str, float]) -> str:
    return (
        f"Epoch {trainer.step // trainer.steps_per_epoch}/{trainer.recipe.epochs}: "
        f"training loss {values['loss/training']:.2f}, "
        f"validation loss {values['loss/validation']:.2f}, "
        f"validation BLEU {values['bleu/validation']:.1f}"
    )


@contextlib.contextmanager
def _curves(folder: Path, points: list[Point]) -> Iterator[SummaryWriter]:
    """Writes the curves again, since a killed run's go on past its checkpoint or stop short."""
    for old in folder.glob("events.out.tfevents.*"):
        old.unlink()
    with SummaryWriter(str(folder.resolve()), flush_secs=5) as writer:
        for point in points:
            writer.add_scalar(*point)
        yield writer


@contextlib.contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Collects signals instead of obeying them, since half a step cannot be saved."""
    received: list[int] = []
    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
