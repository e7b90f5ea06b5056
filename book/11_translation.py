# %% [markdown]
# # 11. Translation
#
# The models of [chapter 9](09_seq2seq.ipynb) and [chapter 10](10_attention.ipynb) learned sums and
# dates. We could make as many examples as we liked, and each had one right answer. Now we turn to
# French. Training one network to translate whole sentences is called **neural machine translation**,
# or NMT. Its examples are written by people, so there are few of them. A sentence has several good
# translations, and the next sentence may have a word that we have never seen.
#
# Our task is that of PyTorch's [translation tutorial](https://pytorch.org/tutorials/intermediate/seq2seq_translation_tutorial.html)
# by Sean Robertson, from which many people have built their first translator. It trains a GRU with
# attention, and ends by printing some translations, which look nearly perfect. But they are
# translations of training sentences. How good is it on new ones?
#
# The score is **BLEU**, which the next chapter explains. It runs from 0 to 100. It measures how many
# of a translation's words, and of its sequences of two, three and four words, also occur in a
# person's translation, the **reference**. Translations that are too short get a lower score.
#
# **Recorded run.** `seqbook experiment tutorial` rebuilds the tutorial's recipe, and keeps a tenth of
# the pairs for a test.

# %%
from seqbook.results import load_result

tutorial = load_result("tutorial")["metrics"]
print(f"BLEU on training sentences: {tutorial['baseline_training_bleu']:.1f}")
print(f"BLEU on new sentences:      {tutorial['baseline_bleu']:.1f}")

# %% [markdown]
# The model has memorised its examples. In this chapter we build a translator that does much better
# on new sentences. Its network is almost that of chapter 10. The work is in the data, in the
# training, and in measuring the result correctly.
#
# ## From text to tokens
#
# A collection of sentences with their translations is a **parallel corpus**. Ours comes from
# [Tatoeba](https://tatoeba.org), where volunteers translate each other's sentences (CC BY 2.0 FR).
#
# To a computer, "Tired", "tired" and "tired." are unrelated strings. Each would get its own embedding,
# learned from only some of the examples. So we first **normalise** the text, which gives each thing
# one spelling. Then we split it into tokens, which is called **tokenisation**.
#
# Unicode makes normalising harder than it looks. An "é" can be one character, or an "e" followed by
# an accent. Chinese text has its own, wider question mark. The normal form called NFKC handles both.

# %%
import re
import unicodedata
from statistics import fmean

from seqbook.data.parallel import french_pairs
from seqbook.translation.text import detokenise, tokenise

HAN = "\u4e00-\u9fff"  # the common Chinese characters
LETTER = rf"[^\W{HAN}]"  # any other letter or digit


def simple_tokenise(sentence: str) -> list[str]:
    text = unicodedata.normalize("NFKC", sentence).lower().replace("’", "'")
    return re.findall(rf"-?{LETTER}+'?|\S", text)  # a word, or any single character


for sentence in ("Peux-tu m’aider ?", "Fatigue\u0301, fatigué.", "你认识Tom吗？"):
    print(simple_tokenise(sentence))

corpus = french_pairs()
same = fmean(simple_tokenise(french) == tokenise(french) for french, _ in corpus[::20])
assert same > 0.99
print(f"{len(corpus):,} pairs. The library agrees on {same:.1%} of a sample.")

# %% [markdown]
# Apostrophes and hyphens stay with a word, so that `detokenise` can put the sentence together again.
# Chinese is written without spaces, and we make each character a token. The library's `tokenise` adds
# rules for numbers such as 3.5 and for other scripts.
#
# The tutorial goes further. It splits each accent from its letter, with the normal form NFD, and
# removes the accents, the digits and most punctuation. Then it keeps only short sentences whose
# English begins like "I am" or "they're". We do the same, so that the results can be compared.


# %% tags=["twin:seqbook.translation.corpora"]
def plain_letters(sentence: str) -> str:
    parts = unicodedata.normalize("NFD", sentence.lower())
    unaccented = "".join(c for c in parts if not unicodedata.combining(c))
    return " ".join(re.findall(r"[a-z]+|[!?]", unaccented))


# %%
from seqbook.translation.corpora import BEGINNINGS, tutorial_splits

pairs = []
for french, english in corpus:
    french, english = plain_letters(french), plain_letters(english)
    longest = max(len(french.split()), len(english.split()))
    if english.startswith(BEGINNINGS) and longest < 10:
        pairs.append((french, english))
print(f"{len(pairs):,} pairs are left, such as {pairs[5000]}.")
print([french for french, english in pairs if english == "you re funny"][:4])

# %% [markdown]
# Normalising loses something: "ou" (or) and "où" (where) are now one word. The last line shows a
# larger problem. One English sentence is in the corpus many times, because French says "you're funny"
# differently to a man, a woman, a friend and a group.
#
# ## A split that doesn't leak
#
# Suppose that we shuffle the pairs and hold some out. If "t es marrant" goes to training and "t es
# marrante" is held out, the model has been trained on exactly the answer that we will ask for. This is
# **data leakage**, as in [chapter 8](08_addition.ipynb). Removing repeated pairs won't stop it, since
# these two pairs differ.
#
# Think of each sentence as a point, and each pair as a line between two points. A **group** is a set
# of pairs that are connected. All the pairs of a group must go to the same split.
#
# ![Five pairs, drawn as lines between French and English sentences, form two groups. Split at random, each held-out pair shares a sentence with a training pair. Split by group, none does.](figures/11_translation_groups.svg)
#
# *On the left, both sentences of the upper held-out pair occur in training. The first and third pairs
# share nothing, but the second joins them in one group.*
#
# To find the groups, we give each pair a *leader*, at first itself. Following the leaders from any
# pair ends at the one that represents its whole group. When a pair has a sentence that we have seen
# before, we make one group's top leader follow the other's. This method is called union-find.

