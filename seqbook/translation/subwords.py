"""Cuts any text into subwords with SentencePiece. Joined again, they are exactly that text."""

import io
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, pairwise

import regex
import sentencepiece

from seqbook.translation.text import UNSPACED

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\p{{Join_Control}}]--{UNSPACED}]"
# What is looked up, aligned or carried over whole. No subword spans two of them.
WORD = regex.compile(
    rf"""
    (?:https?://|www\.) [[!-~]--["<>]]* [A-Za-z0-9/]
    | [A-Za-z0-9][A-Za-z0-9._+-]{{0,63}} @ [A-Za-z0-9-]+ (?:\.[A-Za-z0-9-]+)+
    | {_LETTER}{{1,2}} ['’] (?={_LETTER}{{2}})  # the first part of "l'eau"
    | (?<={_LETTER}) [-'’] (?=\p{{Ll}}) {_LETTER}+  # the second of "Tom's" and "peux-tu"
    | (?:(?<!{_LETTER}|[)%])[-−+](?=\d))? {_LETTER}+
      (?: (?<=\d)[.,:/-](?=\d) {_LETTER}+                        # 3.5, 10:30 and 2024-05-17
        | (?<=\p{{Lu}}\p{{Ll}}{{0,20}})-(?=[\p{{Lu}}\d]) {_LETTER}+  # Jean-Pierre and B-52
      )*
    | (?!\s)\X  # a mark, an emoji, or a character of a script without spaces
    """,
    regex.VERBOSE | regex.VERSION1,
)


class SubwordModel:
    def __init__(self, proto: bytes) -> None:
        self.proto = proto
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)

    def split(self, text: str) -> list[str]:
        """Slices of `text`. SentencePiece's own pieces would not tell a space from a typed ▁."""
        ends = accumulate(map(len, self._processor.encode(text, out_type=str)), initial=0)
        return [text[start:end] for start, end in pairwise(ends)]


def words_with_spaces(text: str) -> list[str]:
    """Each word, with the space before it if there is one."""
    return [" " * text.endswith(" ", 0, word.start()) + word[0] for word in WORD.finditer(text)]


def learn_subword_model(words: Iterable[str], merges: int) -> SubwordModel:
    """Every character, and at most `merges` longer pieces."""
    counts = Counter(words)
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=1 + len(set("".join(counts))) + merges,  # its first token is its own <unk>
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        add_dummy_prefix=False,
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentencepiece_length=32,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return SubwordModel(model.getvalue())
