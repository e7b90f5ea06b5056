# %% [markdown]
# # 6. The GRU
#
# The LSTM of [chapter 5](05_lstm.ipynb) remembers better than the simple RNN, but it has a cost:
# two states, three gates, and four times the parameters. Its parts can also work against each
# other. With the forget gate open and the input gate slightly open, every step adds a little noise
# to the cell state, and nothing takes it away.
#
# Do we need all those parts? The **gated recurrent unit**, or GRU, of Cho and colleagues (2014) has
# only one state and two gates. We build it, and explain the three different sets of equations that
# have this name. Then we compare the RNN, the LSTM and the GRU, and learn how to judge such a
# comparison.

# %%
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook import plots

# %% [markdown]
# ## Building the cell
#
# ### The update gate: keep or replace
#
# To store something new in a unit, an LSTM must do two things at once: close the forget gate and
# open the input gate. To protect the unit, it must do the opposite with both. The GRU joins the two
# into one, the **update gate** $z$. It keeps the share $z$ of the old state, and fills the rest
# with a candidate $n$, for "new":
#
# $$
# \begin{aligned}
# z_t &= \sigma\big(x_t W_{xz} + h_{t-1} W_{hz} + b_z\big) \\
# n_t &= \tanh\big(x_t W_{xn} + h_{t-1} W_{hn} + b_n\big) \\
# h_t &= z_t \odot h_{t-1} + (1 - z_t) \odot n_t .
# \end{aligned}
# $$
#
# (This is not yet a GRU: we shall change the candidate once more. In this chapter $z$ is this gate,
# and not the logits.)
#
# ![The state runs along the top. It is multiplied by the update gate z, and the candidate, multiplied by one minus z, is added to it.](figures/06_gru_update.svg)
#
# *One gate controls both multiplications. As in the LSTM, the green path passes through no matrix
# and no tanh.*
#
# Say that a unit holds 0.8 and its candidate is −0.4. With $z = 1$ it stays at 0.8. With $z = 0$ it
# becomes −0.4, as in a simple RNN. With $z = 0.75$ it moves a quarter of the way, to 0.5.
#
# The new state always lies between the old one and the candidate. So a state that starts between −1
# and 1 stays there, and needs no tanh before it is shown. The GRU removes that tanh, and also the
# output gate. Then $c$ and $h$ would be equal, so one state does both jobs.
#
# Something is lost, too. An LSTM can keep everything ($f = 1$) and still write ($i > 0$). A GRU
# that keeps everything writes nothing. Let us give one unit of each kind the same candidates, with
# constant gates: 30 steps of 0.8, and then 30 of −0.8.

# %%
c, h = [0.0], [0.0]
for candidate in [0.8] * 30 + [-0.8] * 30:
    c.append(1.0 * c[-1] + 0.5 * candidate)  # LSTM: f = 1, i = 0.5
    h.append(0.9 * h[-1] + 0.1 * candidate)  # GRU: z = 0.9
print(f"after 30 steps: c = {c[30]:5.2f}, h = {h[30]:5.2f}")
print(f"after 60 steps: c = {c[60]:z5.2f}, h = {h[60]:5.2f}")

# %% tags=["hide-input"]
fig, ax = plots.figure(width=6, height=2.6)
ax.axhspan(-1, 1, color=plots.GREY, alpha=0.15, lw=0)
ax.plot(c, color=plots.ORANGE, label="LSTM's $c$")
ax.plot(h, color=plots.GREEN, label="GRU's $h$")
ax.set(xlabel="step", ylabel="value of the unit")
ax.legend()
plots.show("The LSTM's c rises to 12 and returns to 0. The GRU's h stays below 1.")

