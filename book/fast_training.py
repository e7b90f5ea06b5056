# %% [markdown]
# # Training fast on a CPU
#
# The chapters train with the standard methods. The **recorded runs** have to reach a good result in under an hour on a laptop, so some of them use faster ones.
# This appendix explains those methods, and compares each with the standard one on the same model and data. It is optional, and has no assignment.
#
# | Method | What it saves | Read after | Used by `seqbook experiment` |
# |---|---|---|---|
# | [Sampled softmax](#the-sampled-softmax) | Most of the output layer's work | chapter 7 | `ptb`, and our translators |
# | [Two learning rates](#two-learning-rates) | Sometimes steps | chapter 7 | `ptb` |
# | [Muon](#muon) | Steps | chapter 9 | `addition`, `addition_ablation`, `attention_ablation`, and our translators |
# | [An easier format](#an-easier-format-for-the-task) | Steps | chapter 9 | `addition` |
# | [Length bucketing](#length-bucketing) | Work on padding | chapter 10 | `attention_ablation`, and our translators |
# | [Blocks of pairs](#word2vec-in-blocks) | Reading from memory | chapter 3 | `word2vec` |
#
# ## Measure first
#
# Before you make anything faster, find out where the time goes. We measure **processor time** on one thread. Unlike the time on a clock, it changes little when
# other programs are running. Your figures will differ from ours, so look at the ratios.

# %%
import time
from collections.abc import Callable

import torch

torch.set_num_threads(1)


def processor_time(work: Callable, repeats: int = 10) -> float:
    """The mean seconds of one call, after a first call that is not counted."""
    work()
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


# %% [markdown]
# Here are the two halves of a training step of [chapter 7](07_generation.ipynb)'s language model, each forward and backward, for a batch of 1,024 words.

# %%
import torch.nn.functional as F

from seqbook.data import ptb
from seqbook.lm.batches import windows
from seqbook.lm.stacked import Design, StackedLM

corpus = ptb.load()
batches = windows(corpus.training, batch_size=32, steps=32)


def new_model() -> StackedLM:
    torch.manual_seed(0)
    return StackedLM(Design(size=128, tied=True), corpus.counts)


model, tokens, y = new_model(), batches[0][0], batches[0][1].flatten()
h = model.features(tokens)[0].flatten(0, 1).detach().requires_grad_()  # [N, H]
below = processor_time(lambda: model.features(tokens)[0].sum().backward())
above = processor_time(lambda: F.cross_entropy(model.output(h), y).backward())
print(f"embedding and LSTM:       {1000 * below:4.0f} ms")
print(f"output layer and softmax: {1000 * above:4.0f} ms")

# %% [markdown]
# Most of the time goes to the output layer and its softmax. For each position they score 10,000 words, nearly all of which are very improbable.
#
# ## The sampled softmax
#
# ### Importance sampling
#
# The loss for target $y$ is $-z_y + \log \sum_w e^{z_w}$, and the cost is in the sum. We can estimate a sum from a random part of its terms. Include each word $w$,
# independently, with a known probability $q_w$, and multiply each included term by $1 / q_w$. On average a term then counts $q_w \times 1 / q_w = 1$ times, so the estimate is
# **unbiased**: its mean is the true sum. This is **importance sampling**. Since
#
# $$
# \frac{e^{z_w}}{q_w} = e^{z_w - \log q_w},
# $$
#
# the weighting is the same as subtracting $\log q_w$ from the logit. We call the included words the **candidates**. The most frequent words often give the largest terms, so they get $q_w = 1$.
# For the others, $q_w$ is proportional to the count to the power 0.75, as for the negative samples of [chapter 3](03_word2vec.ipynb).

# %% tags=["twin:seqbook.lm.sampled_softmax"]
from torch import Tensor, nn


def inclusion_probabilities(counts: Tensor, candidates: int) -> Tensor:
    """q `[V]`, which grows with a word's count, stops at 1 and sums to `candidates`."""
    q = counts.clamp(min=1) ** 0.75
    for _ in range(50):  # what the cap takes from frequent words goes to the others
        q = (q * candidates / q.sum()).clamp(max=1)
    return q


