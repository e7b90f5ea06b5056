# %% [markdown]
# # 13. The Transformer
#
# The attention of [chapter 10](10_attention.ipynb) gave the decoder a direct line to every source token. But *within* a sentence, news still travels by recurrence, from each
# token to the next. In the German "hat den Ball gefangen", "has caught the ball", the two halves of the verb stand apart, and a longer sentence can put twenty words between them.
#
# How much of a gradient survives such a journey? As in chapter 5, we send one into the last output of an untrained LSTM, and see what reaches the earlier inputs.

# %%
import io
import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from statistics import fmean
from textwrap import fill
from typing import NamedTuple

import sentencepiece
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook import plots
from seqbook.data.parallel import german_pairs
from seqbook.heatmaps import draw_alignment
from seqbook.results import load_result
from seqbook.seq2seq.batches import pad, shift_right
from seqbook.seq2seq.subwords import learn_subwords
from seqbook.seq2seq.training import Recipe, train
from seqbook.seq2seq.vocabulary import EOS, PAD, UNK, build_vocabulary
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.scores import evaluate
from seqbook.translation.text import tokenise
from seqbook.translation.translator import new_translator


def show_reach(layer: Callable[[Tensor], Tensor]) -> None:
    x = torch.randn(16, 41, 64, requires_grad=True)  # [B, T, H]
    layer(x)[:, -1].backward(torch.randn(16, 64))
    sizes = x.grad.norm(dim=2).mean(dim=0).flip(0)  # [T], the nearest input first
    for distance in (1, 10, 20, 40):
        print(f"{distance:2} tokens back: {sizes[distance]:.1e}")


torch.manual_seed(0)
lstm = nn.LSTM(64, 64, batch_first=True)
show_reach(lambda x: lstm(x)[0])

# %% [markdown]
# Forty tokens back, next to nothing is left. The LSTM of [chapter 5](05_lstm.ipynb) can learn to hold its gates open, but it has to learn that from these faint signals. Recurrence has a second cost:
# step 40 must wait for step 39, however many processors we own.
#
# The **Transformer** (Vaswani and others, 2017) removes the recurrence and keeps the attention. In this chapter we build it a part at a time, each part to mend a failure that we first see in code. Then we
# teach it German, and race it against our recurrent translator.
#
# ## Self-attention
#
# Let every token of a sentence attend to every token of *the same* sentence. That is **self-attention**.
#
# ![Four German words. With recurrence, the first reaches the last state through a chain of steps. With self-attention, every word is joined directly to every state.](figures/13_transformer_paths.svg)
#
# *The path from "hat" to the state of "gefangen". On the right it is one step long at any distance, and no state waits for another.*
#
# In chapter 10 a memory vector served as both key and value. Now each token plays three parts, and we give it a vector for each. Its **query** says what it is looking for, its **key** says what it can be found by, and
# its **value** is what it hands over when it is found. A verb can then look for a noun without having to resemble one. For a sentence $x$ `[T, H]`, three affine layers make $q$, $k$ and $v$, each `[T, d]`, and
#
# $$
# \operatorname{attend}(q, k, v) = \operatorname{softmax}\left(\frac{q k^\top}{\sqrt{d}}\right) v
# $$
#
# The scores $q k^\top$ are `[T, T]`, with a row for each token that looks, and the softmax runs along each row. As before, the result is a weighted sum of values, and a mask is `True` where one may look.


# %% tags=["twin:seqbook.transformer.attention"]
def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """q is [..., T, d], and k and v are [..., S, d]. In self-attention, S = T."""
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])  # [..., T, S]
    weights = scores.masked_fill(~mask, -math.inf).softmax(dim=-1)
    return weights @ v, weights  # [..., T, d] and [..., T, S]


# %% [markdown]
# ### Why divide by $\sqrt{d}$?
#
# Say that the entries of a query and a key are independent, with a mean of 0 and a variance of 1. Their dot product is a sum of $d$ terms of variance 1, so its variance is $d$. With $d = 256$ the
# scores have a typical size of 16, and a softmax of such scores is nearly one-hot.
#
# That stops it learning. The slope of a weight $\alpha$ with respect to its own score is $\alpha (1 - \alpha)$, which vanishes at both 0 and 1. We measure it for the largest of 20 weights. Multiplying $q$ by $\sqrt{d}$ undoes the scaling.

# %%
EVERYTHING = torch.tensor(True)  # a mask that hides nothing
print(f"{'':4}{'not scaled':>22}{'scaled':>22}")
print(f"{'d':>4}" + f"{'largest':>12}{'slope':>10}" * 2)
for d in (4, 16, 64, 256, 1024):
    q, k, v = torch.randn(3, 50, 20, d)
    print(f"{d:4}", end="")
    for queries in (q * math.sqrt(d), q):
        top = attend(queries, k, v, EVERYTHING)[1].amax(dim=-1)
        print(f"{top.median():12.2f}{(top * (1 - top)).median():10.5f}", end="")
    print()

# %% [markdown]
# These are medians over 1,000 queries. Without the scale, a wide layer starts out certain of an arbitrary choice, with almost no gradient to change its mind. With it, every width starts alike.
#
# ## Several heads
#
# A token often needs two things at once: a verb wants its subject *and* its object. One softmax can split its weight between them, but it returns their mean, and the mean doesn't say which was which.
#
# So we run $A$ attentions side by side, called **heads**. This is **multi-head attention**. We cut the $H$ numbers of each query, key and value into $A$ slices of width $d = H / A$, and each head works on its own slice. Their results are joined again, and a last affine
# layer, `mix`, lets them combine. The number of parameters doesn't depend on $A$.
#
# ![The input goes through query, key and value layers. Each result is split in two. Head 1 attends with the first halves and head 2 with the second. Their results are joined and pass through the mix layer.](figures/13_transformer_heads.svg)
#
# *Two heads. Each has its own table of weights, and fills its own half of the joined vector.*
#
# In code the heads are one more batch axis. Note the `transpose` in `split`. Reshaping `[B, T, H]` straight to `[B, A, T, d]` raises no error, but it deals one token's numbers out to several positions. We make the keys and values in a method of their own, `offer`, because
# we shall want to keep them.


# %% tags=["twin:seqbook.transformer.attention"]
class KeysValues(NamedTuple):
    keys: Tensor  # [B, A, S, d]
    values: Tensor  # [B, A, S, d]


class MultiHeadAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.mix = nn.Linear(width, width), nn.Linear(width, width)

    def split(self, x: Tensor) -> Tensor:
        """[B, T, H] to [B, T, A, d], and then to [B, A, T, d]."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def offer(self, x: Tensor) -> KeysValues:
        """What the positions of x [B, S, H] offer to whoever looks at them."""
        return KeysValues(self.split(self.key(x)), self.split(self.value(x)))

    def forward(
        self,
        x: Tensor,  # who looks, [B, T, H]
        offered: KeysValues,
        mask: Tensor,  # broadcasts to [B, A, T, S]
    ) -> tuple[Tensor, Tensor]:
        found, weights = attend(self.split(self.query(x)), *offered, mask)
        return self.mix(found.transpose(1, 2).flatten(2)), weights  # [B, T, H]


# %% [markdown]
# PyTorch's `nn.MultiheadAttention` keeps the first three matrices stacked in one. We copy our weights into it and compare. Mind its masks, which are the **opposite** of ours: `True` there means "don't look". The masks of
# `F.scaled_dot_product_attention`, which we met in chapter 10, are like ours.


# %%
def renamed(ours: MultiHeadAttention, prefix: str = "") -> dict[str, Tensor]:
    """Our weights, under PyTorch's names."""
    three = ours.query, ours.key, ours.value
    return {
        f"{prefix}in_proj_weight": torch.cat([layer.weight for layer in three]),
        f"{prefix}in_proj_bias": torch.cat([layer.bias for layer in three]),
        **ours.mix.state_dict(prefix=f"{prefix}out_proj."),
    }


B, T, S, H, A = 2, 5, 7, 12, 3
x, memory = torch.randn(B, T, H), torch.randn(B, S, H)
real = torch.arange(S) < torch.tensor([[7], [4]])  # [B, S]: the second has 4 tokens
ours, theirs = MultiHeadAttention(H, A), nn.MultiheadAttention(H, A, batch_first=True)
theirs.load_state_dict(renamed(ours))
torch.testing.assert_close(
    ours(x, ours.offer(memory), real[:, None, None]),
    theirs(x, memory, memory, key_padding_mask=~real, average_attn_weights=False),
)
print("The results and the weights agree. The gradient's reach is now:")


def look_within(attention: MultiHeadAttention, x: Tensor) -> Tensor:
    return attention(x, attention.offer(x), EVERYTHING)[0]


show_reach(partial(look_within, MultiHeadAttention(64, 4)))

# %% [markdown]
# The gradient is shared among 41 tokens, so each gets little, but distance no longer matters.
#
# Now let us test the argument for heads. Eight tokens stand in a ring. Each holds four random numbers and a one-hot label of its place, and must report the numbers of its left neighbour and then those of its right one. `fit` is a bare training loop for this chapter's
# small tasks, which draw a fresh batch at each step. The targets here are numbers and not classes, so the loss is the **mean squared error**, the mean of $(\text{output} - \text{target})^2$.


# %%
def fit(
    model: nn.Module,
    loss_of: Callable[[nn.Module], Tensor],
    steps: int,
    rate: float = 0.01,
) -> list[float]:
    optimiser, losses = torch.optim.Adam(model.parameters(), rate, fused=True), []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = loss_of(model)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


def draw_rings() -> tuple[Tensor, Tensor]:
    numbers, places = torch.randn(64, 8, 4), torch.eye(8, 20).expand(64, 8, 20)
    neighbours = torch.cat([numbers.roll(1, dims=1), numbers.roll(-1, dims=1)], dim=2)
    return torch.cat([numbers, places], dim=2), neighbours  # [B, 8, 24] and [B, 8, 8]


def ring_loss(attention: nn.Module) -> Tensor:
    x, neighbours = draw_rings()
    return F.mse_loss(look_within(attention, x)[..., :8], neighbours)


torch.manual_seed(0)
rings = {heads: MultiHeadAttention(24, heads) for heads in (1, 2)}
for heads, attention in rings.items():
    error = fmean(fit(attention, ring_loss, 400)[-20:])
    print(f"A = {heads}: mean squared error {error:.3f}")

# %% tags=["hide-input"]
ring, _ = draw_rings()
tables = [a(ring, a.offer(ring), EVERYTHING)[1].mean(dim=0) for a in rings.values()]
titles = ["the only head", "head 1 of 2", "head 2 of 2"]
fig, axes = plots.figure(1, 3, height=2.5, sharey=True)
for ax, weights, title in zip(axes, torch.cat(tables).detach(), titles, strict=True):
    image = ax.imshow(weights, vmin=0, vmax=1)
    ax.set(title=title, xlabel="place looked at", xticks=range(8), yticks=range(8))
axes[0].set(ylabel="place that looks")
fig.colorbar(image, ax=axes, label="mean weight", shrink=0.75)
plots.show("One head splits its weight between two places. Two heads take one each.")

# %% [markdown]
# *One head has to divide its weight between the neighbours. Of two heads, each takes mainly one.*
#
# Guessing 0 would give an error of 1, and reporting the neighbours' mean for both would give 0.5. One head does only a little better than that. Two heads, with the same number of parameters, solve the task.
#
# ## Positions
#
# We had to label each token of the ring with its place. Here is what happens without labels.

# %%
torch.manual_seed(0)
attention, sentence = MultiHeadAttention(H, A), torch.randn(1, 3, H)  # dog bites man
swap = [2, 1, 0]  # man bites dog


def change_after_swap(labels: Tensor) -> str:
    before = look_within(attention, sentence + labels)
    after = look_within(attention, sentence[:, swap] + labels)
    return f"The words' vectors change by {(after[:, swap] - before).abs().max():.4f}"


print(change_after_swap(torch.zeros(3, H)))

# %% [markdown]
# The dog gets the same vector whether it bites or is bitten. A weighted sum doesn't depend on the order of its terms, so shuffling the inputs only shuffles the outputs. Recurrence gave us order for nothing, and now we must put it in.
#
# We add to each embedding a vector that stands for its position $t$, a **positional encoding**. It could come from a second embedding table, but that has no row for a position beyond the longest in training. The paper uses a formula, which works like a clock with $H / 2$ hands. Hand $i$ turns by $\omega_i$ radians for each
# token, and we write down where its tip is:
#
# $$
# \text{position}_t = [\sin \omega_0 t,\; \cos \omega_0 t,\; \sin \omega_1 t,\; \cos \omega_1 t,\; \dots], \qquad \omega_i = 10000^{-2i/H}
# $$
#
# With $H = 4$ the speeds are 1 and 0.01, and position 2 is $[0.91, -0.42, 0.02, 1.00]$. Fast hands tell neighbours apart, and slow hands tell the start of a text from its end.


