"""Finds the answers to the written questions, wherever in the notebook they were typed."""

import builtins
import posixpath
import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from seqbook.checks.recording import Recording
from seqbook.digests import short_digest
from seqbook.i18n.layout import has_chinese
from seqbook.running.notebooks import Cell, picture_digest
from seqbook.running.prose import plain_line, prose_in, texts_in, words_of
from seqbook.running.statements import readable_statements

_STUB = "YOUR ANSWER HERE"
_EMPHASISED_STUB = re.compile(rf"([*_`]{{0,3}}){_STUB}\1")
_GIVEN_CELL_ID = re.compile(r"cell-\d+")
_LINK = re.compile(
    r"""\]\(\s*<([^>]+)>|\]\(\s*((?:[^()"]++|\([^()]*+\))++)(?:"[^"]*+"\s*)?\)"""
    r"""|\bsrc\s*=\s*(?:"([^"]+)|'([^']+)|([^\s>]+))|^ *\[[^\]\n]+\]: *(\S+)""",
    re.MULTILINE,
)

Passage = tuple[Cell, str]


def written_answers(
    cells: list[Cell], running: set[Cell], files: dict[str, bytes], recording: Recording
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each question's text, and the digests of its pictures. `running` are the cells of code."""
    written, pictures = {}, {}
    for name, passages in _passages(cells, running, recording).items():
        written[name] = "\n\n".join(text for _, text in passages)
        if digests := [d for cell, text in passages for d in pictures_in(cell, text, files)]:
            pictures[name] = digests
    return written, pictures


def _passages(
    cells: list[Cell], running: set[Cell], recording: Recording
) -> dict[str, list[Passage]]:
    """An answer is the learner's own text, from its prompt to the next question's.

    Failing that it is their other prose, so that no answer is ever taken for a blank.
    """
    names, given = [question.name for question in recording.questions], _Given(recording, cells)
    known = set(vars(builtins)).union(
        *(
            s.binds
            for s in readable_statements(*recording.setup_cells, *(c.source for c in running))
        )
    )
    under: dict[str | None, list[Passage]] = defaultdict(list)
    # What is not plainly under one question, and what was added to code above the next question.
    elsewhere, remarks = list[Passage](), list[Passage]()
    current, is_near, has_its_cell = None, False, set()
    for cell in cells if names else []:
        prompts = [q.name for q in recording.questions if given.asks(cell, q.prompt)]
        if asked := [cell.name] if cell.name in names else prompts:
            current, is_near = asked[0], True
            under[current] += remarks
            remarks = []
        if _STUB in cell.source or cell.name in names:
            has_its_cell.add(current)
        text = _EMPHASISED_STUB.sub("", cell.source).strip()
        if cell.name in names:
            places = [under[current]]
        elif cell in running and not prompts:
            is_given = given.is_code(cell)
            text = prose_in(text, given.lines, known, is_given=is_given, is_near=is_near)
            places = (
                [remarks, elsewhere] if is_given else [under[current] if is_near else elsewhere]
            )
        elif given.is_text(cell):
            text, is_near = given.added_to(text), bool(prompts)
            places = [under[current] if prompts else elsewhere]
        else:
            places = [under[current]] + [elsewhere] * (not is_near)
        text = text or " ".join(f"![](attachment:{name})" for name, _ in cell.attachments)
        if cell.drawn and is_near and (cell.name in names or not given.is_code(cell)):
            text = "\n\n".join([text, *(f"![](attachment:{plot})" for plot in cell.drawn)]).strip()
        for place in places if text else []:
            place.append((cell, text))
    under[current] += remarks
    everything = {passage for group in (*under.values(), elsewhere) for passage in group}
    answers = {}
    for name in names:
        # A remark in a demonstration goes with an answer, and does not stand in for a search.
        own = [passage for passage in under[name] if not given.is_code(passage[0])]
        found = {*under[name], *([] if own else elsewhere if name in has_its_cell else everything)}
        answers[name] = sorted(found, key=lambda passage: passage[0].number)
    return answers


class _Given:
    """What came with the notebook, in this release or an earlier one, and in any language."""

    def __init__(self, recording: Recording, cells: list[Cell]) -> None:
        self._chinese = _in_chinese(cells, recording)
        self._texts = [*recording.text_cells, *recording.earlier_text_cells]
        self._texts += [text for versions in self._chinese.values() for text in versions]
        code = [*recording.setup_cells, *recording.earlier_setup_cells]
        code += [*recording.demo_cells, *recording.earlier_demo_cells]
        self._code = [{s.meaning for s in readable_statements(cell)} for cell in code]
        self.lines = _lines_of(tuple(self._texts), (*code, *(e.stub for e in recording.exercises)))

    def asks(self, cell: Cell, prompt: str) -> bool:
        return any(_holds(cell.source, text) for text in (prompt, *self._chinese.get(prompt, ())))

    def is_text(self, cell: Cell) -> bool:
        return (
            bool(_GIVEN_CELL_ID.fullmatch(cell.name))
            or any(_holds(cell.source, text) for text in self._texts)
            or (bool(cell.source.strip()) and not self.added_to(cell.source))
        )

    def is_code(self, cell: Cell) -> bool:
        """A set-up cell, a demonstration or a check, even if it has been added to."""
        meanings = {s.meaning for s in readable_statements(cell.source)} if cell.is_code else set()
        return bool(meanings) and (
            bool(_GIVEN_CELL_ID.fullmatch(cell.name))
            or {m.partition("(")[0] for m in meanings if m[0].isalpha()} == {"check"}
            or any(2 * len(meanings & given) > len(given) for given in self._code)
        )

    def added_to(self, text: str) -> str:
        return "\n".join(line for line in text.splitlines() if plain_line(line) not in self.lines)


def has_its_text(cells: list[Cell], recording: Recording) -> bool:
    """Whether the assignment's title or one of its questions is there, in any language."""
    from seqbook.running.editions import translations_of

    chinese, prompts = translations_of(recording), [q.prompt for q in recording.questions]
    texts = [recording.title, *prompts, *(text for p in prompts for text in chinese.get(p, ()))]
    for opening in recording.text_cells[:1]:
        texts += [text.partition("\n")[0].lstrip("# ") for text in chinese.get(opening, ())]
    return any(text.strip() in cell.source for text in texts for cell in cells)


def _in_chinese(cells: list[Cell], recording: Recording) -> dict[str, list[str]]:
    """An English notebook is spared the catalogues, also where its own text quotes Chinese."""
    names = [question.name for question in recording.questions]
    prose = [cell.source for cell in cells if not cell.is_code and cell.name not in names]
    if not any(has_chinese(text) and text not in recording.text_cells for text in prose):
        return {}
    from seqbook.running.editions import chinese_versions

    return chinese_versions(prose, recording)


def pictures_in(cell: Cell, text: str, files: dict[str, bytes]) -> list[str]:
    digests = [digest for _, digest in cell.attachments] + [p for p in cell.drawn if p in text]
    for target in (unquote("".join(found).strip()) for found in _LINK.findall(text)):
        path = posixpath.normpath(target.replace("\\", "/"))
        if target.startswith("data:"):
            digests.append(picture_digest(target.partition(",")[2]))
        elif path in files:
            digests.append(short_digest(files[path]))
    return digests


def _holds(source: str, given: str) -> bool:
    """Whether most of the given text is in `source`, which may have been typed into."""
    wanted, present = _word_pairs(given), _word_pairs(source)
    return bool(wanted) and len(wanted & present) >= 0.8 * len(wanted)


@lru_cache(maxsize=256)
def _word_pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(words_of(text)))


@lru_cache(maxsize=32)
def _lines_of(texts: tuple[str, ...], code: tuple[str, ...]) -> frozenset[str]:
    inside = (text for cell in code for text in texts_in(cell))
    return frozenset(plain_line(n) for text in (*texts, *code, *inside) for n in text.splitlines())
