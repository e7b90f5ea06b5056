"""Chapter 13's Transformer beside our RNN on Multi30k, and the two together (about 40 minutes).

German to English. They share subwords, trainer and search, and each trains for 32 minutes of
processor time on a core of its own. A faster machine gives both more epochs.
"""

from dataclasses import replace
from typing import Any

import torch

from seqbook.data.parallel import german_pairs
from seqbook.experiments import Outcome
from seqbook.experiments._two_models import Plan, train_both
from seqbook.transformer.model import TransformerDesign
from seqbook.translation.bleu import bleu, bleu_counts
from seqbook.translation.bootstrap import bootstrap, interval
from seqbook.translation.recipes import FRENCH_DESIGN, FRENCH_RECIPE
from seqbook.translation.splits import Pair, Splits
from seqbook.translation.text import tokenise

PLAN = Plan(
    TransformerDesign(dropout=0.15),
    replace(FRENCH_DESIGN, embedding_size=192, hidden_size=192, encoder_layers=2),
    replace(FRENCH_RECIPE, batch_size=256, rivals=600),
    seconds=32 * 60,
    merges=4000,
)
LENGTHS = {"1 to 9": range(10), "10 to 14": range(10, 15), "15 to 19": range(15, 20)}
LENGTHS["20 or more"] = range(20, 1000)
SAMPLES = 12


def run(seed: int) -> Outcome:
    splits = Splits(*map(german_pairs, ("train", "val", "test_2016_flickr")))
    both = train_both(splits, PLAN, seed)
    written = {name: member.translations for name, member in both.members.items()}
    counts = {
        name: torch.stack(
            [bleu_counts(t, [r]) for t, (_, r) in zip(lines, splits.test, strict=True)]
        )
        for name, lines in written.items()
    }
    low, high = interval(
        bootstrap(counts["transformer"], bleu) - bootstrap(counts["recurrent"], bleu)
    )
    return Outcome(
        both.metrics | {"gain_low": round(low, 2), "gain_high": round(high, 2)},
        both.settings,
        targets={
            "bleu is 44 or more": both.metrics["bleu"] >= 44,
            "in 60 minutes": both.metrics["minutes"] <= 60,
        },
        details=both.details
        | {
            "by_length": _by_length(splits.test, counts),
            # The start of the test set (Elliott et al. 2016).
            "samples": [
                {"source": source, "reference": reference}
                | {name: lines[number] for name, lines in written.items()}
                for number, (source, reference) in enumerate(splits.test[:SAMPLES])
            ],
        },
    )


def _by_length(test: list[Pair], counts: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
    """Test BLEU by the number of German tokens."""
    lengths = [len(tokenise(source)) for source, _ in test]
    bands = {
        name: [i for i, n in enumerate(lengths) if n in band] for name, band in LENGTHS.items()
    }
    return [
        {"tokens": band, "sentences": len(rows)}
        | {name: round(bleu(each[rows].sum(dim=0)), 2) for name, each in counts.items()}
        for band, rows in bands.items()
    ]
