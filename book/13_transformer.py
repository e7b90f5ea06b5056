# %% [markdown]
# # 13. The Transformer
#
# The attention of [chapter 10](10_attention.ipynb) gave the decoder direct access to every source
# token. But *within* a sentence, information still passes one step at a time. The **Transformer**
# (Vaswani and others, 2017) removes the recurrence and keeps the attention. Nearly all of today's
# large language models are Transformers.
#
# This chapter has two parts, and you can read them on different days.
#
# - **Part 1** builds the model. We work out self-attention by hand for three tokens, add one
#   component at a time, and train the result on chapter 10's dates.
# - **Part 2** uses it. We translate German with subwords, make decoding faster with a cache, and
#   compare the model with an RNN. Then we see what has changed since 2017.
#
# ## Part 1. Building the Transformer
#
# ### Why remove the recurrence?
#
# In the German "hat den Ball gefangen", "has caught the ball", the two halves of the verb stand
# apart. A longer sentence can put twenty words between them. An RNN must carry the first half
# through all of those steps. Is that a problem for the gradient? We send one into the last output
# of an untrained LSTM, and measure how much reaches the earlier inputs. We try PyTorch's default
# initialisation, and the high forget-gate bias of [chapter 5](05_lstm.ipynb).

# %%
from collections.abc import Callable

import torch
from torch import Tensor, nn


def show_gradients(name: str, layer: Callable[[Tensor], Tensor]) -> None:
    x = torch.randn(16, 41, 64, requires_grad=True)  # [B, T, H]
    layer(x)[:, -1].backward(torch.randn(16, 64))
    sizes = x.grad.norm(dim=2).mean(dim=0).flip(0)  # [T], the nearest input first
    print(f"{name:20}", *(f"{sizes[back]:9.1e}" for back in (1, 10, 20, 40)))


torch.manual_seed(0)
lstm = nn.LSTM(64, 64, batch_first=True)
print(f"{'tokens back':20}", *(f"{back:9}" for back in (1, 10, 20, 40)))
show_gradients("LSTM, default", lambda x: lstm(x)[0])
nn.init.constant_(lstm.bias_ih_l0[64:128], 4.0)  # the forget gate's bias
show_gradients("LSTM, forget bias 4", lambda x: lstm(x)[0])

# %% [markdown]
# By default the gradient vanishes. With an open forget gate it arrives from 40 tokens away. So
# a good initialisation can prevent vanishing gradients, at least at the start of training. Two other problems remain,
# and no initialisation fixes them.
#
# 1. **The steps cannot run in parallel.** Step 40 needs the result of step 39. A GPU can do
#    thousands of operations at once, but it must still take the steps one after another.
# 2. **There is no direct access to earlier tokens.** They all share one state of a fixed size. The
#    RNN must decide what to keep before it knows what will be needed.
#
# Attention has neither problem. So we let every token attend to every token of *the same*
# sentence. This is **self-attention**.
#
# ![Four German words. With recurrence, the first reaches the last state through a chain of steps. With self-attention, every word is joined directly to every state.](figures/13_transformer_paths.svg)
#
# *The path from "hat" to the state of "gefangen". On the right it is one step long at any
# distance, and no state waits for another.*
#
# ### Self-attention by hand
#
# Take the sentence "dog bites man", with an embedding of two numbers for each token. The
# embeddings are the rows of a matrix:
#
# $$
# X = \begin{bmatrix} 1 & 0 \\ 0 & 1 \\ 1 & 1 \end{bmatrix}
# \begin{matrix} \text{dog} \\ \text{bites} \\ \text{man} \end{matrix}
# $$
#
# We want a new vector for each token, which also holds information about the other tokens. It
# takes four steps. We follow "bites" by hand, and the code does all three tokens.
#
# **Step 1: queries, keys and values.** In chapter 10, an encoder state was both key and value.
# Here each token has three roles, and gets a vector for each:
#
# - its **query** says what it is looking for;
# - its **key** is what the queries are compared with;
# - its **value** is what it passes to the tokens that attend to it.
#
# A verb can then look for a noun without being similar to one. Three learned matrices, called
# **projections**, make these vectors:
#
# $$
# Q = X W_Q, \qquad K = X W_K, \qquad V = X W_V
# $$
#
# For $T$ tokens of width $H$, $X$ is `[T, H]` and each projection is `[H, d]`. So $Q$, $K$ and $V$
# are `[T, d]`, with a row for each token. (In this chapter's equations $K$ and $V$ are these
# matrices, as in the papers.) Here $T = 3$ and $H = d = 2$, and we choose small whole numbers:
#
# $$
# W_Q = \begin{bmatrix} 0 & 1 \\ 2 & 0 \end{bmatrix} \qquad
# W_K = \begin{bmatrix} 1 & 0 \\ -1 & 1 \end{bmatrix} \qquad
# W_V = \begin{bmatrix} 1 & 2 \\ 3 & 0 \end{bmatrix}
# $$
#
# The query of "bites" is $[0, 1] \, W_Q = [2, 0]$.


# %%
def show(**tables: Tensor) -> None:
    """Prints matrices side by side, with a row for each of the three tokens."""
    print(" " * 5, *(f"{name:>{6 * t.shape[1] + 2}}" for name, t in tables.items()))
    for i, token in enumerate(["dog", "bites", "man"]):
        rows = ("".join(f"{x:6.2f}" for x in t[i].tolist()) for t in tables.values())
        print(f"{token:5}", *(f"  {row}" for row in rows))


X = torch.tensor([[1.0, 0], [0, 1], [1, 1]])
W_Q = torch.tensor([[0.0, 1], [2, 0]])
W_K = torch.tensor([[1.0, 0], [-1, 1]])
W_V = torch.tensor([[1.0, 2], [3, 0]])
Q, K, V = X @ W_Q, X @ W_K, X @ W_V  # each [T, d]
show(queries=Q, keys=K, values=V)

# %% [markdown]
# **Step 2: scores.** We compare the query of token $i$ with the key of token $j$ by a dot product,
# and divide by $\sqrt{d}$. The next section explains the division.
#
# $$
# e_{ij} = \frac{q_i \cdot k_j}{\sqrt{d}}
# $$
#
# The query $[2, 0]$ meets the keys $[1, 0]$, $[-1, 1]$ and $[0, 1]$. The dot products are 2, −2
# and 0, so the scores are 1.41, −1.41 and 0. One matrix product, $Q K^\top$, gives the dot
# products of all $T \times T$ pairs.
#
# **Step 3: weights.** A softmax turns each *row* of scores into weights that sum to 1:
#
# $$
# \alpha_{ij} = \frac{\exp e_{ij}}{\sum_{j'} \exp e_{ij'}}
# $$
#
# For "bites", the exponentials are 4.11, 0.24 and 1. Divided by their sum, they are about 0.77, 0.05
# and 0.19. So "bites" attends mostly to "dog".
#
# **Step 4: output.** A token's new vector is the weighted sum of the *values*:
#
# $$
# o_i = \sum_j \alpha_{ij} \, v_j
# $$
#
# For "bites" we use the weights with one more digit:
#
# $$
# \begin{aligned}
# o_2 &= 0.768 \, [1, 2] + 0.045 \, [3, 0] + 0.187 \, [4, 2] \\
# &= [1.65, 1.91]
# \end{aligned}
# $$
#
# ![The query of "bites" is compared with the keys of dog, bites and man. The scores 1.41, minus 1.41 and 0 become the weights 0.77, 0.05 and 0.19. The weighted sum of the three values is 1.65, 1.91.](figures/13_transformer_example.svg)
#
# *Steps 2 to 4 for "bites". The other two tokens use the same keys and values, with their own
# queries.*

# %%
import math

scores = Q @ K.T / math.sqrt(2)  # [T, T]: a row for each query, a column for each key
weights = scores.softmax(dim=-1)  # [T, T]
output = weights @ V  # [T, d]
show(scores=scores, weights=weights, output=output)

# %% [markdown]
# Check the row for "dog" on paper. Notice that the weights are not symmetric: "bites" gives 0.77
# to "dog", but "dog" gives 0.40 to "bites". Notice also that the code has no loop over time. No row
# needs the result of another, so all rows can be computed in parallel.
#
# Steps 2 to 4 together are called **scaled dot-product attention**:
#
# $$
# \operatorname{Attention}(Q, K, V) = \operatorname{softmax}\left(\frac{Q K^\top}{\sqrt{d}}\right) V
# $$
#
# Our function also takes a mask, which is `True` where a query may attend to a key. As in chapter
# 10, the other scores become $-\infty$ before the softmax, so their weights are 0. The `...` in the
# shapes stands for any leading axes, such as the batch.


# %% tags=["twin:seqbook.transformer.attention"]
def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """q is [..., T, d], and k and v are [..., S, d]. In self-attention, S = T."""
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])  # [..., T, S]
    weights = scores.masked_fill(~mask, -math.inf).softmax(dim=-1)
    return weights @ v, weights  # [..., T, d] and [..., T, S]


# %%
import torch.nn.functional as F

NO_MASK = torch.tensor(True)  # every query may attend to every key
torch.testing.assert_close(attend(Q, K, V, NO_MASK)[0], output)
torch.testing.assert_close(F.scaled_dot_product_attention(Q, K, V), output)
print("Our function and PyTorch's agree with the worked example.")

