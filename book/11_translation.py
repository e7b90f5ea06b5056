# %% [markdown]
# # 11. Translation
#
# The models of [chapter 9](09_seq2seq.ipynb) and [chapter 10](10_attention.ipynb) learned sums and dates. We could make as many examples
# as we liked, and each had one right answer. Now we turn to French. The examples were written by people, so there are few of them.
# A sentence has several good translations, and the next sentence may hold a word that we have never seen.
#
# Our task is that of PyTorch's [translation tutorial](https://pytorch.org/tutorials/intermediate/seq2seq_translation_tutorial.html) by Sean Robertson,
# from which a great many people have built their first translator. It trains a GRU with attention, and ends by printing some
# translations, which look nearly perfect. But they are translations of training sentences. We rebuilt its recipe, kept a tenth
# of the pairs for a test, and recorded the run.
#
# The score is **BLEU**, which the next chapter builds. It runs from 0 to 100, and measures how many of a translation's words, and of its runs of
# two, three and four words, also occur in a person's translation, the **reference**. Translations that are too short lose marks.

# %%
import random
import re
import time
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from textwrap import fill
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from seqbook import plots
from seqbook.data.parallel import french_pairs, simplified
from seqbook.heatmaps import draw_alignment
from seqbook.results import load_result
from seqbook.seq2seq.batches import Batch, Example, pad, shift_right
from seqbook.seq2seq.losses import mean_loss
from seqbook.seq2seq.search import greedy
from seqbook.seq2seq.training import Trainer, train
from seqbook.seq2seq.vocabulary import PAD, UNK, build_vocabulary
from seqbook.translation.corpora import BEGINNINGS, tutorial_splits
from seqbook.translation.recipes import FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.scores import evaluate, score
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.text import detokenise, tokenise
from seqbook.translation.translator import new_translator
from seqbook.translation.tutorial_model import TutorialModel, train_tutorial

tutorial = load_result("tutorial")["metrics"]
print(f"BLEU on training sentences: {tutorial['baseline_training_bleu']:.1f}")
print(f"BLEU on new sentences:      {tutorial['baseline_bleu']:.1f}")

# %% [markdown]
# The model has learned its examples by heart. In this chapter we build a translator that does much better on new sentences,
# in under a quarter of the time that this recipe needs to reach its score. Its network has no new parts. The work is in the data, in the training, and in finding out
# honestly how good the result is.
#
# ## From text to tokens
#
# A collection of sentences with their translations is a **parallel corpus**. Ours comes from [Tatoeba](https://tatoeba.org), where volunteers
# translate each other's sentences (CC BY 2.0 FR).
#
# To a computer, "Tired", "tired" and "tired." are unrelated strings, and each would get an embedding of its own, learned from a part of the examples.
# So we first **normalise** the text, which gives each thing one spelling, and then cut it into tokens. Unicode makes the first job harder than it looks. An "é" can be
# one character, or an "e" followed by an accent. Chinese text has its own, wider question mark. The normal form called NFKC settles both.

# %%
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
# Apostrophes and hyphens stay with a word, so that `detokenise` can put the sentence together again. Chinese is written without spaces, and
# we make each character a token. The library's `tokenise` adds rules for numbers such as 3.5 and for other scripts.
#
# The tutorial goes further. It splits each accent from its letter, with the normal form NFD, and throws the accents away, along with digits and most punctuation.
# Then it keeps only short sentences whose English begins like "I am" or "they're". We do the same for French, so that the results compare.


# %% tags=["twin:seqbook.translation.corpora"]
def plain_letters(sentence: str) -> str:
    parts = unicodedata.normalize("NFD", sentence.lower())
    unaccented = "".join(c for c in parts if not unicodedata.combining(c))
    return " ".join(re.findall(r"[a-z]+|[!?]", unaccented))


# %%
pairs = []
for french, english in corpus:
    french, english = plain_letters(french), plain_letters(english)
    longest = max(len(french.split()), len(english.split()))
    if english.startswith(BEGINNINGS) and longest < 10:
        pairs.append((french, english))
print(f"{len(pairs):,} pairs are left, such as {pairs[5000]}.")
print([french for french, english in pairs if english == "you re funny"][:4])

