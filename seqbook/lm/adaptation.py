"""Two ways for a trained language model to adapt to the text that it is scoring.

Dynamic evaluation (Krause and others, 2018) goes on training on the words already read. A neural
cache (Grave and others, 2017) remembers which word followed each recent state. In both, a word is
scored first and used afterwards, so no prediction depends on its own answer.
"""

from copy import deepcopy
from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from seqbook.lm.batches import windows
from seqbook.lm.stacked import StackedLM
from seqbook.lm.training import detach


@dataclass(frozen=True)
class Predictions:
    """What a model did at each of the N positions of one text."""

    h: Tensor  # [N, H]: the state from which it predicted
    targets: Tensor  # [N]: the word that came next
    p: Tensor  # [N]: the probability that it gave to that word

    def perplexity(self) -> float:
        return (-self.p.double().log().mean()).exp().item()


@torch.no_grad()
def predict_static(model: StackedLM, text: Tensor, temperature: float = 1.0) -> Predictions:
    """Reads `text` `[N + 1]` as one stream, with fixed weights."""
    model.eval()
    state, states, losses = None, [], []
    for tokens, targets in windows(text, batch_size=1, steps=500):
        h, state = model.features(tokens, state)  # [1, T, H]
        states.append(h[0])
        losses.append(_losses(model, h[0], targets[0], temperature))
    return Predictions(torch.cat(states), text[1:], (-torch.cat(losses)).exp())


def _losses(model: StackedLM, h: Tensor, targets: Tensor, temperature: float) -> Tensor:
    return F.cross_entropy(model.output(h) / temperature, targets, reduction="none")  # [T]


@dataclass(frozen=True)
class Dynamic:
    rate: float  # of the steps of gradient descent
    decay: float  # the share of the way back to the trained weights, after each step
    floor: float = 0.8  # added to each relative gradient size, to limit the largest steps
    steps: int = 10  # the words between two updates
    lstm_share: float = 0.35  # of the rate, for the LSTM: a topic changes mainly the words


def predict_dynamic(
    trained: StackedLM,
    text: Tensor,  # [N + 1]
    sizes: list[Tensor],  # for each parameter, the root mean square of its gradient in training
    settings: Dynamic,
) -> Predictions:
    """Reads `text` with a copy of the model, which learns from each segment after scoring it."""
    model = deepcopy(trained).eval()
    weights, originals = list(model.parameters()), list(trained.parameters())
    # A weight that seldom had a gradient, such as a rare word's, moves further and returns later.
    mean = torch.cat([size.flatten() for size in sizes]).mean()
    in_lstm = set(trained.layers.parameters())
    rates = [
        settings.rate
        * (settings.lstm_share if w in in_lstm else 1)
        / (size / mean + settings.floor)
        for w, size in zip(originals, sizes, strict=True)
    ]
    decays = [(settings.decay * size / mean).clamp(max=1) for size in sizes]
    state, states, losses = None, [], []
    for tokens, targets in windows(text, batch_size=1, steps=settings.steps):
        h, state = model.features(tokens, detach(state))  # [1, T, H]
        loss = _losses(model, h[0], targets[0], temperature=1.0)
        states.append(h[0].detach())
        losses.append(loss.detach())  # these scores are final: the update comes after them
        grads = torch.autograd.grad(loss.sum(), weights)
        with torch.no_grad():
            for i, weight in enumerate(weights):
                weight.lerp_(originals[i], decays[i]).addcmul_(rates[i], grads[i], value=-1)
    return Predictions(torch.cat(states), text[1:], (-torch.cat(losses)).exp())


@dataclass(frozen=True)
class Cache:
    size: int  # how many positions it remembers
    sharpness: float  # 0 gives them equal votes, and more favours those with a similar state
    share: float  # of each probability. The model gives the rest


def with_cache(seen: Predictions, cache: Cache) -> Predictions:
    """Mixes in a vote: each recent position votes for the word that came next there."""
    h, positions = F.normalize(seen.h, dim=1), torch.arange(len(seen.h))
    cached = seen.p.clone()  # at the first position the cache is empty, so the model decides
    for start in range(1, len(h), 256):  # in blocks, as [N, N] would not fit in memory
        now, past = slice(start, start + 256), slice(max(start - cache.size, 0), start + 256)
        age = positions[now, None] - positions[past]  # [T, S]
        scores = cache.sharpness * h[now] @ h[past].T  # [T, S], from the cosines
        votes = scores.masked_fill((age < 1) | (age > cache.size), -torch.inf).softmax(dim=1)
        cached[now] = (votes * (seen.targets[now, None] == seen.targets[past])).sum(dim=1)
    return replace(seen, p=(1 - cache.share) * seen.p + cache.share * cached)
