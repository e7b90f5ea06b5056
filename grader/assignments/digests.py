"""A digest of what an assignment's code does, which no rewording of its text changes."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from grader.assignments.cells import cells_in
from seqbook.digests import short_digest

# For each callable, the position and name of the parameters that are only shown to learners.
Wording = dict[str, set[tuple[int, str]]]
_WORDING: Wording = {"Probe": {(0, "label")}, "Mistake": {(1, "hint")}}
_TEXT = (ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.Name, ast.Load, ast.BinOp, ast.Add)


@lru_cache(maxsize=64)
def checks_digest(assignment: str, checks: str, probes: str, mistakes: str) -> str:
    """Takes the text of the four files."""
    # A variable or a figure rests on all the code above it.
    with_demos = bool(re.search(r"\b(Variable|Figure)\(", checks))
    cells = [
        (cell.role, cell.name, "" if cell.role == "question" else _meaning(cell.source))
        for cell in cells_in(assignment, with_demos)
    ]
    tables = [_meaning(code, reworded=True) for code in (checks, mistakes)]
    return short_digest(ascii([cells, _meaning(probes), tables]).encode())


def _meaning(code: str, reworded: bool = False) -> object:
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return code  # recording it will say what is wrong
    if reworded:
        _remove_wording(tree)
    return _outline(tree)


def _outline(tree: ast.AST) -> list[object]:
    """Names, constants and nesting only: `ast.dump` and `ast.unparse` differ between Pythons."""
    outline: list[object] = [tree]
    for place, node in enumerate(outline):  # which grows, as each node gives way to its parts
        if isinstance(node, ast.Constant):
            outline[place] = (node.value,)
        elif isinstance(node, ast.Name):
            outline[place] = node.id
        elif isinstance(node, ast.AST):
            shape = type(node).__name__
            for name in node._fields:
                if part := getattr(node, name, None):
                    parts = (
                        [p for p in part if not _is_idle(p, node)] if type(part) is list else [part]
                    )
                    shape += f" {name} {len(parts)}"
                    outline += parts
            outline[place] = shape
    return outline


def _is_idle(node: object, parent: ast.AST) -> bool:
    """A docstring, or an empty part of an f-string, which only some Pythons keep."""
    if type(node) is ast.Expr:
        return type(node.value) is ast.Constant
    return type(parent) is ast.JoinedStr and getattr(node, "value", None) == ""


def _remove_wording(tree: ast.Module) -> None:
    """Blanks labels and hints, and then the parameters and constants that only led to them.

    Text that takes any other way stays in the digest, which costs a regrade at worst.
    """
    nodes = list(ast.walk(tree))
    calls = [
        (n.func.id, n) for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
    ]
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    removed: list[ast.AST] = []
    wording, done = dict(_WORDING), None
    while wording != done:
        done = dict(wording)
        for name, call in calls:
            for position, parameter in wording.get(name, ()):
                removed += _blank(call, position, parameter)
        for function in functions:
            if any(
                name in wording and function.lineno <= call.lineno <= (function.end_lineno or 0)
                for name, call in calls
            ):
                used = _names_read(ast.walk(function))
                parameters = enumerate(function.args.posonlyargs + function.args.args)
                wording[function.name] = {(i, p.arg) for i, p in parameters if p.arg not in used}
    constants = [s for s in tree.body if isinstance(s, ast.Assign) and _is_text(s.value)]
    blanked = {id(part) for part in removed}
    used = _names_read(node for node in nodes if id(node) not in blanked)
    for constant in constants:
        if not any(getattr(target, "id", None) in {None, *used} for target in constant.targets):
            constant.value = ast.Constant("")


def _blank(call: ast.Call, position: int, parameter: str) -> Iterator[ast.AST]:
    """Yields the nodes that it takes out."""
    leading = call.args[: position + 1]
    in_place = len(leading) > position and not any(isinstance(a, ast.Starred) for a in leading)
    if in_place and _is_text(leading[-1]):
        yield from ast.walk(leading[-1])
        call.args[position] = ast.Constant("")
    for keyword in call.keywords:
        if keyword.arg == parameter and _is_text(keyword.value):
            yield from ast.walk(keyword.value)
            keyword.value = ast.Constant("")


def _is_text(node: ast.expr) -> bool:
    """Whether working it out has no effect, such as drawing a random number."""
    return isinstance(node, ast.Constant) or all(isinstance(part, _TEXT) for part in ast.walk(node))


def _names_read(nodes: Iterable[ast.AST]) -> set[str]:
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
