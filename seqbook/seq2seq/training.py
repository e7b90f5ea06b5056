"""The one trainer of every encoder-decoder in the book."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from seqbook.lm.sampled_softmax import inclusion_probabilities
from seqbook.lm.training import rise_and_fall
from seqbook.seq2seq.batches import Example, make_batches
from seqbook.seq2seq.losses import hide_words, mean_loss, read_target, smoothed_sampled_loss
from seqbook.seq2seq.muon import Muon
from seqbook.seq2seq.vocabulary import PAD


@dataclass(frozen=True)
class Recipe:
    epochs: int = 10
    batch_size: int = 128
    rate: float = 1e-2  # the peak of the learning rate
    decay: float = 0.1
    clip: float = 1.0
    teacher_forcing: float = 1.0  # how often the decoder reads the true token
    muon: bool = False  # Muon for the inner matrices, and AdamW for the rest
    by_length: bool = False  # batch examples of like length together
    smoothing: float = 0.0  # the share of the target that is spread over all tokens
    word_dropout: float = 0.0  # the share of source tokens that become UNK
    rivals: int = 0  # for a sampled softmax; 0 for the full one


@dataclass
class History:
    losses: list[float] = field(default_factory=list)  # one a step, as optimised
    # One an epoch, by `mean_loss`: without dropout or smoothing, so they compare.
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)


def make_optimisers(model: Any, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """Biases are not decayed. Muon leaves the embeddings and output layer to AdamW."""
    tables = {m.weight for m in model.modules() if isinstance(m, nn.Embedding)}
    tables.add(model.output.weight)
    matrices = [p for p in model.parameters() if p.dim() == 2]
    inner = [p for p in matrices if recipe.muon and p not in tables and min(p.shape) > 1]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in matrices if p not in set(inner)]},
        {"params": [p for p in model.parameters() if p.dim() != 2], "weight_decay": 0.0},
    ]
    adamw = torch.optim.AdamW(
        groups, recipe.rate, betas=(0.9, 0.98), weight_decay=recipe.decay, fused=True
    )
    return [adamw, Muon(inner, recipe.rate, recipe.decay)] if inner else [adamw]


def count_targets(examples: Sequence[Example], size: int) -> Tensor:
    """How often each of `size` target tokens occurs, [V]."""
    tokens = torch.tensor([token for _, target in examples for token in target])
    return tokens.bincount(minlength=size).float()


def has_fast_bfloat16() -> bool:
    """Other processors imitate it, more slowly than they compute in 32 bits."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class Trainer:
    """Can be stopped after any step, and carried on from `step` and the optimisers.

    With no `device`, it trains on a GPU if there is one. With `bfloat16`, the layers and Muon
    multiply in 16 bits, while the weights and the loss keep 32.
    """

    def __init__(
        self,
        model: Any,
        examples: Sequence[Example],
        recipe: Recipe,
        seed: int = 0,
        device: str | None = None,
        bfloat16: bool = False,
    ) -> None:
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        self.model, self.examples = model.to(self.device), examples
        self.recipe, self.seed = recipe, seed
        self.precision = torch.autocast(self.device, torch.bfloat16, enabled=bfloat16)
        self.optimisers = make_optimisers(model, recipe)
        self.steps_per_epoch = math.ceil(len(examples) / recipe.batch_size)
        self.steps, self.step = recipe.epochs * self.steps_per_epoch, 0
        self.chances = None
        if 0 < recipe.rivals < model.output.out_features:
            counts = count_targets(examples, model.output.out_features)
            self.chances = inclusion_probabilities(counts, recipe.rivals).to(self.device)

    def epoch(self) -> Iterator[float]:
        """Trains for the rest of the current epoch, and yields each step's loss."""
        number, done = divmod(self.step, self.steps_per_epoch)
        size, by_length = self.recipe.batch_size, self.recipe.by_length
        batches = make_batches(self.examples, size, 10_000 * self.seed + number, by_length)
        for source, target in batches[done:]:
            loss = self.loss(source.to(self.device), target.to(self.device))
            self.descend(loss)
            yield loss.item()

    def loss(self, source: Tensor, target: Tensor) -> Tensor:
        model, recipe = self.model.train(), self.recipe
        source, real = hide_words(source, recipe.word_dropout), target != PAD
        with self.precision:
            h = read_target(model, source, target, recipe.teacher_forcing)[real]  # [N, ·]
        h = h.to(model.output.weight.dtype)
        if self.chances is None:
            logits = model.output(h)  # [N, V]: none are computed for padding
            return F.cross_entropy(logits, target[real], label_smoothing=recipe.smoothing)
        return smoothed_sampled_loss(h, target[real], model.output, self.chances, recipe.smoothing)

    def descend(self, loss: Tensor) -> None:
        self.model.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), self.recipe.clip)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.recipe.rate * rise_and_fall(self.step, self.steps)
            with self.precision:
                optimiser.step()
        self.step += 1


def train(
    model: nn.Module,
    examples: Sequence[Example],
    recipe: Recipe,
    validation: Sequence[Example] = (),
    seed: int = 0,
    device: str | None = None,
) -> History:
    """Hands the model back on the CPU, in eval mode. `seed` orders the batches.

    With `validation`, each epoch is scored on it and on as many training examples.
    """
    trainer, history = Trainer(model, examples, recipe, seed, device), History()
    sample = examples[:: max(1, len(examples) // len(validation))] if validation else ()
    with tqdm(total=trainer.steps, desc="Training", leave=False) as progress:
        for _ in range(recipe.epochs):
            for loss in trainer.epoch():
                history.losses.append(loss)
                progress.update()
            progress.set_postfix(loss=fmean(history.losses[-trainer.steps_per_epoch :]))
            if validation:
                history.training.append(mean_loss(model, sample))
                history.validation.append(mean_loss(model, validation))
    model.cpu().eval()
    return history