# %% tags=["twin:seqbook.transformer.model"]
def sinusoids(positions: Tensor, width: int) -> Tensor:
    """[T] to [T, H]."""
    speeds = 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * speeds  # [T, H / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


# %%
print(change_after_swap(sinusoids(torch.arange(3), H)))

# %% tags=["hide-input"]
clock = sinusoids(torch.arange(50), 64)
fig, (left, right) = plots.figure(1, 2, height=2.8)
fig.colorbar(left.imshow(clock, cmap="RdBu", vmin=-1, vmax=1, aspect="auto"))
left.set(xlabel="entry of the vector", ylabel="position")
for t in (10, 30):
    right.plot(clock @ clock[t], label=f"with position {t}")
right.set(xlabel="position", ylabel="dot product", ylim=(12, 39))
right.legend(loc="upper right")
plots.show("Position vectors as stripes. Their dot product peaks at equal positions.")

# %% [markdown]
# *Left: a row for each position, with the fast hands first. Right: the same curve appears around every position.*
#
# The dot product of two position vectors is $\sum_i \cos \omega_i (t - t')$, which depends only on the distance. And moving one token on turns each hand by a fixed angle, which is a linear map. So one query matrix can turn the hands of any position back by one step, and ask for "the token before me".
#
# ## A layer, and a deep stack of them
#
# Attention moves information between positions, but it only takes weighted sums of it. So we follow it with a **feed-forward network**, two affine layers with a ReLU between them, which works on each position alone. Its inner layer is usually two to four times as wide as $H$.


# %% tags=["twin:seqbook.transformer.layers"]
def feed_forward(width: int, inner: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))


# %% [markdown]
# These two are the **sublayers** of a layer, and a Transformer stacks many layers. Chapter 10 gave us two tools for depth: the skip connection, or *residual*, and layer normalisation. With both, there is still a choice of order. **Post-norm**, in the original paper, normalises each sum. **Pre-norm** normalises only
# the copy that goes into the sublayer, and needs one more normalisation at the top of the stack.
#
# ![Two wirings of a sublayer. In post-norm, the normalisation stands on the skip path, after the sum. In pre-norm it stands on the branch, before the sublayer, and the skip path is unbroken.](figures/13_transformer_norms.svg)
#
# *With pre-norm, nothing but additions stands on the orange path.*
#
# Let us try five wirings, on a stack of 12 layers that must reverse six random letters.

# %%
WIRINGS = {
    "neither": lambda x, f, norm: f(x),
    "norm only": lambda x, f, norm: norm(f(x)),
    "skip only": lambda x, f, norm: x + f(x),
    "post-norm": lambda x, f, norm: norm(x + f(x)),
    "pre-norm": lambda x, f, norm: x + f(norm(x)),
}


class Deep(nn.Module):
    def __init__(self, wiring: str, L: int = 12, H: int = 32) -> None:
        super().__init__()
        self.wire, self.embedding = WIRINGS[wiring], nn.Embedding(26, H)
        self.looks = nn.ModuleList(MultiHeadAttention(H, 4) for _ in range(L))
        self.feeds = nn.ModuleList(feed_forward(H, 2 * H) for _ in range(L))
        self.norms = nn.ModuleList(nn.LayerNorm(H) for _ in range(2 * L))
        top = nn.LayerNorm(H) if wiring == "pre-norm" else nn.Identity()
        self.output = nn.Sequential(top, nn.Linear(H, 26))
        self.positions = sinusoids(torch.arange(6), H)

    def forward(self, letters: Tensor) -> Tensor:
        x, norms = self.embedding(letters) + self.positions, iter(self.norms)
        for look, feed in zip(self.looks, self.feeds, strict=True):
            x = self.wire(x, partial(look_within, look), next(norms))
            x = self.wire(x, feed, next(norms))
        return self.output(x)  # [B, 6, 26]


def reversal_loss(model: nn.Module) -> Tensor:
    letters = torch.randint(26, (32, 6))
    return F.cross_entropy(model(letters).flatten(0, 1), letters.flip(1).flatten())


# %% [markdown]
# Before training, we measure the gradient of one matrix in each layer, and the *spread*: how much the logits differ from one position to another.

# %%
gradients, losses = {}, {}
print("                      first gradient        loss")
print("            spread    bottom     top   highest    last")
for name in WIRINGS:
    torch.manual_seed(0)
    deep = Deep(name)
    spread = deep(torch.arange(6)[None]).std(dim=1).mean()  # between the positions
    reversal_loss(deep).backward()
    gradients[name] = sizes = [feed[2].weight.grad.norm().item() for feed in deep.feeds]
    losses[name] = curve = fit(deep, reversal_loss, 150)
    print(f"{name:10}{spread:8.2f}{sizes[0]:10.0e}{sizes[-1]:8.0e}", end="")
    print(f"{max(curve):10.2f}{curve[-1]:8.2f}")

torch.manual_seed(0)
gentle = fit(Deep("post-norm"), reversal_loss, 150, rate=0.002)
print(f"post-norm at a fifth of the learning rate: the last loss is {gentle[-1]:.2f}")

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2)
for name in WIRINGS:
    left.semilogy(range(1, 13), gradients[name], "o-", ms=3, label=name)
    right.plot(losses[name], lw=1.2)
left.set(xlabel="layer", ylabel="size of the first gradient")
right.set(xlabel="step", ylabel="loss", ylim=(0, 5))
fig.legend(loc="outside upper center", ncols=5)
plots.show("Gradients by layer, and training loss, for five wirings of a deep stack.")

# %% [markdown]
# *With neither tool, the gradient shrinks about tenfold at each layer. A loss of $\log 26 = 3.26$ is that of guessing, and three of the curves lie on top of each other there.*
#
# - **Normalisation alone** restores the gradient's size, and the stack still learns nothing. Each untrained attention replaces every token by nearly the mean of all six, so by the top their spread is 0. Skips are there for the values as well as the gradients.
# - **Skips alone** keep each token's own vector, and the stack learns. But nothing limits the size of a sum of 24 outputs, and the loss leaps about in the first steps.
# - **Post-norm** starts with healthy gradients and stalls at this learning rate. It begins to learn at a lower one. The original Transformer needed a long warm-up of its learning rate, which Xiong and others (2020) traced to this order.
# - **Pre-norm** learns at the high rate, with no warm-up.
#
# This is one seed on a toy task, and a carefully trained post-norm model can be as good. Pre-norm is the more forgiving, so **our Transformer normalises before each sublayer**. Dropout goes on each sublayer's output, and never on the skip path.