# %% [markdown]
# Normalising loses something: "ou" (or) and "où" (where) are now one word. The last line shows a greater trouble. One English sentence is in the
# corpus many times, because French says "you're funny" differently to a man, a woman, a friend and a crowd.
#
# ## A split that doesn't leak
#
# Suppose that we shuffle the pairs and hold some out. If "t es marrant" goes to training and "t es marrante" is held out, the model has
# practised the very answer that we will ask for. This is the leak of [chapter 8](08_addition.ipynb), and removing repeated pairs won't stop it, since these two pairs differ.
#
# Think of each sentence as a point and each pair as a line. A **group** is a set of pairs that hang together, and we must deal out whole groups.
#
# ![Five pairs, drawn as lines between French and English sentences, form two groups. Dealt at random, each held-out pair shares a sentence with a training pair. Dealt by group, none does.](figures/11_translation_groups.svg)
#
# *On the left, both sentences of the upper held-out pair occur in training. The first and third pairs share nothing, but the second joins them in one group.*
#
# To find the groups, we give each pair a *leader*, at first itself. Following leaders from any pair ends at the one that stands for its whole group. When a pair has a sentence that
# we have seen before, we make one group's top leader follow the other's. This method is called union-find.


# %% tags=["twin:seqbook.translation.splits"]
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
# How much does it matter? Here is a translator that knows no language at all. It looks up the training sentence whose words are most like the
# input's, and returns that sentence's English. We try it on our split, and on the same training and validation pairs dealt out at random.


# %%
def look_up(training: list[Pair], sentences: Iterable[str]) -> list[str]:
    known = [set(french.split()) for french, _ in training]
    found = []
    for sentence in sentences:
        words = set(sentence.split())
        likeness = [len(words & other) / (len(words) + len(other)) for other in known]
        found.append(training[likeness.index(max(likeness))][1])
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
# After a plain shuffle, more than half of the held-out pairs share a sentence with training, and a look-up table scores over 40. That is better than the tutorial's
# network does on really new sentences. On our split the table gets about 26, since even a wrong sentence has "i m" and "you re" in the right places. This is the **baseline** to beat.
#
# ## Words that we have never seen
#
# Each language gets a `Vocabulary`, **built from the training pairs alone**. Any other word becomes `<unk>`. If we took the words of the
# held-out pairs too, we would hide a problem that every user of the translator will meet. We can also leave out the words that occur fewer than `min_count` times.

# %%
french_text = [tokenise(french) for french, _ in splits.training]
print("min_count   words   unknown in validation: tokens   sentences with one")
for min_count in (1, 2, 5):
    vocabulary = build_vocabulary(french_text, min_count)
    rows = [vocabulary.encode(tokenise(french))[:-1] for french, _ in splits.validation]
    tokens = fmean(token == UNK for row in rows for token in row)
    sentences = fmean(UNK in row for row in rows)
    print(f"{min_count:9}{len(vocabulary):8,}{tokens:32.1%}{sentences:21.1%}")

# %% [markdown]
# Nearly half of the French words occur only once in training. And even with all of them, a quarter of the new sentences hold a word that the model can't know. Remember this when we look at its errors.
#
# We keep every word. But then `<unk>` never occurs in training, and the model would first meet its untrained embedding when it matters. So in training we
# turn 5% of the source words into `<unk>` at random. This is a form of the **word dropout** of [chapter 7](07_generation.ipynb). The special tokens have the lowest ids, and are spared.


# %% tags=["twin:seqbook.seq2seq.losses"]
def hide_words(source: Tensor, rate: float) -> Tensor:
    hidden = torch.rand(source.shape, device=source.device) < rate  # [B, S]
    return source.masked_fill(hidden & (source > UNK), UNK)


# %% [markdown]
# ## Batches of like length
#
# The tutorial pads every sentence to ten tokens. It pads with the id of its start token and masks nothing, so its encoder and attention read the padding, and its loss gives marks for
# predicting it. We have masks, but a masked position still takes time. There are fewer of them if a batch holds sentences of about one length.
#
# ![Six sentences in two batches. Padded to ten they have 27 padded positions, padded to the longest in each batch 15, and when sorted by length first only 3.](figures/11_translation_batches.svg)
#
# *The same six sentences, in two batches of three. Green is a token and orange is padding.*
#
# Sorting must not take the chance out of training. So we shuffle before we sort, which changes who shares a batch, and shuffle the batches afterwards, so that an epoch doesn't run from short to long.


