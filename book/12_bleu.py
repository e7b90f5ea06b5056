# %% [markdown]
# # 12. Scoring translations, and searching for better ones
#
# In [chapter 11](11_translation.ipynb) we judged every translator by one number, BLEU, which we described only briefly.
# For the sums of [chapter 8](08_addition.ipynb) we needed nothing of the kind: an answer was right or wrong. Why not count the
# right translations too? Let us train the French model again, and try. The library's trainer does what chapter 11's loop did, and we give it 12 epochs.

# %%
from seqbook.seq2seq.training import Recipe
from seqbook.translation.corpora import tutorial_splits
from seqbook.translation.recipes import FRENCH_DESIGN
from seqbook.translation.translator import train_translator

splits = tutorial_splits()
recipe = Recipe(epochs=12, decay=0.2, by_length=True, smoothing=0.1, word_dropout=0.05)
translator, _ = train_translator(splits, FRENCH_DESIGN, recipe, seed=0)

# %%
from seqbook.translation.text import tokenise

french, english = zip(*splits.test, strict=True)
outputs = translator.translate(french)
pairs = list(zip(outputs, english, strict=True))
wrong = [i for i, (a, b) in enumerate(pairs) if tokenise(a) != tokenise(b)]
print(f"{1 - len(wrong) / len(pairs):.0%} of {len(pairs):,} are exactly right. Others:")
for i in wrong[:60:10]:
    print(f"\nFrench     {french[i]}\nreference  {english[i]}\nours       {outputs[i]}")

# %% [markdown]
# The sentences are from tatoeba.org, in chapter 11's plain spelling. A person's translation is the reference, as before, and the
# model's is called the **hypothesis**. Most hypotheses differ from their reference, but in very different ways: some are nonsense, some have one wrong
# word, and some say the same thing in other words. Counting exact matches gives them all 0, and on longer sentences it would give nearly everything 0.
#
# We need a score that rewards a partly right answer. In this chapter we build two, BLEU and chrF. We then use them to answer
# three questions. Does a more careful search find better translations? When is a gain more than chance? And how much does the source language matter?
#
# ## Clipped precision
#
# Start with single words. The **precision** of a hypothesis is the share of its words that are in the reference. A bad hypothesis can easily
# score well: against "the cat sat on the mat", the hypothesis "the the the the" has a precision of 4/4.
#
# So we let each word of the reference be **used only once**. The reference has two "the", so two of the four match, and the precision
# is 2/4. We say that the count is **clipped**, which has nothing to do with gradients.
#
# ![The hypothesis "the cat sat on the the rug" below the reference "the cat sat on the mat". The first five words have partners. The third "the" has no partner left, and "rug" has none at all.](figures/12_bleu_clipping.svg)
#
# *Each match uses up a word of the reference. Here the matching words have the same positions, but they may be anywhere in the sentence.*
#
# Single words say nothing about order: "mat the on sat cat the" would be perfect. So we do the same with n-grams, the sequences of $n$ neighbouring
# words that we met in [chapter 4](04_rnn.ipynb). Of the six 2-grams, or **bigrams**, in the diagram's hypothesis, four match, and "the the" and "the rug" don't. For each **order** $n$,
#
# $$
# \begin{aligned}
# p_n &= \frac{\text{matches}}{\text{n-grams in the hypothesis}} \\
# \text{matches} &= \sum_{g} \min\bigl(h_g,\; r_g\bigr)
# \end{aligned}
# $$
#
# where $g$ runs over the different n-grams, and $h_g$ and $r_g$ count it in the hypothesis and in the reference. If a sentence has **several references**, an n-gram may match in any of them. It is allowed as many times as it
# occurs in the one that has it most often. We don't add the references' counts, or ten references would allow ten "the".
#
# What counts as a word matters too, so we use the standard rule, called 13a. It splits off punctuation and leaves apostrophes alone.

# %% tags=["twin:seqbook.translation.bleu"]
import math
from collections import Counter
from collections.abc import Callable, Sequence

import torch
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from torch import Tensor

TOKENISER = Tokenizer13a()


def words(sentence: str) -> list[str]:
    return TOKENISER(sentence.lower().rstrip()).split()


def ngrams(tokens: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1))


def clipped_matches(
    hypothesis: list[str],
    references: list[list[str]],
    n: int,
) -> tuple[int, int]:
    """How many of the hypothesis's n-grams match, and how many it has."""
    found = ngrams(hypothesis, n)
    allowed: Counter[tuple[str, ...]] = Counter()
    for reference in references:
        allowed |= ngrams(reference, n)  # | keeps the larger of two counts
    return (found & allowed).total(), found.total()  # & keeps the smaller


# %%
reference, hypothesis = "The cat sat on the mat", "The cat sat on the the rug"
for n in (1, 2, 3, 4):
    matches, total = clipped_matches(words(hypothesis), [words(reference)], n)
    print(f"p{n} = {matches}/{total}")