# %% tags=["twin:seqbook.transformer.layers"]
class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(width, heads)
        self.feed_forward = feed_forward(width, inner)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x is [B, S, H], and the mask of its real positions [B, 1, 1, S]."""
        n = self.norm1(x)
        found, _ = self.attention(n, self.attention.offer(n), mask)
        x = x + self.dropout(found)
        return x + self.dropout(self.feed_forward(self.norm2(x)))


# %% [markdown]
# ## The decoder
#
# ### The causal mask
#
# With teacher forcing, the decoder reads the whole target at once, shifted by one place. An LSTM can't see ahead, but self-attention can, and the token that position $t$ must predict is the input of position $t + 1$.
#
# A **causal mask** lets each position see only itself and those before it. It is a lower triangle, which `tril` makes. The argument `past` is for later, and is 0 for now.


# %% tags=["twin:seqbook.transformer.attention"]
def causal_mask(new: int, past: int, device: torch.device | None = None) -> Tensor:
    """[new, past + new]: each new position sees the past, itself and no later one."""
    return torch.ones(new, past + new, dtype=torch.bool, device=device).tril(past)


# %% [markdown]
# To see what leaks without it, we ask one layer to predict the next of eight *random* letters. On average, no honest model can get a loss below 3.26. We then score it as it would be used, on the letters so far and nothing more.


# %%
class Guesser(nn.Module):
    def __init__(self, mask: Tensor, H: int = 32) -> None:
        super().__init__()
        self.mask, self.positions = mask, nn.Parameter(torch.randn(8, H))
        self.embedding, self.output = nn.Embedding(26, H), nn.Linear(H, 26)
        self.layer = EncoderLayer(H, 4, 2 * H, 0.0)

    def forward(self, letters: Tensor) -> Tensor:
        T = letters.shape[1]
        x = self.embedding(letters) + self.positions[:T]
        return self.output(self.layer(x, self.mask[:T, :T]))


def next_letter_loss(model: nn.Module, stepwise: bool = False) -> Tensor:
    letters = torch.randint(26, (64, 8))
    logits = model(letters)[:, :-1]  # [B, 7, 26]
    if stepwise:
        logits = torch.stack([model(letters[:, :t])[:, -1] for t in range(1, 8)], dim=1)
    return F.cross_entropy(logits.flatten(0, 1), letters[:, 1:].flatten())


full = torch.ones(8, 8, dtype=torch.bool)
masks = {"no mask": full, "one too wide": full.tril(1), "causal": causal_mask(8, 0)}
print(f"{'loss on new letters':20}{'all at once':>12}{'a step at a time':>18}")
for name, mask in masks.items():
    torch.manual_seed(0)
    fit(guesser := Guesser(mask), next_letter_loss, 150)
    whole, stepwise = next_letter_loss(guesser), next_letter_loss(guesser, True)
    print(f"{name:20}{whole:12.2f}{stepwise:18.2f}")

# %% [markdown]
# The leaky models look perfect, and on letters that they have never seen, so a validation loss would not expose them. They have learned to copy. When there is nothing to copy, they are far worse than guessing. A mask that is wrong by one place is as bad as none.
#
# ### The key-value cache
#
# When we translate, the tokens come one at a time. We could run the decoder on the whole beginning again for each, but 30 tokens would then cost $1 + 2 + \dots + 30 = 465$ positions.
#
# The causal mask offers a way out. An earlier position can't see a later one, so its vectors never change, in any layer. All that a new token needs from it is its keys and values. We keep those in a **cache**, and 30 tokens cost 30 positions. Nothing is approximated.
#
# ![A causal mask for five tokens, as a triangle of ticks. The first three columns are keys in the cache. Only the last two rows are computed in this call.](figures/13_transformer_cache.svg)
#
# *With three tokens in the cache and two new ones, we need only the bottom of the triangle. Its diagonal starts `past` columns to the right.*
#
# ### Cross-attention
#
# The decoder must also read the source. A third sublayer, **cross-attention**, is chapter 10's attention with heads: the queries come from the decoder, and the keys and values from the encoder's output. Its mask hides only the source's padding. The target's padding needs no mask,
# because it comes after all the real tokens, and the causal mask hides it from them.


# %% tags=["twin:seqbook.transformer.attention"]
def extend(past: KeysValues | None, new: KeysValues) -> KeysValues:
    if past is None:
        return new
    keys = torch.cat([past.keys, new.keys], dim=2)  # [B, A, past + new, d]
    return KeysValues(keys, torch.cat([past.values, new.values], dim=2))


# %% tags=["twin:seqbook.transformer.layers"]
class DecoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(width, heads)
        self.cross = MultiHeadAttention(width, heads)
        self.feed_forward = feed_forward(width, inner)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout(dropout)

    def forward(
        self,
        x: Tensor,  # the new positions, [B, T, H]
        past: KeysValues | None,  # what the earlier positions offer
        source: KeysValues,
        source_mask: Tensor,  # [B, 1, 1, S]
    ) -> tuple[Tensor, KeysValues, Tensor]:
        n, T = self.norm1(x), x.shape[1]
        seen = extend(past, self.attention.offer(n))
        mask = causal_mask(T, seen.keys.shape[2] - T, x.device)
        x = x + self.dropout(self.attention(n, seen, mask)[0])
        found, weights = self.cross(self.norm2(x), source, source_mask)
        x = x + self.dropout(found)
        return x + self.dropout(self.feed_forward(self.norm3(x))), seen, weights


# %% [markdown]
# PyTorch has both layers, without a cache. They are post-norm unless we pass `norm_first=True`, and again their masks are the opposite of ours. We first give every parameter a random value, since three fresh normalisations are all alike and could be mixed up unnoticed.


# %%
def copied(ours: nn.Module, kind: type[nn.Module]) -> nn.Module:
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.3)
    weights = {name: p for name, p in ours.state_dict().items() if "norm" in name}
    weights |= renamed(ours.attention, "self_attn.")
    weights |= ours.feed_forward[0].state_dict(prefix="linear1.")
    weights |= ours.feed_forward[2].state_dict(prefix="linear2.")
    if isinstance(ours, DecoderLayer):
        weights |= renamed(ours.cross, "multihead_attn.")
    theirs = kind(H, A, 20, dropout=0.0, batch_first=True, norm_first=True)
    theirs.load_state_dict(weights)
    return theirs


ours = EncoderLayer(H, A, 20, 0.0)
theirs = copied(ours, nn.TransformerEncoderLayer)
expected = theirs(memory, src_key_padding_mask=~real)
torch.testing.assert_close(ours(memory, real[:, None, None]), expected)

ours = DecoderLayer(H, A, 20, 0.0)
theirs = copied(ours, nn.TransformerDecoderLayer)
expected = theirs(x, memory, tgt_mask=~causal_mask(T, 0), memory_key_padding_mask=~real)
found, _, _ = ours(x, None, ours.cross.offer(memory), real[:, None, None])
torch.testing.assert_close(found, expected)
print("Both layers agree with PyTorch's.")

# %% [markdown]
# ## The whole model
#
# ![The source is embedded and passes through encoder layers of self-attention and feed-forward, each added to a skip path, to become the memory. The shifted target passes through decoder layers, which also have a cross-attention that takes keys and values from the memory, and then through the output layer.](figures/13_transformer_model.svg)
#
# *Every sublayer reads from an orange path and adds to it. Every decoder layer looks at the same memory, from the top of the encoder.*
#
# The cache takes the place of chapter 10's `State`. The source's keys and values are the same at every step, so `encode` makes them once. The cache also counts the tokens read, because the next token needs to know its position.


# %% tags=["twin:seqbook.transformer.model"]
class Cache(NamedTuple):
    """Everything that the decoder knows. Each tensor has one row a sentence."""

    mask: Tensor  # of the source, [B, 1, 1, S]
    source: tuple[KeysValues, ...]  # for each layer's cross-attention
    past: tuple[KeysValues | None, ...]  # for each layer's self-attention
    length: int = 0  # the tokens read so far, and so the next one's position
    weights: Tensor | None = None  # the top cross-attention's mean head, [B, T, S]


# %% [markdown]
# `TransformerDesign` holds the sizes: `width` is $H$, and `inner` is the width inside each feed-forward network. The output layer is tied to the target's embeddings, which start small, as in [chapter 11](11_translation.ipynb). On the way in we multiply them by $\sqrt{H}$, which makes their entries about 0.5 in size. Otherwise the positions, whose entries swing between −1 and 1, would drown them.


# %% tags=["twin:seqbook.transformer.model"]
class Transformer(nn.Module):
    def __init__(
        self,
        design: TransformerDesign,
        source_size: int,
        target_size: int,
    ) -> None:
        super().__init__()
        self.design = d = design
        H, sizes = d.width, (d.width, d.heads, d.inner, d.dropout)
        self.source_embedding = nn.Embedding(source_size, H)
        self.target_embedding = nn.Embedding(target_size, H)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=0.5 / math.sqrt(H))
        encoder = [EncoderLayer(*sizes) for _ in range(d.encoder_layers)]
        decoder = [DecoderLayer(*sizes) for _ in range(d.decoder_layers)]
        self.encoder, self.decoder = nn.ModuleList(encoder), nn.ModuleList(decoder)
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(H), nn.LayerNorm(H)
        self.dropout = nn.Dropout(d.dropout)
        self.output = nn.Linear(H, target_size)
        self.output.weight = self.target_embedding.weight

    def embed(self, table: nn.Embedding, tokens: Tensor, start: int) -> Tensor:
        H, T = self.design.width, tokens.shape[1]
        positions = torch.arange(start, start + T, device=tokens.device)
        return self.dropout(table(tokens) * math.sqrt(H) + sinusoids(positions, H))

    def encode(self, source: Tensor) -> Cache:
        mask = (source != PAD)[:, None, None]  # [B, 1, 1, S]
        x = self.embed(self.source_embedding, source, 0)  # [B, S, H]
        for layer in self.encoder:
            x = layer(x, mask)
        x = self.encoder_norm(x)
        offers = tuple(layer.cross.offer(x) for layer in self.decoder)
        return Cache(mask, offers, past=(None,) * len(offers))

    def decode(self, tokens: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        """Reads tokens [B, T]. Returns what `self.output` turns into logits."""
        x, now = self.embed(self.target_embedding, tokens, cache.length), []
        for i, layer in enumerate(self.decoder):
            x, seen, weights = layer(x, cache.past[i], cache.source[i], cache.mask)
            now.append(seen)
        cache = cache._replace(past=tuple(now), length=cache.length + tokens.shape[1])
        return self.decoder_norm(x), cache._replace(weights=weights.mean(dim=1))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The logits [B, T, V] of each target token, given the true ones before it."""
        features, _ = self.decode(shift_right(target), self.encode(source))
        return self.output(features)


