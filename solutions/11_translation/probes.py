"""How the checks of assignment 11 call an answer, where a plain call is not enough."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from seqbook.checks import WrongForm, describe, unpack
from seqbook.seq2seq.batches import Batch, make_batches, shift_right
from seqbook.seq2seq.model import Design, EncoderDecoder
from seqbook.seq2seq.vocabulary import BOS, PAD, Vocabulary
from seqbook.translation.corpora import chinese_splits
from seqbook.translation.scores import score
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.text import tokenise
from seqbook.translation.translator import new_translator

Answer = Callable[..., Any]
DESIGN = Design(
    embedding_size=64,
    hidden_size=64,
    bidirectional=True,
    skip=True,
    attention="general",
    tied=True,
    layer_norm=True,
    embedding_std=0.04,
)
EPOCHS, MIN_COUNT, LONGEST, WATCHED_PAIRS = 3, 6, 8, 300


def _field(state: Any, name: str, *shape: int) -> Tensor:
    if not hasattr(state, name):
        raise WrongForm(f"The state should be a `Progress`, but it is {describe(state)}.")
    value = getattr(state, name)
    if not isinstance(value, Tensor) or value.shape != shape:
        raise WrongForm(
            f"The state's `{name}` should be a tensor of shape {list(shape)}, "
            f"but it is {describe(value)}."
        )
    return value


def with_weights(
    answer: Answer, source: Tensor, tokens: Tensor, weights: dict[str, Tensor]
) -> dict[str, Any]:
    """Your model gets these `weights`, and decodes `tokens` at once and then one at a time."""
    V, H = weights["target_embedding.weight"].shape
    (B, S), T = source.shape, tokens.shape[1]
    model = answer(len(weights["source_embedding.weight"]), V, H)
    model.load_state_dict(weights, strict=False)
    start = model.encode(source)
    seen = {
        "memory at the real positions": _field(start, "memory", B, S, H)[source != PAD],
        "h at the start": _field(start, "h", B, H),
        "c at the start": _field(start, "c", B, H),
    }
    features, end = unpack(model.decode(tokens, start), "features", "state").values()
    seen |= {"attention weights": _field(end, "weights", B, T, S), "features": features}
    state, steps = model.encode(source), []
    for token in tokens.split(1, dim=1):
        step, state = model.decode(token, state)
        steps.append(step)
    seen["features, decoded one token at a time"] = torch.cat(steps, dim=1)
    table = model.source_embedding.weight
    if features.requires_grad:
        features[..., 0].sum().backward()
    return seen | {"gradient of the source embeddings": table.grad}


class _Place(NamedTuple):
    """It has the fields of a `Progress`, with H = 1."""

    x: Tensor
    memory: Tensor
    mask: Tensor
    h: Tensor  # the sentence that each row of the batch holds
    c: Tensor  # how many tokens it has read
    weights: Tensor | None = None


class _Scripted(nn.Module):
    def __init__(
        self, sources: list[list[int]], plans: list[list[int]], peaks: list[int], words: Vocabulary
    ) -> None:
        super().__init__()
        self.sources, self.plans, self.peaks, self.ids = sources, plans, peaks, words.ids
        self.dropout, self.output = nn.Dropout(0), nn.Linear(len(words), len(words), bias=False)
        self.output.weight = nn.Parameter(-torch.eye(len(words)))
        self.modes: list[bool] = []

    def encode(self, source: Tensor) -> _Place:
        if not isinstance(source, Tensor) or source.dim() != 2:
            raise WrongForm(f"`encode` takes a tensor [B, S], but it got {describe(source)}.")
        rows = [row[row != PAD].tolist() for row in source]
        if any(row not in self.sources for row in rows):
            raise WrongForm("Each row should hold `source.encode(sentence)`, and then only PAD.")
        self.modes.append(self.dropout.training)
        x, h = (
            source[:, :, None].float(),
            torch.tensor([[self.sources.index(r)] for r in rows]).float(),
        )
        return _Place(x, x, source != PAD, h, torch.zeros_like(h))

    def decode(self, tokens: Tensor, state: _Place) -> tuple[Tensor, _Place]:
        if not isinstance(tokens, Tensor) or tokens.dim() != 2 or len(tokens) != len(state.h):
            raise WrongForm(f"`decode` takes a tensor [B, T], but it got {describe(tokens)}.")
        self.modes.append(self.dropout.training)
        if len(self.modes) > 500:
            raise WrongForm("The model has been called 500 times. Does your loop ever end?")
        (B, T), S = tokens.shape, state.mask.shape[1]
        logits, weights = torch.full((B, T, len(self.ids)), -3.0), torch.zeros(B, T, S)
        logits[:, :, self.ids["well"]] = -2
        for b, (row, step) in enumerate(torch.cat([state.h, state.c], dim=1).long().tolist()):
            for t in range(T):
                logits[b, t, self._favourite(row, step + t, int(tokens[b, t]))] = -1
                peak, length = self.peaks[row] + step + t, len(self.sources[row])
                weights[b, t] = 0.5 ** ((torch.arange(S) - peak) % length) * state.mask[b]
        weights /= weights.sum(dim=2, keepdim=True)
        return -logits, state._replace(c=state.c + T, weights=weights)

    def _favourite(self, row: int, step: int, read: int) -> int:
        plan = self.plans[row] + [self.ids["and"]] * (step + 1)
        last = plan[step - 1] if step else BOS
        allowed = [last, self.ids["well"]] if step and last in (PAD, BOS) else [last]
        return plan[step] if read in allowed else self.ids["lost"]


def with_a_script(
    answer: Answer, sentences: list[list[str]], plans: list[list[str]], peaks: list[int]
) -> dict[str, Any]:
    """The model arrives in training mode. It favours the tokens of `plans`, and then "and".

    Its second choice is always "well". If it reads the wrong token, it favours "lost".
    Its attention peaks at position `peaks` at the first step, and then moves one to the right
    at each step, round and round. The position that will peak next has the second most.
    The source vocabulary has only each sentence's first token.
    """
    source = Vocabulary(sentence[0] for sentence in sentences)
    words = {word for plan in plans for word in plan if not word.startswith("<")}
    target = Vocabulary(sorted(words.union(["and", "well", "lost"], *sentences)))
    ids = [[target.ids[word] for word in plan] for plan in plans]
    model = _Scripted([source.encode(sentence) for sentence in sentences], ids, peaks, target)
    translations = answer(model, sentences, source, target)
    return {"translations": translations, "dropout was off": not any(model.modes)}


class _Step(NamedTuple):
    batch: int
    dropout: bool
    cleared: bool
    counted: Tensor  # the positions that the loss depends on, [B, T]


class _Watcher:
    """Notes what a trainer does with a tiny model, and steers that model's validation loss."""

    def __init__(self, training: list[Batch], validation: list[Batch], setbacks: list[int]) -> None:
        self.batches, self.trainable, self.setbacks = training + validation, len(training), setbacks
        self.training, self.validation = training.copy(), validation.copy()  # for the trainer
        self.lists_changed = False
        self.batch = 0
        self.steps: list[_Step] = []
        self.shifted: list[bool] = []
        self.validation_modes: list[bool] = []
        self.losses: dict[int, dict[int, Tensor]] = {}  # by epoch and batch, [B, T]
        self.weights: dict[int, Tensor] = {}  # by epoch

    @property
    def epoch(self) -> int:
        return sum(step.batch < self.trainable for step in self.steps) // self.trainable

    def model(self) -> nn.Module:
        watcher = self

        class Watched(EncoderDecoder):
            def encode(self, source: Tensor) -> Any:
                watcher.recognise(source)
                return super().encode(source)

            def decode(self, tokens: Tensor, state: Any) -> Any:
                features, state = super().decode(tokens, state)
                watcher.note(self, tokens, features)
                return features, state

            def forward(self, *arguments: Any) -> Tensor:
                raise WrongForm("Use the model's `encode`, `decode` and `output`, and no more.")

        model = Watched(Design("lstm", 6, 6, attention="general", tied=True), 9, 9)
        model.output.register_forward_hook(lambda _, __, logits: self.steer(logits))
        return model.eval()

    def recognise(self, source: Tensor) -> None:
        matches = [n for n, batch in enumerate(self.batches) if torch.equal(batch[0], source)]
        if not matches:
            raise WrongForm("`encode` should get the source of one batch, whole and unchanged.")
        self.batch = matches[0]
        # Looked at on every step, since several shuffles may end in the first order.
        order = list(map(id, self.training + self.validation))
        self.lists_changed |= order != list(map(id, self.batches))

    def steer(self, logits: Tensor) -> Tensor:
        if self.batch < self.trainable:
            return logits
        setback = self.setbacks[(self.epoch - 1) % len(self.setbacks)]
        return logits + setback * (torch.arange(logits.shape[-1]) == BOS)  # never a target

    def note(self, model: EncoderDecoder, tokens: Tensor, features: Tensor) -> None:
        target = self.batches[self.batch][1]
        if tokens.shape != target.shape:
            raise WrongForm(
                f"`decode` should get one token for each target position, {list(target.shape)}, "
                f"in one call. It got {describe(tokens)}."
            )
        self.shifted.append(bool((tokens == shift_right(target))[target != PAD].all()))
        modes = [module.training for module in model.modules()]
        if features.requires_grad:
            features.register_hook(partial(self._note_step, model, self.batch, all(modes)))
        if self.batch >= self.trainable:
            self.validation_modes.append(any(modes))
            with torch.no_grad():
                each = F.cross_entropy(model.output(features).mT, target, reduction="none")
                self.losses.setdefault(self.epoch, {}).setdefault(self.batch, each)
                self.weights.setdefault(self.epoch, parameters_to_vector(model.parameters()))

    def _note_step(self, model: EncoderDecoder, batch: int, dropout: bool, grad: Tensor) -> None:
        old = model.source_embedding.weight.grad
        self.steps.append(_Step(batch, dropout, old is None or not old.any(), grad.any(dim=2)))

    def averages(self, epoch: int) -> dict[str, float]:
        """What the epoch's validation losses come to, by each way of averaging them."""
        losses = self.losses.get(epoch, {})
        if len(losses) < len(self.batches) - self.trainable:
            return {}
        real = [each[self.batches[batch][1] != PAD] for batch, each in losses.items()]
        every = torch.cat([each.flatten() for each in losses.values()])
        return {
            "the mean over the real tokens": float(torch.cat(real).mean()),
            "the mean of the batches' means": float(sum(r.mean() for r in real) / len(real)),
            "divided by all positions, padding included": float(torch.cat(real).sum() / len(every)),
        }