# %% [markdown]
# ### Why we scale the scores
#
# Suppose that the entries of a query and a key are independent, with a mean of 0 and a variance
# of 1. Their dot product is a sum of $d$ terms of variance 1, so
#
# $$
# \operatorname{Var}(q \cdot k) = d, \qquad \operatorname{Var}\left(\frac{q \cdot k}{\sqrt{d}}\right) = 1
# $$
#
# With $d = 256$, a dot product has a typical size of 16. A softmax of such scores is nearly
# one-hot: it **saturates**. The slope of a weight $\alpha$ with respect to its own score is
# $\alpha (1 - \alpha)$, which is close to 0 when $\alpha$ is close to 0 or 1. We measure the
# largest of 20 weights, and its slope. Multiplying $q$ by $\sqrt{d}$ undoes the scaling.

# %%
torch.manual_seed(0)
print(f"{'':4}{'not scaled':>22}{'scaled':>22}")
print(f"{'d':>4}" + f"{'largest':>12}{'slope':>10}" * 2)
for d in (4, 16, 64, 256, 1024):
    q, k, v = torch.randn(3, 50, 20, d)
    print(f"{d:4}", end="")
    for queries in (q * math.sqrt(d), q):
        top = attend(queries, k, v, NO_MASK)[1].amax(dim=-1)
        print(f"{top.median():12.2f}{(top * (1 - top)).median():10.5f}", end="")
    print()

# %% [markdown]
# These are medians over 1,000 queries. Without scaling, a wide layer starts with all its weight on
# one random token, and has almost no gradient to change that. With scaling, every width starts in
# the same way.
#
# ### The causal mask
#
# A decoder predicts the next token. With teacher forcing it reads the whole target at once, so
# the token that position $i$ must predict is the *input* of position $i + 1$. An LSTM can't see
# that input, but self-attention can. A **causal mask** forbids it:
#
# $$
# e_{ij} = \begin{cases} q_i \cdot k_j / \sqrt{d} & \text{if } j \le i \\ -\infty & \text{if } j > i \end{cases}
# $$
#
# In our example, "bites" may no longer attend to "man". Its scores become 1.41, −1.41 and
# $-\infty$, and the exponentials 4.11, 0.24 and 0. The weights are 0.94, 0.06 and 0. The mask is
# the lower triangle of a matrix, which `tril` makes.

# %%
causal = torch.ones(3, 3, dtype=torch.bool).tril()
causal_output, causal_weights = attend(Q, K, V, causal)
show(mask=causal, weights=causal_weights, output=causal_output)

# %% [markdown]
# "Dog" sees only itself, so its output is its own value. The row for "man" has not changed, because
# no token comes after it.
#
# ### Multi-head attention
#
# A token often needs two things at once: a verb needs its subject *and* its object. One softmax can
# divide its weight between them. But it then returns their mean, and the mean doesn't say which
# was which.
#
# So we run $A$ attentions side by side. They are called **heads**, and each has its own three
# projections, of width $d = H / A$. We concatenate their outputs, and an **output projection**
# $W_O$ `[H, H]` combines them:
#
# $$
# \begin{aligned}
# \text{head}_a &= \operatorname{Attention}(X W_Q^a,\; Y W_K^a,\; Y W_V^a) \\
# \operatorname{MultiHead}(X, Y) &= [\text{head}_1, \dots, \text{head}_A] \, W_O
# \end{aligned}
# $$
#
# The queries come from $X$ `[T, H]`, and the keys and values from $Y$ `[S, H]`. In self-attention,
# $Y = X$. The decoder will need the general form.
#
# In practice we keep one `[H, H]` matrix for the queries of all the heads, and give each head $d$
# of its columns. We do the same for keys and values. So the number of parameters doesn't depend
# on $A$.
#
# ![The input goes through the query, key and value projections. Each result is split in two. Head 1 attends with the first halves and head 2 with the second. Their outputs are concatenated and pass through the output projection.](figures/13_transformer_heads.svg)
#
# *Two heads. Each has its own attention weights, and fills its own half of the concatenated vector.*
#
# Let us give our example two heads, with $d = 1$. Head 1 takes the first column of $Q$, $K$ and $V$,
# and head 2 the second. In head 1, "bites" has the query 2 and the keys are 1, −1 and 0. In head 2
# its query is 0, so all its scores are 0.

# %%
out_1, weights_1 = attend(Q[:, :1], K[:, :1], V[:, :1], NO_MASK)
out_2, weights_2 = attend(Q[:, 1:], K[:, 1:], V[:, 1:], NO_MASK)
show(head_1=weights_1, head_2=weights_2, concatenated=torch.cat([out_1, out_2], dim=1))

# %% [markdown]
# Each token now has two different rows of weights. In the module below, the heads are one more batch
# axis, so one call of `attend` runs them all. The projections are `nn.Linear` layers, which also
# add a bias.
#
# Note the `transpose` in `split`. Reshaping `[B, T, H]` directly to `[B, A, T, d]` raises no error,
# but it spreads one token's numbers over several positions.


