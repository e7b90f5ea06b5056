"""Finds sentences in a cell of code: a new cell in Jupyter is one, so answers are typed there.

A comment or a string may also be part of the code. The less likely its place is for an answer,
the more words it needs to count as one.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from seqbook.running.statements import Statement, parse, readable_statements

_PHRASE, _SENTENCE, _PARAGRAPH, _NEVER = 4, 8, 30, 10**9
# Chinese, Japanese and Thai have no spaces, so two of their characters pass for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+")
_LABELLED = re.compile(
    r"(?i)\W*(my.|written.)?(answer\w*|antwort|réponse|答案?|回答)( to)? *(q\w*)? *\d* *[:：=]"
)
# Many times quicker than `tokenize`, and every notebook that is handed in comes by here.
_STRING_OR_COMMENT = re.compile(r"""(?s)#[^\n]*|('{3}|"{3}|['"])(?:\\.|[^\\])*?\1""")
_SHOWS = {"print", "display", "Markdown", "HTML", "Latex", "dedent", "fill"}
_NOT_SHOWN = re.compile(r"(?s)<(style|script)\b.*?</\1>")
_PICTURE = re.compile(r"""\bImage\((?:filename=|url=)?['"]([^'"]+)""")
_PAGE_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()\s]*/book/[^()\s]*+\)")
_DOCUMENTED = (ast.FunctionDef, ast.ClassDef)
_RENDERS = re.compile(r"\b(Markdown|Latex|HTML)\(")
_CODE = (ast.Call, ast.Assign, ast.AugAssign, ast.Import, ast.ImportFrom, ast.Return, ast.arguments)


class _Text(NamedTuple):
    line: int
    text: str
    # The fewest words that make it an answer: anywhere, under a question, and where no code is due.
    fewest: tuple[int, int, int]


def prose_in(source: str, given: Set[str], known: Set[str], is_given: bool, is_near: bool) -> str:
    """`given` has the lines that came with the notebook, and `known` the names that it binds.

    The cell `is_given` if it came with the notebook, and `is_near` if it stands under a question.
    """
    statements = readable_statements(source)
    if statements and statements[0].magic.lower() in ("markdown", "html", "latex"):
        return _NOT_SHOWN.sub("", statements[0].body).strip()
    # IPython takes a line that ends in "?" for a call for help on its last word.
    asked = {each.body.partition(".")[0] for each in statements if each.magic == "pinfo"}
    nodes, texts = _read(source)
    is_idle = all(map(_is_idle, nodes))
    if asked - known or (is_idle and any(_is_bare_words(node, known) for node in nodes)):
        return source
    found = []
    for _, text, fewest in texts:
        text = "\n".join(line for line in text.splitlines() if plain_line(line) not in given)
        is_enough = len(words_of(text)) >= fewest[2 if is_given or is_idle else is_near]
        if _LABELLED.match(text) or (is_enough and not _is_code(text)):
            found.append(text)
    if is_near and not is_given and not found and _RENDERS.search(source):
        found.append(source)  # its text is computed, so a marker must look at the notebook
    pictures = _PICTURE.findall(source) if is_near else []
    return "\n\n".join([*found, *(f"![](<{path}>)" for path in pictures)])


def texts_in(source: str) -> list[str]:
    return [each.text for each in _read(source)[1]]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


@lru_cache(maxsize=4096)  # most lines came with the notebook
def plain_line(line: str) -> str:
    """Without the marks of a heading, which old formats drop, or of a comment.

    And without its links to chapters, which lead to the site in the copy for Colab.
    """
    return " ".join(_PAGE_LINK.sub(r"\1", line).lstrip("# \t").split())


@lru_cache(maxsize=64)
def _read(source: str) -> tuple[list[ast.stmt], list[_Text]]:
    statements = readable_statements(source)
    python = statements[0].cell_source if statements else source
    nodes = parse(python).body if statements else []
    plain = [node for each, node in zip(statements, nodes, strict=True) if _has_text(each)]
    return nodes, sorted([*_comments(python), *(text for node in plain for text in _strings(node))])


def _has_text(statement: Statement) -> bool:
    return not statement.magic and ("'" in statement.meaning or '"' in statement.meaning)