# %% [markdown]
# *With $f = 1$, the LSTM's unit is a running sum. It counts: it returns to 0 exactly when there
# have been as many negative candidates as positive ones. The GRU's unit is a moving average, which
# stays in the grey band and reflects only the recent candidates.*
#
# A sum can also grow until $\tanh c$ saturates, which an average cannot. With a constant $f < 1$
# the LSTM's unit is a moving average too, at another scale.
#
# ### The reset gate: what the candidate sees
#
# The candidate still depends on the whole of the old state. At the start of a new sentence we might
# want to describe the present word alone, without destroying what other units hold. The **reset
# gate** $r$ hides parts of the old state from the candidate:
#
# $$
# \begin{aligned}
# r_t &= \sigma\big(x_t W_{xr} + h_{t-1} W_{hr} + b_r\big) \\
# n_t &= \tanh\big(x_t W_{xn} + (r_t \odot h_{t-1})\, W_{hn} + b_n\big) .
# \end{aligned}
# $$
#
# ![A second sigmoid layer, the reset gate, multiplies the copy of the old state that goes to the candidate. The path along the top is unchanged.](figures/06_gru_reset.svg)
#
# *The complete GRU. The reset gate is not on the green path, so it erases nothing by itself. Only
# $z$ can remove the old state.*
#
# | $z$ | $r$ | The step |
# |---|---|---|
# | 1 | anything | copies the old state and ignores the input |
# | 0 | 1 | is a simple RNN's |
# | 0 | 0 | starts again from the input alone |
#
# Each unit has its own $z$ and $r$. There are three sets of the RNN's parameters: each $W_{x\cdot}$
# is `[E, H]`, each $W_{h\cdot}$ is `[H, H]`, and each bias is `[H]`.
#
# Going backwards, the direct path multiplies the gradient by $z_t$ at each step, as the LSTM's did
# by $f_t$. Three other paths lead from $h_t$ to $h_{t-1}$, through the candidate and the two gates,
# and each of them crosses a matrix.
#
# ## One name, three conventions
#
# Three descriptions of the GRU may give three different sets of equations. They differ on two
# points: whether $z$ multiplies the old state or the candidate, and whether the reset comes before
# or after the matrix. The letters here are our own.
#
# ![Three rows. In A and B the state is multiplied by r and then by the matrix; in C by the matrix and then by r. In A, z weighs the candidate; in B and C it weighs the old state.](figures/06_gru_conventions.svg)
#
# *A and B differ on the right, and B and C on the left.*
#
# - **A** resets before the matrix, and lets $z$ weigh the *candidate*, so that $z = 1$ means
#   "update". Chung and colleagues (2014) write it so, as do many textbooks.
# - **B** resets before the matrix, and lets $z$ weigh the *old state*. This is the one that we have
#   built, from the final version of Cho's paper.
# - **C** lets $z$ weigh the old state, and resets *after* the matrix. This is `torch.nn.GRU`. Its
#   candidate is
#
# $$
# \begin{aligned}
# n_t = \tanh\big( & x_t W_{xn} + b_{xn} \\
# & + r_t \odot (h_{t-1} W_{hn} + b_{hn})\big) .
# \end{aligned}
# $$
#
# C is quicker, because the candidate's product with $h_{t-1}$ no longer waits for $r_t$, so it and
# the two gates' products can be done as one. Notice too that $b_{hn}$ is inside the reset. So here
# PyTorch's two biases can't be replaced by their sum.
#
# Here are all three, with a matrix for each gate so that you can compare them with the equations.


# %%
def gru(x: Tensor, h: Tensor, w: dict[str, Tensor], convention: str) -> Tensor:
    states = []
    for x_t in x.unbind(dim=1):  # [B, E]
        r = torch.sigmoid(x_t @ w["W_xr"] + h @ w["W_hr"] + w["b_r"])  # [B, H]
        z = torch.sigmoid(x_t @ w["W_xz"] + h @ w["W_hz"] + w["b_z"])  # [B, H]
        if convention == "C":
            past = r * (h @ w["W_hn"] + w["b_hn"])  # [B, H]
        else:
            past = (r * h) @ w["W_hn"] + w["b_hn"]
        n = torch.tanh(x_t @ w["W_xn"] + w["b_xn"] + past)  # [B, H]
        keep = 1 - z if convention == "A" else z
        h = keep * h + (1 - keep) * n  # [B, H]
        states.append(h)
    return torch.stack(states, dim=1)  # [B, T, H]


