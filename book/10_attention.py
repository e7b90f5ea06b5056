# %% [markdown]
# # 10. Attention
#
# The encoder of [chapter 9](09_seq2seq.ipynb) hands the decoder one state. That state has the same size whether the
# source has three tokens or three hundred, and whatever is not in it is lost. It is like translating a page by reading
# it once, shutting the book, and writing from memory.
#
# In this chapter we measure what that costs, and then let the decoder keep the book open. The mechanism, **attention**,
# takes three lines of code, and the rest of this book is built on it.
#
# ## The bottleneck
#
# To test memory and nothing else, we take the easiest task there is: copy a string of 2 to 24 random letters. No
# letter can be guessed from the others, so each one has to pass through the state. We give the model both of chapter 9's aids,
# a reversed source and a peeky decoder.

# %%
import copy
import math
import random
import string
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from seqbook import dates, plots
from seqbook.dates import CHARACTERS  # a Vocabulary of letters, digits and punctuation
from seqbook.heatmaps import draw_alignment
from seqbook.lm.stacked import variational_dropout
from seqbook.results import load_result
from seqbook.seq2seq import model as library
from seqbook.seq2seq.batches import Example, pad, shift_right
from seqbook.seq2seq.search import greedy
from seqbook.seq2seq.training import Recipe, train
from seqbook.seq2seq.vocabulary import EOS, PAD

V = len(CHARACTERS)


# %% tags=["twin:seqbook.experiments.attention_ablation"]
def draw_copies(count: int, shortest: int, longest: int, seed: int) -> list[Example]:
    """The target is a string of random letters, and the source is its reverse."""
    rng = random.Random(seed)
    lengths = [rng.randint(shortest, longest) for _ in range(count)]
    words = [rng.choices(string.ascii_lowercase, k=length) for length in lengths]
    return [(CHARACTERS.encode(w[::-1]), CHARACTERS.encode(w)) for w in words]


def accuracy(model: nn.Module, examples: list[Example]) -> float:
    """The share of whole answers that greedy decoding gets right."""
    sources, targets = zip(*examples, strict=True)
    written = greedy(model, pad(sources), max(map(len, targets)))
    return fmean([*w, EOS] == t for w, t in zip(written, targets, strict=True))


# %% [markdown]
# We train two sizes of model, each for one pass over the same strings. `by_length` fills each batch with strings of nearly the same length, which
# saves time on padding. The test strings are new ones, and we take out any that were also drawn for training.

# %%
copies = draw_copies(25_600, 2, 24, seed=0)
known = {tuple(target) for _, target in copies}
tests = {
    n: [pair for pair in draw_copies(200, n, n, seed=n) if tuple(pair[1]) not in known]
    for n in range(4, 33, 2)
}


def learn_to_copy(model: nn.Module) -> dict[int, float]:
    train(model, copies, Recipe(epochs=1, batch_size=32, muon=True, by_length=True))
    return {length: accuracy(model, examples) for length, examples in tests.items()}


curves = {}
for size in (64, 128):
    torch.manual_seed(0)
    plain = library.EncoderDecoder(library.Design(hidden_size=size, peeky=True), V, V)
    curves[f"one state, H = {size}"] = learn_to_copy(plain)

for length in (6, 12, 18, 24):
    source, target = tests[length][0]
    written = greedy(plain, pad([source]), 30)[0]  # by the larger model
    print("string", "".join(CHARACTERS.decode(target[:-1])))
    print("copy  ", "".join(CHARACTERS.decode(written)), "\n")


# %% tags=["hide-input"]
def plot_curves() -> None:
    _, ax = plots.figure()
    ax.axvspan(24, 33, color=plots.GREY, alpha=0.12, linewidth=0)
    ax.text(28.5, 104, "longer than in training", ha="center", color=plots.GREY)
    for name, curve in curves.items():
        ax.plot(list(curve), [100 * p for p in curve.values()], "o-", ms=4, label=name)
    ax.set(xlabel="letters in the string", ylabel="strings copied exactly (%)")
    ax.set(xlim=(3, 33), ylim=(-4, 112), xticks=range(4, 33, 4))
    ax.figure.legend(loc="outside upper center", ncols=3)


plot_curves()
plots.show("Without attention, the share of exact copies falls to zero with length.")

# %% [markdown]
# *Both models copy short strings. By 16 letters they get next to none right, although they were trained on strings of up to 24.*
#
# The printed copies show how the failure looks. They begin well, and go on with roughly the right letters in the wrong order. Doubling the state, which more than triples the number of weights in the LSTMs, buys only a letter or two.
#
# The limit is not that 128 floating-point numbers could never hold 24 letters. The model has to *learn* a way of packing them in and getting them out in order, and each further letter makes that harder. Longer training would move the curves to the right, but the source can always grow and the state can't.
#
# This is the **bottleneck**. Cho and his colleagues (2014) found it in translation, where the quality of such models fell
# quickly as the sentences grew longer.
#
# ## Looking back at the source
#
# The encoder has a state after *every* source token, and so far we have thrown away all but the last. Let us keep them. We call them the
# **memory**, $m_1, \dots, m_S$. A longer source now has a larger memory.
#
# To write one letter, the decoder needs one part of that memory. It could pick a position, but a pick has no gradient: nudge the weights,
# and either the same position is picked or the choice jumps. So it takes *a little of every position*, in proportions that it can learn.
#
# Say that the decoder's state is $h_t = [2, 1]$, and the memory holds $[1, 0]$, $[0, 1]$ and $[-1, 1]$.
#
# 1. **Score** each position by its dot product with $h_t$. That gives 2, 1 and −1.
# 2. Turn the scores into **weights** with a softmax: about 0.71, 0.26 and 0.04. Unlike a layer's weights, these are not parameters.
# 3. Add up the memory with those weights. The result, about $[0.67, 0.29]$, is the **context vector**, or context for short.
#
# ![The decoder's state is compared with three memory vectors, which gives the scores 2, 1 and minus 1. A softmax turns them into weights. Each weight multiplies its memory vector, and the products are added to make the context.](figures/10_attention_lookup.svg)
#
# *The memory is used twice: at the bottom to decide where to look, and at the top as the thing that is fetched.*
#
# In symbols, for target step $t$ and source position $s$:
#
# $$
# e_{ts} = \operatorname{score}(h_t, m_s), \qquad
# \alpha_{ts} = \frac{\exp e_{ts}}{\sum_{s'=1}^{S} \exp e_{ts'}}, \qquad
# \bar m_t = \sum_{s=1}^{S} \alpha_{ts}\, m_s
# $$
#
# The context $\bar m_t$ is a weighted mean of the **encoder's states**, not of the scores. So it has $H$ numbers however long the source is,
# and the decoder gets a new one at each step.