def _comments(python: str) -> Iterator[_Text]:
    """Comments that stand in one column on lines that follow each other are one text."""
    comments, number, seen = {}, 1, 0
    for found in _STRING_OR_COMMENT.finditer(python):
        if found[0][0] == "#":
            number, seen = number + python.count("\n", seen, found.start()), found.start()
            comments[number, seen - python.rfind("\n", 0, seen) - 1] = found[0].lstrip("#")
    lines, block = python.rstrip().split("\n"), []
    for (number, column), comment in comments.items():
        block.append(comment)
        if (number + 1, column) not in comments:
            is_last = number >= len(lines)
            is_about_code = column or (not is_last and lines[number].strip())
            anywhere = _PARAGRAPH if is_about_code else _PHRASE if is_last else _SENTENCE
            yield _Text(number, textwrap.dedent("\n".join(block)), (anywhere, _PHRASE, 1))
            block = []


def _strings(node: ast.stmt) -> Iterator[_Text]:
    match node:
        case ast.Expr(ast.Constant(str()) as value):
            yield _Text(node.lineno, _literal(value), (_PHRASE, 1, 1))
        case ast.Expr(value) if text := _literal(value):
            # A few words beside a value are its label.
            is_label = not {n.id for n in ast.walk(value) if isinstance(n, ast.Name)} <= _SHOWS
            fewest = (_SENTENCE, _SENTENCE, _SENTENCE) if is_label else (_SENTENCE, _PHRASE, 1)
            yield _Text(node.lineno, text, fewest)
        case ast.Assign([name], value) | ast.AnnAssign(name, _, ast.expr() as value) if (
            text := _literal(value)
        ):
            # A word or two is a setting, such as a device, unless the variable says otherwise.
            is_labelled = _LABELLED.match(f"{ast.unparse(name)}=")
            yield _Text(node.lineno, text, (1, 1, 1) if is_labelled else (_PARAGRAPH, _PHRASE, 3))
        case _:
            for part in ast.walk(node):
                if isinstance(part, ast.Constant) and isinstance(part.value, str):
                    anywhere = _PARAGRAPH if isinstance(node, _DOCUMENTED) else _NEVER
                    yield _Text(part.lineno, _literal(part), (anywhere, _SENTENCE, _SENTENCE))


def _literal(node: ast.expr) -> str:
    """The text of a string, or of a call that only shows strings."""
    match node:
        case ast.Constant(str(text)):
            return inspect.cleandoc(text)
        case ast.JoinedStr(parts):
            pieces = (p.value if isinstance(p, ast.Constant) else ast.unparse(p) for p in parts)
            return "".join(map(str, pieces)).strip()
        case ast.BinOp(left, ast.Add(), right):
            return f"{_literal(left)} {_literal(right)}".strip()
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in _SHOWS:
            return " ".join(filter(None, map(_literal, arguments)))
        case ast.Call(ast.Attribute(owner, "strip" | "format")):
            return _literal(owner)
    return ""


@lru_cache(maxsize=256)  # most statements came with the notebook, and `_read` keeps their nodes
def _is_idle(node: ast.stmt) -> bool:
    """Whether it computes nothing: it only holds text, shows it, or imports the means to."""
    if isinstance(node, ast.ImportFrom):
        return node.module == "IPython.display"
    if not isinstance(node, ast.Expr | ast.Assign | ast.AnnAssign):
        return False
    if isinstance(node, ast.Assign) and not (_literal(node.value) or _has_unspaced_names(node)):
        return False
    calls = (ast.unparse(part.func) for part in ast.walk(node) if isinstance(part, ast.Call))
    return all(call.rpartition(".")[2] in _SHOWS for call in calls) or _has_unspaced_names(node)


def _is_bare_words(node: ast.stmt, known: Set[str]) -> bool:
    """Such as "it is not negative", or Chinese without punctuation, which Python can parse."""
    parts = list(ast.walk(node))
    unknown = {part.id for part in parts if isinstance(part, ast.Name)} - known - {"In", "Out"}
    is_plain = not any(isinstance(p, ast.Call | ast.Attribute | ast.Subscript) for p in parts)
    return any("_" not in name and (is_plain or not name.isascii()) for name in unknown)


def _has_unspaced_names(node: ast.AST) -> bool:
    return any(isinstance(p, ast.Name) and len(words_of(p.id)) > 1 for p in ast.walk(node))


def _is_code(text: str) -> bool:
    """Whether it is code that was commented out, or a line for an editor."""
    if re.match(r"\s*([%!@]|-\*-|noqa|type:|pylint:)|\W*$", text):
        return True
    try:
        tree = parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    is_remark = re.fullmatch(r"\w+ \(.*\)", text) or _has_unspaced_names(tree)
    return not is_remark and any(isinstance(part, _CODE) for part in ast.walk(tree))
