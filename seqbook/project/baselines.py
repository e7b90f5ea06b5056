"""The three translators against which a project is scored. Each is trained within the budget."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from seqbook.project.budget import Budget
from seqbook.seq2seq.bigrams import BigramEmbedding
from seqbook.seq2seq.model import Design
from seqbook.seq2seq.training import Recipe
from seqbook.translation.recipes import FRENCH_DESIGN
from seqbook.translation.splits import Pair
from seqbook.translation.translator import Translator, new_translator

MIN_COUNT = 2
_BIGRAM_MIN_COUNT, _BIGRAM_DROPOUT = 3, 0.5
_FEWEST_BATCHES, _SMALLEST_BATCH = 60, 32


@dataclass(frozen=True)
class Baseline:
    design: Design
    recipe: Recipe
    # Of the budget.
    share: float
    width: int
    bigrams: bool = False

    def train(self, pairs: Sequence[Pair], budget: Budget, seed: int = 0) -> Translator:
        with budget:
            translator = new_translator(pairs, self.design, MIN_COUNT, seed)
            model, examples = translator.model, translator.examples(pairs)
            if self.bigrams:
                sources = [source for source, _ in examples]
                model.source_embedding = BigramEmbedding(
                    model.source_embedding, sources, _BIGRAM_MIN_COUNT, _BIGRAM_DROPOUT
                )
        recipe = replace(self.recipe, batch_size=batch_size_for(pairs, self.recipe.batch_size))
        minutes = self.share * (budget.left or budget.minutes)
        budget.train(model, examples, recipe, minutes, seed)
        return translator


def batch_size_for(pairs: Sequence[Pair], most: int) -> int:
    """Smaller batches give a small corpus enough steps to learn from."""
    return min(max(len(pairs) // _FEWEST_BATCHES, _SMALLEST_BATCH), most)


_DESIGN = replace(FRENCH_DESIGN, dropout=0.1)
_PLAIN = Recipe(batch_size=128, rate=1e-2, by_length=True, rivals=600)

# Bronze is the starter notebook, and gold a deeper LSTM with every method. Silver has
# bronze's own weights: two runs so short differ by as much as its beam search gains.
BASELINES = {
    "bronze": Baseline(_DESIGN, _PLAIN, share=0.2, width=1),
    "silver": Baseline(_DESIGN, _PLAIN, share=0.2, width=5),
    "gold": Baseline(
        replace(_DESIGN, encoder_layers=2, dropout=0.15),
        replace(_PLAIN, batch_size=256, muon=True, smoothing=0.1, word_dropout=0.05),
        share=1.0,
        width=5,
        bigrams=True,
    ),
}


def train_baselines(
    pairs: Sequence[Pair], new_budget: Callable[[], Budget], seed: int = 0
) -> Iterator[tuple[str, Translator, Budget]]:
    """Each with its name. Those that differ only in their search are trained once."""
    trained: dict[Baseline, tuple[Translator, Budget]] = {}
    for name, baseline in BASELINES.items():
        if (greedy := replace(baseline, width=1)) not in trained:
            trained[greedy] = baseline.train(pairs, budget := new_budget(), seed), budget
        yield name, *trained[greedy]