def weights_of(layer: nn.GRU) -> dict[str, Tensor]:
    w = {}
    for block, gate in enumerate("rzn"):  # PyTorch's order
        w[f"W_x{gate}"] = layer.weight_ih_l0.chunk(3)[block].T  # [E, H]
        w[f"W_h{gate}"] = layer.weight_hh_l0.chunk(3)[block].T  # [H, H]
    b_x, b_h = layer.bias_ih_l0.chunk(3), layer.bias_hh_l0.chunk(3)
    w["b_r"], w["b_z"] = b_x[0] + b_h[0], b_x[1] + b_h[1]
    return w | {"b_xn": b_x[2], "b_hn": b_h[2]}


# %% [markdown]
# We give all three the weights of one `nn.GRU`. Only C should agree with it, in values and in
# gradients.

# %%
torch.manual_seed(0)
B, T, E, H = 2, 5, 3, 4
layer = nn.GRU(E, H, batch_first=True)
x, h_0 = torch.randn(B, T, E, requires_grad=True), torch.randn(B, H, requires_grad=True)
w = weights_of(layer)

theirs, _ = layer(x, h_0[None])
ours = {convention: gru(x, h_0, w, convention) for convention in "ABC"}
for convention, h in ours.items():
    print(f"{convention}: differs from nn.GRU by up to {(h - theirs).abs().max():.4f}")

sources, grad_h = [x, h_0, *layer.parameters()], torch.randn(B, T, H)
torch.testing.assert_close(ours["C"], theirs)
torch.testing.assert_close(
    torch.autograd.grad(ours["C"], sources, grad_h),
    torch.autograd.grad(theirs, sources, grad_h),
)
print(f"C: all {len(sources)} gradients agree too")

# %% [markdown]
# The two differences are not of the same kind. **A and B are one model written in two ways.** Since
# $1 - \sigma(a) = \sigma(-a)$, negating the update gate's weights and bias turns either into the
# other.
#
# **B and C are different functions.** In B, $r$ chooses which units of the old state are *read*. In
# C it chooses which units of the candidate *receive* anything from the old state. Take
# $h = (1, 2)$, $r = (1, 0)$, and a matrix that swaps the two units:

# %%
negated = w | {name: -w[name] for name in ("W_xz", "W_hz", "b_z")}
torch.testing.assert_close(gru(x, h_0, negated, "A"), ours["B"])
print("A with its update gate negated equals B")

h, r = torch.tensor([1.0, 2.0]), torch.tensor([1.0, 0.0])
swap = torch.tensor([[0.0, 1.0], [1.0, 0.0]])
print("reset before the matrix:", (r * h) @ swap)
print("reset after the matrix: ", r * (h @ swap))

# %% [markdown]
# In general no conversion of the weights removes that difference. Any of the three will train, so
# the convention matters mostly when you move weights between libraries or check your code against
# one. Then the shapes all fit, nothing raises an error, and the numbers are wrong. (Keras offers
# both B and C, through its option `reset_after`.) From here on, "GRU" means C.
#
# ## Three cells, one trainer
#
# We now have three layers that fit the same `RecurrentLM` and the same `train`. Chapter 5 showed
# that an LSTM learns a delay of 20 far more easily if its forget gate starts open. To be fair, we
# offer the GRU the same start. In both layers, the gate that keeps the old state is the second
# block.

# %%
from seqbook.lm.recurrent import RecurrentLM

KINDS = {"RNN": nn.RNN, "LSTM": nn.LSTM, "GRU": nn.GRU}


def new_model(kind: str, size: int, counts: Tensor, keep: float = 0.0) -> RecurrentLM:
    layer = KINDS[kind](size, size, batch_first=True)
    if kind != "RNN":
        with torch.no_grad():
            layer.bias_hh_l0[size : 2 * size] += keep  # the LSTM's f, the GRU's z
    return RecurrentLM(layer, size, counts)


for kind, make in KINDS.items():
    size = sum(p.numel() for p in make(64, 64).parameters())
    print(f"{kind:4} with 64 units: {size:6,} parameters")