# %% [markdown]
# ## The brevity penalty, and BLEU
#
# A bad hypothesis has a second way to score well. "The cat sat on" has a precision of 1 at every order, because precision never asks what was left out.
#
# The usual remedy is **recall**, the share of the *reference* that was found. But with several references, nobody should have to find all the words of all of them.
# So BLEU uses no recall, and checks the length instead. With $c$ words in the hypothesis and $r$ in the reference, the **brevity penalty** is
#
# $$
# \mathrm{BP} = \min\left(1,\; e^{1 - r/c}\right)
# $$
#
# Four words instead of six get $e^{1 - 6/4} = 0.61$. A hypothesis that is too long needs no penalty, since its extra words already lower the precision. Among several references,
# $r$ is the length that is closest to $c$, and the shorter one in a tie.
#
# **BLEU** (Papineni and others, 2002) is the penalty times the **geometric mean** of four precisions, all with the same weight:
#
# $$
# \mathrm{BLEU} = 100 \times \mathrm{BP} \times (p_1 \, p_2 \, p_3 \, p_4)^{1/4}
# $$
#
# Our example is long enough, so it scores $100 \times (5/7 \times 4/6 \times 3/5 \times 2/4)^{1/4} = 61.5$. Precisions fall quickly as $n$ grows, and an ordinary mean would depend mostly on $p_1$. In a geometric
# mean, halving any one of them costs the same.
#
# All that the formula needs from a sentence is ten integers. We keep them in a tensor, so that we can later add up those of many sentences.


# %% tags=["twin:seqbook.translation.bleu"]
def brevity_penalty(c: int, r: int) -> float:
    return min(1.0, math.exp(1 - r / c)) if c else 0.0


def bleu_counts(hypothesis: str, references: Sequence[str]) -> Tensor:
    """[5, 2]: the lengths (c, r), then (matches, n-grams) for n = 1 to 4."""
    if isinstance(references, str):  # each of its characters would count as a reference
        raise TypeError("Give a list of references, even if there is only one.")
    ours, theirs = words(hypothesis), [words(text) for text in references]
    c = len(ours)
    r = min(sorted(map(len, theirs)), key=lambda length: abs(length - c))
    orders = [clipped_matches(ours, theirs, n) for n in (1, 2, 3, 4)]
    return torch.tensor([(c, r), *orders])


# %% [markdown]
# ### Smoothing
#
# A product is 0 if any factor is. "The cat lay on the mat" has one wrong word, which breaks all three of its 4-grams, so it scores 0, the same as nonsense.
#
# As in chapter 4, **smoothing** replaces a count of 0 by something small. There are many ways to do it, and we follow sacreBLEU, the standard tool: the first order with no match is credited with 1/2 of a match, the next
# with 1/4, and so on. A hypothesis with no matching word at all still gets 0.
#
# A sentence of three words has another problem: it has no 4-grams, even if it is perfect. When we score one sentence, we take the mean over only the orders that it has. Their
# number is called the **effective order**.


# %% tags=["twin:seqbook.translation.bleu"]
def bleu(counts: Tensor, smooth: bool = True, effective: bool = False) -> float:
    """From 0 to 100. `effective` leaves out the orders that have no n-grams."""
    (c, r), *orders = counts.tolist()
    if not any(matches for matches, _ in orders):
        return 0.0
    precisions, credit = [], 1.0
    for matches, total in orders:
        if smooth and not matches:
            credit /= 2
            matches = credit
        if total or not effective:
            precisions.append(matches / total if total else 0.0)
    mean = math.prod(precisions) ** (1 / len(precisions))
    return 100 * brevity_penalty(c, r) * mean


def sentence_bleu(text: str, references: Sequence[str], smooth: bool = True) -> float:
    return bleu(bleu_counts(text, references), smooth, effective=True)


# %%
attempts = [
    "The cat sat on the mat",
    "The cat sat on the the rug",
    "The cat sat on",
    "The cat lay on the mat",
    "Mat the on sat cat the",
    "The the the the the the",
]
print(f"{'':28}{'plain':>7}{'smoothed':>10}")
for text in attempts:
    plain, smoothed = (sentence_bleu(text, [reference], s) for s in (False, True))
    print(f"{text:28}{plain:7.1f}{smoothed:10.1f}")

# %% [markdown]
# Smoothing tells the last three apart, and puts them in a sensible order. But their scores come partly from an arbitrary rule, so don't trust the BLEU of one sentence very much.
#
# **Try it:** [score a sentence of your own](interactive/bleu.html). Copy the reference with its last word wrong, and then with a middle word wrong: why does the second cost more?
# Compare "The cat never sat on the mat" with "A cat was sitting on the mat". Then add a second reference that helps the one with the right meaning.
# You can type Chinese too. The 13a rule would take a sentence without spaces for one word, so the figure then uses the standard rule for Chinese, `zh`, which makes each character a word.
#
# ## Corpus BLEU
#
# BLEU was designed for a whole test set, or **corpus**. We **add up the counts** of all the sentences, lengths included, and apply the formula once. If one sentence matches 1 of its 2
# words and another 9 of its 10, then $p_1 = 10/12$. Some 4-gram somewhere will match, so smoothing is almost never needed.


# %% tags=["twin:seqbook.translation.bleu"]
def corpus_bleu(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],  # for each hypothesis, its references
    smooth: bool = True,
) -> float:
    pairs = zip(hypotheses, references, strict=True)
    counts = torch.stack([bleu_counts(*pair) for pair in pairs])  # [N, 5, 2]
    return bleu(counts.sum(dim=0), smooth)


# %%
from statistics import fmean

single = [[text] for text in english]
counts = torch.stack([bleu_counts(ours, [theirs]) for ours, theirs in pairs])
(c, r), *orders = counts.sum(dim=0).tolist()
print("precisions", *(f"{matches}/{total}" for matches, total in orders), sep="  ")
print(f"c = {c}, r = {r}, brevity penalty {brevity_penalty(c, r):.3f}")
print(f"corpus BLEU {corpus_bleu(outputs, single):.1f}")
for smooth in (True, False):
    mean = fmean(sentence_bleu(ours, [theirs], smooth) for ours, theirs in pairs)
    print(f"mean of sentence BLEU, {smooth=}: {mean:.1f}")