# %% tags=["twin:seqbook.seq2seq.batches"]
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
# A `Translator` holds a model with its two vocabularies. `new_translator` builds all three from the training pairs, and `examples` turns pairs into lists of ids.

# %%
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
# Among 128 sentences there is nearly always a long one, so padding to the longest saves nothing until we sort.
#
# ## The model and its training
#
# The model is chapter 10's `EncoderDecoder`, with the dropout and the tied table of chapter 7.
#
# ![The French ids pass through word dropout, embeddings and a bidirectional LSTM to the memory. The shifted English ids pass through embeddings and an LSTM, whose outputs attend to the memory. An affine layer with layer normalisation feeds the output layer, which shares the English embeddings' table.](figures/11_translation_translator.svg)
#
# *One training pair on its way through the translator. Dropout, which is not drawn, comes before each LSTM and before the affine layer.*


# %%
def describe(name: str, settings: dict[str, Any]) -> None:
    text = ", ".join(f"{key}={value}" for key, value in settings.items())
    print(fill(f"{name}: {text}", 86, subsequent_indent="  "))


model = translator.model
describe("Design", asdict(FRENCH_DESIGN))
describe("Recipe", asdict(FRENCH_RECIPE))
parameters = sum(p.numel() for p in model.parameters())
print(f"{parameters:,} parameters, and {len(translator.target):,} English tokens")

# %% [markdown]
# You have met most of these settings. `decay` is the weight decay, `rivals` is the sampled softmax of chapter 7, and `muon` the optimiser of chapter 9. Three are new.
#
# ### Small first embeddings
#
# `nn.Embedding` draws its first values with a standard deviation of 1. A step of Adam changes a value by about the learning rate, here at most 0.01. A word that occurs once is
# read 16 times in the whole run, so its vector would stay mostly the noise that it began as. With a tied table there is a second cost. A logit is a sum of 128 products, so the first logits
# would have a size of about $\sqrt{128} \approx 11$, and the model would start out sure of nonsense.

# %%
for std in (1.0, FRENCH_DESIGN.embedding_std):
    fresh = new_translator(splits.training, replace(FRENCH_DESIGN, embedding_std=std))
    loss = mean_loss(fresh.model, validation_examples)
    print(f"standard deviation {std:4}: the loss before training is {loss:.1f}")

# %% [markdown]
# An even guess among 2,794 tokens would have a loss of $\log 2794 \approx 7.9$. We start lower because `new_translator` sets the output layer's biases to the logarithms of
# the tokens' frequencies, as in chapter 4, so the untrained model already favours common words. Large embeddings drown that head start.
#
# ### Label smoothing
#
# The cross-entropy is satisfied only when the reference word has probability 1. But "i m tired" is as good as "i am tired", and a model that is certain of one has learned an accident
# of its data. **Label smoothing** (Szegedy and others, 2016), which you met in assignment 1, takes a share $\varepsilon$ of the target, here 0.1, and spreads it evenly over all $V$ tokens:
#
# $$
# \mathcal{L} = -(1 - \varepsilon) \log p_y - \frac{\varepsilon}{V} \sum_w \log p_w = -\log p_y + \varepsilon \, (z_y - \bar z)
# $$
#
# Here $y$ is the reference token, $z$ holds the logits, and $\bar z$ is their mean. The second form follows because $\log p_y - \log p_w = z_y - z_w$. So label smoothing is a fine on how far the target's logit leads the rest. The mean logit is the logit of the
# mean weights, so we needn't compute all $V$ of them, and can add the fine to a sampled softmax. (Chapter 13 meets a vocabulary for which the two don't mix.)


# %% tags=["twin:seqbook.seq2seq.losses"]
def target_lead(h: Tensor, targets: Tensor, output: nn.Linear) -> Tensor:
    w = F.embedding(targets, output.weight) - output.weight.mean(dim=0)  # [N, E]
    b = output.bias[targets] - output.bias.mean()  # [N]
    return ((h * w).sum(dim=1) + b).mean()


# %%
h, y, output = torch.randn(20, 8), torch.randint(50, (20,)), nn.Linear(8, 50)
by_hand = F.cross_entropy(output(h), y) + 0.1 * target_lead(h, y, output)
torch.testing.assert_close(by_hand, F.cross_entropy(output(h), y, label_smoothing=0.1))
print("It agrees with PyTorch's label smoothing.")