# %%
q = inclusion_probabilities(corpus.counts, candidates=500)
p = corpus.counts / corpus.counts.sum()  # a sum whose true value we know: 1
included = torch.rand(200, len(q)) < q  # 200 separate samples
print(f"{int((q == 1).sum())} words have q = 1. The rarest has q = {q.min():.3f}.")
for name, terms in (("unweighted", p), ("weighted by 1/q", p / q)):
    sums = (terms * included).sum(dim=1)
    print(f"{name:16} {sums.mean():.3f} ± {sums.std():.3f}")

# %% [markdown]
# With a twentieth of the vocabulary, the weighted estimate is right to within a few per cent.
#
# ### Why the target's logit is corrected too
#
# That argument is not yet enough. The loss needs the *logarithm* of the sum, and the logarithm of an unbiased estimate is biased. Also, we always add the target to the candidates,
# so it is not a random draw.
#
# So think of a different question. We show the model a set $C$, made of the target and the candidates, and ask: *which of these words is the target?* If word $w$ is the target, which has
# probability $p_w$, then every other word of $C$ was drawn, and no word outside $C$ was. The probability of that is the same for every $w$ in $C$, except that it lacks the factor $q_w$,
# because the target does not need to be drawn. By Bayes' rule,
#
# $$
# P(w \text{ is the target} \mid C) = \frac{p_w / q_w}{\sum_{v \in C} p_v / q_v} .
# $$
#
# A word that is rarely drawn is probably in $C$ because it is the target. Let us check this with three words. Of all the times that $C$ is $\{0, 2\}$, how often is word 2 the target?

# %%
p3, q3 = torch.tensor([0.6, 0.3, 0.1]), torch.tensor([0.9, 0.5, 0.1])
targets = torch.multinomial(p3, 500_000, replacement=True)
sets = (torch.rand(len(targets), 3) < q3) | F.one_hot(targets, 3).bool()
matches = (sets == torch.tensor([True, False, True])).all(dim=1)
counted = (targets[matches] == 2).float().mean()
formula = (p3 / q3)[2] / (p3 / q3)[[0, 2]].sum()
print(f"counted {counted:.2f}, from p / q {formula:.2f}, from p alone {0.1 / 0.7:.2f}")
assert abs(counted - formula) < 0.02

# %% [markdown]
# The model says that $p_w \propto e^{z_w}$. So its answer to the question is a softmax over $C$ of $z_w - \log q_w$, for **every** word of $C$, the target included.
# The cross-entropy of that answer is the **sampled softmax** loss (Bengio and Senécal, 2003; Jean and others, 2015). It is lowest when $\operatorname{softmax}(z)$ is the true distribution of the next word, as the full loss is.
#
# All the positions of a batch share the $K$ candidates, so their logits are still one matrix product, with $K$ columns instead of $V$.


# %% tags=["twin:seqbook.lm.sampled_softmax"]
def sampled_cross_entropy(
    h: Tensor,  # [N, H]
    targets: Tensor,  # [N]
    output: nn.Linear,
    q: Tensor,  # [V]
) -> Tensor:
    """The loss of finding each target among K candidates, shared by all N positions."""
    drawn = torch.nonzero(torch.rand_like(q) < q)[:, 0]  # [K]
    words, sizes = torch.cat([targets, drawn]), [len(targets), len(drawn)]
    w_target, w_drawn = F.embedding(words, output.weight).split(sizes)
    # Given the set, each word is the target with probability proportional to p / q.
    b_target, b_drawn = (output.bias - q.log())[words].split(sizes)
    z_target = (h * w_target).sum(dim=1) + b_target  # [N]
    z_drawn = F.linear(h, w_drawn, b_drawn)  # [N, K]
    z_drawn.masked_fill_(drawn == targets[:, None], -torch.inf)  # count it only once
    z = torch.cat([z_target[:, None], z_drawn], dim=1)  # [N, 1 + K]
    return F.cross_entropy(z, torch.zeros_like(targets))


# %%
with_every_word = sampled_cross_entropy(h, y, model.output, torch.ones_like(q))
torch.testing.assert_close(with_every_word, F.cross_entropy(model.output(h), y))
print("With every word as a candidate, it is the full cross-entropy.")