# %% [markdown]
# The mean of the sentences' scores is **not** corpus BLEU. It gives a short sentence as much weight as a long one, and it moves by many points with the smoothing rule. When a paper says "BLEU", it means the corpus score.
#
# ### The same as sacreBLEU
#
# For years, each research group scored with its own tokeniser and casing, and their numbers could not be compared. Post (2018) wrote **sacreBLEU** to end that. It takes plain text, does the
# tokenising itself, and prints a **signature** of its settings.
#
# We check our code against it on the model's real output, with one reference and with several. Tatoeba sometimes has more than one English sentence for the same French, and our split kept
# them together. sacreBLEU arranges the references differently from us: a list of all the first ones, a list of all the second ones, and so on, with `None` in the gaps.

# %%
from itertools import zip_longest

from sacrebleu.metrics import BLEU, CHRF

known: dict[str, list[str]] = {}
for source, target in dict.fromkeys(splits.test):
    known.setdefault(source, []).append(target)
several = [known[source] for source in french]
print(f"{sum(len(texts) > 1 for texts in several)} test pairs have several references.")

for references in (single, several):
    streams = list(zip_longest(*references))  # [most references, N]
    official = BLEU(lowercase=True)
    expected = official.corpus_score(outputs, streams).score
    torch.testing.assert_close(corpus_bleu(outputs, references), expected)
    print(f"Both give {expected:.4f}  {official.get_signature()}")

official = BLEU(lowercase=True, effective_order=True)
for pair in zip(outputs, several, strict=True):
    expected = official.sentence_score(*pair).score
    torch.testing.assert_close(sentence_bleu(*pair), expected)
print("They agree on every single sentence too.")

# %% [markdown]
# The signature gives the number of references, the casing (`lc` is lower case), the effective order, the tokeniser and the smoothing. The translations are the same in both lines, and the
# score rose because there was more to match. So a score means little without its signature. Now that you know what is inside, report sacreBLEU's number, as the book's `score` function does.
#
# ## chrF: characters instead of words
#
# To BLEU, "walked" is as far from "walks" as "banana" is. That is harsh in English, and worse in languages whose words have dozens of forms. Chinese and Japanese have no spaces, so people disagree even about where their words begin.
#
# **chrF** (Popović, 2015, 2016) removes the spaces and counts clipped n-grams of *characters*, for $n$ from 1 to 6. "Walks" now shares four letters, three bigrams and more with "walked". Dividing the matches by the hypothesis's n-grams gives a precision, and dividing
# by the reference's gives a recall. With $P$ and $R$ as their ordinary means over the six orders,
#
# $$
# \mathrm{chrF} = 100 \times \frac{(1 + \beta^2) \, P R}{\beta^2 P + R}, \qquad \beta = 2
# $$
#
# This is called an **F-score**. It lies between $P$ and $R$, and $\beta = 2$ pulls it towards the recall: $P = 1$ and $R = 0.5$ give 56, and the reverse gives 83. A short hypothesis has a low recall, so there is no brevity penalty. We write it for one reference.


# %% tags=["twin:seqbook.translation.chrf"]
def chrf_counts(hypothesis: str, reference: str) -> Tensor:
    """[6, 3]: the matches, our n-grams and the reference's, for n = 1 to 6."""
    texts = ["".join(text.lower().split()) for text in (hypothesis, reference)]
    rows = []
    for n in range(1, 7):
        ours, theirs = (ngrams(text, n) for text in texts)
        written = ours.total() if theirs else 0  # none could match so short a reference
        rows.append([(ours & theirs).total(), written, theirs.total()])
    return torch.tensor(rows)


def chrf(counts: Tensor) -> float:
    """From 0 to 100. Orders that either side is too short for are left out."""
    matches, ours, theirs = counts[counts[:, 1] > 0].double().T  # each [orders]
    if not matches.any():
        return 0.0
    P, R = (matches / ours).mean().item(), (matches / theirs).mean().item()
    return 100 * 5 * P * R / (4 * P + R)


# %%
official_chrf = CHRF(lowercase=True)
expected = official_chrf.corpus_score(outputs, [english]).score
letters = torch.stack([chrf_counts(*pair) for pair in pairs])  # [N, 6, 3]
torch.testing.assert_close(chrf(letters.sum(dim=0)), expected)
print(f"Both give {expected:.4f}  {official_chrf.get_signature()}\n")

for text in ("she walks home", "she banana home"):
    by_word = sentence_bleu(text, ["she walked home"])
    by_letter = chrf(chrf_counts(text, "she walked home"))
    print(f"{text:16} BLEU {by_word:.1f}   chrF {by_letter:.1f}")