# %% tags=["twin:seqbook.translation.splits"]
import random
from collections.abc import Iterable, Sequence

from seqbook.translation.splits import Pair, Splits


def sentence_key(sentence: str) -> str:
    """The same for sentences that differ only in case, spaces or punctuation."""
    return "".join(filter(str.isalnum, "".join(tokenise(sentence)))) or sentence


def sentence_groups(pairs: Sequence[Pair]) -> list[list[Pair]]:
    leader = list(range(len(pairs)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]  # shortens the way for next time
            index = leader[index]
        return index

    first_seen: dict[tuple[int, str], int] = {}
    for index, pair in enumerate(pairs):
        for side, sentence in enumerate(pair):
            other = first_seen.setdefault((side, sentence_key(sentence)), index)
            leader[find(index)] = find(other)
    groups: dict[int, list[Pair]] = {}
    for index, pair in enumerate(pairs):
        groups.setdefault(find(index), []).append(pair)
    return list(groups.values())


# %% [markdown]
# Then we shuffle the groups, and fill the test and validation splits with them.


# %% tags=["twin:seqbook.translation.splits"]
def split_by_group(
    pairs: Sequence[Pair],
    validation: int,
    test: int,
    seed: int = 0,
) -> Splits:
    groups = sentence_groups(pairs)
    random.Random(seed).shuffle(groups)
    splits = Splits([], [], [])
    for group in groups:
        if len(splits.test) + len(group) <= test:
            splits.test.extend(group)
        elif len(splits.validation) + len(group) <= validation:
            splits.validation.extend(group)
        else:
            splits.training.extend(group)
    return splits


# %%
splits = split_by_group(pairs, validation=len(pairs) // 20, test=len(pairs) // 10)
assert splits == tutorial_splits()  # the splits of the recorded runs
print({name: len(part) for name, part in splits._asdict().items()})

# %% [markdown]
# How much does it matter? Here is a translator that knows no language at all. It looks up the training
# sentence whose words are most like the input's, and returns that sentence's English. We try it on our
# split, and on a random split of the same training and validation pairs.

# %%
from seqbook.translation.scores import evaluate, score


def look_up(training: list[Pair], sentences: Iterable[str]) -> list[str]:
    known = [set(french.split()) for french, _ in training]
    found = []
    for sentence in sentences:
        words = set(sentence.split())
        overlap = [len(words & other) / (len(words) + len(other)) for other in known]
        found.append(training[overlap.index(max(overlap))][1])
    return found


shuffled, held_out = splits.training + splits.validation, len(splits.validation)
random.Random(0).shuffle(shuffled)
at_random = Splits(shuffled[held_out:], shuffled[:held_out], [])

for name, (training, validation, _) in (("at random", at_random), ("by group", splits)):
    seen = {sentence for pair in training for sentence in pair}
    leaked = fmean(not seen.isdisjoint(pair) for pair in validation)
    sources, references = zip(*validation, strict=True)
    bleu = score(look_up(training, sources), references).bleu
    print(f"{name:10} share a sentence with training: {leaked:3.0%}   BLEU {bleu:.1f}")

# %% [markdown]
# After a plain shuffle, more than half of the held-out pairs share a sentence with training, and a
# look-up table scores over 40. Anyone who ignored the leak would think it better than the tutorial's
# network, with its 34.
# On our split the table gets about 26, since even a wrong sentence has "i m" and "you re" in the right
# places. This is the **baseline** that our model must beat.
#
# ## Out-of-vocabulary words
#
# Each language gets a `Vocabulary`, **built from the training pairs alone**. Any other word is **out of
# vocabulary**, or OOV, and becomes `<unk>`. If we took the words of the held-out pairs too, we would
# hide a problem that every user of the translator will meet. We can also leave out the words that occur
# fewer than `min_count` times.

# %%
from seqbook.seq2seq.vocabulary import PAD, UNK, build_vocabulary

french_text = [tokenise(french) for french, _ in splits.training]
print("min_count   words   unknown in validation: tokens   sentences with one")
for min_count in (1, 2, 5):
    vocabulary = build_vocabulary(french_text, min_count)
    rows = [vocabulary.encode(tokenise(french))[:-1] for french, _ in splits.validation]
    tokens = fmean(token == UNK for row in rows for token in row)
    sentences = fmean(UNK in row for row in rows)
    print(f"{min_count:9}{len(vocabulary):8,}{tokens:32.1%}{sentences:21.1%}")

# %% [markdown]
# Nearly half of the French words occur only once in training. And even with all of them, a quarter of
# the new sentences have an unknown word. Remember this when we look at the model's errors.
#
# We keep every word. But then `<unk>` never occurs in training, and its embedding is never trained. So
# in training we turn 5% of the source words into `<unk>` at random. This is called **word dropout**.
# The special tokens have the lowest ids, and are never replaced.

# %% tags=["twin:seqbook.seq2seq.losses"]
import torch
from torch import Tensor, nn


def hide_words(source: Tensor, rate: float) -> Tensor:
    hidden = torch.rand(source.shape, device=source.device) < rate  # [B, S]
    return source.masked_fill(hidden & (source > UNK), UNK)


# %% [markdown]
# ## Length bucketing
#
# The tutorial pads every sentence to ten tokens. It pads with the id of its start token and masks
# nothing. So its encoder and attention read the padding, and its loss rewards predicting it. We have
# masks, but a masked position still takes time to compute. There are fewer of them if each batch holds
# sentences of similar length. This is called **length bucketing**.
#
# ![Six sentences in two batches. Padded to ten they have 27 padded positions, padded to the longest in each batch 15, and when sorted by length first only 3.](figures/11_translation_batches.svg)
#
# *The same six sentences, in two batches of three. Green is a token and orange is padding.*
#
# The order of training should still be random. So we shuffle before we sort, which changes the sentences
# that share a batch. We also shuffle the batches afterwards, so that an epoch doesn't run from short to long.

# %% tags=["twin:seqbook.seq2seq.batches"]
from seqbook.seq2seq.batches import Batch, Example, pad, shift_right


def make_batches(
    examples: Sequence[Example], size: int, seed: int = 0, by_length: bool = True
) -> list[Batch]:
    rng = random.Random(seed)
    order = rng.sample(examples, len(examples))
    if by_length:
        # The noise lets targets of nearby lengths meet in other batches each epoch.
        order.sort(key=lambda pair: (len(pair[0]), len(pair[1]) + 2 * rng.random()))
    groups = [order[start : start + size] for start in range(0, len(order), size)]
    rng.shuffle(groups)
    return [(pad([s for s, _ in rows]), pad([t for _, t in rows])) for rows in groups]


# %% [markdown]
# A `Translator` holds a model with its two vocabularies. `new_translator` builds all three from the
# training pairs, and `examples` turns pairs into lists of ids. The next section describes the model.

# %%
from seqbook.translation.recipes import FRENCH_DESIGN
from seqbook.translation.translator import new_translator

translator = new_translator(splits.training, FRENCH_DESIGN)
examples = translator.examples(splits.training)
validation_examples = translator.examples(splits.validation)

real = sum(len(source) + len(target) for source, target in examples)
positions = {"padded to ten": 20 * len(examples)}
for name, by_length in (("to the longest", False), ("sorted first", True)):
    batches = make_batches(examples, 128, by_length=by_length)
    positions[name] = sum(source.numel() + target.numel() for source, target in batches)
for name, count in positions.items():
    print(f"{name:16}{1 - real / count:4.0%} of the positions are padding")

# %% [markdown]
# Among 128 sentences there is nearly always a long one, so padding to the longest saves nothing until
# we sort.
#
# ## The model and its training
#
# The model is the library's `EncoderDecoder`. It has the parts of chapter 10, and a `Design` chooses
# among them. Ours has a bidirectional LSTM encoder, an LSTM decoder, and Luong attention with the
# general score. All widths are 128. From [chapter 7](07_generation.ipynb) it takes dropout, and an output
# layer that is tied to the English embeddings.
#
# ![The French ids pass through word dropout, embeddings and a bidirectional LSTM to give the encoder states. The shifted English ids pass through embeddings and an LSTM, whose outputs attend to the encoder states. An affine layer with layer normalisation feeds the output layer, which shares the English embedding matrix.](figures/11_translation_translator.svg)
#
# *One training pair on its way through the translator. Dropout, which is not drawn, comes before each
# LSTM and before the affine layer.*
#
# It has two more small parts, which [chapter 13](13_transformer.ipynb) explains in full.
#
# - A **residual connection** (`skip`) adds each LSTM's input to its output. So an encoder state always
#   contains its own word's embedding.
# - **Layer normalisation** (`layer_norm`) shifts and scales a vector so that its entries have a mean of
#   0 and a variance of 1, and then applies a learned gain and bias. It replaces the $\tanh$ before the
#   output layer.

# %%
from textwrap import fill

model = translator.model
print(fill(repr(FRENCH_DESIGN), 86, subsequent_indent="  "))
parameters = sum(p.numel() for p in model.parameters())
print(f"{parameters:,} parameters, and {len(translator.target):,} English tokens")

# %% [markdown]
# ### Embedding initialisation
#
# `nn.Embedding` draws its initial values with a standard deviation of 1. That is too large for a matrix
# that is also the output layer. A logit is a sum of 128 products, each of a size near 1.
# So the first logits would have a size
# of about $\sqrt{128} \approx 11$. The model would start out very sure of random words. We use 0.04
# instead. `mean_loss` gives the cross-entropy for each target token, with dropout off.

# %%
from dataclasses import replace

from seqbook.seq2seq.losses import mean_loss

for std in (1.0, FRENCH_DESIGN.embedding_std):
    fresh = new_translator(splits.training, replace(FRENCH_DESIGN, embedding_std=std))
    loss = mean_loss(fresh.model, validation_examples)
    print(f"standard deviation {std:4}: the loss before training is {loss:.1f}")

# %% [markdown]
# Equal probabilities for 2,794 tokens would give a loss of $\log 2794 \approx 7.9$. We start lower,
# because `new_translator` sets the output layer's biases to the logarithms of the tokens' frequencies.
# So the untrained model already prefers common words. With large embeddings that advantage is lost.
#
# ### Label smoothing
#
# The cross-entropy is 0 only when the reference word has probability 1. But "i m tired" is as good as
# "i am tired", and a model should not be certain of either. **Label smoothing** (Szegedy and others,
# 2016) takes a share $\varepsilon$ of the target probability, here 0.1, and spreads it evenly over all
# $V$ tokens:
#
# $$
# \begin{aligned}
# \mathcal{L} &= -(1 - \varepsilon) \log p_y - \frac{\varepsilon}{V} \sum_w \log p_w \\
# &= -\log p_y + \varepsilon \, (z_y - \bar z)
# \end{aligned}
# $$
#
# Here $y$ is the reference token, $z$ holds the logits, and $\bar z$ is their mean. The second form
# follows because $\log p_y - \log p_w = z_y - z_w$. So label smoothing adds a penalty on the target's
# logit minus the mean logit.

# %%
import torch.nn.functional as F

torch.manual_seed(0)
z, y = torch.randn(20, 50), torch.randint(50, (20,))  # [N, V] and [N]
by_hand = F.cross_entropy(z, y) + 0.1 * (z[range(20), y] - z.mean(dim=1)).mean()
torch.testing.assert_close(by_hand, F.cross_entropy(z, y, label_smoothing=0.1))
print("It agrees with PyTorch's label smoothing.")

# %% [markdown]
# ### The teacher-forcing ratio
#
# So far the decoder has always read the true tokens in training. When it translates, it reads its own
# tokens, including its mistakes, and it has never been trained on those. This mismatch is called
# **exposure bias**.
#
# A well-known remedy makes a random choice at each step. With a probability called the **teacher-forcing
# ratio**, the decoder reads the true token. Otherwise it reads its own last prediction. Lowering the
# ratio during training is called **scheduled sampling** (Bengio and others, 2015). Older versions of the
# tutorial keep it at 0.5, and choose once for a whole sentence.
#
# ![Four decoder steps for the target she is very tired. At the third step the decoder reads its own prediction, s, instead of the true token, is. The targets stay the same.](figures/11_translation_forcing.svg)
#
# *The random choice changes only what the decoder reads. The loss uses the same targets in both cases.*

# %% tags=["twin:seqbook.seq2seq.losses"]
from typing import Any


def read_target(model: Any, source: Tensor, target: Tensor, forcing: float) -> Tensor:
    state, tokens = model.encode(source), shift_right(target)
    if forcing == 1:
        return model.decode(tokens, state)[0]  # [B, T, E], in one call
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


# %% [markdown]
# We leave the ratio at 1, and measure other values later. First we run chapter 9's three tests, which
# are worth running on any translator before you train it. A model that fails one still trains, and its
# loss still falls, so nothing else will warn you.

# %%
short, long = ([4, 5, 2], [6, 7, 2]), ([8, 9, 10, 11, 2], [12, 13, 14, 15, 16, 2])
source, target = pad([short[0], long[0]]), pad([short[1], long[1]])
whole = read_target(model.eval(), source, target, forcing=1)  # [2, 6, E]

alone = read_target(model, pad([short[0]]), pad([short[1]]), forcing=1)
torch.testing.assert_close(alone[0], whole[0, :3], atol=1e-4, rtol=0)
print("Padding changes nothing.")

stepwise = read_target(model, source, target, forcing=0.999999)
torch.testing.assert_close(stepwise, whole, atol=1e-4, rtol=0)
print("A step at a time equals all at once.")

changed = read_target(model, source, target.index_fill(1, torch.tensor(3), PAD), 1)
torch.testing.assert_close(changed[:, :4], whole[:, :4])
print("No step sees the token that it has to predict.")

# %% [markdown]
# ## Training, and overfitting
#
# The training loop is the usual one: Adam with weight decay, gradient clipping, and a learning rate that
# rises briefly and then falls to 0. After each epoch we measure the loss on the validation pairs, and on
# a sample of the training pairs. Both are measured without dropout or smoothing, so that they can be
# compared. We log them for TensorBoard, as in [chapter 2](02_mnist.ipynb).

# %%
import shutil
from pathlib import Path

from tensorboardX import SummaryWriter
from torch.optim import AdamW
from torch.optim.lr_scheduler import LambdaLR

from seqbook.lm.training import rise_and_fall

RUNS = Path("runs/11_translation")


def new_writer(name: str) -> SummaryWriter:
    shutil.rmtree(RUNS / name, ignore_errors=True)  # or two runs would share a curve
    return SummaryWriter(str(RUNS / name))


def fit(name: str, model: nn.Module, epochs: int, rate: float, forcing: float) -> None:
    optimiser = AdamW(model.parameters(), rate, weight_decay=0.2, fused=True)
    steps = epochs * len(make_batches(examples, 128))
    schedule = LambdaLR(optimiser, lambda step: rise_and_fall(step, steps))
    measured = {"training": examples[::17], "validation": validation_examples}
    with new_writer(name) as writer:
        for epoch in range(1, epochs + 1):
            model.train()
            for source, target in make_batches(examples, 128, seed=epoch):
                h = read_target(model, hide_words(source, 0.05), target, forcing)
                real = target != PAD  # [B, T]
                logits = model.output(h[real])  # [real tokens, V]
                loss = F.cross_entropy(logits, target[real], label_smoothing=0.1)
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimiser.step()
                schedule.step()
            for split, part in measured.items():
                writer.add_scalar(f"loss/{split}", mean_loss(model, part), epoch)


# %%
from seqbook.events import read_scalars

settings = {"epochs": 16, "rate": 0.01, "forcing": 1.0}
torch.manual_seed(0)
fit("ours", model, **settings)
curves = read_scalars(RUNS / "ours")
print(f"Training loss {curves['loss/training'].values[-1]:.2f}")
print(f"Validation loss {curves['loss/validation'].values[-1]:.2f}")
print(f"Validation BLEU {evaluate(translator, splits.validation).bleu:.1f}")

# %% [markdown]
# Our run has four kinds of regularisation: dropout, word dropout, label smoothing and weight decay. What
# would happen without them?
#
# **Recorded run.** The left plot is the run above. The other two are smaller runs on half of the pairs,
# from `seqbook experiment translation_ablation`, whose recipe we describe later in this chapter.

# %% tags=["hide-input"]
from seqbook import plots

ablation = load_result("translation_ablation")["details"]
runs = ablation["runs"]  # for each change, one record a seed
ours = {f"{s}_loss": curves[f"loss/{s}"].values for s in ("training", "validation")}
panels = {
    "our translator": [ours],
    "smaller runs": runs["base"],
    "the same, no regularisation": runs["no regularisation"],
}
fig, axes = plots.figure(1, 3, height=2.8, sharey=True)
for ax, (title, seeds) in zip(axes, panels.items(), strict=True):
    for run in seeds:
        epochs = range(1, len(run["training_loss"]) + 1)
        ax.plot(epochs, run["validation_loss"], color=plots.ORANGE, lw=1.3)
        ax.plot(epochs, run["training_loss"], color=plots.BLUE, lw=1.3)
    ax.set(title=title, xlabel="epoch", xticks=epochs[1::2])
    ax.grid(axis="y", alpha=0.3)
axes[0].set(ylabel="loss for each token", ylim=(0, None))
axes[0].legend(["validation", "training"])
plots.show("Training and validation loss by epoch, with and without regularisation.")

# %% [markdown]
# *One pair of lines for each seed. On the right the training loss falls towards 0, while the validation
# loss starts to rise after three or four epochs.*
#
# The right plot shows overfitting. The tutorial draws only the training loss, and by that measure those
# runs look the best. With regularisation the validation loss falls further, and then stays level. A wide
# gap remains. One reason is that a word which occurs once is easy to learn in its own sentence, and hard to
# use in a new one.
#
# ## How good is it?
#
# To translate, we tokenise, look up the ids, decode greedily and join the tokens. `translator.translate`
# does this for many sentences at once.

# %%
from seqbook.seq2seq.search import greedy

sentence = "elle est tres fatiguee"
ids = translator.source.encode(tokenise(sentence))
written = greedy(model, pad([ids]), max_length=20)[0]
by_hand = detokenise(translator.target.decode(written))
assert [by_hand] == translator.translate([sentence])
print(sentence, "→", ids, "→", written, "→", by_hand)

# %% [markdown]
# All our choices are made, so we may use the test split. We compare with the look-up table, and with the
# recorded run of the tutorial's recipe, which used the same splits. Both networks decode greedily.

# %%
sources, references = zip(*splits.test, strict=True)
translations = translator.translate(sources)
test_bleu = score(translations, references).bleu
looked_up = look_up(splits.training, sources)
for name, bleu in {
    "looking up the nearest sentence": score(looked_up, references).bleu,
    "the tutorial's recipe, recorded": tutorial["baseline_bleu"],
    "ours, trained above": test_bleu,
}.items():
    print(f"{name:34}{bleu:5.1f}")
assert test_bleu > 40

# %% [markdown]
# We are about 12 points above the tutorial's recipe, which is itself less than 10 above a look-up table.
# We trained for 16 epochs. That recipe trains for 80, but the last 60 add only about a point of validation BLEU.
#
# Always read some translations too. These are the first test sentences, one from each group. We did not
# select them. Where ours differs from the reference, the reference follows in brackets.

# %%
translation_of = dict(zip(sources, translations, strict=True))
for group in sentence_groups(splits.test)[:12]:
    french, english = group[0]
    found = translation_of[french]
    print(french)
    print(f"  = {found}" if found == english else f"  ≠ {found}   [{english}]")

# %% [markdown]
# Two are exactly the reference. A few more are right in other words, such as "she is" for "she s", and
# BLEU gives those a lower score. Most of the others begin well, and then go wrong at a rare word. Let us
# score the sentences with an out-of-vocabulary word separately.

# %%
for name, wanted in (("all words known", False), ("some unknown", True)):
    part = [
        (french, english)
        for french, english in splits.test
        if (UNK in translator.source.encode(tokenise(french))) == wanted
    ]
    exact = fmean(translation_of[french] == english for french, english in part)
    bleu = evaluate(translator, part).bleu
    print(f"{name:16}{len(part):5} pairs   BLEU {bleu:4.1f}   identical {exact:3.0%}")

# %% [markdown]
# Sentences with an unknown word score about 20 points less, and almost never match the reference. The
# model can't translate "paludisme" (malaria) if it never saw that word. More data would help. So would tokens that are
# smaller than words, which chapter 13 introduces.
#
# ### The attention weights

# %% tags=["hide-input"]
from seqbook.heatmaps import draw_alignment

firsts = [group[0] for group in sentence_groups(splits.test)]
right = [french for french, english in firsts if translation_of[french] == english]
fig, axes = plots.figure(1, 2, height=3.6)
for ax, french in zip(axes, sorted(right, key=len)[-2:], strict=True):
    image = draw_alignment(ax, *translator.align(french))
fig.colorbar(image, ax=axes, shrink=0.7, label="attention weight")
plots.show("Attention weights for two French test sentences and their translations.")

# %% [markdown]
# *Two long test sentences, chosen from those that the model translated exactly right.
# In both, the one word "cherche" gives the two words "looking for".*
#
# Nouns and verbs mostly attend to their French partners, though nobody told the model which those are. The
# rows for "m" and for the second "for" don't. Such small words are easy to predict from the English so far,
# and every encoder state has information about the whole sentence. A heatmap shows where the model took its
# context from, which is not always the word that a dictionary would give.
#
# ### Your own sentence
#
# Put your own French in this list. It must be normalised as the training text was.

# %%
mine = [
    "Je suis content de te voir.",
    "Nous ne sommes pas encore prêts.",
    "Elle est astronaute.",
    "Le chat dort dans le jardin.",
]
for sentence in mine:
    plain = plain_letters(sentence)
    unknown = [word for word in tokenise(plain) if word not in translator.source.ids]
    note = f"   (unknown: {', '.join(unknown)})" if unknown else ""
    print(f"{sentence:34}{translator.translate([plain])[0]}{note}")

# %% [markdown]
# The first two are "I am glad to see you" and "We are not ready yet". The third is "She is an astronaut", and
# the model guesses at the word that it doesn't know. The last is "The cat is sleeping in the garden". All
# its words are known. But every English sentence in training begins with a pronoun and "to be", and so does this
# translation. The model can't tell us that it was given input unlike its training data.
#
# ## What made the difference?
#
# In an **ablation** we change one thing at a time, always from the same base.
#
# **Recorded run.** `seqbook experiment translation_ablation` trains each variant with two or three seeds.
# To make that affordable, its base is a **shortened recipe**, with 96 units, 8 epochs and 5,000 training
# pairs, so it scores much less than our translator. It also uses the Muon optimiser and a sampled softmax,
# two methods from the [appendix on training fast](fast_training.ipynb). These runs are for making choices,
# so they are scored on the validation pairs. In the table, "last loss" is the validation loss after the
# last epoch, and each number is a mean over the seeds.

# %% tags=["hide-input"]
clearer = {
    "one direction, no skip": "one way, no residual",
    "large first embeddings": "embedding std 1",
    "AdamW alone": "no Muon",
}
runs = {clearer.get(name, name): seeds for name, seeds in runs.items()}
base_seconds = fmean(run["cpu_seconds"] for run in runs["base"])
print(f"{'':24}{'BLEU':>6}{'last loss':>11}{'training BLEU':>15}{'processor time':>16}")
for name, seeds in (runs | {"(split at random)": ablation["split_at_random"]}).items():
    bleu = fmean(run["bleu"] for run in seeds)
    learned = fmean(run["training_bleu"] for run in seeds)
    cost = fmean(run["cpu_seconds"] for run in seeds) / base_seconds
    loss = fmean(run["validation_loss"][-1] for run in seeds)
    print(f"{name:24}{bleu:6.1f}{loss:11.2f}{learned:15.1f}{cost:15.1f}×")

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=3.6, sharey=True)
measures = {
    "validation BLEU (higher is better)": lambda run: run["bleu"],
    "validation loss (lower is better)": lambda run: run["validation_loss"][-1],
}
for ax, (label, measure) in zip(axes, measures.items(), strict=True):
    base = [measure(run) for run in runs["base"]]
    ax.axvspan(min(base), max(base), color=plots.SKY, alpha=0.3, lw=0)
    for row, seeds in enumerate(runs.values()):
        ax.plot([*map(measure, seeds)], [row] * len(seeds), "o", c=plots.BLUE, ms=4)
    ax.set(xlabel=label)
    ax.grid(axis="y", alpha=0.3)
axes[0].set_yticks(range(len(runs)), list(runs))
axes[0].invert_yaxis()
plots.show("Validation BLEU and loss of the base and of ten changes, a dot a seed.")

# %% [markdown]
# *Each dot is one seed, and the blue band spans the three seeds of the base. A difference of about one
# point may be chance.*
#
# - **The learning rate** has the largest effect of these changes. At 0.001, Adam's default, such a short run learns very little. At
#   0.05 it beats the base by about 2 points: a shorter run can need a higher rate.
# - **Small initial embeddings** give about 16 points, for one line of code. The two seeds with large ones
#   are 5 points apart, so a poor recipe can be an unreliable one too.
# - **Attention** gives about 13, even on these short sentences. **A bidirectional encoder and residual
#   connections** together give about 6.
# - **GRU or LSTM** makes no difference to BLEU that we can see.
# - **A teacher-forcing ratio** of 0.5 gains nothing, and 0 loses 3 or 4 points. Both take longer, because
#   the decoder must go one step at a time. If exposure bias does harm here, this method doesn't fix it.
# - **Without Muon**, that is with the optimiser of our own loop, BLEU is about a point lower, which may be chance.
# - **Regularisation** improves the loss a lot, but not BLEU: without it, BLEU is even slightly *higher*.
#   The loss is large when a model is sure and wrong, while greedy decoding asks only which word is most
#   probable. An overfitted model can be far too sure and still rank the words well. So measure what you
#   care about, and not only the loss.
#
# The table's last row is not an improvement. It is the base again, with its pairs split at random. The
# leak adds about 14 points, as much as attention does, without making the model any better.
#
# These results belong to the shortened recipe. A short run favours whatever learns fast, and gives
# regularisation little time to help. We did not tune the learning rate again for each change, and the
# effects depend on each other. For example, large embeddings may do more harm with a tied output layer
# than in the tutorial's model. Processor times vary by a tenth or more from run to run.
#
# ### Comparing runs in TensorBoard
#
# A table shows where each run ended. Curves also show how it got there. TensorBoard compares runs if you
# follow two rules: give each run **its own folder**, and use **the same tags** in all of them. It then
# draws one chart for each tag, with one line for each folder.
#
# Our own run is already in `runs/11_translation/ours`. We write the curves of the recorded runs beside it.

# %%
for name, seeds in runs.items():
    for seed, run in enumerate(seeds):
        with new_writer(f"recorded/{name}/seed {seed}") as writer:
            for split in ("training", "validation"):
                for epoch, loss in enumerate(run[f"{split}_loss"], start=1):
                    writer.add_scalar(f"loss/{split}", loss, epoch)
print(f"{len(list(RUNS.glob('recorded/*/*')))} recorded runs are written.")

# %% [markdown]
# Run this in a terminal, in the notebook's folder, and open the address that it prints:
#
# ```sh
# tensorboard --logdir runs/11_translation
# ```
#
# The list of runs has a filter, which takes a regular expression. Type `base|rate` to see only the base
# and the two other learning rates. Set *Smoothing* to 0, because these curves have few points. The next
# cell reads the same files with three such filters, and shows what you should see.

# %%
fig, axes = plots.figure(1, 3, height=3.0, sharey=True)
filters = ["base|rate", "base|forcing", "base|attention|GRU"]
for ax, pattern in zip(axes, filters, strict=True):
    names = [name for name in runs if re.search(pattern, name)]
    for number, name in enumerate(names):
        for folder in sorted((RUNS / "recorded" / name).iterdir()):
            curve = read_scalars(folder)["loss/validation"]
            [line] = ax.plot(curve.steps, curve.values, color=f"C{number}", lw=1.2)
        line.set(label=name)
    ax.set(title=f"filter: {pattern}", xlabel="epoch")
    ax.legend(fontsize=8, loc="upper right")
axes[0].set(ylabel="loss/validation", ylim=(1.5, 6))
plots.show("Validation loss of the recorded runs, for three filters on their names.")

# %% [markdown]
# *One line for each seed. With a learning rate of 0.001, or without attention, the loss is higher than that of the base, both in the first epoch and in the last.
# The GRU's lines lie close to those of the base.*
#
# The curves show things that the table hides. The learning
# rate of 0.05 has the lowest loss after one epoch, but ends with the same loss as the base. Every curve becomes flat, even the worst, partly because the
# schedule lowers the learning rate to 0. So a flat curve doesn't prove that a model has learned all it can.
#
# To add a run of your own, call `fit` on a new model, with another name:
#
# ```python
# other = new_translator(splits.training, replace(FRENCH_DESIGN, cell="gru"))
# fit("gru", other.model, **settings)
# ```
#
# Compare it with `ours`, and not with the recorded runs, which had less data.
#
# ### Logging to Weights & Biases
#
# [Weights & Biases](https://wandb.ai), or W&B, is a hosted service for the same job. It also stores each
# run's settings, so that a team can sort and filter hundreds of runs. Normally it needs an account, and
# sends your logs to its servers. In **offline mode** it needs no account, and writes them to a folder.
#
# The course doesn't need its package. To try this section, run `%pip install wandb` in a cell. Three calls
# do the work: `wandb.init` starts a run, `run.log` records numbers, and `run.finish`, which the `with`
# block calls for us, ends it. In your own training loop, `run.log` would go where `add_scalar` is. Here we
# log the curves of the run that we have already trained.
#
# Offline mode is about your logs. The package can also send error reports and usage statistics, and collect
# details of your machine. We turn those off too, before the import.

# %%
import importlib.util
import os


def log_offline(name: str, config: dict[str, Any]) -> None:
    os.environ["WANDB_MODE"] = "offline"
    os.environ["WANDB_ERROR_REPORTING"] = "false"  # no error reports or telemetry
    os.environ["WANDB_NOTEBOOK_NAME"] = "11_translation.ipynb"  # or it asks Jupyter
    os.environ["WANDB_SILENT"] = "true"
    import wandb

    private = wandb.Settings(
        mode="offline",
        x_disable_meta=True,
        x_disable_stats=True,
        x_disable_machine_info=True,
        disable_git=True,
    )
    curves = read_scalars(RUNS / name)
    with wandb.init(name=name, config=config, dir="runs", settings=private) as run:
        for i, epoch in enumerate(curves["loss/validation"].steps):
            run.log({tag: curve.values[i] for tag, curve in curves.items()}, step=epoch)
        print(f"Logged {epoch} epochs with {dict(run.config)}. Offline: {run.offline}")


if importlib.util.find_spec("wandb"):
    log_offline("ours", settings)
else:
    print("The package wandb is not installed, so we skip this step.")

# %% [markdown]
# The run is now in a folder whose name begins with `runs/wandb/offline-run`. If you later make an account,
# `wandb sync FOLDER` uploads it, and the website draws its charts. Until you do that, it stays on your
# computer.
#
# ## Chinese to English
#
# The tutorial's sentences are all of one kind. For a harder task we take all of Tatoeba's Chinese and
# English pairs, of any length and on any subject, and keep the punctuation.
#
# Chinese has two sets of characters, Traditional and Simplified, and the corpus mixes them. That is one
# more case of two spellings for one thing, so we convert everything to Simplified. We do it *before*
# splitting. Otherwise the two spellings of a sentence would count as different sentences, and could leak.
# With characters as tokens, a few thousand of them cover nearly any text.
#
# This translator's LSTM is at least twice as wide, and has a second encoder layer. There are also two new ideas.
#
# - **Character bigrams.** Most Chinese words have two characters: 东 is east and 西 is west, but 东西 is a
#   thing. So each common pair of neighbouring characters gets a vector too, which is added to the embedding
#   of its second character.
# - **An ensemble.** We train $M$ models separately. At each step we choose from the mean of
#   their probabilities, $p = \frac{1}{M} \sum_m p^{(m)}$. The models tend to agree where they are right, and
#   to differ where they are wrong. Suppose that two models give "tea" 0.4 each, but one gives "milk" 0.5 and
#   the other gives "rice" 0.5. Then "tea" has the highest mean. Models of different kinds differ
#   most, so we use two: our LSTM, and the Transformer of [chapter 13](13_transformer.ipynb).
#
# **Recorded run.** It is too slow to train here, so we read the record of `seqbook experiment chinese`.
# That run also used Muon and a sampled softmax. Beam search is a better way to decode, which the next
# chapter explains.

# %%
from seqbook.data.parallel import simplified

print(tokenise(simplified("我喜歡學習語言。")), "= I like learning languages.\n")
chinese = load_result("chinese")
used, metrics = chinese["settings"], chinese["metrics"]
print(f"{used['pairs']['training']:,} training pairs\n")
print(f"{'':14}{'parameters':>12}{'epochs':>8}{'test BLEU, beam search':>24}")
for label, name in {"LSTM": "recurrent", "Transformer": "transformer"}.items():
    size, epochs, bleu = (metrics[f"{name}_{k}"] for k in ("parameters", "epochs", "bleu"))
    print(f"{label:14}{size:12,}{epochs:8.0f}{bleu:24.1f}")
print(f"{'the ensemble':34}{metrics['bleu']:24.1f}")

# %% [markdown]
# The two models are about equally good, and together they score over two points more. Here are the first
# sentences of the test split, from the same record. Again we did not select them.

# %%
samples = chinese["details"]["samples"]
for sample in {sample["source"]: sample for sample in samples[:15]}.values():
    print(fill(sample["source"], 42))
    for key, label in (("reference", "  a person: "), ("translation", "  ours:     ")):
        print(fill(sample[key], 86, initial_indent=label, subsequent_indent=" " * 12))

# %% [markdown]
# This is what a BLEU of about 35 looks like. Four short sentences are right, the others have a real error,
# and the longest loses most of its meaning. Rare words are often the cause. 天花 is smallpox, but 天花板 is a
# ceiling, and the model writes that. 出一份力 means "to do one's part", which its characters don't tell you.
# A wrong translation can be fluent, and its other words still match the reference and raise BLEU.
# References have faults too: the first source does say that she has beautiful eyes.

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=3.6)
for ax, sample in zip(axes, (samples[11], samples[0]), strict=True):
    weights = [[float(weight) for weight in row.split()] for row in sample["weights"]]
    tokens = sample["source_tokens"].split(), sample["greedy_tokens"].split()
    image = draw_alignment(ax, *tokens, weights)