# %% [markdown]
# This loss is for training only. Finding the target among 500 words is easier than among 10,000, so its value is lower than the true loss. **Always measure perplexity with the full softmax.**
#
# We now train the same model three times. The first two runs have the same steps, and the third has four times as many, on more of the text. The library's `sampled_loss` passes the model's features to the function above.

# %%
from functools import partial

from seqbook.lm.sampled_softmax import sampled_loss
from seqbook.lm.training import train

held_out = windows(corpus.validation[:10_000], batch_size=10, steps=50)
sampled = partial(sampled_loss, q=q)


def report(name: str, steps: int, **options: object) -> float:
    started = time.process_time()
    history = train(new_model(), batches[:steps], held_out, 1, decay=0.05, **options)
    seconds, score = time.process_time() - started, history.validation[-1]
    print(f"{name:16}{steps:4} steps{seconds:6.1f} s   perplexity {score:.0f}")
    return score


full = report("full softmax", 100, rate=0.02)
report("sampled softmax", 100, rate=0.02, loss_of=sampled)
longer = report("sampled softmax", 400, rate=0.02, loss_of=sampled)
assert longer < full

# %% [markdown]
# With equal steps the two losses give a similar perplexity, and the sampled one takes about a seventh of the processor time. With four times the steps, it still takes less time than
# the full softmax, and its model is far better. These runs are very short, so do not compare their perplexities with the chapters'.
#
# For an encoder-decoder, `Recipe(rivals=500)` turns on a sampled softmax with about 500 candidates.
#
# ## Two learning rates
#
# One rate need not suit all the parameters. A row of the embedding matrix gets a large gradient only when its word occurs, while the LSTM's weights get one at every step. A PyTorch
# optimiser accepts **groups** of parameters, each with its own settings. The recorded `ptb` run gives the LSTM a quarter of the rate, and twice the weight decay.

# %% tags=["twin:seqbook.lm.optimisers"]
from typing import Any

from torch.optim import AdamW, Optimizer


def two_speed_adamw(model: StackedLM, rate: float, decay: float) -> Optimizer:
    """AdamW at `rate`, but four times slower and with more decay for the LSTM."""
    lstm = [p for name, p in model.named_parameters() if "lstm.weight" in name]
    tables = {model.embedding.weight: None, model.output.weight: None}  # one, if tied
    biases = [p for p in model.parameters() if p.dim() == 1]
    groups: list[dict[str, Any]] = [
        {"params": list(tables)},
        {"params": lstm, "lr": rate / 4, "weight_decay": 2 * decay},
        {"params": biases, "weight_decay": 0.0},
    ]
    return AdamW(groups, rate, weight_decay=decay, fused=True)


# %% [markdown]
# A fair comparison must also try the lower rate for *all* the parameters. The last run above had the higher rate for all.

# %%
for name, options in {
    "all at 0.005": {"rate": 0.005},
    "0.02 and 0.005": {"rate": 0.02, "make_optimiser": two_speed_adamw},
}.items():
    report(name, 400, loss_of=sampled, **options)

# %% [markdown]
# Two rates are better than the lower one, but no better than the higher one. So this short run shows no gain. We chose two rates for the larger model of `ptb` in trials on its validation text,
# and that choice need not suit another model.
#
# ## Muon
#
# Adam, in [chapter 2](02_mnist.ipynb), makes the steps of single weights similar in size. But a weight matrix acts as a whole, and its gradient can be
# uneven in a way that no single entry shows.
#
# Any matrix $G$ can be written as a sum of simple pieces, $G = \sum_i s_i \, u_i^\top v_i$, where the $u_i$ are perpendicular rows of length 1,
# and so are the $v_i$. Piece $i$ takes an input along $u_i$ to an output along $v_i$, and its strength $s_i \ge 0$ is called a **singular value**.
# For a diagonal matrix with entries 100 and 1, the directions are the axes and the singular values are 100 and 1. A step along that gradient
# moves the weights a hundred times further in one direction than in the other.
#
# **Muon** (Jordan and others, 2024) keeps the directions, and moves every $s_i$ towards 1. It does so without computing them. Expanding the product shows that $G G^\top G$ has the same directions as $G$, with the strengths $s_i^3$, so a few matrix products can apply a polynomial to all the
# singular values at once. The one below more than triples a small value, and keeps a large one between about 0.7 and 1.2.
# We apply it four times; Jordan and his colleagues use five. First we divide the matrix by its norm, the square root of the sum of its squared entries, which no singular value can exceed.