# %% [markdown]
# The two measures have different scales, so compare a chrF only with another chrF.
#
# ## Beam search
#
# Now that we have a measure, we can try to improve the translations without changing the model. The probability that it gives a sentence is the product of those of its tokens, `<eos>` included. So the sentence's **log-probability** is a sum:
#
# $$
# \log p(y \mid x) = \sum_{t=1}^{T} \log p(y_t \mid y_1, \dots, y_{t-1}, x)
# $$
#
# Greedy decoding, from [chapter 7](07_generation.ipynb), takes the most probable token at each step. That need not give the most probable sentence.
#
# ![A tree of two steps. "He" has probability 0.6 and "they" 0.4. The best sentence after "he" is "he runs" with 0.24, but "they run" has 0.36.](figures/12_bleu_tree.svg)
#
# *"He" wins the first step, and then splits its probability three ways. A beam of width 2 keeps the green boxes, and finds "they run".*
#
# We can't try every sentence: 3,000 words make $3000^{10}$ sentences of ten words. **Beam search** is the compromise. It keeps the $K$ best **prefixes**, which are partly written sentences. They are called the **beam**, and $K$ is its **width**. At each step it
#
# 1. extends each of the $K$ prefixes by each of the $V$ tokens;
# 2. adds the token's log-probability to that of the prefix;
# 3. keeps the best $K$ of all $K \times V$, wherever they came from.
#
# A prefix that writes `<eos>` is finished. It keeps its log-probability, and stays in the beam until better ones replace it. We stop when the whole beam is finished, and return the best sentence that ever finished. A width of 1 is greedy decoding.
#
# ### The length penalty
#
# Every token makes the log-probability more negative, so short sentences have an advantage. Three tokens of probability 0.5 have a log-probability of $-2.08$. Seven tokens of probability 0.7 have $-2.50$ and lose. So we compare *finished* sentences by
#
# $$
# \frac{\log p(y \mid x)}{T^{\alpha}}
# $$
#
# With $\alpha = 0$ that is the log-probability itself. With $\alpha = 1$ it is the mean for each token, $-0.69$ against $-0.36$, and the longer sentence wins. The divisor is known as the **length penalty**, although a larger $\alpha$ favours *longer* sentences.
#
# ### Moving the rows
#
# We give the decoder the $K$ prefixes as $K$ rows of a batch. The difficulty is that the best extensions don't come one from each row. One row may be extended twice, and another not at all.
#
# ![The rows "he" and "they" are extended by five words each. The best two of the ten are "they run", from row 1, and "he runs", from row 0, so the rows change places.](figures/12_bleu_rows.svg)
#
# *The second step of the tree. The new row 0 grew from the old row 1, so it needs that row's decoder state.*
#
# If we forget to move the state, there is no error message. The decoder continues from the state of another prefix, and the translations get worse. Our model's state is a tuple of tensors and further tuples, and every tensor has
# the batch first, so one small function can move it all. It knows a named tuple by its `_fields` attribute, and rebuilds it as the same type.

# %% tags=["twin:seqbook.seq2seq.search"]
from typing import Any


def select_rows(state: Any, rows: Tensor) -> Any:
    """A state of the same form, in which every tensor has only these rows."""
    if isinstance(state, tuple):
        parts = [select_rows(part, rows) for part in state]
        return type(state)(*parts) if hasattr(state, "_fields") else tuple(parts)
    return state[rows] if isinstance(state, Tensor) else state


# %% [markdown]
# We search for $B$ sentences at once, in $B \cdot K$ rows, of which the first $K$ belong to the first sentence. `topk` looks at each sentence's $K \times V$ log-probabilities, arranged in one line. A position `pick` in that line
# stands for the prefix `pick // V` and the token `pick % V`.
#
# We encode each source once, and `select_rows` copies its state $K$ times: with $B = 2$ and $K = 3$ it takes the rows 0, 0, 0, 1, 1, 1. A prefix that reaches
# `max_length` counts as finished, so that there is always something to return. `next_log_probs` runs the decoder for one step, and `log_p` holds the log-probability of each prefix.

# %% tags=["twin:seqbook.seq2seq.search"]
from seqbook.seq2seq.search import before_eos, greedy, next_log_probs
from seqbook.seq2seq.vocabulary import BOS, EOS, Vocabulary


