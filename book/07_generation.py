# %% [markdown]
# # 7. Generating text, and better language models
#
# So far our language models have only *scored* text that someone else wrote. But a model that gives a probability to
# every next word can also write: choose a word, add it to the text, and ask again. Chatbots write in this way.
#
# The difficult part is how to choose. We will see that always taking the most probable word gives very poor text. The first
# half of this chapter is about better ways to choose. The second half is about a better model: we make the LSTM deeper, and
# stop it from overfitting.
#
# ## Generating text
#
# We need a model, so we train the LSTM of [chapter 5](05_lstm.ipynb) again. To save time we train it for one epoch instead
# of two, so its perplexity is higher. This is the chapter's only slow cell.

# %%
import torch
from torch import Tensor, nn

from seqbook.data import ptb
from seqbook.lm.batches import windows
from seqbook.lm.recurrent import RecurrentLM
from seqbook.lm.training import train

corpus = ptb.load()
torch.manual_seed(0)
layer = nn.LSTM(128, 128, batch_first=True)
model = RecurrentLM(layer, 128, corpus.counts, dropout=0.05, tied=True)
batches = windows(corpus.training, batch_size=32, steps=20)
held_out = windows(corpus.validation, batch_size=16, steps=20)
history = train(model, batches, held_out, epochs=1, rate=0.015, decay=0.07)
print(f"validation perplexity {history.validation[-1]:.1f}")
assert history.validation[-1] < 150

# %% [markdown]
# To write, we give the model a **prompt**, choose a word from its prediction, and feed that word back as the next
# input. A model that runs on its own output like this is called **autoregressive**. The rule for choosing is called the
# **decoding** method.
#
# ![The model reads the prompt "the company". From its logits the word "said" is chosen and fed in at the next step, which gives "it", and then "will". The state passes from step to step.](figures/07_generation_loop.svg)
#
# *Each chosen word becomes the next input. The state carries everything before it, so no word is read twice.*
#
# This differs from all that we have done so far. Perplexity is measured with the **true prefix**: however badly the model
# predicts a word, it is then shown the right one. In generation there is no right word. The model must continue from
# its own choices, even when they lead to text unlike any that it was trained on.

# %% tags=["twin:seqbook.lm.generation"]
from collections.abc import Callable


@torch.no_grad()
def generate(
    model: nn.Module, prompt: Tensor, steps: int, choose: Callable[[Tensor], Tensor]
) -> Tensor:
    """The `steps` tokens `[B, steps]` that follow `prompt` `[B, T]`.

    `choose` turns logits `[B, V]` into tokens `[B]`. Leaves the model in eval mode.
    """
    model.eval()
    tokens, state, written = prompt, None, prompt[:, :0]
    for _ in range(steps):
        logits, state = model(tokens, state)  # the prompt at first, then one token
        tokens = choose(logits[:, -1])[:, None]  # [B, 1]
        written = torch.cat([written, tokens], dim=1)
    return written


# %% [markdown]
# Only `choose` is missing, and it has a large effect on the text.
#
# ### Greedy decoding
#
# The first idea is to take the most probable word every time.


# %% tags=["twin:seqbook.lm.samplers"]
def greedy(logits: Tensor) -> Tensor:
    return logits.argmax(dim=-1)


# %%
prompt = corpus.encode("<eos> the company said")[None]  # [1, T]
print(corpus.decode(generate(model, prompt, 30, greedy)[0]))

# %% [markdown]
# `<unk>` stands for thousands of rare words, so it is often more probable than any one real word. We can forbid a token by
# setting its logit to $-\infty$, which gives it a probability of 0. The helper below does that, and prints each
# `<eos>` as a full stop. Remember that this corpus writes every number as `N`.

# %%
import textwrap


def write(choose: Callable[[Tensor], Tensor], samples: int, steps: int) -> None:
    def without_unknown(logits: Tensor) -> Tensor:
        unknown = torch.tensor([corpus.ids[ptb.UNKNOWN]])
        return choose(logits.index_fill(-1, unknown, -torch.inf))

    for row in generate(model, prompt.repeat(samples, 1), steps, without_unknown):
        text = "the company said " + corpus.decode(row).replace(" <eos>", ".")
        print(textwrap.fill(text, 86, initial_indent="> ", subsequent_indent="  "))


write(greedy, samples=1, steps=70)

# %% [markdown]
# Greedy decoding gives the same text every time, and it soon repeats itself. Once the state is close to one
# that it has had before, the same choices follow, and nothing random can break the loop. It also need not find the most probable
# *sentence*, because the best word now may lead to poor ones later. Chapter 12 returns to that.
#
# ### Sampling, and temperature
#
# The model gives us a distribution, so we can **sample** from it: a word with probability 0.2 is chosen one time in five.
# We can also move smoothly between this and greedy decoding. Divide the logits by a **temperature** $\tau > 0$:
#
# $$
# p_w(\tau) = \frac{e^{z_w / \tau}}{\sum_v e^{z_v / \tau}} \;\propto\; p_w^{1 / \tau}
# $$
#
# Take two words with probabilities 0.8 and 0.2, a ratio of 4 to 1. At $\tau = 0.5$ the ratio is squared, to 16 to 1.
# At $\tau = 2$ it falls to 2 to 1. The order of the words never changes. As $\tau$ nears 0 we get greedy decoding, and as
# it grows all words become equally likely.
#
# ### Cutting off the tail
#
# Sampling has a weakness of its own. Thousands of unsuitable words each have a tiny probability, and together they have
# a large one. They are called the **tail** of the distribution. If they hold 10% at each step, a sentence of 20 words avoids them only
# $0.9^{20} = 12\%$ of the time. A low temperature shrinks the tail, but it also changes the ratios among the good words. Two methods
# remove the tail, keep those ratios, and scale what remains to add up to 1.
#
# - **Top-k sampling** (Fan, Lewis and Dauphin, 2018) keeps the $K$ most probable words.
# - **Nucleus sampling**, or top-p (Holtzman and others, 2020), keeps the smallest set of most probable words whose total probability, or
#   *mass*, reaches a given value.
#
# With probabilities 0.5, 0.3, 0.15 and 0.05, a mass of 0.9 keeps three words, because two reach only 0.8. The word that
# takes the total past 0.9 stays, so the nucleus is never empty. That is why the code tests the mass *before* each word. It works on
# sorted logits, and `scatter` puts each value back in its word's place.