# %%
class MultiHeadAttention(nn.Module):
    def __init__(self, H: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key = nn.Linear(H, H), nn.Linear(H, H)
        self.value, self.output = nn.Linear(H, H), nn.Linear(H, H)

    def split(self, x: Tensor) -> Tensor:
        """[B, T, H] to [B, T, A, d], and then to [B, A, T, d]."""
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def concatenate(self, heads: Tensor) -> Tensor:
        """[B, A, T, d] back to [B, T, H]."""
        return heads.transpose(1, 2).flatten(2)

    def forward(self, x: Tensor, y: Tensor, mask: Tensor) -> Tensor:
        """x is [B, T, H], y is [B, S, H], and the mask broadcasts to [B, A, T, S]."""
        q = self.split(self.query(x))  # [B, A, T, d]
        k, v = self.split(self.key(y)), self.split(self.value(y))  # [B, A, S, d]
        heads, weights = attend(q, k, v, mask)
        self.weights = weights.detach()  # [B, A, T, S], kept only for our plots
        return self.output(self.concatenate(heads))  # [B, T, H]


# %% [markdown]
# PyTorch's `nn.MultiheadAttention` stacks the first three projections in one matrix. We copy our
# parameters into it and compare. Be careful with its masks, which are the **opposite** of ours:
# there, `True` means "do not attend". The masks of `F.scaled_dot_product_attention` are like ours.


# %%
def renamed(ours: MultiHeadAttention, prefix: str = "") -> dict[str, Tensor]:
    """Our parameters, under PyTorch's names."""
    three = ours.query, ours.key, ours.value
    return {
        f"{prefix}in_proj_weight": torch.cat([layer.weight for layer in three]),
        f"{prefix}in_proj_bias": torch.cat([layer.bias for layer in three]),
        **ours.output.state_dict(prefix=f"{prefix}out_proj."),
    }


torch.manual_seed(0)
B, T, S, H, A = 2, 5, 7, 12, 3
x, y = torch.randn(B, T, H), torch.randn(B, S, H)
real = torch.arange(S) < torch.tensor([[7], [4]])  # [B, S]: the second has 4 tokens
ours, theirs = MultiHeadAttention(H, A), nn.MultiheadAttention(H, A, batch_first=True)
theirs.load_state_dict(renamed(ours))
expected, _ = theirs(x, y, y, key_padding_mask=~real)
torch.testing.assert_close(ours(x, y, real[:, None, None]), expected)
print("It agrees with PyTorch's.\n")

wide = MultiHeadAttention(64, 4)
print(f"{'tokens back':20}", *(f"{back:9}" for back in (1, 10, 20, 40)))
show_gradients("self-attention", lambda x: wide(x, x, NO_MASK))

# %% [markdown]
# The last line repeats the chapter's first experiment. The gradient is shared among 41 tokens, so
# each gets less than in the LSTM with an open gate. But it is the same at every distance.
#
# Now we test the argument for heads. Eight tokens stand in a ring. Each holds four random numbers
# and a one-hot vector for its position. It must output the numbers of its left neighbour, and then
# those of its right neighbour. The targets are numbers and not classes, so the loss is the **mean
# squared error**, the mean of $(\text{output} - \text{target})^2$. `fit` is a plain training loop
# for this chapter's small tasks, which draw a new batch at each step.


# %%
def fit(
    model: nn.Module,
    loss_of: Callable[..., Tensor],
    steps: int,
    rate: float = 0.01,
) -> Tensor:
    optimiser, losses = torch.optim.Adam(model.parameters(), rate, fused=True), []
    for _ in range(steps):
        optimiser.zero_grad()
        loss = loss_of(model)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return torch.tensor(losses)


def ring_loss(attention: MultiHeadAttention) -> Tensor:
    numbers, positions = torch.randn(64, 8, 4), torch.eye(8, 20).expand(64, 8, 20)
    x = torch.cat([numbers, positions], dim=2)  # [B, 8, 24]
    neighbours = torch.cat([numbers.roll(1, dims=1), numbers.roll(-1, dims=1)], dim=2)
    return F.mse_loss(attention(x, x, NO_MASK)[..., :8], neighbours)


torch.manual_seed(0)
rings = {heads: MultiHeadAttention(24, heads) for heads in (1, 2)}
for heads, attention in rings.items():
    error = fit(attention, ring_loss, 400)[-20:].mean()
    print(f"A = {heads}: mean squared error {error:.3f}")

# %% tags=["hide-input"]
from seqbook import plots

tables = torch.cat([attention.weights.mean(dim=0) for attention in rings.values()])
titles = ["the only head", "head 1 of 2", "head 2 of 2"]
fig, axes = plots.figure(1, 3, height=2.5, sharey=True)
for ax, table, title in zip(axes, tables, titles, strict=True):
    image = ax.imshow(table, vmin=0, vmax=1)
    ax.set(title=title, xlabel="position of the key", xticks=range(8), yticks=range(8))
axes[0].set(ylabel="position of the query")
fig.colorbar(image, ax=axes, label="mean weight", shrink=0.75)
plots.show("One head divides its weight between two tokens. Two heads take one each.")

# %% [markdown]
# *One head has to divide its weight between the neighbours. With two heads, each takes mainly one.*
#
# Always answering 0 would give an error of 1. Answering the neighbours' mean for both would give
# 0.5, and one head does only a little better than that. Two heads, with the same number of
# parameters, solve the task.
#
# ### Positional encoding
#
# Why did each token of the ring need a vector for its position? Let us give our example the
# opposite sentence, "man bites dog", and compare each word's output in the two sentences.


# %%
def self_attend(x: Tensor) -> Tensor:
    return attend(x @ W_Q, x @ W_K, x @ W_V, NO_MASK)[0]


swap = [2, 1, 0]  # reverses the rows. We use it again to list "dog" first
show(original=self_attend(X), reversed=self_attend(X[swap])[swap])

# %% [markdown]
# The dog gets the same vector whether it bites or is bitten. A weighted sum doesn't depend on the
# order of its terms, so reordering the inputs only reorders the outputs. Recurrence gave us word
# order automatically. Now we must put it in ourselves.
#
# We add to each embedding a vector $p_t$ for its position $t$, counted from 0. This is a
# **positional encoding**. It could come from a second embedding matrix, as in GPT-2, but that has
# no trained row for a position beyond the longest in training. The original paper uses
# **sinusoids**: a sine and a cosine at each of $H / 2$ **frequencies** $\omega_i$.
#
# $$
# \begin{aligned}
# p_{t,\,2i} &= \sin \omega_i t, \qquad p_{t,\,2i+1} = \cos \omega_i t \\
# \omega_i &= 10000^{-2i/H}, \qquad i = 0, \dots, H/2 - 1
# \end{aligned}
# $$
#
# Each pair of entries is a point that moves round a circle, like the hand of a clock. High
# frequencies separate neighbouring positions, and low ones separate the start of a text from its
# end. Our example has $H = 2$ and the single frequency 1, so $p_t = [\sin t, \cos t]$.


# %% tags=["twin:seqbook.transformer.model"]
def sinusoids(positions: Tensor, width: int) -> Tensor:
    """[T] to [T, H]."""
    exponents = torch.arange(0, width, 2, device=positions.device) / width
    frequencies = 10_000**-exponents
    angles = positions[:, None] * frequencies  # [T, H / 2]
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


# %%
P = sinusoids(torch.arange(3), 2)
show(positions=P, original=self_attend(X + P), reversed=self_attend(X[swap] + P)[swap])

# %% [markdown]
# Now the two sentences give different vectors. Here are the sinusoids for $H = 64$.

# %% tags=["hide-input"]
table = sinusoids(torch.arange(50), 64)
fig, (left, right) = plots.figure(1, 2, height=2.8)
fig.colorbar(left.imshow(table, cmap="RdBu", vmin=-1, vmax=1, aspect="auto"))
left.set(xlabel="entry of the vector", ylabel="position")
for t in (10, 30):
    right.plot(table @ table[t], label=f"with position {t}")
right.set(xlabel="position", ylabel="dot product", ylim=(12, 39))
right.legend(loc="upper right")
plots.show("Position vectors as stripes. Their dot product peaks at equal positions.")

# %% [markdown]
# *Left: a row for each position, with the high frequencies first. Right: the same curve appears
# around every position.*
#
# The dot product of two position vectors depends only on their distance:
#
# $$
# p_t \cdot p_s = \sum_i \cos \omega_i (t - s)
# $$
#
# Also, moving by one position rotates each pair by a fixed angle, and a rotation is a linear map.
# So one query projection can turn $p_t$ into $p_{t-1}$ for every $t$, and look for "the token
# before me".
#
# ### The encoder layer
#
# A Transformer is a stack of layers. Attention is one component of a layer, and we need three more.
#
# #### The feed-forward network
#
# Attention moves information between positions, but its output is only a weighted sum of values.
# To compute new features from that information, we follow it with a **feed-forward network**: two
# affine layers with a ReLU between them.
#
# $$
# \operatorname{FFN}(x) = \operatorname{ReLU}(x W_1 + b_1) \, W_2 + b_2
# $$
#
# It works on each position separately, with the same parameters at every position. Its input and
# output have $H$ numbers, and its inner layer is usually two to four times as wide. Attention and the
# feed-forward network are called **sublayers**.


# %% tags=["twin:seqbook.transformer.layers"]
def feed_forward(width: int, inner: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width))


# %% [markdown]
# #### Residual connections
#
# If we simply stack sublayers, two things go wrong. Untrained attention gives every token nearly
# the same weights, so it replaces each token by nearly the mean of all tokens. And the gradient is
# multiplied by a Jacobian at each sublayer, so it can vanish with depth, as it did with time in
# [chapter 4](04_rnn.ipynb).
#
# A **residual connection** (He and others, 2016), also called a skip connection, fixes both. We
# *add* the output of a sublayer $f$ to its input:
#
# $$
# x' = x + f(x), \qquad \frac{\partial x'}{\partial x} = I + \frac{\partial f}{\partial x}
# $$
#
# In our example, "bites" becomes $[0, 1] + [1.65, 1.91] = [1.65, 2.91]$. It keeps its own vector,
# and gains information about the dog. The identity matrix $I$ gives the gradient a path on which
# nothing multiplies it. The LSTM's cell state uses the same idea through time.
#
# We measure both effects in untrained stacks. The *spread* is the standard deviation of the output
# across the tokens, so it is 0 if all tokens have the same vector. The *gradient* is the length
# that reaches the input, when a gradient of length 1 enters at the top.


# %%
def measure_stack(layers: int, residual: bool) -> str:
    torch.manual_seed(0)
    x = inputs = torch.randn(8, 10, 32, requires_grad=True)  # [B, T, H]
    for _ in range(layers):
        attention, ffn = MultiHeadAttention(32, 4), feed_forward(32, 64)
        x = x + attention(x, x, NO_MASK) if residual else attention(x, x, NO_MASK)
        x = x + ffn(x) if residual else ffn(x)
    top = torch.randn_like(x)
    x.backward(top / top.norm())
    return f"{x.std(dim=1).mean():12.3f}{inputs.grad.norm():10.1e}"


print(f"{'':6}{'no residuals':>22}{'with residuals':>22}")
print("layers" + f"{'spread':>12}{'gradient':>10}" * 2)
for layers in (1, 2, 4, 12):
    print(f"{layers:6}{measure_stack(layers, False)}{measure_stack(layers, True)}")

# %% [markdown]
# Without residual connections, two layers are enough to make the tokens almost identical, and the
# gradient shrinks at every layer. With them, both survive twelve layers.
#
# The vector that runs up through the stack at each position is called the **residual stream**.
# Every sublayer reads from it and adds to it. That is why every sublayer's output has width $H$.
#
# #### Layer normalisation
#
# Each sublayer adds to the residual stream, so the stream can grow, especially during training.
# That is bad for attention. If its input is 10 times as large, both queries and keys are 10 times
# as large. The scores are then 100 times as large, and the softmax saturates.
#
# **Layer normalisation** (Ba, Kiros and Hinton, 2016) brings a vector back to a standard size. It
# takes the mean $\mu$ and the variance $\sigma^2$ of the vector's own $H$ entries:
#
# $$
# \mu = \frac{1}{H} \sum_i x_i, \qquad \sigma^2 = \frac{1}{H} \sum_i (x_i - \mu)^2
# $$
#
# $$
# \operatorname{LN}(x) = \frac{x - \mu}{\sqrt{\sigma^2 + \varepsilon}} \odot \gamma + \beta
# $$
#
# The **gain** $\gamma$ and the bias $\beta$ are learned vectors `[H]`, which start at 1 and 0. The
# constant $\varepsilon = 10^{-5}$ prevents division by 0. Each position is treated separately, so
# padding and the rest of the batch have no effect.
#
# For $x = [1, 2, 6]$, the mean is 3 and $x - \mu = [-2, -1, 3]$. The variance is $14/3$, and its
# root is 2.16. So the result is $[-0.93, -0.46, 1.39]$. A vector 100 times as large gives the same.

# %%
u = torch.tensor([[1.0, 2, 6], [100, 200, 600]])
centred = u - u.mean(dim=-1, keepdim=True)
by_hand = centred / (centred.square().mean(dim=-1, keepdim=True) + 1e-5).sqrt()
torch.testing.assert_close(by_hand, nn.LayerNorm(3)(u))
print(by_hand.round(decimals=2))