@torch.no_grad()
def beam_search(
    model: Any, source: Tensor, max_length: int, width: int, alpha: float = 1.0
) -> list[list[int]]:
    """Keeps the `width` most probable prefixes, finished or not, of each sentence.

    Of those that finish, the best by log-probability / length ** alpha is returned.
    """
    B, K, device = len(source), width, source.device
    first_row = torch.arange(B, device=device)[:, None] * K  # [B, 1]
    state = select_rows(model.encode(source), first_row.repeat_interleave(K) // K)
    written = torch.full((B * K, 1), BOS, device=device)
    log_p = torch.full((B, K), -math.inf, device=device)
    log_p[:, 0] = 0  # one empty prefix, not K copies of it
    best: list[tuple[float, list[int]]] = [(-math.inf, [])] * B
    for length in range(1, max_length + 1):
        log_probs, state = next_log_probs(model, written[:, -1], state)  # [B·K, V]
        done, V = written[:, -1] == EOS, log_probs.shape[1]
        log_probs[done] = -math.inf
        log_probs[done, EOS] = 0  # a finished sentence keeps its log-probability
        # The best K of each sentence's K·V extensions: log_p and picks are [B, K].
        log_p, picks = (log_p.view(-1, 1) + log_probs).view(B, K * V).topk(K)
        parents, tokens = (first_row + picks // V).flatten(), (picks % V).flatten()
        state = select_rows(state, parents)  # each row takes its parent's state
        written = torch.cat([written[parents], tokens[:, None]], dim=1)
        ends = (tokens == EOS) | (length == max_length)  # [B·K]
        for row in (ends & ~done[parents]).nonzero()[:, 0].tolist():
            score = log_p.view(-1)[row].item() / length**alpha
            if score > best[row // K][0]:
                best[row // K] = score, before_eos(written[row, 1:].tolist())
        if (ends | log_p.view(-1).isinf()).all():
            break
    return [ids for _, ids in best]


# %% [markdown]
# Two details need explaining. At the start all $K$ rows are the same, and would all choose the same token, so we give every row except the first a log-probability of $-\infty$. And a finished row is allowed only `<eos>` again, at no cost, so that it stays in the beam once, unchanged.
#
# A search is best tested on a model whose right answer we know. This one follows the tree in the diagram. Its state is the tokens that it has read.

# %%
from seqbook.seq2seq.batches import pad

TREE = {
    "": {"he": 0.6, "they": 0.4},
    "he": {"runs": 0.4, "walks": 0.35, "sits": 0.25},
    "they": {"run": 0.9, "sit": 0.1},
}
toy = Vocabulary(word for choices in TREE.values() for word in choices)


class Scripted:
    def encode(self, source: Tensor) -> Tensor:
        return source[:, :0]  # [B, 0]: nothing read yet

    def decode(self, tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = torch.cat([state, tokens], dim=1)
        prefixes = [" ".join(toy.decode(row[1:])) for row in state.tolist()]
        choices = [TREE.get(text, {"<eos>": 1.0}) for text in prefixes]
        p = [[choice.get(word, 0.0) for word in toy.tokens] for choice in choices]
        return torch.tensor(p)[:, None], state  # [B, 1, V]

    def output(self, p: Tensor) -> Tensor:
        return p.log()


every = {(a, b): p * q for a, p in TREE[""].items() for b, q in TREE[a].items()}
most_probable = list(max(every, key=every.__getitem__))
found = [toy.decode(beam_search(Scripted(), pad([[EOS]]), 5, K)[0]) for K in (1, 2)]
assert found[0] != most_probable == found[1]
print(f"width 1: {found[0]}   width 2: {found[1]}   best of all: {most_probable}")

source = pad([translator.source.encode(text.split()) for text in french[:100]])
model = translator.model
assert beam_search(model, source, 20, width=1) == greedy(model, source, 20)
print("On the real model, a width of 1 equals greedy decoding.")

# %% [markdown]
# ### How wide, and what penalty?
#
# `translator.translate` runs this same function when we give it a width. The width and $\alpha$ are choices, so we make them on the **validation** pairs.

# %%
sources, targets = zip(*splits.validation, strict=True)
widths, alphas = (1, 2, 5, 15), (0.0, 1.0, 2.0)
tried = {}  # (width, alpha): the counts [5, 2] of the validation corpus
for width in widths:
    for alpha in alphas:
        texts = translator.translate(sources, width, alpha)
        rows = [bleu_counts(h, [r]) for h, r in zip(texts, targets, strict=True)]
        tried[width, alpha] = torch.stack(rows).sum(dim=0)
best = max(tried, key=lambda setting: bleu(tried[setting]))
print(f"greedy: {bleu(tried[1, 0.0]):.1f}")
print(f"best:   {bleu(tried[best]):.1f}, with width {best[0]} and alpha {best[1]}")

# %% tags=["hide-input"]
from seqbook import plots

fig, (left, right) = plots.figure(1, 2)
for alpha in alphas:
    sums = [tried[width, alpha] for width in widths]
    left.plot(widths, [bleu(total) for total in sums], "o-", label=f"α = {alpha:g}")
    right.plot(widths, [total[0, 0] / total[0, 1] for total in sums], "o-")
right.axhline(1, color=plots.GREY, ls="--")
for ax, label in ((left, "validation BLEU"), (right, "our length / reference length")):
    ax.set(xscale="log", xlabel="beam width", ylabel=label)
    ax.set_xticks(widths, map(str, widths))
    ax.minorticks_off()
fig.legend(loc="outside upper center", ncols=3)
plots.show("Validation BLEU and length against beam width, for three length penalties.")

# %% [markdown]
# *A width of 2 brings most of the gain. On the right, a wider beam makes the translations shorter, unless there is a length penalty.*
#
# On the validation pairs, with $\alpha = 0$ or 1, the beam gains between 1 and 1.4 points. A width beyond 5 adds almost nothing, although the work grows with the width. The length penalty does what we expected to the *length*.
# But on these short sentences $\alpha = 0$ and $\alpha = 1$ score almost the same, and $\alpha = 2$ scores less. The right length doesn't help if the added words are wrong.
#
# A better search finds what the *model* thinks most probable, and that need not be a better translation. On longer sentences, very wide beams are known to lower BLEU (Koehn and Knowles, 2017). Stahlberg and Byrne (2019) searched a
# news translator exactly, and for over half of the sentences its most probable translation was the empty one.
#
# ## Is the gain real?
#
# We now translate the test sentences once with the chosen setting.

# %%
from seqbook.translation.scores import score

searched = translator.translate(french, *best)
for name, texts in (("greedy", outputs), ("beam", searched)):
    print(f"{name:7}{score(texts, english)}")
changed = fmean(words(a) != words(b) for a, b in zip(outputs, searched, strict=True))
print(f"The beam changed {changed:.0%} of the translations.")
assert score(searched, english).bleu > 40

# %% [markdown]
# The gain has gone: on the test set, the beam is slightly behind. Is it really worse, or is the difference chance?
#
# Our test set is one sample of all the sentences that we might have been given. Another sample would give other scores, and perhaps another winner. We have no other test sets, but the **bootstrap** simulates them by resampling (Koehn, 2004).
#
# From our $N$ sentences, draw $N$ **with replacement**, so that some come twice and others not at all, and score that corpus. Do it 1,000 times. The range that holds the middle 95% of the scores is a **95% confidence interval**: a range made in this way
# covers the score on all such sentences about 19 times in 20. This is why we kept each sentence's counts. A new corpus costs only a sum.
#
# ![A test set of five sentences is resampled three times with replacement, giving lists such as 4 1 4 5 2. Both systems are scored on each list, and the difference is kept.](figures/12_bleu_resampling.svg)
#
# *To compare two systems, score both on the same draw.*


# %% tags=["twin:seqbook.translation.bootstrap"]
def bootstrap(
    counts: Tensor,  # [N, ...]: a row for each independent part of the test set
    metric: Callable[[Tensor], float],
    resamples: int = 1000,
    seed: int = 0,
) -> Tensor:
    """The scores [resamples] of resampled test sets. A seed fixes the draws."""
    N, generator = len(counts), torch.Generator().manual_seed(seed)
    draws = torch.randint(N, (resamples, N), generator=generator)  # with replacement
    return torch.tensor([metric(counts[rows].sum(dim=0)) for rows in draws])


def interval(scores: Tensor) -> tuple[float, float]:
    """The range of the middle 95%."""
    return scores.quantile(0.025).item(), scores.quantile(0.975).item()


# %% [markdown]
# The bootstrap assumes that the things it draws are independent, and our test pairs are not. They come in chapter 11's sentence groups, such as four French ways to say "you re tired", and a model that fails on one tends to fail on all four. Drawing them one by
# one counts that as four pieces of evidence. We split by group, so we should draw by group, adding up each group's counts first.

# %%
from seqbook.translation.splits import sentence_groups


def counts_by_group(texts: list[str]) -> Tensor:
    ours = dict(zip(french, texts, strict=True))
    groups = [
        torch.stack([bleu_counts(ours[f], [e]) for f, e in group]).sum(dim=0)
        for group in sentence_groups(splits.test)
    ]
    return torch.stack(groups)  # [groups, 5, 2]


plain_counts, beam_counts = counts_by_group(outputs), counts_by_group(searched)
plain_scores, beam_scores = bootstrap(plain_counts, bleu), bootstrap(beam_counts, bleu)
gains = beam_scores - plain_scores  # the seed is the same, and so are the draws
for name, scores in (
    (f"greedy, drawing {len(counts):,} pairs", bootstrap(counts, bleu)),
    (f"greedy, drawing {len(plain_counts):,} groups", plain_scores),
    ("beam, drawing groups", beam_scores),
    ("beam minus greedy, paired", gains),
):
    low, high = interval(scores)
    print(f"{name:30}{low:5.1f} to {high:4.1f}   width {high - low:.1f}")
print(f"The beam wins in {(gains > 0).float().mean():.1%} of the resamples.")

# %% tags=["hide-input"]
fig, (left, right) = plots.figure(1, 2, sharey=True)
both = [plain_scores.numpy(), beam_scores.numpy()]
left.hist(both, 20, histtype="stepfilled", alpha=0.6, label=["greedy", "beam"])
left.set(xlabel="BLEU of a resampled test set", ylabel="resamples")
left.legend()
right.hist(gains.numpy(), 20, color=plots.GREEN)
right.axvline(0, color=plots.INK, ls="--")
right.set(xlabel="beam minus greedy, on the same resample")
plots.show("The scores of two systems overlap widely. Their difference varies less.")

# %% [markdown]
# *Each system's score varies by several points. Their difference on the same resample varies much less, and falls on both sides of 0.*
#
# The table shows three things.
#
# - **The score is uncertain by about 3 points either way.** The decimal that we print is far finer than this test set can measure.
# - **Drawing pairs would have misled us.** It makes the interval about a third too narrow. sacreBLEU's own bootstrap draws single sentences, so it suits test sets without such groups.
# - **The difference is known much better than either score.** A draw with many easy sentences raises both scores, and subtracting cancels that. This is the **paired** bootstrap. Its interval is under a third as wide. It includes 0, so this test set gives no evidence that either method is better.
#
# Why did the validation pairs show a gain? There are only 572 of them, so a difference there is even less certain than on the test set. We also chose the best setting
# on those pairs, which makes its lead look a little larger than it is. This is why we report on a test split.
#
# It doesn't follow that beam search is useless. In the recorded runs of chapter 11 (Chinese) and chapter 13 (German), whose sentences are longer, a beam of width 5 gains one or two points on the test set. Your own run of this chapter
# may show a small gain too, because the result also depends on the randomness of training.
#
# ## Four languages
#
# Chapter 11's French model scored far higher than its Chinese one. Is Chinese harder? Those two had different amounts of data and different model sizes, and the French sentences were chosen to be easy. So we remove as many differences as we can.
#
# **Recorded run.** All the tables and plots of this section come from `seqbook experiment languages`. It translates four languages into English. Each gets 8,000 training pairs and 1,000 test pairs, one from each sentence group, so that no sentence occurs twice. The English sentences have 6 to 11 tokens, with equally many of each length in every language, and are brought to one spelling. The model is our French one, trained for 10 epochs
# with two seeds, and decoding is greedy. Chinese and Japanese are read a character at a time. The run used Muon and a sampled softmax, from the [appendix on training fast](fast_training.ipynb).
#
# | Source | Corpus | What its sentences are |
# |---|---|---|
# | French, Chinese | Tatoeba (tatoeba.org) | Everyday sentences, written and translated by volunteers |
# | German | Multi30k (Elliott and others, 2016) | Descriptions of photographs |
# | Japanese | The Tanaka Corpus, in Yusuke Oda's `small_parallel_enja` | Short example sentences for language learners |

# %%
from seqbook.results import load_result

languages = load_result("languages")["details"]
print(f"{'seed':>14}{'BLEU':>7}{'95% interval':>15}{'chrF':>9}{'95% interval':>15}")
for name, study in languages.items():
    for run in study["runs"]:
        cells = [
            "{:7.1f}{:7.1f} to {:4.1f}".format(run[key], *run[f"{key}_interval"])
            for key in ("bleu", "chrf")
        ]
        print(f"{name:10}{run['seed']:4}{cells[0]}  {cells[1]}")
print(run["signature"])

# %% [markdown]
# French and German reach about 31 and 34, and Chinese and Japanese about half of that. chrF separates the two pairs in the same way.
#
# Each language's two seeds are less than a point apart, but the intervals could not have told us that. The bootstrap resamples the *sentences*, and doesn't measure the randomness of *training*.
# That can be larger: in chapter 11's ablation, the two seeds with large initial embeddings were 5 points apart.
#
# What causes the gap? We look at two possible causes.
#
# ### Out-of-vocabulary tokens

# %%
print(f"{'':10}{'source':>27}{'English':>27}")
print(f"{'':10}" + f"{'tokens':>9}{'distinct':>9}{'unknown':>9}" * 2)
for name, study in languages.items():
    cells = [
        f"{side['length']:9.1f}{side['growth'][-1]:9,}{side['unknown']:9.1%}"
        for side in (study["source"], study["english"])
    ]
    print(f"{name:10}" + "".join(cells))

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, sharey=True)
for ax, side in zip(axes, ("source", "English"), strict=True):
    for name, study in languages.items():
        ax.plot(range(0, 8001, 800), [0, *study[side.lower()]["growth"]], label=name)
    ax.set(xlabel="training pairs read", title=f"The {side} side")
axes[0].set(ylabel="distinct tokens")
axes[0].legend()
plots.show("The vocabulary of each corpus grows as more training pairs are read.")

# %% [markdown]
# *The French and German vocabularies are still growing steeply after 8,000 pairs. Those made of characters grow much more slowly.*
#
# In the table, "tokens" is the mean length of a sentence, and "unknown" is the share of test tokens that training never showed. French has many forms of each verb. German has endings too, and
# joins nouns into new words, such as "Schäferhund" for "shepherd dog". So about one source token in twenty is unknown.
#
# Characters almost remove that problem, and bring another. The same amount of English takes about 12 Chinese or 16 Japanese tokens, and the encoder has to learn which of them belong together. A known character can also be part of
# an unknown word, which this count doesn't see. The two languages with the most unknown source tokens scored *best*, so this count doesn't explain the gap. Unknown words may still be part of it.
#
# The right panel is a warning. All four of its curves are English, in sentences of the same lengths, yet the Chinese corpus uses nearly twice as many different words as the Japanese one. That is a difference between corpora, and not between languages.
#
# ### Word order
#
# The attention weights show where the model looks while it writes each English word. If two languages put things in the same order, it looks along the diagonal. We let each model read the test references, stretch every sentence's weights to one size, and average them. The number above each
# picture is the mean distance from a row's peak to the diagonal, as a share of the sentence, for each seed. Random weights would give about 0.33.


# %% tags=["hide-input"]
def from_text(rows: list[str]) -> Tensor:
    return torch.tensor([[float(weight) for weight in row.split()] for row in rows])


fig, axes = plots.figure(1, 4, height=2.3, sharey=True)
for ax, (name, study) in zip(axes, languages.items(), strict=True):
    weights = from_text(study["mean_attention"])
    image = ax.imshow(weights, vmin=0, vmax=0.35, extent=(0, 1, 1, 0))
    distances = ", ".join(f"{run['stray']:.2f}" for run in study["runs"])
    ax.set(title=f"{name}\n{distances}", xlabel="source position")
    ax.set(xticks=[0, 1], yticks=[0, 1])
axes[0].set(ylabel="English position")
fig.colorbar(image, ax=axes, shrink=0.7, label="mean weight", extend="max")
plots.show("Mean attention for four languages. Japanese is furthest from the diagonal.")

# %% [markdown]
# *French and German follow the diagonal, and Chinese does so loosely. Japanese starts at the top left, and then runs the other way.*
#
# English puts the verb after the subject, and Japanese puts it last: "I Tokyo-to went". So after the subject, the model reads much of the sentence backwards. Its distance from the diagonal is as large as that of random weights, although the
# picture shows that it is far from random. Chinese has subject, verb and object in the English order, but places, times and descriptions come before what they describe. German also moves some verbs to the end, but short captions seldom need to.

# %% tags=["hide-input"]
from seqbook.heatmaps import draw_alignment

fig, axes = plots.figure(1, 2, height=3.6)
for ax, name in zip(axes, ("Chinese", "Japanese"), strict=True):
    example = languages[name]["example"]
    tokens = example["source_tokens"].split(), example["greedy_tokens"].split()
    draw_alignment(ax, *tokens, from_text(example["weights"]))
plots.show("The attention weights of one Chinese and one Japanese test sentence.")

# %% [markdown]
# *We picked the longest test sentence that each model got exactly right. The Chinese reads "station, in front, there is, a, post office". The Japanese reads "his, house, just, post office's, right opposite, at, is".*
#
# The Japanese model had to move the verb from the end, and to add "the". Chinese and Japanese both leave out things that English must state, such as "a" or "the", singular or plural, and often the subject. A wrong guess loses n-grams even when the translation is reasonable.
#
# ### What this does and doesn't show
#
# With this model and this little data, the two languages whose order is closest to English scored about twice as high. That fits the idea that reordering takes data to learn, but it doesn't prove it:
#
# - **Language and corpus change together.** German may lead French only because captions keep to a few patterns, such as "a man in a blue shirt is". Nothing here can separate the two causes.
# - **Order can't be the only cause.** Japanese is much further from the diagonal than Chinese, yet it scores no less.
# - **The test sets differ.** BLEU on different sentences doesn't rank languages. A fair test needs the same English sentences translated into all four.
# - **The recipe was tuned on French**, and only Chinese and Japanese were read as characters. Blurred attention may also be a result of a weak model, as much as a cause.
#
# Better scores are possible in every language. All four models are small, and have very little data.
#
# ## Where BLEU misleads
#
# BLEU counts shared words, and knows nothing of meaning. To see how much that matters, we edit our test translations in two ways. The first deletes every "not", which reverses the sentences that have one. The second writes "i m" as "i am" and "you re" as "you are", which changes no meaning at all.

# %%
edits = {
    "as they are": {},
    'without "not"': {"not": ""},
    "written in full": {"m": "am", "re": "are"},
}
print(f"{'':18}{'changed':>8}{'BLEU':>7}{'chrF':>7}")
for name, edit in edits.items():
    texts = [" ".join(edit.get(word, word) for word in words(s)) for s in searched]
    changed = fmean(any(word in edit for word in words(s)) for s in searched)
    by_letter = official_chrf.corpus_score(texts, [english]).score
    print(f"{name:18}{changed:8.0%}{corpus_bleu(texts, single):7.1f}{by_letter:7.1f}")

print("\nAgainst: The doctor said that you must not take these pills")
for text in (
    "The doctor said that you must take these pills",
    "According to the doctor, this medicine is forbidden for you",
):
    truth = "The doctor said that you must not take these pills"
    by_word, by_letter = sentence_bleu(text, [truth]), chrf(chrf_counts(text, truth))
    print(f"BLEU {by_word:4.1f}  chrF {by_letter:4.1f}  {text}")

# %% [markdown]
# The harmless edit costs about 20 points of BLEU, and the harmful one about 5. The harmless one changes four times as many sentences, so for each sentence BLEU falls about as much for a change of spelling as for the opposite meaning. chrF
# is less affected by the spelling. But in the last two lines, both measures score the dangerous sentence far above the correct one.
#
# So BLEU is good for one job: comparing similar systems on the same test set, with the same signature and a paired interval. It is cheap, and anyone can repeat it. It is much less reliable between systems of different kinds (Callison-Burch, Osborne and Koehn, 2006), and it is not a percentage of anything that a reader would
# call correct. Measures that are themselves trained networks, such as COMET (Rei and others, 2020), agree better with people. Whatever you measure, read some of the translations too.
#
# ## Quiz
#
# <!-- quizzes/12_bleu.toml -->
#
# ## Summary
#
# - BLEU is the geometric mean of four clipped n-gram precisions, times a penalty for being short.
# - A corpus score adds up counts. It is not a mean of sentence scores, which need smoothing and are noisy.
# - chrF counts n-grams of characters, includes recall, and gives credit for part of a word.
# - Beam search keeps the $K$ best prefixes, and each one's state must move with it. Choose the width and the length penalty on validation data.
# - To compare two systems, bootstrap their difference on the same draws, and draw the units that are independent.
# - Languages differ in vocabulary and in word order, but their corpora differ too. Scores on different test sets can't rank languages or models.
# - Neither measure sees meaning. Report the signature, and read the output.
#
# ## Further reading
#
# - Papineni, Roukos, Ward and Zhu (2002), [BLEU: a Method for Automatic Evaluation of Machine Translation](https://aclanthology.org/P02-1040/).
# - Chen and Cherry (2014), [A Systematic Comparison of Smoothing Techniques for Sentence-Level BLEU](https://aclanthology.org/W14-3346/). Ours is their third.
# - Post (2018), [A Call for Clarity in Reporting BLEU Scores](https://aclanthology.org/W18-6319/).
# - Popović (2015), [chrF: character n-gram F-score for automatic MT evaluation](https://aclanthology.org/W15-3049/), and Popović (2016), [chrF deconstructed: beta parameters and n-gram weights](https://aclanthology.org/W16-2341/), which chose $\beta = 2$.
# - Koehn (2004), [Statistical Significance Tests for Machine Translation Evaluation](https://aclanthology.org/W04-3250/).
# - Koehn and Knowles (2017), [Six Challenges for Neural Machine Translation](https://aclanthology.org/W17-3204/), and Stahlberg and Byrne (2019), [On NMT Search Errors and Model Errors: Cat Got Your Tongue?](https://aclanthology.org/D19-1331/) Why more search can hurt.
# - Bugliarello, Mielke, Anastasopoulos, Cotterell and Okazaki (2020), [It's Easier to Translate out of English than into it](https://aclanthology.org/2020.acl-main.149/). Comparing languages without BLEU.
# - Callison-Burch, Osborne and Koehn (2006), [Re-evaluating the Role of BLEU in Machine Translation Research](https://aclanthology.org/E06-1032/), and Rei, Stewart, Farinha and Lavie (2020), [COMET: A Neural Framework for MT Evaluation](https://aclanthology.org/2020.emnlp-main.213/).
#
# ## Assignment
#
# In [assignment 12](../exercises/12_bleu/12_bleu.ipynb) you mark the n-grams that earn credit, smooth in another way, score a corpus a batch at a time, test a gain by swapping sentences, choose a translation by consensus, and write a beam search that returns all its candidates.