# %% tags=["twin:seqbook.lm.samplers"]
def keep_top_k(logits: Tensor, k: int) -> Tensor:
    """Sets all but the `k` largest logits of each row to minus infinity."""
    best, words = logits.topk(min(k, logits.shape[-1]))  # [B, K] each
    return torch.full_like(logits, -torch.inf).scatter(-1, words, best)


def keep_nucleus(logits: Tensor, mass: float) -> Tensor:
    """Keeps the smallest set of top tokens whose total probability reaches `mass`."""
    ranked, words = logits.sort(descending=True)  # [B, V] each
    p = ranked.softmax(dim=-1)
    before = p.cumsum(dim=-1) - p  # the mass of all the more probable tokens
    return logits.scatter(-1, words, ranked.masked_fill(before >= mass, -torch.inf))


def sample(
    logits: Tensor, temperature: float = 1.0, k: int | None = None, mass: float = 1.0
) -> Tensor:
    """Draws one token a row: temperature first, then top-k, then the nucleus."""
    if temperature <= 0 or mass <= 0 or (k is not None and k < 1):
        raise ValueError("temperature, k and mass must be above 0. Or use greedy.")
    logits = logits / temperature
    if k is not None:
        logits = keep_top_k(logits, k)
    if mass < 1:
        logits = keep_nucleus(logits, mass)
    return torch.multinomial(logits.softmax(dim=-1), 1)[:, 0]


# %% [markdown]
# `torch.multinomial` does the drawing, as in chapter 3. We test a sampler by counting what it draws.

# %%
p = torch.tensor([0.5, 0.3, 0.15, 0.05])
for name, options, weights in [
    ("plain", {}, p),
    ("temperature 0.5", {"temperature": 0.5}, p**2),
    ("temperature 2", {"temperature": 2.0}, p**0.5),
    ("top-k, 2", {"k": 2}, p * torch.tensor([1, 1, 0, 0])),
    ("nucleus, 0.9", {"mass": 0.9}, p * torch.tensor([1, 1, 1, 0])),
]:
    drawn = sample(p.log().expand(50_000, -1), **options)
    shares = drawn.bincount(minlength=4) / len(drawn)
    torch.testing.assert_close(shares, weights / weights.sum(), atol=0.015, rtol=0)
    print(f"{name:16}", *(f"{share:.2f}" for share in shares))

# %% [markdown]
# Why prefer a mass to a fixed $K$? Because the number of reasonable words depends on the context.

# %%
from seqbook import plots

fig, ax = plots.figure()
for context in ("on the new york stock", "the company said", "he wants to buy a"):
    with torch.no_grad():
        logits = model(corpus.encode(f"<eos> {context}")[None])[0][0, -1]  # [V]
    mass = logits.softmax(dim=0).sort(descending=True).values.cumsum(dim=0)
    size = int(keep_nucleus(logits, 0.9).isfinite().sum())
    ax.semilogx(range(1, len(mass) + 1), mass, label=f"{context} … ({size})")
ax.axhline(0.9, color=plots.GREY, ls="--", lw=1)
ax.axvline(40, color=plots.GREY, ls=":", lw=1)
ax.set(xlabel="number of most probable words kept", ylabel="their total probability")
ax.legend(title="context (size of its nucleus)", loc="lower right")
plots.show("The number of words that hold 90% of the probability varies with context.")

# %% [markdown]
# *Top-k with $K = 40$ cuts at the dotted line, and a nucleus of 0.9 at the dashed one. Forty words are far too many
# after "new york stock", and far too few after "buy a".*
#
# **Try it:** [reshape the next word's distribution](interactive/sampling.html). Raise the temperature, and watch the
# probability move to the thousands of other words. Go back to 1, set the nucleus to 0.9, and change the text: how many words remain after
# each? Then find three ways to get greedy decoding, one with each slider.
#
# Now let us read some samples. Python's `partial` sets some of a function's arguments in advance.

# %%
from functools import partial

samplers = {
    "temperature 0.7": partial(sample, temperature=0.7),
    "temperature 1": sample,
    "temperature 1.5": partial(sample, temperature=1.5),
    "top-k, 40": partial(sample, k=40),
    "nucleus, 0.9": partial(sample, mass=0.9),
}
torch.manual_seed(0)
for name, choose in samplers.items():
    print(f"\n{name}")
    write(choose, samples=2, steps=35)