# %% [markdown]
# ### A long-term dependency
#
# First comes the recall task of [chapter 4](04_rnn.ipynb): see one of 8 keys, read noise, and
# repeat the key. Perplexity 1 is perfect and 8 is a random guess. Every run gets 32 units and 200
# updates, and a given seed gives every layer the same data.


# %% tags=["twin:04_rnn:recall_batch"]
from seqbook.lm.batches import IGNORE, Batch
from seqbook.lm.training import train


def recall_batch(delay: int) -> Batch:
    keys = torch.randint(0, 8, (32, 1))
    noise = torch.randint(8, 16, (32, delay - 1))
    tokens = torch.cat([keys, noise, torch.full((32, 1), 16)], dim=1)  # [B, delay + 1]
    return tokens, F.pad(keys, (delay, 0), value=IGNORE)


def learn_recall(kind: str, keep: float, delay: int, seed: int) -> float:
    torch.manual_seed(seed)
    data = [recall_batch(delay) for _ in range(210)]
    model = new_model(kind, 32, torch.ones(17), keep)
    history = train(model, data[:200], data[200:], 1, rate=0.03, carry_state=False)
    return history.validation[-1]


DELAYS, SEEDS, recalled = (5, 20, 60), range(3), {}
print(f"{'delay':11}", *(f"{delay:^13}" for delay in DELAYS), sep=" | ")
for kind, keep in [("RNN", 0), ("LSTM", 0), ("GRU", 0), ("LSTM", 4), ("GRU", 4)]:
    rows = [[learn_recall(kind, keep, d, seed) for seed in SEEDS] for d in DELAYS]
    recalled[kind, keep] = torch.tensor(rows)  # [delays, seeds]
    cells = ("  ".join(f"{score:.1f}" for score in row) for row in rows)
    print(f"{kind:4} bias {keep}", *cells, sep=" | ")
assert recalled["GRU", 4][-1].min() < 2 < recalled["RNN", 0][-1].mean()

# %% tags=["hide-input"]
COLOURS = {"RNN": plots.BLUE, "LSTM": plots.ORANGE, "GRU": plots.GREEN}
fig, axes = plots.figure(1, 2, sharey=True)
for ax, keep in zip(axes, (0, 4), strict=True):
    for k, (kind, colour) in enumerate(COLOURS.items()):
        results = recalled[kind, 0 if kind == "RNN" else keep]
        places = torch.tensor(DELAYS) + 1.2 * (k - 1)
        ax.plot(places, results, "o", color=colour, ms=4, alpha=0.5)
        ax.plot(places, results.median(dim=1).values, color=colour, label=kind)
    ax.set(xlabel="delay", xticks=DELAYS)
axes[0].set(title="as PyTorch creates them", ylabel="validation perplexity")
axes[1].set(title="with a bias of 4 towards keeping")
fig.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
plots.show("Recall against delay for the three layers, with and without a raised bias.")

# %% [markdown]
# *Dots are seeds and lines are medians. The RNN has no gate to open, and is the same in both
# panels.*
#
# The GRU does best here. It learns every delay, even with the default bias. The LSTM needs an open
# forget gate for 20 steps, and at 60 that is no longer enough. The RNN, and the LSTM with the default
# bias, are unreliable even at 5 steps. The RNN mostly fails at 20.
#
# This limits what we can conclude from chapter 5. **An open gate at the start helps, but it is
# neither necessary nor sufficient.** The GRU with bias 0 starts with gates near 0.5, as the failing
# LSTM does, and it succeeds at 60 steps. The LSTM with bias 4 starts open, and fails there.
#
# Here is a possible reason, which this experiment does not test. In a GRU, blocking the noise and
# keeping the old state are the same change: a larger $z$. So a GRU that learns to ignore the noise
# also opens the path to the key. An LSTM must learn the two separately, with two gates. Until it
# closes its input gate, the key is hidden in a growing sum of noise.
#
# Look also at the dots that are far from their lines. The same layer, with the same settings, can
# succeed with one seed and fail with the next. With one run of each we could have reached a
# different conclusion.
#
# ### Text
#
# An artificial task tests one ability. For real text we go back to the Penn Treebank, made smaller
# so that we have time to repeat every run: chapter 4's vocabulary of 1,000 tokens, the first
# 256,000 training tokens, 64 units and one epoch. The biases stay as PyTorch sets them.
#
# One learning rate for all might happen to suit one layer. So each layer tries four, and keeps the
# one that does best on validation text.

