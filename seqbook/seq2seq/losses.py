"""What an encoder-decoder is trained and validated on. Padding never counts."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook.seq2seq.batches import Example, make_batches, shift_right
from seqbook.seq2seq.vocabulary import PAD, UNK


def read_target(model: Any, source: Tensor, target: Tensor, forcing: float) -> Tensor:
    """The decoder's features [B, T, ·]. When not forced, it reads its own guess."""
    state, tokens = model.encode(source), shift_right(target)
    if forcing == 1:
        return model.decode(tokens, state)[0]
    steps: list[Tensor] = []
    for token in tokens.split(1, dim=1):  # [B, 1]
        if steps:
            with torch.no_grad():
                guess = model.output(steps[-1]).argmax(dim=-1)
            forced = torch.rand(token.shape, device=token.device) < forcing
            token = torch.where(forced, token, guess)
        features, state = model.decode(token, state)
        steps.append(features)
    return torch.cat(steps, dim=1)


def smoothed_sampled_loss(
    h: Tensor,  # [N, H]
    targets: Tensor,  # [N]
    output: nn.Linear,
    q: Tensor,  # each token's chance to be drawn, [V]
    smoothing: float,
) -> Tensor:
    """The sampled softmax's mean loss if a share of the targets were random tokens.

    So it is lowest where the full softmax's smoothed loss is. Every drawn token stands for
    1 / q such random targets, and one that is not drawn gets no gradient.
    """
    is_drawn = torch.rand_like(q) < q
    drawn = is_drawn.nonzero()[:, 0]  # [K]
    tokens, sizes = torch.cat([targets, drawn]), [len(targets), len(drawn)]
    w_target, w_drawn = F.embedding(tokens, output.weight).split(sizes)
    b_target, b_drawn = (output.bias - q.log())[tokens].split(sizes)
    z_target = (h * w_target).sum(dim=1) + b_target  # [N]
    log_sum = F.linear(h, w_drawn, b_drawn).logsumexp(dim=1)  # [N]
    with_target = torch.where(is_drawn[targets], log_sum, log_sum.logaddexp(z_target))
    true_loss = (with_target - z_target).mean()
    # A random target has the drawn tokens for rivals, and not the true target unless it is drawn.
    mean_z = F.linear(h.mean(dim=0), w_drawn, b_drawn)  # [K]
    random_loss = ((log_sum.mean() - mean_z) / q[drawn]).sum() / len(q)
    return (1 - smoothing) * true_loss + smoothing * random_loss


def hide_words(source: Tensor, rate: float) -> Tensor:
    """Turns words into UNK at random, so that the model learns to do without one."""
    hidden = torch.rand(source.shape, device=source.device) < rate
    return source.masked_fill(hidden & (source > UNK), UNK)


@torch.no_grad()
def mean_loss(model: Any, examples: Sequence[Example]) -> float:
    """The cross-entropy of a target token, EOS included. Leaves dropout off."""
    device = model.eval().output.weight.device
    total, count = 0.0, 0
    for source, target in make_batches(examples, 128):
        source, target = source.to(device), target.to(device)
        real = target != PAD
        logits = model.output(read_target(model, source, target, forcing=1)[real])
        total += F.cross_entropy(logits, target[real], reduction="sum").item()
        count += len(logits)
    return total / count