# %% [markdown]
# At a low temperature the samples are fluent over a few words, and use mostly common phrases. At 1.5 the grammar is gone. Few of them
# make sense for a whole sentence.
#
# ### The repetition penalty
#
# Another way to stop the loops is to make words that are already in the text less probable. The **repetition penalty** (Keskar and
# others, 2019) divides the logit of each such word by a number $\rho$ a little above 1. With $\rho = 1.2$, a logit of 6 becomes 5.
#
# But a logit of $-6$ would become $-5$, which is *higher*. So libraries multiply the negative logits instead. For a word $w$ that is already in the text,
#
# $$
# z'_w = \begin{cases} z_w / \rho & \text{if } z_w > 0 \\ z_w \, \rho & \text{if } z_w \le 0 . \end{cases}
# $$
#
# A word is penalised once, however often it has occurred, and the prompt counts as part of the text. In the code, `gather` picks out the
# logits at the given ids, and `scatter` puts them back.


# %%
def penalise(logits: Tensor, text: Tensor, rho: float) -> Tensor:
    """Lowers the logits [B, V] of the tokens in text [B, T]."""
    z = logits.gather(1, text)  # [B, T]
    return logits.scatter(1, text, torch.where(z > 0, z / rho, z * rho))


z, used = torch.tensor([[6.0, 5.5, -6.0]]), torch.tensor([[0, 2, 0]])
print(penalise(z, used, rho=1.2))

# %% [markdown]
# Word 1 is the only unused word, and it now has the largest logit. Our `choose` functions see only logits, so we wrap one in a
# function that remembers what it has chosen.


# %%
def penalised(choose: Callable, text: Tensor, rho: float) -> Callable:
    """A `choose` for one run of `generate`, whose prompt is `text`."""

    def choose_and_remember(logits: Tensor) -> Tensor:
        nonlocal text
        chosen = choose(penalise(logits, text, rho))
        text = torch.cat([text, chosen[:, None]], dim=1)
        return chosen

    return choose_and_remember


for rho in (1.2, 3.0):
    print(f"greedy, penalty {rho}")
    write(penalised(greedy, prompt, rho), samples=1, steps=50)

# %% [markdown]
# With $\rho = 1.2$, the value in the paper, our model still repeats whole phrases. With $\rho = 3$ the loop is gone. But look at the "cents" near the end: the `N` that belongs before it is missing.
# `N` has already been used, so it is penalised.
#
# The right $\rho$ depends on the model. Adding the same number to every logit changes nothing in a softmax, but it does change this penalty:
# a logit near 0 hardly moves, and one near $-100$ falls by 20. And the penalty cannot distinguish a loop from a normal repetition of a word such as "the".
#
# ### Measuring samplers
#
# A few samples are weak evidence, so let us measure. We take 64 prompts from the validation text, continue each for 80
# words, and compare the results with the real continuations. `<unk>` is allowed again, since real text has it. We ask two
# things: how surprising the model finds the text, and what share of its 3-grams have already occurred in the same passage.

# %%
import torch.nn.functional as F

from seqbook.lm.batches import IGNORE
from seqbook.lm.evaluation import perplexity

passages = corpus.validation[: 64 * 1000].view(64, 1000)[:, :90]
prompts, real = passages[:, :10], passages[:, 10:]  # [64, 10] and [64, 80]


def measure(text: Tensor) -> tuple[float, float]:
    """The model's perplexity on `text`, and its percentage of repeated 3-grams."""
    whole = torch.cat([prompts, text], dim=1)
    targets = F.pad(text, (prompts.shape[1] - 1, 0), value=IGNORE)
    batches = zip(whole[:, :-1].split(10, 1), targets.split(10, 1), strict=True)
    grams = text.unfold(1, 3, 1)  # [64, 78, 3]
    distinct = sum(len(row.unique(dim=0)) for row in grams)
    return perplexity(model, batches), 100 * (1 - distinct / grams[..., 0].numel())


torch.manual_seed(0)
low = partial(sample, temperature=0.4)
scores = {"real text": measure(real)}
for name, choose in {"greedy": greedy, "temperature 0.4": low, **samplers}.items():
    scores[name] = measure(generate(model, prompts, 80, choose))
with_penalty = penalised(greedy, prompts, 3.0)
scores["greedy, penalty 3"] = measure(generate(model, prompts, 80, with_penalty))
print(f"{'':18}{'perplexity':>11}{'repeated 3-grams':>18}")
for name, (surprise, repeated) in scores.items():
    print(f"{name:18}{surprise:11.1f}{repeated:17.1f}%")
assert scores["greedy"][1] > 5 * scores["real text"][1]

# %% tags=["hide-input"]
fig, ax = plots.figure(height=3.4)
line = ["greedy", *(name for name in scores if name.startswith("temperature"))]
ax.plot(*zip(*(scores[name] for name in line), strict=True), "o-", ms=5)
ax.plot(*scores["greedy, penalty 3"], "^", color=plots.PURPLE, label="penalty 3")
ax.plot(*scores["top-k, 40"], "s", color=plots.ORANGE, label="top-k, 40")
ax.plot(*scores["nucleus, 0.9"], "D", color=plots.GREEN, label="nucleus, 0.9")
ax.plot(*scores["real text"], "*", c=plots.RED, mfc="none", ms=18, label="real text")
for name in line:
    label = name.replace("temperature", "τ =")
    ax.annotate(label, scores[name], (9, 7), textcoords="offset points")
ax.set(xscale="log", xlabel="the model's perplexity on the text", xmargin=0.14)
ax.set(ylabel="repeated 3-grams (%)", ymargin=0.1)
ax.legend()
plots.show("Less repetition goes with higher perplexity. Greedy is far from real text.")

