"""`seqbook translate` beside Joey NMT and CTranslate2 (about 35 minutes on one core).

Joey NMT trains for a fixed number of updates, and pip installs it for that in a temporary
environment. Our default translator then trains afresh for more and more epochs, until its
validation BLEU is a point above Joey NMT's. A speed-up is Joey NMT's time over that last run's,
and `train_speedup` is the lower of the two data sets'. Times are processor time on one thread.
"""

import time
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tqdm import tqdm

from seqbook.data.parallel import german_pairs
from seqbook.experiments import Outcome, _bare_ctranslate2, _joey
from seqbook.seq2seq.training import train
from seqbook.translation.corpora import tutorial_splits
from seqbook.translation.scores import evaluate, score
from seqbook.translation.search_limits import BEAM_WIDTH
from seqbook.translation.settings import choose_settings
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.subword_training import TrainableTranslator, new_subword_translator
from seqbook.translation.training_folder import TrainingFolder

UPDATES = {"tatoeba": 1800, "multi30k": 2400}  # Joey NMT's
EPOCHS = (1, 2, 3, 4, 6, 8, 12, 16)
MARGIN = 1.0  # of validation BLEU, so that luck on those pairs does not end our training
RUN_PAIRS, RUN_EPOCHS = 10_000, 4  # for the Transformer whose translating is timed


def run(seed: int) -> Outcome:
    torch.set_num_threads(1)
    corpora = {
        "tatoeba": tutorial_splits(),
        "multi30k": Splits(*map(german_pairs, ("train", "val", "test_2016_flickr"))),
    }
    metrics: dict[str, float] = {}
    attempts = {}
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        python = _joey.install(root / "environment")
        for name, splits in corpora.items():
            joey = _joey.train(python, root / name, splits, UPDATES[name], seed)
            found, attempts[name] = race(joey, splits, seed)
            metrics |= {f"{name}_{key}": value for key, value in found.items()}
            tqdm.write(f"{name}: {found}")
        german, folder = corpora["multi30k"], TrainingFolder(root / "transformer")
        folder.save(_train(german.training[:RUN_PAIRS], RUN_EPOCHS, "transformer", seed))
        metrics |= _bare_ctranslate2.compare(folder, german.test)
    metrics["train_speedup"] = min(metrics[f"{name}_speedup"] for name in corpora)
    reached = all(metrics[f"{n}_bleu"] >= metrics[f"{n}_baseline_bleu"] for n in corpora)
    return Outcome(
        {key: round(value, 2) for key, value in metrics.items()},
        settings={name: _describe(splits, UPDATES[name], seed) for name, splits in corpora.items()}
        | {
            "run": {"training_pairs": RUN_PAIRS, "epochs": RUN_EPOCHS},
            "peers": [_joey.PACKAGES[0], f"ctranslate2=={version('ctranslate2')}"],
            "joey_merges": _joey.MERGES,
            "beam_width": BEAM_WIDTH,
            "signature": score(["a"], ["a"]).signature,
        },
        targets={
            "Joey NMT's test BLEU in half its time": reached and metrics["train_speedup"] >= 2,
            "CTranslate2's sentences a second": metrics["run_speedup"] >= 1,
        },
        details={"attempts": attempts},
    )


def race(
    joey: _joey.Trained, splits: Splits, seed: int
) -> tuple[dict[str, float], list[dict[str, float]]]:
    """The figures of both sides, and those of each of our attempts."""
    goal = score(joey.validation, [reference for _, reference in splits.validation]).bleu
    attempts = []
    for epochs in EPOCHS:
        started = time.process_time()
        translator = _train(splits.training, epochs, "recurrent", seed)
        seconds = round(time.process_time() - started, 1)
        bleu = round(evaluate(translator, splits.validation, BEAM_WIDTH).bleu, 2)
        attempts.append({"epochs": epochs, "seconds": seconds, "validation_bleu": bleu})
        if bleu >= goal + MARGIN:
            break
    return attempts[-1] | {
        "bleu": evaluate(translator, splits.test, BEAM_WIDTH).bleu,
        "baseline_bleu": score(joey.test, [reference for _, reference in splits.test]).bleu,
        "baseline_validation_bleu": goal,
        "baseline_updates": joey.updates,
        "baseline_seconds": joey.seconds,
        "speedup": joey.seconds / seconds if bleu >= goal else 0.0,
    }, attempts


def _train(pairs: list[Pair], epochs: int, kind: str, seed: int) -> TrainableTranslator:
    """From the raw pairs, with the settings of `seqbook translate train`."""
    design, recipe, merges = choose_settings(len(pairs), epochs, kind)
    translator, examples = new_subword_translator(pairs, design, merges, seed)
    train(translator.model, examples, recipe, seed=seed, device="cpu")
    return translator


def _describe(splits: Splits, updates: int, seed: int) -> dict[str, object]:
    design, recipe, merges = choose_settings(len(splits.training))
    return {
        "pairs": {name: len(pairs) for name, pairs in splits._asdict().items()},
        "design": asdict(design),
        "recipe": {key: value for key, value in asdict(recipe).items() if key != "epochs"},
        "merges": merges,
        "joey": _joey.configuration(updates, seed),
    }