# %%
h = torch.tensor([2.0, 1.0])  # [H]
memory = torch.tensor([[1.0, 0.0], [0.0, 1.0], [-1.0, 1.0]])  # [S, H]

scores = memory @ h  # [S]
weights = scores.softmax(dim=0)  # [S]
context = weights @ memory  # [H]
print("scores ", scores, "\nweights", weights, "\ncontext", context)

# %% [markdown]
# Think of a Python dictionary with soft matching. The decoder's state is the **query**. It is compared with a **key** for each position, and what comes back is a
# blend of their **values**. Here $m_s$ serves as both key and value.
#
# Nobody tells the model where to look. If more of $m_s$ in the context would lower the loss, the gradient raises $e_{ts}$. The gradient also gains
# a short cut: it goes from the loss at step $t$ straight to $m_s$, multiplied by $\alpha_{ts}$, and needn't pass through all the recurrent steps between them.
#
# ### Three scores
#
# | Name | $\operatorname{score}(h, m)$ | Parameters | From |
# |---|---|---|---|
# | dot | $h \cdot m$ | none | Luong, Pham and Manning (2015) |
# | general | $(h W) \cdot m$ | $W$ `[H, H]` | the same paper |
# | additive | $\tanh(h W_q + m W_k + b) \cdot v$ | $W_q$ and $W_k$ `[H, H]`, $b$ and $v$ `[H]` | Bahdanau, Cho and Bengio (2015) |
#
# The **dot** score makes the encoder and decoder agree on what each feature means. The **general** score lets $W$ convert from one to the other. The
# **additive** score, which came first, is a small network with one hidden layer. Its $\tanh$ is essential. Without it, the part that comes from $h$ would add the same number
# to every position's score, the softmax would cancel it, and every step would look at the same place.
#
# In code we score all $T$ steps against all $S$ positions at once. For the first two scores that is one matrix product. The additive one needs a
# hidden vector for every pair, `[B, T, S, H]`, but at least $m W_k + b$ can be worked out once for each source. We come to the mask in a moment.