# %% [markdown]
# It has the `encode`, `decode` and `output` of our recurrent models, so the trainer, greedy decoding and the beam search of [chapter 12](12_bleu.ipynb) work on it unchanged. First, chapter 9's three tests. For the third we also try the commonest mistake with a cache, which is to
# give every new token position 0.

# %%
torch.manual_seed(0)
model = Transformer(TransformerDesign(width=H, heads=A), 20, 20).eval()
source, target = pad([[5, 6, 7, 8, EOS], [9, 5, EOS]]), torch.randint(4, 20, (2, 6))
logits = model(source, target)  # [B, T, V]

# 1. Padding changes nothing.
torch.testing.assert_close(model(source[1:, :3], target[1:]), logits[1:])
# 2. No step sees the token that it predicts, or any later one.
changed = target.index_fill(1, torch.arange(3, 6), UNK)
torch.testing.assert_close(model(source, changed)[:, :4], logits[:, :4])


def with_the_cache(restart: bool) -> Tensor:
    cache, steps = model.encode(source), []
    for token in shift_right(target).split(1, dim=1):
        features, cache = model.decode(token, cache)
        cache = cache._replace(length=0) if restart else cache
        steps.append(model.output(features))
    return torch.cat(steps, dim=1)


# 3. A step at a time is the same as all at once.
torch.testing.assert_close(with_the_cache(restart=False), logits)
errors = (with_the_cache(restart=True) - logits).abs().amax(dim=(0, 2))  # [T]
print("All three hold. With positions that restart, each step's largest error is")
print(*(f"{error:.2f}" for error in errors))

# %% [markdown]
# That mistake leaves the first token right and spoils the rest, and training never shows it, because training uses no cache.
#
# ## Subwords
#
# Our task is the whole of **Multi30k**, which chapter 12 sampled: 29,000 descriptions of photographs, in German and English. German joins words into new ones whenever it likes, so no list of its words is ever complete. Here is what chapter 11's vocabulary makes of it.

# %%
training, validation = german_pairs("train"), german_pairs("val")
german = [tokenise(text) for text, _ in training]
held_out = [tokenise(text) for text, _ in validation]
words = build_vocabulary(german)
unseen = [word for sentence in held_out for word in sentence if word not in words.ids]
spoilt = fmean(UNK in words.encode(sentence) for sentence in held_out)
print(f"{len(words):,} words, yet {spoilt:.0%} of the validation sentences have <unk>:")
print(fill(" ".join(unseen[:14]), 86), "\n")
for text in ("Ein Hundetrainer lacht.", "Ein Gemüsekoch lacht."):
    print(f"{text:25}", *words.decode(words.encode(tokenise(text))))