# %% [markdown]
# *The blue line joins the temperatures. A lower temperature makes the text predictable, and then repetitive. Here `<unk>` is allowed, as in the real text, and counts as a word.*
#
# Real text is not the most probable text. Its perplexity is about twenty times that of the model's own greedy output, most of
# which is repetition. So a low perplexity on *generated* text is no sign of quality.
#
# Compared with plain sampling, top-k and the nucleus lower the perplexity and add little repetition. The penalty removes most of greedy decoding's repetition, and its text stays very predictable. In repetition,
# top-k is closest to real text. In perplexity, plain sampling and the nucleus are closest, as we should expect of a model trained to match the text's
# distribution. But none of their samples was good text. This shows the limit of the two measures: neither checks that a text makes sense. To rank
# samplers by meaning, people have to read the results. A nucleus of about 0.9 is a common place to start.
#
# ## A larger model overfits
#
# No decoding method can add knowledge that the model lacks. The obvious way to a better model is to make it larger, and to train it for longer.
#
# **Recorded run.** `seqbook experiment ptb_ablation` shows the danger. It makes the model large *for its text*: it keeps our 128 units, and trains for 12 epochs on a ninth of the corpus. We describe the run in full
# later. Its vocabulary has only 2,000 words, which makes all its perplexities lower, so look at the shape of the curves.

# %% tags=["hide-input"]
from seqbook.results import load_result

runs = load_result("ptb_ablation")["details"]["runs"]  # a list of seeds for each model
fig, ax = plots.figure()
for name, colour in (("one layer", plots.BLUE), ("two layers", plots.ORANGE)):
    for seed, run in enumerate(runs[name]):
        epochs = range(1, len(run["validation"]) + 1)
        label = f"{name} (training text, at the end: {run['training']:.0f})"
        ax.plot(epochs, run["validation"], color=colour, label=None if seed else label)
ax.set(xlabel="epoch", ylabel="validation perplexity")
ax.legend()
plots.show("Validation perplexity of LSTMs without dropout falls and then rises.")

# %% [markdown]
# *Two seeds of each model. After a few epochs, further training makes the predictions on new text worse, and a second
# layer does not help. On its own training text, each model ends with a far lower perplexity.*
#
# This is the overfitting of [chapter 2](02_mnist.ipynb): the models are memorising their training text. We first look at how a second
# layer works. Then we find ways to **regularise** a recurrent model, that is, to reduce its overfitting, without harming its memory.
#
# ## Stacking layers
#
# An LSTM layer turns a sequence of vectors into another sequence of vectors, so we can give its output to
# a second layer. With $L$ layers, and the embedding as $h^{(0)}_t$:
#
# $$
# h^{(l)}_t, c^{(l)}_t = \operatorname{LSTM}^{(l)}\left(h^{(l-1)}_t,\; h^{(l)}_{t-1},\; c^{(l)}_{t-1}\right), \qquad l = 1, \dots, L
# $$
#
# Each layer has its own weights and its own state. Only $h$ goes up, and only the top layer's $h$ reaches the
# output. The network now has two directions: **time**, along a layer, and **depth**, from one layer to the next.
#
# ![Three time steps of a language model. Each word goes up through an embedding, two LSTM layers and an affine layer, with dropout between each pair. The states of each LSTM layer pass sideways without dropout.](figures/07_generation_stack.svg)
#
# *Time runs to the right and depth upwards. The orange circles are dropout, which we come to next.*
#
# `nn.LSTM` builds a stack when given `num_layers`. Let us check that it computes exactly this.

# %%
B, T, H = 3, 5, 4
x = torch.randn(B, T, H)
stack = nn.LSTM(H, H, num_layers=2, batch_first=True)

h = x
for weights in stack.all_weights:  # one list of tensors a layer
    layer = nn.LSTM(H, H, batch_first=True)
    layer.load_state_dict(dict(zip(layer.state_dict(), weights, strict=True)))
    h, _ = layer(h)  # [B, T, H]

top, (last_h, last_c) = stack(x)
torch.testing.assert_close(h, top)
print("They agree. The stack's last h is", list(last_h.shape), "= [L, B, H].")