# %% [markdown]
# ### The teacher-forcing ratio
#
# So far the decoder has always read the true tokens in training. When it translates it reads its own, mistakes included, and it has had no practice at that. The mismatch is called
# **exposure bias**. A well-known remedy is to toss a coin at each step: with a probability called the **teacher-forcing ratio** the decoder reads the true token, and otherwise its own last guess.
# Bengio and others (2015) lower the ratio as training goes on. Older versions of the tutorial fix it at 0.5, with one toss for a whole sentence.
#
# ![Four decoder steps for the target she is very tired. At the third step the decoder reads its own guess, s, in place of the true token, is. The targets stay the same.](figures/11_translation_forcing.svg)
#
# *The coin changes only what the decoder reads. It is marked against the same targets either way.*


# %% tags=["twin:seqbook.seq2seq.losses"]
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
# Our recipe leaves the ratio at 1, and we will measure whether that is wise. First come chapter 9's three tests, which are worth running on any translator before you train it. A model
# that fails one still trains, and its loss still falls, so nothing else will warn you.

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
# Now we train. After each epoch `train` measures the loss on the validation pairs, and on as many training pairs. Both are measured with the full softmax and without dropout or smoothing, so that they compare.

# %%
torch.manual_seed(0)
history = train(model, examples, FRENCH_RECIPE, validation_examples)
print(f"Training loss {history.training[-1]:.2f}")
print(f"Validation loss {history.validation[-1]:.2f}")
print(f"Validation BLEU {evaluate(translator, splits.validation).bleu:.1f}")

# %% [markdown]
# Beside its curves we draw those of some smaller, recorded runs on half of the pairs, with and without the four regularisers: dropout, word dropout, smoothing and weight decay.

# %% tags=["hide-input"]
ablation = load_result("translation_ablation")["details"]
runs = ablation["runs"]  # for each change, one record a seed
ours = {"training_loss": history.training, "validation_loss": history.validation}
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
# *One pair of lines for each seed. On the right the training loss goes on towards 0, while the validation loss turns upwards after three or four epochs. In the middle, one seed stumbles for an epoch and recovers.*
#
# The right-hand plot is the overfitting of [chapter 2](02_mnist.ipynb). The blue line alone, which is all that the tutorial draws, would call those runs the best of all. With the regularisers the validation loss falls further, and then levels off.
# A wide gap remains, partly because a word that occurs once can be learned in its own sentence far better than it can be used in a new one.
#
# ## How good is it?
#
# To translate, we tokenise, look up the ids, decode greedily and join the tokens. `translator.translate` does this for many sentences at once.

# %%
sentence = "elle est tres fatiguee"
ids = translator.source.encode(tokenise(sentence))
written = greedy(model, pad([ids]), max_length=20)[0]
by_hand = detokenise(translator.target.decode(written))
assert [by_hand] == translator.translate([sentence])
print(sentence, "→", ids, "→", written, "→", by_hand)

# %% [markdown]
# All our choices are made, so we may open the test split. The recorded run, which `seqbook experiment tutorial` repeats, trained both recipes on these same splits.
# It also tried beam search, a more thorough way to decode that the next chapter explains.

# %%
sources, references = zip(*splits.test, strict=True)
translations = translator.translate(sources)
test_bleu = score(translations, references).bleu
looked_up = look_up(splits.training, sources)
for name, bleu in {
    "looking up the nearest sentence": score(looked_up, references).bleu,
    "the tutorial's recipe, recorded": tutorial["baseline_bleu"],
    "ours, trained above": test_bleu,
    "ours, recorded": tutorial["greedy_bleu"],
    "ours, recorded, with beam search": tutorial["bleu"],
}.items():
    print(f"{name:34}{bleu:5.1f}")
assert test_bleu > 41

# %% [markdown]
# The tutorial decodes greedily, so we compare it with our greedy score. We are about 10 points above its recipe, which is itself less than 10 above a look-up table.
#
# A score is no substitute for reading. These are the first test sentences, one from each group, and not a selection. Where ours differs from the reference, the reference follows in brackets.

# %%
translation_of = dict(zip(sources, translations, strict=True))
for group in sentence_groups(splits.test)[:12]:
    french, english = group[0]
    found = translation_of[french]
    print(french)
    print(f"  = {found}" if found == english else f"  ≠ {found}   [{english}]")

