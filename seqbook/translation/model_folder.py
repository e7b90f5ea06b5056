"""The folder of a trained translator, or of a run that is on its way to one.

Every later release must open what this one writes. The names of the designs' fields and of the
models' parameters, and the way that text is cut into tokens and subwords, are part of the format.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationInfo, field_validator

from seqbook.errors import SeqbookError
from seqbook.files import write_atomically
from seqbook.seq2seq.model import Design
from seqbook.seq2seq.subwords import Subwords
from seqbook.seq2seq.training import Recipe
from seqbook.seq2seq.vocabulary import SPECIAL, Vocabulary
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.capitals import Capitals
from seqbook.translation.format_1 import WordTranslator
from seqbook.translation.lexicon import Lexicon
from seqbook.translation.subword_translator import SubwordTranslator
from seqbook.translation.subwords import SubwordModel
from seqbook.translation.translator import build_model
from seqbook.translation.weights import set_weights, weights_of

FORMAT = 2
_DESIGNS = {"recurrent": Design, "transformer": TransformerDesign}
_PARTIAL = ".*.partial"  # what `write_atomically` leaves when it is killed
_RESTORE = "Restore it from a copy, or train again into another folder."
_LITTER = (".lock", _PARTIAL, ".DS_Store")


class Stored(BaseModel):
    format: int = FORMAT
    kind: str
    design: Design | TransformerDesign

    @field_validator("design", mode="before")
    @classmethod
    def _of_its_kind(cls, design: Any, info: ValidationInfo) -> Any:
        return TypeAdapter(_DESIGNS[info.data["kind"]]).validate_python(design)


def kind_of(design: Design | TransformerDesign) -> str:
    return next(kind for kind, form in _DESIGNS.items() if isinstance(design, form))


class Description(Stored):
    """translator.json: with the files whose digests it has, all that translating needs."""

    weights_sha256: str
    source_tokens: list[str]  # in the order of their ids, which follow the special tokens'
    target_tokens: list[str]


class Description1(Description):
    capitals: Capitals
    subwords: bool = False


class Description2(Description):
    subwords_sha256: str
    lexicon: Lexicon
    capitalised: bool
    longest_source: int
    stretch: int


class Run(Stored):
    """training.json: what a run was started with and, at its end, how it scored."""

    recipe: Recipe
    min_count: int = 1  # format 1 left rarer words out
    merges: int = 0
    seed: int
    file: str
    second_file: str | None = None  # of two aligned ones
    reverse: bool
    splits_sha256: str
    test_bleu: float | None = None
    bleu_signature: str | None = None


StoredT = TypeVar("StoredT", bound=Stored)


class ModelFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.description_file = root / "translator.json"
        self.weights_file = root / "weights.safetensors"
        self.subwords_file = root / "subwords.model"
        self.run_file = root / "training.json"
        self.checkpoint_file = root / "checkpoint.safetensors"
        self.test_file = root / "test.tsv"
        self.curves_folder = root / "tensorboard"

    def unfinished_run(self) -> Run | None:
        """None for a new or empty folder. Refuses one where training could destroy something."""
        if not self.root.exists():
            return None
        if not self.root.is_dir():
            raise SeqbookError(f"{self.root} is a file. Give --out a new or empty folder.")
        if self.description_file.exists() or self._lost_its_description():
            raise SeqbookError(
                f"{self.root} already holds a finished model, which is never overwritten. "
                "Give --out another folder."
            )
        if self.run_file.exists():
            return _read(self.run_file, {1: Run, 2: Run}, "Give --out another folder.")
        if any(not any(map(path.match, _LITTER)) for path in self.root.iterdir()):
            raise SeqbookError(f"{self.root} holds other files. Give --out a new or empty folder.")
        return None

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.unfinished_run()  # not even the lock goes into someone else's folder
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout:
            raise SeqbookError(f"Another seqbook command is training in {self.root}.") from None
        with lock:
            for partial in self.root.glob(_PARTIAL):
                partial.unlink()
            yield

    def write_run(self, run: Run) -> None:
        write_atomically(self.run_file, run.model_dump_json(indent=1) + "\n")

    def save(self, translator: SubwordTranslator | WordTranslator) -> None:
        """The description comes last, because it marks the model as finished."""
        weights = safetensors.torch.save(weights_of(translator.model))
        common = {
            "kind": kind_of(translator.model.design),
            "design": translator.model.design,
            "weights_sha256": hashlib.sha256(weights).hexdigest(),
            "source_tokens": translator.source.tokens[len(SPECIAL) :],
            "target_tokens": translator.target.tokens[len(SPECIAL) :],
        }
        description: Description
        if isinstance(translator, WordTranslator):
            subwords = isinstance(translator.source, Subwords)
            description = Description1(
                **common, format=1, capitals=translator.capitals, subwords=subwords
            )
        else:
            write_atomically(self.subwords_file, translator.subwords.proto)
            description = Description2(
                **common,
                subwords_sha256=hashlib.sha256(translator.subwords.proto).hexdigest(),
                lexicon=translator.lexicon,
                capitalised=translator.capitalised,
                longest_source=translator.longest_source,
                stretch=translator.stretch,
            )
        write_atomically(self.weights_file, weights)
        write_atomically(self.description_file, description.model_dump_json(indent=1) + "\n")
        self.checkpoint_file.unlink(missing_ok=True)

    def load(self) -> SubwordTranslator | WordTranslator:
        if not self.description_file.is_file():
            raise SeqbookError(self._why_no_model())
        forms: dict[int, Any] = {1: Description1, 2: Description2}
        stored: Any = _read(self.description_file, forms, _RESTORE)
        weights = _verified(self.weights_file, stored.weights_sha256)
        vocabulary = Subwords if stored.format == 1 and stored.subwords else Vocabulary
        source, target = vocabulary(stored.source_tokens), vocabulary(stored.target_tokens)
        try:
            model = build_model(stored.design, source, target)
            set_weights(model, safetensors.torch.load(weights))
        except (ValueError, RuntimeError, safetensors.SafetensorError):
            raise SeqbookError(
                f"{self.description_file} is damaged: it does not fit the weights. {_RESTORE}"
            ) from None
        if stored.format == 1:
            return WordTranslator(model.eval(), source, target, stored.capitals)
        subwords = SubwordModel(_verified(self.subwords_file, stored.subwords_sha256))
        learnt = stored.lexicon, stored.capitalised, stored.longest_source, stored.stretch
        return SubwordTranslator(model.eval(), source, target, subwords, *learnt)

    def _lost_its_description(self) -> bool:
        ours = self.run_file.exists() and self.weights_file.exists()
        return ours and not self.checkpoint_file.exists()

    def _why_no_model(self) -> str:
        if self._lost_its_description():
            return f"{self.description_file} is missing. {_RESTORE}"
        if self.run_file.exists():
            return (
                f"Training in {self.root} has not finished. If it was stopped, "
                "the same `seqbook translate train` command carries on."
            )
        return f"{self.root} is not a model's folder. `seqbook translate train` makes one."


def _verified(file: Path, sha256: str) -> bytes:
    content = file.read_bytes() if file.is_file() else b""
    if hashlib.sha256(content).hexdigest() != sha256:
        raise SeqbookError(f"{file} is missing or damaged. {_RESTORE}")
    return content


def _read(file: Path, forms: Mapping[int, type[StoredT]], advice: str) -> StoredT:
    try:
        content = json.loads(file.read_bytes())
        # First, because a later format may have none of the other fields.
        if content["format"] > FORMAT:
            raise SeqbookError(f"{file.parent} was made by a newer seqbook. Update seqbook.")
        if content["kind"] not in _DESIGNS:
            raise SeqbookError(
                f"{file.parent} holds a kind of model, {content['kind']!r}, that needs a newer "
                "seqbook. Update seqbook."
            )
        return forms[content["format"]].model_validate(content)
    except (ValueError, KeyError, TypeError):
        raise SeqbookError(f"{file} is damaged, or is not seqbook's. {advice}") from None