fig.colorbar(image, ax=axes, shrink=0.7, label="attention weight")
plots.show("Attention weights for two Chinese test sentences and their translations.")

# %% [markdown]
# *Two of the better sentences, from the LSTM alone, decoding greedily. On the left, Chinese puts
# the lightning (闪电) before the scare (吓), and the attention goes forward and then back. On the right, 美丽
# is beautiful and 眼睛 is eyes.*
#
# ## A translator for your own pairs
#
# Little in this chapter depends on the language. If you have a file with a sentence, a tab and its
# translation on each line, two commands do what we did for French:
#
# ```sh
# seqbook translate train pairs.tsv --out my_model
# seqbook translate run my_model
# ```
#
# The first splits the pairs by group, chooses a model to suit their number, trains it and prints its test
# BLEU. You can stop it with Ctrl-C and continue later. The second translates each line that you type. Unlike
# this chapter's model, it keeps capitals, spaces and punctuation as they are in your pairs. Its tokens are
# subwords, which chapter 13 explains. It also copies new names and numbers into the translation. A few hundred
# pairs show the method, but a useful translator needs tens of thousands. The manual's page
# `docs/translating.md` has the details.
#
# ## What this does and doesn't show
#
# A BLEU of over 40 does not mean that we can translate French. It is a score on sentences of under ten words,
# which all begin in a few ways, and a look-up table gets more than half of it. Scores on different test sets
# can't be compared. So our two translators don't show that Chinese is the harder language.
#
# Groups remove shared sentences, but not similar ones: "he is tired" may be in training and "she is tired" in
# the test. The two recipes also differ in many ways at once. Ours was tuned on the validation pairs, while the
# tutorial's was written to teach. Last, each French test score comes from one seed and about a thousand
# pairs. The next chapter works out how far such a number can be trusted.
#
# ## Quiz
#
# <!-- quizzes/11_translation.toml -->
#
# ## Summary
#
# - Normalise so that each thing has one spelling, and treat new input in the same way.
# - Split a parallel corpus by groups of sentences, and build the vocabularies from the training split.
# - Length bucketing wastes little time on padding. Word dropout prepares the model for out-of-vocabulary
#   words, and label smoothing keeps it from being too sure.
# - Log each run to its own folder, and plot the validation loss beside the training loss.
# - In our short runs the learning rate, the embedding initialisation and attention mattered most. The kind of
#   cell and a lower teacher-forcing ratio gained nothing.
# - A score means something only beside a baseline on the same held-out sentences. Read the translations too:
#   a wrong one can be as fluent as a right one.
#
# ## Further reading
#
# - Robertson, [NLP From Scratch: Translation with a Sequence to Sequence Network and Attention](https://pytorch.org/tutorials/intermediate/seq2seq_translation_tutorial.html). The task, and the recipe that we compare with.
# - Sennrich and Zhang (2019), [Revisiting Low-Resource Neural Machine Translation: A Case Study](https://arxiv.org/abs/1905.11901). How much careful settings are worth when the corpus is small.
# - Bengio, Vinyals, Jaitly and Shazeer (2015), [Scheduled Sampling for Sequence Prediction with Recurrent Neural Networks](https://arxiv.org/abs/1506.03099), and an objection by Huszár (2015),
#   [How (not) to Train your Generative Model](https://arxiv.org/abs/1511.05101).
# - Szegedy, Vanhoucke, Ioffe, Shlens and Wojna (2016), [Rethinking the Inception Architecture for Computer Vision](https://arxiv.org/abs/1512.00567). Section 7 introduces label smoothing.
# - Koehn and Knowles (2017), [Six Challenges for Neural Machine Translation](https://arxiv.org/abs/1706.03872). Rare words, unfamiliar subjects, and why attention is not alignment.
#
# ## Assignment
#
# In [assignment 11](../exercises/11_translation/11_translation.ipynb) you build a Chinese to English
# translator, starting from the raw pairs. You clean them, choose a vocabulary, stop leaks and make batches of
# equal cost. Then you write a model with a direct path for words, a decoder that copies what it can't
# translate, and a trainer that is scored on new sentences.