# %% [markdown]
# A dog trainer and a vegetable cook become the same input, although "Hunde", "Trainer", "Gemüse" and "Koch" are all in the vocabulary. Single characters would never be unknown, but they make a sentence several times as long, and attention's work grows with the square of the length.
#
# **Byte-pair encoding**, or BPE (Sennrich, Haddow and Birch, 2016a), finds a middle way. We start with each word as its characters, after a mark `▁` for its beginning. We find the commonest pair of neighbouring pieces, **merge** it into one new piece, and repeat. Common words end up whole, and rare ones
# stay in parts, or **subwords**.

# %%
START = "▁"


def learn_merges(counts: dict[str, int], merges: int) -> list[str]:
    """The new pieces, in the order of learning. A tie goes to the pair seen first."""
    splits, learnt = {word: [START, *word] for word in counts}, []
    for _ in range(merges):
        pairs: Counter[tuple[str, str]] = Counter()
        for word, pieces in splits.items():
            for pair in pairwise(pieces):
                pairs[pair] += counts[word]
        [((left, right), count)] = pairs.most_common(1)
        learnt.append(left + right)
        for pieces in splits.values():
            for i in range(len(pieces)):  # a slice past the end matches nothing
                if pieces[i : i + 2] == [left, right]:
                    pieces[i : i + 2] = [left + right]
        print(f"{count:2} × {left + right:6}", *("·".join(p) for p in splits.values()))
    return learnt


learnt = learn_merges({"hund": 6, "hunde": 3, "hand": 4, "ball": 5, "fußball": 2}, 9)

# %% [markdown]
# The first merge joins `▁` and `h`, which meet $6 + 3 + 4 = 13$ times. To split a new word, we replay what was learned: of all the joins that are possible, we make the one that was learned earliest, until none is left.


# %% tags=["twin:seqbook.seq2seq.subwords"]
def split_word(word: str, ranks: Mapping[str, int]) -> list[str]:
    pieces = [START, *word]
    while joins := [
        (ranks[left + right], i)
        for i, (left, right) in enumerate(pairwise(pieces))
        if left + right in ranks
    ]:
        _, i = min(joins)
        pieces[i : i + 2] = [pieces[i] + pieces[i + 1]]
    return pieces


# %%
ranks = {piece: rank for rank, piece in enumerate(learnt)}
for word in ("handball", "hundeball", "band"):
    print(f"{word:10}", *split_word(word, ranks))

# %% [markdown]
# None of those words was in the list. To get words back, we join the pieces and turn each `▁` into a space.
#
# `learn_merges` counts everything again for each merge, which is too slow for thousands. The library **SentencePiece** (Kudo and Richardson, 2018) updates only the counts that change. We let it learn from the German sentences, and check that `split_word` cuts every word as it does.

# %%
stored = io.BytesIO()
sentencepiece.SentencePieceTrainer.train(
    sentence_iterator=map(" ".join, german),
    model_writer=stored,
    model_type="bpe",
    vocab_size=4000,
    character_coverage=1.0,  # keep even the rarest characters
    minloglevel=2,
)
official = sentencepiece.SentencePieceProcessor(model_proto=stored.getvalue())
ranks = {official.id_to_piece(rank): rank for rank in range(len(official))}
distinct = {word for sentence in german + held_out for word in sentence}
assert all(split_word(w, ranks) == official.encode(w, out_type=str) for w in distinct)
print(f"They agree on all {len(distinct):,} words.")

# %% [markdown]
# The book's `learn_subwords` wraps those two steps in a `Vocabulary`, whose `encode` takes words and whose `decode` gives words back. The number of merges trades the size of the vocabulary against the length of a sentence.

# %%
vocabularies = {f"{n:,} merges": learn_subwords(german, n) for n in (0, 500, 4000)}
print(f"{'':14}{'size':>7}{'tokens a sentence':>19}{'sentences with <unk>':>22}")
for name, vocabulary in (vocabularies | {"whole words": words}).items():
    rows = [vocabulary.encode(sentence)[:-1] for sentence in held_out]
    length, spoilt = fmean(map(len, rows)), fmean(UNK in row for row in rows)
    print(f"{name:14}{len(vocabulary):7,}{length:19.1f}{spoilt:22.1%}")
print()
for word in ("hundetrainer", "gemüsekoch", *unseen[:4]):
    print(f"{word:24}", *vocabularies["4,000 merges"].split([word]))

# %% [markdown]
# With 4,000 merges the vocabulary is under a quarter of the size, sentences are about a fifth longer, and `<unk>` has gone. It could come back only for a character that training never showed. The cuts follow counts and not grammar, so some fall between a word's real parts and others don't.
#
# ## German to English
#
# We train a small Transformer, with two encoder layers and one decoder layer, for two epochs. `new_translator` learns subwords for each language and builds the class above. So short a run needs no dropout.
#
# We also leave out label smoothing. Some pieces are only steps towards longer ones, and never occur in a finished split. Smoothing would push their logits up at every step, while the sampled softmax pushes them down only when it draws them as rivals.

# %%
design = TransformerDesign(encoder_layers=2, decoder_layers=1, dropout=0.0)
recipe = Recipe(epochs=2, muon=True, by_length=True, rivals=600)
translator = new_translator(training, design, merges=4000)
model = translator.model
train(model, translator.examples(training), recipe)

print(design)
print(f"{sum(p.numel() for p in model.parameters()):,} parameters")
result = evaluate(translator, validation)
print("Validation, greedy:", result)
assert result.bleu > 28

# %% [markdown]
# Here are the shortest validation sentences that have a word which training never showed.

# %%
hard = [pair for pair in validation if UNK in words.encode(tokenise(pair[0]))]
for text, reference in sorted(hard, key=lambda pair: len(pair[0]))[:5]:
    print("German    ", *translator.source.split(tokenise(text)))
    print("reference ", reference)
    print("ours      ", translator.translate([text])[0][:75], "\n")

# %% [markdown]
# Being able to read a word is not the same as knowing it. A compound with a familiar part can come through: "Menschenmasse", a mass of people, begins with the piece for "people". But the letters of "Murmeln" say nothing about marbles, and when this half-trained model is lost
# it may repeat a piece, or make up a word.
#
# ### What the heads do
#
# Each `MultiHeadAttention` returns its weights, and the layers drop most of them. A **forward hook** is a function that PyTorch calls with a module's inputs and outputs each time that it runs, so we can collect the weights without changing the model.