def _way_of_averaging(reported: Any, watcher: _Watcher) -> str:
    epochs = len(watcher.setbacks)
    if not isinstance(reported, list | tuple) or len(reported) != epochs:
        raise WrongForm(f"The result should list {epochs} floats, but it is {describe(reported)}.")
    if odd := [loss for loss in reported if not isinstance(loss, float)]:
        raise WrongForm(f"Each loss should be a Python float, but one is {describe(odd[0])}.")
    averages = [watcher.averages(epoch + 1) for epoch in range(epochs)]
    for way in averages[0]:
        pairs = zip(reported, averages, strict=True)
        if all(math.isclose(loss, true.get(way, math.nan), rel_tol=1e-4) for loss, true in pairs):
            return way
    return "something else"


def watched_training(
    answer: Answer, training: list[Batch], validation: list[Batch], setbacks: list[int]
) -> dict[str, Any]:
    """We watch five epochs on a tiny model, which arrives in evaluation mode.

    In each epoch we make its validation loss worse by about that epoch's number in `setbacks`.
    """
    watcher, epochs, N = _Watcher(training, validation, setbacks), len(setbacks), len(training)
    model = watcher.model()
    before = parameters_to_vector(model.parameters()).detach()
    reported = answer(model, watcher.training, watcher.validation, epochs)
    after, steps = parameters_to_vector(model.parameters()).detach(), watcher.steps
    orders = [tuple(step.batch for step in steps[n : n + N]) for n in range(0, len(steps), N)]
    real = [watcher.batches[step.batch][1] != PAD for step in steps]
    cases = list(zip(steps, real, strict=True))
    kept = [epoch for epoch, weights in watcher.weights.items() if torch.equal(weights, after)]
    return {
        "the decoder reads BOS and then the true tokens": all(watcher.shifted),
        "no validation batch is trained on": all(step.batch < N for step in steps),
        "each epoch takes one step on each batch": [sorted(order) for order in orders]
        == [list(range(N))] * epochs,
        "the order changes between epochs": len(set(orders)) > 1,
        "the loss leaves out padding": not any(step.counted[~mask].any() for step, mask in cases),
        "the loss counts every token and EOS": all(s.counted[mask].all() for s, mask in cases),
        "gradients are cleared between steps": all(step.cleared for step in steps),
        "the weights change": not torch.equal(before, after),
        "dropout is on in every training step": all(step.dropout for step in steps),
        "dropout is off in validation": not any(watcher.validation_modes),
        "each reported loss": _way_of_averaging(reported, watcher),
        "the epoch whose weights the model ends with": kept[0] if kept else "none of them",
        "the lists of batches are left as they were": not watcher.lists_changed,
    }