# %% [markdown]
# A few are the reference word for word. About as many are right in other words, as "she is" is for "she s", and BLEU takes marks off for those. The rest begin well and then
# go wrong, or stop short, at a rare word. We can measure what an unknown word costs.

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
# Sentences with an unknown word score about 20 points less, and hardly ever match the reference. The model has no way to say "malaria" if it never saw "paludisme". More data would help, and so would tokens
# smaller than words, which chapter 13 brings.
#
# ### Where it looks

# %% tags=["hide-input"]
fig, axes = plots.figure(1, 2, height=3.4)
shown = "ce n est pas un eleve ordinaire", "je suis habitue a veiller tard"
for ax, french in zip(axes, shown, strict=True):
    assert french in sources
    image = draw_alignment(ax, *translator.align(french))
fig.colorbar(image, ax=axes, shrink=0.7, label="attention weight")
plots.show("Attention weights for two French test sentences and their translations.")

# %% [markdown]
# *Two test sentences that we picked because they went well. On the left the model takes "ordinaire" before "eleve", as English wants. On the right one word, "veiller", gives two.*
#
# Words with a meaning of their own mostly look at their French partners, though nobody told the model which those are. The rows for "is" and "m" don't. Those words are nearly certain anyway, and the encoder's state at any
# position knows about the whole sentence. A heatmap shows where the model took its context from, which is not always what a dictionary would pair.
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
# The first two are "I am glad to see you" and "We are not ready yet". The third is "She is an astronaut", and the model makes something up. The last is "The cat is sleeping in the garden".
# All its words are known, but every English sentence that the model trained on begins with a pronoun and "to be", and so does this one. It has no way of telling us that it is out of its depth.
#
# ## What made the difference?
#
# We change one thing at a time, always from the same base. To afford two or three seeds of each, the base is a **shortened recipe**, with 96 units, 8 epochs and 5,000 training pairs, so it scores much less than our translator.
# These runs are for making choices, so they are scored on the validation pairs. `seqbook experiment translation_ablation` repeats them.

# %%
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
# *Each dot is one seed, and the blue band spans the three seeds of the base. Don't trust a difference of a point or so.*
#
# - **The learning rate** matters most. At 0.001, Adam's default, so short a run hardly gets started. At 0.05 it beats the base by about 3 points: a shorter run can want a higher rate.
# - **Small first embeddings** are worth about 15 points, for one line of code.
# - **Attention** is worth about 13, even on sentences as short as these. **Reading both ways, with skip connections**, is worth about 6.
# - **GRU or LSTM** makes no difference that we can see.
# - **A teacher-forcing ratio** of 0.5 gains nothing, and 0 loses about 3 points. Both take longer, because the decoder must go a step at a time and score every word to make its guess. If exposure bias does harm here, this is no cure for it.
# - **Muon** gives a somewhat lower loss, and no clear gain in BLEU.
# - **Regularisation** improves the loss a great deal, and BLEU not at all: without it BLEU is about a point *higher*. The loss punishes a model that is sure and wrong, while greedy decoding asks only which word is likeliest.
#   An overfitted model can be far too sure and still rank the words well. So measure what you care about, and not only the loss.
#
# The table's last row is no improvement. It is the base again, with its pairs dealt out at random. The leak adds about 14 points, as much as attention does, and not one translation of a new sentence is better for it.
#
# These results belong to the shortened recipe. A run this brief rewards whatever learns fast, and gives regularisers little time to pay off. We did not tune the rate again for each change, and the gains don't add up: with a tied table,
# for example, large embeddings may do more harm than they do in the tutorial's model. Processor times vary by a tenth or more from run to run.
#
# ### And in speed?
#
# We time one epoch on a part of the training pairs, and undo our savings one at a time.


# %%
def processor_time(steps: Iterable[float]) -> float:
    started = time.process_time()
    list(steps)
    return time.process_time() - started


part, times = examples[:2560], {}
for name, change in {
    "our recipe": {},
    "with the full softmax": {"rivals": 0},
    "with unsorted batches": {"by_length": False},
    "without Muon": {"muon": False},
}.items():
    trainer = Trainer(fresh.model, part, replace(FRENCH_RECIPE, **change))
    times[name] = processor_time(trainer.epoch())