# %%
@torch.no_grad()
def weights_of(attention: nn.Module, source: list[int], target: list[int]) -> Tensor:
    """The weights [A, T, S] of one attention, while the model reads one pair."""
    kept = []
    with attention.register_forward_hook(lambda _, inputs, out: kept.append(out[1])):
        model(pad([source]), pad([target]))
    return kept[0][0]


text = "Ein Mann, der einen roten Hut trägt, liest ein Buch."
[english] = translator.translate([text])
print(english)
source = translator.source.encode(tokenise(text))
target = translator.target.encode(tokenise(english))
cross = weights_of(model.decoder[0].cross, source, target)

# %% tags=["hide-input"]
columns = [translator.source.tokens[i].lstrip(START) for i in source]
rows = [translator.target.tokens[i].lstrip(START) for i in target]
fig, axes = plots.figure(2, 2, height=6.2)
for head, (ax, weights) in enumerate(zip(axes.flat, cross, strict=True), start=1):
    draw_alignment(ax, columns, rows, weights)
    ax.tick_params(labelsize=8)
    ax.set(xlabel=f"source, for head {head}")
plots.show("The four cross-attention heads of the decoder, for one German sentence.")

# %% [markdown]
# *The sentence reads "a man, who a red hat wears, reads a book". The heads mostly agree on where "hat" and "book" come from, and differ over the verbs and the small words.*
#
# Head 1's picture would tell one story and head 2's another, and chapter 10's warning holds for both. After two layers of self-attention, the vector at any position may hold any part of the sentence. The model writes "wearing" with little weight on "trägt".
#
# For the encoder, one sentence tells us less. So we take 200, and ask how much weight each head gives to the token one place to the left, two places to the right, and so on.

# %%
offsets, pairs = range(-4, 5), translator.examples(validation[:200])
habits = {}  # (layer, offset): the mean weight for each head, [A]
for number, layer in enumerate(model.encoder, start=1):
    tables = [weights_of(layer.attention, *pair) for pair in pairs]  # each [A, S, S]
    for offset in offsets:
        bands = [table.diagonal(offset, dim1=1, dim2=2) for table in tables]
        habits[number, offset] = torch.cat(bands, dim=1).mean(dim=1)

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=2.8, sharey=True)
for number, ax in enumerate(axes, start=1):
    curves = torch.stack([habits[number, offset] for offset in offsets])
    lines = ax.plot(offsets, curves, "o-", ms=3)
    ax.set(title=f"encoder layer {number}", xlabel="places to the right")
axes[0].set(ylabel="mean weight", ylim=(0, None))
axes[0].legend(lines, [f"head {head}" for head in range(1, 5)])
plots.show("The mean weight of each encoder head, by distance from the looking token.")

# %% [markdown]
# *Some heads lean to the left and some to the right. The flat ones pay little heed to distance.*
#
# Nobody asked for this division of labour, and after two epochs it is still faint. In fully trained translators, Voita and others (2019) found heads that look almost only at a neighbour, and others that follow grammar or rare words. Many did little: with some further training, they
# removed 38 of an encoder's 48 heads and lost 0.15 BLEU.
#
# ## Beside the RNN, at equal time
#
# Is the Transformer better? An equal number of epochs would not be a fair race, since an epoch costs the two models different amounts. In the recorded run `seqbook experiment multi30k`, each gets the same processor time on one core, and the learning rate follows the clock. The subwords, the
# trainer and the search are the same. The RNN is a larger version of chapter 11's LSTM with attention.

# %%
record = load_result("multi30k")
metrics, details = record["metrics"], record["details"]
for name in ("transformer", "recurrent"):
    settings = record["settings"][name]["design"]
    print(fill(f"{name}: " + ", ".join(f"{k}={v}" for k, v in settings.items()), 86))
print(f"\n{'':24}{'Transformer':>12}{'RNN':>12}")
for label, key, form in (
    ("parameters", "parameters", ",.0f"),
    ("processor seconds", "cpu_seconds", ",.0f"),
    ("epochs", "epochs", ".1f"),
    ("validation BLEU, beam", "validation_bleu", ".1f"),
    ("test BLEU, greedy", "greedy_bleu", ".1f"),
    ("test BLEU, beam", "bleu", ".1f"),
):
    print(f"{label:24}{metrics[key]:12{form}}{metrics['baseline_' + key]:12{form}}")
low, high = metrics["gain_low"], metrics["gain_high"]
print(f"\nTransformer minus RNN, 95% paired interval: {low:+.1f} to {high:+.1f}")
print(record["settings"]["signature"])

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2)
bands = [f"{row['tokens']}\n({row['sentences']})" for row in details["by_length"]]
for name, label in (("transformer", "Transformer"), ("recurrent", "RNN")):
    stops = details["curves"][name]
    scores = [stop["validation_bleu"] for stop in stops]
    left.plot([stop["minutes"] for stop in stops], scores, "o-", ms=4, label=label)
    right.plot(bands, [row[name] for row in details["by_length"]], "o-", ms=4)
left.set(xlabel="processor minutes", ylabel="validation BLEU, greedy", xlim=(0, None))
right.set(xlabel="German tokens (sentences)", ylabel="test BLEU, beam")
left.legend()
plots.show("BLEU of the Transformer and the RNN, by training time and by length.")

# %% [markdown]
# *The RNN learns faster at first, and the Transformer catches up at about half time. Both find the longest sentences much the hardest.*
#
# After 20 minutes the Transformer scores a little over 41 on the 2016 test set, and the RNN about 40. The paired interval of [chapter 12](12_bleu.ipynb) lies above 0, though not by much, and on the validation pairs the two are almost level. So the Transformer is a little ahead, with fewer
# parameters and fewer epochs. Its lead is largest on the longest sentences, as the start of this chapter would predict. But there are only 52 of those, and the RNN wins the band before them, so we can't claim a trend.
#
# Here are the first four test sentences.

# %%
for sample in details["samples"][:4]:
    for name, sentence in sample.items():
        print(fill(f"{name:12}{sentence}", 86, subsequent_indent=" " * 12))
    print()