# %%
from seqbook.data import ptb
from seqbook.lm.batches import windows
from seqbook.lm.evaluation import perplexity

corpus = ptb.load()
training, validation, test = (
    torch.where(text < 1000, text, corpus.ids["<unk>"])
    for text in (corpus.training[:256_001], corpus.validation, corpus.test)
)
counts = training.bincount(minlength=1000)
batches, held_out = windows(training, 32, 20), windows(validation[:20_001], 32, 20)


def learn_text(kind: str, rate: float, seed: int) -> tuple[float, RecurrentLM]:
    torch.manual_seed(seed)
    model = new_model(kind, 64, counts)
    return train(model, batches, held_out, epochs=1, rate=rate).validation[-1], model


RATES, best_rate = (0.005, 0.01, 0.02, 0.04), {}
for kind in KINDS:
    tried = {rate: learn_text(kind, rate, seed=0)[0] for rate in RATES}
    best_rate[kind] = min(tried, key=tried.get)
    print(f"{kind:4}", *(f"  rate {rate}: {p:.1f}" for rate, p in tried.items()))

# %% [markdown]
# A run also depends on its random starting weights. To see by how much, we train each layer with
# three new seeds, and score those on the test text.

# %%
models, scores = {}, {}
for kind, rate in best_rate.items():
    models[kind] = [learn_text(kind, rate, seed)[1] for seed in (1, 2, 3)]
    results = [perplexity(model, windows(test, 32, 20)) for model in models[kind]]
    scores[kind] = torch.tensor(results)
    print(f"{kind:4}  test perplexity", *(f"{p:.1f}" for p in results), end="   ")
    print(f"mean {scores[kind].mean():.1f}")
assert max(scores["LSTM"].mean(), scores["GRU"].mean()) < scores["RNN"].mean() < 45

# %% [markdown]
# Where does the difference come from? We can limit a trained model's memory by resetting its state
# to zero after a fixed number of tokens, and measure what it loses.

# %%
SPANS, text = (4, 8, 16, 32, 64), validation[: 32 * 640 + 1]
pieces = [windows(text, 32, span) for span in SPANS]
limited = {}
for kind, (model, *_) in models.items():
    limited[kind] = [perplexity(model, cut, carry_state=False) for cut in pieces]

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2, width_ratios=[2, 3])
for k, (kind, colour) in enumerate(COLOURS.items()):
    left.plot([k - 0.08, k, k + 0.08], scores[kind], "o", color=colour, alpha=0.7)
    right.semilogx(SPANS, limited[kind], "o-", color=colour, ms=3, label=kind)
left.set(xticks=range(3), xticklabels=list(KINDS), xlim=(-0.5, 2.5))
left.set(xlabel="layer", ylabel="test perplexity")
right.set(xlabel="tokens between resets of the state", ylabel="validation perplexity")
right.set_xticks(SPANS, map(str, SPANS))
right.minorticks_off()
right.legend()
plots.show("Test perplexity by seed, and validation perplexity with the state reset.")