theirs = TutorialModel(len(translator.source), len(translator.target))
times["the tutorial's recipe"] = processor_time(train_tutorial(theirs, part, epochs=1))
for name, seconds in times.items():
    print(f"{name:24}{seconds / times['our recipe']:4.1f}×")

print("\nThe tutorial's recorded run, against the whole of ours:")
curve = load_result("tutorial")["details"]["baseline"]["validation_by_epoch"]
for epochs in (20, 80):
    point = curve[epochs - 1]
    ratio = point["seconds"] / tutorial["seconds"]
    print(f"{epochs} epochs: validation BLEU {point['bleu']:.1f}, in {ratio:.1f}× our time")

# %% [markdown]
# The sampled softmax is the largest saving. For each target token, the full output layer takes about $2{,}800 \times 128 \approx 360{,}000$ multiplications. That is nearly three times the decoder's LSTM, with its
# $8 \times 128^2 \approx 130{,}000$, while 300 rivals take under 40,000. Sorting the batches is the next largest. Muon makes an epoch dearer, and the shortened recipe doesn't show that it earns that back.
#
# The tutorial's epoch costs several of ours. It computes the full softmax on padding too, its batches are a quarter of the size, and its attention feeds the next step, so its decoder needs a Python loop. It also trains for 80 epochs to our 16,
# but its last 60 add nothing to its validation BLEU. So the fair comparison is with its first 20 epochs, and our run is 4.5 times as fast as those.
#
# ## Chinese to English
#
# The tutorial's sentences are all of one kind. For a harder task we take all of Tatoeba's Chinese and English pairs, of any length and on any subject, and keep the punctuation.
#
# Chinese has two sets of characters, Traditional and Simplified, and the corpus mixes them. That is one more case of two spellings for one thing, so we convert everything to Simplified. We do it *before* splitting, or
# the two spellings of a sentence would count as different sentences and could leak. With characters as tokens, a few thousand of them cover nearly any text.
#
# This translator is too slow to train here, so we read a recorded run, which `seqbook experiment chinese` repeats. It adds two ideas to the French one.
#
# - **Pairs of characters.** Most Chinese words have two characters: 东 is east and 西 is west, but 东西 is a thing. So each common pair of neighbours gets a vector too, which is added to the embedding of its second character.
# - **An ensemble.** We train $M$ small models from different seeds, and at each step choose from the mean of their probabilities, $p = \frac{1}{M} \sum_m p^{(m)}$. They tend to agree where they are right, and to differ where they are wrong.
#   If two models give "tea" 0.4 each, but one prefers "milk" at 0.5 and the other "rice" at 0.5, then "tea" wins.

# %%
print(tokenise(simplified("我喜歡學習語言。")), "= I like learning languages.\n")
chinese = load_result("chinese")
settings, metrics = chinese["settings"], chinese["metrics"]
describe("Pairs", settings["pairs"])
for name, before in (("design", FRENCH_DESIGN), ("recipe", FRENCH_RECIPE)):
    changes = dict(sorted(settings[name].items() - asdict(before).items()))
    describe(f"Changes to the {name}", changes)
print(f"{settings['members']} models of {settings['parameters']:,} parameters\n")
print(f"Test BLEU of one model, with beam search {metrics['one_member_bleu']:6.1f}")
print(f"          of the ensemble, greedy        {metrics['greedy_bleu']:6.1f}")
print(f"          of the ensemble, beam search   {metrics['bleu']:6.1f}")

# %% [markdown]
# Six times the training buys about two points. Here are the first sentences of the test split, again with no selection.

# %%
samples = chinese["details"]["samples"]
for sample in {sample["source"]: sample for sample in samples[:15]}.values():
    print(fill(sample["source"], 42))
    for key, label in (("reference", "  a person: "), ("translation", "  ours:     ")):
        print(fill(sample[key], 86, initial_indent=label, subsequent_indent=" " * 12))