# %% [markdown]
# The state has the layers on its first axis, even with `batch_first=True`.
#
# `nn.LSTM` also has the option `bidirectional=True`, which adds a layer that reads from right to
# left. Never use it in a model that predicts the next word. At position $t$ that layer has already read word $t + 1$, which is the
# answer. The perplexity will be very low, and the model will have learned only to copy.
#
# ### How many layers?
#
# Deeper stacks have mostly been used with more text. The Penn Treebank has under a million words, and the translation sets below have hundreds of times as many.
#
# | Paper | Data | Layers | Finding |
# |---|---|---|---|
# | Zaremba, Sutskever and Vinyals (2014) | Penn Treebank | 2 | Wider layers help, if they have dropout |
# | Merity, Keskar and Socher (2018) | Penn Treebank | 3 | Perplexity 57.3, with many regularisers |
# | Sutskever, Vinyals and Le (2014) | English to French | 4 | Each added layer lowered the perplexity by nearly 10% |
# | Wu and others (2016) | English to French | 8 | Plain stacks worked well up to 4 layers. Deeper ones needed the residual connections of chapter 13 |
#
# So two layers are the usual start for a text of our size, and four or more are for far larger data. More layers also mean more parameters and a larger state, and that may
# explain part of the gain. Melis, Dyer and Blunsom (2018) kept the number of parameters fixed and tuned every model. On the Penn Treebank, their LSTMs of
# 1, 2 and 4 layers then ended within a few points of each other.
#
# ## Dropout in depth
#
# Dropout with rate $r$ multiplies a vector by a random mask $m$, whose entries are 0 with probability $r$ and
# $1 / (1 - r)$ otherwise. (This mask has nothing to do with padding.) Where should it go in a recurrent network?
#
# Suppose that we put it on the state, with a new mask at each step. At $r = 0.4$, a feature survives one step
# with probability 0.6, and twenty steps with probability $0.6^{20}$, or about 4 in 100,000. We built the LSTM to
# carry information over many steps, and this would undo that work.
#
# Zaremba, Sutskever and Vinyals (2014) put dropout **only on the upward arrows**: after the embedding, between
# layers, and before the output. Follow any path through the diagram above, from a word to a later prediction.
# It meets $L + 1$ masks, however many steps it travels sideways.
#
# `nn.LSTM` has a `dropout` option, but it acts only *between* the layers of a stack. With one layer it does nothing,
# and we must always add the masks below and above the stack ourselves.
#
# ## Variational dropout in time
#
# The sideways arrows still have no dropout. The harm that we just computed comes from *changing* the mask.
# Gal and Ghahramani (2016) draw one mask for a sequence and **keep it at every step**. Then 40% of the features are
# missing throughout, and the other 60% are never interrupted. This is called **variational dropout**, after the
# variational inference from which they derived it. We won't need that theory.
#
# ![Two grids of five features by six time steps. With ordinary dropout the zeros are scattered over every row. With variational dropout two whole rows are zero and three are untouched.](figures/07_generation_masks.svg)
#
# *The masks of one sequence. On the left every feature is dropped at some step. On the right three never are.*
#
# The same idea applies to the upward arrows. A feature that is missing at one step can often be guessed from
# its neighbours in time, but not one that is missing at all of them. In code we draw a mask `[B, 1, H]` and let
# broadcasting repeat it along the time axis.