@cache
def short_splits() -> Splits:
    def is_short(pair: Pair) -> bool:
        return len(pair[0]) <= LONGEST and len(tokenise(pair[1])) <= LONGEST

    return Splits(*(list(filter(is_short, pairs)) for pairs in chinese_splits()))


def training_pairs() -> list[Pair]:
    return list(short_splits().training)


def validation_sentences() -> list[str]:
    return [chinese for chinese, _ in short_splits().validation]


def validation_references() -> list[str]:
    return [english for _, english in short_splits().validation]


def train_and_translate(
    answer: Answer, training: list[Pair], sentences: list[str]
) -> dict[str, Any]:
    """Your function trains an `EncoderDecoder` of 64 units, which then translates `sentences`."""
    # The pairs that choose the epoch are cut from the training split, and are never scored.
    watched, pairs = training[:WATCHED_PAIRS], training[WATCHED_PAIRS:]
    translator = new_translator(pairs, DESIGN, MIN_COUNT, seed=int(torch.randint(2**31, ())))
    batches = [make_batches(translator.examples(part), 128) for part in (pairs, watched)]
    answer(translator.model, *batches, EPOCHS)
    return {"translations": translator.translate(sentences)}


def bleu(observed: dict[str, Any], truth: list[str]) -> dict[str, float]:
    if len(observed["translations"]) != len(truth):
        raise WrongForm("There should be one translation for each sentence.")
    return {"BLEU": score(observed["translations"], truth).bleu}