# %% [markdown]
# This is what a BLEU of about 30 looks like. Two short sentences are right, most have a real error, and the longest collapses into a loop. Many errors come from taking a word's characters one by one. 奶奶 is a grandmother, but 奶 is milk.
# 天花 is smallpox, but 花 is a flower. 不错 means "not bad", and a model that makes "bad" of it writes a fluent sentence that says the opposite of its source, and still gets marks for it.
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
# *Two of the better sentences, from one model of the ensemble, decoding greedily. On the left, Chinese puts the lightning (闪电) before the scare (吓), and the attention goes forward and then back. On the right, 美丽 is beautiful and 眼睛 is eyes.*
#
# ## A translator for your own pairs
#
# Little in this chapter depends on the language. If you have a file with a sentence, a tab and its translation on each line, two commands do what we did for French:
#
# ```sh
# seqbook translate train pairs.tsv --out my_model
# seqbook translate run my_model
# ```
#
# The first splits the pairs by group, picks a model to suit their number, trains it and prints its test BLEU. You can stop it with Ctrl-C and carry on later. The second translates each line that you type.
# Unlike this chapter's model, it keeps capitals, spaces and punctuation as your pairs have them, because its tokens are subwords, which chapter 13 explains. It also copies new names and numbers into the translation.
# A few hundred pairs show the method, and a useful translator takes tens of thousands. The manual's page `docs/translating.md` has the details.
#
# ## What this does and doesn't show
#
# A BLEU of 45 does not mean that we can translate French. It belongs to sentences of under ten words, which all begin in a handful of ways, and a look-up table gets more than half of it. Scores on different test sets don't compare,
# so our two translators don't show that Chinese is the harder language either.
#
# Groups remove shared sentences, but not similar ones: "he is tired" may be in training and "she is tired" in the test. The recipes also differ in many ways at once, and ours was tuned on the validation pairs, while the tutorial's
# was written to teach. Last, each test score comes from one seed and about a thousand pairs. The next chapter works out how far such a number can be trusted.
#
# ## Check yourself
#
# **1.** A corpus has the pairs (a, X), (b, X), (b, Y) and (c, Z), where small letters are French sentences and capitals English ones. What are its groups? Why is it not enough to keep each French sentence in one split?
#
# <details><summary>Answer</summary>
#
# The first three pairs are one group, and (c, Z) is another. Splitting by French sentence could put (a, X) in training and (b, X) in the test. Then a is probably
# a near copy of b, and the model has been trained to write the test's answer.
#
# </details>
#
# **2.** A target has 5 tokens, `<eos>` included, and is padded to 10. The model's loss is 2 on each real token, and it has learned to predict padding perfectly. What loss does a trainer without a mask report?
#
# <details><summary>Answer</summary>
#
# $(5 \times 2 + 5 \times 0) / 10 = 1$, half of the true loss. Padding to 20 would halve it again, with no change to any translation.
#
# </details>
#
# **3.** The target is "he is very tired", and the teacher-forcing ratio is 0. The decoder's first three guesses are "he", "is" and "tired". What does it read at the fourth step, and what does the loss ask it to write?
#
# <details><summary>Answer</summary>
#
# It reads "tired", and is asked to write "tired". After "he is tired" the sensible token is `<eos>`, but the targets don't move when the guesses do. So the loss
# teaches the model to stutter, and to pay less heed to what it has written.
#
# </details>
#
# **4.** After a change to your code, the training and validation losses both fall almost to 0 in the first epoch, but the translations are nonsense. What do you suspect, and which test finds it?
#
# <details><summary>Answer</summary>
#
# The decoder can see the token that it has to predict, probably because the target is no longer shifted. The validation loss is teacher-forced too, so it is fooled in the same way. The third of our
# tests finds it: changing a target token must not change the features at that step or before.
#
# </details>
#
# ## Summary
#
# - Normalise so that each thing has one spelling, and treat new input in the same way.
# - Split a parallel corpus by groups of sentences, and build the vocabularies from the training split.
# - Batches of like length waste little time on padding. Word dropout prepares the model for unknown words, and label smoothing keeps it from being too sure.
# - Plot the validation loss beside the training loss. In our short runs the learning rate, small first embeddings and attention mattered most, while the kind of cell and a lower teacher-forcing ratio gained nothing.
# - A score means something only beside a baseline on the same held-out sentences. Read the translations too: a wrong one is as fluent as a right one.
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
# In [assignment 11](../exercises/11_translation/11_translation.ipynb) you build a Chinese to English translator from the raw pairs up. You clean them, choose a vocabulary, stop leaks and make batches of equal cost.
# Then you write a model with a short cut for words, a decoder that copies what it can't translate, and a trainer that is scored on sentences that it has never seen.