# %% tags=["twin:seqbook.lm.stacked"]
def variational_dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout on `[B, T, H]` with one mask for each sequence, kept across time."""
    B, _, H = x.shape
    return x * F.dropout(x.new_ones(B, 1, H), rate, training)


# %%
ones = torch.ones(1, 4, 8)  # [B, T, H]: each printed row is one time step
print("ordinary", F.dropout(ones, 0.5)[0], sep="\n")
print("variational", variational_dropout(ones, 0.5, training=True)[0], sep="\n")

# %% [markdown]
# For the sideways arrows, Gal and Ghahramani give the gates $m \odot h_{t-1}$ instead of $h_{t-1}$, and leave
# $c$ alone. But `nn.LSTM` runs its loop over time in fast compiled code, where we can't reach $h_{t-1}$.
#
# There is another way. The gates use $h_{t-1}$ only in the product $h_{t-1} W_h$, and zeroing a feature of $h$
# has the same effect as zeroing a row of $W_h$:

# %%
h, W_h = torch.randn(B, H), torch.randn(H, 4 * H)
m = torch.tensor([2.0, 0.0, 2.0, 0.0])  # [H]
torch.testing.assert_close((m * h) @ W_h, h @ (m[:, None] * W_h))
print("Masking the state equals masking the rows of the weights.")

# %% [markdown]
# So we can mask the weights once, before the loop starts, and the mask is then the same at every step.
# Merity, Keskar and Socher (2018) drop single weights instead of whole rows, and we follow them. Dropout on weights is called
# **DropConnect** (Wan and others, 2013), and this use of it **weight drop**. It is not Keras's `recurrent_dropout`, which masks $h$.
# There is a second difference: the whole batch shares the weights, and so shares the mask. In the
# assignment you write the version with a mask for each sequence.
#
# `functional_call` runs a module with some of its parameters replaced, for this call only. The stored weights
# keep their values, and gradients reach them through the mask.

# %% tags=["twin:seqbook.lm.stacked"]
from typing import Any

from torch.func import functional_call


class WeightDropLSTM(nn.Module):
    """One LSTM layer that runs each segment with some recurrent weights dropped."""

    def __init__(self, size: int, rate: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(size, size, batch_first=True)
        self.dropout = nn.Dropout(rate)

    def forward(self, x: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        dropped = {"weight_hh_l0": self.dropout(self.lstm.weight_hh_l0)}  # [4H, H]
        return functional_call(self.lstm, dropped, (x, state))


# %% [markdown]
# ## Tying the two tables
#
# Let us count parameters, with $V = 10{,}000$ and $E = H = 200$. An LSTM layer has about $8H^2 = 320{,}000$.
# The embedding has $VE = 2{,}000{,}000$, and so does the output layer. Nearly all of the model is two tables, each
# with one vector for each word.
#
# The two do similar jobs. Words with similar meanings should have similar effects when read, and should be
# predicted in similar places. **Weight tying** (Press and Wolf, 2017; Inan, Khosravi and Socher, 2017) uses one
# table $W$ `[V, E]` for both:
#
# $$
# x_t = W_{\text{word } t}, \qquad z_t = h_t W^\top + b
# $$
#
# A word's logit is now the dot product of the state with that word's own embedding, which requires $H = E$. This is the `tied=True` that we
# have used since chapter 5.
#
# ![One table of word vectors is used twice. On the way in, the row of the word "bank" is taken out. On the way out, every row is scored against the LSTM's state.](figures/07_generation_tying.svg)
#
# *Reading a word uses one row of the table. Predicting a word uses all of them.*
#
# `nn.Linear` stores its matrix transposed, as `[V, H]`, which is the shape of the embedding's. So tying is one
# assignment. It is not the same as copying the values, as one step of training shows.

# %%
for how in ("copied", "tied"):
    embedding, output = nn.Embedding(6, H), nn.Linear(H, 6)
    table = embedding.weight
    output.weight = table if how == "tied" else nn.Parameter(table.detach().clone())
    tiny = nn.Sequential(embedding, output)
    F.cross_entropy(tiny(torch.tensor([2])), torch.tensor([5])).backward()
    torch.optim.SGD(tiny.parameters(), lr=0.1).step()
    rows = int(table.grad.any(dim=1).sum())
    equal = torch.equal(table, output.weight)
    print(f"{how:6}  still equal: {equal!s:5}  embeddings with a gradient: {rows} of 6")

# %% [markdown]
# A tensor that is used twice gets the sum of two gradients, as in [chapter 1](01_backprop.ipynb). An untied
# embedding learns only when its word is read, which for a rare word is a few times an epoch. A tied one learns from
# every prediction too.
#
# ## The whole model
#
# We put all of this in one model, with an option for each part. There is one addition, also from Gal and Ghahramani:
# **embedding dropout** sets whole rows of the embedding matrix to zero, so that a few words are hidden wherever they occur in a batch.
# The state is a list with one `(h, c)` for each layer, and `features` computes everything before the output layer.
# `nn.ModuleList` is a list whose modules are registered, and `self.training` is the mode that `train()` and `eval()` set.

# %% tags=["twin:seqbook.lm.stacked"]
from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    size: int  # of the embeddings and of every layer: E = H
    layers: int = 1
    dropout: float = 0.0  # below, between and above the layers
    variational: bool = False  # one such mask for all the steps of a segment
    weight_drop: float = 0.0  # on the hidden-to-hidden weights
    embedding_dropout: float = 0.0  # on whole rows of the embedding table
    tied: bool = False


# %% tags=["twin:seqbook.lm.stacked"]
class StackedLM(nn.Module):
    """Embedding, LSTM layers, Affine. `counts` `[V]` holds each word's frequency."""

    def __init__(self, design: Design, counts: Tensor) -> None:
        super().__init__()
        self.design = design
        self.embedding = nn.Embedding(len(counts), design.size)
        self.layers = nn.ModuleList(
            WeightDropLSTM(design.size, design.weight_drop)  # E = H
            for _ in range(design.layers)
        )
        self.output = nn.Linear(design.size, len(counts))
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.output.bias = nn.Parameter((counts.clamp(min=1) / counts.sum()).log())
        if design.tied:
            self.output.weight = self.embedding.weight  # one tensor with two names

    def embed(self, tokens: Tensor) -> Tensor:
        keep = torch.ones_like(self.embedding.weight[:, :1])  # [V, 1]
        keep = F.dropout(keep, self.design.embedding_dropout, self.training)
        return self.embedding(tokens) * keep[tokens]  # [B, T, E]

    def drop(self, x: Tensor) -> Tensor:
        dropout = variational_dropout if self.design.variational else F.dropout
        return dropout(x, self.design.dropout, self.training)

    def features(self, tokens: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        x, new_state = self.drop(self.embed(tokens)), []
        for index, layer in enumerate(self.layers):
            h, carried = layer(x, None if state is None else state[index])
            x = self.drop(h)  # [B, T, H]
            new_state.append(carried)
        return x, new_state

    def forward(self, tokens: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        h, state = self.features(tokens, state)
        return self.output(h), state  # [B, T, V]


# %% [markdown]
# ## How much does each part help?
#
# An **ablation** changes one thing at a time and measures the effect. Ours starts from a plain LSTM and adds the
# parts in the order of this chapter, except for embedding dropout, which it does not test. Regularisers help only when a model overfits, and on the whole
# Penn Treebank that takes a long time. So we use its first 100,000 words, and turn all but the 2,000 most common into
# `<unk>`. **Compare these perplexities only with each other.**
#
# **Recorded run.** In `seqbook experiment ptb_ablation`, every model has 128 units and gets 12 epochs from the trainer of
# [chapter 4](04_rnn.ipynb), with the same settings and two seeds. Dropout rates are 0.4.

# %%
print(f"{'':20}{'parameters':>11}{'training':>10}{'best validation':>17}{'test':>14}")
for name, seeds in runs.items():
    training = sum(run["training"] for run in seeds) / len(seeds)
    best = " ".join(f"{min(run['validation']):5.1f}" for run in seeds)
    test = " ".join(f"{run['test']:5.1f}" for run in seeds)
    print(f"{name:20}{seeds[0]['parameters']:11,}{training:10.1f}{best:>17}{test:>14}")

# %% tags=["hide-input"]
fig, ax = plots.figure()
for row, seeds in enumerate(runs.values()):
    best = [min(run["validation"]) for run in seeds]
    last = [run["validation"][-1] for run in seeds]
    rows = [row] * len(seeds)
    (hollow,) = ax.plot(last, rows, "o", color=plots.ORANGE, mfc="none", ms=9)
    (solid,) = ax.plot(best, rows, "o", color=plots.BLUE, ms=4)
ax.set_yticks(range(len(runs)), list(runs))
ax.invert_yaxis()
ax.grid(axis="y", alpha=0.3)
ax.set(xlabel="validation perplexity (lower is better)")
ax.legend([solid, hollow], ["best epoch", "last epoch"], loc="lower right")
plots.show("Validation perplexity of seven models, at their best and last epochs.")

# %% [markdown]
# *Each row is the row above with one change, and has a mark for each seed. Where the ring lies to the right of the
# dot, the model went on training past its best.*
#
# The table's test figures are those of the last epoch. The two seeds differ by up to about a point, and mostly by
# less, so a small gap means little.
#
# - **Dropout in depth** is the large gain: about 11 points of validation perplexity with two layers, even if the plain model is stopped
#   at its best epoch. The training perplexity gets *worse*, as it should with a regulariser.
# - **Variational masks** made no difference that we can see, and **weight drop** gained half a point at most.
# - **Tying** gains about a point, and removes a third of the parameters.
# - **A second layer** didn't help. Without dropout it is 2 points worse at the best epoch and 1 better at the last.
#   With all these regularisers, the one-layer model is better by about 3.
#
# These results may not hold in another setting. The text is small, we didn't tune the dropout rates for each model, and the regularised ones
# were still improving when we stopped. The trainer's weight decay also acts in every row. The papers found their gains
# with larger models, trained for longer on at least nine times the text. An ablation
# also depends on its order: a regulariser that is added last has the least overfitting left to remove.
#
# ## On the whole Penn Treebank
#
# Zaremba and his colleagues' "medium" model has two layers of 650 units and about 20 million parameters. After 39 epochs it had a test
# perplexity of 82.7. Can our regularisers reach that?
#
# **Recorded run.** `seqbook experiment ptb` trains a `StackedLM` with one layer and all the regularisers. To finish in under an hour on one core, it trains with a
# sampled softmax and two learning rates, which the appendix [Training fast on a CPU](fast_training.ipynb) explains. Its perplexities come from the ordinary, full softmax.
# A model that overfits is too confident on new text, so the final scores use a temperature, which the run chooses on validation text.

# %%
record = load_result("ptb")
settings, metrics = record["settings"], record["metrics"]
for name in [*vars(Design(size=1)), "epochs"]:
    print(f"{name:22}{settings[name]}")
print(f"{'parameters':22}{metrics['parameters']:,}")
print(f"{'temperature':22}{settings['static']['temperature']}")
print(f"validation perplexity {metrics['validation_perplexity']:.1f}")
print(f"test perplexity       {metrics['test_perplexity']:.1f}")
print(f"  at temperature 1    {metrics['untempered_test_perplexity']:.1f}")
assert metrics["test_perplexity"] <= 82.7

# %% tags=["hide-input"]
curve = record["details"]["validation"]
fig, ax = plots.figure()
ax.plot(range(1, len(curve) + 1), curve, "o-", ms=4, label="our model")
ax.axhline(86.2, color=plots.GREY, ls="--", label="Zaremba et al., medium, at the end")
ax.set(xlabel="epoch", ylabel="validation perplexity")
ax.set_xticks(range(1, len(curve) + 1, 2))
ax.legend()
plots.show("Validation perplexity falls at every epoch and passes the published 86.2.")

# %% [markdown]
# *The dashed line is the published model's validation perplexity. Ours, here at temperature 1, passes it in the last few epochs, as the
# learning rate nears zero.*
#
# Our test perplexity is lower than 82.7, with under a quarter of the parameters. This does not show that one layer is better than two. We used tying,
# variational dropout and AdamW, which all came after that paper, and we ran one seed. Nor is it the limit for an LSTM, as the 57.3 of Merity and his colleagues shows.
#
# **Recorded run.** Here is some text from the same run, with `<unk>` allowed. A better model does not remove the problem of decoding: its greedy text still repeats itself.

# %%
for name, texts in record["details"]["samples"].items():
    print(name)
    for text in texts:
        text = text.removeprefix("<eos> ").replace(" <eos>", ".")
        print(textwrap.fill(text, 86, initial_indent="> ", subsequent_indent="  "))

# %% [markdown]
# ## Adapting to the text
#
# A news story that has mentioned "soybeans" once will probably mention them again. Our model makes little use of that: its state soon forgets a word, and
# its weights do not change while it is scored. This is called **static evaluation**. But the model is always shown the true prefix, so it could
# learn from the words that it has already read. Here are two ways to do so. The module `seqbook.lm.adaptation` has both.
#
# A **neural cache** (Grave, Joulin and Usunier, 2017) stores the states $h_i$ of the last few hundred or thousand steps, each with the word $y_i$ that came next.
# At step $t$, every stored step votes for its own word. The more similar its state is to the present one, the larger its vote $a_i$:
#
# $$
# a_i = \frac{e^{\beta \cos(h_t, h_i)}}{\sum_{j} e^{\beta \cos(h_t, h_j)}}, \qquad p'_w = (1 - \lambda) \, p_w + \lambda \sum_{i \,:\, y_i = w} a_i
# $$
#
# Here $i$ and $j$ are stored steps, all before $t$. The number $\beta$ sets how much similarity matters, and $\lambda$ is the cache's share of the new probability $p'$.
# The votes add up to 1, so $p'$ does too. Suppose that the model gives "soybeans" 0.001, and that it gets 20% of the votes. With $\lambda = 0.1$, its probability becomes
# $0.9 \times 0.001 + 0.1 \times 0.2 = 0.021$, which is 21 times as much. A word with no votes loses only a tenth of its probability. (The paper uses a dot product where we use the cosine.)
#
# **Dynamic evaluation** (Krause and others, 2018) continues the training while the model reads. It repeats three steps:
#
# 1. Score the next 10 words, and record their losses.
# 2. Move the weights a little way back towards their trained values, so that old topics are slowly forgotten.
# 3. Take one step of gradient descent on those 10 words. As in Adam, a weight whose gradients were small in training gets a larger learning rate.
#
# In both methods, **a word is scored first, and learned from afterwards**. In the other order the model would see the answer before it predicts it, and its
# perplexity would mean nothing.
#
# **Recorded run.** `seqbook experiment ptb` chooses the settings of both methods on the start of the validation text. Then it scores the test text with the model above.

# %%
for name, key in {
    "static": "test_perplexity",
    "adapted: neural cache": "cache_test_perplexity",
    "adapted: dynamic evaluation": "dynamic_test_perplexity",
    "adapted: both": "dynamic_cache_test_perplexity",
    "adapted: both, and 5-grams": "adapted_test_perplexity",
}.items():
    print(f"{name:29}{metrics[key]:.1f}")
assert metrics["adapted_test_perplexity"] < 0.9 * metrics["test_perplexity"]

# %% [markdown]
# With the same trained weights, adapting lowers the perplexity by more than a tenth. The methods also help a much better model. The LSTM of Merity and his colleagues goes from 57.3 to 52.8 with a cache, and Krause and his colleagues
# reach 51.1 with dynamic evaluation of that design.
#
# The last row also mixes in a 5-gram model, which counts the training text as in [chapter 4](04_rnn.ipynb). Alone it is far worse than the LSTM. But it remembers rare
# phrases exactly, so a small share of its probability still helps.
#
# **Do not compare an adapted perplexity with a static one from another model.** The adapted model has not seen any answer early, but it has learned from the test text, and
# the static model was not allowed to. The gain also depends on the text: here the sentences are in their original order, so neighbouring ones share a topic. With one short
# sentence there is almost nothing to adapt to. So it is our static figure that compares with Zaremba's 82.7. When you report an adapted figure, name the
# method, and give the static figure beside it.
#
# ## Quiz
#
# <!-- quizzes/07_generation.toml -->
#
# ## Summary
#
# - Perplexity is measured with the true prefix. Generation feeds the model its own choices, and never sees a target.
# - Greedy decoding repeats itself, and plain sampling sometimes draws unsuitable words from the tail. Temperature, top-k, the nucleus and the repetition
#   penalty change the text without changing the model.
# - A stack feeds one layer's $h$ to the next. More layers have helped on large data sets. On our small text a second layer did not.
# - Dropout in depth does not touch the path through time. Variational dropout keeps one mask across time, and so can go on
#   that path too.
# - Tying uses one table for reading and for predicting words. The two layers hold the same tensor, not equal copies.
# - A neural cache and dynamic evaluation learn from the words that have already been scored. Report such a perplexity with the static one beside it.
#
# ## Further reading
#
# - Fan, Lewis and Dauphin (2018), [Hierarchical Neural Story Generation](https://arxiv.org/abs/1805.04833), and Holtzman, Buys, Du, Forbes and Choi (2020),
#   [The Curious Case of Neural Text Degeneration](https://arxiv.org/abs/1904.09751).
# - Keskar, McCann, Varshney, Xiong and Socher (2019), [CTRL: A Conditional Transformer Language Model for Controllable Generation](https://arxiv.org/abs/1909.05858). The repetition penalty.
# - Zaremba, Sutskever and Vinyals (2014), [Recurrent Neural Network Regularization](https://arxiv.org/abs/1409.2329). Dropout in depth, and the 82.7.
# - Gal and Ghahramani (2016), [A Theoretically Grounded Application of Dropout in Recurrent Neural Networks](https://arxiv.org/abs/1512.05287).
# - Press and Wolf (2017), [Using the Output Embedding to Improve Language Models](https://arxiv.org/abs/1608.05859), and Inan, Khosravi and Socher (2017),
#   [Tying Word Vectors and Word Classifiers](https://arxiv.org/abs/1611.01462).
# - Merity, Keskar and Socher (2018), [Regularizing and Optimizing LSTM Language Models](https://arxiv.org/abs/1708.02182). These regularisers and more, and the 57.3.
# - Grave, Joulin and Usunier (2017), [Improving Neural Language Models with a Continuous Cache](https://arxiv.org/abs/1612.04426), and Krause, Kahembwe, Murray and Renals (2018),
#   [Dynamic Evaluation of Neural Sequence Models](https://arxiv.org/abs/1709.07432).
# - Melis, Dyer and Blunsom (2018), [On the State of the Art of Evaluation in Neural Language Models](https://arxiv.org/abs/1707.05589). A well-tuned LSTM did better than the newer recurrent designs of its time.
# - Wan, Zeiler, Zhang, LeCun and Fergus (2013), [Regularization of Neural Networks using DropConnect](https://proceedings.mlr.press/v28/wan13.html).
# - On depth: Sutskever, Vinyals and Le (2014), [Sequence to Sequence Learning with Neural Networks](https://arxiv.org/abs/1409.3215), and Wu and others (2016),
#   [Google's Neural Machine Translation System](https://arxiv.org/abs/1609.08144).
#
# ## Assignment
#
# In [assignment 7](../exercises/07_generation/07_generation.ipynb) you sample with a temperature for each row, cut the tail
# by a new rule, drop words for each sequence, tie the tables when $E \ne H$, put variational dropout on the state, generate sentences that stop at `<eos>`,
# and measure what temperature does to perplexity.
