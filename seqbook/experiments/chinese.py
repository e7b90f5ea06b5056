"""Chapter 11's Chinese to English translator, on all of Tatoeba's pairs (about 55 minutes).

An RNN and a Transformer each train for 48 minutes of processor time on a core of its own, and
translate together. Both also have vectors for common pairs of characters.
"""

from dataclasses import replace

from seqbook.experiments import Outcome
from seqbook.experiments._two_models import Plan, train_both
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.corpora import chinese_splits
from seqbook.translation.recipes import FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.splits import Splits
from seqbook.translation.text import normalise
from seqbook.translation.translator import Translator

PLAN = Plan(
    TransformerDesign(width=192, inner=384, decoder_layers=2, dropout=0.15),
    replace(FRENCH_DESIGN, embedding_size=256, hidden_size=320, encoder_layers=2, dropout=0.3),
    replace(FRENCH_RECIPE, batch_size=384, rate=6e-3, decay=0.15, rivals=600),
    seconds=48 * 60,
    min_count=2,
    bigrams=(3, 0.5),
)
SAMPLES = 16


def run(seed: int) -> Outcome:
    splits = chinese_splits()
    # The models write only straight apostrophes, and five held-out references have a curly one.
    splits = Splits(splits.training, *([(zh, normalise(en)) for zh, en in s] for s in splits[1:]))
    both = train_both(splits, PLAN, seed)
    return Outcome(
        both.metrics,
        both.settings,
        targets={
            "bleu is 35 or more": both.metrics["bleu"] >= 35,
            "in 60 minutes": both.metrics["minutes"] <= 60,
        },
        details=both.details
        | {
            # The start of the test split, whose order is random. Sentences: tatoeba.org, CC BY.
            "samples": [
                {"source": source, "reference": reference, "translation": translation}
                | _alignment(both.members["recurrent"].translator, source)
                for (source, reference), translation in zip(
                    splits.test[:SAMPLES], both.translations, strict=False
                )
            ],
        },
    )


def _alignment(translator: Translator, sentence: str) -> dict[str, str | list[str]]:
    """Each row of weights is one line of text, to keep the record short."""
    source, greedy, weights = translator.align(sentence)
    rows = [" ".join(f"{weight:.2f}" for weight in row) for row in weights.tolist()]
    return {"source_tokens": " ".join(source), "greedy_tokens": " ".join(greedy), "weights": rows}
