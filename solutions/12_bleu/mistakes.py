"""Wrong answers that the checks of assignment 12 recognise, as edits to the reference solutions."""

from grader.authoring import Mistake

NO_PENALTY = (
    "A hypothesis that is too short loses nothing in your score. Precision alone rewards leaving "
    "words out, which is what the brevity penalty is for."
)
REWARDS_LENGTH = (
    "Your brevity penalty rises above 1 when the hypothesis is longer than the reference. It can "
    "only lower the score."
)
PENALTY_REVERSED = (
    "Your brevity penalty has the two lengths the wrong way round. It should punish a hypothesis "
    "that is shorter than its reference, and leave a longer one alone."
)
ARITHMETIC_MEAN = (
    "You take the ordinary mean of the precisions. BLEU takes the geometric mean, so that good "
    "single words can't hide poor phrases."
)
FRACTION = "Your score runs from 0 to 1. Here, as in sacreBLEU, it runs from 0 to 100."
CUT = "row[: [*row, EOS].index(EOS)]"

MISTAKES = {
    "earns_credit": [
        Mistake(
            "unclipped",
            "An n-gram earns credit every time that you meet it. Each use should spend one of the "
            "occurrences in the reference, until none is left.",
            {"ours[:position].count(gram) < allowance": "0 < allowance"},
        ),
        Mistake(
            "only_once",
            "An n-gram earns credit only once, even if the reference has it twice. A set forgets "
            "how often something occurs, so keep counts.",
            {"< allowance": "< min(1, allowance)"},
        ),
        Mistake(
            "all_or_nothing",
            "When an n-gram occurs too often, you refuse all its occurrences. The first ones "
            "still earn credit, as far as the allowance goes.",
            {"ours[:position].count(gram) < allowance": "ours.count(gram) <= allowance"},
        ),
        Mistake(
            "latest_first",
            "The number of matches is right, but the credit goes to the last occurrences. It "
            "should go to the earliest.",
            {"ours[:position]": "ours[position + 1 :]"},
        ),
        Mistake(
            "references_added",
            "You add up an n-gram's counts over the references. Its allowance is its count in the "
            "one reference that has it most often.",
            {"max(runs": "sum(runs"},
        ),
        Mistake(
            "first_reference",
            "You look only at the first reference. Each n-gram may match in any of them.",
            {"in references)": "in references[:1])"},
        ),
        Mistake(
            "last_one_missing",
            "Your list is one short. A sentence of c words has c - n + 1 n-grams: check where the "
            "last one starts.",
            {"- n + 1": "- n"},
        ),
        Mistake(
            "short_ones_at_the_end",
            "You start an n-gram at every word, so the last ones are shorter than n. A slice that "
            "runs past the end of a list raises no error.",
            {"len(words) - n + 1": "len(words)"},
        ),
        Mistake(
            "words_glued",
            "You join an n-gram's words together, so different words with the same letters "
            "match. Keep the words apart.",
            {"tuple(words[i : i + n])": '"".join(words[i : i + n])'},
        ),
    ],
    "add_one_bleu": [
        Mistake(
            "first_order_smoothed",
            "You add one to the single words too. The first order is left as it is.",
            {"matches[0] / totals[0]": "(matches[0] + 1) / (totals[0] + 1)"},
        ),
        Mistake(
            "only_zeros_smoothed",
            "You smooth an order only when it has no match. This method adds one to every order "
            "after the first.",
            {"(m + 1) / (t + 1)": "m / t if m else 1 / (t + 1)"},
        ),
        Mistake(
            "only_the_matches",
            "You add one to the matches but not to the totals, so a precision can pass 1. The "
            "extra match comes with an extra n-gram.",
            {"(t + 1)": "max(t, 1)"},
        ),
        Mistake(
            "arithmetic_mean",
            ARITHMETIC_MEAN,
            {"math.prod(precisions) ** (1 / len(precisions))": "sum(precisions) / len(precisions)"},
        ),
        Mistake(
            "no_root",
            "You multiply the precisions and stop there. A geometric mean also takes a root.",
            {" ** (1 / len(precisions))": ""},
        ),
        Mistake(
            "always_four_orders",
            "You always take the fourth root, but the number of orders varies.",
            {"1 / len(precisions)": "1 / 4"},
        ),
        Mistake("no_penalty", NO_PENALTY, {"penalty * mean": "mean"}),
        Mistake("rewards_length", REWARDS_LENGTH, {" if c < r else 1": ""}),
        Mistake("penalty_reversed", PENALTY_REVERSED, {"r / c) if c < r": "c / r) if r < c"}),
        Mistake(
            "shortest_reference",
            "You take the shortest reference's length. Take the one closest to the hypothesis's.",
            {"(abs(size - c), size)": "size"},
        ),
        Mistake(
            "tie_to_the_longer",
            "When two references are equally close, you take the longer one, or whichever comes "
            "first. The shorter one should win.",
            {"(abs(size - c), size)": "abs(size - c)"},
        ),
        Mistake("fraction", FRACTION, {"100 * ": ""}),
        Mistake(
            "empty_hypothesis",
            "You divide by zero when the hypothesis is empty. Deal first with the case in which "
            "no word matches.",
            {"if matches[0] == 0": "if False"},
        ),
        Mistake(
            "any_zero_is_fatal",
            "You return 0 when any order has no match, which is what smoothing is there to "
            "prevent. Only a hypothesis with no matching word scores 0.",
            {"matches[0] == 0": "0 in matches"},
        ),
        Mistake(
            "effective_order",
            "You leave out the orders that have no n-grams, as the chapter does. Here every "
            "order counts, and the formula gives such an order a precision of 1.",
            {"strict=True)]": "strict=True) if t]"},
        ),
    ],
    "expected_agreement": [
        Mistake(
            "equal_weights",
            "Every candidate has the same weight. A more probable one should count for more when "
            "it is the reference.",
            {"share / sum(shares)": "1 / len(shares)"},
        ),
        Mistake(
            "not_normalised",
            "Your weights are the probabilities as they are. The candidates are only a few of "
            "all possible sentences, so scale their weights to add up to 1.",
            {" - max(log_probs)": "", " / sum(shares)": ""},
        ),
        Mistake(
            "logs_as_weights",
            "You divide the weight in proportion to the log-probabilities, which gives most to "
            "the least likely. Turn them into probabilities first.",
            {"math.exp(value - max(log_probs))": "value"},
        ),
        Mistake(
            "own_weight",
            "You multiply by the weight of the candidate that is being judged. Each term takes "
            "the weight of the one that is the reference.",
            {"w * similarity": "weights[candidates.index(ours)] * similarity"},
        ),
        Mistake(
            "arguments_swapped",
            "You give `similarity` its arguments the wrong way round. The candidate that is being "
            "judged is the hypothesis, and comes first.",
            {"similarity(ours, other)": "similarity(other, ours)"},
        ),
        Mistake(
            "itself_left_out",
            "You skip the term in which a candidate is its own reference. It may be the right "
            "translation too, so that term counts.",
            {"in voters)": "in voters if other != ours)"},
        ),
        Mistake(
            "underflow",
            "`exp` of a very low log-probability is 0, and then you divide by 0. The weights are "
            "a softmax, so the same shift of all its inputs changes nothing.",
            {" - max(log_probs)": ""},
        ),
        Mistake(
            "underflow_in_a_tensor",
            "Your weights are 0 / 0, which in a tensor is nan: `exp` of a very low "
            "log-probability is 0. They are a softmax, so you may shift all its inputs first.",
            {
                "math.exp(value - max(log_probs))": "torch.tensor(value).exp()",
                "share / sum(shares)": "float(share / sum(shares))",
            },
        ),
        Mistake(
            "shifted_but_not_normalised",
            "Your largest weight is 1. The shift keeps `exp` in range, but the weights must "
            "still be scaled to add up to 1.",
            {" / sum(shares)": ""},
        ),
        Mistake(
            "overflow",
            "`exp` overflows, because your shift leaves a large positive number. Choose the "
            "shift so that no input is above 0.",
            {"max(log_probs)": "min(log_probs)"},
        ),
        Mistake(
            "repeats_merged",
            "A candidate that occurs twice is the reference only once. A dict keeps one value "
            "for each string, so go by position.",
            {
                "list(zip(weights, candidates, strict=True))": "dict(zip(candidates, weights))",
                "w, other in voters": "other, w in voters.items()",
            },
        ),
        Mistake(
            "own_similarity_assumed",
            "You take a candidate's similarity to itself to be 1. That depends on the scale, and "
            "for BLEU it is 100. Ask `similarity` for that term too.",
            {"similarity(ours, other)": "(1 if ours == other else similarity(ours, other))"},
        ),
    ],
    "swap_test": [
        Mistake(
            "one_sided",
            "You keep the sign of the difference. A trial counts if either system leads by as "
            "much as the real gap.",
            {"return abs(": "return ("},
        ),
        Mistake(
            "strictly_larger",
            "A trial whose gap equals the real one should count. Otherwise two identical systems "
            "would seem to differ.",
            {">= real": "> real"},
        ),
        Mistake(
            "real_one_not_counted",
            "You return the plain share of the trials. The real arrangement counts as one more, "
            "in the numerator and in the denominator.",
            {"(1 + as_large) / (1 + len(swaps))": "as_large / len(swaps)"},
        ),
        Mistake(
            "copied_one_way",
            "One system gets the other's sentences, and the other keeps them too. If you assign "
            "in two steps, the second must not read what the first has overwritten.",
            {"b[swap], a[swap]": "b[swap], b[swap]"},
        ),
        Mistake(
            "swaps_pile_up",
            "Each trial starts from where the last one ended. Start each from the original counts.",
            {"        as_large +=": "        a, b = new_a, new_b\n        as_large +="},
        ),
        Mistake(
            "mean_of_sentences",
            "You score each sentence and average the scores. A corpus score adds up the counts "
            "first, and calls the metric once for each system.",
            {
                "metric(first.sum(dim=0)) - metric(second.sum(dim=0))": (
                    "sum(map(metric, first)) - sum(map(metric, second))"
                )
            },
        ),
        Mistake(
            "counts_averaged",
            "You average the counts over the sentences. Add them up: a metric with smoothing, "
            "such as BLEU, can tell the difference.",
            {
                "first.sum(dim=0)": "first.double().mean(dim=0)",
                "second.sum(dim=0)": "second.double().mean(dim=0)",
            },
        ),
        Mistake(
            "divided_by_sentences",
            "You divide by one more than the number of sentences, N. It should be one more than "
            "the number of trials, R.",
            {"len(swaps)": "len(a)"},
        ),
        Mistake(
            "trials_in_float32",
            "A trial that ties with the real gap is lost, because its gap went through a float32 "
            "tensor and the real one did not. Keep both as Python floats.",
            {"gap(new_a, new_b) >=": "torch.tensor(gap(new_a, new_b)).item() >="},
        ),
        Mistake(
            "real_gap_in_float32",
            "A trial that ties with the real gap is lost, because the real gap went through a "
            "float32 tensor and the trial's did not. Keep both as Python floats.",
            {"gap(a, b), 0": "torch.tensor(gap(a, b)).item(), 0"},
        ),
    ],
    "RunningBleu": [
        Mistake(
            "unclipped",
            "A repeated n-gram matches every time. It may match only as often as that sentence's "
            "reference has it.",
            {"min(k, wanted[g])": "k * (g in wanted)"},
        ),
        Mistake(
            "only_once",
            "An n-gram that both sentences have twice matches only once. Compare counts, not sets.",
            {"min(k, wanted[g])": "min(1, wanted[g])"},
        ),
        Mistake("no_penalty", NO_PENALTY, {"exp(log_penalty + ": "exp("}),
        Mistake("rewards_length", REWARDS_LENGTH, {"min(0, 1 - ": "(1 - "}),
        Mistake(
            "penalty_reversed",
            PENALTY_REVERSED,
            {'tally["r"] / tally["c"]': 'tally["c"] / tally["r"]'},
        ),
        Mistake(
            "arguments_swapped",
            "You score the references against the hypotheses. A precision is a share of the "
            "hypothesis's n-grams, and the hypotheses come first.",
            {"ours, theirs = ": "theirs, ours = "},
        ),
        Mistake(
            "unequal_weights",
            "You give order n the weight 1 / 2**n. In BLEU all the orders have the same weight, "
            "and the weights add up to 1.",
            {"sum(logs) / len(logs)": "sum(x / 2**n for n, x in enumerate(logs, 1))"},
        ),
        Mistake(
            "arithmetic_mean",
            ARITHMETIC_MEAN,
            {"sum(logs) / len(logs)": "math.log(sum(map(math.exp, logs)) / len(logs))"},
        ),
        Mistake(
            "eos_is_a_word",
            "You count EOS as a word, which gives every sentence an extra match. Cut before it.",
            {".index(EOS)]": ".index(EOS) + 1]"},
        ),
        Mistake(
            "reads_past_eos",
            "You drop EOS and the padding, but keep the words that follow EOS. A decoder goes on "
            "writing in a finished row, and none of that belongs to the sentence.",
            {CUT: "[i for i in row if i > EOS]"},
        ),
        Mistake(
            "mean_of_sentences",
            "You average the sentences' scores. Corpus BLEU adds up their counts and lengths, and "
            "applies the formula once.",
            {
                "self.tally = Counter()": "self.tally, self.scores = Counter(), []",
                "            self.tally.update(": (
                    "            self.tally.clear()\n            self.tally.update("
                ),
                "+= written.total()": "+= written.total()\n            self.scores += [self.one()]",
                "    def score(self) -> float:": (
                    "    def score(self):\n"
                    "        return sum(self.scores) / max(1, len(self.scores))\n"
                    "    def one(self):"
                ),
            },
        ),
        Mistake(
            "mean_of_batches",
            "You average the batches' scores, so the result depends on how the sentences were "
            "batched. Keep the counts from one batch to the next.",
            {
                "self.tally = Counter()": "self.tally, self.scores = Counter(), []",
                "        for rows in": "        self.tally.clear()\n        for rows in",
                "+= written.total()": "+= written.total()\n        self.scores += [self.one()]",
                "    def score(self) -> float:": (
                    "    def score(self):\n"
                    "        return sum(self.scores) / max(1, len(self.scores))\n"
                    "    def one(self):"
                ),
            },
        ),
        Mistake(
            "last_batch_only",
            "Your score is that of the last batch alone. `add` should add to the counts so far.",
            {"        for rows in": "        self.tally.clear()\n        for rows in"},
        ),
        Mistake(
            "negative_total",
            "A sentence that is shorter than n takes n-grams away from your total. Its length "
            "minus n plus 1 can be negative, but its number of n-grams can't.",
            {"+= written.total()": "+= len(ours) - n + 1"},
        ),
        Mistake("fraction", FRACTION, {"100 * ": ""}),
        Mistake(
            "nothing_matches",
            "Your score is 0 although words match. If your n-grams hold tensors, a dict or a set "
            "treats equal ones as different, so turn the rows into Python integers first. If "
            "not, check that a row with no EOS is kept whole.",
            {"hypotheses.tolist()": "map(list, hypotheses)"},
        ),
        Mistake(
            "always_four_orders",
            "You always take the fourth root, but the number of orders varies.",
            {"/ len(logs)": "/ 4"},
        ),
        Mistake(
            "references_not_cut",
            "You cut the hypotheses at EOS, but not the references, which then seem longer than "
            "they are.",
            {"self.tally.update(": "theirs = rows[1]\n            self.tally.update("},
        ),
        Mistake(
            "empty_ones_skipped",
            "You skip a pair whose hypothesis is empty, so writing nothing costs nothing. Its "
            "reference still adds to r.",
            {"r=len(theirs)": "r=len(theirs) if ours else 0"},
        ),
        Mistake(
            "last_reference_only",
            "Your r is the length of the last reference alone. Add each reference's length to it, "
            "as you do for c.",
            {", r=len(theirs))": ', r=len(theirs) - self.tally["r"])'},
        ),
        Mistake(
            "order_without_ngrams",
            "You divide by zero when no hypothesis so far is long enough for some order. That "
            "order has no match, so the score is 0.",
            {
                'not all(tally["matches", n] for n in self.orders)': (
                    'not tally["c"] or '
                    'any(tally["total", n] > tally["matches", n] == 0 for n in self.orders)'
                )
            },
        ),
        Mistake(
            "reference_count",
            "An n-gram earns as many matches as the reference has of it, even if the hypothesis "
            "has it less often. The smaller of the two counts decides.",
            {"min(k, wanted[g])": "wanted[g]"},
        ),
        Mistake(
            "pad_removed",
            "You remove PAD wherever it stands. Only EOS ends a sentence: a PAD that a model "
            "writes before it is a token like any other, and should not be removed.",
            {CUT: f"[i for i in {CUT} if i != 0]"},
        ),
        Mistake(
            "cut_at_pad",
            "You end a sentence at its first PAD. Only EOS ends it, and a row with no EOS is "
            "kept whole.",
            {CUT: "row[: min([*row, EOS].index(EOS), [*row, 0].index(0))]"},
        ),
        Mistake(
            "bos_removed",
            "You remove BOS. The sentence is everything before the first EOS, so a BOS in it "
            "counts as a token.",
            {CUT: f"[i for i in {CUT} if i != BOS]"},
        ),
        Mistake(
            "special_ids_removed",
            "You remove PAD and BOS from the sentence. Cut the row at its first EOS, and count "
            "every id that stands before it.",
            {CUT: f"[i for i in {CUT} if i > EOS]"},
        ),
    ],
    "n_best": [
        Mistake(
            "state_not_reordered",
            "The prefixes change places, and the state's rows stay where they were. Each "
            "extension needs the state of the prefix that it grew from.",
            {"torch.tensor(parents)": "torch.arange(len(parents)) % len(log_probs)"},
        ),
        Mistake(
            "history_not_reordered",
            "You add each new token to whichever prefix has its place in the beam. Add it to the "
            "prefix that it grew from.",
            {"*beam[parent]": "*beam[len(grown) % len(beam)]"},
        ),
        Mistake(
            "last_token_only",
            "You rank and score by the last token alone. An extension's log-probability also "
            "includes that of its prefix.",
            {"totals[:, None] + log_probs": "log_probs"},
        ),
        Mistake(
            "each_row_is_greedy",
            "After the first step, each prefix keeps only its own best extension. They all "
            "compete, and one prefix may supply several of the winners.",
            {
                "        extended = ": (
                    "        if n > 1:\n"
                    "            worse = log_probs < log_probs.amax(dim=1, keepdim=True)\n"
                    "            log_probs = log_probs.masked_fill(worse, -math.inf)\n"
                    "        extended = "
                )
            },
        ),
        Mistake(
            "copies_at_the_start",
            "The same sentence is there more than once. If you start with `width` copies of the "
            "empty prefix, they all choose the same token. Start with one.",
            {
                "[[BOS]], torch.zeros(1), []": (
                    "[[BOS]] * width, torch.zeros(width), []\n"
                    "    state = select_rows(state, torch.zeros(width, dtype=torch.long))"
                )
            },
        ),
        Mistake(
            "goes_on_after_eos",
            "A sentence goes on growing after its EOS. Once it has ended, it leaves the beam.",
            {"if token == EOS:": "if False:"},
        ),
        Mistake(
            "eos_kept",
            "Your sentences end with EOS. It counts in the log-probability and as a step, but it "
            "is not one of the ids that you return.",
            {"ids[1:-1]": "ids[1:]"},
        ),
        Mistake(
            "bos_kept",
            "Your sentences start with BOS. The model reads it, but didn't write it.",
            {"ids[1:-1]": "ids[:-1]", "ids[1:],": "ids,"},
        ),
        Mistake(
            "eos_is_free",
            "A finished sentence's log-probability leaves out that of its EOS. It is a token "
            "like any other.",
            {"(ids[1:-1], score)": "(ids[1:-1], totals[parent].item() / ((5 + n) / 6) ** alpha)"},
        ),
        Mistake(
            "beam_stays_wide",
            "You return more sentences than `width`. Each one that finishes leaves room for one "
            "fewer at the later steps.",
            {"width - len(finished)": "width"},
        ),
        Mistake(
            "stops_at_the_first",
            "You stop at the step in which the first sentence ends. The other prefixes may end "
            "better, so go on until none is left.",
            {"if not grown": "if finished"},
        ),
        Mistake(
            "no_length_penalty",
            "Your scores are the plain log-probabilities, whatever alpha is. Divide each by its "
            "penalty.",
            {" / ((5 + n) / 6) ** alpha": ""},
        ),
        Mistake(
            "chapter_penalty",
            "You divide by the length to the power alpha, as the chapter does. This exercise has "
            "another penalty.",
            {"((5 + n) / 6) ** alpha": "n**alpha"},
        ),
        Mistake(
            "eos_is_no_step",
            "Your n is one too small for a finished sentence. The step that wrote EOS counts.",
            {"(5 + n)": "(5 + n - (token == EOS))"},
        ),
        Mistake(
            "not_sorted",
            "Your list is not in the order of its scores. Sort it at the end, after the length "
            "penalty, with the highest first.",
            {"sorted(finished, key=lambda pair: -pair[1])": "finished"},
        ),
        Mistake(
            "unfinished_dropped",
            "A prefix that is still in the beam at the limit is missing from your list. It "
            "counts as finished, as it is.",
            {"elif n == limit": "elif False"},
        ),
        Mistake(
            "impossible_kept",
            "You keep extensions whose log-probability is minus infinity. When few are possible, "
            "the beam holds fewer than it has room for.",
            {"int(extended.isfinite().sum())": "len(extended)"},
        ),
        Mistake(
            "old_state",
            "You give `step` the first state every time, so the model forgets all but the last "
            "token. Go on from the state that it returns.",
            {
                "log_probs, state =": "log_probs, _ =",
                "torch.tensor(parents)": "torch.zeros(len(parents), dtype=torch.long)",
            },
        ),
        Mistake(
            "cut_at_the_end",
            "Your beam keeps its full width, and you cut the list at the end. Each sentence that "
            "finishes should leave room for one fewer at the later steps.",
            {"width - len(finished)": "width", "-pair[1])": "-pair[1])[:width]"},
        ),
        Mistake(
            "all_end_with_the_first",
            "When the first sentence ends, you count the other prefixes as finished too. They go "
            "on until they write EOS or reach the limit.",
            {
                "elif n == limit": (
                    "elif n == limit or EOS in extended.topk(room).indices % log_probs.shape[1]"
                )
            },
        ),
        Mistake(
            "extra_step_at_the_limit",
            "Your n is one too large for a sentence that reaches the limit. It wrote no EOS, so "
            "it took as many steps as it has ids.",
            {"(5 + n)": "(5 + n + (token != EOS))"},
        ),
        Mistake(
            "penalty_multiplies",
            "You multiply by the penalty. Log-probabilities are negative, so that punishes a "
            "long sentence again. Divide.",
            {"total / (": "total * ("},
        ),
        Mistake(
            "worst_first",
            "Your list runs from the lowest score to the highest. The best is the one closest to "
            "0, and it comes first.",
            {"-pair[1]": "pair[1]"},
        ),
    ],
}