# %% [markdown]
# Both write mostly fluent English, and both can be fluently wrong. In the second sentence they meet "saftig-grünes Gras", lush green grass, and put a second fence in its place. In the third and fourth, the RNN keeps words that the Transformer loses. A point of BLEU doesn't show in a handful of sentences.
#
# ### What this does and doesn't show
#
# - **It is one seed and one design of each kind.** The interval covers the choice of test sentences, and not the luck of training, which in chapter 12 was worth several points.
# - **The curves don't show what a shorter run would reach.** Their early points were taken while the learning rate was still high. Our small model above, whose rate had fallen to 0, beats the Transformer's first two points after only two epochs.
# - **One core hides the Transformer's main advantage.** It can work on all positions at once, which pays on a GPU with thousands of cores. Here every multiplication waits its turn, and the RNN got through more epochs.
# - **Multi30k is small, and its sentences are short and alike.** Few words have far to travel. Scores on news or on your own text will be much lower.
#
# For scale, the Transformer in Ben Trevett's [pytorch-seq2seq](https://github.com/bentrevett/pytorch-seq2seq) tutorials (see their `legacy` folder) is twice as wide as ours, and is published with 36.5 on this test set. That figure was not scored by sacreBLEU, so it is only roughly comparable, and
# our RNN passes it too.
#
# To train one on your own sentences, add an option to chapter 11's command: `seqbook translate train PAIRS --out MODEL --model transformer`.
#
# ## Translation research since
#
# The original Transformer, trained on millions of pairs, beat the best English to German results of its day by over 2 BLEU, at a fraction of their training cost. Its layers have changed little since, while models and their training sets have grown enormously.
#
# - **How much was the architecture?** Chen and others (2018) gave an LSTM translator the Transformer's other ideas, such as heads, layer normalisation and label smoothing, and it came out slightly ahead. The Transformer's lasting advantage is that it trains on all positions at once.
# - **Text without translations.** There is far more English than there are pairs. In **back-translation** (Sennrich, Haddow and Birch, 2016b), a reverse model turns real English into imperfect German, and those pairs join the training set. mBART (Liu and others, 2020) first learns to repair
#   damaged text in many languages, which helps most where pairs are scarce. Chapter 15 meets its English parent, BART.
# - **Many languages in one model.** With shared subwords and a token that names the target language, one model can serve many pairs, and the rare ones gain from the common. NLLB (2022) covers 200 languages.
# - **Faster decoding.** Training is parallel, but writing is still a token at a time. Models that write all tokens at once have tended to lose quality. Kasai and others (2021) got a similar speed, with better translations, from a deep encoder and a decoder of one layer.
# - **Language models as translators.** A large Transformer with only a decoder, as in ChatGPT, translates when it is asked to, with the source as the beginning of its text. In the WMT evaluation of 2024, human judges ranked such models in the top group for most language pairs (Kocmi and others, 2024).
#
# Languages with little text, whole documents, and fluent sentences that say something the source didn't are all still open problems.
#
# ## Check yourself
#
# **1.** A layer has $H = 128$ and $A = 4$. By what do we divide the scores? What changes if we use 8 heads?
#
# <details><summary>Answer</summary>
#
# By $\sqrt{32}$, the root of one head's width, since each dot product has 32 terms. With 8 heads we divide by $\sqrt{16}$, and there are twice as many tables of weights. The number of parameters stays the same.
#
# </details>
#
# **2.** You remove the positions from the encoder only, and shuffle the words of a source. What happens to its translation?
#
# <details><summary>Answer</summary>
#
# Nothing. The encoder's outputs are shuffled in the same way, and cross-attention takes a weighted sum of them, in which order plays no part. The model sees a bag of words.
#
# </details>
#
# **3.** Why can't we use a cache to add one more word to a source that has been encoded?
#
# <details><summary>Answer</summary>
#
# The encoder has no causal mask. The earlier words would attend to the new one, so their vectors would change, and with them their keys and values in every layer above the first.
#
# </details>
#
# **4.** A decoder has 3 layers of width 128, and has read 100 tokens. How many numbers does it keep about them? How many would an LSTM of that size keep?
#
# <details><summary>Answer</summary>
#
# A key and a value for each token in each layer: $2 \times 3 \times 100 \times 128 = 76{,}800$, and more with every token. The LSTM keeps $h$ and $c$ for each layer, 768 numbers, at any length. The Transformer has no bottleneck, and pays for that in memory.
#
# </details>
#
# ## Summary
#
# - Self-attention joins every pair of positions in one step. Dividing the scores by $\sqrt{d}$ keeps the softmax from starting out certain.
# - Several heads fetch several things at once, for no more parameters.
# - Attention knows nothing of order, so we add positions to the embeddings.
# - A layer is attention and a feed-forward network, each on a branch of a skip path. Ours normalises before each sublayer, and the original after.
# - The causal mask stops the decoder from copying its answer, and makes an exact cache possible. The positions must carry on from the cache.
# - Subwords spell any word from a small vocabulary.
# - On Multi30k, at equal time on one core, the Transformer ended about a point of BLEU ahead of a recurrent translator with attention.
#
# ## Further reading
#
# - Vaswani and others (2017), [Attention Is All You Need](https://arxiv.org/abs/1706.03762).
# - Xiong and others (2020), [On Layer Normalization in the Transformer Architecture](https://arxiv.org/abs/2002.04745). Pre-norm against post-norm.
# - Voita, Talbot, Moiseev, Sennrich and Titov (2019), [Analyzing Multi-Head Self-Attention](https://arxiv.org/abs/1905.09418).
# - Sennrich, Haddow and Birch (2016a), [Neural Machine Translation of Rare Words with Subword Units](https://arxiv.org/abs/1508.07909), and Kudo and Richardson (2018), [SentencePiece](https://arxiv.org/abs/1808.06226).
# - Elliott, Frank, Sima'an and Specia (2016), [Multi30K: Multilingual English-German Image Descriptions](https://arxiv.org/abs/1605.00459).
# - Chen and others (2018), [The Best of Both Worlds](https://arxiv.org/abs/1804.09849), and Kasai, Pappas, Peng, Cross and Smith (2021), [Deep Encoder, Shallow Decoder](https://arxiv.org/abs/2006.10369).
# - Sennrich, Haddow and Birch (2016b), [Improving Neural Machine Translation Models with Monolingual Data](https://arxiv.org/abs/1511.06709), and Liu and others (2020), [Multilingual Denoising Pre-training for Neural Machine Translation](https://arxiv.org/abs/2001.08210).
# - NLLB Team (2022), [No Language Left Behind](https://arxiv.org/abs/2207.04672), and Kocmi and others (2024), [Findings of the WMT24 General Machine Translation Shared Task](https://aclanthology.org/2024.wmt-1.1/).
#
# ## Assignment
#
# In [assignment 13](../exercises/13_transformer/13_transformer.ipynb) you build the parts that later models put in place of these: a sliding window, heads that share their keys, rotary positions and a cache that forgets. You also write post-norm and another rule for merges, and train a translator
# that has only one stack.