# %% [markdown]
# #### The layer, assembled
#
# There are two usual places for the normalisation. **Post-norm**, in the original paper, normalises
# each sum. **Pre-norm** normalises only the copy that goes into the sublayer, and needs one more
# normalisation at the top of the stack.
#
# ![Two ways to connect a sublayer. In post-norm, the normalisation is on the residual stream, after the sum. In pre-norm it is on the branch, before the sublayer, and the residual stream is unbroken.](figures/13_transformer_norms.svg)
#
# *The orange path is the residual stream. With pre-norm, it has nothing on it but additions.*
#
# We use pre-norm, as most later models do, because it is easier to train. An optional section at
# the end of this part compares the two. Here is a whole **encoder layer**. Its input $X$ and its
# output $X''$ are both `[S, H]`, so layers can be stacked:
#
# $$
# \begin{aligned}
# N &= \operatorname{LN}_1(X) \\
# X' &= X + \operatorname{MultiHead}(N, N) \\
# X'' &= X' + \operatorname{FFN}(\operatorname{LN}_2(X'))
# \end{aligned}
# $$
#
# The code has one line for each equation. In the encoder, the mask hides only the padding.


# %%
class EncoderLayer(nn.Module):
    def __init__(self, H: int, heads: int, inner: int) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(H, heads)
        self.feed_forward = feed_forward(H, inner)
        self.norm1, self.norm2 = nn.LayerNorm(H), nn.LayerNorm(H)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x is [B, S, H], and the mask of its real positions is [B, 1, 1, S]."""
        n = self.norm1(x)
        x = x + self.attention(n, n, mask)
        return x + self.feed_forward(self.norm2(x))


# %% [markdown]
# ### The decoder layer
#
# A **decoder layer** differs in two ways. Its self-attention has the causal mask. And it has a third
# sublayer, **cross-attention**, which reads the source. This is chapter 10's attention with heads:
# the queries come from the decoder, and the keys and values from the encoder states $M$ `[S, H]`.
# For an input $X$ `[T, H]`:
#
# $$
# \begin{aligned}
# N &= \operatorname{LN}_1(X) \\
# X' &= X + \operatorname{MultiHead}_{\text{causal}}(N, N) \\
# X'' &= X' + \operatorname{MultiHead}(\operatorname{LN}_2(X'), M) \\
# X''' &= X'' + \operatorname{FFN}(\operatorname{LN}_3(X''))
# \end{aligned}
# $$
#
# So the model uses attention in three places:
#
# | Attention | Queries from | Keys and values from | The mask hides |
# |---|---|---|---|
# | encoder self-attention | source | source | the source's padding |
# | decoder self-attention | target | target | later positions |
# | cross-attention | target | encoder states | the source's padding |
#
# The target's padding needs no mask of its own. It comes after all the real tokens, so the causal
# mask hides it from them.


# %%
class DecoderLayer(nn.Module):
    def __init__(self, H: int, heads: int, inner: int) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(H, heads)
        self.cross = MultiHeadAttention(H, heads)
        self.feed_forward = feed_forward(H, inner)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(H) for _ in range(3))

    def forward(self, x: Tensor, encoded: Tensor, source_mask: Tensor) -> Tensor:
        """x is [B, T, H], encoded is [B, S, H], and its mask is [B, 1, 1, S]."""
        T = x.shape[1]
        causal = torch.ones(T, T, dtype=torch.bool, device=x.device).tril()
        n = self.norm1(x)
        x = x + self.attention(n, n, causal)
        x = x + self.cross(self.norm2(x), encoded, source_mask)
        return x + self.feed_forward(self.norm3(x))


# %% [markdown]
# PyTorch has both layers. They are post-norm unless we pass `norm_first=True`, and again their
# masks are the opposite of ours. We first give every parameter a random value. New normalisation
# layers are all equal, so the test would not notice if we had confused them.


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


ours = EncoderLayer(H, A, 20)
expected = copied(ours, nn.TransformerEncoderLayer)(y, src_key_padding_mask=~real)
torch.testing.assert_close(ours(y, real[:, None, None]), expected)

ours = DecoderLayer(H, A, 20)
theirs = copied(ours, nn.TransformerDecoderLayer)
later = ~torch.ones(T, T, dtype=torch.bool).tril()
expected = theirs(x, y, tgt_mask=later, memory_key_padding_mask=~real)
torch.testing.assert_close(ours(x, y, real[:, None, None]), expected)
print("Both layers agree with PyTorch's.")

# %% [markdown]
# ### The whole model
#
# ![The source is embedded and passes through encoder layers of self-attention and feed-forward, each added to the residual stream, to give the encoder states. The shifted target passes through decoder layers, which also have a cross-attention that takes keys and values from the encoder states, and then through the output layer.](figures/13_transformer_model.svg)
#
# *Every sublayer reads from an orange residual stream and adds to it. Every decoder layer attends
# to the same encoder states, from the top of the encoder.*
#
# Only the two ends remain. With $W_E$ for an embedding matrix, the token $w_t$ enters a stack as
#
# $$
# x_t = \sqrt{H} \; W_E[w_t] + p_t
# $$
#
# The embeddings start small, as in [chapter 11](11_translation.ipynb). The factor $\sqrt{H}$ makes
# their entries about 0.5 in size, so that the positional encoding, with entries between −1 and 1,
# doesn't hide them. At the top of the decoder, the output layer is tied to the target's embedding
# matrix. It turns the last layer's vector $h_t$ into logits:
#
# $$
# z_t = \operatorname{LN}(h_t) \, W_E^\top + b
# $$
#
# We give the model the methods of our recurrent models. `encode` reads the source and returns a
# state. `decode` reads some more target tokens and returns a new state. A Transformer has no hidden
# state to pass on, so our state simply keeps the **prefix**, the target tokens read so far. Each call
# runs the decoder on the whole prefix again.

# %%
from typing import NamedTuple

from seqbook.seq2seq.batches import pad, shift_right
from seqbook.seq2seq.vocabulary import EOS, PAD, UNK


class State(NamedTuple):
    encoded: Tensor  # the encoder states, [B, S, H]
    mask: Tensor  # of the source, [B, 1, 1, S]
    prefix: Tensor  # the target tokens read so far, [B, length]


def embed(table: nn.Embedding, tokens: Tensor, start: int = 0) -> Tensor:
    """Tokens [B, T] to [B, T, H]. The first token is at position `start`."""
    H, T = table.embedding_dim, tokens.shape[1]
    positions = torch.arange(start, start + T, device=tokens.device)
    return table(tokens) * math.sqrt(H) + sinusoids(positions, H)


# %%
class Transformer(nn.Module):
    def __init__(
        self,
        source_size: int,
        target_size: int,
        H: int,
        layers: tuple[int, int],
    ) -> None:
        """`layers` counts those of the encoder and those of the decoder."""
        super().__init__()
        self.source_embedding = nn.Embedding(source_size, H)
        self.target_embedding = nn.Embedding(target_size, H)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=0.5 / math.sqrt(H))
        sizes = H, 4, 2 * H  # the width, the heads and the inner width
        self.encoder = nn.ModuleList(EncoderLayer(*sizes) for _ in range(layers[0]))
        self.decoder = nn.ModuleList(DecoderLayer(*sizes) for _ in range(layers[1]))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(H), nn.LayerNorm(H)
        self.output = nn.Linear(H, target_size)
        self.output.weight = self.target_embedding.weight

    def encode(self, source: Tensor) -> State:
        mask = (source != PAD)[:, None, None]  # [B, 1, 1, S]
        x = embed(self.source_embedding, source)  # [B, S, H]
        for layer in self.encoder:
            x = layer(x, mask)
        return State(self.encoder_norm(x), mask, prefix=source[:, :0])  # no tokens yet

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Reads tokens [B, T]. Returns [B, T, H], for `self.output`."""
        prefix = torch.cat([state.prefix, tokens], dim=1)
        x = embed(self.target_embedding, prefix)
        for layer in self.decoder:
            x = layer(x, state.encoded, state.mask)
        new = x[:, -tokens.shape[1] :]
        return self.decoder_norm(new), state._replace(prefix=prefix)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The logits of each target token, given the true tokens before it."""
        features, _ = self.decode(shift_right(target), self.encode(source))
        return self.output(features)


# %% [markdown]
# That is the whole Transformer. The original paper also uses dropout, which goes on the
# sum of embeddings and positions, and on each sublayer's output before the addition. We leave it
# out, because our runs are short and have little time to overfit.
#
# Before we train, we run chapter 9's three tests.


# %%
def step_by_step(model: nn.Module, source: Tensor, target: Tensor) -> Tensor:
    state, steps = model.encode(source), []
    for token in shift_right(target).split(1, dim=1):
        features, state = model.decode(token, state)
        steps.append(model.output(features))
    return torch.cat(steps, dim=1)


torch.manual_seed(0)
tiny = Transformer(20, 20, H=16, layers=(2, 2))
sources, targets = pad([[5, 6, 7, 8, EOS], [9, 5, EOS]]), torch.randint(4, 20, (2, 6))
logits = tiny(sources, targets)  # [2, 6, 20]

# 1. Padding changes nothing.
torch.testing.assert_close(tiny(sources[1:, :3], targets[1:]), logits[1:])
# 2. No step sees the token that it predicts, or any later one.
changed = targets.index_fill(1, torch.arange(3, 6), UNK)
torch.testing.assert_close(tiny(sources, changed)[:, :4], logits[:, :4])
# 3. A step at a time is the same as all at once.
torch.testing.assert_close(step_by_step(tiny, sources, targets), logits)
print("All three hold.")

# %% [markdown]
# ### Training it on dates
#
# Our first task is from chapter 10: read a date in one of nine styles, and write it as `YYYY-MM-DD`.
# The library's `train` and `greedy` work on the new model unchanged. `train` uses Adam with weight
# decay. Its learning rate rises for the first 5% of the steps, which is called **warm-up**, and
# then falls to 0.

# %%
from seqbook import dates
from seqbook.seq2seq.search import greedy
from seqbook.seq2seq.training import Recipe, train

days, characters = dates.split_days(), dates.CHARACTERS
examples = dates.encode(dates.draw_pairs(days.training, 25_600))
torch.manual_seed(0)
dater = Transformer(len(characters), len(characters), H=48, layers=(2, 1))
train(dater, examples, Recipe(epochs=1, batch_size=32, rate=0.005))

texts, answers = zip(*dates.draw_pairs(days.test, 1000), strict=True)
found = greedy(dater, pad([characters.encode(text) for text in texts]), 12)
written = ["".join(characters.decode(ids)) for ids in found]
for text, date in zip(texts[:5], written, strict=False):
    print(f"{text:34}{date}")
right = sum(a == b for a, b in zip(written, answers, strict=True)) / len(answers)
print(f"\n{right:.1%} of the test dates are exactly right")
assert right > 0.9

# %% [markdown]
# It works, with no recurrence anywhere. In training, each layer handled all the positions of a
# batch in a few matrix products. Only *writing* an answer still takes one step for each token.
#
# ### What happens without the causal mask?
#
# A wrong mask is a common mistake, and the loss doesn't reveal it. To see why, we ask one layer to
# predict the next of eight *random* letters. No correct model can have an expected loss below
# $\log 26 = 3.26$. We then score the layer as it would be used, on the letters so far and no more.


# %%
class NextLetter(nn.Module):
    def __init__(self, mask: Tensor, H: int = 32) -> None:
        super().__init__()
        self.mask, self.positions = mask, nn.Parameter(torch.randn(8, H))
        self.embedding, self.output = nn.Embedding(26, H), nn.Linear(H, 26)
        self.layer = EncoderLayer(H, 4, 2 * H)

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
masks = {"no mask": full, "one too wide": full.tril(1), "causal": full.tril()}
print(f"{'loss on new letters':20}{'all at once':>12}{'a step at a time':>18}")
for name, mask in masks.items():
    torch.manual_seed(0)
    fit(predictor := NextLetter(mask), next_letter_loss, 150)
    whole, stepwise = next_letter_loss(predictor), next_letter_loss(predictor, True)
    print(f"{name:20}{whole:12.2f}{stepwise:18.2f}")

# %% [markdown]
# The first two models look perfect, even on new letters, so a validation loss would not warn us.
# They have learned to copy the next input. When there is nothing to copy, they are far worse than
# guessing. A mask that is wrong by one position is as bad as no mask. The second of our three tests
# finds this mistake without any training.
#
# ### Optional: pre-norm against post-norm
#
# Do we need both residual connections and normalisation, and does their order matter? We try five
# ways to connect the sublayers, in a stack of 12 layers that must reverse six random letters.

# %%
CONNECTIONS = {
    "neither": lambda x, f, norm: f(x),
    "norm only": lambda x, f, norm: norm(f(x)),
    "residual only": lambda x, f, norm: x + f(x),
    "post-norm": lambda x, f, norm: norm(x + f(x)),
    "pre-norm": lambda x, f, norm: x + f(norm(x)),
}


class Deep(nn.Module):
    def __init__(self, kind: str, L: int = 12, H: int = 32) -> None:
        super().__init__()
        self.connect, self.embedding = CONNECTIONS[kind], nn.Embedding(26, H)
        self.attentions = nn.ModuleList(MultiHeadAttention(H, 4) for _ in range(L))
        self.ffns = nn.ModuleList(feed_forward(H, 2 * H) for _ in range(L))
        self.norms = nn.ModuleList(nn.LayerNorm(H) for _ in range(2 * L))
        top = nn.LayerNorm(H) if kind == "pre-norm" else nn.Identity()
        self.output = nn.Sequential(top, nn.Linear(H, 26))
        self.positions = sinusoids(torch.arange(6), H)

    def forward(self, letters: Tensor) -> Tensor:
        x, norms = self.embedding(letters) + self.positions, iter(self.norms)
        for attention, ffn in zip(self.attentions, self.ffns, strict=True):
            x = self.connect(x, lambda n, f=attention: f(n, n, NO_MASK), next(norms))
            x = self.connect(x, ffn, next(norms))
        return self.output(x)  # [B, 6, 26]


def reversal_loss(model: nn.Module) -> Tensor:
    letters = torch.randint(26, (32, 6))
    return F.cross_entropy(model(letters).flatten(0, 1), letters.flip(1).flatten())


curves = {}
print(f"{'':14}{'learning rate':>14}{'highest loss':>14}{'last loss':>11}")
for kind, rate in [*((kind, 0.01) for kind in CONNECTIONS), ("post-norm", 0.002)]:
    torch.manual_seed(0)
    curves[kind, rate] = curve = fit(Deep(kind), reversal_loss, 150, rate)
    print(f"{kind:14}{rate:14}{curve.max():14.2f}{curve[-5:].mean():11.2f}")

# %% tags=["hide-input"]
fig, ax = plots.figure()
for (kind, rate), curve in curves.items():
    ax.plot(curve, lw=1.2, label=kind if rate == 0.01 else f"{kind}, lower rate")
ax.set(xlabel="step", ylabel="loss", ylim=(0, 5))
fig.legend(loc="outside upper center", ncols=3)
plots.show("Training loss for five ways to connect the sublayers of a deep stack.")

# %% [markdown]
# *A loss of 3.26 is that of guessing. Three of the curves lie on top of each other there.*
#
# - **Without residual connections** the stack learns nothing in this run, even with normalisation.
# - **With residual connections alone** it learns, but more slowly than with pre-norm, and the loss
#   jumps in the first steps.
# - **Post-norm** doesn't learn at this learning rate, and begins to learn at a lower one. The
#   original Transformer used a long warm-up. Xiong and others (2020) found that post-norm needs it,
#   because its gradients near the output are large at the start.
# - **Pre-norm** learns at the high rate, with no warm-up.
#
# This is one seed on a toy task, and we tried a second learning rate only for post-norm.
# A carefully trained post-norm model can be as good as a pre-norm one.
#
# ## Part 2. Translating with the Transformer
#
# Our task is now **Multi30k**, of which chapter 12 used a sample: 29,000 descriptions of
# photographs, in German and English. The model needs no change, but the vocabulary does.
#
# ### Subwords
#
# German freely joins words into new ones, so no list of its words is ever complete. Here is what
# happens with a vocabulary of whole words, like chapter 11's.

# %%
from statistics import fmean
from textwrap import fill

from seqbook.data.parallel import german_pairs
from seqbook.seq2seq.vocabulary import build_vocabulary
from seqbook.translation.text import tokenise

training, validation = german_pairs("train"), german_pairs("val")
german = [tokenise(text) for text, _ in training]
held_out = [tokenise(text) for text, _ in validation]
words = build_vocabulary(german)
unseen = [word for sentence in held_out for word in sentence if word not in words.ids]
share = fmean(UNK in words.encode(sentence) for sentence in held_out)
print(f"{len(words):,} words, yet {share:.0%} of the validation sentences have <unk>:")
print(fill(" ".join(unseen[:14]), 86), "\n")
for text in ("Ein Hundetrainer lacht.", "Ein Gemüsekoch lacht."):
    print(f"{text:25}", *words.decode(words.encode(tokenise(text))))

# %% [markdown]
# A dog trainer and a vegetable cook become the same input, although "Hunde", "Trainer", "Gemüse"
# and "Koch" are all in the vocabulary. Single characters would almost never be out of vocabulary.
# But they make a sentence several times as long, and the work of attention grows with the square
# of the length.
#
# **Byte-pair encoding**, or BPE (Sennrich, Haddow and Birch, 2016a), lies between the two.
#
# 1. Split each word into characters, and put the mark `▁` at its beginning.
# 2. Find the most common pair of neighbouring pieces, and **merge** it into one new piece.
# 3. Repeat step 2 a chosen number of times.
#
# Common words become one piece. Rare words stay in several pieces, called **subwords**.

# %%
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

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
# The first merge joins `▁` and `h`, which are neighbours $6 + 3 + 4 = 13$ times. To split a new
# word, we start from its characters. Of all the possible merges, we make the one that was learned
# earliest, and repeat until none is left.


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
# None of those words was in the list. To get words back, we join the pieces and turn each `▁` into
# a space.
#
# `learn_merges` counts everything again for each merge, which is too slow for thousands of merges.
# The library **SentencePiece** (Kudo and Richardson, 2018) updates only the counts that change. We
# let it learn from the German sentences, and check that `split_word` splits every word as it does.

# %%
import io

import sentencepiece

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
# The book's `learn_subwords` puts those two steps into a `Vocabulary`, whose `encode` takes words and
# whose `decode` gives words back. More merges give a larger vocabulary and shorter sentences.

# %%
from seqbook.seq2seq.subwords import learn_subwords

vocabularies = {f"{n:,} merges": learn_subwords(german, n) for n in (0, 500, 4000)}
print(f"{'':14}{'size':>7}{'tokens a sentence':>19}{'sentences with <unk>':>22}")
for name, vocabulary in (vocabularies | {"whole words": words}).items():
    rows = [vocabulary.encode(sentence)[:-1] for sentence in held_out]
    length, share = fmean(map(len, rows)), fmean(UNK in row for row in rows)
    print(f"{name:14}{len(vocabulary):7,}{length:19.1f}{share:22.1%}")
print()
german_pieces = vocabularies["4,000 merges"]
for word in ("hundetrainer", "gemüsekoch", *unseen[:4]):
    print(f"{word:24}", *german_pieces.split([word]))

# %% [markdown]
# With 4,000 merges the vocabulary is under a quarter of the size, sentences are about a fifth
# longer, and `<unk>` has gone. A character that is not in the training text would still be unknown.
# The splits follow counts and not grammar, so only some of them fall between a word's real parts.
#
# ### German to English
#
# We train the `Transformer` of part 1, with two encoder layers and one decoder layer, for three
# epochs. Each language has its own subwords. Chapter 11's `Translator` holds the model together
# with the two vocabularies. This is the chapter's slowest cell.

# %%
from seqbook.translation.scores import evaluate
from seqbook.translation.translator import Translator

english_pieces = learn_subwords([tokenise(text) for _, text in training], 4000)
torch.manual_seed(0)
model = Transformer(len(german_pieces), len(english_pieces), H=128, layers=(2, 1))
translator = Translator(model, german_pieces, english_pieces)
recipe = Recipe(epochs=3, batch_size=64, rate=0.002, by_length=True)
train(model, translator.examples(training), recipe)

print(f"{sum(p.numel() for p in model.parameters()):,} parameters")
result = evaluate(translator, validation)
print("Validation, greedy:", result)
assert result.bleu > 23

# %% [markdown]
# Here are the shortest validation sentences that have a word which is not in the training text.

# %%
hard = [pair for pair in validation if UNK in words.encode(tokenise(pair[0]))]
for text, reference in sorted(hard, key=lambda pair: len(pair[0]))[:5]:
    print("German    ", *german_pieces.split(tokenise(text)))
    print("reference ", reference)
    print("ours      ", translator.translate([text])[0][:75], "\n")

# %% [markdown]
# Being able to read a word is not the same as knowing it. A compound with a familiar part can be
# translated: "Menschenmasse", a mass of people, begins with the piece for "people". But the pieces of
# "Murmeln" say nothing about marbles. For such a word, this briefly trained model writes a wrong word,
# or invents one from pieces.
#
# ### What the heads do
#
# Each `MultiHeadAttention` keeps the weights of its last call. We translate a sentence, let the model
# read its own translation, and draw the four heads of its cross-attention.

# %%
text = "Ein Mann, der einen roten Hut trägt, liest ein Buch."
[english] = translator.translate([text])
print(english)
source = german_pieces.encode(tokenise(text))
target = english_pieces.encode(tokenise(english))
model(pad([source]), pad([target]))
cross = model.decoder[0].cross.weights[0]  # [A, T, S]

# %% tags=["hide-input"]
from seqbook.heatmaps import draw_alignment

columns = [german_pieces.tokens[i].lstrip(START) for i in source]
rows = [english_pieces.tokens[i].lstrip(START) for i in target]
fig, axes = plots.figure(2, 2, height=6.2)
for head, (ax, table) in enumerate(zip(axes.flat, cross, strict=True), start=1):
    draw_alignment(ax, columns, rows, table)
    ax.tick_params(labelsize=8)
    ax.set(xlabel=f"source, for head {head}")
plots.show("The four cross-attention heads of the decoder, for one German sentence.")

# %% [markdown]
# *Word for word, the German says "a man, who a red hat wears, reads a book". The heads agree on where "hat"
# and "book" come from. They differ over the verbs and the small words.*
#
# Head 1 mostly moves through the source in order, while the others go to the nouns, the verbs and "roten" (red). As in
# chapter 10, such pictures don't fully explain the model. After two layers of self-attention, the
# encoder state at any position may hold any part of the sentence.
#
# For the encoder we average over 200 sentences. How much weight does each head give to the token one
# position to the left, two positions to the right, and so on?

# %% tags=["hide-input"]
offsets, tables = range(-4, 5), [[] for _ in model.encoder]
for source, _ in translator.examples(validation[:200]):
    model.encode(pad([source]))
    for kept, layer in zip(tables, model.encoder, strict=True):
        kept.append(layer.attention.weights[0])  # [A, S, S]

fig, axes = plots.figure(1, 2, height=2.8, sharey=True)
for number, (ax, kept) in enumerate(zip(axes, tables, strict=True), start=1):
    bands = [torch.cat([w.diagonal(n, 1, 2) for w in kept], dim=1) for n in offsets]
    lines = ax.plot(offsets, torch.stack([b.mean(dim=1) for b in bands]), "o-", ms=3)
    ax.set(title=f"encoder layer {number}", xlabel="positions to the right")
axes[0].set(ylabel="mean weight", ylim=(0, None))
fig.legend(lines, [f"head {a}" for a in range(1, 5)], loc="outside right center")
plots.show("The mean weight of each encoder head, by distance from the query.")

# %% [markdown]
# *Some heads prefer tokens on the left, and some prefer tokens on the right. A flat line is a head that
# hardly uses distance.*
#
# Nothing in the loss asked the heads to specialise, and after three epochs they do so only weakly.
# In fully trained translators, Voita and others (2019) found heads that attend almost only to a
# neighbour, and others that follow grammar or rare words. Many heads did little. With some further
# training, they removed 38 of an encoder's 48 heads and lost only 0.15 BLEU.
#
# ### The key-value cache
#
# Our `decode` runs on the whole prefix for every new token. To write 30 tokens, it computes
# $1 + 2 + \dots + 30 = 465$ positions. Most of that work is repeated. Because of the causal mask,
# an earlier position can't see a later one, so its vectors never change, in any layer.
#
# A new token needs only the *keys and values* of the earlier ones. So we store them, in a
# **key-value cache**, or KV cache. At step $t$, each self-attention appends one row to $K$ and one
# to $V$, and computes the output for one query:
#
# $$
# K_t = \begin{bmatrix} K_{t-1} \\ k_t \end{bmatrix}, \qquad
# V_t = \begin{bmatrix} V_{t-1} \\ v_t \end{bmatrix}
# $$
#
# $$
# o_t = \operatorname{Attention}(q_t, K_t, V_t)
# $$
#
# Now 30 tokens cost 30 positions, and nothing is approximated. Each new query must still be compared
# with all the stored keys, so later tokens take longer than earlier ones. In the example of part 1, one token
# at a time gives the same outputs as the causal mask did.

# %%
steps = [attend(Q[t : t + 1], K[: t + 1], V[: t + 1], NO_MASK)[0] for t in range(3)]
show(stepwise=torch.cat(steps), all_at_once=causal_output)

# %% [markdown]
# A call may also bring several new tokens. It then needs the last rows of the causal mask.
#
# ![A causal mask for five tokens, as a triangle of ticks. The first three columns are keys in the cache. Only the last two rows are computed in this call.](figures/13_transformer_cache.svg)
#
# *With three tokens in the cache and two new ones, we need only the bottom of the triangle. Its
# diagonal starts `past` columns to the right.*


# %% tags=["twin:seqbook.transformer.attention"]
def causal_mask(new: int, past: int, device: torch.device | None = None) -> Tensor:
    """[new, past + new]: each new position sees the past, itself and no later one."""
    return torch.ones(new, past + new, dtype=torch.bool, device=device).tril(past)


class KeysValues(NamedTuple):
    keys: Tensor  # [B, A, S, d]
    values: Tensor  # [B, A, S, d]


def extend(past: KeysValues | None, new: KeysValues) -> KeysValues:
    if past is None:
        return new
    keys = torch.cat([past.keys, new.keys], dim=2)  # [B, A, past + new, d]
    return KeysValues(keys, torch.cat([past.values, new.values], dim=2))


# %% [markdown]
# To keep keys and values, we divide the `forward` of `MultiHeadAttention` into two functions. The first
# makes the keys and values, and the second uses them. `cached_layer` is then the decoder layer again,
# with the same parameters.


# %%
def keys_values(attention: MultiHeadAttention, y: Tensor) -> KeysValues:
    k, v = attention.key(y), attention.value(y)  # [B, S, H]
    return KeysValues(attention.split(k), attention.split(v))


def attend_to(
    attention: MultiHeadAttention,
    x: Tensor,
    stored: KeysValues,
    mask: Tensor,
) -> Tensor:
    heads, _ = attend(attention.split(attention.query(x)), *stored, mask)
    return attention.output(attention.concatenate(heads))  # [B, T, H]


def cached_layer(
    layer: DecoderLayer,
    x: Tensor,  # only the new positions, [B, T, H]
    past: KeysValues | None,  # of the earlier positions
    source: KeysValues,  # of the encoder states
    source_mask: Tensor,
) -> tuple[Tensor, KeysValues]:
    n, T = layer.norm1(x), x.shape[1]
    seen = extend(past, keys_values(layer.attention, n))
    causal = causal_mask(T, seen.keys.shape[2] - T, x.device)
    x = x + attend_to(layer.attention, n, seen, causal)
    x = x + attend_to(layer.cross, layer.norm2(x), source, source_mask)
    return x + layer.feed_forward(layer.norm3(x)), seen


# %% [markdown]
# The cache replaces our `State`. The keys and values for cross-attention are the same at every
# step, so `encode` makes them once. The cache also counts the tokens read, because the next token
# needs its position.


# %%
class Cache(NamedTuple):
    mask: Tensor  # of the source, [B, 1, 1, S]
    source: tuple[KeysValues, ...]  # for each layer's cross-attention
    past: tuple[KeysValues | None, ...]  # for each layer's self-attention
    length: int = 0  # the tokens read so far, and so the next one's position


class WithCache(nn.Module):
    def __init__(self, model: Transformer) -> None:
        super().__init__()
        self.model, self.output = model, model.output

    def encode(self, source: Tensor) -> Cache:
        encoded, mask, _ = self.model.encode(source)
        stored = [keys_values(layer.cross, encoded) for layer in self.model.decoder]
        return Cache(mask, tuple(stored), past=(None,) * len(stored))

    def decode(self, tokens: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        x, past = embed(self.model.target_embedding, tokens, start=cache.length), []
        for i, layer in enumerate(self.model.decoder):
            x, seen = cached_layer(layer, x, cache.past[i], cache.source[i], cache.mask)
            past.append(seen)
        cache = cache._replace(past=tuple(past), length=cache.length + tokens.shape[1])
        return self.model.decoder_norm(x), cache


# %% [markdown]
# We test it on the small model of part 1, and then translate the validation sentences again.
# We also try a common mistake with a cache, which is to give every new token position 0.


# %%
class AlwaysPositionZero(WithCache):
    def decode(self, tokens: Tensor, cache: Cache) -> tuple[Tensor, Cache]:
        return super().decode(tokens, cache._replace(length=0))


torch.testing.assert_close(step_by_step(WithCache(tiny), sources, targets), logits)
print(f"{'no cache':20}BLEU {result.bleu:.1f}")
for kind in (WithCache, AlwaysPositionZero):
    cached = Translator(kind(model), german_pieces, english_pieces)
    print(f"{kind.__name__:20}BLEU {evaluate(cached, validation).bleu:.1f}")

# %% [markdown]
# The correct cache changes nothing. The wrong one ruins the translations, but it raises no error.
# The loss would never reveal it, because training uses no cache. So always test single steps against
# the whole pass.
#
# The package `seqbook.transformer` has this model with the cache built in, and with dropout. The
# assignment and the later chapters use its classes. Its `MultiHeadAttention` differs from ours in
# three details:
#
# | Here | In the library |
# |---|---|
# | the output projection, `attention.output` | `attention.mix` |
# | `keys_values(attention, y)` | `attention.offer(y)` |
# | `attend_to(attention, x, stored, mask)` | `attention(x, stored, mask)`, which also returns the weights |

# %%
from seqbook.transformer import model as library

design = library.TransformerDesign(16, 4, 32, encoder_layers=2, decoder_layers=2)
theirs = library.Transformer(design, 20, 20).eval()
ours = tiny.state_dict()
theirs.load_state_dict({name.replace(".output.", ".mix."): ours[name] for name in ours})
torch.testing.assert_close(step_by_step(theirs, sources, targets), logits)
print("With our parameters, the library's model gives our logits.")

# %% [markdown]
# ### Transformer against RNN, at equal time
#
# Is the Transformer better than a recurrent translator? An equal number of epochs would not be
# fair, since an epoch costs the two models different amounts. So we give each the same processor
# time on one core, with the same subwords, trainer and search. The RNN is a larger version of
# chapter 11's LSTM with attention.
#
# **Recorded run.** The next cells show the record of `seqbook experiment multi30k`, so editing the code
# above doesn't change them. In that run both models trained with the Muon optimiser and a sampled
# softmax, two methods from the [appendix on training fast](fast_training.ipynb).

# %% tags=["hide-input"]
from seqbook.results import load_result

record = load_result("multi30k")
metrics, details = record["metrics"], record["details"]
first, second = (record["settings"][n] for n in ("transformer", "recurrent"))
print(f"{'':24}{'Transformer':>12}{'RNN':>12}")
print(f"{'width':24}{first['width']:12}{second['hidden_size']:12}")
for key in ("encoder_layers", "decoder_layers", "dropout"):
    print(f"{key.replace('_', ' '):24}{first[key]:12}{second[key]:12}")
for label, key, form in (
    ("parameters", "parameters", ",.0f"),
    ("processor seconds", "cpu_seconds", ",.0f"),
    ("epochs", "epochs", ".1f"),
    ("validation BLEU, beam", "validation_bleu", ".1f"),
    ("test BLEU, greedy", "greedy_bleu", ".1f"),
    ("test BLEU, beam", "bleu", ".1f"),
):
    both = (metrics[f"{name}_{key}"] for name in ("transformer", "recurrent"))
    print(f"{label:24}" + "".join(f"{value:12{form}}" for value in both))
low, high = metrics["gain_low"], metrics["gain_high"]
print(f"\nTransformer minus RNN, 95% paired interval: {low:+.1f} to {high:+.1f}")
print(f"Both as an ensemble: test BLEU {metrics['bleu']:.1f}, with a beam")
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
# *The RNN learns faster at first, and the Transformer reaches it after about 12 minutes. Both do much
# worse on the longest sentences.*
#
# After 32 minutes of processor time, with beam search for both, the Transformer scores about 43 on
# the 2016 test set, and the RNN a little over 41. The paired interval of [chapter 12](12_bleu.ipynb)
# lies above 0. So in this run the Transformer is ahead, with fewer parameters and fewer epochs. Its
# lead is largest on the longest sentences. But there are only 52 of those, so we can't claim a trend.
#
# The two models make different errors. As an ensemble, which [chapter 11](11_translation.ipynb) explained,
# they score about a point more than the Transformer alone.
#
# Here are the first four test sentences, from the same record.

# %% tags=["hide-input"]
for sample in details["samples"][:4]:
    for name, sentence in sample.items():
        print(fill(f"{name:12}{sentence}", 86, subsequent_indent=" " * 12))
    print()

# %% [markdown]
# Both models write mostly fluent English, even when they are wrong. In the second sentence, "saftig-grünes
# Gras" is lush green grass, and the RNN writes a second fence. Fluent output that the source
# doesn't support is called a **hallucination**. In the fourth sentence, both lose the rare word for
# "snowmobiles". A difference of one or two BLEU points can't be judged from a few sentences.
#
# #### What this does and doesn't show
#
# - **Neither model was tuned for this task.** Both use training settings that come from chapter 11's
#   LSTM translator, and those may suit the RNN better.
# - **It is one seed and one design of each kind.** The interval covers the
#   choice of test sentences. It doesn't cover the randomness of training, which in chapter 11 moved
#   one score by 5 points.
# - **The curves don't show what a shorter run would reach.** Their early points were measured while
#   the learning rate was still high. A short run lowers its rate sooner, and can score more.
# - **One core hides the Transformer's main advantage.** It can train on all positions in parallel,
#   which matters on a GPU. On one core, the RNN finished more epochs.
# - **Multi30k is small, and its sentences are short and similar.** They have few long-term
#   dependencies. Scores on news or on your own text will be much lower.
#
# To train a Transformer on your own sentences, add an option to chapter 11's command:
#
# ```sh
# seqbook translate train pairs.tsv --out my_model --model transformer
# ```
#
# ### Rotary positions
#
# We added a position vector to each embedding. A score then depends on where both tokens are. But
# in language, the *distance* between two words usually matters more: "dog bites" means the same at
# the start of a text and 1,000 tokens later.
#
# **Rotary position embedding**, or RoPE (Su and others, 2021), adds nothing to the embeddings.
# Instead it *rotates* the queries and keys, in every self-attention. Take $d = 2$ and one frequency
# $\omega$. A vector $[a, b]$ at position $t$ is rotated by the angle $\phi = \omega t$:
#
# $$
# [a, b] \, R_t = [a \cos\phi - b \sin\phi, \;\; a \sin\phi + b \cos\phi]
# $$
#
# A dot product depends only on two lengths and the angle between the vectors. Rotating the query by
# $\omega t$ and the key by $\omega s$ changes that angle by $\omega (t - s)$. So the score depends
# on the positions only through their distance:
#
# $$
# (q R_t) \cdot (k R_s) = (q R_{t-s}) \cdot k
# $$
#
# In our example, "bites" has $q = [2, 0]$ and "dog" has $k = [1, 0]$. With $\omega = 1$ and a
# distance of 1, their dot product is $2 \cos 1 = 1.08$, wherever the two words stand.
#
# A wider head is treated as $d / 2$ pairs, each with one of the sinusoids' frequencies. We pair entry
# $i$ with entry $i + d/2$, as the Llama models in the `transformers` library do. The paper pairs
# neighbouring entries, and you write that form in the assignment. Values are not rotated.


# %%
def rotate(x: Tensor, positions: Tensor) -> Tensor:
    """Queries or keys [..., T, d], rotated for their positions [T]."""
    table = sinusoids(positions, x.shape[-1])
    sin, cos = table.unflatten(1, (-1, 2)).unbind(dim=2)  # each [T, d / 2]
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


print('The dot product of the query of "bites" and the key of "dog"')
print(f"{'first position':>14}{'added':>8}{'rotary':>8}")
for start in (0, 1, 2, 1000):
    positions = torch.arange(start, start + 3)
    moved = X + sinusoids(positions, 2)
    added = (moved @ W_Q) @ (moved @ W_K).T
    rotary = rotate(Q, positions) @ rotate(K, positions).T
    print(f"{start:14}{added[1, 0]:8.2f}{rotary[1, 0]:8.2f}")

q, k, near = torch.randn(5, 16), torch.randn(5, 16), torch.arange(5)
here, there = (rotate(q, t) @ rotate(k, t).T for t in (near, near + 20))
torch.testing.assert_close(here, there, atol=1e-4, rtol=0)  # the same for a wider head

# %% [markdown]
# We moved the whole sentence along. With added positions the dot product changes, and a model must
# learn to allow for that. With rotary positions it stays the same. This doesn't mean that a model
# works on texts of any length: it has still trained only on distances up to its **context length**,
# the largest number of tokens that it read at once.
#
# ### What today's models changed
#
# A large language model such as Llama 2 (Touvron and others, 2023) still has the layers of part 1:
# attention and a feed-forward network, on a residual stream. The largest change is size. The original
# base model had 65 million parameters, and the largest Llama 2 has 70 billion. These details changed too:
#
# | Part | In 2017 | Common today | Why |
# |---|---|---|---|
# | Stacks | encoder and decoder | **decoder-only** | one stack for every task |
# | Order | post-norm | pre-norm | more stable training |
# | Normalisation | layer normalisation | **RMSNorm** | simpler, and as good |
# | Positions | added sinusoids | rotary | scores depend on distance |
# | Feed-forward | ReLU | **SwiGLU** | a lower loss at equal size |
# | Keys and values | a set for each head | **grouped-query attention** | a smaller cache |
#
# A decoder-only model has no cross-attention, and reads its input as the beginning of its own text.
# [Chapter 15](15_pretrained.ipynb) builds one.
#
# RMSNorm (Zhang and Sennrich, 2019) divides by the root mean square. It subtracts no mean, and adds no
# bias:
#
# $$
# \operatorname{RMSNorm}(x) = \frac{x}{\sqrt{\frac{1}{H} \sum_i x_i^2 + \varepsilon}} \odot \gamma
# $$
#
# SwiGLU (Shazeer, 2020) gives the feed-forward network a gate, like those of the LSTM. One projection
# of $x$ multiplies another. The function $\operatorname{SiLU}(a) = a / (1 + e^{-a})$ is a smooth form of
# the ReLU.
#
# $$
# \operatorname{FFN}(x) = \big(\operatorname{SiLU}(x W_1) \odot x W_3\big) \, W_2
# $$
#
# In grouped-query attention (Ainslie and others, 2023), several heads share their keys and values.
# You build it in the assignment.
#
# The table of scores, `[T, T]`, is the main cost on long texts. **FlashAttention** (Dao and others,
# 2022) computes exactly the same attention in blocks, and never stores the whole table. A **sliding
# window** changes the model instead: each token attends only to the most recent ones.
#
# ### Translation research since 2017
#
# The original Transformer, trained on millions of pairs, beat the best earlier English to German
# results by over 2 BLEU, at a lower training cost. Here are the main directions of research since.
#
# - **How much came from the architecture?** Chen and others (2018) gave an LSTM translator the
#   Transformer's other methods, such as heads, layer normalisation and label smoothing. It scored
#   slightly higher than the Transformer. So part of the gain came from those methods. The Transformer
#   keeps the advantage of parallel training.
# - **Back-translation.** There is far more English text than there are German and English pairs. So
#   a reverse model translates real English into imperfect German, and these new pairs join the
#   training set (Sennrich, Haddow and Birch, 2016b). The method is older than the Transformer. Edunov
#   and others (2018) used it with hundreds of millions of sentences.
# - **Multilingual models.** One model can translate many pairs of languages, if it has shared subwords
#   and a token that names the target language (Johnson and others, 2017, with LSTMs). It can even translate
#   between two languages that were never paired in training, which is called **zero-shot** translation.
#   NLLB (2022) covers 200 languages.
# - **Pretraining.** mBART (Liu and others, 2020) first learns to repair damaged text in many languages,
#   and then learns to translate. This helps most where there are few pairs.
# - **Faster decoding.** **Non-autoregressive** models write all tokens at once (Gu and others, 2018),
#   but have usually lost quality. Kasai and others (2021) got a similar speed, with better
#   translations, from a deep encoder and a decoder of one layer.
# - **Learned metrics.** COMET (Rei and others, 2020) and BLEURT (Sellam, Das and Parikh, 2020) are
#   pretrained Transformers that were then trained to predict people's ratings of translations. Such
#   metrics agree with people much better than BLEU does (Freitag and others, 2022).
# - **Large language models as translators.** A large decoder-only model translates when its input
#   asks for a translation. Hendy and others (2023) found GPT models competitive for languages with much
#   text, and weak for languages with little. At WMT, the yearly competition in machine translation,
#   the human judges of 2024 put
#   such models in the top group for most language pairs (Kocmi and others, 2024).
#
# Languages with little text, whole documents and hallucinations are still open problems.
#
# ## Quiz
#
# <!-- quizzes/13_transformer.toml -->
#
# ## Summary
#
# - Self-attention compares each token's query with every key, and returns a weighted sum of the values.
#   All positions are computed in parallel.
# - Dividing the scores by $\sqrt{d}$ keeps the softmax from saturating. Several heads can attend to
#   several things at once, with no more parameters.
# - Attention ignores order, so we add positions to the embeddings, or rotate the queries and keys.
# - A layer is attention and a feed-forward network. Each has a residual connection and layer
#   normalisation. A decoder layer also has cross-attention.
# - The causal mask stops the decoder from copying its answer, and makes an exact key-value cache possible.
# - Subwords spell rare words with a small vocabulary.
# - On Multi30k, at equal processor time, the Transformer ended between one and two BLEU points ahead of a recurrent
#   translator with attention.
#
# ## Further reading
#
# The model:
#
# - Vaswani and others (2017), [Attention Is All You Need](https://arxiv.org/abs/1706.03762).
# - He, Zhang, Ren and Sun (2016), [Deep Residual Learning for Image Recognition](https://arxiv.org/abs/1512.03385), and Ba, Kiros and Hinton (2016), [Layer Normalization](https://arxiv.org/abs/1607.06450).
# - Xiong and others (2020), [On Layer Normalization in the Transformer Architecture](https://arxiv.org/abs/2002.04745). Pre-norm against post-norm.
# - Voita, Talbot, Moiseev, Sennrich and Titov (2019), [Analyzing Multi-Head Self-Attention](https://arxiv.org/abs/1905.09418).
#
# Subwords and data:
#
# - Sennrich, Haddow and Birch (2016a), [Neural Machine Translation of Rare Words with Subword Units](https://arxiv.org/abs/1508.07909), and Kudo and Richardson (2018), [SentencePiece](https://arxiv.org/abs/1808.06226).
# - Elliott, Frank, Sima'an and Specia (2016), [Multi30K: Multilingual English-German Image Descriptions](https://arxiv.org/abs/1605.00459).
#
# Today's models:
#
# - Su and others (2021), [RoFormer](https://arxiv.org/abs/2104.09864), for rotary positions, and Touvron and others (2023), [Llama 2](https://arxiv.org/abs/2307.09288).
# - Zhang and Sennrich (2019), [Root Mean Square Layer Normalization](https://arxiv.org/abs/1910.07467), and Shazeer (2020), [GLU Variants Improve Transformer](https://arxiv.org/abs/2002.05202).
# - Ainslie and others (2023), [GQA](https://arxiv.org/abs/2305.13245), and Dao and others (2022), [FlashAttention](https://arxiv.org/abs/2205.14135).
#
# Translation:
#
# - Chen and others (2018), [The Best of Both Worlds](https://arxiv.org/abs/1804.09849).
# - Sennrich, Haddow and Birch (2016b), [Improving Neural Machine Translation Models with Monolingual Data](https://arxiv.org/abs/1511.06709), and Edunov, Ott, Auli and Grangier (2018), [Understanding Back-Translation at Scale](https://arxiv.org/abs/1808.09381).
# - Johnson and others (2017), [Google's Multilingual Neural Machine Translation System](https://arxiv.org/abs/1611.04558), Liu and others (2020), [Multilingual Denoising Pre-training for Neural Machine Translation](https://arxiv.org/abs/2001.08210), and NLLB Team (2022), [No Language Left Behind](https://arxiv.org/abs/2207.04672).
# - Gu and others (2018), [Non-Autoregressive Neural Machine Translation](https://arxiv.org/abs/1711.02281), and Kasai, Pappas, Peng, Cross and Smith (2021), [Deep Encoder, Shallow Decoder](https://arxiv.org/abs/2006.10369).
# - Rei and others (2020), [COMET](https://aclanthology.org/2020.emnlp-main.213/), Sellam, Das and Parikh (2020), [BLEURT](https://arxiv.org/abs/2004.04696), and Freitag and others (2022), [Results of WMT22 Metrics Shared Task: Stop Using BLEU](https://aclanthology.org/2022.wmt-1.2/).
# - Hendy and others (2023), [How Good Are GPT Models at Machine Translation?](https://arxiv.org/abs/2302.09210), and Kocmi and others (2024), [Findings of the WMT24 General Machine Translation Shared Task](https://aclanthology.org/2024.wmt-1.1/).
#
# ## Assignment
#
# In [assignment 13](../exercises/13_transformer/13_transformer.ipynb) you build parts that later models
# use instead of ours: a sliding window, grouped-query attention, the paper's form of rotary positions
# and a cache of a fixed size. You also write post-norm and another rule for merges, and train a
# translator that has only one stack.