# %% [markdown]
# *Left: the seeds of one layer lie close together, compared with the gap between the RNN and the
# others. Note that the whole axis covers only a few points. Right: with four tokens of memory at
# most, the three layers are close. The gated ones gain more from a longer past.*
#
# Both gated layers beat the RNN, by about 4 to 6 per cent. That is several times the spread between
# seeds, so we can believe it. It is also a far smaller gain than on the recall task, because the
# few words before a word predict it best.
#
# The GRU is ahead of the LSTM by a point or less. That too is more than the seeds differ, but look
# back at the learning rates. Halving a layer's best rate can cost as much as this gap, or more, and
# the LSTM did best at the edge of the range that we tried. Seeds measure only one source of
# variation. They say nothing about the effect of our choice of settings.
#
# ## What this does and doesn't show
#
# Gates helped on both tasks, with the data, the trainer and the width held equal. Equal width is
# not equal size, though: the gated layers had three and four times the RNN's parameters, and some
# of their gain on text may come from that.
#
# We have not shown that the GRU is the better cell. All our runs were short, a few hundred updates,
# which rewards the layer that learns *soonest* and not the one that would end best. We used one
# size, one small text, and for the recall task one learning rate. And three seeds can reveal a
# large spread, but can't measure a small one well.
#
# Larger studies find no clear winner either. Chung and colleagues (2014) found both gated layers
# better than the simple RNN, and could not pick a winner between them. Jozefowicz and colleagues
# (2015) found that a forget bias of 1 closed the gap between the LSTM and the GRU. There are tasks
# that separate the two: Weiss and colleagues (2018) showed that an LSTM can learn to count with its
# running sum. A GRU's state is bounded, and their GRUs did not learn to count.
#
# | | Simple RNN | LSTM | GRU |
# |---|---|---|---|
# | State | $h$ | $h$ and $c$ | $h$ |
# | Gates | none | input, forget, output | reset, update |
# | Parameters, against the RNN's | 1 | 4 | 3 |
# | A step back multiplies the gradient by | the slope of tanh and $W_h^\top$ | $f$, on the cell-state path | $z$, on the direct path |
# | Can hold a value without showing it | no | yes | no |
#
# In practice, take either gated layer. If the delays are long, try a higher bias for the gate that
# keeps the state. Tune the learning rate before you change the cell. Fewer parameters need not mean
# less time, either. That depends on how well your library has optimised each layer for your
# machine, so measure it.
#
# ## Quiz
#
# <!-- quizzes/06_gru.toml -->
#
# ## Summary
#
# - A GRU mixes its old state with a candidate: $h_t = z_t \odot h_{t-1} + (1 - z_t) \odot n_t$. The
#   update gate does the work of the LSTM's forget and input gates.
# - The reset gate decides how much of the old state the candidate sees.
# - Which side $z$ weighs is only a choice of notation. Resetting before or after the matrix gives
#   different functions. PyTorch lets $z$ weigh the old state, and resets after.
# - Gates helped a great deal on a task with a long-term dependency, and a little on text. The GRU
#   learned the long delays more easily than the LSTM. On text the two were close, and the learning
#   rate mattered more than the choice between them.
# - Before you believe a difference, compare it with the difference between seeds.
#
# ## Further reading
#
# - Cho, van Merriënboer, Gulcehre, Bahdanau, Bougares, Schwenk and Bengio (2014),
#   [Learning Phrase Representations using RNN Encoder–Decoder for Statistical Machine Translation](https://arxiv.org/abs/1406.1078).
#   Introduces the GRU, and the encoder-decoder of chapter 9.
# - Chung, Gulcehre, Cho and Bengio (2014),
#   [Empirical Evaluation of Gated Recurrent Neural Networks on Sequence Modeling](https://arxiv.org/abs/1412.3555).
#   The three layers compared on music and speech.
# - Jozefowicz, Zaremba and Sutskever (2015),
#   [An Empirical Exploration of Recurrent Network Architectures](https://proceedings.mlr.press/v37/jozefowicz15.html).
#   A search through ten thousand other cells.
# - Weiss, Goldberg and Yahav (2018),
#   [On the Practical Computational Power of Finite Precision RNNs for Language Recognition](https://arxiv.org/abs/1805.04908).
#   Which cells can count.
# - Tallec and Ollivier (2018),
#   [Can recurrent neural networks warp time?](https://arxiv.org/abs/1804.11188) How gates set a
#   unit's time scale, and how to set their biases from the delays that you expect.
#
# ## Assignment
#
# In [assignment 6](../exercises/06_gru/06_gru.ipynb) you make a comparison fairer, run a GRU from
# another library's weights, convert between conventions, write the backward pass, and train a GRU
# to add.