# %% tags=["twin:seqbook.seq2seq.muon"]
def orthogonalise(matrix: Tensor) -> Tensor:
    """The same directions, with all but the tiniest singular values near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix  # so that x @ x.T is the smaller square
    x = x / (x.norm() + 1e-12)  # now no singular value is above 1
    for _ in range(4):
        gram = x @ x.T
        # Each singular value s becomes 3.4445 s - 4.775 s^3 + 2.0315 s^5.
        x = torch.addmm(x, -4.775 * gram + 2.0315 * gram @ gram, x, beta=3.4445)
    return x.T if tall else x


# %% [markdown]
# `torch.addmm(x, a, b, beta=k)` is `k * x + a @ b`. We try it on a real gradient, from the library's version of [chapter 9](09_seq2seq.ipynb)'s adder.

# %% tags=["hide-input"]
from seqbook import plots
from seqbook.addition import adder
from seqbook.addition.sums import load_splits
from seqbook.seq2seq.training import Recipe

splits = load_splits()
model, _ = adder.train_adder(splits.training[:5120], 0, recipe=Recipe(epochs=1))
gradient = model.encoder.layers[0].weight_hh_l0.grad
fig, ax = plots.figure(height=2.6)
for name, matrix in [
    ("the gradient, divided by its norm", gradient / gradient.norm()),
    ("after orthogonalise", orthogonalise(gradient)),
]:
    ax.semilogy(range(1, 97), torch.linalg.svdvals(matrix), label=name)
ax.set(xlabel="direction, from strongest to weakest", ylabel="singular value")
ax.legend()
plots.show("A gradient's singular values fall steeply. Orthogonalising raises them.")

# %% [markdown]
# *A few directions hold nearly all of the gradient. Orthogonalising brings about ten up to the same strength, and multiplies the weak ones by over 100.*
#
# The optimiser applies this to a running mean of the gradients, which is the momentum of chapter 2, with a little extra weight on the newest.
# `a.lerp(b, w)` moves `a` the fraction `w` of the way to `b`. The last lines decay the weights as AdamW does, and scale the step so that similar learning rates work for both (Liu and others, 2025).

# %% tags=["twin:seqbook.seq2seq.muon"]
from collections.abc import Iterable


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for w in group["params"]:
                momentum = self.state[w].setdefault("momentum", torch.zeros_like(w))
                momentum.lerp_(w.grad, 0.1)
                update = orthogonalise(w.grad.lerp(momentum, 0.9))
                scale = 0.2 * max(w.shape) ** 0.5
                w.mul_(1 - group["lr"] * group["decay"])
                w.sub_(update, alpha=group["lr"] * scale)


# %% [markdown]
# With `Recipe(muon=True)`, the library's trainer gives this optimiser the matrices inside the network, which here are the LSTMs'. AdamW keeps the
# embeddings, the output layer and the biases. Orthogonalising adds work to each step, so we compare the time to reach the *same accuracy*.
#
# **Recorded run.** `seqbook experiment addition` gives both optimisers the same model, sums and format, and the same list of settings to try. It starts with short runs, and stops at the first that gets
# 99% of the validation sums right.

# %%
from seqbook.results import load_result

print("optimiser  epochs  batch   rate  validation  processor time")
for name, record in load_result("addition")["details"].items():
    for run in record["attempts"]:
        settings = f"{run['epochs']:8}{run['batch_size']:7}{run['rate']:7}"
        outcome = f"{run['validation']:12.2%}{run['cpu_seconds']:14.1f} s"
        print(f"{name:9}{settings}{outcome}")
    print(f"{name}'s last run gets {record['test']:.2%} of the test sums right.\n")

# %% [markdown]
# Muon reached the goal in three epochs. AdamW failed with six and succeeded with twelve, which took about four times as long as Muon. But the first setting is the library's
# recipe for Muon, and each length of run tried only one learning rate, with one seed. So AdamW might do much better with other settings. The gain also depends on the task: on translation, [chapter 11](11_translation.ipynb) finds no clear gain in quality.
#
# ## An easier format for the task
#
# Changing the data can also give a large gain. The sums of that run are written in a way that uses what we know about arithmetic.
#
# - **The answer is reversed too.** To write the 5 of `57+486=543` first, the network must already know every carry. The 3 needs only
#   $7 + 6$, and each later digit needs one column and the carry from the previous column. That is why you add from the right on paper.
# - **The numbers are in columns.** If we pad each *number* to three characters, as in `␣57+␣␣6`, then each
#   step of the encoder always reads the same place of the same number.
#
# **Recorded run.** `seqbook experiment addition_ablation` gives each format three epochs of Muon, with three seeds.

# %%
runs = load_result("addition_ablation")["details"]["runs"]
print(f"{'':25}whole test answers, by seed")
for name in ("plain", "reversed source", "both reversed", "both reversed, columns"):
    print(f"{name:23}", *(f"{run['test']:8.2%}" for run in runs[name]))

# %% [markdown]
# Reversing the answer removes nearly all the errors, and columns remove most of the rest. But the task has now changed. A model that learns this format sooner is
# not better than one that was given a harder format, so do not compare its time with those of chapters 8 and 9.
#
# ## Length bucketing
#
# A batch is as wide as its longest row. With **length bucketing** we sort the examples by length, cut them into batches, and shuffle the *batches*. Little padding remains, and
# an LSTM rarely needs the slow packing of chapter 9. Here is one epoch of each kind, on [chapter 10](10_attention.ipynb)'s strings of 2 to 24 letters.

# %%
from seqbook.dates import CHARACTERS
from seqbook.experiments.attention_ablation import draw_copies
from seqbook.seq2seq import model as seq2seq
from seqbook.seq2seq import training
from seqbook.seq2seq.batches import make_batches
from seqbook.seq2seq.losses import mean_loss
from seqbook.seq2seq.vocabulary import PAD

copies, unseen = draw_copies(6400, 2, 24, seed=0), draw_copies(500, 8, 24, seed=1)
design, V = seq2seq.Design(hidden_size=64, attention="dot"), len(CHARACTERS)
for name, by_length in (("at random", False), ("by length", True)):
    sources = [s.flatten() for s, _ in make_batches(copies, 32, by_length=by_length)]
    padding = (torch.cat(sources) == PAD).float().mean()
    torch.manual_seed(0)
    model, started = seq2seq.EncoderDecoder(design, V, V), time.process_time()
    training.train(model, copies, Recipe(epochs=1, batch_size=32, by_length=by_length))
    seconds, loss = time.process_time() - started, mean_loss(model, unseen)
    print(f"{name}: {padding:4.0%} padding, {seconds:.1f} s, held-out loss {loss:.2f}")

# %% [markdown]
# Bucketing removes nearly all the padding, and here it takes about half of the time. The loss is no worse in this run, but both models have only begun to learn: guessing among 26 letters gives $\log 26 = 3.26$.
# Bucketing can make the loss worse when the length tells us much about an example, because
# each batch then holds only one kind.
#
# ## word2vec in blocks
#
# In [chapter 3](03_word2vec.ipynb), a pair with $K = 5$ negative samples needs seven rows from different places in the tables, and the
# processor spends much of its time waiting for memory. It is far faster at multiplying matrices. Two changes let it do that (Ji and others, 2016).
#
# First, neighbouring centres have nearly the same context words. So we take a **block** of $M$ consecutive
# centres, read the span of words around them once, and score every centre against every word in one
# product. A **band** of weights says which scores count. The original word2vec draws each window's width at random
# from 1 to 5, so that near words count more. The nearest word is always inside the window, and the fifth one time
# in five. We use those probabilities as the weights.
#
# Second, the whole block shares one set of negative samples, or *noise words*. Their weights add up to $K$ for each real pair, so on average the gradient is unchanged.
#
# ![A table with three centre words as rows. Its columns are the seven words of their span and two noise words. A diagonal band holds the weights one half, 1, 1 and one half, and the noise columns hold 3.](figures/fast_training_block.svg)
#
# *A block with $M = 3$, a window of 2 and $K = 2$. Each centre has real pairs of total weight 3, so it
# needs negatives of total weight 6, which two noise words share.*


# %% tags=["twin:seqbook.word2vec.blocks"]
def make_band(centres: int, window: int) -> Tensor:
    positions = torch.arange(centres + 2 * window)
    distance = (positions - positions[window:-window, None]).abs()
    return (window + 1 - distance).clamp(min=0) / window * (distance > 0)


def make_blocks(ids: Tensor, band: Tensor, noise: Tensor, shared: int) -> Tensor:
    """The text cut into blocks, in random order: `[blocks, M + 2 window + shared]`."""
    centres, span = band.shape
    if len(ids) < span:
        raise ValueError(f"A block needs {span} words, but the text has {len(ids)}.")
    spans = ids.unfold(0, span, centres)
    drawn = torch.multinomial(noise, len(spans) * shared, replacement=True)
    return torch.cat([spans[torch.randperm(len(spans))], drawn.view(-1, shared)], dim=1)


# %% [markdown]
# We write the gradients by hand, for only the rows that were used. The error is still
# $\text{weight} \times (\sigma(z) - \text{label})$, and the two sums over it are now matrix products.
# `@` multiplies a whole batch of matrices at once, `.mT` transposes each of them, and `torch.embedding` is
# the look-up. A method that ends in `_` works in place.

# %% tags=["twin:seqbook.word2vec.blocks"]
RowGradients = tuple[Tensor, Tensor]  # ids [B, n] and a gradient for each, [B, n, E]


def skip_gram_gradients(
    w_in: Tensor, w_out: Tensor, blocks: Tensor, band: Tensor, negatives: int
) -> tuple[RowGradients, RowGradients]:
    centres, span = band.shape
    window, shared = (span - centres) // 2, blocks.shape[1] - span
    per_noise_word = negatives * band.sum(dim=1, keepdim=True) / shared  # [M, 1]
    weight = torch.cat([band, per_noise_word.expand(-1, shared)], dim=1)

    centre_ids = blocks[:, window : span - window]  # [B, M]
    v = torch.embedding(w_in, centre_ids)  # [B, M, E]
    u = torch.embedding(w_out, blocks)  # [B, span + shared, E]
    grad_z = (v @ u.mT).sigmoid_().mul_(weight)  # [B, M, span + shared]
    grad_z[:, :, :span] -= band  # the label is 1 for the real pairs
    return (centre_ids, grad_z @ u), (blocks, grad_z.mT @ v)


# %% [markdown]
# Fast code easily hides mistakes, so we compare it with autograd on the binary cross-entropy, one centre at a time,
# with the weights in the picture. The seven words of the span have the ids 0 to 6, and the noise words 7 and 8.

# %%
w_in, w_out = (torch.randn(9, 8, requires_grad=True) for _ in range(2))
labels = torch.tensor([1.0, 1, 1, 1, 0, 0])
weight = torch.tensor([0.5, 1, 1, 0.5, 3, 3])
for i in (2, 3, 4):
    z = w_out[[i - 2, i - 1, i + 1, i + 2, 7, 8]] @ w_in[i]
    F.binary_cross_entropy_with_logits(z, labels, weight, reduction="sum").backward()

with torch.no_grad():
    ours = skip_gram_gradients(w_in, w_out, torch.arange(9)[None], make_band(3, 2), 2)
for table, (rows, grad_rows) in zip((w_in, w_out), ours, strict=True):
    summed = torch.zeros(9, 8).index_add_(0, rows[0], grad_rows[0])
    torch.testing.assert_close(summed, table.grad)
print("The block's gradients equal those of its pairs.")

# %% [markdown]
# The update is plain gradient descent on the rows that were used, with one precaution. A step covers 4,096 centres, so a common word is
# used dozens of times in it. Its gradients all point in a similar direction, and their sum can be so large that training diverges. We scale such a word's step down to that of eight uses.


# %% tags=["twin:seqbook.word2vec.training"]
def descend(table: Tensor, ids: Tensor, grad_rows: Tensor, rate: float) -> None:
    """Moves the rows `ids` of `table` against `grad_rows`, which is overwritten."""
    ids, grad_rows = ids.flatten(), grad_rows.flatten(0, 1)
    # Many gradients taken at one point overshoot when added, so at most 8 count.
    brake = (8 / ids.bincount()[ids]).clamp(max=1)
    table.index_add_(0, ids, grad_rows.mul_(-rate * brake[:, None]))


# %% [markdown]
# Let us time both methods on 4,096 centres, with 100 numbers a word. A window of random width from 1 to 5 gives a centre 6 pairs on average, so autograd gets six batches of 4,096 pairs.
# To be fair to it, we use `sparse=True`, so that it also updates only the rows that it used.

# %%
from seqbook.data.wikitext import load_wikitext
from seqbook.word2vec.corpus import encode, noise_distribution, subsample

words, ids = encode(load_wikitext())
text, noise, band = subsample(ids), noise_distribution(ids.bincount()), make_band(16, 5)
blocks = make_blocks(text, band, noise, shared=22)[:256]  # 4,096 centres
w_in, w_out = (0.01 * torch.randn(len(words), 100) for _ in range(2))

places = torch.randint(5, len(text) - 5, (6 * 4096,))
contexts = text[places + torch.randint(1, 6, places.shape)]
negatives = torch.multinomial(noise, 5 * len(places), replacement=True).view(-1, 5)
centres, others = text[places], torch.cat([contexts[:, None], negatives], dim=1)
tables = [w.clone().requires_grad_() for w in (w_in, w_out)]
sgd, signs = torch.optim.SGD(tables, lr=0.001), torch.tensor([1, -1, -1, -1, -1, -1])


def with_autograd() -> None:
    for x, y in zip(centres.split(4096), others.split(4096), strict=True):
        v = F.embedding(x, tables[0], sparse=True)  # [B, E]
        u = F.embedding(y, tables[1], sparse=True)  # [B, 1 + K, E]
        sgd.zero_grad()
        (-F.logsigmoid(signs * (u * v[:, None]).sum(dim=2))).sum().backward()
        sgd.step()


def with_blocks() -> None:
    for_in, for_out = skip_gram_gradients(w_in, w_out, blocks, band, negatives=5)
    descend(w_in, *for_in, rate=0.001)
    descend(w_out, *for_out, rate=0.001)


for step in (with_autograd, with_blocks):
    print(f"{step.__name__:15}{1000 * processor_time(step):5.0f} ms")

# %% [markdown]
# The blocks are many times faster, for the same number of real pairs. They also use far fewer different negative samples, so we must check that the vectors are still good.
#
# **Recorded run.** `seqbook experiment word2vec` trains with these functions, and with gensim's compiled loop, on the same text with the same settings.

# %%
runs = load_result("word2vec")["details"]["runs"]
for name in ("gensim", "ours"):
    score, seconds = runs[name]["ws353"], runs[name]["cpu_seconds"]
    print(f"{name:7} WordSim-353 {score:.3f}, {seconds:.0f} s of processor time")

# %% [markdown]
# The scores differ by less than the uncertainty of this small test, and the blocks take less processor time.
#
# ## Summary
#
# - Measure before you make anything faster. In a small language model, the output layer and its softmax take most of the time.
# - The sampled softmax asks which word of a random set is the target. Every logit in the set loses $\log q$. Evaluate with the full softmax.
# - Muon makes the singular values of each step more equal. Compare optimisers by the time to reach the same accuracy.
# - Length bucketing avoids work on padding, and blocks turn many small look-ups into a few matrix products.
# - Each comparison here is small, and most have one seed. Repeat it on your own task before you rely on it.
#
# ## Further reading
#
# - Bengio and Senécal (2003), [Quick Training of Probabilistic Neural Nets by Importance Sampling](https://proceedings.mlr.press/r4/bengio03a.html), and Jean, Cho, Memisevic and Bengio (2015),
#   [On Using Very Large Target Vocabulary for Neural Machine Translation](https://arxiv.org/abs/1412.2007).
# - Jordan and others (2024), [Muon: An optimizer for hidden layers in neural networks](https://kellerjordan.github.io/posts/muon/), and Liu and others (2025), [Muon is Scalable for LLM Training](https://arxiv.org/abs/2502.16982).
# - Lee and others (2023), [Teaching Arithmetic to Small Transformers](https://arxiv.org/abs/2307.03381). Writing the answer backwards helps Transformers too.
# - Ji, Satish, Li and Dubey (2016), [Parallelizing Word2Vec in Shared and Distributed Memory](https://arxiv.org/abs/1604.04661):
#   sharing negatives to get matrix products.