# %% tags=["twin:seqbook.seq2seq.attention"]
class Attention(nn.Module):
    """`score` is "dot", "general" or "additive"."""

    def __init__(self, score: str, size: int) -> None:
        super().__init__()
        self.score = score
        if score != "dot":
            self.query = nn.Linear(size, size, bias=False)
        if score == "additive":
            self.key = nn.Linear(size, size)
            self.v = nn.Linear(size, 1, bias=False)

    def keys(self, memory: Tensor) -> Tensor:
        """The part of the scores that is the same at every step, [B, S, H]."""
        return self.key(memory) if self.score == "additive" else memory

    def forward(
        self, h: Tensor, keys: Tensor, memory: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The context [B, T, H] and weights [B, T, S] for decoder states [B, T, H]."""
        queries = h if self.score == "dot" else self.query(h)
        if self.score == "additive":
            pairs = queries[:, :, None] + keys[:, None]  # [B, T, S, H]
            scores = self.v(torch.tanh(pairs)).squeeze(-1)
        else:
            scores = queries @ keys.transpose(1, 2)  # [B, T, S]
        weights = scores.masked_fill(~mask[:, None], -math.inf).softmax(dim=-1)
        return weights @ memory, weights


# %% [markdown]
# Shapes are easy to get wrong here, so we compare it with the table's formulas, written out for one pair at a time. Every axis has a size of its own, which makes a
# wrong axis an error and not a silent bug. PyTorch has the dot score built in. By default it divides the scores by $\sqrt{H}$, for a reason that
# chapter 13 explains, and `scale=1` turns that off.

# %%
torch.manual_seed(0)
B, T, S, H = 2, 3, 5, 4
h, memory = torch.randn(B, T, H), torch.randn(B, S, H)
mask = torch.arange(S) < torch.tensor([[5], [3]])  # the second source has 3 tokens
formulas = {
    "additive": lambda a, h, m: torch.tanh(a.query(h) + a.key(m)) @ a.v.weight[0],
    "general": lambda a, h, m: a.query(h) @ m,
    "dot": lambda a, h, m: h @ m,
}
for name, score in formulas.items():
    attention = Attention(name, H)
    context, _ = attention(h, attention.keys(memory), memory, mask)
    for t in range(T):
        real = memory[1, :3]
        alpha = torch.stack([score(attention, h[1, t], m) for m in real]).softmax(dim=0)
        torch.testing.assert_close(context[1, t], alpha @ real)

built_in = F.scaled_dot_product_attention(h, memory, memory, mask[:, None], scale=1)
torch.testing.assert_close(context, built_in)
print("All three agree with their formulas, and the dot score with PyTorch's.")

# %% [markdown]
# ### Masks
#
# Padding must get no weight, or a sentence's translation would depend on which others share its batch. There are two tempting ways to get this wrong. Here
# are two real positions and two of padding:

# %%
scores = torch.tensor([-1.0, -2.0, 0.5, 0.5])
real = torch.tensor([True, True, False, False])
attempts = {
    "the source alone": scores[:2].softmax(dim=0),
    "scores set to 0": (scores * real).softmax(dim=0),
    "weights set to 0": scores.softmax(dim=0) * real,
    "scores set to -inf": scores.masked_fill(~real, -math.inf).softmax(dim=0),
}
for name, weights in attempts.items():
    print(f"{name:20}", *(f"{weight:.2f}" for weight in weights))

# %% [markdown]
# A score of 0 is an ordinary score, and here it beats both real ones. Erasing weights after the softmax is too late, as the padding has already taken its share. Only
# $-\infty$ *before* the softmax gives the answer of the source alone, because $e^{-\infty} = 0$. A source with no real position would give $0/0$, but ours always end with `<eos>`.
#
# ## A better memory
#
# ### Reading in both directions
#
# We would like $m_s$ to say what token $s$ means, and that often depends on what follows. Later in this chapter, the `3` of `3/4/1998` is a month and the `3` of
# `3.4.1998` is a day. An encoder that reads from the left has the same $m_1$ for both.
#
# A **bidirectional** layer is two recurrent layers with separate weights. One reads rightwards and the other leftwards, and $m_s$ is their two states at position $s$, joined.
# We give each $H / 2$ units, so that $m_s$ still has $H$ numbers. From here on the equations leave out the cell state.
#
# $$
# \overrightarrow{h}_s = \operatorname{LSTM}(x_s, \overrightarrow{h}_{s-1}), \qquad
# \overleftarrow{h}_s = \operatorname{LSTM}'(x_s, \overleftarrow{h}_{s+1}), \qquad
# m_s = [\overrightarrow{h}_s, \overleftarrow{h}_s]
# $$
#
# ![Four tokens are read by a rightward layer and by a leftward layer, and the two states at each position are joined. The rightward layer finishes at the last real token and the leftward layer at the first. The padding is not read.](figures/10_attention_directions.svg)
#
# *Each memory vector has seen the whole source. The two layers finish at opposite ends.*
#
# [Chapter 7](07_generation.ipynb) warned that such a layer sees the answer in a language model. That holds for the decoder too. The encoder is safe, as the whole source is
# known before we write anything.
#
# The diagram shows two traps. The leftward layer must *start* at the last real token, so padding would spoil every one of its states, and no mask on the scores could mend that. And it *finishes* at
# position 1, so the last memory vector is not a summary of the source. Packing, from chapter 9, deals with both. `run_layer` does the packing, and gives LSTMs and GRUs one form of state.

# %% tags=["twin:seqbook.seq2seq.stack"]
CELLS = {"gru": nn.GRU, "lstm": nn.LSTM}
LayerState = tuple[Tensor, ...]  # (h, c) for an LSTM and (h,) for a GRU, each [B, H]


def run_layer(
    layer: nn.Module, x: Tensor, start: LayerState | None, mask: Tensor | None
) -> tuple[Tensor, LayerState]:
    """The outputs [B, T, H], and each row's state after its last real token."""
    state: Any = None if start is None else [part[None] for part in start]
    if state and isinstance(layer, nn.GRU):
        state = state[0]
    if mask is None or mask.all():  # packing is slow, and only padding needs it
        h, state = layer(x, state)
    else:
        lengths = mask.sum(dim=1).cpu()
        packed = pack_padded_sequence(x, lengths, True, enforce_sorted=False)
        packed, state = layer(packed, state)
        h, _ = pad_packed_sequence(packed, True, total_length=x.shape[1])
    parts = [state] if isinstance(layer, nn.GRU) else state
    return h, tuple(torch.cat(list(part), dim=-1) for part in parts)  # join directions


# %% [markdown]
# We check it against two ordinary layers that read the short source alone, and measure what happens without packing.

# %%
both = nn.LSTM(H, H // 2, batch_first=True, bidirectional=True)
rightward, leftward = (nn.LSTM(H, H // 2, batch_first=True) for _ in range(2))
for layer, values in zip((rightward, leftward), both.all_weights, strict=True):
    layer.load_state_dict(dict(zip(layer.state_dict(), values, strict=True)))

x = torch.randn(B, S, H)
alone = x[1:, :3]  # the second source, without its padding
right = rightward(alone)[0][0]  # [3, H/2]
left = leftward(alone.flip(1))[0][0].flip(0)  # [3, H/2]: reverse, read, reverse back

memory, (last_h, _) = run_layer(both, x, None, mask)
torch.testing.assert_close(memory[1, :3], torch.cat([right, left], dim=1))
torch.testing.assert_close(last_h[1], torch.cat([right[-1], left[0]]))
right_error, left_error = (both(x)[0] - memory)[1, :3].abs().chunk(2, dim=1)
print("They agree. Without packing, the largest errors at real positions are")
print(f"rightward {right_error.max():.3f}, leftward {left_error.max():.3f}")

# %% [markdown]
# ### Deep stacks and skip connections
#
# We can also stack layers, as in chapter 7. But a gradient that goes down through many layers is multiplied by a factor at each, as it was at each time step in
# [chapter 4](04_rnn.ipynb). The LSTM's cell state protects the path through time, and nothing yet protects the path through depth.
#
# The cure is much the same: a lane on which things are only added. With a **skip connection**, also called a *residual* connection (He and others, 2016), a layer's output is added to its input:
#
# $$
# x^{(l)}_s = x^{(l-1)}_s + h^{(l)}_s
# $$
#
# ![A straight path runs from the input to the top of a stack. Three LSTM layers each branch off the path and add their output back to it.](figures/10_attention_skips.svg)
#
# *One position of a stack, drawn on its side. Each layer adds a correction to what is already on the orange path.*
#
# An addition passes its gradient on unchanged, so the loss reaches the bottom layer whatever the others do. The two vectors must have the same size, so a
# first layer whose input has another size goes without.


# %% tags=["twin:seqbook.seq2seq.stack"]
class Stack(nn.Module):
    """With `bidirectional`, each direction has half of the `size` units."""

    def __init__(
        self,
        cell: str,
        inputs: int,
        size: int,
        layers: int,
        bidirectional: bool = False,
        skip: bool = False,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        units = size // 2 if bidirectional else size
        self.layers = nn.ModuleList(
            CELLS[cell](width, units, batch_first=True, bidirectional=bidirectional)
            for width in [inputs] + [size] * (layers - 1)
        )
        self.skip, self.dropout = skip, dropout

    def forward(
        self,
        x: Tensor,
        starts: tuple[LayerState, ...] | None = None,
        mask: Tensor | None = None,
    ) -> tuple[Tensor, tuple[LayerState, ...]]:
        states = []
        for index, layer in enumerate(self.layers):
            start = starts[index] if starts else None
            thinned = variational_dropout(x, self.dropout, self.training)
            h, state = run_layer(layer, thinned, start, mask)
            x = x + h if self.skip and x.shape == h.shape else h
            states.append(state)
        return x, tuple(states)


# %% [markdown]
# Let us send a gradient of length 1 into the top of an untrained stack, and see how much of it reaches the input.

# %%
torch.manual_seed(0)
x = torch.randn(8, 20, 64, requires_grad=True)
grad_top = torch.randn(8, 20, 64)
grad_top /= grad_top.norm()
print("layers  no skips  with skips")
for L in (1, 2, 4, 8):
    tops = [Stack("lstm", 64, 64, L, skip=skip)(x)[0] for skip in (False, True)]
    sizes = [torch.autograd.grad(top, x, grad_top)[0].norm() for top in tops]
    print(f"{L:6}{sizes[0]:10.5f}{sizes[1]:12.2f}")

# %% [markdown]
# Without skips, each layer passes on only about a quarter of the gradient, or less, and after eight there is almost none. With skips it arrives whole. That is at the start of training, and we will measure later what it means for the end.
#
# ## Where the context goes
#
# The decoder has to do something with the context, and there are two usual places for it.
#
# **Look after the step** (Luong and colleagues). The LSTM runs as before. Its new state is the query, and the context joins that state on its way to the output layer:
#
# $$
# h_t = \operatorname{LSTM}(x_t, h_{t-1}), \qquad \bar m_t = \operatorname{attend}(h_t)
# $$
#
# **Look first** (Bahdanau and colleagues). The old state is the query, and the context is fed into the next step, beside the embedding $x_t$ of the previous token:
#
# $$
# \bar m_t = \operatorname{attend}(h_{t-1}), \qquad h_t = \operatorname{LSTM}([x_t, \bar m_t], h_{t-1})
# $$
#
# Either way, a small layer that we call `mix` combines the two vectors, and the logits follow. $W_u$ is `[2H, E]` and $W_z$ is `[E, V]`:
#
# $$
# u_t = \tanh([h_t, \bar m_t]\, W_u + b_u), \qquad z_t = u_t W_z + b_z
# $$
#
# ![Two decoder steps side by side. On the left, the LSTM's new state queries the attention, and the context goes only to the output. On the right, the old state queries the attention, and the context goes both into the LSTM and to the output.](figures/10_attention_placements.svg)
#
# *On the left no arrow leads from the attention into the LSTM. On the right one does.*
#
# That arrow is a trade. When the decoder looks first, its state can remember what it has already fetched. But its query is made before it has read the previous token, and each step
# must wait for the attention of the step before, so we need a Python loop. When it looks after, teacher forcing lets `nn.LSTM` run all the steps in one call. Any score goes with either placement.
#
# The decoder's state now has several parts, which we keep in a named tuple.


# %% tags=["twin:seqbook.seq2seq.model"]
class State(NamedTuple):
    """Everything that the decoder knows. Each tensor has one row a sentence."""

    memory: Tensor  # the encoder's outputs, [B, S, H]
    keys: Tensor  # what the attention compares with, [B, S, H]
    mask: Tensor  # [B, S]
    summary: Tensor  # the encoder's last h, [B, 1, H]
    layers: tuple[LayerState, ...]
    weights: Tensor | None = None  # of the attention in the last call, [B, T, S]


# %% tags=["twin:seqbook.seq2seq.model"]
def look_after(
    decoder: Stack, attention: Attention, x: Tensor, state: State
) -> tuple[Tensor, State]:
    """All steps at once: the new h asks, and only the output layer sees the context."""
    h, layers = decoder(x, state.layers)  # [B, T, H]
    context, weights = attention(h, state.keys, state.memory, state.mask)
    state = state._replace(layers=layers, weights=weights)
    return torch.cat([h, context], dim=-1), state  # [B, T, 2H]


def look_first(
    decoder: Stack, attention: Attention, x: Tensor, state: State
) -> tuple[Tensor, State]:
    """A step at a time: the old h asks, and the context is an input of the step."""
    layers, seen, weights = state.layers, [], []
    for x_t in x.split(1, dim=1):  # [B, 1, E]
        old_h = layers[-1][0][:, None]  # [B, 1, H]
        context, weights_t = attention(old_h, state.keys, state.memory, state.mask)
        h, layers = decoder(torch.cat([x_t, context], dim=-1), layers)
        seen.append(torch.cat([h, context], dim=-1))
        weights.append(weights_t)
    state = state._replace(layers=layers, weights=torch.cat(weights, dim=1))
    return torch.cat(seen, dim=1), state  # [B, T, 2H]


# %% [markdown]
# ## The whole model
#
# Here is the model that we have been importing from the library, in full. `Design` lists its options. Dropout and tying are those of chapter 7, and they stay off until we translate in
# chapter 11, as do the last two options.


# %% tags=["twin:seqbook.seq2seq.model"]
@dataclass(frozen=True)
class Design:
    cell: Literal["lstm", "gru"] = "lstm"
    embedding_size: int = 32
    hidden_size: int = 128
    encoder_layers: int = 1
    decoder_layers: int = 1  # they start from the states of the encoder's top layers
    bidirectional: bool = False  # the encoder only
    skip: bool = False  # add each layer's input to its output, where the sizes agree
    peeky: bool = False  # show the encoder's summary to every decoder step
    attention: Literal["none", "dot", "general", "additive"] = "none"
    placement: Literal["output", "input"] = "output"  # where the context goes in
    dropout: float = 0.0
    tied: bool = False  # the output layer shares the target embedding's table
    layer_norm: bool = False  # in place of the tanh before the output layer
    embedding_std: float = 1.0  # the size of the embeddings' first values

    def __post_init__(self) -> None:
        if self.decoder_layers > self.encoder_layers:
            raise ValueError("Each decoder layer needs an encoder layer to start from.")


# %% [markdown]
# The constructor works out how wide each layer's input is. In its sums, `True` counts as 1 and `False` as 0. The methods are chapter 9's: `encode` reads the source once, and
# `decode` carries on from a state for any number of tokens. So `train` and `greedy` work unchanged.


# %% tags=["twin:seqbook.seq2seq.model"]
class EncoderDecoder(nn.Module):
    def __init__(self, design: Design, source_size: int, target_size: int) -> None:
        super().__init__()
        self.design = d = design
        E, H, attends = d.embedding_size, d.hidden_size, d.attention != "none"
        self.source_embedding = nn.Embedding(source_size, E)
        self.target_embedding = nn.Embedding(target_size, E)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=d.embedding_std)
        self.encoder = Stack(
            d.cell,
            E,
            H,
            d.encoder_layers,
            d.bidirectional,
            d.skip,
            d.dropout,
        )
        inputs = E + H * d.peeky + H * (attends and d.placement == "input")
        self.decoder = Stack(
            d.cell,
            inputs,
            H,
            d.decoder_layers,
            False,  # the tokens to its right are the ones that it has to predict
            d.skip,
            d.dropout,
        )
        self.attention = Attention(d.attention, H) if attends else None
        width = H + H * attends + H * d.peeky
        self.mix: nn.Module = nn.Identity()
        if attends or d.tied:
            squash = nn.LayerNorm(E) if d.layer_norm else nn.Tanh()
            self.mix, width = nn.Sequential(nn.Linear(width, E), squash), E
        self.output = nn.Linear(width, target_size)
        if d.tied:
            self.output.weight = self.target_embedding.weight

    def encode(self, source: Tensor) -> State:
        mask = source != PAD
        memory, layers = self.encoder(self.source_embedding(source), mask=mask)
        keys = self.attention.keys(memory) if self.attention else memory
        summary, starts = layers[-1][0][:, None], layers[-self.design.decoder_layers :]
        return State(memory, keys, mask, summary, starts)

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Reads tokens [B, T]. Returns what `self.output` turns into logits."""
        d = self.design
        peek = [state.summary.expand(-1, tokens.shape[1], -1)] if d.peeky else []
        x = torch.cat([self.target_embedding(tokens), *peek], dim=-1)
        if self.attention:
            look = look_first if d.placement == "input" else look_after
            seen, state = look(self.decoder, self.attention, x, state)
        else:
            seen, layers = self.decoder(x, state.layers)
            state = state._replace(layers=layers)
        seen = torch.cat([seen, *peek], dim=-1)
        return self.mix(variational_dropout(seen, d.dropout, self.training)), state

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The logits [B, T, V] of each target token, given the true ones before it."""
        features, _ = self.decode(shift_right(target), self.encode(source))
        return self.output(features)


# %% [markdown]
# One layer in it is new. **Layer normalisation** (Ba, Kiros and Hinton, 2016) shifts and scales a vector so that its entries have a mean of 0 and a variance of 1. It then multiplies each entry by a learned
# gain, which starts at 1, and adds a learned bias, which starts at 0. Like the $\tanh$ that it can replace, it keeps $u_t$ at a steady size, but it has no flat ends where the gradient dies.
# Each vector is treated alone, so padding and the rest of the batch have no effect on it.

# %%
u = torch.tensor([[1.0, 2.0, 6.0], [100.0, 200.0, 600.0]])
centred = u - u.mean(dim=-1, keepdim=True)
by_hand = centred / (centred.square().mean(dim=-1, keepdim=True) + 1e-5).sqrt()
torch.testing.assert_close(by_hand, nn.LayerNorm(3)(u))
print(by_hand)

# %% [markdown]
# A model with this many parts can be wrong and still train. So we run chapter 9's three tests, which need no training.

# %%
source, target = pad([[5, 6, 7, 8, EOS], [9, 5, EOS]]), torch.randint(4, V, (2, 4))
changed = torch.cat([target[:, :2], torch.randint(4, V, (2, 2))], dim=1)
deep = {"encoder_layers": 3, "decoder_layers": 2, "bidirectional": True, "skip": True}
for score in ("dot", "general", "additive"):
    for placement in ("output", "input"):
        design = Design(hidden_size=6, attention=score, placement=placement, **deep)
        model = EncoderDecoder(design, V, V)
        logits = model(source, target)  # [B, T, V]
        # 1. Padding changes nothing.
        torch.testing.assert_close(model(source[1:, :3], target[1:]), logits[1:])
        # 2. No step sees the token that it predicts, or any later one.
        torch.testing.assert_close(model(source, changed)[:, :3], logits[:, :3])
        # 3. A step at a time is the same as all at once.
        state = model.encode(source)
        for t, token in enumerate(shift_right(target).split(1, dim=1)):
            features, state = model.decode(token, state)
            torch.testing.assert_close(model.output(features)[:, 0], logits[:, t])
print("All three hold, for each score and each placement.")

# %% [markdown]
# ## The bottleneck again
#
# Back to copying. We take the smaller of our two models, and replace its peeking with the simplest attention. The strings, still reversed, and the training are the same.

# %%
torch.manual_seed(0)
copier = EncoderDecoder(Design(hidden_size=64, attention="dot"), V, V)
curves["attention, H = 64"] = learn_to_copy(copier)
for name, curve in curves.items():
    print(f"{name:20}", *(f"{n} letters: {curve[n]:4.0%}  " for n in (8, 16, 24, 32)))
assert curves["attention, H = 64"][20] > curves["one state, H = 128"][20] + 0.5

# %% tags=["hide-input"]
plot_curves()
plots.show("With attention, most strings of every trained length are copied exactly.")

# %% [markdown]
# *Attention copies most strings of every length that it was trained on. Past those lengths it fails too.*
#
# With half the state of the larger model, it copies nearly every string of 16 letters. Its state no longer has to hold the string, only enough to find its place in it.
#
# The shaded part is a warning. The memory has room for a string of any length, but the model's way of keeping its place was learned on 24 letters at most. Attention removes the bottleneck. It doesn't make a model work on data unlike its training data.
#
# ## Seeing where it looks
#
# For a task with more to see, we **normalise dates**: the model reads a date in one of nine styles and writes it as `YYYY-MM-DD`. It has to reorder the parts, turn names into
# numbers, add zeros and ignore weekdays.

# %%
days = dates.split_days()  # every day from 1950 to 2049, shuffled, in three lists
print({name: len(split) for name, split in days._asdict().items()}, "\n")
for day, style in zip(days.training, dates.STYLES, strict=False):
    print(f"{dates.write(day, style):34}{day.isoformat()}")

# %% [markdown]
# We split the *days* first, and only then write them out. `3 March 1998` and `3/3/1998` are one example in two forms, like the swapped sums of
# [chapter 8](08_addition.ipynb). Compare that with making 50,000 pairs and splitting those:

# %%
careless = dates.draw_pairs([day for split in days for day in split], 50_000)
training = dates.draw_pairs(days.training, 19_200)
test = dates.draw_pairs(days.test, 2000)
for name, seen, held_out in (
    ("by pair", careless[:45_000], careless[45_000:]),
    ("by date", training, test),
):
    answers = {answer for _, answer in seen}
    leak = fmean(answer in answers for _, answer in held_out)
    print(f"split {name}: {leak:.0%} of the test dates are also in training")

# %% [markdown]
# We train a model with a bidirectional encoder and the general score.

# %%
torch.manual_seed(0)
design = Design(hidden_size=64, bidirectional=True, attention="general")
model = EncoderDecoder(design, V, V)
recipe = Recipe(epochs=1, batch_size=32, muon=True, by_length=True)
train(model, dates.encode(training), recipe)
test_accuracy = accuracy(model, dates.encode(test))
print(f"{test_accuracy:.1%} of the test dates are exactly right")
assert test_accuracy > 0.98

# %% [markdown]
# The weights $\alpha_{ts}$ form a table `[T, S]`, called the **alignment**. To get it, we let the model write its answer, and then lead it through that same answer in one call.


# %%
@torch.no_grad()
def align(model: EncoderDecoder, text: str) -> tuple[list[str], list[str], Tensor]:
    source = torch.tensor([CHARACTERS.encode(text)])  # [1, S]
    written = torch.tensor([[*greedy(model, source, 12)[0], EOS]])  # [1, T]
    _, state = model.decode(shift_right(written), model.encode(source))
    return [*text, "<eos>"], CHARACTERS.decode(written[0].tolist()), state.weights[0]


day = next(day for day in days.test if day.month == 9 and day.day > 20)
fig, ax = plots.figure(height=3.3)
image = draw_alignment(ax, *align(model, dates.write(day, dates.STYLES[4])))
fig.colorbar(image, label="weight", shrink=0.7)
plots.show("Attention weights for a long date: first the year, then month, then day.")

# %% [markdown]
# *Each row is one step of the decoder, and its weights add up to 1. The model goes to the year, back to the month, and on to the day. The weekday gets almost nothing.*
#
# We gave it only pairs of strings, and it has found which part of one belongs to which part of the other. The digits of the year and the day are fetched one by one. The month's last digit comes from a single position in its name, whose state can
# speak for the letters around it. A dash needs nothing from the source, but the weights have to add up to 1, so this model parks them on `<eos>`.
#
# Now two dates that differ only in their punctuation. In our data, slashes put the month first and dots put the day first.

# %%
early = [day for day in days.test if day.month < day.day < 10]
day = next(d for d in early if d.replace(month=d.day, day=d.month) in days.test)
fig, axes = plots.figure(columns=2, height=3.5)
for ax, mark in zip(axes, "/.", strict=True):
    draw_alignment(ax, *align(model, f"{day.month}{mark}{day.day}{mark}{day.year}"))
plots.show("Attention weights for the same numbers, with slashes and with dots.")

# %% [markdown]
# *The digits are in the same places, and the model fetches the first two numbers in opposite orders. Where to look depends on what the source says.*
#
# **Try it:** [move the decoder's attention](interactive/attention.html). At step 4 the model is about to write the last digit of the year. Make it look at each of the other digits
# in turn: does it write what it knows, or what it sees? Then try step 5, where a dash is due. How much does it matter there where the model looks?
#
# A heatmap shows which *states* were fetched, and a state may hold any part of the source. The decoder also starts from the encoder's summary, which no heatmap shows.
# So a picture suggests what the model uses, and only an experiment can confirm it (Jain and Wallace, 2019). Here is one. If we set the general score's $W$ to zero, every score is 0,
# and each step gets the plain mean of the memory. While we are at it, we try some dates from outside the model's experience.

# %%
blurred = copy.deepcopy(model)
nn.init.zeros_(blurred.attention.query.weight)
print(f"With equal weights: {accuracy(blurred, dates.encode(test)):.1%} right\n")
for text in ("14 July 1789", "5 November 2605", "3 march 1998", "30 February 2001"):
    print(f"{text:18}", "".join(align(model, text)[1][:-1]))

# %% [markdown]
# With equal weights the model gets next to nothing right, so it does rely on where it looks.
#
# The odd dates show how little it knows. It has seen only years that begin with 19 or 20, and may copy another century or quietly change it. Whether it still finds the month with a lower-case `m` differs from one training run to the next. And it has no calendar, so it gives February thirty days without complaint.
#
# ## Which options matter?
#
# Given enough training, many designs get nearly every date right, and a table of 100s would tell us nothing. So we compare them on a tight budget: $H = 48$ and 200 steps.
# One task is the dates. The other is copying, with up to 12 letters in training and 8 to 12 in the test. Unless its name says otherwise, a model has one layer on each side, reads in one
# direction, and looks after its step. Each is trained with four seeds. To repeat it, run `seqbook experiment attention_ablation`.

# %%
results = load_result("attention_ablation")["details"]["test_accuracy"]
print(f"{'whole answers':22}", *(f"{task + ': mean (range)':>24}" for task in results))
for name in results["dates"]:
    seeds = [runs[name] for runs in results.values()]
    cells = [f"{fmean(s):.0%} ({min(s):4.0%} to {max(s):4.0%})" for s in seeds]
    print(f"{name:22}", *(f"{cell:>24}" for cell in cells))

# %% tags=["hide-input"]
fig, axes = plots.figure(columns=2, height=3.4, sharey=True)
for ax, (task, runs) in zip(axes, results.items(), strict=True):
    for row, seeds in enumerate(runs.values()):
        percentages = [100 * share for share in seeds]
        ax.plot(percentages, [row] * len(seeds), "o", color=plots.BLUE, ms=5, alpha=0.6)
    ax.set_yticks(range(len(runs)), list(runs))
    ax.grid(axis="y", alpha=0.3)
    ax.set(title=task, xlabel="whole test answers right (%)", xlim=(-4, 104))
axes[0].invert_yaxis()
plots.show("Test accuracy of ten designs on dates and on copying, four seeds each.")

# %% [markdown]
# *A dot for each seed. Trust a difference between two rows only where their dots are clearly apart.*
#
# - **Attention of any kind** is far ahead of none, on both tasks, in the one-layer models.
# - **The score** made no difference that we can see on dates. On copying, the dot score fell well behind when the decoder looked after its step. The general and additive scores can't be told apart.
# - **Looking first** closed that gap for the dot score. For the other two it is ahead by under ten points, and the seeds overlap. It is also slower, because of the loop.
# - **Two directions** helped on both tasks, with fewer weights than one direction of full width. It is the only change that solved the dates.
# - **Four layers without skips** got almost no dates right, and few copies. With skips, the same layers were the best at copying, and on dates no better than one layer.
#
# Why do two directions help so much with dates? We argued earlier that slashes and dots need them. If that is the whole story, a one-way encoder should make its errors in those two styles. Let us train a model of each kind on the same budget, and look at validation dates.

# %%
quick = Recipe(epochs=1, batch_size=32, rate=0.03, muon=True, by_length=True)
rivals = []
for bidirectional in (False, True):
    torch.manual_seed(0)
    design = Design(hidden_size=48, bidirectional=bidirectional, attention="dot")
    rivals.append(EncoderDecoder(design, V, V))
    train(rivals[-1], dates.encode(training[:6400]), quick)

print(f"{'dates in the style of':32}{'one way':>10}{'both ways':>10}")
for style in dates.STYLES:
    pairs = [(dates.write(d, style), d.isoformat()) for d in days.validation[:200]]
    shares = [f"{accuracy(rival, dates.encode(pairs)):10.0%}" for rival in rivals]
    print(f"{pairs[0][0]:32}", *shares, sep="")

# %% [markdown]
# The two numeric styles are the hardest, but the one-way model loses some dates in every style, so our argument is only part of the story. Other characters depend on what follows too: the `2` of `April 2,` must be written as `02`, and the `2` of `April 25,` must not.
#
# ### What this does and doesn't show
#
# These figures measure how *quickly* small models learn two toy tasks, at one learning rate that we didn't tune for each. With more steps the gaps may close, and four layers without skips can be trained, as Google found with the system that we describe below. The models also differ in
# size, and the deep ones have over four times the recurrent weights. The bottleneck curves have one seed each, which is enough only because the gap is so wide.
#
# Both tasks also have a clean alignment, in which a target token comes from one place. Sentences are less tidy, and chapter 11 measures what attention is worth on them.
#
# ## GNMT: the same parts, at scale
#
# In 2016 Google began to replace its translation system, which pieced sentences together from tables of phrases, with a neural one. You can now read the description of **GNMT** (Wu and others, 2016)
# as a list of this chapter's options.
#
# | Part | In GNMT |
# |---|---|
# | Depth | 8 LSTM layers in the encoder and 8 in the decoder |
# | Skip connections | In both stacks. Without them, the authors found that stacks worked well up to 4 layers, barely at 6, and very poorly beyond 8 |
# | Directions | Only the encoder's bottom layer is bidirectional |
# | Score | A network with one hidden layer, like our additive score |
# | Placement | It looks first. The query is the old state of the decoder's *bottom* layer, and the context goes to the layers above too |
#
# Two of those choices are about speed. The layers ran on different GPUs, each starting on a position as soon as the layer below had finished it. A bidirectional layer holds that up until it has read
# the whole sentence, and a query from the top layer would make each decoder step wait for the whole stack. Even so, an English to French model took about six days on 96 GPUs.
#
# GNMT also split rare words into pieces, which we do in chapter 13, and decoded with the beam search of chapter 12. In side-by-side ratings of isolated, simple sentences, it made about 60% fewer errors than the old system.
#
# ## Check yourself
#
# **1.** A batch has $B = 32$, $S = 20$, $T = 15$ and $H = 128$. What are the shapes of the weights and of the context? Along which axis do the weights add up to 1?
#
# <details><summary>Answer</summary>
#
# The weights are `[32, 15, 20]`, and add up to 1 along the last axis, the source. The context is `[32, 15, 128]`. Nothing makes the weights add up to 1 along the target axis: a source token may be used many times, or never.
#
# </details>
#
# **2.** You shuffle the memory vectors of a source, along with their keys and mask. What happens to the context? How, then, can the model know the order of the source?
#
# <details><summary>Answer</summary>
#
# The weights are shuffled in the same way, so their weighted sum is unchanged. Attention by itself knows nothing of order. The order is *inside* the vectors, because a recurrent encoder made each from its neighbour. Chapter 13 removes the recurrence, and has to put the positions back.
#
# </details>
#
# **3.** A classmate starts the decoder from `memory[:, -1]` of a bidirectional encoder, run with packing. What is in that vector?
#
# <details><summary>Answer</summary>
#
# For a source that is shorter than the batch's longest, zeros: that column is padding. For the longest, the rightward half has read everything, but the leftward half has read only `<eos>`. The leftward layer's summary is at the first position.
#
# </details>
#
# **4.** Source and target both become ten times as long. By what factor does the work grow in the LSTMs, and in the attention?
#
# <details><summary>Answer</summary>
#
# By 10 in the LSTMs, which take $S + T$ steps. By 100 in the attention, which scores $T \times S$ pairs. That is the price of removing the bottleneck.
#
# </details>
#
# ## Summary
#
# - One state of a fixed size is a bottleneck. Doubling it hardly moved the length at which copying failed.
# - Attention scores each encoder state against the decoder's state, takes a softmax over the source, and returns the weighted sum of the encoder's states.
# - The score may be dot, general or additive. The context may go to the output layer alone, or into the LSTM's next step too.
# - Padding gets a score of $-\infty$ before the softmax. A bidirectional encoder must not read it at all.
# - Skip connections give the gradient a path through a deep stack. In our short runs, four layers learned little without them.
# - An alignment shows which states the decoder fetched. To learn what the model relies on, change something and measure.
#
# ## Further reading
#
# - Cho, van Merriënboer, Bahdanau and Bengio (2014), [On the Properties of Neural Machine Translation: Encoder-Decoder Approaches](https://arxiv.org/abs/1409.1259). The bottleneck, measured on sentences.
# - Bahdanau, Cho and Bengio (2015), [Neural Machine Translation by Jointly Learning to Align and Translate](https://arxiv.org/abs/1409.0473). Additive attention over a bidirectional encoder, with alignments of English and French.
# - Luong, Pham and Manning (2015), [Effective Approaches to Attention-based Neural Machine Translation](https://arxiv.org/abs/1508.04025). The dot and general scores, and the local windows and input feeding of the assignment.
# - Wu and others (2016), [Google's Neural Machine Translation System](https://arxiv.org/abs/1609.08144).
# - He, Zhang, Ren and Sun (2016), [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385), and Ba, Kiros and Hinton (2016), [Layer Normalization](https://arxiv.org/abs/1607.06450).
# - Jain and Wallace (2019), [Attention is not Explanation](https://arxiv.org/abs/1902.10186). In text classifiers, very different weights can give the same prediction.
#
# ## Assignment
#
# In [assignment 10](../exercises/10_attention/10_attention.ipynb) you write attention that copes with empty sources, a scaled score, a local window and coverage. You then build a bidirectional layer without
# packing, and a third placement, and normalise dates with them.
